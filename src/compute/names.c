/* Finding the column that a name means, and giving literals their types. */
#include "compute/names.h"

#include "base/calendar.h"
#include "base/number.h"
#include "compute/types.h"
#include "expr/merge_copy.h"
#include "schema/metadata_columns.h"

#define VALUE_WORDS "null true false inf infinity current_date current_timestamp"

static const char *const RELATION_NAMES[] = { "table", "input" };

static bool find_metadata(const struct bg_names *names, const char *name, struct bg_reference *out)
{
    const struct bg_type *partition = names->partition_type;
    size_t len = strcspn(name, ".");
    int32_t id = bg_metadata_column_id(bg_str_of(name, len), names->ignore_case);

    if (partition == NULL || id == BG_NO_FIELD_ID || (name[len] != '\0' && id != BG_ID_PARTITION)) {
        return false;
    }
    *out = (struct bg_reference){ BG_REFERENCE_METADATA, BG_TABLE, bg_metadata_column(id),
                                  name[len] != '\0' };
    if (!out->is_in_partition) {
        out->field.type =
            id == BG_ID_PARTITION && partition->field_count > 0 ? partition : out->field.type;
        return true;
    }
    const char *inner = name + len + 1;
    const bergy_field *field =
        bg_type_child_by_name(partition, bg_str_c(inner), names->ignore_case);
    out->field = field != NULL ? *field : (bergy_field){ .name = inner, .type = partition };
    return field != NULL || bg_type_is_unknown(partition);
}

static bool find_in(const struct bg_names *names, enum bg_relation relation, const char *name,
                    bool ignore_case, struct bg_reference *out)
{
    const bergy_field *field = bergy_schema_find(names->schemas[relation], name, ignore_case);
    if (field != NULL) {
        *out = (struct bg_reference){ BG_REFERENCE_FIELD, relation, *field, false };
    }
    return field != NULL;
}

static bool find_qualified(const struct bg_names *names, const char *name, struct bg_reference *out)
{
    for (enum bg_relation relation = BG_TABLE; relation < BG_RELATION_COUNT; relation++) {
        const char *rest = bg_after_alias(name, names->aliases[relation]);
        /* A header's case never matters in a load, so it must not in `s.op` either. */
        bool ignore_case = names->ignore_case || relation == BG_INPUT;
        if (rest != NULL && names->schemas[relation] != NULL &&
            (find_in(names, relation, rest, ignore_case, out) ||
             (relation == BG_TABLE && find_metadata(names, rest, out)))) {
            return true;
        }
    }
    return false;
}

static void describe_absence(const struct bg_names *names, const bergy_expr *expr, bergy_error *err)
{
    const char *name = expr->column;
    const bergy_schema *schema = names->schemas[names->schemas[BG_TABLE] == NULL];
    const bergy_field *field;

    for (enum bg_relation relation = BG_TABLE; relation < BG_RELATION_COUNT; relation++) {
        const char *rest = bg_after_alias(name, names->aliases[relation]);
        if (rest != NULL && names->schemas[relation] == NULL) {
            bg_error_set(err, BERGY_INVALID,
                         "this clause cannot see '%.200s', since it has no row of the %s", name,
                         RELATION_NAMES[relation]);
            return;
        }
        if (rest != NULL && bg_schema_lookup(names->schemas[relation], rest, names->ignore_case,
                                             &field, err) != BERGY_OK) {
            bg_error_prefix(err, "in the %s", RELATION_NAMES[relation]);
            return;
        }
    }
    if (schema == NULL ||
        bg_schema_lookup(schema, name, names->ignore_case, &field, err) == BERGY_OK) {
        bg_error_set(err, BERGY_INVALID, "there is no column '%.200s'", name);
    }
    if (expr->form == BG_FORM_COLUMN && strchr(name, '.') == NULL) {
        bg_error_append(err, " (text goes in single quotes)");
    }
}

static bergy_status refuse_ambiguous(const struct bg_names *names, const char *name,
                                     bergy_error *err)
{
    bg_error_set(err, BERGY_INVALID,
                 "'%.200s' is ambiguous, since the table and the input both have it", name);
    if (names->aliases[BG_TABLE] != NULL && names->aliases[BG_INPUT] != NULL) {
        bg_error_append(err, "; write %s.%.200s or %s.%.200s", names->aliases[BG_TABLE], name,
                        names->aliases[BG_INPUT], name);
    }
    return BERGY_INVALID;
}

