/* Putting shredded variants back together (VariantShredding.md, "Reconstructing"). */
#include "column/unshred.h"

#include <stdlib.h>

#include "base/keyset.h"
#include "column/build.h"
#include "encoding/variant.h"
#include "schema/type_text.h"

#define ABSENT SIZE_MAX

/* One group of "value" and "typed_value". Children are given by their index. */
struct bg_shredding {
    size_t metadata, value, typed;
    enum bg_variant_kind kind;    /* Of typed_value; BG_VARIANT_TRUE stands for boolean. */
    struct bg_shredding *members; /* An object's fields, or an array's element. */
    size_t member_count;
    struct bg_str name; /* As a field of an object. */
    size_t index;       /* Likewise. Fields are sorted by name. */
};

struct planner {
    const uint8_t *widths;
    struct bg_arena *arena;
    bergy_error *err;
};

static bergy_status plan_group(struct planner *planner, const struct bg_type *type, bool is_root,
                               struct bg_shredding *out);

static size_t next_width(struct planner *planner)
{
    return planner->widths != NULL ? *planner->widths++ : BG_WIDTH_OF_TYPE;
}

/* BG_VARIANT_NULL if there is none. */
static enum bg_variant_kind primitive_kind(const struct bg_type *type, size_t width)
{
    static const enum bg_variant_kind kinds[BERGY_KIND_MAP + 1] = {
        [BERGY_KIND_BOOLEAN] = BG_VARIANT_TRUE,
        [BERGY_KIND_INT] = BG_VARIANT_INT32,
        [BERGY_KIND_LONG] = BG_VARIANT_INT64,
        [BERGY_KIND_FLOAT] = BG_VARIANT_FLOAT,
        [BERGY_KIND_DOUBLE] = BG_VARIANT_DOUBLE,
        [BERGY_KIND_DATE] = BG_VARIANT_DATE,
        [BERGY_KIND_TIME] = BG_VARIANT_TIME,
        [BERGY_KIND_TIMESTAMP] = BG_VARIANT_TIMESTAMP,
        [BERGY_KIND_TIMESTAMPTZ] = BG_VARIANT_TIMESTAMPTZ,
        [BERGY_KIND_TIMESTAMP_NS] = BG_VARIANT_TIMESTAMP_NS,
        [BERGY_KIND_TIMESTAMPTZ_NS] = BG_VARIANT_TIMESTAMPTZ_NS,
        [BERGY_KIND_STRING] = BG_VARIANT_STRING,
        [BERGY_KIND_UUID] = BG_VARIANT_UUID,
        [BERGY_KIND_BINARY] = BG_VARIANT_BINARY,
    };
    if (width == BG_WIDTH_UNSUITABLE) {
        return BG_VARIANT_NULL;
    }
    if (type->kind == BERGY_KIND_INT && (width == 1 || width == 2)) {
        return width == 1 ? BG_VARIANT_INT8 : BG_VARIANT_INT16;
    }
    if (type->kind == BERGY_KIND_DECIMAL) {
        int32_t stored_digits = (int32_t)(width * 9 / 4); /* 4 bytes hold 9, and 8 hold 18. */
        return bg_variant_decimal_kind(BG_MAX(type->precision, stored_digits));
    }
    return kinds[type->kind];
}

static int compare_names(const void *a, const void *b)
{
    return bg_str_compare(((const struct bg_shredding *)a)->name,
                          ((const struct bg_shredding *)b)->name);
}

static bergy_status plan_typed(struct planner *planner, const struct bg_type *type,
                               struct bg_shredding *out)
{
    bergy_status rc;

