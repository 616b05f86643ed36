/*
 * Counting the live rows of a snapshot and of its ancestors. A summary gives them only where there
 * is no delete file: a row may be deleted twice, and a delete may outlive its data file.
 *
 * Counting each snapshot of a long history would cost its length times the table's size. So a call
 * has a fixed allowance of work, which goes to the newest snapshots.
 */
#include "base/arguments.h"
#include "base/options.h"
#include "bergy/health.h"
#include "io/io.h"
#include "scan/plan/history.h"
#include "scan/read/count.h"
#include "table/table.h"

/* Work is counted in local files to open. The others say what costs about as much. */
#define ALLOWANCE 5000
#define ENTRIES_PER_UNIT 100
#define KEYS_PER_UNIT 65536
#define UNITS_PER_REMOTE_FILE 10

#define UNKNOWN (-1)

struct counter {
    const bergy_table *table;
    bergy_runtime runtime;
    double file_units; /* What opening one of the table's files costs. */
    double units_left;
};

static int64_t minus(int64_t rows, int64_t taken)
{
    return taken != UNKNOWN && rows >= taken ? rows - taken : UNKNOWN;
}

static int64_t rows_if_no_deletes(const struct counter *counter, const struct bg_snapshot *snapshot)
{
    bool may_have_deletes =
        bg_format_has(counter->table->state.metadata->format_version, BG_SEQUENCE_NUMBERS) &&
        bg_summary_count(snapshot, "total-delete-files", UNKNOWN) != 0;
    return may_have_deletes ? UNKNOWN : bg_summary_count(snapshot, "total-records", UNKNOWN);
}

/* No delete reaches the rows that an append has just added, and a `replace` changes no row. */
static int64_t rows_before(const struct bg_snapshot *child, int64_t rows)
{
    if (bg_snapshot_did(child, "append") && bg_summary_count(child, "added-delete-files", 0) == 0) {
        bool adds_nothing = bg_summary_count(child, "total-records", UNKNOWN) != UNKNOWN &&
                            bg_summary_count(child, "added-data-files", 0) == 0;
        return minus(rows, bg_summary_count(child, "added-records", adds_nothing ? 0 : UNKNOWN));
    }
    return bg_snapshot_did(child, "replace") ? rows : UNKNOWN;
}

/* How many rows a key deletes cannot even be guessed: streams delete each key before they add it.
 */
static int64_t estimate(const struct bg_snapshot *snapshot)
{
    return bg_summary_count(snapshot, "total-equality-deletes", UNKNOWN) == 0
               ? minus(bg_summary_count(snapshot, "total-records", UNKNOWN),
                       bg_summary_count(snapshot, "total-position-deletes", UNKNOWN))
               : UNKNOWN;
}

/* Once something is too dear, nothing older is tried. */
static bool can_afford(struct counter *counter, double units)
{
    counter->units_left -= units;
    return counter->units_left >= 0;
}

/* A deletion vector's entry says how many rows it deletes. */
static int64_t rows_by_metadata(const struct bg_task *task)
{
    const struct bg_data_file *first = bg_task_delete_file(task, 0);
    int64_t rows = task->file->metrics.record_count;

    if (first == NULL) {
        return minus(rows, 0);
    }
    return first->format == BG_FORMAT_PUFFIN && bg_task_delete_file(task, 1) == NULL
               ? minus(rows, BG_MAX(first->metrics.record_count, UNKNOWN))
               : UNKNOWN;
}

