/* The commands that take tables to other places. */
#include <string.h>

#include "actions/connect.h"
#include "actions/define.h"
#include "arguments/flags.h"
#include "commands/commands.h"
#include "output/console.h"
#include "output/results.h"

/*
 * The settings of the destination's catalog. The catalog of `--to-local` reads no configuration, so
 * it also gets those of `--set`, less the ones that choose the source's catalog.
 */
static bergy_status destination_settings(struct cli *cli, bergy_properties *out)
{
    bergy_properties shared = { 0 };
    bergy_properties own;
    TRY(flag_given(cli, "to-local") ? flag_pairs(cli, "set", &shared) : BERGY_OK);
    TRY(flag_pairs(cli, "to-set", &own));
    bergy_property *items = allocate(cli, shared.count + own.count, sizeof *items);
    *out = (bergy_properties){ items, 0 };
    for (size_t i = 0; i < shared.count; i++) {
        const char *key = shared.items[i].key;
        if (strcmp(key, "type") != 0 && strcmp(key, "uri") != 0 && strcmp(key, "warehouse") != 0) {
            items[out->count++] = shared.items[i];
        }
    }
    for (size_t i = 0; i < own.count; i++) {
        items[out->count++] = own.items[i];
    }
    return BERGY_OK;
}

/* From here on `cli->catalog` is the destination's, where the flags name one. */
static bergy_status open_destination(struct cli *cli)
{
    bergy_catalog_options options = BERGY_INIT(bergy_catalog_options);
    options.name = flag_text(cli, "to-catalog");
    options.local_folder = flag_text(cli, "to-local");
    if (options.name == NULL && options.local_folder == NULL) {
        return flag_given(cli, "to-set") ? misuse(cli, "--to-set needs --to-local or --to-catalog")
                                         : BERGY_OK;
    }
    options.config_file = options.name != NULL ? flag_text(cli, "config") : NULL;
    TRY(destination_settings(cli, &options.properties));
    TRY(bergy_catalog_open(&options, &cli->catalog, &cli->err));
    keep_catalog(cli, cli->catalog);
    report_unknown_keys(cli, bergy_catalog_properties(cli->catalog));
    return BERGY_OK;
}

static void print_copy(struct cli *cli, const bergy_copy_report *report, const bergy_table *copy)
{
    const char *location = copy != NULL ? bergy_table_location(copy) : NULL;
    char bytes[BERGY_NUMBER_TEXT_SIZE];
    struct named_cell entries[] = {
        { "table", text_cell(cli->operands[1]) },
        { "location", text_cell(location) },
        { "dry_run", bool_cell(copy == NULL) },
        { "was_current", bool_cell(report->was_current != 0) },
        { "snapshots", count_cell(report->snapshots) },
        { "files_sent", count_cell(report->files_sent) },
        { "bytes_sent", bytes_cell(report->bytes_sent) },
        { "files_present", count_cell(report->files_present) },
    };
    bergy_format_bytes(report->bytes_sent, bytes, sizeof bytes);
    const char *sentence =
        report->was_current
            ? format_text(cli, "%s is up to date", cli->operands[1])
            : format_text(cli, "%s %s to %s: %s, %s (%s) %s",
                          copy != NULL ? "Copied" : "Would copy", cli->operands[0],
                          cli->operands[1], counted(cli, report->snapshots, "snapshot"),
                          counted(cli, report->files_sent, "file"), bytes,
                          copy != NULL ? format_text(cli, "sent to %s", location) : "to send");
    print_outcome(cli, sentence, entries, COUNT(entries));
}

static bergy_status run_copy(struct cli *cli)
{
    bergy_copy_options options = { sizeof options, flag_text(cli, "location"),
                                   flag_text(cli, "ref"), flag_given(cli, "dry-run"),
                                   .runtime = &cli->runtime };
    bergy_copy_report report = BERGY_INIT(bergy_copy_report);
    const bergy_table *table = NULL;
    bergy_table *copy;
    bergy_identifier name;
    TRY(flags_exclude(cli, (const char *[]){ "to-local", "to-catalog", NULL }));
    TRY(open_table(cli, cli->operands[0], &table));
    TRY(open_destination(cli));
    TRY(parse_name(cli, cli->operands[1], &name));
    TRY(options.dry_run ? BERGY_OK : provide_parents(cli, name));
    cli->is_partly_done = !options.dry_run;
    TRY(bergy_table_copy(table, cli->catalog, name, &options, &report, &copy, &cli->err));
    keep_table(cli, copy);
    print_copy(cli, &report, copy);
    return BERGY_OK;
}

struct relocating {
    struct cli *cli;
    struct listing *listing; /* With `--json`. */
    uint64_t relocated, failed;
};

static void list_relocation(struct relocating *run, const char *name, const bergy_relocation *done)
{
    struct cell cells[] = {
        text_cell(name),
        text_cell(done->from),
        text_cell(done->to),
        count_cell(done->files_written),
        text_cell(done->failure != NULL ? done->failure->message : NULL),
    };
    /* Go on even if the output is closed, since the other tables still need relocating. */
    (void)listing_row(run->listing, cells);
}

