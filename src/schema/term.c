/* Transforms of columns, as text and as JSON. */
#include "schema/term.h"

#include "schema/type_text.h"

static bergy_status find_transform(const char *name, enum bg_transform_kind *kind, bergy_error *err)
{
    struct bg_str word = bg_str_c(name);
    /* Spark spells the time transforms in the plural. */
    word.len -= word.len > 0 && bg_to_lower(word.data[word.len - 1]) == 's';
    for (*kind = BG_IDENTITY; *kind < BG_UNKNOWN_TRANSFORM; (*kind)++) {
        if (bg_str_is_fold(word, bg_transform_name(*kind))) {
            return BERGY_OK;
        }
    }
    return bg_fail(err, BERGY_INVALID,
                   "there is no transform '%s'; use year, month, day, hour, bucket or truncate",
                   name);
}

static bergy_status take_parameter(struct bg_words *words, struct bg_transform *transform,
                                   bergy_error *err)
{
    return bg_words_number(words, transform->kind == BG_BUCKET ? "a number of buckets" : "a width",
                           1, INT32_MAX, &transform->parameter, err);
}

/* Reads on from the transform's name, and replaces `*name` by the column's. */
static bergy_status take_call(struct bg_words *words, const char **name,
                              struct bg_transform *transform, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(find_transform(*name, &transform->kind, err));
    bool takes_parameter = bg_transform_has_parameter(transform->kind);
    if (takes_parameter && bg_words_accept(words, '[')) {
        BG_TRY(take_parameter(words, transform, err));
        BG_TRY(bg_words_expect(words, ']', err));
    }
    BG_TRY(bg_words_expect(words, '(', err));
    bg_cursor_skip_space(&words->cursor);
    if (takes_parameter && transform->parameter == 0 &&
        bg_is_digit(bg_cursor_peek(&words->cursor))) {
        BG_TRY(take_parameter(words, transform, err));
        BG_TRY(bg_words_expect(words, ',', err));
    }
    BG_TRY(bg_words_name(words, true, name, err));
    if (takes_parameter && transform->parameter == 0) {
        bg_words_accept(words, ',');
        BG_TRY(take_parameter(words, transform, err));
    }
    BG_TRY(bg_words_expect(words, ')', err));
done:
    return rc;
}

bergy_status bg_term_parse(struct bg_words *words, const bergy_schema *schema, int32_t *source_id,
                           struct bg_transform *transform, bergy_error *err)
{
    const bergy_field *source = NULL;
    const char *name = NULL;
    bergy_status rc;

    *transform = (struct bg_transform){ .kind = BG_IDENTITY };
    BG_TRY(bg_words_name(words, true, &name, err));
    bg_cursor_skip_space(&words->cursor);
    if (bg_cursor_peek(&words->cursor) == '(' || bg_cursor_peek(&words->cursor) == '[') {
        BG_TRY(take_call(words, &name, transform, err));
    }
    BG_TRY(bg_schema_lookup(schema, name, true, &source, err));
    *source_id = source->id;
    transform->text = bg_transform_name(transform->kind);
    if (transform->parameter > 0) {
        transform->text =
            bg_arena_printf(words->arena, "%s[%d]", transform->text, transform->parameter);
        BG_TRY(bg_allocated(transform->text, err));
    }
done:
    return rc;
}

void bg_term_format(struct bg_buf *out, const bergy_schema *schema, int32_t source_id,
                    struct bg_transform transform)
{
    struct bg_buf name = { 0 };
    if (transform.parameter > 0) {
        bg_buf_printf(out, "%s(%d, ", bg_transform_name(transform.kind), transform.parameter);
    } else if (transform.kind != BG_IDENTITY) {
        bg_buf_printf(out, "%s(", transform.text);
    }
    if (source_id == BG_NO_FIELD_ID) {
        bg_buf_append_text(out, "...");
    } else {
        bg_schema_format_name(&name, schema, source_id);
        bg_words_append_name(out, bg_buf_text(&name), true);
    }
    bg_buf_append_text(out, transform.kind != BG_IDENTITY ? ")" : "");
    bg_buf_dispose_into(&name, out);
}

bergy_status bg_term_validate(const bergy_schema *schema, int32_t source_id,
                              struct bg_transform transform, bergy_error *err)
{
    const struct bg_schema_entry *source = bg_schema_entry(schema, source_id);
    if (transform.kind >= BG_VOID) {
        return BERGY_OK;
    }
    if (source == NULL) {
        return bg_fail(err, BERGY_INVALID, "the source of %s, column id %d, is not in the schema",
                       transform.text, source_id);
    }
    if (source->repeated) {
        return bg_fail(err, BERGY_INVALID, "'%s' is inside a list or a map", source->field->name);
    }
    if (!bg_transform_accepts(transform, source->field->type)) {
        return bg_fail(err, BERGY_INVALID, "%s does not apply to '%s', whose type is %s",
                       transform.text, source->field->name,
                       bg_type_label(source->field->type).text);
    }
    return BERGY_OK;
}

bergy_status bg_term_from_json(const struct bg_json *json, int32_t *source_id,
                               struct bg_transform *transform, bergy_error *err)
{
    const struct bg_json *sources = NULL;
    const char *text = "";
    int64_t only = BG_NO_FIELD_ID;
    bergy_status rc;

    BG_TRY(bg_json_get_text(json, "transform", BG_REQUIRED, &text, err));
    BG_TRY(bg_json_get_kind(json, "source-ids", BG_OPTIONAL, BG_JSON_ARRAY, &sources, err));
    *transform = bg_transform_parse(text);
    if (sources == NULL) {
        return bg_json_get_i32(json, "source-id", BG_REQUIRED, source_id, err);
    }
    if (sources->count > 1) {
        *transform = (struct bg_transform){ BG_UNKNOWN_TRANSFORM, 0, text };
    } else if (sources->count == 0 || !bg_json_to_int(sources->items, &only) ||
               only != (int32_t)only) {
        return bg_fail(err, BERGY_CORRUPT, "\"source-ids\" must list field ids");
    }
    *source_id = (int32_t)only;
done:
    return rc;
}

void bg_term_to_json(struct bg_buf *out, int32_t source_id, struct bg_transform transform,
                     const struct bg_json *original, const char *const own_keys[2])
{
    bool one_source = source_id != BG_NO_FIELD_ID;
    bg_json_put_text(out, "transform", transform.text);
    if (one_source) {
        bg_json_put_int(out, "source-id", source_id);
    }
    for (size_t i = 0; original != NULL && i < original->count; i++) {
        struct bg_str key = original->members[i].key;
        bool written =
            bg_str_is(key, "transform") || bg_str_is(key, own_keys[0]) ||
            bg_str_is(key, own_keys[1]) ||
            (one_source && (bg_str_is(key, "source-id") || bg_str_is(key, "source-ids")));
        if (!written) {
            bg_json_put_key(out, key);
            bg_json_put(out, NULL, &original->members[i].value);
        }
    }
}

bool bg_term_same(int32_t source_a, struct bg_transform a, const struct bg_json *json_a,
                  int32_t source_b, struct bg_transform b, const struct bg_json *json_b)
{
    return source_a == source_b && bg_transform_equal(a, b) &&
           (source_a != BG_NO_FIELD_ID ||
            bg_json_equal(bg_json_get(json_a, "source-ids"), bg_json_get(json_b, "source-ids")));
}
