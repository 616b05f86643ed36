/* The metadata columns that have one value for a whole file: `_file`, `_spec_id` and `_partition`.
 */
#ifndef BG_SCAN_PLAN_FILE_COLUMNS_H
#define BG_SCAN_PLAN_FILE_COLUMNS_H

#include "column/column.h"
#include "expr/filter.h"
#include "metadata/manifest.h"
#include "metadata/table_metadata.h"

BG_INLINE bool bg_is_file_column(int32_t id)
{
    return id == BG_ID_FILE || id == BG_ID_SPEC_ID || id == BG_ID_PARTITION;
}

/* Adds the file's value `count` times to the column that has this id. */
BG_NODISCARD bergy_status bg_file_column_append(struct bg_column *column, int32_t id,
                                                const struct bg_data_file *file, size_t count,
                                                bergy_error *err);

/* Decides a computed leaf that reads only such columns. Of any other, nothing is known. */
enum bg_match bg_file_columns_match(const struct bg_metadata *metadata,
                                    const struct bg_data_file *file, const struct bg_filter *leaf);

#endif
