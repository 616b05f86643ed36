/* Reading standard input until it is time to commit, again and again. */
#include "actions/follow.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "actions/connect.h"
#include "output/console.h"

#define READ_BYTES ((size_t)1 << 20)
/* So much text is committed without waiting for the time, which bounds the memory. */
#define MAX_PORTION_BYTES ((uint64_t)64 << 20)
/* Whole lines that cannot be committed for this long are worth a warning. */
#define STALL_MS 1000

struct follower {
    struct cli *cli;
    change_step step;
    int64_t every_ms;
    uint64_t max_bytes;
    char *buffer;
    FILE *rejects;
    bool has_ended, is_stopped;
    bool has_loaded;
    bool is_tied; /* The table has been found or made. */
    char table_uuid[64];
    int64_t stall_due_ms; /* When to warn of the lines that are held up, or 0. */
    uint64_t stall_line;  /* The first of them. */
    uint64_t rows, commits;
    uint64_t end_line; /* The lines before it are committed. */
    char notice[256];  /* The last one that was shown. */
};

static bergy_portion portion_of(const struct follower *self)
{
    bergy_portion portion = BERGY_INIT(bergy_portion);
    bergy_pipe_portion(self->cli->pipe, &portion);
    return portion;
}

/* The first signal ends the input and cancels nothing. A second one cancels the work in hand. */
static bool notice_signal(struct follower *self)
{
    bool is_first = !self->is_stopped && console_take_signal() != 0;
    self->is_stopped |= is_first;
    return is_first;
}

static bergy_status take_bytes(struct follower *self, int64_t wait_ms, size_t *got)
{
    struct cli *cli = self->cli;
    TRY(console_read_within(wait_ms, self->buffer, READ_BYTES, got, &self->has_ended, &cli->err));
    return bergy_pipe_feed(cli->pipe, self->buffer, *got, &cli->err);
}

/* Starts the clock when a cut leaves whole lines behind, unless the same ones were left before. */
static void watch_stall(struct follower *self)
{
    bergy_portion portion = portion_of(self);
    uint64_t line = portion.hold_up != NULL ? portion.end_line : 0;

    if (line != self->stall_line) {
        self->stall_line = line;
        self->stall_due_ms = line > 0 ? console_now_ms() + STALL_MS : 0;
    }
}

static void tell_stall(struct follower *self)
{
    if (self->stall_due_ms > 0 && console_now_ms() >= self->stall_due_ms) {
        report_note("warning: nothing from line %" PRIu64 " on is committed yet: %s",
                    self->stall_line, portion_of(self).hold_up);
        self->stall_due_ms = 0;
    }
}

/* The time runs from the first new byte, so an input that is quiet costs nothing. */
static bergy_status gather(struct follower *self)
{
    int64_t since_ms = 0;
    size_t got = 0;

    for (uint64_t bytes = 0; bytes < self->max_bytes && !self->has_ended; bytes += got) {
        int64_t left_ms = bytes > 0 ? self->every_ms - (console_now_ms() - since_ms) : INT64_MAX;
        if (left_ms <= 0 || notice_signal(self) || self->is_stopped) {
            break;
        }
        tell_stall(self);
        TRY(take_bytes(self, left_ms, &got));
        since_ms = bytes > 0 ? since_ms : console_now_ms();
    }
    notice_signal(self);
    /* What is in the pipe at a signal has arrived too, and would be lost. */
    return self->is_stopped && !self->has_ended ? take_bytes(self, 0, &got) : BERGY_OK;
}

static bergy_status refuse_rejects(struct cli *cli)
{
    return fail(cli, BERGY_IO, "cannot write %s: %s", flag_text(cli, "rejects"), strerror(errno));
}

static bergy_status save_rejects(struct follower *self)
{
    bergy_portion portion = portion_of(self);
    FILE *file = self->rejects;

    if (file == NULL || portion.rejects_bytes == 0) {
        return BERGY_OK;
    }
    bool is_new = fseek(file, 0, SEEK_END) == 0 && ftell(file) == 0;
    bool is_saved = fputs(is_new ? portion.rejects_header : "", file) >= 0 &&
                    fwrite(portion.rejects, portion.rejects_bytes, 1, file) == 1 &&
                    fflush(file) == 0;
    return is_saved ? BERGY_OK : refuse_rejects(self->cli);
}

