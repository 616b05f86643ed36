/* Committing requirements and updates that the caller has written, outside any transaction. */
#ifndef BG_TABLE_COMMIT_DIRECT_H
#define BG_TABLE_COMMIT_DIRECT_H

#include "catalog/commit.h"
#include "catalog/owner/intent.h"
#include "table/table.h"

/* Start zeroed. */
struct bg_direct_commit {
    bergy_table *table; /* Owned. It has no metadata if the commit is to create it. */
    struct bg_requirements requirements;
    struct bg_updates updates;
    bool trusts_writer;  /* As a catalog's server does: the new files are not looked for. */
    bergy_table *result; /* Owned. */
    struct bg_intent intent;
    /* If the table was a copy, its latest state, loaded for each attempt. */
    struct bg_table_state latest;
};

/* Reads the two lists, which are JSON arrays. Either may be NULL. */
BG_NODISCARD bergy_status bg_direct_commit_read(struct bg_direct_commit *commit,
                                                const char *requirements, const char *updates,
                                                bergy_error *err);

/*
 * Commits to all of the tables or none, and fills their results. Outcomes are as for the catalog's.
 */
BG_NODISCARD bergy_status bg_direct_commit_run(struct bg_direct_commit *commits, size_t count,
                                               bergy_error *err);

void bg_direct_commit_dispose(struct bg_direct_commit *commit);

#endif
