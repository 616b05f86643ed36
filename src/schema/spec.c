/* Partition specs (table spec, "Partitioning" and Appendix C). */
#include "schema/spec.h"

#include "base/keyset.h"
#include "io/location.h"
#include "schema/term.h"

bergy_status bg_spec_from_json(const struct bg_json *json, struct bg_arena *arena,
                               struct bg_spec *out, bergy_error *err)
{
    const struct bg_json *list = json;
    bergy_status rc;

    *out = (struct bg_spec){ 0 };
    if (!bg_json_is(json, BG_JSON_ARRAY)) {
        BG_TRY(bg_json_get_i32(json, "spec-id", BG_OPTIONAL, &out->id, err));
        BG_TRY(bg_json_get_kind(json, "fields", BG_REQUIRED, BG_JSON_ARRAY, &list, err));
    }
    struct bg_partition_field *fields =
        BG_ARENA_ARRAY(arena, struct bg_partition_field, list->count);
    BG_TRY(bg_allocated(fields, err));
    for (size_t i = 0; i < list->count; i++) {
        struct bg_partition_field *field = &fields[i];
        field->json = &list->items[i];
        field->field_id = BG_FIRST_PARTITION_FIELD_ID + (int32_t)i;
        BG_TRY(bg_json_get_text(field->json, "name", BG_REQUIRED, &field->name, err));
        BG_TRY(bg_json_get_i32(field->json, "field-id", BG_OPTIONAL, &field->field_id, err));
        BG_TRY(bg_term_from_json(field->json, &field->source_id, &field->transform, err));
    }
    out->fields = fields;
    out->field_count = list->count;
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "partition spec");
    }
    return rc;
}

void bg_spec_fields_to_json(struct bg_buf *out, const char *key, const struct bg_spec *spec)
{
    static const char *const own_keys[] = { "name", "field-id" };
    bg_json_begin_array(out, key);
    for (size_t i = 0; i < spec->field_count; i++) {
        const struct bg_partition_field *field = &spec->fields[i];
        bg_json_begin_object(out, NULL);
        bg_json_put_text(out, "name", field->name);
        bg_term_to_json(out, field->source_id, field->transform, field->json, own_keys);
        bg_json_put_int(out, "field-id", field->field_id);
        bg_json_end_object(out);
    }
    bg_json_end_array(out);
}

void bg_spec_to_json(struct bg_buf *out, const char *key, const struct bg_spec *spec)
{
    bg_json_begin_object(out, key);
    bg_json_put_int(out, "spec-id", spec->id);
    bg_spec_fields_to_json(out, "fields", spec);
    bg_json_end_object(out);
}

void bg_partition_default_name(struct bg_buf *out, const struct bg_partition_field *field,
                               const bergy_schema *schema)
{
    static const char *const suffixes[] = { "",     "_bucket", "_trunc", "_year", "_month",
                                            "_day", "_hour",   "_null",  "" };
    bg_schema_format_name(out, schema, field->source_id);
    bg_buf_append_text(out, suffixes[field->transform.kind]);
}

static bergy_status take_field(struct bg_words *words, const bergy_schema *schema,
                               struct bg_partition_field *field, bergy_error *err)
{
    struct bg_buf name = { 0 };
    bergy_status rc = bg_term_parse(words, schema, &field->source_id, &field->transform, err);
    if (rc != BERGY_OK) {
        return rc;
    }
    if (bg_words_accept_keyword(words, "as")) {
        return bg_words_name(words, true, &field->name, err);
    }
    bg_partition_default_name(&name, field, schema);
    field->name = bg_arena_take(words->arena, &name);
    return bg_allocated(field->name, err);
}

bergy_status bg_spec_parse(const char *text, const bergy_schema *schema, struct bg_arena *arena,
                           struct bg_spec *out, bergy_error *err)
{
    struct bg_words words = { bg_cursor_of(bg_str_c(text)), arena };
    struct bg_buf fields = { 0 };
    bergy_status rc;

    *out = (struct bg_spec){ 0 };
    for (; !bg_words_at_end(&words); out->field_count++) {
        struct bg_partition_field field = { .field_id = BG_FIRST_PARTITION_FIELD_ID +
                                                        (int32_t)out->field_count };
        BG_TRY(out->field_count > 0 ? bg_words_expect(&words, ',', err) : BERGY_OK);
        BG_TRY(take_field(&words, schema, &field, err));
        bg_buf_append(&fields, &field, sizeof field);
    }
    out->fields = bg_arena_take(arena, &fields);
    BG_TRY(bg_allocated(out->fields, err));
    BG_TRY(bg_spec_validate(out, schema, err));
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot partition by '%.200s'", text);
    }
    bg_buf_dispose(&fields);
    return rc;
}

