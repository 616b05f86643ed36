/* WKB, WKT and GeoJSON. */
#include "geo/geojson.h"
#include "geo/query.h"
#include "geo/wkt.h"
#include "sample.h"
#include "text.h"

static void check_bounds(struct bg_str wkb)
{
    for (enum bg_edges edges = BG_PLANAR; edges <= BG_ELLIPSOIDAL; edges++) {
        struct bg_extent extent = { 0 };
        struct bg_bounds bounds;
        bg_extent_add(&extent, wkb, edges);
        fuzz_require(!bg_extent_finish(&extent, edges, &bounds) ||
                     bounds.box.ymin <= bounds.box.ymax);
    }
}

static void check_texts(struct bg_str wkb)
{
    struct bg_buf text = { 0 };
    struct bg_arena arena = { 0 };
    const struct bg_json *json = NULL;

    fuzz_require(bg_wkt_format(&text, wkb) == NULL);
    text.len = 0;
    if (bg_geojson_format(&text, wkb) == NULL) {
        assert_ok(bg_json_parse(bg_buf_view(&text), &arena, &json, &test_error));
    }
    bg_arena_dispose(&arena);
    bg_buf_dispose(&text);
}

void fuzz_wkb(struct bg_str input)
{
    struct bg_buf iso = { 0 };
    struct bg_wkb_facts facts;
    struct bg_box box;
    bool is_sound = bg_wkb_check(input, &facts) == NULL;

    check_bounds(input);
    if (bg_wkb_append_iso(&iso, input) == NULL) {
        fuzz_require(iso.len <= input.len && bg_wkb_envelope(bg_buf_view(&iso), &box) == NULL);
        check_texts(input);
    } else {
        fuzz_require(!is_sound);
    }
    bg_buf_dispose(&iso);
}

static void each_shape(void (*emit)(fuzz_sink sink, struct bg_str wkb), fuzz_sink sink)
{
    for (size_t i = 0; fuzz_shape_at(i) != NULL; i++) {
        struct bg_buf wkb = { 0 };
        assert_null(bg_wkt_parse(bg_str_c(fuzz_shape_at(i)), &wkb, &(int32_t){ 0 }));
        emit(sink, bg_buf_view(&wkb));
        bg_buf_dispose(&wkb);
    }
}

static void emit_wkb(fuzz_sink sink, struct bg_str wkb)
{
    sink(wkb);
}

void fuzz_wkb_seeds(fuzz_sink sink)
{
    each_shape(emit_wkb, sink);
}

void fuzz_wkt(struct bg_str input)
{
    struct bg_buf wkb = { 0 };
    struct bg_buf text = { 0 };
    struct bg_buf again = { 0 };
    int32_t srid = 0;

    if (bg_wkt_parse(input, &wkb, &srid) == NULL) {
        fuzz_require(bg_wkt_format(&text, bg_buf_view(&wkb)) == NULL);
        fuzz_require(bg_wkt_parse(bg_buf_view(&text), &again, &srid) == NULL);
        fuzz_require(again.len == wkb.len);
    }
    bg_buf_dispose(&wkb);
    bg_buf_dispose(&text);
    bg_buf_dispose(&again);
}

static void emit_wkt(fuzz_sink sink, struct bg_str wkb)
{
    struct bg_buf text = { 0 };
    assert_null(bg_wkt_format(&text, wkb));
    sink(bg_str_c(test_text(&text)));
}

void fuzz_wkt_seeds(fuzz_sink sink)
{
    each_shape(emit_wkt, sink);
    sink(bg_str_c("SRID=4326;point(1 2 3)"));
}

/* As one geometry, and as a file of features or of JSON Lines, which share a parser. */
void fuzz_geojson(struct bg_str input)
{
    struct bg_arena arena = { 0 };
    struct bg_buf wkb = { 0 };
    const struct bg_json *json = NULL;
    struct bg_str geometry = bg_str_from(input, BG_MIN(input.len, 1));

    if (bg_json_parse(geometry, &arena, &json, NULL) == BERGY_OK &&
        bg_geojson_parse(json, &wkb) == NULL) {
        check_texts(bg_buf_view(&wkb));
    }
    bg_buf_dispose(&wkb);
    bg_arena_dispose(&arena);
    fuzz_read_text(input, "geojson", "jsonl");
}

static void emit_geojson(fuzz_sink sink, struct bg_str wkb)
{
    struct bg_buf text = { 0 };
    if (bg_geojson_format(&text, wkb) == NULL) {
        fuzz_emit(sink, 0, bg_buf_view(&text));
    }
    bg_buf_dispose(&text);
}

void fuzz_geojson_seeds(fuzz_sink sink)
{
    each_shape(emit_geojson, sink);
    fuzz_text_seeds(sink, "geojson", "jsonl");
}
