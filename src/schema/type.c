/* Making, comparing and searching types. */
#include "schema/type.h"

#include <stdlib.h>

#include "base/number.h"
#include "schema/format_version.h"
#include "schema/projjson.h"

static const struct bg_type simple_types[BERGY_KIND_VARIANT + 1];

static const bergy_field variant_fields[] = {
    { BG_NO_FIELD_ID, true, "metadata", &simple_types[BERGY_KIND_BINARY], NULL, NULL, NULL },
    { BG_NO_FIELD_ID, true, "value", &simple_types[BERGY_KIND_BINARY], NULL, NULL, NULL },
};

#define SIMPLE(kind_, rep_, width_) [kind_] = { .kind = (kind_), .rep = (rep_), .width = (width_) }

static const struct bg_type simple_types[BERGY_KIND_VARIANT + 1] = {
    SIMPLE(BERGY_KIND_UNKNOWN, BG_REP_NONE, 0),
    SIMPLE(BERGY_KIND_BOOLEAN, BG_REP_BOOL, 0),
    SIMPLE(BERGY_KIND_INT, BG_REP_I32, 4),
    SIMPLE(BERGY_KIND_LONG, BG_REP_I64, 8),
    SIMPLE(BERGY_KIND_FLOAT, BG_REP_F32, 4),
    SIMPLE(BERGY_KIND_DOUBLE, BG_REP_F64, 8),
    SIMPLE(BERGY_KIND_DECIMAL, BG_REP_I128, 16),
    SIMPLE(BERGY_KIND_DATE, BG_REP_I32, 4),
    SIMPLE(BERGY_KIND_TIME, BG_REP_I64, 8),
    SIMPLE(BERGY_KIND_TIMESTAMP, BG_REP_I64, 8),
    SIMPLE(BERGY_KIND_TIMESTAMPTZ, BG_REP_I64, 8),
    SIMPLE(BERGY_KIND_TIMESTAMP_NS, BG_REP_I64, 8),
    SIMPLE(BERGY_KIND_TIMESTAMPTZ_NS, BG_REP_I64, 8),
    SIMPLE(BERGY_KIND_STRING, BG_REP_BYTES, 0),
    SIMPLE(BERGY_KIND_UUID, BG_REP_FIXED, 16),
    SIMPLE(BERGY_KIND_FIXED, BG_REP_FIXED, 0),
    SIMPLE(BERGY_KIND_BINARY, BG_REP_BYTES, 0),
    SIMPLE(BERGY_KIND_GEOMETRY, BG_REP_BYTES, 0),
    SIMPLE(BERGY_KIND_GEOGRAPHY, BG_REP_BYTES, 0),
    [BERGY_KIND_VARIANT] = { .kind = BERGY_KIND_VARIANT,
                             .rep = BG_REP_STRUCT,
                             .field_count = 2,
                             .fields = variant_fields },
};

const char *bg_kind_name(bergy_kind kind)
{
    static const char *const names[] = {
        "unknown",        "boolean", "int",    "long",      "float",       "double",
        "decimal",        "date",    "time",   "timestamp", "timestamptz", "timestamp_ns",
        "timestamptz_ns", "string",  "uuid",   "fixed",     "binary",      "geometry",
        "geography",      "variant", "struct", "list",      "map",
    };
    return names[kind];
}

const struct bg_type *bg_type_of(bergy_kind kind)
{
    return &simple_types[kind];
}

static const struct bg_type *keep(struct bg_arena *arena, struct bg_type type)
{
    return bg_arena_copy(arena, &type, sizeof type);
}

const struct bg_type *bg_type_decimal(struct bg_arena *arena, int32_t precision, int32_t scale)
{
    struct bg_type type = simple_types[BERGY_KIND_DECIMAL];
    type.precision = precision;
    type.scale = scale;
    return keep(arena, type);
}

const struct bg_type *bg_type_fixed(struct bg_arena *arena, int32_t length)
{
    struct bg_type type = simple_types[BERGY_KIND_FIXED];
    type.width = length;
    return keep(arena, type);
}

