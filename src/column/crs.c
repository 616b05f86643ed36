#include "column/crs.h"

static bool is_text(const struct bg_json *json)
{
    return bg_json_is(json, BG_JSON_STRING) || bg_json_is(json, BG_JSON_NUMBER);
}

bool bg_crs_format_id(struct bg_buf *out, const struct bg_json *definition)
{
    const struct bg_json *authority = bg_json_get(bg_json_get(definition, "id"), "authority");
    const struct bg_json *code = bg_json_get(bg_json_get(definition, "id"), "code");
    if (!is_text(authority) || !is_text(code)) {
        return false;
    }
    bg_buf_printf(out, "%.*s:%.*s", BG_STR_ARG(bg_json_str(authority)),
                  BG_STR_ARG(bg_json_str(code)));
    return true;
}

/* The identifier, kept in `id`, of a definition that has one; any other text as it is. */
static struct bg_str shorten(struct bg_str crs, struct bg_buf *id)
{
    struct bg_arena arena = { 0 };
    const struct bg_json *definition;
    bergy_error ignored;
    bool found = bg_str_starts_with(crs, bg_str_c("{")) &&
                 bg_json_parse(crs, &arena, &definition, &ignored) == BERGY_OK &&
                 bg_crs_format_id(id, definition) && bg_buf_status(id, &ignored) == BERGY_OK;
    bg_arena_dispose(&arena);
    return found ? bg_buf_view(id) : crs;
}

/* Strips what differs between spellings of one CRS. In WKB, longitude always comes first. */
static struct bg_str crs_name(const struct bg_type *type, struct bg_buf *scratch)
{
    struct bg_str name = shorten(bg_str_c(type->crs != NULL ? type->crs : "OGC:CRS84"), scratch);
    struct bg_str prefix = bg_str_of(name.data, BG_MIN(name.len, 5));
    if (bg_str_is_fold(prefix, "srid:") || bg_str_is_fold(prefix, "epsg:")) {
        return bg_str_from(name, prefix.len);
    }
    return bg_str_is_fold(name, "OGC:CRS84") ? bg_str_c("4326") : name;
}

bool bg_crs_same(const struct bg_type *a, const struct bg_type *b)
{
    struct bg_buf scratch[2] = { 0 };
    bool same = bg_str_equal_fold(crs_name(a, &scratch[0]), crs_name(b, &scratch[1]));
    bg_buf_dispose(&scratch[0]);
    bg_buf_dispose(&scratch[1]);
    return same;
}
