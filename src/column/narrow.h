/*
 * Columns in fewer bytes than the canonical layout: a decimal in 64 bits, and a string or a binary
 * as a 32-bit index into a dictionary (columnar format, "Dictionary-encoded Layout").
 *
 * Like views, they exist only on the way out. A narrow column keeps its type and its validity, has
 * the narrow values in `values`, and can only be measured, exported or disposed of.
 */
#ifndef BG_NARROW_H
#define BG_NARROW_H

#include "bergy/arrow.h"
#include "column/column.h"

#define BG_DECIMAL64_DIGITS 18
#define BG_LAYOUT_CODED (BERGY_LAYOUT_DICTIONARIES | BERGY_LAYOUT_LOOSE_DICTIONARIES)
#define BG_LAYOUT_NARROW (BG_LAYOUT_CODED | BERGY_LAYOUT_DECIMAL64)

/* A decimal uses none of this. */
struct bg_narrow {
    struct bg_column words; /* It has no nulls. The index under a null is junk. */
    size_t stored_count;    /* The first words are a file's dictionary. The others may repeat. */
};

/* The layout of what lies inside a top-level column. */
BG_INLINE bergy_layout bg_layout_base(bergy_layout layout)
{
    return (bergy_layout)((unsigned)layout & ~(unsigned)BG_LAYOUT_NARROW);
}

/* Whether the layout makes a top-level column of this type narrow. */
bool bg_type_is_narrowed(const struct bg_type *type, bergy_layout layout);

BG_INLINE size_t bg_narrow_width(const struct bg_type *type)
{
    return type->kind == BERGY_KIND_DECIMAL ? sizeof(int64_t) : sizeof(int32_t);
}

/* Takes the low half of each decimal. `out` may be `wide` itself. */
void bg_narrow_decimals(const uint8_t *wide, size_t count, uint8_t *out);

/* Writes the indices of `count` words that follow each other. */
void bg_narrow_number(size_t first, size_t count, uint8_t *out);

/* Makes a column, which may have no rows, narrow. Each string becomes a word of its own. */
BG_NODISCARD bergy_status bg_column_to_narrow(struct bg_column *column, bergy_error *err);

/* Leaves no word twice in a narrow column's dictionary. */
BG_NODISCARD bergy_status bg_narrow_make_distinct(struct bg_column *column, bergy_error *err);

#endif
