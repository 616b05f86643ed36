#include "load/csv/scan.h"

#include "load/text/lines.h"
#include "load/text/match.h"

void csv_append_cell(struct bg_buf *out, const uint8_t *text, struct csv_cell cell)
{
    struct bg_str rest = csv_cell_text(text, cell);
    const uint8_t *quote;
    while ((cell.size & CSV_ESCAPED) != 0 && (quote = memchr(rest.data, '"', rest.len)) != NULL) {
        size_t len = (size_t)(quote - rest.data) + 1;
        bg_buf_append(out, rest.data, len);
        rest = bg_str_from(rest, len + 1);
    }
    bg_buf_append_str(out, rest);
}

/* The delimiters and line ends, one after another. */
struct stops {
    const uint8_t *text;
    uint8_t delimiter;
    size_t base;
    uint64_t mask; /* Those of the block at `base` that are still to come. */
};

BG_INLINE void seek(struct stops *stops, size_t position)
{
    stops->base = position;
    stops->mask = bg_match(stops->text + position, stops->delimiter, '\n', '\r');
}

BG_INLINE size_t next_stop(struct stops *stops)
{
    while (stops->mask == 0) {
        seek(stops, stops->base + BG_MATCH_BYTES);
    }
    size_t position = stops->base + (size_t)__builtin_ctzll(stops->mask);
    stops->mask &= stops->mask - 1;
    return position;
}

/* The offset of the quote that closes the one at `open`, or the text's length. */
BG_INLINE size_t find_close(struct bg_str text, size_t open, uint32_t *flags)
{
    for (size_t at = open + 1; at < text.len;) {
        uint64_t quotes = bg_match(text.data + at, '"', '"', '"');
        if (quotes == 0) {
            at += BG_MATCH_BYTES;
            continue;
        }
        at += (size_t)__builtin_ctzll(quotes);
        if (at + 1 >= text.len || text.data[at + 1] != '"') {
            return BG_MIN(at, text.len);
        }
        *flags |= CSV_ESCAPED;
        at += 2;
    }
    return text.len;
}

/* Reads the cell whose quote is at `open`, and gives the stop after it. */
BG_INLINE bergy_status scan_quoted(const struct csv_scanner *scanner, struct stops *stops,
                                   size_t open, struct csv_cell *cell, size_t *end,
                                   bergy_error *err)
{
    uint32_t flags = CSV_QUOTED;
    size_t close = find_close(scanner->text, open, &flags);
    if (close == scanner->text.len) {
        return bg_fail(err, BERGY_INVALID,
                       "a quote opens here and never closes: is the file cut short?");
    }
    size_t first_stop = *end = next_stop(stops);
    while (*end < close) {
        *end = next_stop(stops);
    }
    *cell = (struct csv_cell){ (uint32_t)open + 1, (uint32_t)(close - open - 1) | flags };
    if (*end == close + 1 ||
        bg_str_trim(bg_str_of(stops->text + close + 1, *end - close - 1)).len == 0) {
        return BERGY_OK;
    }
    if (first_stop < close) {
        return bg_fail(err, BERGY_INVALID,
                       "a quote opens here, and text follows the one that closes it: "
                       "a quote inside a quoted cell is written twice");
    }
    *cell = (struct csv_cell){ (uint32_t)open, (uint32_t)(*end - open) };
    return BERGY_OK;
}

bergy_status csv_scan_record(struct csv_scanner *scanner, struct csv_cell *cells, size_t capacity,
                             struct csv_record *out, bergy_error *err)
{
    const uint8_t *text = scanner->text.data;
    struct stops stops = { .text = text, .delimiter = scanner->dialect.delimiter };
    bool is_padded = scanner->dialect.is_padded;
    size_t start = scanner->position;
    size_t count = 0;
    size_t end = 0;

    out->has_excess = false;
    seek(&stops, start);
    do {
        struct csv_cell cell;
        while (BG_UNLIKELY(is_padded) && text[start] == ' ') {
            start++;
        }
        if (text[start] == '"') {
            bergy_status rc = scan_quoted(scanner, &stops, start, &cell, &end, err);
            if (rc != BERGY_OK) {
                scanner->position = start;
                return rc;
            }
        } else {
            end = next_stop(&stops);
            cell = (struct csv_cell){ (uint32_t)start, (uint32_t)(end - start) };
        }
        if (BG_UNLIKELY(count >= capacity)) {
            out->has_excess |= bg_str_trim(csv_cell_text(text, cell)).len > 0;
        } else {
            cells[count] = cell;
        }
        count++;
        start = end + 1;
    } while (text[end] == stops.delimiter);
    out->count = count;
    scanner->position =
        start + (text[end] == '\r' && start < scanner->text.len && text[start] == '\n');
    return BERGY_OK;
}

static bool starts_cell(const uint8_t *text, size_t at, struct csv_dialect dialect)
{
    while (dialect.is_padded && at > 0 && text[at - 1] == ' ') {
        at--;
    }
    return at == 0 || text[at - 1] == dialect.delimiter || bg_is_line_end(text[at - 1]);
}

size_t csv_last_record_end(struct bg_str text, struct csv_dialect dialect)
{
    if (memchr(text.data, '"', text.len) == NULL) {
        return bg_last_line_end(text);
    }
    size_t cut = 0;
    size_t last_close = SIZE_MAX - 1;
    bool inside = false;
    /* The last byte is left for the next chunk, as a CR there may be half of a line end. */
    size_t len = text.len - (text.data[text.len - 1] == '\r');
    for (size_t base = 0; base < len; base += BG_MATCH_BYTES) {
        uint64_t mask = bg_match(text.data + base, '"', '\n', '\r');
        mask &= len - base < BG_MATCH_BYTES ? (UINT64_C(1) << (len - base)) - 1 : UINT64_MAX;
        for (; mask != 0; mask &= mask - 1) {
            size_t at = base + (size_t)__builtin_ctzll(mask);
            if (text.data[at] != '"') {
                cut = inside ? cut : at + 1;
            } else if (inside) {
                inside = false;
                last_close = at;
            } else {
                inside = at == last_close + 1 || starts_cell(text.data, at, dialect);
            }
        }
    }
    return cut;
}