static bool keep_unless_default(struct bg_str text, const char *default_text,
                                struct bg_arena *arena, const char **out)
{
    if (text.len == 0 || bg_str_is_fold(text, default_text)) {
        return true;
    }
    *out = bg_arena_copy(arena, text.data, text.len);
    return *out != NULL;
}

const struct bg_type *bg_type_geo(struct bg_arena *arena, bergy_kind kind, struct bg_str crs,
                                  struct bg_str algorithm)
{
    struct bg_type type = simple_types[kind];
    bool kept = keep_unless_default(crs, "OGC:CRS84", arena, &type.crs) &&
                keep_unless_default(algorithm, "spherical", arena, &type.algorithm);
    if (kept && type.crs != NULL && type.crs[0] == '{') {
        type.crs_defined_name = bg_projjson_name(type.crs, arena);
        kept = type.crs_defined_name != NULL;
    }
    return kept ? keep(arena, type) : NULL;
}

const struct bg_type *bg_type_nested(struct bg_arena *arena, bergy_kind kind,
                                     const bergy_field *fields, size_t field_count)
{
    for (size_t i = 0; i < field_count; i++) {
        if (fields == NULL || fields[i].type == NULL || fields[i].name == NULL) {
            return NULL;
        }
    }
    enum bg_rep rep = kind == BERGY_KIND_LIST ? BG_REP_LIST : BG_REP_MAP;
    return keep(arena, (struct bg_type){ .kind = kind,
                                         .rep = kind == BERGY_KIND_STRUCT ? BG_REP_STRUCT : rep,
                                         .field_count = field_count,
                                         .fields = fields });
}

const struct bg_type *bg_type_duration(void)
{
    static const struct bg_type seconds = { .kind = BERGY_KIND_DECIMAL,
                                            .rep = BG_REP_I128,
                                            .width = 16,
                                            .precision = 28,
                                            .scale = 9,
                                            .is_duration = true };
    return &seconds;
}

static bool copy_text(const char **text, struct bg_arena *arena)
{
    return *text == NULL || (*text = bg_arena_strdup(arena, *text)) != NULL;
}

static bool copy_json(const struct bg_json **json, struct bg_arena *arena)
{
    return *json == NULL || (*json = bg_json_copy(*json, arena)) != NULL;
}

const struct bg_type *bg_type_copy(const struct bg_type *type, int32_t *last_id,
                                   struct bg_arena *arena)
{
    struct bg_type copy = *type;
    if (!bg_type_is_nested(type)) {
        bool is_copied = copy_text(&copy.crs, arena) && copy_text(&copy.crs_definition, arena) &&
                         copy_text(&copy.crs_defined_name, arena) &&
                         copy_text(&copy.algorithm, arena);
        return is_copied ? keep(arena, copy) : NULL;
    }
    bergy_field *fields = bg_arena_copy(arena, type->fields, type->field_count * sizeof *fields);
    if (fields == NULL) {
        return NULL;
    }
    for (size_t i = 0; last_id != NULL && i < type->field_count; i++) {
        fields[i].id = ++*last_id;
    }
    for (bergy_field *field = fields; field < fields + type->field_count; field++) {
        field->type = bg_type_copy(field->type, last_id, arena);
        if (field->type == NULL || !copy_text(&field->name, arena) ||
            !copy_text(&field->doc, arena) || !copy_json(&field->initial_default, arena) ||
            !copy_json(&field->write_default, arena)) {
            return NULL;
        }
    }
    copy.fields = fields;
    return keep(arena, copy);
}

int32_t bg_decimal_bytes(int32_t precision)
{
    int32_t bytes = 1;
    while (bytes < 16 && bg_power_of_ten(precision) > (bg_i128)1 << (8 * bytes - 1)) {
        bytes++;
    }
    return bytes;
}

