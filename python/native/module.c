/* Builds the module from each topic's table of functions. */
#include "native.h"

#define MAX_FUNCTIONS 512

struct topic *topics;

static PyMethodDef definitions[MAX_FUNCTIONS];

static PyObject *dispatch(PyObject *self, PyObject *args)
{
    return call_function(PyCapsule_GetPointer(self, NULL), args);
}

static bool add_function(PyObject *module, const struct function *function, size_t index)
{
    if (index >= MAX_FUNCTIONS) {
        PyErr_SetString(PyExc_SystemError, "bergy._core has more than MAX_FUNCTIONS functions");
        return false;
    }
    definitions[index] = (PyMethodDef){ function->name, dispatch, METH_VARARGS, NULL };
    PyObject *self = PyCapsule_New((void *)function, NULL, NULL);
    PyObject *callable = self != NULL ? PyCFunction_New(&definitions[index], self) : NULL;
    bool added = PyModule_AddObjectRef(module, function->name, callable) == 0;
    Py_XDECREF(callable);
    Py_XDECREF(self);
    return added;
}

static bool add_functions(PyObject *module)
{
    size_t count = 0;

    for (const struct topic *topic = topics; topic != NULL; topic = topic->next) {
        for (const struct function *function = topic->functions; function->name != NULL;
             function++) {
            if (!add_function(module, function, count++)) {
                return false;
            }
        }
    }
    return true;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "bergy._core",
                                      .m_size = -1 };
    bergy_set_hint_writer(write_hint);
    PyObject *module = call_connect() ? PyModule_Create(&definition) : NULL;

    if (module != NULL && (!add_functions(module) ||
                           PyModule_AddStringConstant(module, "version", bergy_version()) != 0)) {
        Py_CLEAR(module);
    }
    return module;
}
