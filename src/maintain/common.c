/* Beginning, repeating and concluding a commit of maintenance. */
#include "maintain/common.h"

#include <inttypes.h>

#include "base/options.h"
#include "table/snapshot/producer.h"

bergy_status bg_maintain_begin(const bergy_table *table, const bergy_runtime *runtime,
                               bergy_transaction **out, bergy_error *err)
{
    bergy_transaction_options options = { sizeof options, .default_retries = 20,
                                          .runtime = runtime };
    return bergy_transaction_begin(table, &options, out, err);
}

bergy_status bg_maintain_head(const struct bg_metadata *metadata, const char *branch,
                              const struct bg_snapshot **out, bergy_error *err)
{
    const struct bg_snapshot_ref *ref = NULL;
    bergy_status rc = strcmp(branch, BG_MAIN_BRANCH) != 0
                          ? bg_metadata_find_ref(metadata, branch, &ref, err)
                          : BERGY_OK;
    return rc == BERGY_OK ? bg_branch_head(metadata, branch, out, err) : rc;
}

bergy_status bg_maintain_explain(const bergy_table *table, const struct bg_snapshot *start,
                                 bergy_status status, bergy_error *err)
{
    if (status == BERGY_NOT_FOUND && start != NULL && bg_table_has_expired(table, start->id)) {
        status = bg_fail(err, BERGY_CONFLICT,
                         "snapshot %" PRId64 ", which the work began from, has meanwhile expired",
                         start->id);
    }
    return status;
}

bergy_status bg_maintain_conclude(bergy_status status, const bergy_rewrite_report *done,
                                  bergy_rewrite_report *report, const bergy_table *table,
                                  bergy_table *result, bergy_table **out)
{
    if (report != NULL) {
        bg_report_copy(done, report);
    }
    if (out != NULL) {
        *out = status == BERGY_OK ? bergy_table_retain(result != NULL ? result : table) : NULL;
    }
    bergy_table_release(result);
    return status;
}

bergy_status bg_maintain_end_step(bergy_transaction *transaction, const struct bg_savepoint *start,
                                  bergy_status status, const bergy_rewrite_report *made,
                                  bergy_rewrite_report *report)
{
    if (report != NULL) {
        bg_report_copy(status == BERGY_OK ? made : &BG_NO_REWRITE, report);
    }
    return bg_transaction_leave(transaction, start, status);
}

bergy_status bg_maintain_add_step(bergy_transaction *transaction, bg_rewrite_step step,
                                  const bergy_rewrite_options *options,
                                  bergy_rewrite_report *report, bergy_error *err)
{
    bergy_rewrite_report made = BG_NO_REWRITE;
    const struct bg_snapshot *head = NULL;
    bergy_rewrite_options resolved;
    struct bg_savepoint start;
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    BG_TRY(bg_options_copy(options, &resolved, sizeof resolved, err));
    resolved.branch = bg_arena_strdup(&transaction->arena,
                                      resolved.branch != NULL ? resolved.branch : BG_MAIN_BRANCH);
    BG_TRY(bg_allocated(resolved.branch, err));
    BG_TRY(bg_maintain_head(bg_transaction_metadata(transaction), resolved.branch, &head, err));
    BG_TRY(step(transaction, &resolved, head, &made, err));
done:
    return bg_maintain_end_step(transaction, &start, rc, &made, report);
}

static bergy_status run_round(const bergy_table *table, bg_rewrite_step step,
                              const bergy_rewrite_options *options, bergy_rewrite_report *report,
                              bergy_table **out, bergy_error *err)
{
    bergy_rewrite_report planned = BG_NO_REWRITE;
    bergy_transaction *transaction = NULL;
    const struct bg_snapshot *head = NULL;
    bergy_table *latest = NULL;
    bergy_status rc;

    BG_TRY(bergy_table_refresh(table, &latest, err));
    BG_TRY(bg_maintain_head(latest->state.metadata, options->branch, &head, err));
    BG_TRY(bg_maintain_begin(latest, options->runtime, &transaction, err));
    BG_TRY(bg_maintain_add_step(transaction, step, options, &planned, err));
    BG_TRY(bergy_transaction_commit(transaction, out, err));
    planned.commits = planned.snapshot_id != BG_NO_SNAPSHOT;
    *report = planned;
done:
    rc = bg_maintain_explain(table, head, rc, err);
    bergy_transaction_free(transaction);
    bergy_table_release(latest);
    return rc;
}

bergy_status bg_maintain_rewrite(const bergy_table *table, bg_rewrite_step step,
                                 const bergy_rewrite_options *options, bergy_rewrite_report *report,
                                 bergy_table **out, bergy_error *err)
{
    bergy_rewrite_report made = BG_NO_REWRITE;
    bergy_rewrite_options resolved;
    bergy_table *result = NULL;
    bergy_status rc;

    BG_TRY(bg_table_check_writable(table, err));
    BG_TRY(bg_options_copy(options, &resolved, sizeof resolved, err));
    resolved.branch = resolved.branch != NULL ? resolved.branch : BG_MAIN_BRANCH;
    rc = BERGY_CONFLICT;
    for (int round = 0; rc == BERGY_CONFLICT && round < BG_MAINTAIN_ROUNDS; round++) {
        rc = run_round(table, step, &resolved, &made, &result, err);
    }
done:
    return bg_maintain_conclude(rc, &made, report, table, result, out);
}

/* A value of unknown type holds its stored bytes. */
int bg_compare_partitions(const struct bg_data_file *a, const struct bg_data_file *b)
{
    int order = 0;
    for (size_t i = 0; order == 0 && i < a->partition_type->field_count; i++) {
        const struct bg_type *type = a->partition_type->fields[i].type;
        order = bg_value_compare(type->kind == BERGY_KIND_UNKNOWN ? bg_type_of(BERGY_KIND_BINARY)
                                                                  : type,
                                 &a->partition[i], &b->partition[i]);
    }
    return order;
}