static bool same_text(const char *a, const char *b)
{
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

static bool same_field(const bergy_field *a, const bergy_field *b)
{
    return a->id == b->id && a->required == b->required && same_text(a->name, b->name) &&
           same_text(a->doc, b->doc) && bg_json_equal(a->initial_default, b->initial_default) &&
           bg_json_equal(a->write_default, b->write_default) && bg_type_equal(a->type, b->type);
}

bool bg_type_equal(const struct bg_type *a, const struct bg_type *b)
{
    bool equal = a->kind == b->kind && a->width == b->width && a->precision == b->precision &&
                 a->scale == b->scale && same_text(a->crs, b->crs) &&
                 same_text(a->algorithm, b->algorithm) && a->field_count == b->field_count;
    for (size_t i = 0; equal && a != b && i < a->field_count; i++) {
        equal = same_field(&a->fields[i], &b->fields[i]);
    }
    return equal;
}

bool bg_type_can_promote(const struct bg_type *from, const struct bg_type *to,
                         int32_t format_version)
{
    if (bg_type_equal(from, to)) {
        return true;
    }
    switch (from->kind) {
    case BERGY_KIND_UNKNOWN:
        return bg_format_has(format_version, BG_UNKNOWN_TYPE);
    case BERGY_KIND_INT:
        return to->kind == BERGY_KIND_LONG;
    case BERGY_KIND_FLOAT:
        return to->kind == BERGY_KIND_DOUBLE;
    case BERGY_KIND_DATE:
        return bg_format_has(format_version, BG_DATE_PROMOTION) && bg_type_is_timestamp(to) &&
               !bg_type_has_zone(to);
    case BERGY_KIND_DECIMAL:
        return to->kind == BERGY_KIND_DECIMAL && to->scale == from->scale &&
               to->precision >= from->precision;
    default:
        return false;
    }
}

static int32_t first_version_with(const struct bg_type *type)
{
    switch (type->kind) {
    case BERGY_KIND_UNKNOWN:
        return BG_UNKNOWN_TYPE;
    case BERGY_KIND_VARIANT:
        return BG_VARIANT_TYPE;
    case BERGY_KIND_TIMESTAMP_NS:
    case BERGY_KIND_TIMESTAMPTZ_NS:
        return BG_NANOSECOND_TIMESTAMPS;
    default:
        return bg_type_is_geo(type) ? BG_GEOSPATIAL_TYPES : BG_MIN_FORMAT_VERSION;
    }
}

int32_t bg_type_min_format_version(const struct bg_type *type)
{
    int32_t version = first_version_with(type);
    for (size_t i = 0; i < type->field_count; i++) {
        int32_t of_field = bg_type_min_format_version(type->fields[i].type);
        version = BG_MAX(version, of_field);
        /* Older readers are not misled by a write default, so it alone needs no upgrade. */
        if (type->fields[i].initial_default != NULL) {
            version = BG_MAX(version, BG_DEFAULT_VALUES);
        }
    }
    return version;
}

int32_t bg_type_max_id(const struct bg_type *type)
{
    int32_t highest = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        int32_t below = bg_type_max_id(type->fields[i].type);
        highest = BG_MAX(highest, BG_MAX(below, type->fields[i].id));
    }
    return highest;
}

const bergy_field *bg_type_child_by_id(const struct bg_type *type, int32_t id)
{
    /* The ids of most structs rise, so wide ones seldom need the full search. */
    for (size_t low = 0, high = type->field_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (type->fields[middle].id == id) {
            return &type->fields[middle];
        }
        if (type->fields[middle].id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (size_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].id == id) {
            return &type->fields[i];
        }
    }
    return NULL;
}

const bergy_field *bg_type_child_by_name(const struct bg_type *type, struct bg_str name,
                                         bool ignore_case)
{
    const bergy_field *loose = NULL;
    for (size_t i = 0; i < type->field_count; i++) {
        struct bg_str candidate = bg_str_c(type->fields[i].name);
        if (bg_str_equal(name, candidate)) {
            return &type->fields[i];
        }
        if (ignore_case && loose == NULL && bg_str_equal_fold(name, candidate)) {
            loose = &type->fields[i];
        }
    }
    return loose;
}

