/* Writing the hybrid of runs and packed bits (Parquet, Encodings.md, "RLE"). */
#ifndef BG_PARQUET_WRITE_RLE_H
#define BG_PARQUET_WRITE_RLE_H

#include "base/buf.h"

/* The bits that numbers up to `max` need. */
BG_INLINE unsigned pqw_bit_width(uint32_t max)
{
    return max == 0 ? 0 : 32 - (unsigned)__builtin_clz(max);
}

/* Each appends to `out`. `width` is from 1 to 32, and every value fits it. */
void pqw_rle_run(struct bg_buf *out, uint32_t value, size_t count, unsigned width);
void pqw_rle_values(struct bg_buf *out, const uint32_t *values, size_t count, unsigned width);

/* Values of width 1, from a bitmap. */
void pqw_rle_bitmap(struct bg_buf *out, const uint8_t *bits, size_t count);

#endif
