/* The compiler extensions and small macros that the whole library uses. */
#ifndef BG_COMPILER_H
#define BG_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "bergy needs a little-endian machine"
#endif

#define BG_INLINE static inline __attribute__((always_inline))
#define BG_NODISCARD __attribute__((warn_unused_result))
#define BG_PRINTF(format_index, first_argument)                                                    \
    __attribute__((format(printf, format_index, first_argument)))
#define BG_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define BG_COUNT(array) (sizeof(array) / sizeof((array)[0]))
/* These two evaluate their arguments twice. */
#define BG_MIN(a, b) ((a) < (b) ? (a) : (b))
#define BG_MAX(a, b) ((a) > (b) ? (a) : (b))

#define BG_LINE_BYTES 64 /* Of the cache. */

#define BG_KIB ((size_t)1 << 10)
#define BG_MIB ((size_t)1 << 20)
#define BG_GIB ((size_t)1 << 30)

/* Arrow promises only 8-byte alignment for the buffers that hold decimals. */
__extension__ typedef __int128 bg_i128 __attribute__((aligned(8)));
__extension__ typedef unsigned __int128 bg_u128 __attribute__((aligned(8)));

#endif
