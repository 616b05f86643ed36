/* The columns that a scan adds to a table's own (table spec, "Reserved Field IDs"). */
#ifndef BG_METADATA_COLUMNS_H
#define BG_METADATA_COLUMNS_H

#include "schema/type.h"

/* A metadata column by its id. `_partition` has the type unknown, since its own is the table's. */
bergy_field bg_metadata_column(int32_t id);

/* The id of the metadata column that has this name, or BG_NO_FIELD_ID. */
int32_t bg_metadata_column_id(struct bg_str name, bool ignore_case);

#endif
