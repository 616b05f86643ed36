/* Reading JSON: finding each record's text, which the JSON parser then reads whole. */
#include "base/alloc.h"
#include "base/utf8.h"
#include "load/jsonl/features.h"
#include "load/jsonl/framing.h"
#include "load/jsonl/jsonl.h"
#include "load/text/append.h"
#include "load/text/lines.h"
#include "schema/crs.h"

#define SHOWN_CHARACTERS 50
#define RECORD_SEPARATOR 0x1E /* RFC 8142 puts it before each feature. */

enum framing {
    BY_LINE,
    BY_BRACES,
    IN_ARRAY,
    IN_COLLECTION
};

struct json_parser {
    struct bg_parser base;
    const struct bg_text_options *options;
    enum framing framing;
    const struct bg_binding *columns;
    bool has_features;
    const struct bg_type *shape_type; /* Of their column, once it is bound. */
};

/* Stops at the bracket that closes a collection, so that all which follows is in the last chunk. */
static size_t next_object_end(struct bg_str text, size_t start, enum framing framing)
{
    while (start < text.len && (bg_is_space(text.data[start]) || text.data[start] == ',')) {
        start++;
    }
    bool is_closed = framing == IN_COLLECTION && start < text.len && text.data[start] == ']';
    return is_closed ? 0 : bg_json_object_end(text, start);
}

static size_t cut(const struct bg_parser *base, struct bg_str text)
{
    enum framing framing = ((const struct json_parser *)base)->framing;
    if (framing == BY_LINE) {
        return bg_last_line_end(text);
    }
    size_t last = 0;
    for (size_t end = next_object_end(text, 0, framing); end != 0;
         end = next_object_end(text, end, framing)) {
        last = end;
    }
    return last;
}

/* Python writes NaN and Infinity bare, which JSON does not allow. Appends them in quotes. */
static bool quote_non_finite(struct bg_str text, struct bg_buf *out)
{
    static const char *const words[] = { "NaN", "Infinity", "-Infinity" };
    bool found = false;
    for (size_t at = 0; at < text.len;) {
        size_t len =
            text.data[at] == '"' ? BG_MIN(bg_json_string_end(text, at) + 1, text.len) - at : 1;
        size_t quotes = 0;
        for (size_t i = 0; i < BG_COUNT(words); i++) {
            if (bg_str_starts_with(bg_str_from(text, at), bg_str_c(words[i]))) {
                len = strlen(words[i]);
                quotes = 1;
            }
        }
        bg_buf_append(out, "\"", quotes);
        bg_buf_append(out, text.data + at, len);
        bg_buf_append(out, "\"", quotes);
        found |= quotes > 0;
        at += len;
    }
    return found;
}

static bergy_status parse_record(struct bg_converter *converter, struct bg_str text,
                                 const struct bg_json **out, bergy_error *err)
{
    bg_arena_reset(&converter->arena);
    bergy_status rc = bg_json_parse(text, &converter->arena, out, err);
    converter->scratch.len = 0;
    if (rc == BERGY_CORRUPT && quote_non_finite(text, &converter->scratch)) {
        rc = bg_buf_status(&converter->scratch, err);
        if (rc == BERGY_OK) {
            rc = bg_json_parse(bg_buf_view(&converter->scratch), &converter->arena, out, err);
        }
    }
    if (rc == BERGY_OK && (*out)->kind == BG_JSON_OBJECT) {
        return BERGY_OK;
    }
    if (rc != BERGY_OK && rc != BERGY_CORRUPT) {
        return rc;
    }
    if (rc == BERGY_OK) {
        bg_error_set(err, BERGY_INVALID, "a row must be a JSON object");
    }
    struct bg_str line = bg_str_trim(bg_str_of(text.data, bg_skip_line(text, 0)));
    struct bg_str shown = bg_utf8_truncate(line, SHOWN_CHARACTERS);
    bg_error_append(err, ", in %.*s%s", BG_STR_ARG(shown),
                    shown.len < bg_str_trim(text).len ? "…" : "");
    return BERGY_INVALID;
}

