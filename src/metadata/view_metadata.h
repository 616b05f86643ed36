/* View metadata (view spec, "View Metadata"). It is immutable and lives in an arena. */
#ifndef BG_VIEW_METADATA_H
#define BG_VIEW_METADATA_H

#include "schema/schema.h"

struct bg_view_sql {
    const char *dialect;
    const char *sql;
};

struct bg_view_version {
    int32_t id;
    int32_t schema_id; /* Only the current version's schema is sure to be there. */
    int64_t timestamp_ms;
    bergy_properties summary;
    const char *default_catalog; /* NULL for the catalog that holds the view. */
    const char *const *default_namespace;
    size_t default_namespace_count;
    const struct bg_view_sql *sql; /* Representations of other kinds are only in `json`. */
    size_t sql_count;
    const struct bg_json *json;
};

struct bg_view_log_entry {
    int64_t timestamp_ms;
    int32_t version_id;
};

struct bg_view_metadata {
    const char *uuid;
    const char *location;
    bergy_properties properties;
    const struct bg_view_version *version; /* The current one, and its schema. */
    const bergy_schema *schema;
    size_t version_count;
    const struct bg_view_version *versions;
    size_t schema_count;
    const bergy_schema *const *schemas;
    size_t log_count;
    const struct bg_view_log_entry *log;
    const struct bg_json *json;
};

/* Takes plain or gzipped bytes. BERGY_UNSUPPORTED for a later format, else BERGY_CORRUPT. */
BG_NODISCARD bergy_status bg_view_metadata_parse(struct bg_str bytes, struct bg_arena *arena,
                                                 struct bg_view_metadata *out, bergy_error *err);

#endif