static const bergy_field *find_below(const struct bg_type *type, int32_t id, size_t depth,
                                     struct bg_path *path)
{
    if (!bg_type_is_nested(type) || depth >= BG_MAX_TYPE_DEPTH) {
        return NULL;
    }
    const bergy_field *found = bg_type_child_by_id(type, id);
    const bergy_field *step = found;
    path->depth = depth + 1;
    for (size_t i = 0; found == NULL && i < type->field_count; i++) {
        step = &type->fields[i];
        found = find_below(step->type, id, depth + 1, path);
    }
    if (found != NULL) {
        path->steps[depth] = (uint32_t)(step - type->fields);
        path->repeated |= type->kind != BERGY_KIND_STRUCT;
        path->nullable |= !step->required;
    }
    return found;
}

const bergy_field *bg_type_find(const struct bg_type *type, int32_t id, struct bg_path *path)
{
    struct bg_path unused;
    path = path != NULL ? path : &unused;
    path->depth = 0;
    path->repeated = path->nullable = false;
    return find_below(type, id, 0, path);
}

static int compare_ids(const void *a, const void *b)
{
    return (bg_load_i32(a) > bg_load_i32(b)) - (bg_load_i32(a) < bg_load_i32(b));
}

/* These three take `ids` in order. */
static bool is_listed(int32_t id, const int32_t *ids, size_t count)
{
    return bsearch(&id, ids, count, sizeof id, compare_ids) != NULL;
}

static bool holds_any(const struct bg_type *type, const int32_t *ids, size_t count)
{
    for (size_t i = 0; bg_type_is_nested(type) && i < type->field_count; i++) {
        if (is_listed(type->fields[i].id, ids, count) ||
            holds_any(type->fields[i].type, ids, count)) {
            return true;
        }
    }
    return false;
}

static const struct bg_type *select_listed(const struct bg_type *type, const int32_t *ids,
                                           size_t count, struct bg_arena *arena)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, type->field_count);
    size_t kept = 0;
    for (size_t i = 0; fields != NULL && i < type->field_count; i++) {
        bergy_field field = type->fields[i];
        bool whole = is_listed(field.id, ids, count) || (type->kind == BERGY_KIND_MAP && i == 0);
        if (!whole && holds_any(field.type, ids, count)) {
            field.type = select_listed(field.type, ids, count, arena);
        } else if (!whole && type->kind == BERGY_KIND_STRUCT) {
            continue;
        }
        fields[kept++] = field;
    }
    return fields != NULL ? bg_type_nested(arena, type->kind, fields, kept) : NULL;
}

const struct bg_type *bg_type_select(const struct bg_type *type, const int32_t *ids, size_t count,
                                     struct bg_arena *arena)
{
    int32_t *sorted = bg_arena_copy(arena, ids, count * sizeof *ids);
    if (sorted == NULL) {
        return NULL;
    }
    qsort(sorted, count, sizeof *sorted, compare_ids);
    return select_listed(type, sorted, count, arena);
}

const struct bg_type *bg_type_relax(const struct bg_type *type, struct bg_arena *arena)
{
    if (type->kind != BERGY_KIND_STRUCT) {
        return type;
    }
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, type->field_count);
    for (size_t i = 0; fields != NULL && i < type->field_count; i++) {
        fields[i] = type->fields[i];
        fields[i].required = false;
        fields[i].type = bg_type_relax(fields[i].type, arena);
        if (fields[i].type == NULL) {
            return NULL;
        }
    }
    return fields != NULL ? bg_type_nested(arena, type->kind, fields, type->field_count) : NULL;
}

const struct bg_type *bg_type_tuple(const struct bg_type *const *types, size_t count,
                                    struct bg_arena *arena)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, count);
    for (size_t i = 0; fields != NULL && i < count; i++) {
        if (types[i] == NULL) {
            return NULL;
        }
        fields[i] = (bergy_field){ .id = BG_NO_FIELD_ID, .name = "", .type = types[i] };
    }
    return fields != NULL ? bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count) : NULL;
}
