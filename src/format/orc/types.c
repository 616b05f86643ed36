/* Building the tree from the footer's list of types, which is in depth-first order. */
#include "format/orc/types.h"

#include "base/number.h"
#include "base/utf8.h"
#include "encoding/protobuf.h"

#define MAX_TYPES 1000000
#define MAX_PRECISION 38
#define UNSTATED_SCALE 10 /* What the Java library gives a decimal of Hive 0.11. */

enum {
    FOOTER_TYPES = 4,
    FOOTER_STATISTICS = 7
};

enum {
    TYPE_KIND = 1,
    TYPE_SUBTYPES = 2,
    TYPE_FIELD_NAMES = 3,
    TYPE_PRECISION = 5,
    TYPE_SCALE = 6,
    TYPE_ATTRIBUTES = 7,
    TYPE_CRS = 8,
    TYPE_ALGORITHM = 9
};

struct parser {
    struct bg_cursor types, statistics; /* Each moves through the footer. */
    size_t total;
    struct bg_arena *arena;
    struct orc_types *out;
};

static bergy_status damaged(bergy_error *err)
{
    return bg_fail(err, BERGY_CORRUPT, "the types in its footer are damaged");
}

/* The next occurrence of the field. Its `data` is NULL if there is none. */
static struct bg_str next_bytes(struct bg_cursor *in, uint64_t number)
{
    for (struct bg_proto_field field; bg_proto_next(in, &field);) {
        if (field.number == number) {
            return field.bytes;
        }
    }
    return bg_str_of(NULL, 0);
}

static struct bg_str attribute(struct bg_str message, const char *key)
{
    struct bg_cursor in = bg_cursor_of(message);
    struct bg_str pair;

    while ((pair = next_bytes(&in, TYPE_ATTRIBUTES)).data != NULL) {
        if (bg_str_is(bg_proto_get(pair, 1).bytes, key)) {
            return bg_proto_get(pair, 2).bytes;
        }
    }
    return bg_str_c("");
}

/* An attribute that is a number from 0 on, or else -1. */
static int32_t number_attribute(struct bg_str message, const char *key)
{
    int64_t value;
    return bg_parse_int(attribute(message, key), &value) && value >= 0 && value <= INT32_MAX
               ? (int32_t)value
               : -1;
}

/* Spark stores a timestamp without a zone as its microseconds since 1970. */
static const struct bg_type *long_type(struct bg_str message)
{
    if (bg_str_is(attribute(message, "spark.sql.catalyst.type"), "timestamp_ntz")) {
        return bg_type_of(BERGY_KIND_TIMESTAMP);
    }
    return bg_type_of(bg_str_is(attribute(message, "iceberg.long-type"), "TIME") ? BERGY_KIND_TIME
                                                                                 : BERGY_KIND_LONG);
}

static const struct bg_type *binary_type(struct bg_str message, struct bg_arena *arena)
{
    struct bg_str meant = attribute(message, "iceberg.binary-type");
    int32_t length = number_attribute(message, "iceberg.length");

    if (bg_str_is(meant, "FIXED") && length > 0) {
        return bg_type_fixed(arena, length);
    }
    /* The attribute for a shape names no reference system, so such a column is only its WKB. */
    return bg_type_of(bg_str_is(meant, "UUID") ? BERGY_KIND_UUID : BERGY_KIND_BINARY);
}

static const struct bg_type *timestamp_type(struct bg_str message, bool is_instant)
{
    if (bg_str_is(attribute(message, "iceberg.timestamp-unit"), "NANOS")) {
        return bg_type_of(is_instant ? BERGY_KIND_TIMESTAMPTZ_NS : BERGY_KIND_TIMESTAMP_NS);
    }
    return bg_type_of(is_instant ? BERGY_KIND_TIMESTAMPTZ : BERGY_KIND_TIMESTAMP);
}

static const struct bg_type *shape_type(struct bg_str message, enum orc_kind kind,
                                        struct bg_arena *arena)
{
    static const char *const algorithms[] = { "", "vincenty", "thomas", "andoyer", "karney" };
    uint64_t algorithm = kind == ORC_GEOGRAPHY ? bg_proto_get(message, TYPE_ALGORITHM).value : 0;
    struct bg_str crs = bg_proto_get(message, TYPE_CRS).bytes;

    if (algorithm >= BG_COUNT(algorithms) || !bg_utf8_is_valid(crs)) {
        return bg_type_of(BERGY_KIND_BINARY);
    }
    return bg_type_geo(arena, kind == ORC_GEOGRAPHY ? BERGY_KIND_GEOGRAPHY : BERGY_KIND_GEOMETRY,
                       crs, bg_str_c(algorithms[algorithm]));
}