static bool lies_between_records(uint8_t byte, enum framing framing)
{
    return bg_is_space(byte) || byte == RECORD_SEPARATOR ||
           (framing == IN_COLLECTION && byte == ',') ||
           (framing == IN_ARRAY && (byte == ',' || byte == '[' || byte == ']'));
}

static bergy_status check_crs(const struct json_parser *parser, const char *crs, bergy_error *err)
{
    if (parser->shape_type == NULL || crs[0] == '\0' || bg_crs_is(parser->shape_type, crs)) {
        return BERGY_OK;
    }
    bg_crs_refuse(crs, parser->shape_type, err);
    bg_error_append(err, ", or name its system with --crs");
    return BERGY_INVALID;
}

/* For the text from where a feature might have begun. */
static bergy_status end_collection(const struct json_parser *parser, struct bg_chunk *chunk,
                                   struct bg_str rest, bergy_error *err)
{
    struct bg_crs_name crs = { "" };
    bergy_status rc;

    if (rest.len == 0) {
        return chunk->is_last ? bg_fail(err, BERGY_INVALID,
                                        "the collection never closes: is the file cut short?")
                              : BERGY_OK;
    }
    BG_TRY(bg_features_read_tail(bg_str_from(rest, 1), &crs, err));
    BG_TRY(check_crs(parser, crs.text, err));
    chunk->stop = chunk->text.len;
done:
    return rc;
}

static bergy_status read_feature(const struct json_parser *parser, struct bg_arena *arena,
                                 const struct bg_json **record, bergy_error *err)
{
    const struct bg_json *feature = *record;
    struct bg_json *row = BG_ARENA_NEW(arena, struct bg_json);

    *record = row;
    return row != NULL ? bg_feature_as_row(feature, parser->options->shape_column, arena, row, err)
                       : bg_no_memory(err);
}

/* Reads the record from `*position` on, which is NULL at the end, and moves `stop` to its start. */
static bergy_status next_record(const struct json_parser *parser, struct bg_chunk *chunk,
                                size_t *position, const struct bg_json **out, bergy_error *err)
{
    struct bg_str text = bg_buf_view(&chunk->text);
    size_t start = *position;
    while (start < text.len && lies_between_records(text.data[start], parser->framing)) {
        start++;
    }
    *out = NULL;
    chunk->stop = *position = start;
    if (parser->framing == IN_COLLECTION && (start == text.len || text.data[start] == ']')) {
        return end_collection(parser, chunk, bg_str_from(text, start), err);
    }
    if (start == text.len) {
        bool is_open = parser->framing == IN_ARRAY && chunk->is_last &&
                       !bg_str_ends_with(bg_str_trim(text), bg_str_c("]"));
        return is_open
                   ? bg_fail(err, BERGY_INVALID, "the array never closes: is the file cut short?")
                   : BERGY_OK;
    }
    size_t end =
        parser->framing == BY_LINE ? bg_skip_line(text, start) : bg_json_object_end(text, start);
    *position = end != 0 ? end : text.len;
    bergy_status rc =
        parse_record(&chunk->converter, bg_str_of(text.data + start, *position - start), out, err);
    return rc == BERGY_OK && parser->has_features
               ? read_feature(parser, &chunk->converter.arena, out, err)
               : rc;
}

static bergy_status survey_record(const struct json_parser *parser, struct bg_json record,
                                  struct bg_profile *profile, struct bg_buf *scratch,
                                  bergy_error *err)
{
    struct bg_profile *shapes = NULL;
    bergy_status rc;

    record.count -= parser->has_features;
    BG_TRY(bg_profile_add_json(profile, &record, parser->options, scratch, err));
    if (parser->has_features) {
        BG_TRY(bg_profile_add_member(profile, record.members[record.count].key, &shapes, err));
        shapes->seen |= BG_SEEN_SHAPE;
    }
done:
    return rc;
}

