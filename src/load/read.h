/* Reading a portion of a pipe, as bergy_files_read does files. */
#ifndef BG_LOAD_READ_H
#define BG_LOAD_READ_H

#include "bergy/files.h"
#include "load/text/portion.h"

/* Copies a caller's options, and refuses any NULL that they may not hold. */
BG_NODISCARD bergy_status bg_read_options_copy(const bergy_files_read_options *options,
                                               bergy_files_read_options *out, bergy_error *err);

/* The stream borrows the portion, and fills in what reading it shows. */
BG_NODISCARD bergy_status bg_portion_read(struct bg_portion *portion,
                                          const bergy_files_read_options *given,
                                          struct ArrowArrayStream *out, bergy_error *err);

#endif
