/* From the locations that a caller gives to the files that they stand for. */
#ifndef BG_LOAD_LIST_H
#define BG_LOAD_LIST_H

#include "base/arena.h"
#include "bergy/files.h"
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
    size_t sheet_width; /* The last column that holds a value in any row. */
};

/* Set `io`, which it then owns, and `sheet`, and zero the rest. */
struct bg_file_list {
    bergy_io *io;
    const char *sheet;   /* Which sheet of each workbook to read, by name or number; or NULL. */
    struct bg_buf files; /* struct bg_listed_file */
    struct bg_arena arena;
    uint64_t total_bytes;
};

BG_NODISCARD bergy_status bg_file_list_add(struct bg_file_list *list, const char *location,
                                           const bergy_files_read_options *options,
                                           bergy_error *err);

/* Opens the file and settles its format. A Parquet file is given inflated. */
BG_NODISCARD bergy_status bg_file_list_open(struct bg_file_list *list, struct bg_listed_file *file,
                                            struct bg_input **out, bergy_error *err);
void bg_file_list_dispose(struct bg_file_list *list);

#endif
