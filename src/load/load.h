/* One load: its files, and the options with which each of them is read. */
#ifndef BG_LOAD_H
#define BG_LOAD_H

#include "load/choice.h"
#include "load/list.h"
#include "load/plan.h"
#include "load/rejects.h"
#include "load/shapes.h"
#include "load/text/chunks.h"
#include "load/text/portion.h"

/* Start zeroed, and do not move it once open. */
struct bg_load {
    struct bg_file_list list;
    struct bg_text_options text;
    struct bg_shape_options shapes;
    struct bg_choice choice;
    struct bg_header_names table_columns;
    struct bg_load_plan plan;
    struct bg_rejects rejects;
    bool has_folder_columns;
    struct bg_arena arena;
};

/* Copies the options and lists the files. Close the load even after a failure. */
BG_NODISCARD bergy_status bg_load_open(struct bg_load *load, const char *const *locations,
                                       size_t count, const bergy_files_read_options *options,
                                       size_t threads, bergy_error *err);

/* The same for a load whose one file is the portion, which it borrows. */
BG_NODISCARD bergy_status bg_load_open_portion(struct bg_load *load, struct bg_portion *portion,
                                               const bergy_files_read_options *options,
                                               size_t threads, bergy_error *err);
void bg_load_close(struct bg_load *load);

BG_INLINE size_t bg_load_file_count(const struct bg_load *load)
{
    return BG_BUF_COUNT(&load->list.files, struct bg_listed_file);
}

BG_INLINE struct bg_listed_file *bg_load_file(const struct bg_load *load, size_t index)
{
    return &BG_BUF_ITEMS(&load->list.files, struct bg_listed_file)[index];
}

/*
 * Opens one of the files, and fills in `options` for it. `out` borrows them, and the caller closes
 * its input. It has no parser if the file is Parquet.
 */
BG_NODISCARD bergy_status bg_load_open_file(struct bg_load *load, struct bg_listed_file *file,
                                            struct bg_text_options *options,
                                            struct bg_text_file *out, bergy_error *err);

#endif
