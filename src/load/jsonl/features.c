/* A collection is never parsed whole. Its head, each feature and its tail are parsed apart. */
#include "load/jsonl/features.h"

#include <inttypes.h>
#include <stdio.h>

#include "geo/geojson.h"
#include "load/jsonl/records.h"
#include "load/text/render.h"
#include "schema/crs.h"

#define URN_PREFIX "urn:ogc:def:crs:"

static struct bg_str find_member(struct bg_str text, const char *key)
{
    return bg_json_find_member(text, bg_str_c(key));
}

static bool has_type(struct bg_str text, const char *quoted)
{
    return bg_str_starts_with(find_member(text, "type"), bg_str_c(quoted));
}

static bool is_feature(struct bg_str text)
{
    return has_type(text, "\"Feature\"") &&
           (find_member(text, "geometry").len > 0 || find_member(text, "properties").len > 0);
}

static bool is_collection(struct bg_str head)
{
    return has_type(head, "\"FeatureCollection\"") || is_feature(find_member(head, "features"));
}

bool bg_features_detect(struct bg_str head)
{
    return is_collection(head) || is_feature(head);
}

/* RFC 7946 dropped `crs`, but GDAL still writes it for any other system. */
static bergy_status read_crs(const struct bg_json *crs, struct bg_crs_name *out, bergy_error *err)
{
    const struct bg_json *name = bg_json_get(bg_json_get(crs, "properties"), "name");

    if (!bg_json_is(name, BG_JSON_STRING) || name->count == 0 || name->count >= sizeof out->text) {
        return bg_fail(err, BERGY_INVALID, "the collection's \"crs\" does not name a system");
    }
    if (bg_str_starts_with(bg_json_str(name), bg_str_c(URN_PREFIX))) {
        /* A version may stand between the authority and the code. */
        const char *authority = name->text + strlen(URN_PREFIX);
        snprintf(out->text, sizeof out->text, "%.*s%s", (int)strcspn(authority, ":"), authority,
                 strrchr(name->text, ':'));
    } else {
        snprintf(out->text, sizeof out->text, "%s", name->text);
    }
    return BERGY_OK;
}

bergy_status bg_features_read_crs(const struct bg_json *collection, struct bg_crs_name *out,
                                  bergy_error *err)
{
    const struct bg_json *crs = bg_json_get(collection, "crs");
    return crs != NULL ? read_crs(crs, out, err) : BERGY_OK;
}

static bool is_defined(struct bg_str key)
{
    static const char *const keys[] = { "type", "id",  "geometry",    "properties",
                                        "bbox", "crs", "coordinates", "geometries" };
    size_t i = 0;
    while (i < BG_COUNT(keys) && !bg_str_is(key, keys[i])) {
        i++;
    }
    return i < BG_COUNT(keys);
}

/* Copies the foreign members (RFC 7946, 6.1), such as a STAC item's `assets`, and counts them. */
static size_t copy_foreign_members(const struct bg_json *feature, struct bg_json_member *out)
{
    size_t count = 0;
    for (size_t i = 0; i < feature->count; i++) {
        if (!is_defined(feature->members[i].key)) {
            out[count++] = feature->members[i];
        }
    }
    return count;
}

bergy_status bg_feature_as_row(const struct bg_json *feature, const char *column,
                               struct bg_arena *arena, struct bg_json *out, bergy_error *err)
{
    const struct bg_json *type = bg_json_get(feature, "type");
    bool is_bare = !bg_json_is(type, BG_JSON_STRING) || !bg_str_is(bg_json_str(type), "Feature");
    const struct bg_json *geometry = is_bare ? feature : bg_json_get(feature, "geometry");
    const struct bg_json *properties = bg_json_get(feature, "properties");
    const struct bg_json *id = bg_json_get(feature, "id");

    if (is_bare && bg_json_get(feature, "coordinates") == NULL &&
        bg_json_get(feature, "geometries") == NULL) {
        return bg_fail(err, BERGY_INVALID, "expected a GeoJSON Feature, or a geometry");
    }
    /* PHP writes an empty object as an empty array. */
    if (properties != NULL && properties->kind != BG_JSON_OBJECT &&
        (properties->kind != BG_JSON_ARRAY || properties->count > 0)) {
        return bg_fail(err, BERGY_INVALID, "a feature's properties must be an object");
    }
    size_t count = properties != NULL ? properties->count : 0;
    struct bg_json_member *members =
        BG_ARENA_ARRAY(arena, struct bg_json_member, count + feature->count + 2);
    if (members == NULL) {
        return bg_no_memory(err);
    }
    for (size_t i = 0; i < count; i++) {
        members[i + 1] = properties->members[i];
        id = bg_str_is_fold(members[i + 1].key, "id") ? NULL : id;
    }
    count += copy_foreign_members(feature, &members[count + 1]);
    members[0] =
        (struct bg_json_member){ bg_str_c("id"), id != NULL ? *id : (struct bg_json){ 0 } };
    members[count + 1].key = bg_str_c(column);
    members[count + 1].value = geometry != NULL ? *geometry : (struct bg_json){ 0 };
    *out = (struct bg_json){ .kind = BG_JSON_OBJECT,
                             .count = (uint32_t)count + 1 + (id != NULL),
                             .members = members + (id == NULL) };
    return BERGY_OK;
}

