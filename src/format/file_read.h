/*
 * Reading a table's file of any format: open it, prepare one request, and then read its parts.
 * A part is a Parquet row group, an ORC stripe, or all of an Avro file. Once a file is prepared,
 * any number of threads may read its parts side by side.
 */
#ifndef BG_FORMAT_FILE_READ_H
#define BG_FORMAT_FILE_READ_H

#include "format/formats.h"
#include "format/metrics.h"
#include "format/read.h"
#include "io/io.h"

/* Start zeroed. Close it also after a failure. */
struct bg_table_file {
    enum bg_file_format format;
    struct bg_input *input;
    size_t part_count;
    uint64_t row_count; /* This and the next two are known only if the format has a footer. */
    bool has_field_ids; /* At least one field has an id in the file. */
    bool needs_mapping; /* It has fields, and none of them has an id. */
    const struct bg_read_request *request;
    void *footer, *plan; /* These belong to the format's methods. */
};

/* What a file that no table has yet says of its columns. */
struct bg_stored_columns {
    const struct bg_type *type; /* An id that the file does not store is BG_NO_FIELD_ID. */
    bool has_shape_types;       /* Some column is marked as a geometry or a geography. */
    const char *range_index; /* The name of a column that pandas kept only as a range; or NULL. */
};

/* What a format supplies. The calls below, which have the same names, say what each must do. */
struct bg_read_methods {
    size_t tail_bytes; /* How much of a remote file's end to fetch first. 0 fetches its start. */
    bergy_status (*open)(struct bg_table_file *file, bergy_error *err);
    bergy_status (*part)(const struct bg_table_file *file, size_t part, struct bg_source **out,
                         bergy_error *err);
    /* These three may be NULL. */
    bergy_status (*prepare)(struct bg_table_file *file, bergy_error *err);
    bool (*skips)(const struct bg_table_file *file, size_t part);
    void (*close)(struct bg_table_file *file);
    /* Only a format whose files can be imported has these three. */
    bergy_status (*check_import)(struct bg_table_file *file, bergy_error *err);
    bergy_status (*columns)(const struct bg_table_file *file, struct bg_arena *arena,
                            struct bg_stored_columns *out, bergy_error *err);
    bergy_status (*metrics)(const struct bg_table_file *file, const struct bg_type *type,
                            const struct bg_name_mapping *mapping, struct bg_arena *arena,
                            struct bg_file_metrics *out, bergy_error *err);
};

/*
 * `size_bytes` is the recorded size, which may be wrong. A format without a reader is
 * BERGY_UNSUPPORTED.
 */
BG_NODISCARD bergy_status bg_table_file_open(struct bg_table_file *file, enum bg_file_format format,
                                             bergy_io *io, const char *location,
                                             uint64_t size_bytes, bergy_error *err);

/* The same, for storage that is already open. The file takes a reference of its own to `input`. */
BG_NODISCARD bergy_status bg_table_file_open_input(struct bg_table_file *file,
                                                   enum bg_file_format format,
                                                   struct bg_input *input, bergy_error *err);

/* The same, for a file that is to be imported, and so has no record to tell its format. */
BG_NODISCARD bergy_status bg_table_file_open_import(struct bg_table_file *file, bergy_io *io,
                                                    const char *location, bergy_error *err);

/* Matches the request to the file's columns. The request must outlive the file's parts. */
BG_NODISCARD bergy_status bg_table_file_prepare(struct bg_table_file *file,
                                                const struct bg_read_request *request,
                                                bergy_error *err);

/* True if the footer alone shows that no row of the part matches. It then counts as skipped. */
bool bg_table_file_skips(const struct bg_table_file *file, size_t part);

/* `*out` is NULL if the part has no row to give. Close it before the file. */
BG_NODISCARD bergy_status bg_table_file_part(const struct bg_table_file *file, size_t part,
                                             struct bg_source **out, bergy_error *err);

void bg_table_file_close(struct bg_table_file *file);

/* The rest is for a file that bg_table_file_open_import opened. */

/* Refuses a column whose stored values are not what their writer meant. */
BG_NODISCARD bergy_status bg_table_file_check_import(struct bg_table_file *file, bergy_error *err);

/*
 * The result borrows from the file and `arena`. It shows durations and an index only after the
 * check.
 */
BG_NODISCARD bergy_status bg_table_file_columns(const struct bg_table_file *file,
                                                struct bg_arena *arena,
                                                struct bg_stored_columns *out, bergy_error *err);

/*
 * The footer's statistics for the fields of `type`, untruncated, in `arena`. `mapping` may be NULL.
 */
BG_NODISCARD bergy_status bg_table_file_metrics(const struct bg_table_file *file,
                                                const struct bg_type *type,
                                                const struct bg_name_mapping *mapping,
                                                struct bg_arena *arena, struct bg_file_metrics *out,
                                                bergy_error *err);

#endif
