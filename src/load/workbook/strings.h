/* Rich text, and the table of strings that cells share (ECMA-376 part 1, 18.4). */
#ifndef BG_WORKBOOK_STRINGS_H
#define BG_WORKBOOK_STRINGS_H

#include "load/workbook/parts.h"

/* Gathers the runs of an `si` or `is`, without the phonetic ones. Start zeroed. */
struct bg_rich_text {
    struct bg_buf run;
    bool in_phonetic;
};

/* For the elements inside it. The text goes to `out`, escaped to stand between quotes. */
void bg_rich_text_start(struct bg_rich_text *rich, struct bg_part_reader *reader, const char *name);
void bg_rich_text_end(struct bg_rich_text *rich, const char *name, struct bg_buf *out);

/* Bytes that are kept in memory up to a budget, and from there on in a temporary file. */
struct bg_overflowing {
    struct bg_buf held;
    struct bg_spill spilled;
};

/* Set `budget_bytes`, and zero the rest. */
struct bg_shared_strings {
    size_t budget_bytes;
    uint64_t count;
    struct bg_overflowing texts;
    struct bg_overflowing ends; /* uint64_t: a zero, and then where each ends in `texts`. */
};

BG_NODISCARD bergy_status bg_shared_strings_read(struct bg_shared_strings *strings,
                                                 struct bg_package *package, const char *part,
                                                 bergy_error *err);

/* Appends a string, escaped. `index` is below the count. Any number of threads at once. */
BG_NODISCARD bergy_status bg_shared_strings_get(const struct bg_shared_strings *strings,
                                                uint64_t index, struct bg_buf *out,
                                                bergy_error *err);
void bg_shared_strings_dispose(struct bg_shared_strings *strings);

#endif
