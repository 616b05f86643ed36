/* Reading TrinityLake's names for types, and their usual aliases. */
#include "schema/sql_type.h"

#include "schema/declared.h"

#define DEFAULT_PRECISION 6
#define MAX_PRECISION 9
#define MAX_SINGLE_BITS 24
#define MAX_DOUBLE_BITS 53

/* `kind` is the type where no length is given, if `sql` takes one. */
static const struct form {
    const char *name, *second_word;
    bergy_kind kind;
    enum bg_sql sql;
} forms[] = {
    { "int2", NULL, BERGY_KIND_INT, BG_SQL_INT2 },
    { "smallint", NULL, BERGY_KIND_INT, BG_SQL_INT2 },
    { "int4", NULL, BERGY_KIND_INT, BG_SQL_NONE },
    { "int8", NULL, BERGY_KIND_LONG, BG_SQL_NONE },
    { "float4", NULL, BERGY_KIND_FLOAT, BG_SQL_NONE },
    { "float8", NULL, BERGY_KIND_DOUBLE, BG_SQL_NONE },
    { "double", "precision", BERGY_KIND_DOUBLE, BG_SQL_NONE },
    { "character", "varying", BERGY_KIND_STRING, BG_SQL_VARCHAR },
    { "char", "varying", BERGY_KIND_STRING, BG_SQL_VARCHAR },
    { "varchar", NULL, BERGY_KIND_STRING, BG_SQL_VARCHAR },
    { "character", NULL, BERGY_KIND_STRING, BG_SQL_CHAR },
    { "char", NULL, BERGY_KIND_STRING, BG_SQL_CHAR },
    { "varbyte", NULL, BERGY_KIND_BINARY, BG_SQL_VARBYTE },
    { "varbinary", NULL, BERGY_KIND_BINARY, BG_SQL_VARBYTE },
    { "bytea", NULL, BERGY_KIND_BINARY, BG_SQL_NONE },
    { "time", NULL, BERGY_KIND_LONG, BG_SQL_TIME },
    { "timetz", NULL, BERGY_KIND_LONG, BG_SQL_TIMETZ },
    { "timestamp", NULL, BERGY_KIND_LONG, BG_SQL_TIMESTAMP },
    { "timestamptz", NULL, BERGY_KIND_LONG, BG_SQL_TIMESTAMPTZ },
};

void bg_sql_type_offer(struct bg_nearest *nearest)
{
    for (size_t i = 0; i < BG_COUNT(forms); i++) {
        bg_nearest_offer(nearest, forms[i].name);
    }
}

static const struct form *take_form(struct bg_words *words)
{
    for (const struct form *form = forms; form < forms + BG_COUNT(forms); form++) {
        struct bg_words ahead = *words;
        if (bg_words_accept_keyword(&ahead, form->name) &&
            (form->second_word == NULL || bg_words_accept_keyword(&ahead, form->second_word))) {
            *words = ahead;
            return form;
        }
    }
    return NULL;
}

/* Leaves `*size` alone if there are no brackets. */
static bergy_status take_size(struct bg_words *words, const char *what, int32_t min, int32_t max,
                              int32_t *size, bergy_error *err)
{
    if (!bg_words_accept(words, '(')) {
        return BERGY_OK;
    }
    bergy_status rc = bg_words_number(words, what, min, max, size, err);
    return rc == BERGY_OK ? bg_words_expect(words, ')', err) : rc;
}

static bergy_status take_zone(struct bg_words *words, enum bg_sql *sql, bergy_error *err)
{
    bool is_with = bg_words_accept_keyword(words, "with");
    if (!is_with && !bg_words_accept_keyword(words, "without")) {
        return BERGY_OK;
    }
    if (!bg_words_accept_keyword(words, "time") || !bg_words_accept_keyword(words, "zone")) {
        return bg_words_expected(words, "TIME ZONE", err);
    }
    if (is_with) {
        *sql = *sql == BG_SQL_TIME ? BG_SQL_TIMETZ : BG_SQL_TIMESTAMPTZ;
    }
    return BERGY_OK;
}

static bergy_status take_rest(struct bg_words *words, const struct form *form,
                              const struct bg_type **out, bergy_error *err)
{
    enum bg_sql sql = form->sql;
    int32_t size = sql == BG_SQL_CHAR;
    bergy_status rc = BERGY_OK;

    if (sql >= BG_SQL_TIME) {
        size = DEFAULT_PRECISION;
        BG_TRY(take_size(words, "a precision", 0, MAX_PRECISION, &size, err));
        BG_TRY(sql == BG_SQL_TIME || sql == BG_SQL_TIMESTAMP ? take_zone(words, &sql, err)
                                                             : BERGY_OK);
    } else if (sql >= BG_SQL_CHAR) {
        BG_TRY(take_size(words, "a length", 1, INT32_MAX, &size, err));
        sql = size > 0 ? sql : BG_SQL_NONE;
    }
    *out = sql == BG_SQL_NONE ? bg_type_of(form->kind) : bg_type_declared(words->arena, sql, size);
    BG_TRY(bg_allocated(*out, err));
done:
    return rc;
}

bergy_status bg_sql_type_take(struct bg_words *words, enum bg_dialect dialect,
                              const struct bg_type **out, bergy_error *err)
{
    *out = NULL;
    if (dialect == BG_DIALECT_SQL && bg_words_accept_keyword(words, "float")) {
        int32_t bits = MAX_DOUBLE_BITS;
        bergy_status rc = take_size(words, "a precision", 1, MAX_DOUBLE_BITS, &bits, err);
        *out = bg_type_of(bits <= MAX_SINGLE_BITS ? BERGY_KIND_FLOAT : BERGY_KIND_DOUBLE);
        return rc;
    }
    const struct form *form = dialect != BG_DIALECT_ICEBERG ? take_form(words) : NULL;
    return form != NULL ? take_rest(words, form, out, err) : BERGY_OK;
}
