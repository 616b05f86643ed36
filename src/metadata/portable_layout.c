/* The envelope of exported texts, and the part of a table's metadata that they carry. */
#include "metadata/portable.h"

#include "schema/crs.h"

#define EXPORT_VERSION 1

static bool defines_a_crs(const struct bg_metadata *table, const char *key)
{
    for (size_t i = 0; i < table->schema_count; i++) {
        for (size_t j = 0; j < table->schemas[i]->entry_count; j++) {
            const char *crs = table->schemas[i]->entries[j].field->type->crs;
            if (crs != NULL && bg_str_starts_with(bg_str_c(crs), bg_str_c(BG_CRS_REFERENCE)) &&
                strcmp(crs + strlen(BG_CRS_REFERENCE), key) == 0) {
                return true;
            }
        }
    }
    return false;
}

/* People keep credentials among a table's properties, so only what is known to be needed goes. */
static bool is_needed(const struct bg_metadata *table, const char *key)
{
    static const char *const prefixes[] = { "write.", "read.", "schema.", "bergy." };
    /* The keys of writes can be many, and no worker commits. */
    if (bg_str_starts_with(bg_str_c(key), bg_str_c("bergy.once."))) {
        return false;
    }
    for (size_t i = 0; i < BG_COUNT(prefixes); i++) {
        if (bg_str_starts_with(bg_str_c(key), bg_str_c(prefixes[i]))) {
            return true;
        }
    }
    return defines_a_crs(table, key);
}

void bg_layout_to_json(struct bg_buf *out, const char *key, const struct bg_metadata *table)
{
    struct bg_metadata layout = *table;
    struct bg_buf kept = { 0 };

    for (size_t i = 0; i < table->properties.count; i++) {
        if (is_needed(table, table->properties.items[i].key)) {
            bg_buf_append(&kept, &table->properties.items[i], sizeof(bergy_property));
        }
    }
    layout.properties = (bergy_properties){ BG_BUF_ITEMS(&kept, bergy_property),
                                            BG_BUF_COUNT(&kept, bergy_property) };
    layout.json = NULL;
    layout.snapshot = NULL;
    layout.snapshot_count = layout.ref_count = 0;
    layout.snapshot_log_count = layout.metadata_log_count = 0;
    layout.statistics_count = layout.partition_statistics_count = layout.encryption_key_count = 0;
    bg_json_put_key(out, bg_str_c(key));
    bg_metadata_to_json(out, &layout);
    bg_buf_dispose_into(&kept, out);
}

void bg_move_to_json(struct bg_buf *out, const char *key, const struct bg_move *move)
{
    if (move == NULL) {
        return;
    }
    bg_json_begin_object(out, key);
    bg_json_put_text(out, "from", move->from);
    bg_json_put_text(out, "to", move->to);
    if (move->outer_from != NULL) {
        bg_json_put_text(out, "outer-from", move->outer_from);
        bg_json_put_text(out, "outer-to", move->outer_to);
    }
    bg_json_end_object(out);
}

bergy_status bg_move_from_json(const struct bg_json *json, bergy_io *io, bergy_io **out,
                               bergy_error *err)
{
    struct bg_move move = { 0 };
    bergy_status rc;

    *out = json == NULL ? bergy_io_retain(io) : NULL;
    if (json == NULL) {
        return BERGY_OK;
    }
    BG_TRY(bg_json_get_text(json, "from", BG_REQUIRED, &move.from, err));
    BG_TRY(bg_json_get_text(json, "to", BG_REQUIRED, &move.to, err));
    BG_TRY(bg_json_get_text(json, "outer-from", BG_OPTIONAL, &move.outer_from, err));
    BG_TRY(bg_json_get_text(json, "outer-to", move.outer_from != NULL ? BG_REQUIRED : BG_OPTIONAL,
                            &move.outer_to, err));
    BG_TRY(bg_io_with_move(bg_io_without_move(io), &move, out, err));
done:
    return rc;
}

bergy_status bg_layout_from_json(const struct bg_json *json, struct bg_metadata **out,
                                 bergy_error *err)
{
    struct bg_buf text = { 0 };
    bergy_status rc;

    *out = NULL;
    if (!bg_json_is(json, BG_JSON_OBJECT)) {
        return bg_fail(err, BERGY_CORRUPT, "the exported text lacks its table");
    }
    bg_json_put(&text, NULL, json);
    BG_TRY(bg_buf_status(&text, err));
    BG_TRY(bg_metadata_parse(bg_buf_view(&text), NULL, out, err));
done:
    bg_buf_dispose(&text);
    return rc;
}

void bg_export_begin(struct bg_buf *out, const char *kind)
{
    bg_json_begin_object(out, NULL);
    bg_json_put_text(out, "bergy", kind);
    bg_json_put_int(out, "version", EXPORT_VERSION);
}

bergy_status bg_export_parse(const char *text, const char *kind, struct bg_arena *arena,
                             const struct bg_json **out, bergy_error *err)
{
    const char *found = "";
    int64_t version = 0;
    bergy_status rc;

    BG_TRY(bg_json_parse(bg_str_c(text), arena, out, err));
    BG_TRY(bg_json_get_text(*out, "bergy", BG_OPTIONAL, &found, err));
    if (strcmp(found, kind) != 0) {
        return bg_fail(err, BERGY_INVALID, "the text is not an export of the kind '%s'", kind);
    }
    BG_TRY(bg_json_get_i64(*out, "version", BG_REQUIRED, &version, err));
    if (version != EXPORT_VERSION) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "the export has version %lld, and this bergy reads version %d: use the same "
                       "release on every machine",
                       (long long)version, EXPORT_VERSION);
    }
done:
    return rc;
}
