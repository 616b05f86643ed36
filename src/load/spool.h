/* Keeping bytes that can be read only once, such as a pipe's, in a temporary file. */
#ifndef BG_LOAD_SPOOL_H
#define BG_LOAD_SPOOL_H

#include "io/io.h"

#define BG_STANDARD_INPUT "standard input"

/* As the `read` of bergy_files_read_options. */
typedef bergy_status (*bg_byte_reader)(void *context, void *buffer, size_t len, size_t *got,
                                       bergy_error *err);

/* Reads to the end. `name` is the location that the input goes by. */
BG_NODISCARD bergy_status bg_spool(const char *name, bg_byte_reader read, void *context,
                                   struct bg_input **out, bergy_error *err);

BG_NODISCARD bergy_status bg_spool_bytes(const char *name, struct bg_str bytes,
                                         struct bg_input **out, bergy_error *err);

/* Spools a local pipe or device. `*out` is NULL if the location is anything else. */
BG_NODISCARD bergy_status bg_spool_if_pipe(const char *location, struct bg_input **out,
                                           bergy_error *err);

/* If the input is gzip or zstd, replaces it by what it holds. */
BG_NODISCARD bergy_status bg_spool_if_packed(struct bg_input **input, bergy_error *err);

/*
 * Gives BERGY_LIMIT if `packed_bytes` unpack to too many bytes. Without a limit, a small file could
 * fill a disk.
 */
BG_NODISCARD bergy_status bg_check_unpacked(uint64_t packed_bytes, uint64_t unpacked_bytes,
                                            bergy_error *err);

#endif
