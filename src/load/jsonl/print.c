/* Writing JSON Lines: one object for each row, with every key. */
#include "load/jsonl/jsonl.h"
#include "load/text/render.h"

bergy_status bg_jsonl_print_rows(const void *style, const struct bg_column *batch, size_t start,
                                 size_t end, struct bg_buf *out, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    (void)style;
    for (size_t row = start; row < end && rc == BERGY_OK; row++) {
        rc = bg_render_text(out, batch, row, err);
        bg_buf_append_byte(out, '\n');
    }
    return rc;
}
