/* The index that pandas keeps out of a table's columns (pandas' "Storing DataFrame objects"). */
#ifndef BG_PANDAS_INDEX_H
#define BG_PANDAS_INDEX_H

#include "schema/type.h"

/* The key of an Arrow schema's metadata, or of a Parquet footer. */
#define BG_PANDAS_KEY "pandas"

/* Evenly spaced integers, such as ids that happen to have no gap, are kept only as a range. */
struct bg_range_index {
    const char *name; /* NULL if there is no such index. */
    int64_t start, step;
    uint64_t count;
};

/*
 * Finds one that has a name which `columns` lacks; without a name it only numbers the rows. The
 * name lives in `arena`. Metadata that makes no sense has none.
 */
BG_NODISCARD bergy_status bg_range_index_find(struct bg_str metadata, const struct bg_type *columns,
                                              struct bg_arena *arena, struct bg_range_index *out,
                                              bergy_error *err);

#endif
