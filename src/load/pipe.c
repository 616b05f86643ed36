/* Cutting a text that never ends into portions of whole records. */
#include "bergy/pipe.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/arguments.h"
#include "base/hint.h"
#include "base/options.h"
#include "base/utf8.h"
#include "load/load.h"
#include "load/read.h"
#include "load/spool.h"
#include "load/text/lines.h"

struct bergy_pipe {
    struct bg_buf raw; /* What has been fed since the last cut. */
    struct bg_text_stream decoder;
    struct bg_buf text; /* The portion, and then what waits. */
    struct bg_buf head; /* Empty until a whole record has come. */
    struct bg_portion portion;
    uint64_t end_line;
    bool is_header_guessed; /* The input ended before its lines made the header sure. */
    char hold_up[256];      /* Empty unless the last cut left whole lines behind. */
};

/* Whether the input goes on after what has been fed. */
enum sequel {
    GOES_ON,
    ENDED,
    BROKEN_OFF
};

bergy_status bergy_pipe_new(bergy_pipe **out, bergy_error *err)
{
    BG_REQUIRE(BG_OUT(out));
    *out = BG_NEW(bergy_pipe);
    if (*out != NULL) {
        (*out)->portion.first_line = (*out)->end_line = 1;
    }
    return bg_allocated(*out, err);
}

void bergy_pipe_free(bergy_pipe *pipe)
{
    if (pipe != NULL) {
        bg_buf_dispose(&pipe->raw);
        bg_text_stream_dispose(&pipe->decoder);
        bg_buf_dispose(&pipe->text);
        bg_buf_dispose(&pipe->head);
        bg_buf_dispose(&pipe->portion.rejects);
        bg_free(pipe);
    }
}

bergy_status bergy_pipe_feed(bergy_pipe *pipe, const void *data, size_t len, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(pipe), BG_ARRAY(data, len));
    bg_buf_append(&pipe->raw, data, len);
    return bg_buf_status(&pipe->raw, err);
}

static void set_portion(bergy_pipe *pipe, size_t len)
{
    pipe->portion.text = bg_str_of(pipe->text.data, len);
    pipe->portion.bad_line = 0;
    pipe->portion.rejects.len = 0;
    pipe->end_line = pipe->portion.first_line + bg_count_lines(pipe->portion.text);
}

static void drop_text(bergy_pipe *pipe, size_t len)
{
    pipe->portion.first_line += bg_count_lines(bg_str_of(pipe->text.data, len));
    pipe->text.len -= len;
    if (len > 0) {
        memmove(pipe->text.data, pipe->text.data + len, pipe->text.len);
    }
    set_portion(pipe, 0);
}

static bool is_blank(struct bg_str text)
{
    return bg_str_trim(text).len == 0;
}

/*
 * Sets `*end` to where the last whole record of `text` ends, or to 0. With `skips_header`, `text`
 * starts as the portion's head does.
 */
static bergy_status find_end(struct bg_portion *portion, const bergy_files_read_options *options,
                             struct bg_str text, bool skips_header, size_t *end, bergy_error *err)
{
    struct bg_load load = { 0 };
    struct bg_text_options settings;
    struct bg_chunks chunks = { 0 };
    bergy_status rc;

    portion->text.len = 0;
    BG_TRY(bg_load_open_portion(&load, portion, options, 1, err));
    BG_TRY(bg_load_open_file(&load, bg_load_file(&load, 0), &settings, &chunks.file, err));
    BG_TRY(bg_chunks_open(&chunks, err));
    size_t start = skips_header ? portion->records_offset : 0;
    *end = start < text.len ? chunks.parser->cut(chunks.parser, bg_str_from(text, start)) : 0;
    *end += *end > 0 ? start : 0;
    /* An object that spans lines ends at its brace. Its line end belongs with it. */
    size_t line_end = *end > 0 ? bg_skip_line(text, *end - 1) : 0;
    *end = is_blank(bg_str_of(text.data + *end, line_end - *end)) ? line_end : *end;
done:
    bg_input_close(chunks.file.input);
    bg_chunks_dispose(&chunks);
    bg_load_close(&load);
    return rc;
}

