/* Loading a shared library while the program runs. */
#ifndef BG_OS_LIBRARY_H
#define BG_OS_LIBRARY_H

/* The file of a library at one version of its ABI, such as BG_OS_LIBRARY("curl", "4"). */
#if defined(__APPLE__)
#define BG_OS_LIBRARY(name, version) "lib" name "." version ".dylib"
#else
#define BG_OS_LIBRARY(name, version) "lib" name ".so." version
#endif

/*
 * Opens the copy that this build carries, or else the system's. The library stays loaded. After
 * NULL, `*reason` says why, until this thread's next call.
 */
void *bg_os_library_open(const char *file, const char **reason);

/* Returns NULL if the library has no such symbol. */
void *bg_os_library_symbol(void *library, const char *name);

#endif
