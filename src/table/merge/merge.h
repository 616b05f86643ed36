/* The one operator behind MERGE, upsert, UPDATE and a delete by filter. */
#ifndef BG_TABLE_MERGE_MERGE_H
#define BG_TABLE_MERGE_MERGE_H

#include "bergy/merge.h"
#include "table/rows/edit.h"

struct bg_merge_statement {
    bergy_merge asked; /* Its clauses have the size of our own struct. */
    /* Taken over unless it is NULL, which leaves every row of the table not matched by source. */
    struct ArrowArrayStream *rows;
    /* If not NULL, the clauses by source are only for these rows. It lives in the change's arena.
     */
    const struct bg_filter *filter;
    /* In a key null equals null, and a key that either side has twice is an error. */
    bool is_upsert;
};

/* The edit's mode must have been read. What the clauses did is added to its report. */
BG_NODISCARD bergy_status bg_edit_merge(struct bg_edit *edit,
                                        const struct bg_merge_statement *statement,
                                        bergy_error *err);

/* Binds a filter that chooses rows to change. A NULL one matches all. The table's alias may be NULL
 * too. */
BG_NODISCARD bergy_status bg_edit_bind_filter(struct bg_edit *edit, const bergy_expr *filter,
                                              const char *alias, const struct bg_filter **out,
                                              bergy_error *err);

/* A delete by filter, in two steps so that a bad filter fails before any row is written. */
BG_NODISCARD bergy_status bg_edit_prepare_delete(struct bg_edit *edit, const bergy_expr *filter,
                                                 const struct bg_filter **out, bergy_error *err);
BG_NODISCARD bergy_status bg_edit_remove_matching(struct bg_edit *edit,
                                                  const struct bg_filter *filter, bergy_error *err);

#endif
