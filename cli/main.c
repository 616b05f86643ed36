/* The `bergy` command: from arguments to an exit status. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "arguments/args.h"
#include "arguments/flags.h"
#include "arguments/help.h"
#include "commands/commands.h"
#include "output/console.h"
#include "output/hints.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_ERROR = 1,
    EXIT_USAGE = 2,
    EXIT_CONFLICT = 3,
    EXIT_UNKNOWN = 4
};

static const struct topic topics[] = {
    { "Write rows", write_commands },
    { "Change rows", merge_commands },
    { "Read rows", scan_commands },
    { "Ask in SQL", sql_commands },
    { "Read changes and metadata", inspect_commands },
    { "Look at a table", describe_commands },
    { "History", history_commands },
    { "Undo", undo_commands },
    { "Branches and tags", ref_commands },
    { "Change a table", alter_commands },
    { "Keep tables in shape", maintain_commands },
    { "Compact", compact_commands },
    { "Clean up", cleanup_commands },
    { "Check", health_commands },
    { "Statistics for query planners", statistics_commands },
    { "Tables and namespaces", catalog_commands },
    { "Copy and move", copy_commands },
    { "Views", view_commands },
    { "Managed, external and federated tables", lake_commands },
    { "Properties", property_commands },
    { "Serve other engines", serve_commands },
    { "Clients of the server", client_commands },
    { "For your shell", shell_commands },
    { 0 },
};

static bergy_status run(struct cli *cli)
{
    if (flag_given(cli, "version")) {
        output_line("bergy %s", bergy_version());
        return BERGY_OK;
    }
    if (flag_given(cli, "help") || cli->command == NULL) {
        print_help(cli);
        return BERGY_OK;
    }
    cli->runtime = (bergy_runtime)BERGY_INIT(bergy_runtime);
    cli->runtime.progress = console_progress;
    TRY(flag_count(cli, "threads", &cli->runtime.threads));
    TRY(flag_bytes(cli, "memory", &cli->runtime.memory_budget_bytes));
    return cli->command->run(cli);
}

static enum exit_status report_failure(struct cli *cli, bergy_status status)
{
    bool interrupted = status == BERGY_CANCELLED && console_signal() != 0;
    const char *interruption = cli->is_partly_done
                                   ? format_text(cli, "interrupted: %s", cli->err.message)
                                   : "interrupted; nothing was changed";
    report_error(interrupted ? interruption : cli->err.message);
    if (cli->misused) {
        const char *name = cli->command != NULL ? cli->command->name : "";
        report_note("See 'bergy help%s%s'.", *name != '\0' ? " " : "", name);
        return EXIT_USAGE;
    }
    if (status == BERGY_CONFLICT) {
        report_note("Nothing was changed%s.",
                    cli->does_conflict_last ? "" : ", and the command can be run again");
        return EXIT_CONFLICT;
    }
    if (status == BERGY_COMMIT_UNKNOWN) {
        report_note("The change may have been made: %s.",
                    flag_given(cli, "once") ? "run the same command again to settle it"
                                            : "look at 'bergy log' before you repeat it");
        return EXIT_UNKNOWN;
    }
    return EXIT_ERROR;
}

static enum exit_status conclude(struct cli *cli, bergy_status status)
{
    int write_errno = console_finish();
    /* A reader such as `head` has had all that it wants. */
    if (write_errno == EPIPE && (status == BERGY_OK || status == BERGY_IO)) {
        return EXIT_DONE;
    }
    if (status == BERGY_OK && write_errno != 0) {
        status = fail(cli, BERGY_IO, "the command ran, but cannot write its result: %s",
                      strerror(write_errno));
    }
    return status == BERGY_OK ? EXIT_DONE : report_failure(cli, status);
}

int main(int argc, char **argv)
{
    struct cli cli = { .program = argc > 0 ? argv[0] : "bergy", .topics = topics };
    bergy_set_hint_writer(write_hint);
    bergy_status status = parse_arguments(&cli, argc, argv);
    console_start(flag_given(&cli, "quiet"));
    if (status == BERGY_OK) {
        status = run(&cli);
    }
    cli.status = status;
    enum exit_status exit_status = conclude(&cli, status);
    cli_dispose(&cli);

    /* A shell stops a script only if the command dies of the signal. */
    if (exit_status == EXIT_ERROR && console_signal() != 0) {
        signal(console_signal(), SIG_DFL);
        raise(console_signal());
    }
    return (int)exit_status;
}