static bergy_status tell_relocation(void *context, const bergy_relocation *done, bergy_error *err)
{
    struct relocating *run = context;
    struct cli *cli = run->cli;
    bool is_dry_run = flag_given(cli, "dry-run");
    char *name;
    TRY(bergy_identifier_to_text(done->name, &name, err));
    defer(cli, bergy_free, name);
    *(done->failure != NULL ? &run->failed : &run->relocated) += 1;
    cli->is_partly_done = run->relocated > 0 && !is_dry_run;
    if (done->failure != NULL) {
        report_error(format_text(cli, "%s: %s", name, done->failure->message));
    }
    if (run->listing != NULL) {
        list_relocation(run, name, done);
    } else if (done->failure == NULL) {
        output_line("%s %s from %s to %s", is_dry_run ? "Would relocate" : "Relocated", name,
                    done->from, done->to);
    }
    return BERGY_OK;
}

static bergy_status relocate_named(struct relocating *run, const char *operand,
                                   const bergy_relocate_options *options)
{
    struct cli *cli = run->cli;
    const bergy_table *table = NULL;
    bergy_identifier name;
    TRY(parse_name(cli, operand, &name));
    bergy_status status = load_table(cli, operand, &table);
    if (status == BERGY_OK) {
        status = bergy_table_relocate(table, options, NULL, &cli->err);
    }
    if (status == BERGY_OK || status == BERGY_CANCELLED || cli->operand_count == 1) {
        return status;
    }
    bergy_error failure = cli->err;
    bergy_relocation failed = { sizeof failed, name, .failure = &failure };
    return tell_relocation(run, &failed, &cli->err);
}

static bergy_status run_relocate(struct cli *cli)
{
    static const char *const names[] = { "table", "from", "to", "files_written", "error" };
    struct relocating run = { .cli = cli };
    bergy_relocate_options options = { sizeof options, flag_given(cli, "dry-run"), tell_relocation,
                                       &run, &cli->runtime };
    if (flag_given(cli, "relocate")) {
        return misuse(cli, "--relocate is only for reading");
    }
    TRY(open_catalog(cli));
    run.listing = cli->json ? listing_new(cli, names, COUNT(names)) : NULL;
    for (size_t i = 0; i < cli->operand_count; i++) {
        TRY(relocate_named(&run, cli->operands[i], &options));
    }
    if (cli->operand_count == 0) {
        bergy_status status = bergy_catalog_relocate(cli->catalog, &options, &cli->err);
        TRY(run.failed == 0 || status == BERGY_CANCELLED ? status : BERGY_OK);
    }
    if (run.listing != NULL) {
        listing_finish(run.listing);
    } else if (run.relocated + run.failed == 0) {
        output_line("Nothing needs relocating");
    }
    return run.failed == 0 ? BERGY_OK
                           : fail(cli, BERGY_IO, "%s could not be relocated",
                                  counted(cli, run.failed, "table"));
}

static const struct flag copy_flags[] = {
    { .name = "to-local", "DIR", "copy to the embedded catalog in DIR" },
    { .name = "to-catalog", "NAME", "copy to this configured catalog" },
    { .name = "to-set", "KEY=VALUE", "a setting for that catalog alone", .repeats = true },
    { .name = "location", "L", "the copy's folder (default: in the catalog's warehouse)" },
    { .name = "ref", "NAME", "copy only this branch's or tag's state, with no history" },
    { .name = "dry-run", NULL, "count what would be sent, and do nothing" },
    { 0 },
};

static const struct flag relocate_flags[] = {
    { .name = "dry-run", NULL, "say which tables need it, and do nothing" },
    { 0 },
};

const struct command copy_commands[] = {
    {
        .name = "copy",
        .operands = "TABLE NEW",
        .min_operands = 2,
        .max_operands = 2,
        .summary = "copy a table, with its history, to another name, catalog or store",
        .details = "The copy needs no file of the source, and appears only when it is whole.\n"
                   "Run again, the command goes on where it stopped, or sends what is new.",
        .examples = "bergy copy sales.orders sales.orders --to-local /backup\n"
                    "bergy copy sales.orders share.orders --to-catalog prod --ref main",
        .flags = { copy_flags },
        .run = run_copy,
    },
    {
        .name = "relocate",
        .operands = "[TABLE...]",
        .max_operands = ANY_NUMBER,
        .summary = "make a moved or copied table's paths its own; with no name, every table's",
        .details =
            "bergy reads a copied folder as it is, and relocates a table with its first write.\n"
            "Other engines need this before they read. No data file is rewritten.",
        .examples = "bergy relocate\nbergy relocate sales.orders --dry-run",
        .flags = { relocate_flags },
        .run = run_relocate,
    },
    { 0 },
};
