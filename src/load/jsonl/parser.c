/* Reading JSON: finding each record's text, which the JSON parser then reads whole. */
#include "load/jsonl/parser.h"

#include "base/alloc.h"
#include "base/hint.h"
#include "base/utf8.h"
#include "load/choice.h"
#include "load/jsonl/features.h"
#include "load/jsonl/framing.h"
#include "load/jsonl/records.h"
#include "load/text/append.h"
#include "load/text/lines.h"
#include "schema/crs.h"

#define SHOWN_CHARACTERS 50
#define RECORD_SEPARATOR 0x1E /* RFC 8142 puts it before each feature. */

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
    if (rc == BERGY_OK || text.data[0] != '{') {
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

/* `crs` is the one that the file names, or empty. */
static bergy_status check_crs(const struct json_parser *parser, const char *crs, bergy_error *err)
{
    const char *assumed = parser->options->crs != NULL ? parser->options->crs : BG_DEFAULT_CRS;
    crs = crs[0] != '\0' ? crs : assumed;
    if (parser->shape_type == NULL || bg_crs_is(parser->shape_type, crs)) {
        return BERGY_OK;
    }
    bg_crs_refuse(crs, parser->shape_type, err);
    bg_error_append(err, ", or name its system with %s", bg_hint(BG_HINT_CRS).text);
    return BERGY_INVALID;
}

/* Checks the end of a collection. `rest` is the text that follows its last record. */
static bergy_status end_collection(const struct json_parser *parser, struct bg_chunk *chunk,
                                   struct bg_str rest, bergy_error *err)
{
    const struct bg_json *document = NULL;
    bergy_status rc;

    if (rest.len == 0) {
        return chunk->is_last ? bg_fail(err, BERGY_INVALID,
                                        "the collection never closes: is the file cut short?")
                              : BERGY_OK;
    }
    BG_TRY(bg_records_parse_rest(bg_buf_view(&parser->before), rest, &chunk->converter.arena,
                                 &document, err));
    BG_TRY(bg_records_check_unique(
        document, parser->options->records != NULL ? parser->options->records : "features", err));
    if (parser->has_features) {
        BG_TRY(bg_features_read_crs(document, &chunk->crs, err));
        BG_TRY(check_crs(parser, chunk->crs.text, err));
    }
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

/* Keeps the members of `columns`, under their new names. A feature always keeps its shape. */
static bergy_status choose_members(const struct json_parser *parser, struct bg_arena *arena,
                                   const struct bg_json **record, bergy_error *err)
{
    size_t count = (*record)->count;
    struct bg_json_member *members = BG_ARENA_ARRAY(arena, struct bg_json_member, count + 1);
    struct bg_json *chosen = BG_ARENA_NEW(arena, struct bg_json);

    if (members == NULL || chosen == NULL) {
        return bg_no_memory(err);
    }
    *chosen = (struct bg_json){ .kind = BG_JSON_OBJECT, .members = members };
    for (size_t i = 0; i < count; i++) {
        struct bg_json_member member = (*record)->members[i];
        const char *name = bg_choice_take(parser->options->choice, member.key);
        bool is_shape = parser->has_features && i + 1 == count;
        member.key = name != NULL && !is_shape ? bg_str_c(name) : member.key;
        members[chosen->count] = member;
        chosen->count += name != NULL || is_shape;
    }
    *record = chosen;
    return BERGY_OK;
}

/* Moves `*start` to a record's first byte. False at the end of the text, or of a collection. */
static bool find_start(const struct json_parser *parser, struct bg_str text, size_t *start)
{
    const struct bg_str tombstone = bg_str_c("null");
    while (*start < text.len) {
        if (lies_between_records(text.data[*start], parser->framing)) {
            (*start)++;
        } else if (parser->options->skips_tombstones &&
                   bg_str_starts_with(bg_str_from(text, *start), tombstone)) {
            *start += tombstone.len;
        } else {
            break;
        }
    }
    return *start < text.len && (parser->framing != IN_COLLECTION || text.data[*start] != ']');
}

/* Where the record at `start` ends, or 0 if it does not end within the text. */
static size_t find_end(const struct json_parser *parser, struct bg_str text, size_t start)
{
    return parser->framing == BY_LINE ? bg_skip_line(text, start) : bg_json_object_end(text, start);
}

static bool find_record(const struct bg_parser *base, struct bg_str text, size_t *start,
                        size_t *end)
{
    const struct json_parser *parser = (const struct json_parser *)base;
    *end = find_start(parser, text, start) ? find_end(parser, text, *start) : 0;
    return *end != 0;
}

static bergy_status end_chunk(const struct json_parser *parser, struct bg_chunk *chunk,
                              bergy_error *err)
{
    struct bg_str text = bg_buf_view(&chunk->text);
    if (parser->framing == IN_COLLECTION) {
        return end_collection(parser, chunk, bg_str_from(text, chunk->stop), err);
    }
    bool is_open = parser->framing == IN_ARRAY && chunk->is_last &&
                   !bg_str_ends_with(bg_str_trim(text), bg_str_c("]"));
    return is_open ? bg_fail(err, BERGY_INVALID, "the array never closes: is the file cut short?")
                   : BERGY_OK;
}

/*
 * Reads the next record from `*position` on, and moves `chunk->stop` to its start. `*out` is NULL
 * if no record is left.
 */
static bergy_status next_record(const struct json_parser *parser, struct bg_chunk *chunk,
                                size_t *position, const struct bg_json **out, bergy_error *err)
{
    struct bg_arena *arena = &chunk->converter.arena;
    struct bg_str text = bg_buf_view(&chunk->text);
    bool has_record = find_start(parser, text, position);
    size_t start = chunk->stop = *position;
    bergy_status rc;

    *out = NULL;
    if (!has_record) {
        return end_chunk(parser, chunk, err);
    }
    size_t end = find_end(parser, text, start);
    *position = end != 0 ? end : text.len;
    BG_TRY(
        parse_record(&chunk->converter, bg_str_of(text.data + start, *position - start), out, err));
    BG_TRY(parser->has_features ? read_feature(parser, arena, out, err) : BERGY_OK);
    rc = parser->options->choice != NULL ? choose_members(parser, arena, out, err) : BERGY_OK;
done:
    return rc;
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
    struct bg_buf missing = { 0 };
    bergy_status rc;

    chunk->converter.missing = &missing;
    BG_TRY(next_record(parser, chunk, &position, &record, err));
    while (record != NULL && batch->length < max_rows) {
        missing.len = 0;
        BG_TRY(bg_append_json(&chunk->converter, parser->columns, record, batch, err));
        BG_TRY(parser->options->marks_missing ? bg_mark_missing(batch, &missing, 1, err)
                                              : BERGY_OK);
        BG_TRY(next_record(parser, chunk, &position, &record, err));
    }
done:
    chunk->converter.missing = NULL;
    bg_buf_dispose(&missing);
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
    /* A collection may still name its system after its features. */
    bool is_settled = base->crs.text[0] != '\0' || parser->framing != IN_COLLECTION;
    return is_settled ? check_crs(parser, base->crs.text, err) : BERGY_OK;
}

static void close_parser(struct bg_parser *base)
{
    bg_buf_dispose(&((struct json_parser *)base)->before);
    bg_free(base);
}

struct json_parser *json_parser_new(enum framing framing, const struct bg_text_options *options)
{
    struct json_parser *parser = BG_NEW(struct json_parser);
    if (parser != NULL) {
        parser->base =
            (struct bg_parser){ .hints = { .point_is_usual = true, .commas_are_lists = true },
                                .cut = cut,
                                .next_record = find_record,
                                .survey = survey,
                                .bind = bind,
                                .convert = convert,
                                .close = close_parser };
        parser->options = options;
        parser->framing = framing;
    }
    return parser;
}
