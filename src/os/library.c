/* The dynamic loader, which Linux and macOS call in the same way. */
#include "os/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#ifdef BG_CARRIES_LIBRARIES

/*
 * What cmake/carried.cmake puts beside this library. The files have names of their own, so that
 * the loader never mistakes one for the system's, which the same process may use too.
 */
static const struct {
    const char *wanted;
    const char *carried;
} carried_files[] = {
    { BG_OS_LIBRARY("crypto", "3"), "libbergy-clients.so" },
    { BG_OS_LIBRARY("curl", "4"), "libbergy-clients.so" },
    { BG_OS_LIBRARY("pq", "5"), "libbergy-clients.so" },
    { BG_OS_LIBRARY("zip", "4"), "libbergy-zip.so" },
    { BG_OS_LIBRARY("geos_c", "1"), "libbergy-geos.so" },
    { BG_OS_LIBRARY("microhttpd", "12"), "libbergy-microhttpd.so" },
};

/* It takes a whole path, since musl does not search the folders that the calling library names. */
static const char *locate(const char *file, char *path, size_t size)
{
    Dl_info self;
    const char *slash = dladdr(carried_files, &self) != 0 ? strrchr(self.dli_fname, '/') : NULL;

    for (size_t i = 0; slash != NULL && i < sizeof carried_files / sizeof *carried_files; i++) {
        if (strcmp(file, carried_files[i].wanted) == 0) {
            (void)snprintf(path, size, "%.*s/%s", (int)(slash - self.dli_fname), self.dli_fname,
                           carried_files[i].carried);
            return path;
        }
    }
    return file;
}

#endif

void *bg_os_library_open(const char *file, const char **reason)
{
#ifdef BG_CARRIES_LIBRARIES
    char path[PATH_MAX];
    file = locate(file, path, sizeof path);
#endif
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    *reason =
        library == NULL ? dlerror() : NULL; // NOLINT(concurrency-mt-unsafe): it is per thread.
    return library;
}

void *bg_os_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}
