/*
 * A data or delete file, checked against its record, as parts that threads can read side by side.
 */
#ifndef BG_SCAN_READ_FILE_READER_H
#define BG_SCAN_READ_FILE_READER_H

#include "format/file_read.h"
#include "scan/plan/plan.h"

/* Start zeroed. It must not move while it is open. */
struct bg_file_reader {
    const struct bg_data_file *file; /* Borrowed. */
    size_t part_count;
    size_t first_part; /* Which of the file's own parts is part 0. */
    struct bg_read_request request;
    struct bg_table_file opened;
};

/*
 * Copies the request, adding the name mapping of `table` (which may be NULL) if the file needs one.
 * An encrypted file, or a format without a reader, is BERGY_UNSUPPORTED. A file that differs from
 * its record is BERGY_CORRUPT. Close the reader also after a failure.
 */
BG_NODISCARD bergy_status bg_file_reader_open(struct bg_file_reader *reader, bergy_io *io,
                                              const struct bg_metadata *table,
                                              const struct bg_data_file *file,
                                              const struct bg_read_request *request,
                                              bergy_error *err);

/* Leaves only the parts from `first` up to `end`, or up to the last if that is 0. */
void bg_file_reader_narrow(struct bg_file_reader *reader, size_t first, size_t end);

/* The first part from `part` on that the footer does not rule out, or `part_count`. */
size_t bg_file_reader_skip(const struct bg_file_reader *reader, size_t part);

/* `*out` is NULL if the part has no row to give. Close it before the reader. */
BG_NODISCARD bergy_status bg_file_reader_part(const struct bg_file_reader *reader, size_t part,
                                              struct bg_source **out, bergy_error *err);

/* As bg_source_next, and checks what is known only at the file's end. */
BG_NODISCARD bergy_status bg_file_reader_next(const struct bg_file_reader *reader,
                                              struct bg_source *part, struct bg_column *batch,
                                              bergy_error *err);
void bg_file_reader_close(struct bg_file_reader *reader);

/* Names the file in the failure of a check against its record. Returns `status`. */
bergy_status bg_file_blame(const struct bg_data_file *file, bergy_status status, bergy_error *err);

/* Hands each batch to `visit`, on the caller's thread, after any check against the metrics. */
BG_NODISCARD bergy_status bg_file_reader_visit(const struct bg_file_reader *reader,
                                               bool checks_rows, bg_batch_visitor visit,
                                               void *context, bergy_error *err);

/*
 * Starts a request for a task's file, with its partition's constants and the part of its residual
 * that a file's reader can test. It borrows from `arena`.
 */
BG_NODISCARD bergy_status bg_task_request(const struct bg_plan *plan, const struct bg_task *task,
                                          struct bg_arena *arena, struct bg_read_request *out,
                                          bergy_error *err);

/*
 * Hands each batch of a file to `visit`, on the caller's thread. A delete file's are first checked
 * against such metrics as its record has.
 */
BG_NODISCARD bergy_status bg_file_visit(bergy_io *io, const struct bg_metadata *table,
                                        const struct bg_data_file *file,
                                        const struct bg_read_request *request,
                                        bg_batch_visitor visit, void *context, bergy_error *err);

#endif
