/*
 * Matching an imported file's columns to the table's. A column that the table would not see, or
 * would take for another, is refused: its values would be lost silently.
 */
#include "metadata/rewritten.h"
#include "schema/crs.h"
#include "schema/type_text.h"
#include "write/import_candidate.h"

#define APPEND_IT "; append the file instead"

/* A struct, list or map of the file, and what the table knows of it. */
struct parent {
    const struct bg_type *stored;
    int32_t id;                    /* BG_NO_FIELD_ID at the top. */
    const struct bg_type *current; /* NULL if the table has dropped it. */
    const struct bg_name_mapping *mapping;
};

static bergy_status check_shapes(const bergy_field *stored, const bergy_field *column,
                                 bergy_error *err)
{
    const struct bg_type *from = stored->type;
    bergy_status rc = BERGY_OK;

    if (column == NULL || !bg_type_is_geo(column->type) || from->kind == BERGY_KIND_BINARY ||
        from->kind == BERGY_KIND_UNKNOWN) {
        return BERGY_OK;
    }
    if (from->kind != column->type->kind || bg_type_edges(from) != bg_type_edges(column->type)) {
        rc = bg_fail(err, BERGY_INVALID, "it is not WKB with the edges of the table's %s" APPEND_IT,
                     bg_type_label(column->type).text);
    } else {
        rc = bg_crs_check(from, column->type, err);
    }
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "column '%s'", stored->name);
    }
    return rc;
}

static bool name_has_moved(const struct bg_type *siblings, int32_t id, const char *name)
{
    const bergy_field *field = siblings != NULL && siblings->kind == BERGY_KIND_STRUCT
                                   ? bg_type_child_by_name(siblings, bg_str_c(name), false)
                                   : NULL;
    return field != NULL && field->id != id;
}

static bool ever_lay_in(const struct bg_metadata *table, int32_t id, int32_t parent_id)
{
    for (size_t i = 0; i < table->schema_count; i++) {
        const struct bg_schema_entry *entry = bg_schema_entry(table->schemas[i], id);
        if (entry != NULL && entry->parent_id == parent_id) {
            return true;
        }
    }
    return false;
}

static bergy_status check_stored_id(const struct bg_metadata *table, const struct parent *parent,
                                    const bergy_field *field, bergy_error *err)
{
    if (field->id > BG_MAX_FIELD_ID) {
        return bg_fail(err, BERGY_INVALID, "its column '%s' is another table's metadata",
                       field->name);
    }
    if (!ever_lay_in(table, field->id, parent->id) ||
        !bg_ever_had_name(table, field->id, bg_str_c(field->name))) {
        return bg_fail(err, BERGY_INVALID,
                       "its column '%s' has field id %d, which is not that column's in the "
                       "table" APPEND_IT,
                       field->name, field->id);
    }
    return BERGY_OK;
}

/* The id under which readers will find a field. */
static bergy_status find_id(struct bg_candidate *file, const struct parent *parent, size_t index,
                            int32_t *out, bergy_error *err)
{
    const bergy_field *field = &parent->stored->fields[index];
    const struct bg_name_mapping *mapped =
        bg_name_mapping_child(parent->mapping, bg_str_c(field->name));

    *out = field->id;
    if (field->id != BG_NO_FIELD_ID) {
        return check_stored_id(file->import->table, parent, field, err);
    }
    /* Java uses no name mapping for a file that has any id. Elements it finds by position. */
    if (file->opened.has_field_ids && parent->stored->kind == BERGY_KIND_STRUCT) {
        return bg_fail(err, BERGY_INVALID,
                       "its column '%s' has no field id, though others have, so engines would "
                       "read it as null" APPEND_IT,
                       field->name);
    }
    file->notes.needs_mapping = true;
    if (parent->stored->kind != BERGY_KIND_STRUCT && parent->current != NULL &&
        parent->current->kind == parent->stored->kind) {
        *out = parent->current->fields[index].id;
    } else if (mapped != NULL) {
        *out = mapped->field_id;
    }
    if (*out == BG_NO_FIELD_ID && strcmp(field->name, BG_HIVES_FIRST_COLUMN) == 0) {
        return bg_fail(err, BERGY_INVALID,
                       BG_HIVES_NAMES ": let the files make a new table and then rename its "
                                      "columns, or " BG_MAP_HIVES_NAMES);
    }
    return *out != BG_NO_FIELD_ID
               ? BERGY_OK
               : bg_fail(err, BERGY_INVALID, "the table has no column '%s'", field->name);
}

/* The name mapping keeps a rewritten column's name for its old id, which old snapshots need. */
static bergy_status check_not_rewritten(const struct bg_metadata *table, int32_t id,
                                        bergy_error *err)
{
    const bergy_field *column = bg_other_version(table, table->schema, id);
    return column != NULL ? bg_fail(err, BERGY_INVALID,
                                    "its column '%s' stands for the one that the table had before "
                                    "a rewrite, so it would be read as null" APPEND_IT,
                                    column->name)
                          : BERGY_OK;
}

static bergy_status check_field(struct bg_candidate *file, const struct parent *parent,
                                const bergy_field *field, int32_t id, bergy_error *err)
{
    if (name_has_moved(parent->current, id, field->name)) {
        return bg_fail(err, BERGY_INVALID,
                       "its '%s' is an earlier column of that name, and not the table's present "
                       "one" APPEND_IT,
                       field->name);
    }
    if (bg_candidate_has(file, id)) {
        return bg_fail(err, BERGY_INVALID, "it has column '%s' twice", field->name);
    }
    if (field->type->is_duration) {
        return bg_fail(
            err, BERGY_INVALID,
            "its column '%s' holds durations, whose unit readers would not know" APPEND_IT,
            field->name);
    }
    return bg_keyset_add(&file->present, bg_str_of(&id, sizeof id), NULL, err);
}

static bergy_status check_children(struct bg_candidate *file, const struct parent *parent,
                                   bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < parent->stored->field_count; i++) {
        const bergy_field *field = &parent->stored->fields[i];
        struct parent inner = {
            .stored = field->type,
            .mapping = bg_name_mapping_child(parent->mapping, bg_str_c(field->name)),
        };
        BG_TRY(find_id(file, parent, i, &inner.id, err));
        BG_TRY(check_not_rewritten(file->import->table, inner.id, err));
        BG_TRY(check_field(file, parent, field, inner.id, err));
        const bergy_field *column = bergy_schema_find_id(file->import->table->schema, inner.id);
        BG_TRY(check_shapes(field, column, err));
        inner.current = column != NULL ? column->type : NULL;
        file->notes.has_unmarked_shapes |=
            column != NULL && bg_type_is_geo(column->type) && !file->stored.has_shape_types;
        BG_TRY(bg_type_is_nested(field->type) ? check_children(file, &inner, err) : BERGY_OK);
    }
done:
    return rc;
}

bergy_status bg_candidate_columns(struct bg_candidate *file, bergy_error *err)
{
    const struct bg_import *import = file->import;
    struct parent root = { file->stored.type, BG_NO_FIELD_ID, import->table->schema->type,
                           import->mapping };

    if (file->stored.range_index != NULL) {
        return bg_fail(err, BERGY_INVALID,
                       "pandas kept its column '%s' only as a range in the footer, which readers "
                       "of a table do not use" APPEND_IT,
                       file->stored.range_index);
    }
    return check_children(file, &root, err);
}
