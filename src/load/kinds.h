/* The formats of files outside tables: their names, their extensions and their first bytes. */
#ifndef BG_LOAD_KINDS_H
#define BG_LOAD_KINDS_H

#include "io/io.h"

enum bg_file_kind {
    BG_FILE_UNKNOWN,
    BG_FILE_PARQUET,
    BG_FILE_CSV,
    BG_FILE_TSV,
    BG_FILE_JSONL,
    BG_FILE_GEOJSON,
    BG_FILE_GEOJSONL, /* To a reader the two are one. */
    BG_FILE_WORKBOOK
};

/* NULL is BG_FILE_UNKNOWN. `setting` is for the message. */
BG_NODISCARD bergy_status bg_file_kind_parse(const char *name, const char *setting,
                                             enum bg_file_kind *out, bergy_error *err);

bool bg_file_is_named_gzip(const char *location);

/* What follows the last dot of the name, not counting ".gz"; it may be empty. */
struct bg_str bg_file_extension(const char *location);

enum bg_file_kind bg_file_kind_by_name(const char *location);

/* By its first bytes if they are Parquet's, else by its name, else by how its text starts. */
BG_NODISCARD bergy_status bg_file_kind_detect(struct bg_input *input, enum bg_file_kind *out,
                                              bergy_error *err);

/* NULL is 0. */
BG_NODISCARD bergy_status bg_delimiter_parse(const char *text, uint8_t *out, bergy_error *err);

#endif
