/* The commands that take tables to other places. */
#include "commands.h"
#include "connect.h"
#include "console.h"
#include "flags.h"
#include "results.h"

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
    /* The tables that remain need relocating whether or not anyone reads about it. */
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

static const struct flag relocate_flags[] = {
    { .name = "dry-run", NULL, "say which tables need it, and do nothing" },
    { 0 },
};

const struct command copy_commands[] = {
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
