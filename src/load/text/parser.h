/* What a text format supplies: where its records end, and how to survey and convert a run of them.
 */
#ifndef BG_TEXT_PARSER_H
#define BG_TEXT_PARSER_H

#include "load/text/charset.h"
#include "load/text/convert.h"
#include "load/text/infer.h"

/* Whole records as valid UTF-8, and one job's memory. A file's last line is given its end. */
struct bg_chunk {
    struct bg_buf text;
    bool is_last;
    size_t start; /* Where to begin. */
    size_t stop;  /* Set by the parser: where it stopped, or what it could not read. */
    struct bg_converter converter;
    struct bg_buf cells;
};

/* The start of a file, whose bytes are not yet checked. */
struct bg_text_head {
    struct bg_str text;
    bool is_whole_file;
    bool encoding_is_known;
    /* Set by the parser: where the records begin, or what it could not read. */
    size_t stop;
    enum bg_charset charset; /* Set by the parser: of what it read before `stop`. */
};

/* An implementation embeds this as its first member. Threads share it, except to `bind`. */
struct bg_parser {
    struct bg_mark_hints hints;
    struct bg_crs_name crs;
    size_t header_offset;
    /* Where the last whole record ends, or 0. May read BG_BUF_SLACK bytes past the text. */
    size_t (*cut)(const struct bg_parser *parser, struct bg_str text);
    /* Adds the rest of the chunk to a zeroed profile. */
    bergy_status (*survey)(const struct bg_parser *parser, struct bg_chunk *chunk,
                           struct bg_profile *profile, bergy_error *err);
    /* Borrows the columns to convert to, and checks the file's own against them. */
    bergy_status (*bind)(struct bg_parser *parser, const struct bg_binding *columns,
                         bergy_error *err);
    /* Adds about `max_rows` records, or all that are left, to an empty batch. */
    bergy_status (*convert)(const struct bg_parser *parser, struct bg_chunk *chunk, size_t max_rows,
                            struct bg_column *batch, bergy_error *err);
    void (*close)(struct bg_parser *parser);
};

/* Borrows `options`. `*out` may be set, and must then be closed, even after a failure. */
typedef bergy_status (*bg_parser_opener)(struct bg_text_head *head,
                                         const struct bg_text_options *options,
                                         struct bg_parser **out, bergy_error *err);

#endif
