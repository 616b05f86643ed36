/* Writing WKT as the WKB is walked. */
#include "base/number.h"
#include "geo/wkt.h"

struct printer {
    struct bg_buf *out;
    size_t depth;
    struct {
        enum bg_shape_kind shape;
        size_t count, done;
    } open[BG_WKB_MAX_DEPTH];
};

static void print_type(struct bg_buf *out, const struct bg_wkb_header *header)
{
    static const char *const tags[] = { " ", " Z ", " M ", " ZM " };

    for (const char *letter = bg_shape_name(header->shape); *letter != '\0'; letter++) {
        bg_buf_append_byte(out, (uint8_t)(*letter & ~0x20));
    }
    bg_buf_append_text(out, tags[header->has_z + 2 * header->has_m]);
}

static void begin(void *context, const struct bg_wkb_header *header, size_t count)
{
    struct printer *printer = context;
    size_t depth = printer->depth++;

    if (depth > 0 && printer->open[depth - 1].done++ > 0) {
        bg_buf_append_text(printer->out, ", ");
    }
    if (depth == 0 || printer->open[depth - 1].shape == BG_COLLECTION) {
        print_type(printer->out, header);
    }
    if (header->shape >= BG_POLYGON) {
        bg_buf_append_text(printer->out, count > 0 ? "(" : "EMPTY");
    }
    printer->open[depth].shape = header->shape;
    printer->open[depth].count = count;
    printer->open[depth].done = 0;
}

static void end(void *context, const struct bg_wkb_header *header)
{
    struct printer *printer = context;
    if (printer->open[--printer->depth].count > 0 && header->shape >= BG_POLYGON) {
        bg_buf_append_byte(printer->out, ')');
    }
}

static void print_run(void *context, const struct bg_wkb_run *run)
{
    struct bg_buf *out = ((struct printer *)context)->out;

    bg_buf_append_text(out, run->ring > 0 ? ", " : "");
    if (bg_wkb_run_is_empty(run)) {
        bg_buf_append_text(out, "EMPTY");
        return;
    }
    for (size_t i = 0; i < run->count; i++) {
        for (size_t axis = 0; axis < bg_wkb_dimensions(&run->header); axis++) {
            bg_buf_append_text(out, axis > 0 ? " " : (i > 0 ? ", " : "("));
            bg_format_double(out, bg_wkb_coordinate(run, i, axis));
            out->len -= bg_str_ends_with(bg_buf_view(out), bg_str_c(".0")) ? 2 : 0;
        }
    }
    bg_buf_append_byte(out, ')');
}

const char *bg_wkt_format(struct bg_buf *out, struct bg_str wkb)
{
    static const struct bg_wkb_visitor visitor = { begin, print_run, end };
    struct printer printer;

    printer.out = out;
    printer.depth = 0;
    return bg_wkb_walk(wkb, &visitor, &printer);
}
