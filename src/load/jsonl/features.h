/* GeoJSON's features (RFC 7946, 3.2 and 3.3) as rows: the properties, and then the geometry. */
#ifndef BG_JSONL_FEATURES_H
#define BG_JSONL_FEATURES_H

#include "column/column.h"
#include "encoding/json.h"
#include "load/text/options.h"

/* Whether the start of a text shows a feature or a collection of them. */
bool bg_features_detect(struct bg_str head);

/* Leaves `out` alone if the collection names no system. */
BG_NODISCARD bergy_status bg_features_read_crs(const struct bg_json *collection,
                                               struct bg_crs_name *out, bergy_error *err);

/* Makes an object of the id, properties and foreign members, and last the geometry as `column`. */
BG_NODISCARD bergy_status bg_feature_as_row(const struct bg_json *feature, const char *column,
                                            struct bg_arena *arena, struct bg_json *out,
                                            bergy_error *err);

/* The top-level column of shapes called `geometry`, or else the first; NULL if there is none. */
const bergy_field *bg_features_column(const struct bg_type *type);

/* Set `is_collection` and zero the rest. The writer keeps `rows_before` up between batches. */
struct bg_features_style {
    bool is_collection;
    size_t column;
    uint64_t rows_before;
};

/* Chooses the column, and appends what comes before the features. */
BG_NODISCARD bergy_status bg_features_print_head(struct bg_features_style *style,
                                                 const struct bg_type *type, struct bg_buf *out,
                                                 bergy_error *err);

/* A bg_row_printer. */
BG_NODISCARD bergy_status bg_features_print_rows(const void *style, const struct bg_column *batch,
                                                 size_t start, size_t end, struct bg_buf *out,
                                                 bergy_error *err);

#define BG_FEATURES_TAIL "\n]}\n"

#endif