const bergy_field *bg_features_column(const struct bg_type *type)
{
    const bergy_field *found = NULL;
    for (const bergy_field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        if (bg_type_is_geo(field->type) &&
            (found == NULL || strcmp(field->name, "geometry") == 0)) {
            found = field;
        }
    }
    return found;
}

static bergy_status print_crs(const struct bg_features_style *style, const struct bg_type *type,
                              struct bg_buf *out, bergy_error *err)
{
    const char *text = bg_crs_name(type);
    struct bg_buf urn = { 0 };
    bergy_status rc = BERGY_OK;

    struct bg_str authority = bg_str_of(text, strcspn(text, ":"));
    if (!style->is_collection || text[authority.len] != ':' || bg_str_is(authority, "projjson")) {
        rc = bg_fail(err, BERGY_INVALID,
                     "this GeoJSON cannot say that the shapes are in %.100s: write Parquet", text);
    } else {
        bg_buf_printf(&urn, URN_PREFIX "%.*s:%s",
                      BG_STR_ARG(bg_str_is_fold(authority, "srid") ? bg_str_c("EPSG") : authority),
                      text + authority.len);
        bg_buf_append_text(out, ",\"crs\":{\"type\":\"name\",\"properties\":{");
        bg_json_put_str(out, "name", bg_buf_view(&urn));
        bg_buf_append_text(out, "}}");
    }
    bg_buf_dispose_into(&urn, out);
    return rc;
}

bergy_status bg_features_print_head(struct bg_features_style *style, const struct bg_type *type,
                                    struct bg_buf *out, bergy_error *err)
{
    const bergy_field *field = bg_features_column(type);
    bergy_status rc = BERGY_OK;

    if (field == NULL) {
        return bg_fail(err, BERGY_INVALID, "GeoJSON needs a geometry or geography column");
    }
    style->column = (size_t)(field - type->fields);
    bg_buf_append_text(out, style->is_collection ? "{\"type\":\"FeatureCollection\"" : "");
    if (!bg_crs_is(field->type, BG_DEFAULT_CRS) && !bg_crs_is(field->type, BG_UNKNOWN_CRS)) {
        rc = print_crs(style, field->type, out, err);
    }
    bg_buf_append_text(out, style->is_collection ? ",\"features\":[\n" : "");
    return rc;
}

static bergy_status print_feature(const struct bg_features_style *style,
                                  const struct bg_column *batch, size_t row, struct bg_buf *out,
                                  bergy_error *err)
{
    const struct bg_column *shapes = &batch->children[style->column];
    const char *fault = NULL;
    bergy_status rc = BERGY_OK;

    bg_buf_append_text(out, "{\"type\":\"Feature\",\"properties\":{");
    for (size_t i = 0; i < batch->child_count; i++) {
        if (i != style->column) {
            bg_json_put_key(out, bg_str_c(batch->type->fields[i].name));
            BG_TRY(bg_render_json(out, &batch->children[i], row, err));
        }
    }
    bg_buf_append_text(out, "},\"geometry\":");
    if (bg_column_is_null(shapes, row)) {
        bg_json_put_null(out, NULL);
    } else {
        fault = bg_geojson_format(out, bg_column_str(shapes, row));
    }
    bg_buf_append_byte(out, '}');
    if (fault != NULL) {
        rc = bg_fail(err, BERGY_INVALID, "row %" PRIu64 ": GeoJSON cannot hold the shape: %s",
                     style->rows_before + row + 1, fault);
    }
done:
    return rc;
}

bergy_status bg_features_print_rows(const void *style, const struct bg_column *batch, size_t start,
                                    size_t end, struct bg_buf *out, bergy_error *err)
{
    const struct bg_features_style *features = style;
    bergy_status rc = BERGY_OK;

    for (size_t row = start; row < end && rc == BERGY_OK; row++) {
        bool follows = features->is_collection && features->rows_before + row > 0;
        bg_buf_append_text(out, follows ? ",\n" : "");
        rc = print_feature(features, batch, row, out, err);
        bg_buf_append_text(out, features->is_collection ? "" : "\n");
    }
    return rc;
}
