/* Writing bad rows to the file of `rejects`, or counting them for an error. */
#include "load/rejects.h"

#include <inttypes.h>

#include "base/hint.h"
#include "base/utf8.h"
#include "encoding/json.h"
#include "load/csv/csv.h"
#include "load/kinds.h"

#define FLUSH_BYTES BG_MIB
#define SHOWN_ROWS 5
#define SHOWN_CHARACTERS 90

bergy_status bg_rejects_open(struct bg_rejects *rejects, const char *location, bergy_io *io,
                             bergy_error *err)
{
    const bergy_files_write_options options = { .io = io };
    struct bg_str name = bg_str_c(location);
    enum bg_file_kind kind = bg_file_kind_by_name(location);
    bool is_plain = bg_str_ends_with(name, bg_file_extension(location));

    if (!is_plain || bg_str_is(name, "-") ||
        (kind != BG_FILE_UNKNOWN && kind != BG_FILE_CSV && kind != BG_FILE_JSONL)) {
        return bg_fail(err, BERGY_INVALID, "%s takes a .csv or .jsonl file, not %s",
                       bg_hint(BG_HINT_REJECTS).text, location);
    }
    rejects->is_json = kind == BG_FILE_JSONL;
    rejects->header = rejects->is_json ? "" : "file,line,reason,row\n";
    if (rejects->held != NULL) {
        return BERGY_OK;
    }
    bg_buf_append_text(&rejects->pending, rejects->header);
    return bg_destination_open(&rejects->destination, location, &options, err);
}

static bergy_status flush(struct bg_rejects *rejects, bergy_error *err)
{
    bergy_status rc = bg_buf_status(&rejects->pending, err);
    if (rc == BERGY_OK && rejects->pending.data != NULL && rejects->held != NULL) {
        bg_buf_append_str(rejects->held, bg_buf_view(&rejects->pending));
        rc = bg_buf_status(rejects->held, err);
    } else if (rc == BERGY_OK && rejects->pending.len > 0) {
        rc = bg_output_write(rejects->destination.output, bg_buf_view(&rejects->pending), err);
    }
    rejects->pending.len = 0;
    return rc;
}

static void print_json(struct bg_buf *out, const char *location, uint64_t number,
                       struct bg_str reason, struct bg_str row)
{
    bg_buf_append_byte(out, '{');
    bg_json_put_str(out, "file", bg_str_c(location));
    bg_buf_printf(out, ",\"line\":%" PRIu64, number);
    bg_json_put_str(out, "reason", reason);
    bg_json_put_str(out, "row", row);
    bg_buf_append_text(out, "}\n");
}

/* People open this file in a spreadsheet, and its rows are the least trusted of all. */
static void print_csv(struct bg_buf *out, const char *location, uint64_t number,
                      struct bg_str reason, struct bg_str row)
{
    const struct bg_csv_style style = { .delimiter = ',', .escape_formulas = true };
    bg_csv_print_text(&style, bg_str_c(location), out);
    bg_buf_printf(out, ",%" PRIu64 ",", number);
    bg_csv_print_text(&style, reason, out);
    bg_buf_append_byte(out, ',');
    bg_csv_print_text(&style, row, out);
    bg_buf_append_byte(out, '\n');
}

bergy_status bg_rejects_finish(struct bg_rejects *rejects, bergy_error *err)
{
    bergy_status rc = flush(rejects, err);
    return rc == BERGY_OK && rejects->held == NULL
               ? bg_destination_finish(&rejects->destination, err)
               : rc;
}

void bg_rejects_close(struct bg_rejects *rejects)
{
    bg_destination_close(&rejects->destination);
    bg_buf_dispose(&rejects->pending);
}

bergy_status bg_bad_rows_add(struct bg_bad_rows *bad, uint64_t number, struct bg_str reason,
                             struct bg_str row, bergy_error *err)
{
    struct bg_rejects *rejects = bad->rejects;
    struct bg_str shown = bg_utf8_truncate(reason, SHOWN_CHARACTERS);

    if (++bad->count == 1) {
        bg_error_set(&bad->first, BERGY_INVALID, "%s, %s %" PRIu64 ": %.*s", bad->location,
                     bad->unit, number, (int)reason.len, (const char *)reason.data);
    } else if (bad->count <= SHOWN_ROWS) {
        bg_error_append(&bad->others, "\n  %s %" PRIu64 ": %.*s%s", bad->unit, number,
                        BG_STR_ARG(shown), shown.len < reason.len ? "…" : "");
    }
    if (rejects == NULL) {
        return BERGY_OK;
    }
    if (++rejects->count == 1) {
        rejects->first = bad->first;
    }
    (rejects->is_json ? print_json : print_csv)(&rejects->pending, bad->location, number, reason,
                                                row);
    return rejects->pending.len >= FLUSH_BYTES ? flush(rejects, err) : BERGY_OK;
}

bergy_status bg_bad_rows_refuse(const struct bg_bad_rows *bad, bool saw_all, bergy_error *err)
{
    bg_error_set(
        err, BERGY_INVALID, "%s\nThe file has %s%" PRIu64 " bad row%s; %s loads the good ones.%s",
        bad->first.message, saw_all ? "" : "at least ", bad->count, bad->count == 1 ? "" : "s",
        bg_hint_word(BG_HINT_REJECTS, "FILE").text, bad->others.message);
    return BERGY_INVALID;
}