void bg_spec_format(struct bg_buf *out, const struct bg_spec *spec, const bergy_schema *schema)
{
    struct bg_buf usual = { 0 };
    for (size_t i = 0; i < spec->field_count; i++) {
        const struct bg_partition_field *field = &spec->fields[i];
        bg_buf_append_text(out, i > 0 ? ", " : "");
        bg_term_format(out, schema, field->source_id, field->transform);
        usual.len = 0;
        bg_partition_default_name(&usual, field, schema);
        if (strcmp(bg_buf_text(&usual), field->name) != 0) {
            bg_buf_append_text(out, " as ");
            bg_words_append_name(out, field->name, true);
        }
    }
    bg_buf_dispose_into(&usual, out);
}

static bergy_status check_name(const struct bg_partition_field *field, const bergy_schema *schema,
                               bergy_error *err)
{
    const bergy_field *column = bergy_schema_find(schema, field->name, false);
    bool may_share = field->transform.kind == BG_IDENTITY || field->transform.kind == BG_VOID;
    if (field->name[0] == '\0') {
        return bg_fail(err, BERGY_INVALID, "a partition field has no name");
    }
    if (column != NULL && !(may_share && column->id == field->source_id) &&
        field->transform.kind != BG_VOID) {
        return bg_fail(err, BERGY_INVALID,
                       "partition field '%s' has the name of a column; give it another with AS",
                       field->name);
    }
    return BERGY_OK;
}

bergy_status bg_spec_validate(const struct bg_spec *spec, const bergy_schema *schema,
                              bergy_error *err)
{
    struct bg_keyset names = { 0 };
    struct bg_keyset ids = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < spec->field_count; i++) {
        const struct bg_partition_field *field = &spec->fields[i];
        BG_TRY(bg_term_validate(schema, field->source_id, field->transform, err));
        BG_TRY(check_name(field, schema, err));
        BG_TRY(bg_keyset_add(&names, bg_str_c(field->name), NULL, err));
        BG_TRY(bg_keyset_add(&ids, bg_str_of(&field->field_id, sizeof field->field_id), NULL, err));
        if (names.count == i || ids.count == i) {
            BG_TRY(bg_fail(err, BERGY_INVALID, "partition field '%s' repeats another's %s",
                           field->name, names.count == i ? "name" : "id"));
        }
    }
done:
    bg_keyset_dispose(&names);
    bg_keyset_dispose(&ids);
    return rc;
}

bool bg_spec_same(const struct bg_spec *a, const struct bg_spec *b)
{
    bool same = a->field_count == b->field_count;
    for (size_t i = 0; same && i < a->field_count; i++) {
        const struct bg_partition_field *x = &a->fields[i];
        const struct bg_partition_field *y = &b->fields[i];
        same = strcmp(x->name, y->name) == 0 && bg_term_same(x->source_id, x->transform, x->json,
                                                             y->source_id, y->transform, y->json);
    }
    return same;
}

bool bg_spec_is_unpartitioned(const struct bg_spec *spec)
{
    for (size_t i = 0; i < spec->field_count; i++) {
        if (spec->fields[i].transform.kind != BG_VOID) {
            return false;
        }
    }
    return true;
}

static const struct bg_type *result_type(const struct bg_partition_field *field,
                                         const bergy_schema *const *schemas, size_t schema_count)
{
    const struct bg_type *source = bg_type_of(BERGY_KIND_UNKNOWN);
    for (size_t i = 0; i < schema_count; i++) {
        const struct bg_schema_entry *entry = bg_schema_entry(schemas[i], field->source_id);
        if (entry != NULL) {
            source = bg_type_is_primitive(entry->field->type) ? entry->field->type : source;
            break;
        }
    }
    return bg_transform_result(field->transform, source);
}

const struct bg_type *bg_spec_partition_type(const struct bg_spec *spec,
                                             const bergy_schema *const *schemas,
                                             size_t schema_count, struct bg_arena *arena)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, spec->field_count);
    if (fields == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < spec->field_count; i++) {
        fields[i].id = spec->fields[i].field_id;
        fields[i].name = spec->fields[i].name;
        fields[i].type = result_type(&spec->fields[i], schemas, schema_count);
    }
    return bg_type_nested(arena, BERGY_KIND_STRUCT, fields, spec->field_count);
}

void bg_spec_format_path(struct bg_buf *out, const struct bg_spec *spec,
                         const struct bg_type *partition_type, const struct bg_value *tuple)
{
    struct bg_buf value = { 0 };
    for (size_t i = 0; i < spec->field_count; i++) {
        value.len = 0;
        bg_transform_format(&value, spec->fields[i].transform, partition_type->fields[i].type,
                            &tuple[i]);
        bg_buf_append_text(out, i > 0 ? "/" : "");
        bg_location_append_escaped(out, bg_str_c(spec->fields[i].name));
        bg_buf_append_byte(out, '=');
        bg_location_append_escaped(out, bg_buf_view(&value));
    }
    bg_buf_dispose_into(&value, out);
}