    if (type->kind != BERGY_KIND_STRUCT && type->kind != BERGY_KIND_LIST) {
        size_t width = next_width(planner);
        out->kind = primitive_kind(type, width);
        if (out->kind == BG_VARIANT_NULL) {
            return bg_fail(planner->err, BERGY_CORRUPT,
                           "a variant is shredded as %s%s, which the format does not allow",
                           width == BG_WIDTH_UNSUITABLE ? "a form of " : "",
                           bg_type_label(type).text);
        }
        return BERGY_OK;
    }
    out->kind = type->kind == BERGY_KIND_STRUCT ? BG_VARIANT_OBJECT : BG_VARIANT_ARRAY;
    out->member_count = type->field_count;
    out->members = BG_ARENA_ARRAY(planner->arena, struct bg_shredding, type->field_count);
    BG_TRY(bg_allocated(out->members, planner->err));
    for (size_t i = 0; i < type->field_count; i++) {
        BG_TRY(plan_group(planner, type->fields[i].type, false, &out->members[i]));
        out->members[i].name = bg_str_c(type->fields[i].name);
        out->members[i].index = i;
    }
    qsort(out->members, out->member_count, sizeof *out->members, compare_names);
done:
    return rc;
}

static bergy_status plan_group(struct planner *planner, const struct bg_type *type, bool is_root,
                               struct bg_shredding *out)
{
    bergy_status rc = BERGY_OK;

    *out = (struct bg_shredding){ .metadata = ABSENT, .value = ABSENT, .typed = ABSENT };
    for (size_t i = 0; type->kind == BERGY_KIND_STRUCT && i < type->field_count; i++) {
        const bergy_field *field = &type->fields[i];
        size_t *part = NULL;
        if (strcmp(field->name, "typed_value") == 0 && out->typed == ABSENT) {
            out->typed = i;
            BG_TRY(plan_typed(planner, field->type, out));
            continue;
        }
        if (strcmp(field->name, "value") == 0) {
            part = &out->value;
        } else if (is_root && strcmp(field->name, "metadata") == 0) {
            part = &out->metadata;
        }
        if (part == NULL || *part != ABSENT || field->type->kind != BERGY_KIND_BINARY) {
            return bg_fail(planner->err, BERGY_CORRUPT,
                           "a variant has the unexpected part '%s' of type %s", field->name,
                           bg_type_label(field->type).text);
        }
        *part = i;
        next_width(planner);
    }
    if ((is_root && out->metadata == ABSENT) || (out->value == ABSENT && out->typed == ABSENT)) {
        return bg_fail(planner->err, BERGY_CORRUPT, "a variant lacks its metadata or its value");
    }
done:
    return rc;
}

bergy_status bg_shredding_new(const struct bg_type *stored, const uint8_t *leaf_widths,
                              struct bg_arena *arena, const struct bg_shredding **out,
                              bergy_error *err)
{
    struct planner planner = { leaf_widths, arena, err };
    struct bg_shredding *root = BG_ARENA_NEW(arena, struct bg_shredding);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(root, err));
    BG_TRY(plan_group(&planner, stored, true, root));
    *out = root;
done:
    return rc;
}

struct assembly {
    struct bg_variant_builder builder;
    struct bg_str metadata; /* Of the row in hand. */
    /* The keys are read when an object first needs them, and kept while rows have the same ones. */
    bool has_keys;
    struct bg_variant_keys keys;
    struct bg_keyset names;
    struct bg_buf ids; /* size_t: the id of each of `names`. */
    bergy_error *err;
};

static bergy_status put_group(struct assembly *assembly, const struct bg_shredding *plan,
                              const struct bg_column *group, size_t row);

static bergy_status need_keys(struct assembly *assembly)
{
    bergy_status rc;

    if (assembly->has_keys) {
        return BERGY_OK;
    }
    bg_keyset_dispose(&assembly->names);
    assembly->ids.len = 0;
    BG_TRY(bg_variant_read_keys(assembly->metadata, &assembly->keys, assembly->err));
    for (size_t id = 0; id < assembly->keys.count; id++) {
        size_t before = assembly->names.count;
        BG_TRY(bg_keyset_add(&assembly->names, bg_variant_key(&assembly->keys, id), NULL,
                             assembly->err));
        if (assembly->names.count > before) {
            bg_buf_append(&assembly->ids, &id, sizeof id);
        }
    }
    BG_TRY(bg_buf_status(&assembly->ids, assembly->err));
    assembly->has_keys = true;
done:
    return rc;
}

/* The part, or NULL where it is absent or null. */
static const struct bg_column *part_at(const struct bg_column *group, size_t index, size_t row)
{
    bool present = index != ABSENT && !bg_column_is_null(&group->children[index], row);
    return present ? &group->children[index] : NULL;
}

