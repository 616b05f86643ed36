/* A part of a workbook as a stream of expat's events. Names come without their prefixes. */
#ifndef BG_WORKBOOK_XML_H
#define BG_WORKBOOK_XML_H

#include "base/buf.h"

struct bg_part_reader;

/* What is done with the events of one kind of part. All but `start` may be NULL. */
struct bg_part_kind {
    size_t reader_size; /* Of the struct that starts with a bg_part_reader. It begins zeroed. */
    bergy_status (*start)(struct bg_part_reader *reader, const char *name, const char **attributes,
                          bergy_error *err);
    bergy_status (*end)(struct bg_part_reader *reader, const char *name, bergy_error *err);

    /* Hands what the reader has gathered to its context. Never called while it is ahead. */
    bergy_status (*deliver)(struct bg_part_reader *reader, bergy_error *err);
    void (*dispose)(struct bg_part_reader *reader);

    /* If the part is one long list: the element that it repeats, and its depth. The root's is 1. */
    const char *item;
    size_t item_depth;
};

struct bg_part_reader {
    const struct bg_part_kind *kind;
    void *context;
    size_t depth; /* Of the element that starts or ends. */

    /*
     * It reads a piece whose turn has not come, on another thread. It must not change the context,
     * nor depend on earlier pieces. If it fails, the piece is read again in its turn.
     */
    bool is_ahead;

    /* For `start` and `end` to set. */
    struct bg_buf *text; /* Where character data goes, until the next element ends. */
    bool has_enough;     /* No further event is wanted. */
    bool is_past_items;  /* The list has ended, so this reader takes all that follows. */

    struct XML_ParserStruct *parser;
    struct bg_buf opening; /* The declaration, and start tags of the elements above the items. */
    uint64_t fed_bytes;
    uint64_t item_end; /* How many bytes had been fed at the end of the last item. */
    bergy_error failure;
};

/* To read from the middle of a list, feed it the `opening` of a reader that was there. */
BG_NODISCARD bergy_status bg_part_reader_new(const struct bg_part_kind *kind, void *context,
                                             struct bg_part_reader **out, bergy_error *err);

BG_NODISCARD bergy_status bg_part_reader_feed(struct bg_part_reader *reader, struct bg_str bytes,
                                              bool is_last, bergy_error *err);

/* Accepts NULL. */
void bg_part_reader_free(struct bg_part_reader *reader);

/* The value of the attribute, whatever its prefix; or NULL. */
const char *bg_part_attribute(const char **attributes, const char *name);

/* Whether such a value is an xsd:boolean that is true. Accepts NULL. */
bool bg_part_is_true(const char *value);

#endif
