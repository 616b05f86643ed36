/*
 * Columns that were written again in another type.
 *
 * The spec allows no such change under one field id, so the column has had several: its versions. A
 * file holds one version, and would read as null under a schema that has another. A table property
 * ties each later id to the column's first, so that such a mix can be refused, also after a rename.
 */
#ifndef BG_METADATA_REWRITTEN_H
#define BG_METADATA_REWRITTEN_H

#include "metadata/table_metadata.h"

/* Followed by a field id. Its value is the id that the column had first. */
#define BG_FIRST_ID_PROPERTY "bergy.rewritten."

/* In the summary of a snapshot that only changed a column's version: that column's name. */
#define BG_REWRITTEN_KEY "bergy.rewritten-column"

/* Whether any column has ever been rewritten. */
bool bg_has_rewritten(const struct bg_metadata *table);

/* `field_id` itself unless a rewrite made it. */
int32_t bg_first_field_id(const struct bg_metadata *table, int32_t field_id);

/* The version that `schema` has in place of `field_id`. NULL if it has that very one, or none. */
const bergy_field *bg_other_version(const struct bg_metadata *table, const bergy_schema *schema,
                                    int32_t field_id);

/* A field of the struct `type`, at any depth, of which `other` has another version; or NULL. */
const bergy_field *bg_find_rewritten(const struct bg_metadata *table, const struct bg_type *type,
                                     const struct bg_type *other);

/* The same for the schema of a snapshot, which may be NULL. */
const bergy_field *bg_find_rewritten_since(const struct bg_metadata *table,
                                           const bergy_schema *schema,
                                           const struct bg_snapshot *snapshot);

/* BERGY_INVALID if the snapshot, which may be NULL, holds another version of a column. */
BG_NODISCARD bergy_status bg_check_snapshot_fits(const struct bg_metadata *table,
                                                 const bergy_schema *schema,
                                                 const struct bg_snapshot *snapshot,
                                                 bergy_error *err);

/* The same for a branch's head and the current schema. Only another engine can leave them apart. */
BG_NODISCARD bergy_status bg_check_head_fits(const struct bg_metadata *table,
                                             const struct bg_snapshot *head, bergy_error *err);

#endif
