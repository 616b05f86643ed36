/* Finding the first clause that holds for each row of a merge, and doing what it says. */
#ifndef BG_TABLE_MERGE_ACTIONS_H
#define BG_TABLE_MERGE_ACTIONS_H

#include "table/merge/clause.h"
#include "table/rows/removal.h"

/* Set the first three members and zero the rest. */
struct bg_actions {
    struct bg_edit *edit;
    struct bg_clause *clauses;
    size_t clause_count;

    struct bg_removal removal; /* The caller starts it, before any row of the table comes. */
    struct bg_patches patches;
    const struct bg_type *patched_type; /* The columns that any clause updates; NULL if none. */
    const struct bg_type *inserted_type;
    struct bg_writer *writer;
};

/* Call it once the clauses are complete. Dispose of the actions also after a failure. */
BG_NODISCARD bergy_status bg_actions_init(struct bg_actions *actions, bergy_error *err);

/* Whether there is a clause for such rows. */
bool bg_actions_have(const struct bg_actions *actions, bergy_when when);

/* Takes rows of the table, of the input, or of both side by side. The other batch is NULL. */
BG_NODISCARD bergy_status bg_actions_apply(struct bg_actions *actions,
                                           const struct bg_column *found,
                                           const struct bg_column *input, bergy_error *err);

/* Writes the files, and adds to the edit's report. */
BG_NODISCARD bergy_status bg_actions_finish(struct bg_actions *actions, bergy_error *err);

void bg_actions_dispose(struct bg_actions *actions);

#endif
