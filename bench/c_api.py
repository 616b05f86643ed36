"""The library called directly, to show what the Python package adds to a C caller's time."""

import ctypes as c
from pathlib import Path
from typing import Any

from frame import ROOT

_library = c.CDLL(str(ROOT / "build" / "libbergy.so"))
_MESSAGE_OFFSET = 4
_capsule_pointer = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(
    ("PyCapsule_GetPointer", c.pythonapi)
)


class Batches(c.Structure):
    """bergy_batches."""

    _fields_ = [
        ("schema", c.c_uint64 * 9),
        ("batches", c.c_void_p),
        ("batch_count", c.c_uint64),
        ("row_count", c.c_uint64),
    ]

    def __del__(self) -> None:
        _library.bergy_batches_dispose(c.byref(self))


class _Name(c.Structure):
    _fields_ = [("parts", c.POINTER(c.c_char_p)), ("count", c.c_size_t)]


class _CatalogOptions(c.Structure):
    """The start of bergy_catalog_options."""

    _fields_ = [
        ("struct_size", c.c_uint64),
        ("others", c.c_uint64 * 4),
        ("local_folder", c.c_char_p),
    ]


def _call(name: str, *arguments: Any) -> None:
    error = c.create_string_buffer(1024)
    if getattr(_library, f"bergy_{name}")(*arguments, error) != 0:
        raise RuntimeError(c.string_at(c.addressof(error) + _MESSAGE_OFFSET).decode())


def _make(name: str, *arguments: Any) -> c.c_void_p:
    handle = c.c_void_p()
    _call(name, *arguments, c.byref(handle))
    return handle


def read_all(metadata_location: str) -> Batches:
    table = _make("table_open", None, metadata_location.encode())
    plan = _make("table_plan", table, None)
    rows = Batches()
    _call("plan_read_all", plan, c.byref(rows))
    _library.bergy_plan_free(plan)
    _library.bergy_table_release(table)
    return rows


def load_table(folder: Path, name: str) -> c.c_void_p:
    options = _CatalogOptions(c.sizeof(_CatalogOptions), local_folder=bytes(folder))
    catalog = _make("catalog_open", c.byref(options))
    parts = name.encode().split(b".")
    return _make(
        "catalog_load_table", catalog, _Name((c.c_char_p * len(parts))(*parts), len(parts))
    )


def append(table: c.c_void_p, rows: Any) -> None:
    capsule = rows.__arrow_c_stream__()
    stream = c.c_void_p(_capsule_pointer(capsule, b"arrow_array_stream"))
    _call("table_append", table, stream, None, None, None)
