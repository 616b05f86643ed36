/* Standard output and error, the progress bar, questions, and signals. */
#include "output/console.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "arguments/flags.h"

#define BAR_DELAY_MS 500
#define BAR_INTERVAL_MS 100
#define BAR_CELLS 24
#define SIGNAL_POLL_MS 100

static atomic_int stop_signal;

static struct {
    bool out_is_terminal, out_colour, err_colour;
    bool bar_allowed, bar_shown;
    int64_t next_bar_ms;
    int out_errno;
    struct text unfinished; /* The start of a character whose other bytes are yet to come. */
} console;

int64_t console_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void note_signal(int number)
{
    stop_signal = number;
}

static void catch_signal(int number, int flags)
{
    struct sigaction action = { .sa_handler = note_signal, .sa_flags = flags };
    struct sigaction before;
    /* A signal that the parent ignores, as nohup does, stays ignored. */
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
        sigaction(number, &action, NULL);
    }
}

void console_start(bool quiet)
{
    const char *term = getenv("TERM");
    const char *no_colour = getenv("NO_COLOR");
    bool capable = term == NULL || strcmp(term, "dumb") != 0;
    bool colour = capable && (no_colour == NULL || *no_colour == '\0');
    console.out_is_terminal = isatty(STDOUT_FILENO);
    console.out_colour = colour && console.out_is_terminal;
    console.err_colour = colour && isatty(STDERR_FILENO);
    console.bar_allowed = capable && !quiet && isatty(STDERR_FILENO);
    console.next_bar_ms = console_now_ms() + BAR_DELAY_MS;

    signal(SIGPIPE, SIG_IGN);
    /* Passing a limit on file size then fails a write, which is cleaned up like any other. */
    signal(SIGXFSZ, SIG_IGN);
    /* A second Ctrl-C ends the process at once. */
    catch_signal(SIGINT, (int)SA_RESETHAND);
    catch_signal(SIGTERM, 0);
    catch_signal(SIGHUP, 0);
}

int console_signal(void)
{
    return stop_signal;
}

int console_take_signal(void)
{
    return atomic_exchange(&stop_signal, 0);
}

bool output_is_terminal(void)
{
    return console.out_is_terminal;
}

static size_t terminal_columns(int fd)
{
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

size_t output_columns(void)
{
    return terminal_columns(STDOUT_FILENO);
}

static void clear_bar(void)
{
    if (console.bar_shown) {
        fputs("\r\033[K", stderr);
        console.bar_shown = false;
    }
}

static void write_out(const char *data, size_t len)
{
    if (console.out_is_terminal) {
        /* Results on the screen are progress enough, and a bar would overwrite them. */
        clear_bar();
        console.bar_allowed = false;
    }
    if (len > 0 && console.out_errno == 0 && fwrite(data, 1, len, stdout) != len) {
        console.out_errno = errno;
    }
}

static void write_unfinished(size_t len)
{
    struct text *held = &console.unfinished;
    struct text safe = { 0 };
    if (len > 0) {
        text_add_safe(&safe, held->data, len, true);
        write_out(safe.data, safe.len);
        text_dispose(&safe);
        held->len -= len;
        memmove(held->data, held->data + len, held->len);
    }
}

void output(const char *data, size_t len)
{
    if (console.out_is_terminal) {
        text_add(&console.unfinished, data, len);
        write_unfinished(whole_characters(console.unfinished.data, console.unfinished.len));
    } else {
        write_out(data, len);
    }
}

void output_text(const char *text)
{
    output(text, strlen(text));
}

void output_style(enum style style)
{
    static const char *const codes[] = { "\033[0m", "\033[1m", "\033[2m", "\033[36m" };
    if (console.out_colour) {
        write_out(codes[style], strlen(codes[style]));
    }
}

static struct text safe_line(const char *format, va_list args)
{
    struct text line = { 0 };
    char *raw;
    int len = vasprintf(&raw, format, args);
    if (len >= 0) {
        text_add_safe(&line, raw, (size_t)len, false);
        free(raw);
    }
    text_put(&line, "\n");
    return line;
}

void output_line(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct text line = safe_line(format, args);
    va_end(args);
    output(line.data, line.len);
    text_dispose(&line);
}

static bergy_status stream_failure(bergy_error *err, const char *action, int number)
{
    bergy_status status = stop_signal != 0 ? BERGY_CANCELLED : BERGY_IO;
    if (err != NULL) {
        err->status = status;
        snprintf(err->message, sizeof err->message, "cannot %s: %s", action,
                 strerror(stop_signal != 0 ? EINTR : number));
    }
    return status;
}

bergy_status output_status(bergy_error *err)
{
    if (stop_signal == 0 && console.out_errno == 0) {
        return BERGY_OK;
    }
    return stream_failure(err, "write to standard output", console.out_errno);
}

void console_flush(void)
{
    if (console.out_errno == 0 && fflush(stdout) != 0) {
        console.out_errno = errno;
    }
}

int console_finish(void)
{
    clear_bar();
    write_unfinished(console.unfinished.len);
    text_dispose(&console.unfinished);
    console_flush();
    return console.out_errno;
}

/* Takes over `safe`. */
static void write_err(struct text *safe)
{
    fwrite(safe->data, 1, safe->len, stderr);
    text_dispose(safe);
}

void report_error(const char *message)
{
    struct text line = { 0 };
    clear_bar();
    text_put(&line, console.err_colour ? "\033[1;31mbergy:\033[0m " : "bergy: ");
    text_add_safe(&line, message, strlen(message), true);
    text_put(&line, "\n");
    write_err(&line);
}

void report_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct text line = safe_line(format, args);
    va_end(args);
    clear_bar();
    write_err(&line);
}

