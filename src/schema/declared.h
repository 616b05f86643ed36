/*
 * Declared SQL types (docs/lake.md): what a column is besides the Iceberg type that stores it.
 * Files and metadata know only the latter. A table keeps the rest in properties, by field id.
 */
#ifndef BG_DECLARED_H
#define BG_DECLARED_H

#include "schema/schema.h"
#include "schema/value.h"

#define BG_DECLARED_PROPERTY "bergy.lake.type."

/* Marks a managed table, whose new columns may have SQL types too. */
#define BG_LAKE_KIND_PROPERTY "bergy.lake.kind"

/* The type that stores `sql` with this length or precision. NULL when memory is short. */
const struct bg_type *bg_type_declared(struct bg_arena *arena, enum bg_sql sql, int32_t size);

/* Appends a property for each field that has a declared type to an array of bergy_property. */
BG_NODISCARD bergy_status bg_declared_move_out(const bergy_schema *schema, struct bg_arena *arena,
                                               struct bg_buf *properties, bergy_error *err);

/* Appends the name of a type that has a declared one. */
void bg_declared_format(struct bg_buf *out, const struct bg_type *type);

/* Gives the fields the types that the properties declare, and no others, in a copy if need be. */
BG_NODISCARD bergy_status bg_declared_resolve(const bergy_schema **schema,
                                              bergy_properties properties, struct bg_arena *arena,
                                              bergy_error *err);

/* A schema's JSON with its declared types, which is for bergy alone to read. */
void bg_declared_schema_to_json(struct bg_buf *out, const char *key, const bergy_schema *schema);
BG_NODISCARD bergy_status bg_declared_schema_from_json(const struct bg_json *json,
                                                       struct bg_arena *arena,
                                                       const bergy_schema **out, bergy_error *err);

/* For a counted time: the units in a second of the coarsest Arrow type that holds it. */
int64_t bg_declared_arrow_units(const struct bg_type *type);

/* NULL if the declared type admits a value that is not null; else the end of a message. */
const char *bg_declared_misfit(const struct bg_type *type, const struct bg_value *value);

/*
 * As bg_moment_to_units for a time or a timestamp, counted or not. A time of day with an offset
 * goes round the clock to UTC.
 */
struct bg_moment;
bool bg_moment_to_value(const struct bg_moment *moment, const struct bg_type *type, int64_t *out,
                        bool *exact);

#endif