/* Adds the fields that were not shredded. Where a writer stored one both ways, shredding counts. */
static bergy_status put_leftovers(struct assembly *assembly, const struct bg_shredding *plan,
                                  struct bg_str bytes)
{
    bergy_status rc;
    struct bg_variant object;
    size_t budget = bytes.len;

    BG_TRY(bg_variant_read(bytes, &object, assembly->err));
    if (object.kind != BG_VARIANT_OBJECT) {
        return bg_fail(assembly->err, BERGY_CORRUPT,
                       "a variant has shredded fields beside a value that is no object");
    }
    for (size_t i = 0; i < object.count; i++) {
        struct bg_variant member;
        size_t id;
        BG_TRY(bg_variant_member_id(&object, i, &assembly->keys, &id, assembly->err));
        BG_TRY(bg_variant_member(&object, i, &member, assembly->err));
        if (__builtin_sub_overflow(budget, member.encoded.len, &budget)) {
            return bg_fail(assembly->err, BERGY_CORRUPT, "malformed variant: its values overlap");
        }
        struct bg_shredding wanted = { .name = bg_variant_key(&assembly->keys, id) };
        if (!bsearch(&wanted, plan->members, plan->member_count, sizeof wanted, compare_names)) {
            bg_variant_begin_member(&assembly->builder, wanted.name, id);
            bg_buf_append_str(assembly->builder.out, member.encoded);
        }
    }
done:
    return rc;
}

static bergy_status put_object(struct assembly *assembly, const struct bg_shredding *plan,
                               const struct bg_column *typed, const struct bg_column *value,
                               size_t row)
{
    bergy_status rc;
    struct bg_variant_mark mark = bg_variant_open(&assembly->builder);

    BG_TRY(need_keys(assembly));
    for (size_t i = 0; i < plan->member_count; i++) {
        const struct bg_shredding *field = &plan->members[i];
        const struct bg_column *group = &typed->children[field->index];
        if (part_at(group, field->value, row) == NULL &&
            part_at(group, field->typed, row) == NULL) {
            continue;
        }
        size_t name = bg_keyset_find(&assembly->names, field->name);
        if (name == BG_KEY_ABSENT) {
            return bg_fail(assembly->err, BERGY_CORRUPT,
                           "the shredded field '%.*s' is not in its variant's metadata",
                           BG_STR_ARG(field->name));
        }
        bg_variant_begin_member(&assembly->builder, field->name,
                                BG_BUF_ITEMS(&assembly->ids, size_t)[name]);
        BG_TRY(put_group(assembly, field, group, row));
    }
    if (value != NULL) {
        BG_TRY(put_leftovers(assembly, plan, bg_column_str(value, row)));
    }
    rc = bg_variant_close(&assembly->builder, mark, BG_VARIANT_OBJECT, assembly->err);
    if (rc == BERGY_INVALID) {
        rc = bg_fail(assembly->err, BERGY_CORRUPT, "malformed variant: an object's keys repeat");
    }
done:
    return rc;
}

static bergy_status put_array(struct assembly *assembly, const struct bg_shredding *plan,
                              const struct bg_column *typed, size_t row)
{
    bergy_status rc;
    struct bg_variant_mark mark = bg_variant_open(&assembly->builder);
    const int32_t *offsets = bg_column_offsets(typed);

    for (size_t at = (size_t)offsets[row]; at < (size_t)offsets[row + 1]; at++) {
        bg_variant_begin_member(&assembly->builder, (struct bg_str){ 0 }, 0);
        BG_TRY(put_group(assembly, plan->members, typed->children, at));
    }
    BG_TRY(bg_variant_close(&assembly->builder, mark, BG_VARIANT_ARRAY, assembly->err));
done:
    return rc;
}

