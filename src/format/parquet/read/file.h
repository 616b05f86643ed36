/*
 * An open Parquet file, as the rest of the reader sees it. Names that start with `pqr_` are private
 * to the Parquet reader.
 */
#ifndef BG_PARQUET_READ_FILE_H
#define BG_PARQUET_READ_FILE_H

#include "format/parquet/read/footer/tree.h"
#include "format/parquet/reader.h"
#include "format/window.h"

struct bg_parquet_file {
    struct bg_input *input;
    bool is_remote; /* Each read is a request, so few large ones beat many small ones. */
    bool is_sealed; /* Its page headers, indexes and bloom filters have checksums. */
    uint64_t size;
    struct bg_buf tail; /* The end of the file, which the footer borrows from. */
    struct bg_arena arena;
    struct pqr_footer footer;
    struct pqr_tree tree;
    struct bg_parquet_info info;
};

/*
 * Appends a range of the file. What came with the footer, all of a small file, is not read again.
 */
BG_NODISCARD bergy_status pqr_file_read(const struct bg_parquet_file *file, uint64_t offset,
                                        uint64_t len, struct bg_buf *out, bergy_error *err);

/* Whether the extent is present and lies within the file. */
bool pqr_file_holds(const struct bg_parquet_file *file, struct pqr_extent extent);

/* The failure of the part that starts at `offset`, such as a "page index". */
bergy_status pqr_fail_checksum(const char *part, uint64_t offset, bergy_error *err);

#endif
