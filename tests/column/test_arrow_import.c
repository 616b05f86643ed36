/* Arrow arrays as other producers lay them out, built buffer by buffer. */
#include "support/rows.h"

#include "column/arrow.h"
#include "column/cast.h"

#define ITEMS(type, ...) ((const type[]){ __VA_ARGS__ })
#define BITS(...) ITEMS(uint8_t, __VA_ARGS__)
#define I32(...) ITEMS(int32_t, __VA_ARGS__)
#define I64(...) ITEMS(int64_t, __VA_ARGS__)

/* A field and its array. */
struct node {
    struct ArrowSchema schema;
    struct ArrowArray array;
    const void *buffers[5];
    struct ArrowSchema *schemas[2];
    struct ArrowArray *arrays[2];
};

static size_t releases;

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
    releases++;
}

static struct node *make_node(const char *format, int64_t length, const void *const *buffers,
                              size_t count)
{
    struct node *node = BG_ARENA_NEW(test_arena(), struct node);
    assert_non_null(node);
    memcpy(node->buffers, buffers, count * sizeof *buffers);
    node->schema = (struct ArrowSchema){ .format = format,
                                         .name = "c",
                                         .flags = ARROW_FLAG_NULLABLE,
                                         .children = node->schemas,
                                         .release = release_schema };
    node->array = (struct ArrowArray){ .length = length,
                                       .null_count = -1,
                                       .n_buffers = (int64_t)count,
                                       .buffers = node->buffers,
                                       .children = node->arrays,
                                       .release = release_array };
    return node;
}

#define NODE(format, length, ...)                                                                  \
    make_node(format, length, (const void *[]){ __VA_ARGS__ },                                     \
              BG_COUNT(((const void *[]){ __VA_ARGS__ })))

static struct node *with(struct node *parent, struct node *child)
{
    parent->schemas[parent->schema.n_children++] = &child->schema;
    parent->arrays[parent->array.n_children++] = &child->array;
    return parent;
}

static struct node *over(struct node *indices, struct node *dictionary)
{
    indices->schema.dictionary = &dictionary->schema;
    indices->array.dictionary = &dictionary->array;
    return indices;
}

static struct node *from(int64_t offset, struct node *node)
{
    node->array.offset = offset;
    return node;
}

static struct node *named(const char *name, struct node *node)
{
    node->schema.name = name;
    return node;
}

static struct node *extension(const char *name, const char *details, struct node *node)
{
    const char *texts[] = { "ARROW:extension:name", name, "ARROW:extension:metadata", details };
    struct bg_buf metadata = { 0 };
    bg_buf_append(&metadata, I32(2), 4);
    for (size_t i = 0; i < BG_COUNT(texts); i++) {
        bg_buf_append(&metadata, I32((int32_t)strlen(texts[i])), 4);
        bg_buf_append_text(&metadata, texts[i]);
    }
    node->schema.metadata = bg_arena_take(test_arena(), &metadata);
    return node;
}

