/* GeoArrow's "Extension metadata", to and from Iceberg's geometry and geography. */
#include "column/arrow_geo.h"

#include "column/convert.h"
#include "schema/crs.h"

#define SRID_PREFIX "srid:"

static void format_crs(struct bg_buf *out, const struct bg_json *metadata)
{
    const struct bg_json *crs = bg_json_get(metadata, "crs");
    const struct bg_json *form = bg_json_get(metadata, "crs_type");
    if (bg_json_is(crs, BG_JSON_STRING) || bg_json_is(crs, BG_JSON_NUMBER)) {
        bool is_srid = bg_json_is(form, BG_JSON_STRING) && bg_str_is(bg_json_str(form), "srid");
        bg_buf_append_text(out, is_srid ? SRID_PREFIX : "");
        bg_buf_append_str(out, bg_json_str(crs));
    } else if (crs != NULL) {
        bg_crs_from_json(out, crs);
    }
}

bergy_status bg_geoarrow_read(struct bg_str metadata, struct bg_arena *arena,
                              const struct bg_type **out, bergy_error *err)
{
    static const char *const algorithms[] = { "spherical", "vincenty", "thomas", "andoyer",
                                              "karney" };
    const struct bg_json *json = NULL;
    const char *edges = "planar";
    struct bg_buf crs = { 0 };
    bergy_status rc;

    if (metadata.len > 0) {
        BG_TRY(bg_json_parse(metadata, arena, &json, err));
        BG_TRY(bg_json_get_text(json, "edges", BG_OPTIONAL, &edges, err));
    }
    bool planar = strcmp(edges, "planar") == 0;
    bool known = planar;
    for (size_t i = 0; i < BG_COUNT(algorithms); i++) {
        known |= strcmp(edges, algorithms[i]) == 0;
    }
    if (!known) {
        return bg_fail(err, BERGY_UNSUPPORTED, "Iceberg has no edges called '%.40s'", edges);
    }
    format_crs(&crs, json);
    /* GeoArrow has no default system. Edges on a sphere imply longitudes and latitudes. */
    bg_buf_append_text(&crs, planar && bg_json_get(json, "crs") == NULL ? BG_UNKNOWN_CRS : "");
    BG_TRY(bg_buf_status(&crs, err));
    *out = bg_type_geo(arena, planar ? BERGY_KIND_GEOMETRY : BERGY_KIND_GEOGRAPHY,
                       bg_buf_view(&crs), bg_str_c(planar ? "" : edges));
    BG_TRY(bg_allocated(*out, err));
done:
    if (rc == BERGY_CORRUPT) {
        bg_error_prefix(err, "its GeoArrow metadata");
    }
    bg_buf_dispose(&crs);
    return bg_blame_input(err, rc);
}

bergy_status bg_geoarrow_write(struct bg_buf *out, const struct bg_type *type, bergy_error *err)
{
    const char *crs = type->crs != NULL ? type->crs : BG_DEFAULT_CRS;
    const struct bg_json *definition = NULL;
    struct bg_arena arena = { 0 };
    bergy_status rc = BERGY_CORRUPT;

    if (bg_crs_definition(type) != NULL) {
        rc = bg_json_parse(bg_str_c(bg_crs_definition(type)), &arena, &definition, err);
    }
    bg_json_begin_object(out, NULL);
    if (rc == BERGY_OK) {
        bg_json_put(out, "crs", definition);
        bg_json_put_text(out, "crs_type", "projjson");
    } else if (bg_str_starts_with(bg_str_c(crs), bg_str_c(SRID_PREFIX))) {
        bg_json_put_text(out, "crs", crs + strlen(SRID_PREFIX));
        bg_json_put_text(out, "crs_type", "srid");
    } else {
        bg_json_put_text(out, "crs", crs);
    }
    if (type->kind == BERGY_KIND_GEOGRAPHY) {
        bg_json_put_text(out, "edges", type->algorithm != NULL ? type->algorithm : "spherical");
    }
    bg_json_end_object(out);
    bg_arena_dispose(&arena);
    return rc == BERGY_NO_MEMORY ? rc : bg_buf_status(out, err);
}
