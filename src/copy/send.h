/* The files that a copy sends as they are, here or as tasks for workers. For this folder alone. */
#ifndef BG_COPY_SEND_H
#define BG_COPY_SEND_H

#include <stdatomic.h>

#include "copy/job.h"
#include "io/io.h"

#define BG_COPY_ABSENT (-1)

struct bg_copy_file {
    const char *from, *to;
    int64_t size_bytes, record_count; /* As recorded. */
    int64_t found_bytes;              /* In the copy, or BG_COPY_ABSENT. */
    enum bg_content content;
    enum bg_file_format format;
    bool is_measured;
};

/* Set the first four members, and zero the rest. */
struct bg_sending {
    bergy_io *from, *to;
    const bergy_runtime *runtime;
    struct bg_buf files;      /* struct bg_copy_file */
    struct bg_buf batch_ends; /* size_t */
    uint64_t total_bytes;
    atomic_uint_fast64_t files_sent, bytes_sent, rows_sent;
    atomic_bool has_failed;
};

/* send.c */

BG_NODISCARD bergy_status bg_sending_run(struct bg_sending *sending, bergy_error *err);
void bg_sending_dispose(struct bg_sending *sending);

/* BERGY_CORRUPT if the source's file, which `input` reads, is not the whole of the recorded one. */
BG_NODISCARD bergy_status bg_copy_check_whole(const struct bg_copy_file *file,
                                              struct bg_input *input, bergy_error *err);

/* tasks.c */

/* Has the options' `run_tasks` send those of the files that are absent, if any are. */
BG_NODISCARD bergy_status bg_copy_run_tasks(const struct bg_copy_job *job,
                                            const struct bg_copy_file *files, size_t count,
                                            bergy_error *err);

#endif