static bergy_status survey(const struct bg_parser *base, struct bg_chunk *chunk,
                           struct bg_profile *profile, bergy_error *err)
{
    const struct json_parser *parser = (const struct json_parser *)base;
    const struct bg_json *record = NULL;
    size_t position = chunk->start;
    bergy_status rc;

    BG_TRY(next_record(parser, chunk, &position, &record, err));
    while (record != NULL) {
        BG_TRY(survey_record(parser, *record, profile, &chunk->converter.scratch, err));
        BG_TRY(next_record(parser, chunk, &position, &record, err));
    }
done:
    return rc;
}

static bergy_status convert(const struct bg_parser *base, struct bg_chunk *chunk, size_t max_rows,
                            struct bg_column *batch, bergy_error *err)
{
    const struct json_parser *parser = (const struct json_parser *)base;
    const struct bg_json *record = NULL;
    size_t position = chunk->start;
    bergy_status rc;

    BG_TRY(next_record(parser, chunk, &position, &record, err));
    while (record != NULL && batch->length < max_rows) {
        BG_TRY(bg_append_json(&chunk->converter, parser->columns, record, batch, err));
        BG_TRY(next_record(parser, chunk, &position, &record, err));
    }
done:
    return rc;
}

static bergy_status bind(struct bg_parser *base, const struct bg_binding *columns, bergy_error *err)
{
    struct json_parser *parser = (struct json_parser *)base;
    const struct bg_text_options *options = parser->options;

    parser->columns = columns;
    if (!parser->has_features) {
        return BERGY_OK;
    }
    size_t index = bg_names_find(&columns->names, bg_str_c(options->shape_column));
    if (index == BG_KEY_ABSENT || !bg_type_is_geo(columns->children[index].field->type)) {
        return bg_fail(err, BERGY_INVALID, "GeoJSON needs a geometry or geography column '%s'",
                       options->shape_column);
    }
    parser->shape_type = columns->children[index].field->type;
    const char *assumed = options->crs != NULL ? options->crs : BG_DEFAULT_CRS;
    return check_crs(parser, base->crs.text[0] != '\0' ? base->crs.text : assumed, err);
}

static void close_parser(struct bg_parser *base)
{
    bg_free(base);
}

/* Lines are quicker to find than braces, and confine a fault to its own record. */
static enum framing find_framing(struct bg_str head)
{
    head = bg_str_trim(head);
    if (head.len == 0 || head.data[0] != '{') {
        return head.len > 0 && head.data[0] == '[' ? IN_ARRAY : BY_LINE;
    }
    struct bg_str line = bg_str_trim(bg_str_of(head.data, bg_skip_line(head, 0)));
    return bg_json_object_end(line, 0) == line.len ? BY_LINE : BY_BRACES;
}

bergy_status bg_jsonl_open(struct bg_text_head *head, const struct bg_text_options *options,
                           struct bg_parser **out, bergy_error *err)
{
    struct json_parser *parser = BG_NEW(struct json_parser);
    if (parser == NULL) {
        return bg_no_memory(err);
    }
    parser->base =
        (struct bg_parser){ .hints = { .point_is_usual = true, .commas_are_lists = true },
                            .cut = cut,
                            .survey = survey,
                            .bind = bind,
                            .convert = convert,
                            .close = close_parser };
    parser->options = options;
    parser->framing = find_framing(head->text);
    *out = &parser->base;
    return BERGY_OK;
}

bergy_status bg_geojson_open(struct bg_text_head *head, const struct bg_text_options *options,
                             struct bg_parser **out, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_jsonl_open(head, options, out, err));
    struct json_parser *parser = (struct json_parser *)*out;
    parser->has_features = true;
    BG_TRY(bg_features_read_head(head->text, &head->stop, &parser->base.crs, err));
    if (head->stop > 0) {
        parser->framing = IN_COLLECTION;
    } else if (parser->framing == BY_LINE) {
        parser->framing = BY_BRACES;
    }
done:
    return rc;
}
