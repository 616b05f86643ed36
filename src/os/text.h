/* The string functions that C libraries lack, or define in different ways. */
#ifndef BG_OS_TEXT_H
#define BG_OS_TEXT_H

#include <locale.h>
#include <stddef.h>
#include <wctype.h>

/* A locale that knows Unicode. macOS declares towupper_l and its like in a header of its own. */
#if defined(__APPLE__)
#include <xlocale.h>
#define BG_OS_UNICODE_LOCALE "en_US.UTF-8"
#else
#define BG_OS_UNICODE_LOCALE "C.UTF-8"
#endif

/* What an errno means. The result is either `buffer` or a constant. */
const char *bg_os_error_text(int code, char *buffer, size_t size);

/* The last of `len` bytes that equals `byte`, or NULL. */
const void *bg_os_memrchr(const void *data, int byte, size_t len);

#endif
