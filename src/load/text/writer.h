/* Writing batches as text of any format: runs of rows are printed, and gzipped, in parallel. */
#ifndef BG_TEXT_WRITER_H
#define BG_TEXT_WRITER_H

#include "column/column.h"
#include "encoding/compress.h"
#include "io/io.h"

/* Appends whole lines for rows [start, end). Any thread. The buffer is checked by the caller. */
typedef bergy_status (*bg_row_printer)(const void *style, const struct bg_column *batch,
                                       size_t start, size_t end, struct bg_buf *out,
                                       bergy_error *err);

/* Set the first five, which are borrowed, and zero the rest. */
struct bg_text_writer {
    struct bg_output *output;
    bg_row_printer print;
    const void *style;
    bool gzip; /* Each run is a member of its own, which readers take as one stream. */
    size_t threads;

    struct bg_text_run *runs;
    size_t run_count;
};

/* Writes text that is no row. A gzipped file must get some, even if it is empty. */
BG_NODISCARD bergy_status bg_text_writer_put(struct bg_text_writer *writer, struct bg_str text,
                                             bergy_error *err);
BG_NODISCARD bergy_status bg_text_writer_write(struct bg_text_writer *writer,
                                               const struct bg_column *batch, bergy_error *err);
void bg_text_writer_dispose(struct bg_text_writer *writer);

#endif
