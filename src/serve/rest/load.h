/* Answering with a table. */
#ifndef BG_SERVE_LOAD_H
#define BG_SERVE_LOAD_H

#include "serve/tables.h"

/* As the spec's LoadTableResult, with the way to the table's storage. */
BG_NODISCARD bergy_status bg_answer_loaded(struct bg_request *request,
                                           struct bg_served_table *served, bergy_error *err);

/* As its CommitTableResponse. */
void bg_answer_committed(struct bg_request *request, struct bg_served_table *served);

/* For a failure after a change has been made, which must not read as a refusal of that. */
static inline bergy_status bg_after_change(bergy_status status, bergy_error *err)
{
    if (status != BERGY_OK) {
        bg_error_prefix(err, "the change was made, but its result cannot be given");
        return bg_error_recast(err, status, status, BERGY_COMMIT_UNKNOWN);
    }
    return BERGY_OK;
}

#endif