bergy_status confirm(struct cli *cli, const char *question)
{
    if (flag_given(cli, "yes")) {
        return BERGY_OK;
    }
    if (!isatty(STDIN_FILENO)) {
        return misuse(cli, "there is no terminal to ask at: add --yes to go ahead, or --dry-run "
                           "to see what would be done");
    }
    struct text prompt = { 0 };
    clear_bar();
    text_add_safe(&prompt, question, strlen(question), false);
    text_put(&prompt, " [y/N] ");
    write_err(&prompt);

    char answer[256] = { 0 };
    size_t got;
    TRY(console_read(NULL, answer, sizeof answer - 1, &got, &cli->err));
    answer[strcspn(answer, " \r\n")] = '\0';
    if (strcasecmp(answer, "y") != 0 && strcasecmp(answer, "yes") != 0) {
        return fail(cli, BERGY_CANCELLED, "nothing was changed");
    }
    return BERGY_OK;
}

static void add_bar(struct text *line, uint64_t done, uint64_t total)
{
    double share = done < total ? (double)done / (double)total : 1;
    size_t full = (size_t)(share * BAR_CELLS);
    char percent[16];
    snprintf(percent, sizeof percent, " %3d%%  ", (int)(share * 100));
    text_repeat(line, "█", full);
    text_repeat(line, "░", BAR_CELLS - full);
    text_put(line, percent);
}

static void draw_bar(const bergy_progress *progress)
{
    struct text line = { 0 };
    char number[BERGY_NUMBER_TEXT_SIZE];
    if (progress->total_rows > 0) {
        add_bar(&line, progress->rows, progress->total_rows);
    } else if (progress->total_bytes > 0) {
        add_bar(&line, progress->bytes, progress->total_bytes);
    }
    bergy_format_count(progress->rows, number, sizeof number);
    text_put(&line, number);
    text_put(&line, " rows");
    if (progress->bytes > 0) {
        bergy_format_bytes(progress->bytes, number, sizeof number);
        text_put(&line, ", ");
        text_put(&line, number);
    }
    /* A line that wrapped could not be overwritten. */
    size_t columns = terminal_columns(STDERR_FILENO);
    size_t len;
    display_width(line.data, line.len, columns > 0 ? columns - 1 : SIZE_MAX, &len);
    fprintf(stderr, "\r%.*s\033[K", (int)len, line.data);
    text_dispose(&line);
    console.bar_shown = true;
}

bool console_progress(void *context, const bergy_progress *progress)
{
    (void)context;
    if (console.bar_allowed && console_now_ms() >= console.next_bar_ms) {
        console.next_bar_ms = console_now_ms() + BAR_INTERVAL_MS;
        draw_bar(progress);
    }
    return stop_signal == 0;
}

bergy_status console_read_within(int64_t wait_ms, void *buffer, size_t len, size_t *got,
                                 bool *has_ended, bergy_error *err)
{
    struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

    *got = 0;
    /* A signal may go to another thread, or come just before the wait, so the wait is short. */
    if (poll(&input, 1, wait_ms < SIGNAL_POLL_MS ? (int)wait_ms : SIGNAL_POLL_MS) <= 0) {
        return BERGY_OK;
    }
    ssize_t count = read(STDIN_FILENO, buffer, len);
    if (count < 0 && errno != EINTR && errno != EAGAIN) {
        return stream_failure(err, "read standard input", errno);
    }
    *got = count > 0 ? (size_t)count : 0;
    *has_ended = count == 0;
    return BERGY_OK;
}

bergy_status console_read(void *context, void *buffer, size_t len, size_t *got, bergy_error *err)
{
    bool has_ended = false;

    (void)context;
    *got = 0;
    while (stop_signal == 0 && *got == 0 && !has_ended) {
        TRY(console_read_within(SIGNAL_POLL_MS, buffer, len, got, &has_ended, err));
    }
    return stop_signal == 0 ? BERGY_OK : stream_failure(err, "read standard input", EINTR);
}

bergy_status console_write(void *context, const void *data, size_t len, bergy_error *err)
{
    (void)context;
    output(data, len);
    return output_status(err);
}
