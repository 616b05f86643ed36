/* Sort orders (table spec, "Sorting" and Appendix C). */
#include "schema/spec.h"
#include "schema/term.h"

/* Reads a member that is one of two words, and says whether it is the second. */
static bergy_status get_choice(const struct bg_json *json, const char *key, const char *first,
                               const char *second, bool *out, bergy_error *err)
{
    const char *text = "";
    bergy_status rc = bg_json_get_text(json, key, BG_REQUIRED, &text, err);
    *out = bg_str_is_fold(bg_str_c(text), second);
    if (rc == BERGY_OK && !*out && !bg_str_is_fold(bg_str_c(text), first)) {
        return bg_fail(err, BERGY_CORRUPT, "\"%s\" must be %s or %s", key, first, second);
    }
    return rc;
}

bergy_status bg_sort_order_from_json(const struct bg_json *json, struct bg_arena *arena,
                                     struct bg_sort_order *out, bergy_error *err)
{
    const struct bg_json *list = NULL;
    bergy_status rc;

    *out = (struct bg_sort_order){ 0 };
    BG_TRY(bg_json_get_i32(json, "order-id", BG_REQUIRED, &out->id, err));
    BG_TRY(bg_json_get_kind(json, "fields", BG_REQUIRED, BG_JSON_ARRAY, &list, err));
    struct bg_sort_field *fields = BG_ARENA_ARRAY(arena, struct bg_sort_field, list->count);
    BG_TRY(bg_allocated(fields, err));
    for (size_t i = 0; i < list->count; i++) {
        struct bg_sort_field *field = &fields[i];
        field->json = &list->items[i];
        BG_TRY(bg_term_from_json(field->json, &field->source_id, &field->transform, err));
        BG_TRY(get_choice(field->json, "direction", "asc", "desc", &field->descending, err));
        BG_TRY(get_choice(field->json, "null-order", "nulls-first", "nulls-last",
                          &field->nulls_last, err));
    }
    out->fields = fields;
    out->field_count = list->count;
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "sort order");
    }
    return rc;
}

void bg_sort_order_to_json(struct bg_buf *out, const char *key, const struct bg_sort_order *order)
{
    static const char *const own_keys[] = { "direction", "null-order" };
    bg_json_begin_object(out, key);
    bg_json_put_int(out, "order-id", order->id);
    bg_json_begin_array(out, "fields");
    for (size_t i = 0; i < order->field_count; i++) {
        const struct bg_sort_field *field = &order->fields[i];
        bg_json_begin_object(out, NULL);
        bg_term_to_json(out, field->source_id, field->transform, field->json, own_keys);
        bg_json_put_text(out, "direction", field->descending ? "desc" : "asc");
        bg_json_put_text(out, "null-order", field->nulls_last ? "nulls-last" : "nulls-first");
        bg_json_end_object(out);
    }
    bg_json_end_array(out);
    bg_json_end_object(out);
}

/* Unless the text says otherwise, null is the smallest value, as in the Java library. */
static bergy_status take_field(struct bg_words *words, const bergy_schema *schema,
                               struct bg_sort_field *field, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_term_parse(words, schema, &field->source_id, &field->transform, err));
    field->descending =
        !bg_words_accept_keyword(words, "asc") && bg_words_accept_keyword(words, "desc");
    field->nulls_last = field->descending;
    if (bg_words_accept_keyword(words, "nulls")) {
        field->nulls_last = bg_words_accept_keyword(words, "last");
        if (!field->nulls_last && !bg_words_accept_keyword(words, "first")) {
            return bg_words_expected(words, "FIRST or LAST", err);
        }
    }
done:
    return rc;
}

bergy_status bg_sort_order_parse(const char *text, const bergy_schema *schema,
                                 struct bg_arena *arena, struct bg_sort_order *out,
                                 bergy_error *err)
{
    struct bg_words words = { bg_cursor_of(bg_str_c(text)), arena };
    struct bg_buf fields = { 0 };
    bergy_status rc;

    *out = (struct bg_sort_order){ .id = !bg_words_at_end(&words) };
    for (; !bg_words_at_end(&words); out->field_count++) {
        struct bg_sort_field field = { 0 };
        BG_TRY(out->field_count > 0 ? bg_words_expect(&words, ',', err) : BERGY_OK);
        BG_TRY(take_field(&words, schema, &field, err));
        bg_buf_append(&fields, &field, sizeof field);
    }
    out->fields = bg_arena_take(arena, &fields);
    BG_TRY(bg_allocated(out->fields, err));
    BG_TRY(bg_sort_order_validate(out, schema, err));
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot sort by '%.200s'", text);
    }
    bg_buf_dispose(&fields);
    return rc;
}

void bg_sort_order_format(struct bg_buf *out, const struct bg_sort_order *order,
                          const bergy_schema *schema)
{
    for (size_t i = 0; i < order->field_count; i++) {
        const struct bg_sort_field *field = &order->fields[i];
        bg_buf_append_text(out, i > 0 ? ", " : "");
        bg_term_format(out, schema, field->source_id, field->transform);
        bg_buf_append_text(out, field->descending ? " desc" : "");
        if (field->nulls_last != field->descending) {
            bg_buf_append_text(out, field->nulls_last ? " nulls last" : " nulls first");
        }
    }
}

bergy_status bg_sort_order_validate(const struct bg_sort_order *order, const bergy_schema *schema,
                                    bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; rc == BERGY_OK && i < order->field_count; i++) {
        rc = bg_term_validate(schema, order->fields[i].source_id, order->fields[i].transform, err);
    }
    return rc;
}

bool bg_sort_order_same(const struct bg_sort_order *a, const struct bg_sort_order *b)
{
    bool same = a->field_count == b->field_count;
    for (size_t i = 0; same && i < a->field_count; i++) {
        const struct bg_sort_field *x = &a->fields[i];
        const struct bg_sort_field *y = &b->fields[i];
        same =
            x->descending == y->descending && x->nulls_last == y->nulls_last &&
            bg_term_same(x->source_id, x->transform, x->json, y->source_id, y->transform, y->json);
    }
    return same;
}
