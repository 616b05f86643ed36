/* Building the struct types that a scan reads and returns. */
#include "scan/read/columns.h"

#include <stdlib.h>

const struct bg_type bg_no_columns = { .kind = BERGY_KIND_STRUCT, .rep = BG_REP_STRUCT };

const struct bg_type *bg_struct_union(const struct bg_type *type, const struct bg_type *more,
                                      struct bg_arena *arena)
{
    if (type == NULL || more == NULL) {
        return NULL;
    }
    size_t count = type->field_count;
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, count + more->field_count);
    if (fields == NULL) {
        return NULL;
    }
    bg_copy(fields, type->fields, count * sizeof *fields);
    for (size_t i = 0; i < more->field_count; i++) {
        const bergy_field *other = &more->fields[i];
        const bergy_field *own = bg_type_child_by_id(type, other->id);
        if (own == NULL) {
            fields[count++] = *other;
        } else if (own->type->kind == BERGY_KIND_STRUCT && other->type->kind == BERGY_KIND_STRUCT) {
            fields[own - type->fields].type = bg_struct_union(own->type, other->type, arena);
        }
    }
    return bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count);
}

const struct bg_type *bg_struct_with_metadata(const struct bg_type *type, const int32_t *ids,
                                              size_t count, struct bg_arena *arena)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, count);
    if (fields == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        fields[i] = bg_metadata_column(ids[i]);
    }
    return bg_struct_union(type, bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count), arena);
}

/*
 * Makes a key column optional, with the structs above it. Files written after the column was
 * dropped lack it, even if it was required. And a delete file may hold a null from before the
 * column became required.
 */
static void make_optional(const struct bg_type *fresh_selection, int32_t id)
{
    for (const struct bg_type *type = fresh_selection;; type = type->fields[0].type) {
        ((bergy_field *)type->fields)->required = false;
        if (type->fields[0].id == id) {
            return;
        }
    }
}

bergy_status bg_struct_with_keys(const struct bg_metadata *metadata, const bergy_schema *schema,
                                 const int32_t *ids, size_t count, struct bg_arena *arena,
                                 const struct bg_type **type, bergy_error *err)
{
    for (size_t i = 0; i < count; i++) {
        const bergy_schema *holder = schema;
        for (size_t s = metadata->schema_count; s > 0 && bg_schema_entry(holder, ids[i]) == NULL;) {
            holder = metadata->schemas[--s];
        }
        const struct bg_schema_entry *entry = bg_schema_entry(holder, ids[i]);
        if (entry == NULL || entry->repeated) {
            return bg_fail(err, BERGY_CORRUPT,
                           "an equality delete names field %d, which is in no schema of the table "
                           "or is inside a list or a map",
                           ids[i]);
        }
        const struct bg_type *key = bg_type_select(holder->type, &ids[i], 1, arena);
        if (key != NULL) {
            make_optional(key, ids[i]);
        }
        *type = bg_struct_union(*type, key, arena);
    }
    return bg_allocated(*type, err);
}

static int compare_ids(const void *a, const void *b)
{
    int32_t x = ((const bergy_field *)a)->id;
    int32_t y = ((const bergy_field *)b)->id;
    return (x > y) - (x < y);
}

/* A field that a later spec made void keeps the type that it had when it held values. */
static void add_partition_fields(const struct bg_metadata *metadata, size_t spec_index,
                                 struct bg_buf *fields)
{
    const struct bg_type *type = metadata->partition_types[spec_index];
    for (size_t i = 0; i < type->field_count; i++) {
        bergy_field *known = BG_BUF_ITEMS(fields, bergy_field);
        size_t at = 0;
        while (at < BG_BUF_COUNT(fields, bergy_field) && known[at].id != type->fields[i].id) {
            at++;
        }
        if (at == BG_BUF_COUNT(fields, bergy_field)) {
            bg_buf_append(fields, &type->fields[i], sizeof(bergy_field));
        } else if (metadata->specs[spec_index].fields[i].transform.kind != BG_VOID) {
            known[at].type = type->fields[i].type;
        }
    }
}

const struct bg_type *bg_unified_partition_type(const struct bg_metadata *metadata,
                                                struct bg_arena *arena)
{
    struct bg_buf found = { 0 };
    /* The newest name of each field wins. */
    add_partition_fields(metadata, (size_t)(metadata->spec - metadata->specs), &found);
    for (size_t i = metadata->spec_count; i > 0; i--) {
        add_partition_fields(metadata, i - 1, &found);
    }
    size_t count = BG_BUF_COUNT(&found, bergy_field);
    bergy_field *fields = bg_arena_take(arena, &found);
    if (fields == NULL) {
        return NULL;
    }
    qsort(fields, count, sizeof *fields, compare_ids);
    /* A dropped field's name may since have gone to a newer one. */
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; fields[i].name != NULL && j < count; j++) {
            if (strcmp(fields[i].name, fields[j].name) == 0) {
                fields[i].name = bg_arena_printf(arena, "%s_%d", fields[i].name, fields[i].id);
            }
        }
    }
    return bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count);
}

