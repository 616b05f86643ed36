/* Starting `bergy-sql`, and reading its reply as one stream. */
#include "actions/query.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output/console.h"

#define PROGRAM "bergy-sql"
/* As from a shell. */
#define NOT_RUN_STATUS 127
#define SIGNAL_POLL_MS 100

struct query {
    pid_t process; /* 0 once it has been waited for. */
    int channel;
    bergy_runtime runtime;
    uint64_t part_left; /* The bytes of the current part that are still to be read. */
    struct ArrowArrayStream part;
    bool has_ended;
    bergy_error failure;
};

static int wait_for_exit(struct query *query)
{
    int status = 0;
    while (query->process > 0 && waitpid(query->process, &status, 0) < 0 && errno == EINTR) {
    }
    query->process = 0;
    return status;
}

static void release_part(struct query *query)
{
    if (query->part.release != NULL) {
        query->part.release(&query->part);
    }
}

static void stop(void *object)
{
    struct query *query = object;
    release_part(query);
    close(query->channel);
    wait_for_exit(query);
}

/* The program beside this one comes first, so that an environment need not be activated. */
static bergy_status start_program(struct cli *cli, struct query *query)
{
    const char *slash = strrchr(cli->program, '/');
    const char *beside = format_text(
        cli, "%.*s" PROGRAM, slash != NULL ? (int)(slash + 1 - cli->program) : 0, cli->program);
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) {
        return fail(cli, BERGY_IO, "cannot start " PROGRAM ": %s", strerror(errno));
    }
    const char *option = format_text(cli, "--channel=%d", ends[1]);
    query->channel = ends[0];
    query->process = fork();
    int cause = errno;
    if (query->process == 0) {
        /* These reach the command too, which then hangs up, and the program can tidy up. */
        signal(SIGINT, SIG_IGN);
        signal(SIGTERM, SIG_IGN);
        signal(SIGHUP, SIG_IGN);
        close(ends[0]);
        execlp(beside, beside, option, NULL);
        execlp(PROGRAM, PROGRAM, option, NULL);
        _exit(NOT_RUN_STATUS);
    }
    close(ends[1]);
    defer(cli, stop, query);
    return query->process > 0
               ? BERGY_OK
               : fail(cli, BERGY_IO, "cannot start " PROGRAM ": %s", strerror(cause));
}

/* If the program has gone, reading its reply tells why. */
static void send_text(const struct query *query, const char *text)
{
    for (size_t left = strlen(text) + 1; left > 0 && console_signal() == 0;) {
        ssize_t sent = write(query->channel, text, left);
        if (sent < 0 && errno != EINTR) {
            return;
        }
        text += sent > 0 ? sent : 0;
        left -= sent > 0 ? (size_t)sent : 0;
    }
}

static bergy_status set_failure(bergy_error *err, bergy_status status, const char *message)
{
    err->status = status;
    snprintf(err->message, sizeof err->message, "%s", message);
    return status;
}

static bergy_status explain_silence(struct query *query, bergy_error *err)
{
    int status = wait_for_exit(query);
    if (console_signal() != 0) {
        return set_failure(err, BERGY_CANCELLED, "interrupted");
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_RUN_STATUS) {
        return set_failure(
            err, BERGY_UNSUPPORTED,
            "SQL needs the program " PROGRAM
            ", which comes with the Python package: pip install bergy's wheel, duckdb and pyarrow");
    }
    return set_failure(err, BERGY_IO, PROGRAM " ended before the query did");
}

static bergy_status receive(struct query *query, void *buffer, size_t len, bergy_error *err)
{
    struct pollfd input = { .fd = query->channel, .events = POLLIN };

    for (size_t done = 0; done < len;) {
        TRY(output_status(err));
        if (poll(&input, 1, SIGNAL_POLL_MS) > 0) {
            ssize_t got = read(query->channel, (char *)buffer + done, len - done);
            if (got == 0 || (got < 0 && errno != EINTR)) {
                return explain_silence(query, err);
            }
            done += got > 0 ? (size_t)got : 0;
        }
    }
    return BERGY_OK;
}

static bergy_status read_part(void *context, void *buffer, size_t len, size_t *got,
                              bergy_error *err)
{
    struct query *query = context;
    *got = len < query->part_left ? len : (size_t)query->part_left;
    query->part_left -= *got;
    return receive(query, buffer, *got, err);
}

static bergy_status next_part(struct query *query, bergy_error *err)
{
    bergy_files_read_options options = BERGY_INIT(bergy_files_read_options);
    uint8_t head[1 + sizeof(uint64_t)];

    TRY(receive(query, head, sizeof head, err));
    for (size_t i = sizeof head - 1; i > 0; i--) {
        query->part_left = query->part_left << 8 | head[i];
    }
    query->has_ended = head[0] == 'Z';
    if (query->has_ended) {
        return BERGY_OK;
    }
    if (head[0] != 'R') {
        char message[sizeof err->message] = { 0 };
        size_t got;
        TRY(read_part(query, message, sizeof message - 1, &got, err));
        return set_failure(err, BERGY_INVALID, message);
    }
    options.format = "parquet";
    options.read = read_part;
    options.read_context = query;
    options.runtime = &query->runtime;
    release_part(query);
    return bergy_files_read((const char *[]){ "-" }, 1, &options, &query->part, err);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    struct query *query = stream->private_data;
    return query->part.release != NULL ? query->part.get_schema(&query->part, out) : EIO;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    struct query *query = stream->private_data;
    bergy_error *err = &query->failure;

    *out = (struct ArrowArray){ 0 };
    while (err->status == BERGY_OK && !query->has_ended && out->release == NULL) {
        err->status = bergy_stream_next(&query->part, out, err);
        if (err->status == BERGY_OK && out->release == NULL) {
            err->status = next_part(query, err);
        }
    }
    if (err->status == BERGY_OK) {
        return 0;
    }
    return err->status == BERGY_CANCELLED ? ECANCELED : EIO;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    return ((struct query *)stream->private_data)->failure.message;
}

static void release(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

bergy_status run_query(struct cli *cli, bergy_properties request,
                       bergy_status (*use)(struct cli *cli, struct ArrowArrayStream *rows))
{
    struct query *query = allocate(cli, 1, sizeof *query);

    query->runtime = cli->runtime;
    query->runtime.progress = NULL;
    TRY(start_program(cli, query));
    for (size_t i = 0; i < request.count; i++) {
        send_text(query, request.items[i].key);
        send_text(query, request.items[i].value);
    }
    send_text(query, "");
    TRY(next_part(query, &cli->err));
    struct ArrowArrayStream *rows = new_stream(cli);
    *rows = (struct ArrowArrayStream){ get_schema, get_next, get_last_error, release, query };
    bergy_status status = use(cli, rows);
    /* Without the words that its way through the stream has put before it. */
    if (query->failure.status != BERGY_OK) {
        cli->err = query->failure;
        return cli->err.status;
    }
    return status;
}
