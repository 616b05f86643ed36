/* What the steps that evolve a table share. */
#ifndef BG_TABLE_EVOLVE_EVOLVE_H
#define BG_TABLE_EVOLVE_EVOLVE_H

#include "base/options.h"
#include "bergy/evolve.h"
#include "metadata/update/update.h"
#include "schema/schema_draft.h"
#include "table/commit/transaction.h"

/* Makes the commit conflict if the ref is no longer where it was when the transaction began. */
static inline void bg_guard_ref(bergy_transaction *transaction, const char *name)
{
    bg_require_ref(&transaction->guards, transaction->origin->state.metadata, name);
}

/* Makes the commit conflict if any branch has moved meanwhile, or has been made. */
void bg_guard_branches(bergy_transaction *transaction);

/* A draft of the table's schema, which is still to be started. */
struct bg_schema_draft bg_draft_of(const struct bg_metadata *metadata, struct bg_arena *arena);

/*
 * Appends the updates that make `*schema` the current one, with its name mapping and its coordinate
 * systems. `*schema` becomes the one that is stored.
 */
BG_NODISCARD bergy_status bg_store_schema(const struct bg_metadata *metadata,
                                          const bergy_schema **schema, struct bg_arena *arena,
                                          struct bg_updates *updates, bergy_error *err);

/* Appends the updates to the properties that hold the columns' declared types. */
BG_NODISCARD bergy_status bg_follow_declarations(const bergy_schema *base,
                                                 const bergy_schema *schema, struct bg_arena *arena,
                                                 struct bg_updates *updates, bergy_error *err);

/*
 * Appends the updates by which the spec and the sort order use the column `to_id` of `schema` where
 * they used `from_id`.
 */
BG_NODISCARD bergy_status bg_layout_move_source(const struct bg_metadata *metadata,
                                                const bergy_schema *schema, int32_t from_id,
                                                int32_t to_id, struct bg_updates *updates,
                                                bergy_error *err);

/*
 * Proves that the rows on every branch have a value for each column that `schema` newly requires,
 * and guards the branches if there is such a column.
 */
BG_NODISCARD bergy_status bg_prove_required(bergy_transaction *transaction,
                                            const bergy_schema *schema, bergy_error *err);

/* Refuses a file, written earlier, whose metrics show nulls in a column that is now required. */
BG_NODISCARD bergy_status bg_check_no_nulls(const bergy_schema *schema,
                                            const struct bg_data_file *file, bergy_error *err);

#endif