static void put_primitive(struct bg_buf *out, enum bg_variant_kind kind,
                          const struct bg_column *typed, size_t row)
{
    size_t width = (size_t)typed->type->width;
    if (typed->type->rep == BG_REP_BOOL) {
        bg_variant_put(out, bg_bit_get(typed->values.data, row) ? kind : BG_VARIANT_FALSE,
                       (struct bg_str){ 0 });
    } else if (typed->type->rep == BG_REP_I128) {
        bg_variant_put_decimal(out, kind, bg_column_value(typed, row).d, typed->type->scale);
    } else if (typed->type->rep == BG_REP_BYTES) {
        bg_variant_put(out, kind, bg_column_str(typed, row));
    } else {
        bg_variant_put(out, kind, bg_str_of(typed->values.data + row * width, width));
    }
}

/* A value that is missing becomes a variant null. */
static bergy_status put_group(struct assembly *assembly, const struct bg_shredding *plan,
                              const struct bg_column *group, size_t row)
{
    const struct bg_column *value = part_at(group, plan->value, row);
    const struct bg_column *typed = part_at(group, plan->typed, row);
    struct bg_buf *out = assembly->builder.out;

    if (typed == NULL) {
        struct bg_str bytes = value != NULL ? bg_column_str(value, row) : bg_str_of("", 1);
        struct bg_variant whole;
        bg_buf_append_str(out, bytes);
        /* A value that is cut short would run into its neighbour. */
        return bg_variant_read(bytes, &whole, assembly->err);
    }
    if (plan->kind == BG_VARIANT_OBJECT) {
        return put_object(assembly, plan, typed, value, row);
    }
    if (value != NULL) {
        return bg_fail(assembly->err, BERGY_CORRUPT,
                       "a variant has both a value and a typed_value, and is no object");
    }
    if (plan->kind == BG_VARIANT_ARRAY) {
        return put_array(assembly, plan, typed, row);
    }
    put_primitive(out, plan->kind, typed, row);
    return BERGY_OK;
}

static bergy_status assemble(const struct bg_column *stored, const struct bg_shredding *plan,
                             struct bg_column *values, bergy_error *err)
{
    struct assembly assembly = { .builder.out = &values->values, .err = err };
    bergy_status rc;
    int32_t *offsets;

    BG_TRY(bg_column_extend_offsets(values, stored->length, &offsets, err));
    for (size_t row = 0; row < stored->length; row++) {
        if (!bg_column_is_null(stored, row)) {
            struct bg_str metadata = bg_column_str(&stored->children[plan->metadata], row);
            assembly.has_keys = assembly.has_keys && bg_str_equal(metadata, assembly.metadata);
            assembly.metadata = metadata;
            BG_TRY(put_group(&assembly, plan, stored, row));
            BG_TRY(bg_column_check_offset(values->values.len, err));
        }
        offsets[row + 1] = (int32_t)values->values.len;
    }
    BG_TRY(bg_buf_status(&values->values, err));
    BG_TRY(bg_column_append_validity(values, stored->null_count > 0 ? stored->validity.data : NULL,
                                     0, stored->length, err));
done:
    bg_buf_dispose(&assembly.builder.members);
    bg_buf_dispose(&assembly.ids);
    bg_keyset_dispose(&assembly.names);
    return rc;
}

bergy_status bg_column_unshred(struct bg_column *column, const struct bg_shredding *shredding,
                               bergy_error *err)
{
    struct bg_column variant = { 0 };
    struct bg_column *parts = column->children;
    bergy_status rc;

    if (parts[shredding->metadata].null_count != column->null_count) {
        return bg_fail(err, BERGY_CORRUPT, "a variant's metadata is null");
    }
    BG_TRY(bg_column_init(&variant, bg_type_of(BERGY_KIND_VARIANT), err));
    bool nothing_typed =
        shredding->typed == ABSENT || parts[shredding->typed].null_count == column->length;
    if (nothing_typed && shredding->value != ABSENT &&
        parts[shredding->value].null_count == column->null_count) {
        variant.children[1] = bg_column_move(&parts[shredding->value]);
    } else {
        BG_TRY(assemble(column, shredding, &variant.children[1], err));
    }
    variant.children[0] = bg_column_move(&parts[shredding->metadata]);
    BG_TRY(bg_column_append_validity(
        &variant, column->null_count > 0 ? column->validity.data : NULL, 0, column->length, err));
    bg_column_dispose(column);
    *column = bg_column_move(&variant);
done:
    bg_column_dispose(&variant);
    return rc;
}
