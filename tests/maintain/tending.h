/* What the tests of maintenance share. They work on the table of support/tables.h. */
#ifndef TEST_TENDING_H
#define TEST_TENDING_H

#include <stdlib.h>

#include "support/tables.h"

#define MERGE_ON_READ "write.delete.mode=merge-on-read write.merge.mode=merge-on-read "

static inline void create(const char *properties, int32_t format_version)
{
    test_create((struct test_definition){ "id int", NULL, NULL, properties, format_version });
}

/* A number from the current snapshot's summary. */
static inline int64_t total(const char *key)
{
    const bergy_snapshot *head = bergy_table_current_snapshot(test_latest());
    const char *text = bergy_properties_get(bergy_snapshot_summary(head), key);
    return text != NULL ? strtoll(text, NULL, 10) : 0;
}

static inline void delete_keys(const char *rows)
{
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_row_delta(transaction, NULL, test_stream("id int", rows),
                                          &(const char *){ "id" }, 1, NULL, &test_error));
    test_finish(transaction);
}

static inline void update(const char *updates)
{
    assert_ok(bergy_table_commit(test_latest(), NULL, updates, NULL, &test_error));
}

/* With no threshold. `filter` may be NULL. */
static inline bergy_compaction *plan_all(const char *filter, uint64_t max_commits)
{
    bergy_compaction_options options = { sizeof options, .rewrite_all = true,
                                         .filter = filter != NULL ? test_filter(filter) : NULL,
                                         .max_commits = max_commits };
    bergy_compaction *plan = NULL;
    assert_ok(bergy_compaction_plan(test_latest(), &options, &plan, &test_error));
    return plan;
}

static bergy_rewrite_report rewritten = BERGY_INIT(bergy_rewrite_report);

/* Frees the plan, and fills `rewritten`. */
static inline bergy_status run(bergy_compaction *plan)
{
    bergy_status status = bergy_compaction_run(plan, &rewritten, NULL, &test_error);
    bergy_compaction_free(plan);
    return status;
}

#endif
