/* Values that a file can hold, but their type does not allow. */
#ifndef BG_COLUMN_VALIDATE_H
#define BG_COLUMN_VALIDATE_H

#include "column/column.h"

/* Checks times of day and variants, at any depth. BERGY_INVALID, naming the column. */
BG_NODISCARD bergy_status bg_column_validate(const struct bg_column *column, bergy_error *err);

/* Refuses a map that has a key twice, and gives its row. */
BG_NODISCARD bergy_status bg_check_map_keys(const struct bg_column *map, size_t *bad_row,
                                            bergy_error *err);

#endif
