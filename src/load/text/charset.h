/* Telling UTF-8 from Windows-1252, a piece of a file at a time. */
#ifndef BG_TEXT_CHARSET_H
#define BG_TEXT_CHARSET_H

#include "base/buf.h"

enum bg_charset {
    BG_CHARSET_ASCII,
    BG_CHARSET_UTF8,
    BG_CHARSET_WINDOWS_1252
};

struct bg_charset_finding {
    enum bg_charset charset;
    size_t offset; /* Of the first byte that shows it, or of the fault. */
};

/*
 * Leaves valid UTF-8 in `text`, or fails. Text that is not UTF-8 is taken for Windows-1252 if
 * `may_guess`, if none of it is UTF-8 besides ASCII, and if it does not look like another script.
 */
BG_NODISCARD bergy_status bg_charset_mend(struct bg_buf *text, bool may_guess,
                                          struct bg_charset_finding *out, bergy_error *err);

/* Notes what a piece was in `file`, and fails if earlier pieces were something else. */
BG_NODISCARD bergy_status bg_charset_agree(enum bg_charset *file, enum bg_charset piece,
                                           bergy_error *err);

#endif