static bergy_status refuse(const char *what, bergy_error *err)
{
    return bg_fail(err, BERGY_UNSUPPORTED,
                   "the input is %s, which cannot be read a part at a time: give CSV or JSON Lines",
                   what);
}

static bergy_status find_format(struct bg_str start, const bergy_files_read_options *options,
                                enum bg_file_kind *out, bergy_error *err)
{
    struct bg_input *input = NULL;
    bool is_packed = false;
    bergy_status rc;

    BG_TRY(bg_file_kind_parse(options->format, BG_HINT_INPUT_FORMAT, out, err));
    BG_TRY(bg_spool_bytes(BG_STANDARD_INPUT, start, &input, err));
    BG_TRY(bg_input_is_packed(input, &is_packed, err));
    BG_TRY(is_packed ? refuse("compressed", err) : bg_file_kind_settle(input, 0, out, err));
    if (bg_file_is_typed(*out) || *out == BG_FILE_WORKBOOK) {
        rc = refuse(*out == BG_FILE_PARQUET ? "Parquet"
                    : *out == BG_FILE_ORC   ? "ORC"
                                            : "a workbook",
                    err);
    }
done:
    bg_input_close(input);
    return rc;
}

/* The whole lines among the bytes that a file is judged by, or else the first line. */
static struct bg_str first_lines(struct bg_str text)
{
    size_t len = bg_last_line_end(bg_str_of(text.data, BG_MIN(text.len, BG_TEXT_HEAD_BYTES)));
    return bg_str_of(text.data,
                     len > 0 ? len : BG_MIN(bg_skip_line(text, 0), bg_last_line_end(text)));
}

/*
 * As find_end(), for the start of the input. The head stops short of a line that is not valid text
 * if the header is sure without it, so that the rows above that line can be loaded.
 */
static bergy_status try_head(struct bg_portion *trial, const bergy_files_read_options *options,
                             struct bg_str text, size_t *end, bergy_error *err)
{
    struct bg_str head = trial->head;
    size_t valid = bg_utf8_valid_prefix(head);

    trial->head.len = valid < head.len ? bg_last_line_end(bg_str_of(head.data, valid)) : 0;
    if (trial->head.len > 0) {
        bergy_status rc = find_end(trial, options, text, true, end, err);
        if (rc != BERGY_INVALID && !trial->is_header_unsure) {
            return rc;
        }
    }
    trial->head = head;
    trial->is_header_unsure = false;
    return find_end(trial, options, text, true, end, err);
}

static void await_header(bergy_pipe *pipe)
{
    snprintf(
        pipe->hold_up, sizeof pipe->hold_up,
        "it takes more lines to tell the header from a title or a row; %.40s or %.40s settles it, "
        "with %.40s if there is a title",
        bg_hint(BG_HINT_HEADER).text, bg_hint(BG_HINT_NO_HEADER).text,
        bg_hint(BG_HINT_SKIP_ROWS).text);
}

static void await_record_end(bergy_pipe *pipe)
{
    snprintf(pipe->hold_up, sizeof pipe->hold_up, "a row has not ended: is a %s left open?",
             pipe->portion.format == BG_FILE_CSV || pipe->portion.format == BG_FILE_TSV ? "quote"
                                                                                        : "brace");
}

static bool has_whole_line(struct bg_str text)
{
    return !is_blank(bg_str_of(text.data, bg_last_line_end(text)));
}

/*
 * Keeps the head and drops the header, once that is sure and a record is whole. Until then nothing
 * is settled.
 */