static bergy_status count_plan(struct counter *counter, const struct bg_plan *plan, int64_t *out,
                               bergy_error *err)
{
    struct bg_buf to_read = { 0 };
    uint64_t known = 0;
    uint64_t read = 0;
    double units = 0;
    bergy_status rc;

    for (const struct bg_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        int64_t rows = rows_by_metadata(task);
        known += (uint64_t)BG_MAX(rows, 0);
        if (rows == UNKNOWN) {
            double keys =
                bg_task_has_key_deletes(task) ? (double)task->file->metrics.record_count : 0;
            units += counter->file_units + keys / KEYS_PER_UNIT;
            bg_buf_append(&to_read, task, sizeof *task);
        }
    }
    BG_TRY(bg_buf_status(&to_read, err));
    units += to_read.len > 0 ? (double)plan->delete_file_count * counter->file_units : 0;
    if (to_read.len == 0 || can_afford(counter, units)) {
        BG_TRY(bg_count_rows(plan, BG_BUF_ITEMS(&to_read, struct bg_task),
                             BG_BUF_COUNT(&to_read, struct bg_task), UINT64_MAX, &counter->runtime,
                             &read, err));
        *out = known + read <= INT64_MAX ? (int64_t)(known + read) : UNKNOWN;
    }
done:
    bg_buf_dispose(&to_read);
    return rc;
}

/* A snapshot that cannot be read is no failure: its history is still worth showing. */
static bergy_status count(struct counter *counter, const struct bg_snapshot *snapshot, int64_t *out,
                          bergy_error *err)
{
    const struct bg_table_state *state = &counter->table->state;
    double entries = (double)BG_MAX(bg_summary_count(snapshot, "total-data-files", UNKNOWN), 0) +
                     (double)BG_MAX(bg_summary_count(snapshot, "total-delete-files", UNKNOWN), 0);
    struct bg_plan *plan = NULL;
    bergy_status rc = BERGY_OK;

    if (can_afford(counter, counter->file_units + entries / ENTRIES_PER_UNIT)) {
        BG_TRY(bg_plan_new(state->io, state->metadata, &plan, err));
        plan->snapshot = snapshot;
        plan->schema = bg_metadata_snapshot_schema(state->metadata, snapshot);
        BG_TRY(bg_plan_fill(plan, &counter->runtime, err));
        counter->units_left -= (double)plan->counts.manifests_read * counter->file_units;
        BG_TRY(count_plan(counter, plan, out, err));
    }
done:
    bg_plan_release(plan);
    counter->units_left = rc == BERGY_OK ? counter->units_left : UNKNOWN;
    return rc == BERGY_CANCELLED || rc == BERGY_NO_MEMORY ? rc : BERGY_OK;
}

static bergy_status tell(const bergy_row_count_options *options, const struct bg_snapshot *snapshot,
                         int64_t rows, bergy_error *err)
{
    bergy_row_count told = { sizeof told, snapshot->id, rows != UNKNOWN ? rows : estimate(snapshot),
                             rows != UNKNOWN };
    bergy_error cause = { .message = "a callback failed" };

    if (options->visit != NULL) {
        cause.status = options->visit(options->context, &told, &cause);
    }
    return cause.status == BERGY_OK ? BERGY_OK : bg_error_copy(err, &cause);
}

bergy_status bergy_table_count_rows(const bergy_table *table,
                                    const bergy_row_count_options *options, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table));
    const struct bg_metadata *metadata = table->state.metadata;
    const struct bg_snapshot *at = metadata->snapshot;
    bool is_remote = bg_io_is_remote(table->state.io, metadata->location);
    struct counter counter = { table, .file_units = is_remote ? UNITS_PER_REMOTE_FILE : 1,
                               .units_left = ALLOWANCE };
    bergy_row_count_options given;
    int64_t rows = UNKNOWN;
    bergy_status rc;

    BG_TRY(bg_options_copy(options, &given, sizeof given, err));
    BG_TRY(bg_runtime_resolve(given.runtime, &counter.runtime, err));
    if (given.snapshot_id != 0) {
        BG_TRY(bg_metadata_find_snapshot(metadata, given.snapshot_id, &at, err));
    }
    for (uint64_t told = 0; at != NULL && (given.limit == 0 || told < given.limit); told++) {
        int64_t recorded = rows_if_no_deletes(&counter, at);
        rows = recorded != UNKNOWN ? recorded : rows;
        BG_TRY(rows == UNKNOWN ? count(&counter, at, &rows, err) : BERGY_OK);
        BG_TRY(tell(&given, at, rows, err));
        rows = rows_before(at, rows);
        at = bg_metadata_parent(metadata, at);
    }
done:
    return rc;
}
