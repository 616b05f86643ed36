/* Schemas, batches and streams on their way out as Arrow, and back in. */
#include "support/rows.h"

#include <errno.h>

#include "column/arrow.h"

#define COLUMNS                                                                                    \
    "id long not null comment 'the key', b boolean, d decimal(9,2), t timestamptz_ns, u uuid, "    \
    "s string, g geometry, h geography(srid:4269, karney), v variant, n unknown, "                 \
    "r struct<a int not null, l list<string>>, m map<string, list<int>>"
#define ROWS                                                                                       \
    "[[1,true,\"1.50\",null,\"00112233-4455-6677-8899-aabbccddeeff\",\"a\",null,null,"             \
    "[\"010000\",\"0c01\"],null,[1,[\"x\",null]],[[\"k\",[1]],[\"l\",null]]],"                     \
    "[2,null,null,null,null,null,null,null,null,null,null,null],"                                  \
    "[3,false,null,null,null,\"\",null,null,null,null,[2,[]],[]]]"

static int (*our_next)(struct ArrowArrayStream *, struct ArrowArray *);

static int foreign_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    return our_next(stream, out);
}

/* Disguises one of our streams, so that its batches really cross the border. */
static void disguise(struct ArrowArrayStream *stream)
{
    our_next = stream->get_next;
    stream->get_next = foreign_next;
}

static bool has_metadata(const struct ArrowSchema *schema, const char *text)
{
    const char *at = schema->metadata + 4;
    for (int32_t left = 2 * bg_load_i32(schema->metadata); left > 0; left--) {
        size_t len = bg_load_u32(at);
        if (bg_str_is(bg_str_of(at + 4, len), text)) {
            return true;
        }
        at += 4 + len;
    }
    return false;
}

static void schemas_keep_ids_comments_and_extensions(void **state)
{
    const bergy_schema *schema = test_schema(COLUMNS);
    struct ArrowSchema arrow;
    bergy_schema *back;
    (void)state;
    assert_ok(bergy_schema_to_arrow(schema, BERGY_LAYOUT_LARGE, &arrow, &test_error));
    assert_true(has_metadata(arrow.children[0], "PARQUET:field_id"));
    assert_string_equal(arrow.children[5]->format, "U");
    assert_true(has_metadata(arrow.children[6], "{\"crs\":\"OGC:CRS84\"}"));
    assert_true(has_metadata(arrow.children[7],
                             "{\"crs\":\"4269\",\"crs_type\":\"srid\",\"edges\":\"karney\"}"));
    assert_true(has_metadata(arrow.children[8], "arrow.parquet.variant"));
    assert_null(arrow.children[8]->children[0]->metadata);
    assert_ok(bergy_schema_from_arrow(&arrow, 3, &back, &test_error));
    assert_true(bg_schema_same(schema, back));
    bergy_schema_free(back);

    arrow.children++;
    arrow.n_children--;
    assert_ok(bergy_schema_from_arrow(&arrow, 2, &back, &test_error));
    assert_int_equal(bergy_field_id(bergy_schema_find(back, "b", false)), 2);
    assert_int_equal(bergy_field_kind(bergy_schema_find(back, "t", false)), BERGY_KIND_TIMESTAMPTZ);
    bergy_schema_free(back);
    arrow.children[3]->metadata = NULL;
    assert_ok(bergy_schema_from_arrow(&arrow, 2, &back, &test_error));
    assert_int_equal(bergy_field_id(bergy_schema_find(back, "b", false)), 1);
    bergy_schema_free(back);
    arrow.n_children++;
    arrow.release(&arrow);
}

static void rows_survive_every_layout(void **state)
{
    static const bergy_layout layouts[] = { BERGY_LAYOUT_DEFAULT, BERGY_LAYOUT_LARGE,
                                            BERGY_LAYOUT_VIEWS,
                                            BERGY_LAYOUT_DICTIONARIES | BERGY_LAYOUT_LARGE,
                                            BERGY_LAYOUT_LOOSE_DICTIONARIES |
                                                BERGY_LAYOUT_DECIMAL64 | BERGY_LAYOUT_VIEWS };
    (void)state;
    for (size_t i = 0; i < 3 * BG_COUNT(layouts); i++) {
        struct ArrowArrayStream stream;
        struct bg_source *source = test_source(test_schema(COLUMNS)->type, ROWS, 1 + i % 3);
        assert_ok(bg_source_to_arrow(source, layouts[i / 3], &stream, &test_error));
        disguise(&stream);
        assert_ok(bg_source_from_arrow(&stream, 1, &source, &test_error));
        assert_null(stream.release);
        assert_string_equal(test_drain(source), ROWS);
    }
}

static void children_outlive_their_parent_and_nothing_is_copied(void **state)
{
    struct bg_column batch =
        test_batch(test_schema("r struct<a int not null, b int>")->type, "[[[7,8]],[null]]");
    const void *values = batch.children->children->values.data;
    struct ArrowArray array;
    (void)state;
    assert_ok(bg_column_to_arrow(&batch, BERGY_LAYOUT_DEFAULT, &array, &test_error));
    struct ArrowArray required = *array.children[0]->children[0];
    array.children[0]->children[0]->release = NULL;
    assert_int_equal(array.children[0]->children[1]->null_count, 1);
    array.release(&array);
    assert_int_equal(required.null_count, 0);
    assert_null(required.buffers[0]);
    assert_ptr_equal(required.buffers[1], values);
    assert_int_equal(bg_load_i32(required.buffers[1]), 7);
    required.release(&required);
}