static struct node *batch_of(struct node *column)
{
    return with(NODE("+s", column->array.length, NULL), column);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    *out = ((struct node *)stream->private_data)->schema;
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    struct node *batch = stream->private_data;
    *out = batch != NULL ? batch->array : (struct ArrowArray){ 0 };
    stream->private_data = NULL;
    return 0;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

static bergy_status open_batch(struct node *batch, struct bg_source **out)
{
    struct ArrowArrayStream stream = { get_schema, get_next, NULL, release_stream, batch };
    return bg_source_from_arrow(&stream, 2, out, &test_error);
}

static bergy_status first_piece(struct node *batch, struct bg_column *out)
{
    struct bg_source *source = NULL;
    bergy_status rc = open_batch(batch, &source);
    rc = rc == BERGY_OK ? bg_source_next(source, out, &test_error) : rc;
    bg_source_close(source);
    return rc;
}

static bergy_status attempt_batch(void *batch)
{
    struct bg_column piece = { 0 };
    bergy_status rc = first_piece(batch, &piece);
    bg_column_dispose(&piece);
    return rc;
}

static bergy_status attempt(struct node *column)
{
    return attempt_batch(batch_of(column));
}

static const char *values_of(struct node *column)
{
    struct bg_source *source;
    struct bg_column batch = { 0 };
    assert_ok(open_batch(batch_of(column), &source));
    assert_ok(bg_source_next(source, &batch, &test_error));
    const char *text = test_rows(batch.children);
    bg_column_dispose(&batch);
    bg_source_close(source);
    test_each_allocation_fault(attempt_batch, batch_of(column));
    return text;
}

static const char *table_type(struct node *column)
{
    bergy_schema *schema;
    char *text;
    assert_ok(bergy_schema_from_arrow(&batch_of(column)->schema, 0, &schema, &test_error));
    assert_ok(bergy_field_type_text(bergy_schema_find(schema, "c", false), &text, &test_error));
    const char *kept = bg_arena_strdup(test_arena(), text);
    bergy_free(text);
    bergy_schema_free(schema);
    return kept;
}

#define assert_values(column, text) assert_string_equal(values_of(column), text)
#define assert_refused(column, words) assert_fails(attempt(column), BERGY_INVALID, words)

static void offsets_count_at_every_level(void **state)
{
    (void)state;
    assert_values(from(6, NODE("b", 4, BITS(0x7F, 0xFF), BITS(0x40, 0x02))),
                  "[true,null,false,true]");
    struct node *words = from(1, NODE("u", 4, BITS(0x17), I32(0, 1, 2, 4, 4, 7), "abcdefg"));
    assert_values(from(1, with(NODE("+s", 3, NULL), words)), "[[\"cd\"],[null],[\"efg\"]]");
    assert_values(from(1, with(NODE("+l", 2, NULL, I32(0, 1, 3, 4)), words)),
                  "[[\"cd\",null],[\"efg\"]]");
    assert_values(from(1, with(NODE("+w:2", 1, NULL), words)), "[[null,\"efg\"]]");
    assert_values(NODE("i", 1, NULL, (const uint8_t *)I32(0x700, 0) + 1), "[7]");
}

static void junk_under_nulls_is_left_out(void **state)
{
    struct node *junk = NODE("u", 3, NULL, I32(0, 1, 2, 3), "a\xffz");
    (void)state;
    assert_refused(junk, "row 2: column 'c': a string is not valid UTF-8");
    assert_values(with(NODE("+s", 3, BITS(5)), junk), "[[\"a\"],null,[\"z\"]]");
    assert_values(with(NODE("+l", 3, BITS(5), I32(0, 1, 2, 3)), junk), "[[\"a\"],null,[\"z\"]]");
    assert_values(with(NODE("+s", 2, BITS(2)), with(NODE("+L", 2, NULL, I64(0, 2, 3)), junk)),
                  "[null,[[\"z\"]]]");
    assert_values(NODE("tss:", 2, BITS(2), I64(INT64_MAX, 0)), "[null,\"1970-01-01T00:00:00\"]");
    assert_values(over(NODE("c", 3, BITS(5), BITS(0, 99, 2)), junk), "[\"a\",null,\"z\"]");
}

static void dictionaries_and_runs_may_hold_nulls(void **state)
{
    struct node *words = NODE("u", 3, BITS(5), I32(0, 1, 1, 2), "az");
    struct node *indices = over(NODE("i", 2, NULL, I32(0, 1)), words);
    struct node *runs = with(with(NODE("+r", 4, NULL), NODE("i", 3, NULL, I32(2, 3, 9))), words);
    (void)state;
    indices->array.null_count = 0;
    assert_values(indices, "[\"a\",null]");
    runs->array.n_buffers = 0;
    assert_values(from(1, runs), "[\"a\",null,\"z\",\"z\"]");
    assert_refused(from(6, runs), "run ends");
    assert_refused(over(NODE("c", 1, NULL, BITS(3)), words), "outside its dictionary");
    assert_refused(over(NODE("L", 1, NULL, I64(-1)), words), "outside its dictionary");
}

static void views_lead_into_several_buffers_and_overlap(void **state)
{
    const int32_t *views = I32(2, 0x6968, 0, 0, 13, 0, 1, 1, 99, 0, 7, 7, 13, 0, 0, 0);
    struct node *ints = NODE("i", 3, NULL, I32(1, 2, 3));
    (void)state;
    assert_values(NODE("vu", 4, BITS(11), views, "abcdefghijklm", "-nopqrstuvwxyz", I64(13, 14)),
                  "[\"hi\",\"nopqrstuvwxyz\",null,\"abcdefghijklm\"]");
    assert_refused(NODE("vu", 2, NULL, views, "", "-nopqrstuvwxy", I64(0, 13)), "row 2");
    assert_refused(NODE("vu", 2, NULL, views, "", I64(0)), "outside its buffers");
    assert_values(with(NODE("+vl", 4, BITS(13), I32(1, 9, 0, 3), I32(2, 9, 2, 0)), ints),
                  "[[2,3],null,[1,2],[]]");
    assert_refused(with(NODE("+vL", 1, NULL, I64(2), I64(2)), ints), "outside its elements");
}

static void numbers_and_times_take_icebergs_types(void **state)
{
    (void)state;
    assert_values(NODE("C", 1, NULL, BITS(255)), "[255]");
    assert_values(NODE("s", 1, NULL, BITS(255, 255)), "[-1]");
    assert_values(NODE("I", 1, NULL, I32(-1)), "[4294967295]");
    assert_values(NODE("L", 1, NULL, I64(-1)), "[\"18446744073709551615\"]");
    assert_values(NODE("e", 1, NULL, BITS(0, 0x3E)), "[1.5]");
    assert_values(NODE("d:5,2,32", 1, NULL, I32(-150)), "[\"-1.50\"]");
    assert_values(NODE("d:5,-2,256", 1, NULL, I64(-3, -1, -1, -1)), "[\"-300\"]");
    assert_refused(NODE("d:5,2,256", 1, NULL, I64(1, 0, 1, 0)), "more digits");
    assert_refused(NODE("d:2,0", 1, NULL, I64(100, 0)), "more digits");
    assert_values(NODE("tsm:Asia/Tokyo", 1, NULL, I64(1700000000000)),
                  "[\"2023-11-14T22:13:20+00:00\"]");
    assert_refused(NODE("tss:", 1, NULL, I64(INT64_MAX / 1000)), "out of range");
    assert_values(NODE("tdm", 1, NULL, I64(-86400000)), "[\"1969-12-31\"]");
    assert_refused(NODE("tdm", 1, NULL, I64(1)), "time of day");
    assert_values(NODE("tts", 1, NULL, I32(61)), "[\"00:01:01\"]");
    assert_refused(NODE("tts", 1, NULL, I32(86400)), "out of range");
    assert_values(NODE("ttn", 1, NULL, I64(1)), "[1]"); /* The cast decides if it fits. */
    assert_values(NODE("n", 2, NULL), "[null,null]");
    assert_values(extension("arrow.bool8", "", NODE("c", 2, NULL, BITS(0, 2))), "[false,true]");
}

static void a_new_table_gets_the_plain_type(void **state)
{
    const char *projjson = "{\"crs\":{\"id\":{\"authority\":\"EPSG\",\"code\":3857}}}";
    (void)state;
    assert_string_equal(table_type(NODE("L", 0, NULL)), "long");
    assert_string_equal(table_type(NODE("tsn:", 0, NULL)), "timestamp");
    assert_string_equal(table_type(extension("arrow.json", "", NODE("vu", 0, NULL))), "string");
    assert_string_equal(table_type(extension("geoarrow.wkb", projjson, NODE("Z", 0, NULL))),
                        "geometry({\"id\":{\"authority\":\"EPSG\",\"code\":3857}})");
    assert_fails(attempt(with(NODE("+l", 0, NULL), NODE("tiM", 0, NULL))), BERGY_UNSUPPORTED,
                 "column 'c.element': Iceberg has no equivalent of the Arrow interval");
    assert_values(NODE("tDs", 1, NULL, I64(INT64_MIN)), "[\"-9223372036854775808.000000000\"]");
    assert_fails(attempt(NODE("+us:1", 0, NULL)), BERGY_UNSUPPORTED, "union");
    assert_fails(attempt(NODE("d:40,0,256", 0, NULL)), BERGY_UNSUPPORTED, "38 digits");
}

static struct node *variant_of(struct node *other)
{
    static const int32_t offsets[] = { 0, 3 };
    struct node *metadata = named("metadata", NODE("z", 1, NULL, offsets, "\1\0"));
    return extension("arrow.parquet.variant", "", with(with(NODE("+s", 1, NULL), other), metadata));
}

static void the_parts_of_a_variant_go_by_name(void **state)
{
    (void)state;
    assert_values(variant_of(named("value", NODE("z", 1, NULL, I32(0, 2), "\x0c\x07"))),
                  "[[\"010000\",\"0c07\"]]");
    assert_values(variant_of(named("typed_value", NODE("s", 1, NULL, BITS(7, 0)))),
                  "[[\"010000\",\"100700\"]]");
    assert_refused(variant_of(named("value", NODE("z", 1, NULL, I32(0, 1), "\x0c"))), "cut short");
    assert_refused(variant_of(NODE("i", 1, NULL, I32(0))), "unexpected part");
}

static void malformed_arrays_are_refused(void **state)
{
    struct node *ints = NODE("i", 2, BITS(1), I32(1, 2));
    struct node *loop = NODE("+s", 1, NULL);
    struct bg_source *source;
    (void)state;
    assert_refused(NODE("u", 2, NULL, I32(0, 2, 1), "ab"), "go backwards");
    assert_refused(with(NODE("+s", 1, NULL), NODE("u", 2, NULL, I32(0, 99, 1), "a")), "backwards");
    assert_refused(NODE("U", 1, NULL, I64(-1, 1), "ab"), "negative");
    assert_refused(NODE("u", 2, NULL, I32(0, 1, 2), "\xc3\xa9"), "UTF-8");
    assert_refused(NODE("u", 1, NULL, I32(0, 1)), "do not match");
    assert_refused(NODE("i", 1, NULL, NULL), "missing");
    assert_refused(with(NODE("+s", 3, NULL), ints), "shorter than its parent");
    assert_refused(with(NODE("+l", 1, NULL, I32(0, 3)), ints), "shorter than its parent");
    assert_refused(
        with(NODE("+m", 2, NULL, I32(0, 1, 2)), with(with(NODE("+s", 2, NULL), ints), ints)),
        "row 2: column 'c': a map's key is null");
    assert_fails(attempt(with(loop, loop)), BERGY_LIMIT, "deeper");
    assert_ok(open_batch(with(batch_of(ints), ints), &source));
    assert_fails(bg_source_cast(source, test_schema("c int")->type, NULL, &source, &test_error),
                 BERGY_INVALID, "column 'c' twice");
}

static void a_huge_batch_is_cut_into_pieces_that_borrow_from_it(void **state)
{
    size_t count = 4 * BG_BATCH_ROWS + 5;
    int32_t *ints = BG_ARENA_ARRAY(test_arena(), int32_t, count);
    struct bg_column pieces[2] = { 0 };
    struct bg_source *source;
    (void)state;
    releases = 0;
    assert_ok(open_batch(batch_of(NODE("i", (int64_t)count, NULL, ints)), &source));
    assert_ok(bg_source_next(source, &pieces[0], &test_error));
    assert_ok(bg_source_next(source, &pieces[1], &test_error));
    bg_source_close(source);
    assert_int_equal(pieces[1].length, 5);
    assert_ptr_equal(pieces[1].children->values.data, ints + count - 5);
    bg_column_dispose(&pieces[0]);
    assert_int_equal(releases, 0);
    bg_column_dispose(&pieces[1]);
    assert_int_equal(releases, 1);

    /* Binary values are borrowed unread, so their bytes need not exist. */
    int64_t gib = (int64_t)BG_GIB;
    assert_ok(
        first_piece(batch_of(NODE("Z", 4, NULL, I64(0, 1, gib, 2 * gib, 3 * gib), "")), pieces));
    assert_int_equal(pieces[0].length, 2);
    bg_column_dispose(pieces);
    assert_fails(attempt(NODE("Z", 1, NULL, I64(0, 2 * gib), "")), BERGY_LIMIT, "column 'c'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_count_at_every_level),
        cmocka_unit_test(junk_under_nulls_is_left_out),
        cmocka_unit_test(dictionaries_and_runs_may_hold_nulls),
        cmocka_unit_test(views_lead_into_several_buffers_and_overlap),
        cmocka_unit_test(numbers_and_times_take_icebergs_types),
        cmocka_unit_test(a_new_table_gets_the_plain_type),
        cmocka_unit_test(the_parts_of_a_variant_go_by_name),
        cmocka_unit_test(malformed_arrays_are_refused),
        cmocka_unit_test(a_huge_batch_is_cut_into_pieces_that_borrow_from_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
