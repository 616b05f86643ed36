/*
 * The process's streams and signals. All input and output passes through here, so that nothing but
 * the command's own colours and progress bar can steer a terminal.
 */
#ifndef CLI_OUTPUT_CONSOLE_H
#define CLI_OUTPUT_CONSOLE_H

#include "output/text.h"

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_NUMBER
};

/* Catches the signals that ask a process to stop, which then cancel the work in hand. */
void console_start(bool quiet);

/* Flushes. Returns the errno of a failed write to standard output, or 0. */
int console_finish(void);

/* The signal that asked to stop, or 0. */
int console_signal(void);

/* The same, and forgets it, so that it cancels nothing. */
int console_take_signal(void);

/* Sends the results so far on their way. */
void console_flush(void);

/* A clock that never goes back. */
int64_t console_now_ms(void);

bool output_is_terminal(void);

/* The width of the terminal on standard output; 0 if there is none. */
size_t output_columns(void);

/* These write results. A failure is kept for output_status(). */
void output(const char *data, size_t len);
void output_text(const char *text);
void output_style(enum style style);

/* Writes one line for people, with any newline in its arguments escaped. */
void output_line(const char *format, ...) PRINTF(1);

/* Whether it is worth writing more: fails after a signal or a failed write. */
bergy_status output_status(bergy_error *err);

/* These write a line to standard error. */
void report_error(const char *message);
void report_note(const char *format, ...) PRINTF(1);

/* Asks a question at the terminal, unless `--yes` was given. Any answer but yes is a failure. */
bergy_status confirm(struct cli *cli, const char *question);

/* Reads what standard input has. It may give nothing, even before `wait_ms` is over. */
bergy_status console_read_within(int64_t wait_ms, void *buffer, size_t len, size_t *got,
                                 bool *has_ended, bergy_error *err);

/* The callbacks of bergy_runtime, bergy_files_read_options and bergy_files_write_options. */
bool console_progress(void *context, const bergy_progress *progress);
bergy_status console_read(void *context, void *buffer, size_t len, size_t *got, bergy_error *err);
bergy_status console_write(void *context, const void *data, size_t len, bergy_error *err);

#endif
