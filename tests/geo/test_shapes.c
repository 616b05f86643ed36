/* WKB, WKT and GeoJSON, their bounds, and what damage to them does. */
#include "geo/geojson.h"
#include "geo/hilbert.h"
#include "geo/query.h"
#include "geo/wkt.h"
#include "schema/shape.h"
#include "support/check.h"

static const char *const samples[] = {
    "POINT (1 2.5)",
    "POINT ZM (1 2 3 4)",
    "POINT EMPTY",
    "LINESTRING M (0 0 7, 1 1 8)",
    "POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0), (1 1, 2 1, 2 2, 1 1))",
    "MULTIPOINT Z ((1 2 3), EMPTY)",
    "MULTILINESTRING ((0 0, 1 1), EMPTY, (2 2, 3 3))",
    "MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)), EMPTY)",
    "GEOMETRYCOLLECTION (POINT (1 2), GEOMETRYCOLLECTION (LINESTRING EMPTY, POINT (3 4)))",
};

static bergy_status parse(bergy_kind kind, const char *text, struct bg_str *out)
{
    return bg_shape_from_text(bg_type_of(kind), bg_str_c(text), test_arena(), out, &test_error);
}

static struct bg_str shape(const char *text)
{
    struct bg_str wkb;
    assert_ok(parse(BERGY_KIND_GEOMETRY, text, &wkb));
    return wkb;
}

static const char *wkt_of(struct bg_str wkb)
{
    struct bg_buf text = { 0 };
    assert_null(bg_wkt_format(&text, wkb));
    return test_text(&text);
}

static void test_spellings(void **state)
{
    static const char *const pairs[][2] = {
        { " point(1 2 3) ", "POINT Z (1 2 3)" },
        { "POINTM(1 2 3)", "POINT M (1 2 3)" },
        { "SRID=4326;multipoint (1 2, 3 4)", "MULTIPOINT ((1 2), (3 4))" },
        { "{\"coordinates\":[[1,2],[3,4e0]],\"type\":\"LineString\"}", "LINESTRING (1 2, 3 4)" },
        { "00000000013FF00000000000004000000000000000", "POINT (1 2)" },
        { "01010000a0e6100000000000000000f03f00000000000000400000000000000840", "POINT Z (1 2 3)" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(samples); i++) {
        assert_string_equal(wkt_of(shape(samples[i])), samples[i]);
    }
    for (size_t i = 0; i < BG_COUNT(pairs); i++) {
        assert_true(bg_str_equal(shape(pairs[i][0]), shape(pairs[i][1])));
    }
}

static void test_faults(void **state)
{
    static const char *const cases[][2] = {
        { "POINT (1)", "lacks a number" },
        { "POINT (1 2) x", "text follows" },
        { "CIRCLE (1 2)", "expected a type" },
        { "LINESTRING (1 2)", "only one point" },
        { "POLYGON ((0 0, 1 0, 1 1, 0 1))", "not closed" },
        { "SRID=3857;POINT (1 2)", "its SRID, 3857" },
        { "0101000000000000000000f03f", "ends too soon" },
        { "0102000000ffffffff", "ends too soon" },
        { "010800000000000000", "its type is not" },
        { "010400000001000000010200000000000000", "member of another type" },
        { "{\"type\":\"Point\",\"coordinates\":[[1,2]]}", "not nested" },
    };
    struct bg_buf deep = { 0 };
    struct bg_str wkb;
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        assert_fails(parse(BERGY_KIND_GEOMETRY, cases[i][0], &wkb), BERGY_INVALID, cases[i][1]);
    }
    assert_fails(parse(BERGY_KIND_GEOGRAPHY, "POINT (10 100)", &wkb), BERGY_INVALID, "latitudes");
    for (size_t i = 0; i < 100000; i++) {
        bg_buf_append_text(&deep, "010700000001000000");
    }
    assert_fails(parse(BERGY_KIND_GEOMETRY, test_text(&deep), &wkb), BERGY_INVALID, "64 deep");
    for (size_t i = 0; i < 100000; i++) {
        bg_buf_append_text(&deep, "GEOMETRYCOLLECTION(");
    }
    assert_fails(parse(BERGY_KIND_GEOMETRY, test_text(&deep), &wkb), BERGY_INVALID, "64 deep");
}

static struct bg_box box_of(const char *first, const char *second, enum bg_edges edges)
{
    struct bg_extent extent = { 0 };
    struct bg_bounds bounds;
    bg_extent_add(&extent, shape(first), edges);
    bg_extent_add(&extent, shape(second), edges);
    return bg_extent_finish(&extent, edges, &bounds) ? bounds.box : BG_EMPTY_BOX;
}

static void assert_box(struct bg_box box, double xmin, double ymin, double xmax, double ymax)
{
    assert_true(fabs(box.xmin - xmin) + fabs(box.ymin - ymin) + fabs(box.xmax - xmax) +
                    fabs(box.ymax - ymax) <
                0.005);
}

