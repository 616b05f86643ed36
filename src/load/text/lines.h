/* Lines, which may end in LF, CRLF or CR. */
#ifndef BG_TEXT_LINES_H
#define BG_TEXT_LINES_H

#include "base/str.h"

BG_INLINE bool bg_is_line_end(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

/* The offset after the line that holds `offset`. */
size_t bg_skip_line(struct bg_str text, size_t offset);

/* Where the last line end is, or 0. A final CR may be half of one, and does not count. */
size_t bg_last_line_end(struct bg_str text);

uint64_t bg_count_lines(struct bg_str text);

#endif
