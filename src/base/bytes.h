/* Unaligned loads and stores. Little-endian unless the name says otherwise. */
#ifndef BG_BYTES_H
#define BG_BYTES_H

#include <string.h>

#include "base/compiler.h"

#define BG_DEFINE_ACCESS(name, type)                                                               \
    BG_INLINE type bg_load_##name(const void *from)                                                \
    {                                                                                              \
        type value;                                                                                \
        memcpy(&value, from, sizeof value);                                                        \
        return value;                                                                              \
    }                                                                                              \
    BG_INLINE void bg_store_##name(void *to, type value)                                           \
    {                                                                                              \
        memcpy(to, &value, sizeof value);                                                          \
    }

BG_DEFINE_ACCESS(u16, uint16_t)
BG_DEFINE_ACCESS(u32, uint32_t)
BG_DEFINE_ACCESS(u64, uint64_t)
BG_DEFINE_ACCESS(i32, int32_t)
BG_DEFINE_ACCESS(i64, int64_t)
BG_DEFINE_ACCESS(i128, bg_i128)
BG_DEFINE_ACCESS(f32, float)
BG_DEFINE_ACCESS(f64, double)

BG_INLINE uint32_t bg_load_u32_be(const void *from)
{
    return __builtin_bswap32(bg_load_u32(from));
}

BG_INLINE uint64_t bg_load_u64_be(const void *from)
{
    return __builtin_bswap64(bg_load_u64(from));
}

/* memcpy, except that a pointer may be NULL when there is nothing to copy. */
BG_INLINE void bg_copy(void *to, const void *from, size_t len)
{
    if (len > 0) {
        memcpy(to, from, len);
    }
}

/*
 * Reads that jump about each wait for memory. Before many of them, one pass in order brings the
 * bytes into the cache far sooner, if it can hold them.
 */
BG_INLINE void bg_warm(const uint8_t *bytes, size_t len)
{
    for (size_t at = 0; len <= 4 * BG_MIB && at < len; at += BG_LINE_BYTES) {
        (void)*(const volatile uint8_t *)(bytes + at);
    }
}

#endif