static void tell_commit(struct follower *self, struct change *change)
{
    const char *notice = change->input.plan.notice != NULL ? change->input.plan.notice : "";

    if (strncmp(notice, self->notice, sizeof self->notice - 1) == 0) {
        change->input.plan.notice = NULL;
    } else if (notice[0] != '\0') {
        snprintf(self->notice, sizeof self->notice, "%s", notice);
    }
    report_input(&change->input);
    if (change->report.snapshot_id != BERGY_NO_SNAPSHOT || change->table == NULL) {
        change->detail = (struct named_cell){ "last_line", count_cell(self->end_line - 1) };
        print_change(self->cli, change);
        console_flush();
        self->commits++;
    }
}

/* The flags that define a table apply only until then: others may alter it while the pipe runs. */
static void tie_to(struct follower *self, const bergy_table *table)
{
    if (table != NULL) {
        const char *uuid = bergy_table_uuid(table);
        snprintf(self->table_uuid, sizeof self->table_uuid, "%s", uuid != NULL ? uuid : "");
        self->is_tied = true;
    }
}

/* All that one commit acquires is released after it, so that the process does not grow. */
static bergy_status commit_portion(struct follower *self)
{
    struct cli *cli = self->cli;
    struct cleanup *mark = cli->cleanups;
    const char *uuid = self->is_tied ? self->table_uuid : NULL;
    struct change change;

    cli->status = make_change(cli, CHANGE_READS_ROWS, self->step, uuid, &change);
    if (cli->status == BERGY_OK) {
        tie_to(self, bergy_transaction_table(change.transaction));
        self->has_loaded = true;
        self->rows += change.report.rows_inserted;
        self->end_line = portion_of(self).end_line;
        tell_commit(self, &change);
    }
    release_since(cli, mark);
    if (cli->status == BERGY_CANCELLED && notice_signal(self)) {
        return commit_portion(self);
    }
    return cli->status == BERGY_OK ? save_rejects(self) : cli->status;
}

/* A pipe cannot be read again, so the rows before a bad one must not go down with it. */
static bergy_status commit_up_to_fault(struct follower *self,
                                       const bergy_files_read_options *options)
{
    struct cli *cli = self->cli;
    bergy_error fault = { 0 };
    bergy_status status = commit_portion(self);

    while (status == BERGY_INVALID) {
        fault = cli->err;
        TRY(bergy_pipe_keep_good(cli->pipe, options, &cli->err));
        status = portion_of(self).bytes > 0 ? commit_portion(self) : BERGY_OK;
    }
    TRY(status);
    return fault.message[0] != '\0' ? fail(cli, BERGY_INVALID, "%s", fault.message) : BERGY_OK;
}

static bergy_status load_all(struct follower *self, const bergy_files_read_options *options)
{
    struct cli *cli = self->cli;

    for (bool is_last = false; !is_last;) {
        TRY(gather(self));
        is_last = self->has_ended || self->is_stopped;
        /* Ctrl-C ends the writer of the pipe too, perhaps in the middle of a line. */
        bool is_whole = self->has_ended && !self->is_stopped;
        TRY(self->is_stopped ? bergy_pipe_cut_short(cli->pipe, options, &cli->err)
                             : bergy_pipe_cut(cli->pipe, options, is_whole, &cli->err));
        watch_stall(self);
        if (portion_of(self).bytes > 0 || (is_whole && !self->has_loaded)) {
            TRY(commit_up_to_fault(self, options));
        }
    }
    return BERGY_OK;
}

static const char *describe_progress(const struct follower *self)
{
    struct cli *cli = self->cli;

    if (self->end_line <= 1) {
        return "committed nothing";
    }
    return format_text(cli, "committed %s in %s, up to and including line %" PRIu64,
                       counted(cli, self->rows, "row"), counted(cli, self->commits, "commit"),
                       self->end_line - 1);
}

