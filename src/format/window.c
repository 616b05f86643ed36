/*
 * Moving a window, and joining reads. A request takes as long as reading a megabyte or two, so it
 * pays to read the unwanted bytes between spans.
 */
#include "format/window.h"

#include <stdlib.h>

#define MAX_AHEAD_BYTES (8 * BG_MIB)
#define MIN_AHEAD_BYTES (256 * BG_KIB)
#define AHEAD_BUDGET_BYTES (64 * BG_MIB)

#define MAX_SPAN_BYTES BG_MIB
#define MAX_GAP_BYTES (128 * BG_KIB)
#define MAX_RUN_BYTES (8 * BG_MIB)
#define JOINED_BUDGET_BYTES (32 * BG_MIB)

bergy_status bg_read_range(struct bg_input *input, struct bg_str tail, uint64_t offset,
                           uint64_t len, struct bg_buf *out, bergy_error *err)
{
    uint64_t size = bg_input_size(input);
    if (offset >= size - tail.len && offset <= size && len <= size - offset) {
        bg_buf_append(out, bg_str_from(tail, offset - (size - tail.len)).data, len);
        return bg_buf_status(out, err);
    }
    return bg_input_read_into(input, offset, len, out, err);
}

bergy_status bg_blame_stored(const struct bg_input *input, bergy_status status, bergy_error *err)
{
    if (status != BERGY_OK && status != BERGY_IO && status != BERGY_DENIED) {
        bg_error_prefix(err, "%s", bg_input_location(input));
    }
    return status;
}

size_t bg_remote_ahead_bytes(size_t windows)
{
    size_t share = BG_MAX(AHEAD_BUDGET_BYTES / BG_MAX(windows, 1), MIN_AHEAD_BYTES);
    return BG_MIN(share, MAX_AHEAD_BYTES);
}

bergy_status bg_window_fetch(struct bg_window *window, uint64_t offset, size_t len, size_t hoped,
                             bergy_error *err)
{
    struct bg_str have = bg_window_from(window, offset);
    if (have.len >= len) {
        return BERGY_OK;
    }
    size_t more = BG_MAX(len, hoped) - have.len;
    if (have.len > 0) {
        memmove(window->bytes.data, have.data, have.len);
    }
    window->bytes.len = have.len;
    window->offset = offset;
    window->bytes_read += more;
    return bg_read_range(window->input, window->tail, offset + have.len, more, &window->bytes, err);
}

static int by_start(const void *a, const void *b)
{
    uint64_t left = ((const struct bg_wanted_range *)a)->start;
    uint64_t right = ((const struct bg_wanted_range *)b)->start;
    return (left > right) - (left < right);
}

/* How many spans one request should serve. */
static size_t run_length(const struct bg_wanted_range *spans, size_t count)
{
    size_t length = 1;

    while (length < count && spans[length].start >= spans[length - 1].end &&
           spans[length].start - spans[length - 1].end <= MAX_GAP_BYTES &&
           spans[length].end - spans[0].start <= MAX_RUN_BYTES) {
        length++;
    }
    return length;
}

static bergy_status read_run(const struct bg_wanted_range *spans, size_t count, bergy_error *err)
{
    struct bg_buf bytes = { 0 };
    bergy_status rc;

    BG_TRY(bg_read_range(spans[0].window->input, spans[0].window->tail, spans[0].start,
                         spans[count - 1].end - spans[0].start, &bytes, err));
    BG_TRY(bg_allocated(bytes.data, err));
    for (const struct bg_wanted_range *span = spans; span < spans + count; span++) {
        struct bg_str rest = bg_str_from(bg_buf_view(&bytes), span->start - spans[0].start);
        bg_buf_append(&span->window->bytes, rest.data, span->end - span->start);
        span->window->offset = span->start;
        span->window->bytes_read += span->end - span->start;
        BG_TRY(bg_buf_status(&span->window->bytes, err));
    }
done:
    bg_buf_dispose(&bytes);
    return rc;
}

/* Moves the spans that are worth joining to the front, and returns their number. */
static size_t choose(struct bg_wanted_range *spans, size_t count)
{
    uint64_t total = 0;
    size_t chosen = 0;

    for (size_t i = 0; i < count && total < JOINED_BUDGET_BYTES; i++) {
        struct bg_wanted_range span = spans[i];
        if (span.window->bytes.len == 0 && span.end > span.start &&
            span.end - span.start <= MAX_SPAN_BYTES) {
            spans[chosen++] = span;
            total += span.end - span.start;
        }
    }
    return chosen;
}

bergy_status bg_coalesce_reads(struct bg_buf *spans, bergy_error *err)
{
    struct bg_wanted_range *items = BG_BUF_ITEMS(spans, struct bg_wanted_range);
    size_t count = choose(items, BG_BUF_COUNT(spans, struct bg_wanted_range));
    bergy_status rc;

    BG_TRY(bg_buf_status(spans, err));
    if (count > 1) {
        qsort(items, count, sizeof *items, by_start);
    }
    for (size_t at = 0, length; at < count; at += length) {
        length = run_length(items + at, count - at);
        BG_TRY(length > 1 ? read_run(items + at, length, err) : BERGY_OK);
    }
done:
    bg_buf_dispose(spans);
    return rc;
}
