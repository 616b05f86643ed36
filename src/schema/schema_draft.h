/* A schema that is being edited. It knows the rules of types, and nothing of a table's rows. */
#ifndef BG_SCHEMA_DRAFT_H
#define BG_SCHEMA_DRAFT_H

#include "bergy/evolve.h"
#include "schema/schema.h"
#include "schema/type_text.h"

/* Set the first six members, zero the rest, and start it. All that it makes is in the arena. */
struct bg_schema_draft {
    const bergy_schema *base;
    int32_t last_id;
    int32_t format_version;
    enum bg_dialect dialect; /* Of the types in its edits. */
    bergy_evolve_options options;
    struct bg_arena *arena;
    struct bg_type *root;         /* A deep copy, changed in place. */
    struct bg_buf identifier_ids; /* int32_t */
    struct bg_buf empty_ids;      /* int32_t: the structs that were added with no fields. */
};

BG_NODISCARD bergy_status bg_schema_draft_start(struct bg_schema_draft *draft, bergy_error *err);

/* The draft borrows the edit's text. After a failure it can only be disposed of. */
BG_NODISCARD bergy_status bg_schema_draft_edit(struct bg_schema_draft *draft,
                                               const bergy_schema_edit *edit, bergy_error *err);

/*
 * For a SET_TYPE that is no promotion. Finds the base's column, and makes a copy of it with a new
 * id and the edit's type. The copy's defaults are still in the old type.
 */
BG_NODISCARD bergy_status bg_schema_draft_successor(struct bg_schema_draft *draft,
                                                    const bergy_schema_edit *edit,
                                                    const bergy_field **column, bergy_field *out,
                                                    bergy_error *err);

BG_NODISCARD bergy_status bg_schema_draft_finish(struct bg_schema_draft *draft,
                                                 const bergy_schema **out, bergy_error *err);

void bg_schema_draft_dispose(struct bg_schema_draft *draft);

#endif