bergy_status bg_resolve(const struct bg_names *names, const bergy_expr *expr,
                        struct bg_reference *out, bergy_error *err)
{
    const char *name = expr->column;

    if (find_qualified(names, name, out)) {
        return BERGY_OK;
    }
    bool is_in_table = find_in(names, BG_TABLE, name, names->ignore_case, out);
    if (find_in(names, BG_INPUT, name, names->ignore_case, out)) {
        return is_in_table ? refuse_ambiguous(names, name, err) : BERGY_OK;
    }
    if (is_in_table || (names->schemas[BG_TABLE] != NULL && find_metadata(names, name, out))) {
        return BERGY_OK;
    }
    if (expr->is_bare && bg_has_word(VALUE_WORDS, bg_str_c(name))) {
        *out = (struct bg_reference){ .kind = BG_REFERENCE_WORD };
        return BERGY_OK;
    }
    describe_absence(names, expr, err);
    return BERGY_INVALID;
}

/* The value of one of VALUE_WORDS, or of now(). Returns its type. */
static const struct bg_type *word_value(const struct bg_names *names, const bergy_expr *expr,
                                        struct bg_value *out)
{
    struct bg_str word = bg_str_c(expr->column != NULL ? expr->column : "current_timestamp");
    *out = (struct bg_value){ .i = names->now_us };
    if (bg_str_is_fold(word, "current_timestamp")) {
        return bg_type_of(BERGY_KIND_TIMESTAMPTZ);
    }
    if (bg_str_is_fold(word, "current_date")) {
        out->i = bg_floor_div(names->now_us, BG_SECONDS_PER_DAY * BG_MICROS);
        return bg_type_of(BERGY_KIND_DATE);
    }
    if (bg_has_word("true false", word)) {
        out->i = bg_str_is_fold(word, "true");
        return bg_type_of(BERGY_KIND_BOOLEAN);
    }
    *out = (struct bg_value){ .is_null = bg_str_is_fold(word, "null"), .f = __builtin_inf() };
    return bg_type_of(out->is_null ? BERGY_KIND_UNKNOWN : BERGY_KIND_DOUBLE);
}

bergy_status bg_bind_name(const struct bg_builder *b, const struct bg_names *names,
                          const bergy_expr *expr, const struct bg_formula **out)
{
    struct bg_reference found = { .kind = BG_REFERENCE_WORD };
    struct bg_value value;
    bergy_status rc = expr->column != NULL ? bg_resolve(names, expr, &found, b->err) : BERGY_OK;

    if (rc != BERGY_OK) {
        return rc;
    }
    if (found.kind == BG_REFERENCE_WORD) {
        const struct bg_type *type = word_value(names, expr, &value);
        return bg_formula_constant(b, type, value, out);
    }
    if (found.kind == BG_REFERENCE_FIELD &&
        bg_schema_entry(names->schemas[found.relation], found.field.id)->repeated) {
        return bg_fail(b->err, BERGY_INVALID, "'%.200s' lies inside a list or a map", expr->column);
    }
    struct bg_formula node = {
        .step = BG_STEP_COLUMN,
        .type = found.field.type,
        .relation = found.relation,
        .field_id = found.is_in_partition ? BG_ID_PARTITION : found.field.id,
        .partition_field_id = found.is_in_partition ? found.field.id : BG_NO_FIELD_ID,
    };
    return bg_formula_new(b, node, out);
}

/* A number with an exponent, or with too many digits for a decimal, is a double. */
static const struct bg_type *number_type(struct bg_str text, struct bg_arena *arena)
{
    int32_t digits = 0;
    int32_t scale = 0;
    bool has_point = false;
    int64_t whole;

    if (bg_parse_int(text, &whole)) {
        return bg_type_of(whole >= -INT32_MAX && whole <= INT32_MAX ? BERGY_KIND_INT
                                                                    : BERGY_KIND_LONG);
    }
    for (size_t i = 0; i < text.len; i++) {
        digits += bg_is_digit(text.data[i]);
        scale += has_point;
        has_point |= text.data[i] == '.';
        if (bg_is_alpha(text.data[i]) || digits > BG_MAX_DECIMAL_DIGITS) {
            return bg_type_of(BERGY_KIND_DOUBLE);
        }
    }
    return bg_type_decimal(arena, has_point ? digits : BG_MAX_DECIMAL_DIGITS, scale);
}

