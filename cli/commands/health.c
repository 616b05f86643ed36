/* The commands that look a table over. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "actions/connect.h"
#include "arguments/flags.h"
#include "commands/commands.h"
#include "output/console.h"
#include "output/results.h"

struct faults {
    struct cli *cli;
    struct text json; /* The items of an array. */
};

static void free_faults(void *object)
{
    text_dispose(&((struct faults *)object)->json);
}

static bergy_status show_fault(void *context, const bergy_fault *fault, bergy_error *err)
{
    struct faults *faults = context;
    char start[64];
    (void)err;
    if (!faults->cli->json) {
        bool is_named = strstr(fault->message, fault->location) != NULL;
        output_line("snapshot %" PRId64 ": %s%s%s", fault->snapshot_id,
                    is_named ? "" : fault->location, is_named ? "" : ": ", fault->message);
        /* Go on even if the output is closed, so that the exit status tells of the faults. */
        return BERGY_OK;
    }
    (void)snprintf(start, sizeof start, "%s{\"snapshot_id\": %" PRId64 ", \"location\": ",
                   faults->json.len > 0 ? ", " : "", fault->snapshot_id);
    text_put(&faults->json, start);
    text_add_json(&faults->json, fault->location);
    text_put(&faults->json, ", \"message\": ");
    text_add_json(&faults->json, fault->message);
    text_put(&faults->json, "}");
    return BERGY_OK;
}

static void print_verdict(const struct faults *faults, const bergy_verify_report *report)
{
    struct cli *cli = faults->cli;
    int64_t sound = report->newest_sound_snapshot_id;
    const char *list = format_text(cli, "[%.*s]", (int)faults->json.len,
                                   faults->json.len > 0 ? faults->json.data : "");
    const char *verdict = "no faults";
    char size[BERGY_NUMBER_TEXT_SIZE];
    struct named_cell entries[] = {
        { "table", text_cell(cli->operands[0]) },
        { "faults", json_cell(list) },
        { "newest_sound_snapshot_id", id_cell(sound) },
        { "snapshots", count_cell(report->snapshots) },
        { "manifests", count_cell(report->manifests) },
        { "files", count_cell(report->files) },
        { "bytes", bytes_cell(report->bytes) },
        { "files_not_decoded", count_cell(report->files_not_decoded) },
    };
    if (report->faults > 0) {
        verdict =
            format_text(cli, "%s; %s", counted(cli, report->faults, "fault"),
                        sound == BERGY_NO_SNAPSHOT
                            ? "no snapshot is sound"
                            : format_text(cli, "the newest sound snapshot is %" PRId64, sound));
    }
    bergy_format_bytes(report->bytes, size, sizeof size);
    print_outcome(cli,
                  format_text(cli, "Checked %s, %s and %s (%s): %s",
                              counted(cli, report->snapshots, "snapshot"),
                              counted(cli, report->manifests, "manifest"),
                              counted(cli, report->files, "file"), size, verdict),
                  entries, COUNT(entries));
}

static bergy_status run_verify(struct cli *cli)
{
    struct faults *faults = allocate(cli, 1, sizeof *faults);
    bergy_verify_options options = { sizeof options, flag_given(cli, "deep"), .visit = show_fault,
                                     .context = faults, .runtime = &cli->runtime };
    bergy_verify_report report = BERGY_INIT(bergy_verify_report);
    const bergy_table *table;

    faults->cli = cli;
    defer(cli, free_faults, faults);
    TRY(open_table(cli, cli->operands[0], &table));
    TRY(flag_snapshot(cli, table, "snapshot", &options.snapshot_id));
    TRY(bergy_table_verify(table, &options, &report, &cli->err));
    print_verdict(faults, &report);
    if (report.files_not_decoded > 0) {
        report_note("Only the size was checked of %s that bergy cannot decode.",
                    counted(cli, report.files_not_decoded, "file"));
    }
    return report.faults == 0 ? BERGY_OK
                              : fail(cli, BERGY_CORRUPT, "%s has %s", cli->operands[0],
                                     counted(cli, report.faults, "fault"));
}

static bergy_status save(struct cli *cli, const char *path, const char *page)
{
    FILE *file = fopen(path, "w");
    bool is_written = file != NULL && fputs(page, file) >= 0;
    int cause = errno;
    if (file != NULL && fclose(file) != 0) {
        is_written = false;
        cause = errno;
    }
    return is_written ? BERGY_OK
                      : fail(cli, BERGY_IO, "cannot write %s: %s", path, strerror(cause));
}

static bergy_status run_report(struct cli *cli)
{
    const char *path = flag_text(cli, "output");
    const bergy_table *table;
    char *page;
    if (path == NULL && output_is_terminal()) {
        return misuse(cli, "the report is a web page: name its file with -o report.html");
    }
    TRY(open_table(cli, cli->operands[0], &table));
    TRY(bergy_table_report_html(table, &cli->runtime, &page, &cli->err));
    defer(cli, bergy_free, page);
    if (path == NULL || strcmp(path, "-") == 0) {
        output_text(page);
        return BERGY_OK;
    }
    /* The output is a local path, even if it reads like a URI. */
    const char *local = format_text(cli, "%s%s", path[0] == '/' ? "" : "./", path);
    TRY(bergy_table_check_output(table, local, NULL, &cli->runtime, &cli->err));
    TRY(save(cli, path, page));
    struct named_cell entries[] = { { "table", text_cell(cli->operands[0]) },
                                    { "output", text_cell(path) } };
    print_outcome(cli, format_text(cli, "Wrote %s", path), entries, COUNT(entries));
    return BERGY_OK;
}

static const struct flag verify_flags[] = {
    { .name = "deep", NULL, "also decode every file, and test its checksums and bounds" },
    { .name = "snapshot", "ID", "verify only this snapshot" },
    { 0 },
};

static const struct flag report_flags[] = {
    { .name = "output", "FILE", "write the page to this local file", 'o' },
    { 0 },
};

const struct command health_commands[] = {
    {
        .name = "verify",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "check that a table's files are there, and agree with its metadata",
        .details = "It names each fault and the newest sound snapshot, and then exits with 1.",
        .examples = "bergy verify sales.orders\nbergy verify sales.orders --deep",
        .flags = { verify_flags },
        .run = run_verify,
    },
    {
        .name = "report",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "draw a table's health on one self-contained web page",
        .examples = "bergy report sales.orders -o report.html",
        .flags = { report_flags },
        .run = run_report,
    },
    { 0 },
};
