/* The command that does whatever maintenance is due. */

#include <inttypes.h>
#include <stdio.h>

#include "actions/connect.h"
#include "arguments/flags.h"
#include "commands/commands.h"
#include "output/console.h"
#include "output/results.h"

struct tally {
    struct cli *cli;
    struct listing *listing; /* NULL unless the output is JSON. */
    uint64_t told, failed;
};

static const char *const outcomes[] = { "not-due", "passed-over", "done", "put-off", "failed" };

static void add_job(struct text *json, const bergy_job_report *job)
{
    const struct {
        const char *name;
        uint64_t value;
    } figures[] = {
        { "commits", job->commits },
        { "files_before", job->files_before },
        { "bytes_before", job->bytes_before },
        { "files_after", job->files_after },
        { "bytes_after", job->bytes_after },
        { "snapshots_expired", job->snapshots_expired },
        { "refs_expired", job->refs_expired },
        { "files_deleted", job->files_deleted },
        { "bytes_deleted", job->bytes_deleted },
    };
    char member[64];

    text_add_json(json, job->job);
    text_put(json, ":{\"outcome\":");
    text_add_json(json, outcomes[job->outcome]);
    text_put(json, ",\"message\":");
    if (job->message != NULL) {
        text_add_json(json, job->message);
    } else {
        text_put(json, "null");
    }
    for (size_t i = 0; i < COUNT(figures); i++) {
        (void)snprintf(member, sizeof member, ",\"%s\":%" PRIu64, figures[i].name,
                       figures[i].value);
        text_put(json, member);
    }
    text_put(json, "}");
}

static void list_table(struct tally *tally, const char *name,
                       const bergy_maintenance_report *report)
{
    struct text jobs = { 0 };

    text_put(&jobs, "{");
    for (size_t i = 0; i < report->job_count; i++) {
        text_put(&jobs, i > 0 ? "," : "");
        add_job(&jobs, report->jobs[i]);
    }
    text_add(&jobs, "}", sizeof "}");
    struct cell cells[] = {
        text_cell(name),
        bool_cell(flag_given(tally->cli, "dry-run")),
        text_cell(outcomes[report->outcome]),
        text_cell(report->summary),
        json_cell(jobs.data),
    };
    (void)listing_row(tally->listing, cells);
    text_dispose(&jobs);
}

/* The work goes on even if the output is closed, and the exit status tells how it went. */
static bergy_status show_table(void *context, const bergy_maintenance_report *report,
                               bergy_error *err)
{
    struct tally *tally = context;
    char *name;

    TRY(bergy_identifier_to_text(report->name, &name, err));
    if (tally->listing != NULL) {
        list_table(tally, name, report);
    } else {
        output_line("%s: %s", name, report->summary);
    }
    (void)console_finish();
    bergy_free(name);
    tally->told++;
    tally->failed += report->outcome == BERGY_OUTCOME_FAILED;
    return BERGY_OK;
}

static bergy_status read_time_limit(struct cli *cli, uint64_t *out)
{
    int64_t limit_ms = 0;

    TRY(flag_duration_ms(cli, "time-limit", &limit_ms));
    *out = (uint64_t)limit_ms;
    return limit_ms == 0 && flag_given(cli, "time-limit")
               ? misuse(cli, "--time-limit must be more than zero")
               : BERGY_OK;
}

/* Whatever a table failed of, the exit status is that of an error. */
static bergy_status conclude(const struct tally *tally, bergy_status status)
{
    struct cli *cli = tally->cli;

    if (tally->listing != NULL && (tally->told > 0 || status == BERGY_OK)) {
        listing_finish(tally->listing);
    } else if (tally->told == 0 && status == BERGY_OK) {
        report_note("There is no table to maintain.");
    }
    if (tally->failed == 0 || status == BERGY_CANCELLED) {
        return status;
    }
    const char *more = format_text(cli, " (and %" PRIu64 " more failed)", tally->failed - 1);
    return fail(cli, BERGY_INVALID, "%s%s", cli->err.message, tally->failed > 1 ? more : "");
}

static bergy_status run_maintain(struct cli *cli)
{
    static const char *const columns[] = { "table", "dry_run", "outcome", "summary", "jobs" };
    bergy_identifier *names = allocate(cli, cli->operand_count + 1, sizeof *names);
    struct tally tally = { .cli = cli };
    bergy_maintain_options options = { sizeof options, .dry_run = flag_given(cli, "dry-run"),
                                       .visit = show_table, .context = &tally,
                                       .runtime = &cli->runtime };

    TRY(read_time_limit(cli, &options.time_limit_ms));
    for (size_t i = 0; i < cli->operand_count; i++) {
        TRY(parse_name(cli, cli->operands[i], &names[i]));
        /* An unset shell variable must not stand for the whole catalog. */
        TRY(names[i].count == 0 ? misuse(cli, "a name is empty") : BERGY_OK);
    }
    TRY(open_catalog(cli));
    if (!options.dry_run) {
        TRY(confirm(cli, "Rewrite files, expire snapshots and delete files, wherever that is due? "
                         "This cannot be undone."));
    }
    tally.listing = cli->json ? listing_new(cli, columns, COUNT(columns)) : NULL;
    cli->is_partly_done = !options.dry_run;
    return conclude(&tally, bergy_catalog_maintain(cli->catalog, names, cli->operand_count,
                                                   &options, &cli->err));
}

static const struct flag maintain_flags[] = {
    { .name = "time-limit", "TIME", "such as 10m: then stop, and leave the rest for the next run" },
    { 0 },
};

const struct command maintain_commands[] = {
    {
        .name = "maintain",
        .operands = "[TABLE|NAMESPACE]...",
        .max_operands = ANY_NUMBER,
        .summary = "do the maintenance that is due, in some tables or in all",
        .details =
            "It compacts, rewrites deletes and manifests, updates statistics, expires snapshots\n"
            "and deletes orphans, where that is due by a table's own properties. It goes on after\n"
            "a table fails, and then exits with 1. Work that is put off is no failure.",
        .examples = "bergy maintain sales.orders --dry-run\n"
                    "bergy maintain sales --yes\n"
                    "bergy maintain --yes --time-limit 10m --json",
        .flags = { maintain_flags, danger_flags },
        .run = run_maintain,
    },
    { 0 },
};