static const struct bg_type *literal_type(const struct bg_literal *literal, struct bg_arena *arena)
{
    static const bergy_kind kinds[] = {
        [BG_LITERAL_BOOL] = BERGY_KIND_BOOLEAN, [BG_LITERAL_STRING] = BERGY_KIND_STRING,
        [BG_LITERAL_BYTES] = BERGY_KIND_BINARY, [BG_LITERAL_DATE] = BERGY_KIND_DATE,
        [BG_LITERAL_TIME] = BERGY_KIND_TIME,
    };
    struct bg_moment moment = { 0 };

    if (literal->kind == BG_LITERAL_NUMBER) {
        return number_type(literal->text, arena);
    }
    if (literal->kind != BG_LITERAL_TIMESTAMP) {
        return bg_type_of(kinds[literal->kind]);
    }
    bool has_zone = bg_parse_moment(literal->text, &moment) && moment.has_zone;
    return bg_type_timestamp(has_zone || literal->is_zoned, moment.nanos_of_day % 1000 != 0);
}

bergy_status bg_bind_literal(const struct bg_builder *b, const struct bg_literal *literal,
                             const struct bg_formula **out)
{
    struct bg_formula node = { .step = BG_STEP_CONSTANT,
                               .type = literal_type(literal, b->arena),
                               .value.s = literal->text,
                               .is_text_literal = literal->kind == BG_LITERAL_STRING };
    bergy_status rc;

    BG_TRY(bg_allocated(node.type, b->err));
    BG_TRY(node.type->rep == BG_REP_BYTES
               ? bg_value_keep(node.type, &node.value, b->arena, b->err)
               : bg_value_parse(node.type, literal->text, b->arena, &node.value, b->err));
    BG_TRY(bg_formula_new(b, node, out));
done:
    return rc;
}

struct exact_speller {
    struct bg_speller speller;
    const struct bg_names *names;
    bool has_failed;
};

static void spell_word(const struct bg_names *names, const bergy_expr *expr, struct bg_buf *out)
{
    struct bg_value value;
    const struct bg_type *type = word_value(names, expr, &value);
    if (value.is_null) {
        bg_buf_append_text(out, "(NULL)");
        return;
    }
    bg_buf_append_text(out, "CAST('");
    bg_value_format(out, type, &value);
    bg_buf_printf(out, "' AS %s)", bg_kind_name(type->kind));
}

static void spell_name(struct bg_speller *speller, const bergy_expr *expr, struct bg_buf *out)
{
    struct exact_speller *self = (struct exact_speller *)speller;
    const bergy_schema *schema = self->names->schemas[BG_TABLE];
    struct bg_reference found = { .kind = BG_REFERENCE_WORD };
    struct bg_buf name = { 0 };

    self->has_failed |=
        expr->column != NULL && bg_resolve(self->names, expr, &found, NULL) != BERGY_OK;
    if (found.kind == BG_REFERENCE_WORD) {
        spell_word(self->names, expr, out);
        return;
    }
    if (found.kind == BG_REFERENCE_FIELD) {
        bg_schema_format_name(&name, schema, found.field.id);
    } else {
        bg_buf_printf(&name, "%s%s", found.is_in_partition ? "_partition." : "", found.field.name);
    }
    const bergy_field *again = bergy_schema_find(schema, bg_buf_text(&name), false);
    self->has_failed |= found.kind == BG_REFERENCE_FIELD
                            ? again == NULL || again->id != found.field.id
                            : again != NULL;
    bg_format_column(out, bg_buf_text(&name));
    bg_buf_dispose_into(&name, out);
}

bergy_status bg_spell_exactly(const struct bg_builder *b, const struct bg_names *names,
                              const bergy_expr *expr, const char **out)
{
    struct exact_speller speller = { { spell_name }, names, false };
    struct bg_buf text = { 0 };
    bergy_status rc;

    BG_TRY(bg_expr_format_with(&text, expr, &speller.speller, b->err));
    const char *kept = bg_arena_take(b->arena, &text);
    BG_TRY(bg_allocated(kept, b->err));
    *out = speller.has_failed ? NULL : kept;
done:
    bg_buf_dispose(&text);
    return rc;
}
