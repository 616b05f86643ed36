/* Writing a change to a view as a JSON list of updates. */
#include "metadata/view_change.h"

#include "base/clock.h"
#include "base/properties.h"
#include "base/utf8.h"

static bool is_text(const char *text)
{
    return text != NULL && bg_utf8_is_valid(bg_str_c(text));
}

static bergy_status put_properties(struct bg_buf *out, const char *key, bergy_properties given,
                                   bergy_error *err)
{
    struct bg_arena arena = { 0 };
    bergy_status rc;

    BG_TRY(bg_properties_merge((bergy_properties){ 0 }, given, &arena, &given, err));
    BG_TRY(bg_properties_check_utf8(given, err));
    bg_json_put_properties(out, key, given);
done:
    bg_arena_dispose(&arena);
    return rc;
}

static void put_texts(struct bg_buf *out, const char *key, const char *const *texts, size_t count)
{
    bg_json_begin_array(out, key);
    for (size_t i = 0; i < count; i++) {
        bg_json_put_text(out, NULL, texts[i]);
    }
    bg_json_end_array(out);
}

static bergy_status put_queries(struct bg_buf *out, const bergy_view_version *version,
                                bergy_error *err)
{
    bg_json_begin_array(out, "representations");
    for (size_t i = 0; i < version->query_count; i++) {
        bergy_view_query query = version->queries[i];
        if (!is_text(query.dialect) || !is_text(query.sql)) {
            return bg_fail(err, BERGY_INVALID, "a view's query needs a dialect and SQL, in UTF-8");
        }
        bg_json_begin_object(out, NULL);
        bg_json_put_text(out, "type", "sql");
        bg_json_put_text(out, "sql", query.sql);
        bg_json_put_text(out, "dialect", query.dialect);
        bg_json_end_object(out);
    }
    bg_json_end_array(out);
    return BERGY_OK;
}

static bergy_status add_version(struct bg_buf *out, const bergy_view_version *version,
                                bergy_error *err)
{
    bergy_status rc;

    if (version->schema == NULL || version->query_count == 0) {
        return bg_fail(err, BERGY_INVALID, "a view needs a schema and a query");
    }
    if (version->default_catalog != NULL && !is_text(version->default_catalog)) {
        return bg_fail(err, BERGY_INVALID, "the default catalog's name is not UTF-8");
    }
    bg_view_update_begin(out, "add-schema");
    bg_schema_to_json(out, "schema", version->schema);
    bg_json_end_object(out);
    bg_view_update_begin(out, "add-view-version");
    bg_json_begin_object(out, "view-version");
    bg_json_put_int(out, "version-id", 1);
    bg_json_put_int(out, "timestamp-ms", bg_now_ms());
    bg_json_put_int(out, "schema-id", BG_VIEW_LAST_ADDED);
    BG_TRY(put_properties(out, "summary", version->summary, err));
    if (version->default_catalog != NULL) {
        bg_json_put_text(out, "default-catalog", version->default_catalog);
    }
    put_texts(out, "default-namespace", version->default_namespace.parts,
              version->default_namespace.count);
    BG_TRY(put_queries(out, version, err));
    bg_json_end_object(out);
    bg_json_end_object(out);
done:
    return rc;
}

bergy_status bg_view_change_to_updates(struct bg_buf *out, const struct bg_view_change *change,
                                       bergy_error *err)
{
    bergy_status rc;

    bg_json_begin_array(out, NULL);
    bg_buf_append_text(out, change->first != NULL ? change->first : "");
    BG_TRY(change->version != NULL ? add_version(out, change->version, err) : BERGY_OK);
    if (change->version != NULL || change->version_id != NULL) {
        bg_view_update_begin(out, "set-current-view-version");
        bg_json_put_int(out, "view-version-id",
                        change->version != NULL ? BG_VIEW_LAST_ADDED : *change->version_id);
        bg_json_end_object(out);
    }
    if (change->properties.count > 0) {
        bg_view_update_begin(out, "set-properties");
        BG_TRY(put_properties(out, "updates", change->properties, err));
        bg_json_end_object(out);
    }
    if (change->removal_count > 0) {
        BG_TRY(bg_properties_check_removals(change->properties, change->removals,
                                            change->removal_count, err));
        bg_view_update_begin(out, "remove-properties");
        put_texts(out, "removals", change->removals, change->removal_count);
        bg_json_end_object(out);
    }
    if (change->location != NULL && change->location[0] != '\0') {
        bg_view_update_begin(out, "set-location");
        bg_json_put_text(out, "location", change->location);
        bg_json_end_object(out);
    }
    bg_json_end_array(out);
    bg_buf_append_byte(out, '\0');
    rc = bg_buf_status(out, err);
done:
    return rc;
}