/* NULL when memory is short. */
static const struct bg_type *primitive_type(struct bg_str message, enum orc_kind kind,
                                            struct bg_arena *arena)
{
    static const bergy_kind plain[] = {
        [ORC_BOOLEAN] = BERGY_KIND_BOOLEAN, [ORC_BYTE] = BERGY_KIND_INT,
        [ORC_SHORT] = BERGY_KIND_INT,       [ORC_INT] = BERGY_KIND_INT,
        [ORC_FLOAT] = BERGY_KIND_FLOAT,     [ORC_DOUBLE] = BERGY_KIND_DOUBLE,
        [ORC_STRING] = BERGY_KIND_STRING,   [ORC_DATE] = BERGY_KIND_DATE,
        [ORC_VARCHAR] = BERGY_KIND_STRING,  [ORC_CHAR] = BERGY_KIND_STRING
    };
    switch (kind) {
    case ORC_LONG:
        return long_type(message);
    case ORC_BINARY:
        return binary_type(message, arena);
    case ORC_TIMESTAMP:
    case ORC_TIMESTAMP_INSTANT:
        return timestamp_type(message, kind == ORC_TIMESTAMP_INSTANT);
    case ORC_GEOMETRY:
    case ORC_GEOGRAPHY:
        return shape_type(message, kind, arena);
    default:
        return bg_type_of(plain[kind]);
    }
}

static bergy_status parse_decimal(struct bg_str message, struct orc_column *column,
                                  struct bg_arena *arena, bergy_error *err)
{
    uint64_t precision = bg_proto_get(message, TYPE_PRECISION).value;
    uint64_t scale = bg_proto_get(message, TYPE_SCALE).value;

    column->has_any_scale = precision == 0;
    if (precision > MAX_PRECISION || (precision > 0 && scale > precision)) {
        return damaged(err);
    }
    column->field->type = precision > 0 ? bg_type_decimal(arena, (int32_t)precision, (int32_t)scale)
                                        : bg_type_decimal(arena, MAX_PRECISION, UNSTATED_SCALE);
    return bg_allocated(column->field->type, err);
}

static bergy_status name_child(struct parser *parser, const struct orc_column *parent,
                               struct bg_cursor *names, bergy_field *out, bergy_error *err)
{
    bool is_first = out == parent->children[0].field;

    if (parent->kind != ORC_STRUCT) {
        out->name = parent->kind != ORC_MAP ? "element" : is_first ? "key" : "value";
        out->required = parent->kind == ORC_MAP && is_first;
        return BERGY_OK;
    }
    struct bg_str name = next_bytes(names, TYPE_FIELD_NAMES);
    if (name.data == NULL || !bg_utf8_is_valid(name) || memchr(name.data, 0, name.len) != NULL) {
        return damaged(err);
    }
    out->name = bg_arena_copy(parser->arena, name.data, name.len);
    return bg_allocated(out->name, err);
}

static bergy_status parse_column(struct parser *parser, struct orc_column *column, size_t depth,
                                 bergy_error *err);

static size_t count_subtypes(struct bg_str message)
{
    struct bg_proto_numbers subtypes = { .message = bg_cursor_of(message),
                                         .number = TYPE_SUBTYPES };
    size_t count = 0;
    for (uint64_t index; bg_proto_next_number(&subtypes, &index);) {
        count++;
    }
    return count;
}

static bergy_status parse_children(struct parser *parser, struct bg_str message,
                                   struct orc_column *column, size_t depth, bergy_error *err)
{
    struct bg_proto_numbers subtypes = { .message = bg_cursor_of(message),
                                         .number = TYPE_SUBTYPES };
    struct bg_cursor names = bg_cursor_of(message);
    size_t count = count_subtypes(message);
    bergy_status rc;

    if (count > parser->total - parser->out->count || (column->kind == ORC_LIST && count != 1) ||
        (column->kind == ORC_MAP && count != 2)) {
        return damaged(err);
    }
    bergy_field *fields = BG_ARENA_ARRAY(parser->arena, bergy_field, count);
    column->children = BG_ARENA_ARRAY(parser->arena, struct orc_column, count);
    BG_TRY(bg_allocated(fields != NULL ? column->children : NULL, err));
    for (uint64_t index; bg_proto_next_number(&subtypes, &index); column->child_count++) {
        struct orc_column *child = &column->children[column->child_count];
        *child = (struct orc_column){
            .is_repeated = column->is_repeated || column->kind != ORC_STRUCT,
            .field = &fields[column->child_count],
            .parent = column,
        };
        BG_TRY(index == parser->out->count ? BERGY_OK : damaged(err));
        BG_TRY(name_child(parser, column, &names, child->field, err));
        BG_TRY(parse_column(parser, child, depth + 1, err));
    }
    bergy_kind kind = column->kind == ORC_LIST  ? BERGY_KIND_LIST
                      : column->kind == ORC_MAP ? BERGY_KIND_MAP
                                                : BERGY_KIND_STRUCT;
    column->field->type = bg_type_nested(parser->arena, kind, fields, count);
    rc = bg_allocated(column->field->type, err);
done:
    return rc;
}