static void test_bounds(void **state)
{
    const char *none = "POINT EMPTY";
    (void)state;
    assert_box(box_of("LINESTRING (-60 60, 60 60)", none, BG_SPHERICAL), -60, 60, 60, 73.898);
    assert_box(box_of("LINESTRING (0 -60, 90 -60)", none, BG_SPHERICAL), 0, -67.792, 90, -60);
    assert_box(box_of("POINT (170 1)", "POINT (-170 2)", BG_SPHERICAL), 170, 1, -170, 2);
    assert_box(box_of("POINT (170 1)", "POINT (-170 2)", BG_PLANAR), -170, 1, 170, 2);
    assert_box(box_of("POLYGON ((0 80, 120 80, -120 80, 0 80))", none, BG_SPHERICAL), -180, 80, 180,
               90);
    assert_box(box_of("POINT (1 NaN)", "POINT (NaN 2)", BG_PLANAR), 1, 2, 1, 2);
    assert_box(box_of("POINT (1 2)", none, BG_ELLIPSOIDAL), 1, 2, 1, 2);
    assert_true(bg_box_is_empty(box_of("POINT (1 NaN)", none, BG_PLANAR)));
    assert_true(bg_box_is_empty(box_of("LINESTRING (0 0, 1 1)", none, BG_ELLIPSOIDAL)));
    assert_true(bg_box_is_empty(box_of("POINT (200 0)", "POINT (1 2)", BG_SPHERICAL)));
}

static void test_bounds_of_bytes_are_not_trusted(void **state)
{
    struct bg_box box;
    (void)state;
    struct bg_str lower = bg_str_of(shape("POINT (1 1)").data, 16);
    struct bg_str upper = bg_str_of(shape("POINT (3 5)").data, 16);
    assert_false(bg_bounds_decode(lower, upper, &box));
}

/* Tables store these numbers. */
static void test_cells(void **state)
{
    static const char *const quarters[] = { "POINT (-90 -45)", "POINT (-90 45)", "POINT (90 45)",
                                            "POINT (90 -45)" };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(quarters); i++) {
        assert_int_equal(bg_hilbert_cell(shape(quarters[i]), BG_WORLD_BOX, 1), i);
        assert_int_equal(bg_hilbert_cell(shape(quarters[i]), BG_WORLD_BOX, 9) >> 16, i);
    }
    assert_int_equal(bg_hilbert_cell(shape("POINT EMPTY"), BG_WORLD_BOX, 1), -1);
}

/* Whatever passes the check can be printed, and nothing else may do harm. */
static void use(struct bg_str wkb, const struct bg_query *query, struct bg_exact **exact)
{
    struct bg_extent extent = { 0 };
    struct bg_buf text = { 0 };
    bool is_foreign, passes;

    bg_extent_add(&extent, wkb, BG_SPHERICAL);
    bg_geojson_format(&text, wkb);
    bg_buf_dispose(&text);
    bergy_status rc = bg_query_test(query, exact, wkb, &passes, NULL);
    assert_true(rc == BERGY_OK || rc == BERGY_CORRUPT || rc == BERGY_INVALID);
    if (bg_shape_check(bg_type_of(BERGY_KIND_GEOMETRY), wkb, &is_foreign, NULL) == BERGY_OK) {
        assert_non_null(wkt_of(wkb));
    }
}

static void test_damage(void **state)
{
    struct bg_query query = { BG_INTERSECTS, .shape = shape("POLYGON ((0 0, 5 0, 2 7, 0 0))") };
    struct bg_exact *exact = NULL;
    uint64_t seed = 1;
    (void)state;
    assert_ok(bg_query_prepare(&query, &test_error));
    for (size_t round = 0; round < 20000; round++) {
        const char *sample = samples[round % BG_COUNT(samples)];
        struct bg_str wkb = shape(sample);
        ((uint8_t *)wkb.data)[test_random(&seed) % wkb.len] =
            (uint8_t)(test_random(&seed) % 9 * 31);
        wkb.len -= round % 7 == 0;
        use(wkb, &query, &exact);

        char *text = bg_arena_strdup(test_arena(), sample);
        text[test_random(&seed) % strlen(text)] = "(), 1ZE"[test_random(&seed) % 8];
        if (parse(BERGY_KIND_GEOMETRY, text, &wkb) == BERGY_OK) {
            assert_true(bg_str_equal(shape(wkt_of(wkb)), wkb));
        }
    }
    bg_exact_free(exact);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_spellings), cmocka_unit_test(test_faults),
        cmocka_unit_test(test_bounds),    cmocka_unit_test(test_bounds_of_bytes_are_not_trusted),
        cmocka_unit_test(test_cells),     cmocka_unit_test(test_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
