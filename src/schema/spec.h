/* Partition specs and sort orders (table spec, "Partitioning" and "Sorting"). Arena values. */
#ifndef BG_SPEC_H
#define BG_SPEC_H

#include "schema/schema.h"
#include "schema/transform.h"

#define BG_FIRST_PARTITION_FIELD_ID 1000

struct bg_partition_field {
    int32_t field_id;
    int32_t source_id; /* BG_NO_FIELD_ID for a transform of several columns, which is unknown. */
    const char *name;
    struct bg_transform transform;
    const struct bg_json *json; /* As read, so that unknown keys are written back; may be NULL. */
};

struct bg_spec {
    int32_t id;
    size_t field_count;
    const struct bg_partition_field *fields;
};

struct bg_sort_field {
    int32_t source_id;
    struct bg_transform transform;
    bool descending;
    bool nulls_last;
    const struct bg_json *json;
};

struct bg_sort_order {
    int32_t id; /* 0 is the unsorted order. */
    size_t field_count;
    const struct bg_sort_field *fields;
};

/* Takes a spec object, or a bare list of fields as spec 0. Borrows from `json`. */
BG_NODISCARD bergy_status bg_spec_from_json(const struct bg_json *json, struct bg_arena *arena,
                                            struct bg_spec *out, bergy_error *err);
void bg_spec_to_json(struct bg_buf *out, const char *key, const struct bg_spec *spec);
void bg_spec_fields_to_json(struct bg_buf *out, const char *key, const struct bg_spec *spec);

/*
 * Reads `day(ts), bucket(16, id) as shard, region` into spec 0, with field ids from 1000 and the
 * Java library's default names. Empty text is the unpartitioned spec. The result is validated.
 */
BG_NODISCARD bergy_status bg_spec_parse(const char *text, const bergy_schema *schema,
                                        struct bg_arena *arena, struct bg_spec *out,
                                        bergy_error *err);
void bg_spec_format(struct bg_buf *out, const struct bg_spec *spec, const bergy_schema *schema);

/* Appends the name that a field of a new table gets unless it is given one, such as `ts_day`. */
void bg_partition_default_name(struct bg_buf *out, const struct bg_partition_field *field,
                               const bergy_schema *schema);

/* Checks sources, transforms and names against the schema. Unknown transforms pass. */
BG_NODISCARD bergy_status bg_spec_validate(const struct bg_spec *spec, const bergy_schema *schema,
                                           bergy_error *err);

/* Equality apart from the specs' own ids. */
bool bg_spec_same(const struct bg_spec *a, const struct bg_spec *b);

/* True if it has no fields, or only void ones. */
bool bg_spec_is_unpartitioned(const struct bg_spec *spec);

/*
 * The struct of a partition tuple: one optional field for each of the spec's, in order. A source's
 * type comes from the first of `schemas` that has it, so list the current one first. A field whose
 * type cannot be told has the unknown type. NULL when memory is short.
 */
const struct bg_type *bg_spec_partition_type(const struct bg_spec *spec,
                                             const bergy_schema *const *schemas,
                                             size_t schema_count, struct bg_arena *arena);

/* Appends the escaped folders of a tuple, `ts_day=2024-01-31/region=eu`, with no last slash. */
void bg_spec_format_path(struct bg_buf *out, const struct bg_spec *spec,
                         const struct bg_type *partition_type, const struct bg_value *tuple);

BG_NODISCARD bergy_status bg_sort_order_from_json(const struct bg_json *json,
                                                  struct bg_arena *arena, struct bg_sort_order *out,
                                                  bergy_error *err);
void bg_sort_order_to_json(struct bg_buf *out, const char *key, const struct bg_sort_order *order);

/* Reads `a, day(ts) desc nulls first` into order 1, or empty text into order 0. */
BG_NODISCARD bergy_status bg_sort_order_parse(const char *text, const bergy_schema *schema,
                                              struct bg_arena *arena, struct bg_sort_order *out,
                                              bergy_error *err);
void bg_sort_order_format(struct bg_buf *out, const struct bg_sort_order *order,
                          const bergy_schema *schema);
BG_NODISCARD bergy_status bg_sort_order_validate(const struct bg_sort_order *order,
                                                 const bergy_schema *schema, bergy_error *err);
bool bg_sort_order_same(const struct bg_sort_order *a, const struct bg_sort_order *b);

#endif
