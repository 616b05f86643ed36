/* The commands about snapshots. */
#include <stdlib.h>
#include <string.h>

#include "actions/connect.h"
#include "arguments/flags.h"
#include "commands/commands.h"
#include "output/console.h"
#include "output/results.h"
#include "output/row_count.h"

static struct cell operation_cell(const bergy_snapshot *snapshot)
{
    return text_cell(bergy_properties_get(bergy_snapshot_summary(snapshot), "operation"));
}

/* The names of the branches and tags at one snapshot. */
struct label {
    int64_t snapshot_id;
    const char *names;
};

/* In order of their ids, so that a long history with many tags costs no more than their sum. */
struct labels {
    struct label *items;
    size_t count;
};

static int compare_ids(const void *left, const void *right)
{
    const struct label *a = left;
    const struct label *b = right;
    return (a->snapshot_id > b->snapshot_id) - (a->snapshot_id < b->snapshot_id);
}

static struct label *find_label(struct labels labels, int64_t snapshot_id)
{
    return bsearch(&(struct label){ .snapshot_id = snapshot_id }, labels.items, labels.count,
                   sizeof *labels.items, compare_ids);
}

static struct labels label_snapshots(struct cli *cli, const bergy_table *table)
{
    bergy_ref ref = BERGY_INIT(bergy_ref);
    size_t ref_count = 0;

    while (bergy_table_ref_at(table, ref_count, &ref)) {
        ref_count++;
    }
    struct labels labels = { allocate(cli, ref_count + 1, sizeof *labels.items), 0 };
    for (size_t i = 0; bergy_table_ref_at(table, i, &ref); i++) {
        labels.items[i] = (struct label){ .snapshot_id = ref.snapshot_id };
    }
    qsort(labels.items, ref_count, sizeof *labels.items, compare_ids);
    for (size_t i = 0; i < ref_count; i++) {
        if (i == 0 || labels.items[i].snapshot_id != labels.items[labels.count - 1].snapshot_id) {
            labels.items[labels.count++] = labels.items[i];
        }
    }
    for (size_t i = 0; bergy_table_ref_at(table, i, &ref); i++) {
        struct label *label = find_label(labels, ref.snapshot_id);
        label->names =
            label->names != NULL ? format_text(cli, "%s, %s", label->names, ref.name) : ref.name;
    }
    return labels;
}

static struct cell refs_cell(struct labels labels, int64_t snapshot_id)
{
    const struct label *label = find_label(labels, snapshot_id);
    return text_cell(label != NULL ? label->names : NULL);
}

static bergy_status find_head(struct cli *cli, const bergy_table *table, const bergy_snapshot **out)
{
    const char *wanted = flag_text(cli, "ref");
    *out = bergy_table_current_snapshot(table);
    if (wanted == NULL || strcmp(wanted, "main") == 0) {
        return BERGY_OK;
    }
    bergy_ref ref = BERGY_INIT(bergy_ref);
    size_t count = 0;
    for (; bergy_table_ref_at(table, count, &ref); count++) {
        if (strcmp(ref.name, wanted) == 0) {
            *out = bergy_table_find_snapshot(table, ref.snapshot_id);
            return BERGY_OK;
        }
    }
    const char **names = allocate(cli, count, sizeof *names);
    for (size_t i = 0; i < count && bergy_table_ref_at(table, i, &ref); i++) {
        names[i] = ref.name;
    }
    return fail(cli, BERGY_NOT_FOUND, "the table has no branch or tag '%s'%s", wanted,
                suggestion(cli, wanted, names, count));
}

struct log {
    struct cli *cli;
    const bergy_table *table;
    struct listing *listing;
    struct labels labels;
    bool is_for_people;
};

static bergy_status list_commit(void *context, const bergy_row_count *count, bergy_error *err)
{
    const struct log *log = context;
    const bergy_snapshot *snapshot = bergy_table_find_snapshot(log->table, count->snapshot_id);
    struct cell cells[] = {
        id_cell(count->snapshot_id),
        time_cell(bergy_snapshot_timestamp_ms(snapshot)),
        operation_cell(snapshot),
        summary_cell(snapshot, "added-records"),
        summary_cell(snapshot, "deleted-records"),
        summary_cell(snapshot, "total-records"),
        refs_cell(log->labels, count->snapshot_id),
        rows_cell(log->cli, count, log->is_for_people),
        bool_cell(count->is_exact),
    };
    bergy_status status = listing_row(log->listing, cells);

    if (status != BERGY_OK) {
        *err = log->cli->err;
    }
    return status;
}

static bergy_status run_log(struct cli *cli)
{
    static const char *const names[] = {
        "snapshot_id",   "committed_at", "operation", "added_records", "deleted_records",
        "total_records", "refs",         "rows",      "rows_exact"
    };
    struct log log = { cli, .is_for_people = !cli->json && output_is_terminal() };
    bergy_row_count_options options = { sizeof options, .limit = UINT64_MAX, .visit = list_commit,
                                        .context = &log, .runtime = &cli->runtime };
    const bergy_snapshot *head;
    TRY(flag_count(cli, "limit", &options.limit));
    TRY(open_table(cli, cli->operands[0], &log.table));
    TRY(find_head(cli, log.table, &head));
    log.labels = label_snapshots(cli, log.table);
    log.listing = listing_new(cli, names, COUNT(names) - log.is_for_people);
    if (head != NULL && options.limit > 0) {
        options.snapshot_id = bergy_snapshot_id(head);
        TRY(bergy_table_count_rows(log.table, &options, &cli->err));
    }
    listing_finish(log.listing);
    return BERGY_OK;
}

static bergy_status run_snapshots(struct cli *cli)
{
    static const char *const names[] = { "snapshot_id",  "parent_id", "sequence_number",
                                         "committed_at", "operation", "refs",
                                         "summary" };
    const bergy_table *table;
    const bergy_snapshot *snapshot;
    TRY(open_table(cli, cli->operands[0], &table));
    struct labels labels = label_snapshots(cli, table);
    /* The summary is too wide for a line. */
    struct listing *listing = listing_new(cli, names, COUNT(names) - !cli->json);
    for (size_t i = 0; (snapshot = bergy_table_snapshot_at(table, i)) != NULL; i++) {
        struct cell cells[] = {
            id_cell(bergy_snapshot_id(snapshot)),
            id_cell(bergy_snapshot_parent_id(snapshot)),
            id_cell(bergy_snapshot_sequence_number(snapshot)),
            time_cell(bergy_snapshot_timestamp_ms(snapshot)),
            operation_cell(snapshot),
            refs_cell(labels, bergy_snapshot_id(snapshot)),
            properties_cell(bergy_snapshot_summary(snapshot)),
        };
        TRY(listing_row(listing, cells));
    }
    listing_finish(listing);
    return BERGY_OK;
}

static const struct flag log_flags[] = {
    { .name = "ref", "NAME", "follow this branch or tag (default: main)" },
    { .name = "limit", "N", "only the latest N" },
    { 0 },
};

const struct command history_commands[] = {
    {
        .name = "log",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "list the commits that led to a table's rows, latest first",
        .details =
            "'rows' is what a scan gives; 'total_records' includes the rows that deletes remove.\n"
            "Where counting would take long, 'rows' is marked as an estimate, or left out.",
        .examples = "bergy log sales.orders --limit 10",
        .flags = { log_flags },
        .run = run_log,
    },
    {
        .name = "snapshots",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "list every snapshot that a table keeps, oldest first",
        .details = "With --json, each comes with its whole summary.",
        .examples = "bergy snapshots sales.orders --json",
        .run = run_snapshots,
    },
    { 0 },
};
