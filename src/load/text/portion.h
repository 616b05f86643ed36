/* Whole records from the middle of a text that never ends, which are read as a file would be. */
#ifndef BG_TEXT_PORTION_H
#define BG_TEXT_PORTION_H

#include "load/kinds.h"
#include "load/text/options.h"

/* Its texts are UTF-8, whatever the input was. */
struct bg_portion {
    struct bg_str text;
    /* The first lines of the input, which give the dialect. If it is empty, `text` is all. */
    struct bg_str head;
    enum bg_file_kind format;
    uint64_t first_line;
    struct bg_spelling spelling; /* What earlier portions have shown. */

    /* Set by reading it. */
    size_t records_offset; /* Where in `head` the records begin. */
    bool is_header_unsure; /* More lines than `head` has might show another header, or none. */
    uint64_t bad_line;     /* The first line at fault, or 0. */
    const char *rejects_header;
    struct bg_buf rejects;
};

/* So that 03/04 means the same in every portion. These two accept a NULL one. */
BG_INLINE void bg_portion_learn(struct bg_portion *portion, struct bg_spelling shown)
{
    if (portion != NULL) {
        bg_spelling_fill(&portion->spelling, shown);
    }
}

BG_INLINE void bg_portion_blame(struct bg_portion *portion, uint64_t line)
{
    if (portion != NULL && (portion->bad_line == 0 || line < portion->bad_line)) {
        portion->bad_line = line;
    }
}

#endif
