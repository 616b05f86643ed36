/* Reading ORC files: as a table's, and by themselves. */
#ifndef BG_ORC_READER_H
#define BG_ORC_READER_H

#include "format/file_read.h"

extern const struct bg_read_methods bg_orc_read_methods;

/*
 * Every row of a bare file, in the Gregorian calendar. A timestamp has nanoseconds if a value needs
 * them; to tell, such columns are read here. Takes over `input`, also on failure.
 */
BG_NODISCARD bergy_status bg_orc_source(struct bg_input *input, size_t threads,
                                        struct bg_source **out, bergy_error *err);

#endif