static bergy_status parse_column(struct parser *parser, struct orc_column *column, size_t depth,
                                 bergy_error *err)
{
    struct bg_str message = next_bytes(&parser->types, FOOTER_TYPES);
    uint64_t kind = bg_proto_get(message, TYPE_KIND).value;
    bergy_status rc;

    if (message.data == NULL || !bg_proto_is_whole(message)) {
        return damaged(err);
    }
    if (depth >= BG_MAX_TYPE_DEPTH) {
        return bg_fail(err, BERGY_LIMIT, "its types nest more than %d deep", BG_MAX_TYPE_DEPTH);
    }
    column->is_foreign = kind == ORC_UNION || kind > ORC_GEOGRAPHY;
    column->kind = column->is_foreign ? ORC_UNION : (enum orc_kind)kind;
    column->index = (uint32_t)parser->out->count++;
    column->stored_id = number_attribute(message, "iceberg.id");
    column->statistics = next_bytes(&parser->statistics, FOOTER_STATISTICS);
    column->field->id = (int32_t)column->index;
    column->field->required |= bg_str_is(attribute(message, "iceberg.required"), "true");
    parser->out->has_field_ids |= column->stored_id != BG_NO_FIELD_ID && depth > 0;
    if (column->kind == ORC_DECIMAL) {
        return parse_decimal(message, column, parser->arena, err);
    }
    if (column->kind < ORC_LIST || column->kind > ORC_UNION) {
        column->field->type = primitive_type(message, column->kind, parser->arena);
        return bg_allocated(column->field->type, err);
    }
    BG_TRY(parse_children(parser, message, column, depth, err));
    if (column->kind == ORC_STRUCT && depth > 0 &&
        bg_str_is(attribute(message, "iceberg.struct-type"), "VARIANT")) {
        column->field->type = bg_type_of(BERGY_KIND_VARIANT);
    }
done:
    return rc;
}

bergy_status orc_types_parse(struct bg_str footer, struct bg_arena *arena, struct orc_types *out,
                             bergy_error *err)
{
    struct parser parser = { bg_cursor_of(footer), bg_cursor_of(footer),
                             bg_proto_count(footer, FOOTER_TYPES), arena, out };
    bergy_field *field = BG_ARENA_NEW(arena, bergy_field);
    bergy_status rc;

    *out = (struct orc_types){ .root = BG_ARENA_NEW(arena, struct orc_column) };
    BG_TRY(bg_allocated(field != NULL ? out->root : NULL, err));
    if (parser.total > MAX_TYPES) {
        return bg_fail(err, BERGY_LIMIT, "it has more than 1,000,000 types");
    }
    field->name = "";
    out->root->field = field;
    BG_TRY(parse_column(&parser, out->root, 0, err));
    if (out->root->kind != ORC_STRUCT) {
        rc = bg_fail(err, BERGY_UNSUPPORTED, "its rows are single values, and have no columns");
    }
done:
    return rc;
}

const struct bg_type *orc_stored_type(const struct orc_column *column, struct bg_arena *arena)
{
    const struct bg_type *type = column->field->type;
    if (!bg_type_is_nested(type)) {
        return type;
    }
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, column->child_count);
    for (size_t i = 0; fields != NULL && i < column->child_count; i++) {
        fields[i] = *column->children[i].field;
        fields[i].id = column->children[i].stored_id;
        fields[i].type = orc_stored_type(&column->children[i], arena);
    }
    return fields != NULL ? bg_type_nested(arena, type->kind, fields, column->child_count) : NULL;
}

/* Hive's transactional tables store events, of which a later one may undo an earlier. */
static bool holds_events(const struct orc_column *root)
{
    static const char *const names[] = { "operation", "originalTransaction", "bucket",
                                         "rowId",     "currentTransaction",  "row" };
    bool is_same = root->child_count == BG_COUNT(names);
    for (size_t i = 0; is_same && i < BG_COUNT(names); i++) {
        is_same = bg_str_is_fold(bg_str_c(root->children[i].field->name), names[i]);
    }
    return is_same;
}

static bergy_status check_kinds(const struct orc_column *column, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    if (column->is_foreign) {
        rc =
            bg_fail(err, BERGY_UNSUPPORTED, "it is a union, or of another type that Iceberg lacks");
        orc_column_blame(column, err);
    }
    for (size_t i = 0; rc == BERGY_OK && i < column->child_count; i++) {
        rc = check_kinds(&column->children[i], err);
    }
    return rc;
}

bergy_status orc_types_check_whole(const struct orc_types *types, bergy_error *err)
{
    if (!types->has_field_ids && holds_events(types->root)) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "it belongs to a transactional Hive table, whose files also hold rows that "
                       "were deleted: have Hive copy that table into a plain one");
    }
    return check_kinds(types->root, err);
}

static void append_path(struct bg_buf *out, const struct orc_column *column)
{
    if (column->parent->parent != NULL) {
        append_path(out, column->parent);
        bg_buf_append_byte(out, '.');
    }
    bg_buf_append_text(out, column->field->name);
}

void orc_column_blame(const struct orc_column *column, bergy_error *err)
{
    struct bg_buf path = { 0 };
    if (column->parent != NULL) {
        append_path(&path, column);
        bg_error_prefix(err, "column %.200s", bg_buf_text(&path));
    }
    bg_buf_dispose(&path);
}