/* Its type is NULL when memory is short. */
static bergy_field metadata_column_of(const struct bg_metadata *metadata, int32_t id,
                                      struct bg_arena *arena)
{
    bergy_field field = bg_metadata_column(id);
    if (id == BG_ID_PARTITION) {
        /* Few formats can hold an empty struct, so an unpartitioned table gives nulls. */
        const struct bg_type *type = bg_unified_partition_type(metadata, arena);
        field.type = type == NULL || type->field_count > 0 ? type : field.type;
    }
    return field;
}

const struct bg_type *bg_metadata_columns_among(const struct bg_metadata *metadata,
                                                const int32_t *ids, size_t count,
                                                struct bg_arena *arena)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, count);
    size_t found = 0;
    if (fields == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        if (ids[i] > BG_MAX_FIELD_ID) {
            fields[found++] = metadata_column_of(metadata, ids[i], arena);
        }
    }
    return bg_type_nested(arena, BERGY_KIND_STRUCT, fields, found);
}

bergy_status bg_table_names(const struct bg_metadata *metadata, const bergy_schema *schema,
                            bool ignore_case, struct bg_arena *arena, struct bg_names *out,
                            bergy_error *err)
{
    *out = bg_names_of(schema, ignore_case);
    out->partition_type = bg_unified_partition_type(metadata, arena);
    return bg_allocated(out->partition_type, err);
}

bergy_status bg_table_filter_bind(const struct bg_metadata *metadata, const bergy_schema *schema,
                                  const bergy_expr *expr, bool ignore_case, struct bg_arena *arena,
                                  const struct bg_filter **out, bergy_error *err)
{
    struct bg_names names = { 0 };
    bergy_status rc =
        expr != NULL ? bg_table_names(metadata, schema, ignore_case, arena, &names, err) : BERGY_OK;
    return rc == BERGY_OK ? bg_filter_bind(expr, &names, arena, out, err) : rc;
}

struct selection {
    const bergy_schema *schema;
    struct bg_buf ids;    /* int32_t: every field that was named. */
    struct bg_keyset top; /* The ids of the top-level columns, in the order of the result. */
};

static bergy_status select_id(struct selection *selection, int32_t id, bergy_error *err)
{
    bg_buf_append(&selection->ids, &id, sizeof id);
    for (const struct bg_schema_entry *entry = bg_schema_entry(selection->schema, id);
         entry != NULL; entry = bg_schema_entry(selection->schema, entry->parent_id)) {
        id = entry->field->id;
    }
    return bg_keyset_add(&selection->top, bg_str_of(&id, sizeof id), NULL, err);
}

static bergy_status select_name(struct selection *selection, const char *name, bool ignore_case,
                                bergy_error *err)
{
    const struct bg_type *all = selection->schema->type;
    const bergy_field *field = bergy_schema_find(selection->schema, name, ignore_case);
    bergy_status rc = BERGY_OK;

    if (field == NULL && strcmp(name, "*") == 0) {
        for (size_t i = 0; i < all->field_count; i++) {
            BG_TRY(select_id(selection, all->fields[i].id, err));
        }
        return BERGY_OK;
    }
    int32_t metadata_id = bg_metadata_column_id(bg_str_c(name), ignore_case);
    if (field == NULL && metadata_id != BG_NO_FIELD_ID) {
        return select_id(selection, metadata_id, err);
    }
    BG_TRY(bg_schema_lookup(selection->schema, name, ignore_case, &field, err));
    BG_TRY(select_id(selection, field->id, err));
done:
    return rc;
}

static const struct bg_type *selected_type(const struct selection *selection,
                                           const struct bg_metadata *metadata,
                                           struct bg_arena *arena)
{
    const struct bg_type *chosen =
        bg_type_select(selection->schema->type, BG_BUF_ITEMS(&selection->ids, int32_t),
                       BG_BUF_COUNT(&selection->ids, int32_t), arena);
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, selection->top.count);
    if (chosen == NULL || fields == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < selection->top.count; i++) {
        int32_t id = bg_load_i32(bg_keyset_key(&selection->top, i).data);
        const bergy_field *field = bg_type_child_by_id(chosen, id);
        fields[i] = field != NULL ? *field : metadata_column_of(metadata, id, arena);
    }
    return bg_type_nested(arena, BERGY_KIND_STRUCT, fields, selection->top.count);
}

bergy_status bg_select_columns(const struct bg_metadata *metadata, const bergy_schema *schema,
                               const char *const *names, size_t count, bool ignore_case,
                               struct bg_arena *arena, const struct bg_type **out, bergy_error *err)
{
    struct selection selection = { .schema = schema };
    bergy_status rc = BERGY_OK;

    *out = schema->type;
    for (size_t i = 0; i < count; i++) {
        BG_TRY(select_name(&selection, names[i], ignore_case, err));
    }
    if (count > 0) {
        BG_TRY(bg_buf_status(&selection.ids, err));
        *out = selected_type(&selection, metadata, arena);
        BG_TRY(bg_allocated(*out, err));
    }
done:
    bg_buf_dispose(&selection.ids);
    bg_keyset_dispose(&selection.top);
    return rc;
}