static bergy_status explain_failure(const struct follower *self, bergy_status status)
{
    struct cli *cli = self->cli;
    const char *rest = self->end_line > 1 ? " Nothing after that was loaded." : "";

    if (status == BERGY_COMMIT_UNKNOWN) {
        rest = format_text(cli, " The lines after that, up to line %" PRIu64 ", may be committed.",
                           portion_of(self).end_line - 1);
    }
    cli->is_partly_done = true;
    /* A conflict promises that nothing was changed, and that the command can be run again. */
    return fail(cli, status == BERGY_CONFLICT ? BERGY_IO : status, "%.800s\nThe command %s.%s",
                cli->err.message, describe_progress(self), rest);
}

static void tell_end(const struct follower *self)
{
    struct cli *cli = self->cli;
    uint64_t left_bytes = portion_of(self).waiting_bytes;

    report_note("%s: %s", self->is_stopped ? "stopped by a signal" : "the input has ended",
                describe_progress(self));
    if (left_bytes > 0) {
        report_note("note: left out the last %s, which made no whole line",
                    counted(cli, left_bytes, "byte"));
    }
}

static bergy_status read_flags(struct follower *self)
{
    static const char *const unsuited[] = { "once", "if-unchanged-since", "dry-run", "records" };
    struct cli *cli = self->cli;

    for (size_t i = 0; i < COUNT(unsuited); i++) {
        TRY(flags_exclude(cli, (const char *[]){ "commit-every", unsuited[i], NULL }));
    }
    if (cli->operand_count != 2 || strcmp(cli->operands[1], "-") != 0) {
        return misuse(cli, "--commit-every reads standard input: give - as the only file");
    }
    TRY(flag_duration_ms(cli, "commit-every", &self->every_ms));
    uint64_t share = cli->runtime.memory_budget_bytes / 8;
    self->max_bytes = share > 0 && share < MAX_PORTION_BYTES ? share : MAX_PORTION_BYTES;
    return BERGY_OK;
}

static void close_file(void *file)
{
    fclose(file);
}

/* The file is added to, so that a command that is started again keeps the earlier rows. */
static bergy_status open_rejects(struct follower *self, const bergy_table *table)
{
    struct cli *cli = self->cli;
    const char *name = flag_text(cli, "rejects");

    if (name == NULL) {
        return BERGY_OK;
    }
    TRY(table != NULL ? bergy_table_check_output(table, name, NULL, NULL, &cli->err) : BERGY_OK);
    self->rejects = fopen(name, "a");
    if (self->rejects == NULL) {
        return refuse_rejects(cli);
    }
    defer(cli, close_file, self->rejects);
    return BERGY_OK;
}

static void release_pipe(void *pipe)
{
    bergy_pipe_free(pipe);
}

/* As console_progress, without a bar for each small commit. */
static bool is_wanted(void *context, const bergy_progress *progress)
{
    (void)context;
    (void)progress;
    return console_signal() == 0;
}

bergy_status follow_input(struct cli *cli, change_step step)
{
    struct follower self = { cli, step, .buffer = allocate(cli, READ_BYTES, 1), .end_line = 1 };
    bergy_files_read_options options;
    struct change first;

    TRY(read_flags(&self));
    TRY(prepare_change(cli, CHANGE_READS_ROWS, &first));
    tie_to(&self, first.table);
    TRY(read_input_flags(cli, &options));
    options.schema =
        first.table != NULL ? bergy_table_schema(first.table) : first.definition.schema;
    TRY(open_rejects(&self, first.table));
    TRY(bergy_pipe_new(&cli->pipe, &cli->err));
    defer(cli, release_pipe, cli->pipe);
    cli->runtime.progress = is_wanted;
    bergy_status status = load_all(&self, &options);
    if (status != BERGY_OK) {
        return explain_failure(&self, status);
    }
    tell_end(&self);
    return BERGY_OK;
}