static bergy_status find_head(bergy_pipe *pipe, const bergy_files_read_options *options,
                              enum sequel sequel, bergy_error *err)
{
    struct bg_str text = bg_buf_view(&pipe->text);
    struct bg_portion trial = { .head = first_lines(text), .first_line = 1 };
    size_t end = 0;
    bergy_status rc = BERGY_OK;

    if (text.data == NULL || is_blank(trial.head) ||
        bg_count_lines(trial.head) <= options->skip_rows + options->skip_after_header) {
        return BERGY_OK;
    }
    BG_TRY(find_format(trial.head, options, &trial.format, err));
    bool is_json = trial.format != BG_FILE_CSV && trial.format != BG_FILE_TSV;
    bool is_final = sequel != GOES_ON || text.len >= BG_TEXT_HEAD_BYTES;
    rc = try_head(&trial, options, text, &end, err);
    size_t start = trial.records_offset;
    pipe->portion.format = trial.format;
    if (!is_final && trial.is_header_unsure && (rc == BERGY_OK || rc == BERGY_INVALID)) {
        bool is_row_open = rc == BERGY_OK && has_whole_line(bg_str_from(text, BG_MAX(start, end)));
        (is_row_open ? await_record_end : await_header)(pipe);
        rc = BERGY_OK;
        goto done;
    }
    BG_TRY(rc);
    struct bg_str before = bg_str_of(text.data, start);
    if (is_json && (memchr(before.data, '[', before.len) != NULL ||
                    bg_str_starts_with(bg_str_trim(bg_str_from(text, start)), bg_str_c("[")))) {
        BG_TRY(refuse("one JSON document", err));
    }
    if (end > 0 && !is_blank(bg_str_of(text.data + start, end - start))) {
        bg_buf_append_str(&pipe->head, trial.head);
        BG_TRY(bg_buf_status(&pipe->head, err));
        pipe->portion.head = bg_buf_view(&pipe->head);
        pipe->is_header_guessed = trial.is_header_unsure && sequel != GOES_ON;
        drop_text(pipe, start);
    } else if (has_whole_line(bg_str_from(text, start))) {
        await_record_end(pipe);
    }
done:
    bg_buf_dispose(&trial.rejects);
    return rc;
}

/* Moves what was fed to the text, which is then never NULL. */
static bergy_status decode(bergy_pipe *pipe, const char *encoding, bool is_end, bergy_error *err)
{
    struct bg_buf *text = &pipe->text;
    bergy_status rc = bg_text_stream_feed(&pipe->decoder, &pipe->raw, encoding, is_end, text, err);

    if (pipe->decoder.ended && text->len > 0 && text->data[text->len - 1] != '\n') {
        bg_buf_append_byte(text, '\n');
    }
    return rc != BERGY_OK || bg_buf_reserve(text, 0) ? rc : bg_buf_status(text, err);
}

/* Where a text that was broken off ends: after its last line end, or the record at `end`. */
static size_t end_of_whole_lines(struct bg_str text, size_t end)
{
    size_t len = text.len;
    while (len > end && !bg_is_line_end(text.data[len - 1])) {
        len--;
    }
    return is_blank(bg_str_of(text.data + end, len - end)) ? end : len;
}

static bergy_status cut(bergy_pipe *pipe, const bergy_files_read_options *options,
                        enum sequel sequel, bergy_error *err)
{
    bergy_files_read_options given;
    size_t end = 0;
    bergy_status rc;

