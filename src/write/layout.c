/* Reading the `write.*` properties, and refusing what cannot be written. */
#include "write/layout.h"

#include "base/properties.h"
#include "write/spatial.h"

#define DEFAULT_DATA_FILE_BYTES (512 * BG_MIB)
#define DEFAULT_DELETE_FILE_BYTES (64 * BG_MIB)

bergy_status bg_check_writable(const struct bg_metadata *table, const struct bg_spec *spec,
                               enum bg_content content, bergy_error *err)
{
    if (table->is_encrypted) {
        return bg_fail(err, BERGY_UNSUPPORTED, "cannot write to an encrypted table");
    }
    if (content != BG_CONTENT_DATA && !bg_format_has(table->format_version, BG_DELETE_FILES)) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "format 1 has no delete files: upgrade the table to format 2");
    }
    if (spec == NULL || bg_metadata_spec(table, spec->id) == NULL) {
        return bg_fail(err, BERGY_INVALID, "the partition spec is not one of the table's");
    }
    for (size_t i = 0; i < spec->field_count; i++) {
        const struct bg_partition_field *field = &spec->fields[i];
        if (field->transform.kind == BG_UNKNOWN_TRANSFORM) {
            return bg_fail(err, BERGY_UNSUPPORTED,
                           "cannot write: partition field '%s' has the unknown transform '%s'",
                           field->name, field->transform.text);
        }
    }
    return BERGY_OK;
}

/*
 * The property is only a default, and each file's entry names its own format. So a table that
 * prefers one that is not written here gets the usual one, which its other engines read as well.
 */
static bergy_status choose_format(bergy_properties properties, enum bg_content content,
                                  enum bg_file_format *out, bergy_error *err)
{
    const char *key = "write.delete.format.default";
    if (content == BG_CONTENT_DATA || bergy_properties_get(properties, key) == NULL) {
        key = "write.format.default";
    }
    const char *name = bg_property_text(properties, key, bg_formats[BG_FORMAT_DEFAULT].name);
    if (!bg_format_named(bg_str_c(name), out) || bg_formats[*out].read == NULL) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "%s is '%s', which is no format of rows: set it to %s", key, name,
                       bg_formats[BG_FORMAT_DEFAULT].name);
    }
    *out = bg_formats[*out].write != NULL ? *out : BG_FORMAT_DEFAULT;
    return BERGY_OK;
}

/* Lets each `write.delete.FORMAT.*` override its `write.FORMAT.*`. */
static bergy_status prefer_delete_properties(bergy_properties *properties, const char *format,
                                             struct bg_arena *arena, bergy_error *err)
{
    bergy_property *items = BG_ARENA_ARRAY(arena, bergy_property, properties->count);
    const char *prefix = bg_arena_printf(arena, "write.delete.%s.", format);
    size_t count = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(items != NULL ? prefix : NULL, err));
    for (size_t i = 0; i < properties->count; i++) {
        const char *key = properties->items[i].key;
        if (bg_str_starts_with(bg_str_c(key), bg_str_c(prefix))) {
            key = bg_arena_printf(arena, "write.%s.%s", format, key + strlen(prefix));
            BG_TRY(bg_allocated(key, err));
            items[count++] = (bergy_property){ key, properties->items[i].value };
        }
    }
    rc = bg_properties_merge(*properties, (bergy_properties){ items, count }, arena, properties,
                             err);
done:
    return rc;
}

/*
 * Makes row groups small by default. Parquet has boxes only for row groups, so a spatial query
 * reads at least one whole group.
 */
static bergy_status prefer_small_groups(bergy_properties *properties, struct bg_arena *arena,
                                        bergy_error *err)
{
    static const bergy_property limit = { "write.parquet.row-group-limit", "20000" };
    return bg_properties_merge((bergy_properties){ &limit, 1 }, *properties, arena, properties,
                               err);
}

bergy_status bg_file_layout_init(struct bg_file_layout *layout, bergy_io *io,
                                 const struct bg_metadata *table, const struct bg_type *type,
                                 enum bg_content content, struct bg_arena *arena, bergy_error *err)
{
    bool is_data = content == BG_CONTENT_DATA;
    bool is_positions = content == BG_CONTENT_POSITION_DELETES;
    bergy_property delete_type = { "delete-type", is_positions ? "position" : "equality" };
    bergy_properties footer = { &delete_type, is_data ? 0 : 1 };
    bergy_properties properties = table->properties;
    const bergy_schema *schema = table->schema;
    int64_t target = is_data ? DEFAULT_DATA_FILE_BYTES : DEFAULT_DELETE_FILE_BYTES;
    enum bg_file_format format = BG_FORMAT_DEFAULT;
    bergy_status rc;

    *layout = (struct bg_file_layout){ .io = io };
    BG_TRY(choose_format(properties, content, &format, err));
    BG_TRY(bg_paths_init(&layout->paths, table, err));
    BG_TRY(bg_property_int(properties,
                           is_data ? "write.target-file-size-bytes"
                                   : "write.delete.target-file-size-bytes",
                           1, INT64_MAX, &target, err));
    layout->target_bytes = (uint64_t)target;
    if (type != schema->type) {
        BG_TRY(bg_schema_new(is_data ? schema->id : 0, type, NULL, 0, arena, &schema, err));
    }
    if (!is_data) {
        BG_TRY(prefer_delete_properties(&properties, bg_formats[format].name, arena, err));
    } else if (bg_cluster_field(table) != NULL) {
        BG_TRY(prefer_small_groups(&properties, arena, err));
    }
    BG_TRY(
        bg_file_settings_init(&layout->settings, format, schema, properties, footer, arena, err));
    if (!is_positions) {
        rc =
            bg_metrics_modes_new(schema, table->sort_order, properties, arena, &layout->modes, err);
    }
done:
    return rc;
}
