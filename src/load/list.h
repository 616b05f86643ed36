/* From the locations that a caller gives to the files that they stand for. */
#ifndef BG_LOAD_LIST_H
#define BG_LOAD_LIST_H

#include "base/arena.h"
#include "bergy/files.h"
#include "load/archive/members.h"
#include "load/kinds.h"

struct bg_listed_file {
    const char *location;
    const char *given; /* What the user typed: the file, a folder or archive, or a pattern. */
    uint64_t size_bytes;
    enum bg_file_kind format; /* May be unknown until it is first opened. */
    struct bg_input *spooled; /* What a pipe held. Other files are open only while in use. */
    bool has_decimal_comma;

    /* Of a workbook, once it has been opened. */
    const char *sheet_name;
    size_t sheet_count;
    size_t sheet_width;   /* The last column that holds a value in any row. */
    bool sheet_is_filled; /* A merged cell gave its value to another row. */
    struct bg_input *sheet_text;

    /* Of a member of an archive, whose location starts with the archive's. */
    const char *archive;
    struct bg_input *piped_archive;
};

/* Set `io`, which it then owns, and `sheet`, and zero the rest. */
struct bg_file_list {
    bergy_io *io;
    const char *sheet;   /* Which sheet of each workbook to read, by name or number; or NULL. */
    struct bg_buf files; /* struct bg_listed_file */
    struct bg_arena arena;
    uint64_t total_bytes;
    size_t threads;
    size_t kept_sheets;
    struct bg_unpacker unpacker;
};

/* Adds a file, a pipe, or the files of a folder, a pattern, a zip archive or a pattern in one. */
BG_NODISCARD bergy_status bg_file_list_add(struct bg_file_list *list, const char *location,
                                           const bergy_files_read_options *options,
                                           bergy_error *err);

/*
 * Opens the file and settles its format. A Parquet file is given unpacked, and a workbook as the
 * text of its sheet (see workbook/workbook.h).
 */
BG_NODISCARD bergy_status bg_file_list_open(struct bg_file_list *list, struct bg_listed_file *file,
                                            struct bg_input **out, bergy_error *err);
void bg_file_list_dispose(struct bg_file_list *list);

#endif