    BG_TRY(bg_read_options_copy(options, &given, err));
    drop_text(pipe, pipe->portion.text.len);
    pipe->hold_up[0] = '\0';
    BG_TRY(decode(pipe, given.encoding, sequel == ENDED, err));
    sequel = pipe->decoder.ended ? ENDED : sequel;
    BG_TRY(pipe->head.len == 0 ? find_head(pipe, &given, sequel, err) : BERGY_OK);
    struct bg_str text = bg_buf_view(&pipe->text);
    if (sequel != ENDED && pipe->head.len > 0) {
        BG_TRY(find_end(&pipe->portion, &given, text, false, &end, err));
    }
    if (sequel != GOES_ON) {
        pipe->hold_up[0] = '\0';
        end = sequel == ENDED ? text.len : end_of_whole_lines(text, end);
    } else if (pipe->head.len > 0 && has_whole_line(bg_str_from(text, end))) {
        await_record_end(pipe);
    }
    if (end == 0 && pipe->text.len > BG_TEXT_MAX_RECORD_BYTES) {
        return bg_fail(err, BERGY_LIMIT,
                       "the record is longer than the limit of %zu MiB: is a quote left open?",
                       BG_TEXT_MAX_RECORD_BYTES / BG_MIB);
    }
    set_portion(pipe, end);
done:
    return rc;
}

bergy_status bergy_pipe_cut(bergy_pipe *pipe, const bergy_files_read_options *options, bool is_end,
                            bergy_error *err)
{
    BG_REQUIRE(BG_ARG(pipe));
    return cut(pipe, options, is_end ? ENDED : GOES_ON, err);
}

bergy_status bergy_pipe_cut_short(bergy_pipe *pipe, const bergy_files_read_options *options,
                                  bergy_error *err)
{
    BG_REQUIRE(BG_ARG(pipe));
    return cut(pipe, options, BROKEN_OFF, err);
}

bergy_status bergy_pipe_read(bergy_pipe *pipe, const bergy_files_read_options *options,
                             struct ArrowArrayStream *out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(pipe), BG_OUT(out));
    bergy_files_read_options given;
    bergy_status rc = bg_read_options_copy(options, &given, err);

    *out = (struct ArrowArrayStream){ 0 };
    set_portion(pipe, pipe->portion.text.len);
    return rc == BERGY_OK ? bg_portion_read(&pipe->portion, &given, out, err) : rc;
}

bergy_status bergy_pipe_keep_good(bergy_pipe *pipe, const bergy_files_read_options *options,
                                  bergy_error *err)
{
    BG_REQUIRE(BG_ARG(pipe));
    struct bg_portion *portion = &pipe->portion;
    struct bg_str good = bg_str_of(pipe->text.data, 0);
    bergy_files_read_options given;
    size_t end = 0;
    bergy_status rc;

    BG_TRY(bg_read_options_copy(options, &given, err));
    /* Below a header that is a guess, the fault may be that the lines above it are a title. */
    if (portion->head.len > 0 && !pipe->is_header_guessed && portion->bad_line < pipe->end_line) {
        for (uint64_t line = portion->first_line; line < portion->bad_line; line++) {
            good.len = bg_skip_line(portion->text, good.len);
        }
    }
    /* The line at fault may be in the middle of its record. */
    BG_TRY(portion->head.len > 0 ? find_end(portion, &given, good, false, &end, err) : BERGY_OK);
done:
    set_portion(pipe, end);
    return rc;
}

void bergy_pipe_portion(const bergy_pipe *pipe, bergy_portion *report)
{
    if (pipe == NULL || report == NULL) {
        return;
    }
    const struct bg_portion *portion = &pipe->portion;
    struct bg_str rest = bg_str_from(bg_buf_view(&pipe->text), portion->text.len);
    const bergy_portion facts = {
        .struct_size = sizeof facts,
        .bytes = portion->text.len,
        .first_line = portion->first_line,
        .end_line = pipe->end_line,
        .waiting_bytes = pipe->raw.len + (is_blank(rest) ? 0 : rest.len),
        .rejects_header = portion->rejects_header != NULL ? portion->rejects_header : "",
        .rejects = portion->rejects.len > 0 ? (const char *)portion->rejects.data : "",
        .rejects_bytes = portion->rejects.len,
        .hold_up = pipe->hold_up[0] != '\0' ? pipe->hold_up : NULL,
    };
    bg_report_copy(&facts, report);
}