static void our_own_stream_is_unwrapped(void **state)
{
    struct bg_source *source = test_source(test_schema("a int")->type, "[[1]]", 1);
    struct bg_source *back;
    struct ArrowArrayStream stream;
    (void)state;
    assert_ok(bg_source_to_arrow(source, BERGY_LAYOUT_DEFAULT, &stream, &test_error));
    assert_ok(bg_source_from_arrow(&stream, 1, &back, &test_error));
    assert_ptr_equal(back, source);
    bg_source_close(back);
    assert_fails(bg_source_from_arrow(&stream, 1, &back, &test_error), BERGY_INVALID, "released");
}

static void a_stream_that_was_read_is_not_taken_for_an_empty_one(void **state)
{
    struct bg_source *source = test_source(test_schema("a int")->type, "[[1]]", 1);
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    (void)state;
    assert_ok(bg_source_to_arrow(source, BERGY_LAYOUT_DEFAULT, &stream, &test_error));
    assert_ok(bergy_stream_next(&stream, &batch, &test_error));
    batch.release(&batch);
    assert_ok(bergy_stream_next(&stream, &batch, &test_error));
    assert_fails(bg_source_from_arrow(&stream, 1, &source, &test_error), BERGY_INVALID,
                 "already read");
}

/* Fails once, and would then seem to end. */
static bergy_status fail_once(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    (void)batch;
    return source->progress.rows++ == 0 ? bg_fail(err, BERGY_CORRUPT, "bad page") : BERGY_OK;
}

static void close_nothing(struct bg_source *source)
{
    source->progress.rows = 0;
}

static void a_failed_stream_keeps_failing(void **state)
{
    struct bg_source failing = { test_schema("a int")->type, fail_once, close_nothing, { 0 } };
    struct bg_source *source;
    struct bg_column batch = { 0 };
    struct ArrowArrayStream stream;
    struct ArrowArray array;
    bergy_batches batches;
    (void)state;
    assert_ok(bg_source_to_arrow(&failing, BERGY_LAYOUT_DEFAULT, &stream, &test_error));
    assert_int_equal(stream.get_next(&stream, &array), EIO);
    assert_string_equal(stream.get_last_error(&stream), "bad page");
    assert_fails(bergy_stream_next(&stream, &array, &test_error), BERGY_CORRUPT, "bad page");
    disguise(&stream);
    assert_ok(bg_source_from_arrow(&stream, 1, &source, &test_error));
    assert_fails(bg_source_next(source, &batch, &test_error), BERGY_IO, "bad page");
    assert_fails(bg_source_next(source, &batch, &test_error), BERGY_IO, "bad page");
    bg_source_close(source);
    assert_fails(bg_source_drain(&failing, BERGY_LAYOUT_DEFAULT, &batches, &test_error),
                 BERGY_CORRUPT, "bad page");
    assert_null(batches.schema.release);
}

struct repeater {
    struct bg_source source;
    struct bg_column rows;
};

static bergy_status repeat(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    const struct bg_column *rows = &((struct repeater *)source)->rows;
    return source->progress.rows++ < 2 ? bg_column_slice(rows, 1, 2, batch, err) : BERGY_OK;
}

static bergy_status there_and_back(void *context)
{
    struct ArrowArrayStream stream;
    struct bg_source *source;
    bergy_batches batches = { 0 };
    bergy_status rc;

    BG_TRY(bg_source_to_arrow(context, BERGY_LAYOUT_LARGE, &stream, &test_error));
    disguise(&stream);
    BG_TRY(bg_source_from_arrow(&stream, 1, &source, &test_error));
    BG_TRY(bg_source_drain(source, BERGY_LAYOUT_DICTIONARIES | BERGY_LAYOUT_DECIMAL64, &batches,
                           &test_error));
    assert_int_equal(batches.batch_count, 2);
    assert_int_equal(batches.row_count, 4);
done:
    bergy_batches_dispose(&batches);
    return rc;
}

static void any_allocation_may_fail(void **state)
{
    const struct bg_type *type = test_schema(COLUMNS)->type;
    struct repeater repeater = { { type, repeat, close_nothing, { 0 } }, test_batch(type, ROWS) };
    (void)state;
    test_each_allocation_fault(there_and_back, &repeater);
    bg_column_dispose(&repeater.rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(schemas_keep_ids_comments_and_extensions),
        cmocka_unit_test(rows_survive_every_layout),
        cmocka_unit_test(children_outlive_their_parent_and_nothing_is_copied),
        cmocka_unit_test(our_own_stream_is_unwrapped),
        cmocka_unit_test(a_stream_that_was_read_is_not_taken_for_an_empty_one),
        cmocka_unit_test(a_failed_stream_keeps_failing),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
