/* Finding the ends of JSON's strings and objects without reading them. */
#ifndef BG_JSONL_FRAMING_H
#define BG_JSONL_FRAMING_H

#include "base/str.h"

/* The offset of the quote that closes the one at `open`, or the text's length. */
static inline size_t bg_json_string_end(struct bg_str text, size_t open)
{
    size_t at = open + 1;
    while (at < text.len && text.data[at] != '"') {
        at += text.data[at] == '\\' ? 2 : 1;
    }
    return BG_MIN(at, text.len);
}

/* The offset after the brace that closes the first one from `start` on, or 0 if there is none. */
static inline size_t bg_json_object_end(struct bg_str text, size_t start)
{
    size_t depth = 0;
    for (size_t at = start; at < text.len; at++) {
        if (text.data[at] == '"') {
            at = bg_json_string_end(text, at);
        } else if (text.data[at] == '{') {
            depth++;
        } else if (text.data[at] == '}' && depth-- <= 1) {
            return at + 1;
        }
    }
    return 0;
}

#endif
