/* The formats of files outside tables: their names, their extensions and their first bytes. */
#ifndef BG_LOAD_KINDS_H
#define BG_LOAD_KINDS_H

#include "io/io.h"

enum bg_file_kind {
    BG_FILE_UNKNOWN,
    BG_FILE_PARQUET,
    BG_FILE_ORC,
    BG_FILE_CSV,
    BG_FILE_TSV,
    BG_FILE_JSONL,
    BG_FILE_GEOJSON,
    BG_FILE_GEOJSONL, /* Read in the same way as BG_FILE_GEOJSON. */
    BG_FILE_WORKBOOK
};

/* Whether it stores types of its own, and is read from its end. */
static inline bool bg_file_is_typed(enum bg_file_kind format)
{
    return format == BG_FILE_PARQUET || format == BG_FILE_ORC;
}

/* NULL is BG_FILE_UNKNOWN. `setting` is the option's name in base/hint.h. */
BG_NODISCARD bergy_status bg_file_kind_parse(const char *name, const char *setting,
                                             enum bg_file_kind *out, bergy_error *err);

bool bg_file_is_named_gzip(const char *location);
bool bg_file_is_named_zip(const char *location);

/* Refuses a format that we read but do not write, whether it was given or the name implies it. */
BG_NODISCARD bergy_status bg_file_check_writable(const char *location, enum bg_file_kind format,
                                                 bergy_error *err);

/* What follows the last dot of the name, not counting ".gz" or ".zst"; it may be empty. */
struct bg_str bg_file_extension(const char *location);

enum bg_file_kind bg_file_kind_by_name(const char *location);

/* Whether the input is a zip archive, by its first bytes after any gzip or zstd is undone. */
BG_NODISCARD bergy_status bg_input_is_zip(struct bg_input *input, bool *out, bergy_error *err);

/*
 * Checks a format that was given. Finds an unknown one by the first bytes if they are Parquet's,
 * ORC's or a workbook's, else by the name, else by how the text starts. Either of the first two
 * stands for both. For `archive_len` see foreign.h.
 */
BG_NODISCARD bergy_status bg_file_kind_settle(struct bg_input *input, size_t archive_len,
                                              enum bg_file_kind *format, bergy_error *err);

/* Reads the option `delimiter`. NULL gives 0. */
BG_NODISCARD bergy_status bg_delimiter_parse(const char *text, uint8_t *out, bergy_error *err);

#endif
