/*
 * Arrow import. An input is a schema, a line for each node, and then the arrays. The C interface
 * gives no sizes, so each buffer has exactly the size that the array's length implies.
 */
#include "column/arrow.h"

#include "base/cursor.h"
#include "column/arrow_plan.h"
#include "column/cast.h"
#include "sample.h"

#define MAX_NODES 200
#define MAX_BUFFER_BYTES 65535
#define VIEW_DATA 2
#define VIEW_SIZES 3

/* Reads an input, or with `seed` writes one. */
struct tape {
    struct bg_cursor in;
    struct bg_buf *seed;
    struct bg_arena arena;
    size_t nodes;
    struct ArrowSchema *schema;
    struct ArrowArray *array;
};

static struct bg_str take_until(struct tape *tape, char end)
{
    size_t left = bg_cursor_left(&tape->in);
    const uint8_t *at = left > 0 ? memchr(tape->in.at, end, left) : NULL;
    struct bg_str text = bg_cursor_take(&tape->in, at != NULL ? (size_t)(at - tape->in.at) : left);
    bg_cursor_take(&tape->in, at != NULL);
    return text;
}

static const char *take_text(struct tape *tape)
{
    struct bg_str text = take_until(tape, '\t');
    return bg_arena_copy(&tape->arena, text.data, text.len);
}

static const char *take_extension(struct tape *tape)
{
    const struct bg_str parts[] = { bg_str_c(BG_ARROW_EXTENSION), take_until(tape, '\t'),
                                    bg_str_c(BG_ARROW_EXTENSION_METADATA), take_until(tape, '\n') };
    struct bg_buf metadata = { 0 };

    bg_buf_append(&metadata, &(int32_t){ parts[1].len > 0 ? 2 : 0 }, 4);
    for (size_t i = 0; i < BG_COUNT(parts); i++) {
        bg_buf_append(&metadata, &(int32_t){ (int32_t)parts[i].len }, 4);
        bg_buf_append_str(&metadata, parts[i]);
    }
    return bg_arena_take(&tape->arena, &metadata);
}

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

/* The format, the name, a digit for the children or `d` for a dictionary, and any extension. */
static struct ArrowSchema *take_schema(struct tape *tape)
{
    struct ArrowSchema *schema = BG_ARENA_NEW(&tape->arena, struct ArrowSchema);

    schema->format = take_text(tape);
    schema->name = take_text(tape);
    char below = take_text(tape)[0];
    schema->metadata = take_extension(tape);
    schema->flags = schema->name[0] != '!' ? ARROW_FLAG_NULLABLE : 0;
    schema->release = release_schema;
    if (++tape->nodes < MAX_NODES) {
        schema->dictionary = below == 'd' ? take_schema(tape) : NULL;
        schema->n_children = bg_is_digit(below) ? below - '0' : 0;
        schema->children =
            BG_ARENA_ARRAY(&tape->arena, struct ArrowSchema *, (size_t)schema->n_children);
    }
    for (int64_t i = 0; i < schema->n_children; i++) {
        schema->children[i] = take_schema(tape);
    }
    return schema;
}

/* Copies `len` bytes between the tape and memory. Past its end an input holds zeros. */
static void pass(struct tape *tape, void *bytes, size_t len)
{
    if (tape->seed != NULL) {
        bg_buf_append(tape->seed, bytes, len);
    } else {
        struct bg_str taken = bg_cursor_take(&tape->in, BG_MIN(len, bg_cursor_left(&tape->in)));
        bg_copy(bytes, taken.data, taken.len);
    }
}

static void pass_buffer(struct tape *tape, struct ArrowArray *array, size_t index, size_t len)
{
    if (tape->seed == NULL) {
        array->buffers[index] =
            len <= MAX_BUFFER_BYTES ? bg_arena_alloc(&tape->arena, len, 1) : NULL;
    }
    if (array->buffers[index] != NULL) {
        pass(tape, (void *)array->buffers[index], len);
    }
}

static void pass_values(struct tape *tape, const struct bg_arrow_plan *plan,
                        struct ArrowArray *array)
{
    size_t rows = (size_t)(array->offset + array->length);
    bool has_offsets = plan->layout == BG_ARROW_BYTES || plan->layout == BG_ARROW_LIST;

    pass_buffer(tape, array, 1,
                plan->layout == BG_ARROW_BITS ? (rows + 7) / 8
                                              : (rows + has_offsets) * plan->width);
    if (plan->layout == BG_ARROW_BYTES) {
        const uint8_t *last = (const uint8_t *)array->buffers[1] + rows * plan->width;
        pass_buffer(tape, array, 2, (size_t)bg_load_int(last, plan->width, false));
    } else if (plan->layout == BG_ARROW_LIST_VIEW) {
        pass_buffer(tape, array, 2, rows * plan->width);
    } else if (plan->layout == BG_ARROW_VIEWS) {
        pass_buffer(tape, array, VIEW_SIZES, sizeof(int64_t));
        pass_buffer(tape, array, VIEW_DATA, (size_t)bg_load_i64(array->buffers[VIEW_SIZES]));
    }
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

static struct ArrowArray *new_array(struct tape *tape, const struct bg_arrow_plan *plan)
{
    static const int64_t buffer_counts[BG_ARROW_VARIANT] = {
        [BG_ARROW_NULL] = -2,       [BG_ARROW_RUNS] = -2, [BG_ARROW_STRUCT] = -1,
        [BG_ARROW_FIXED_LIST] = -1, [BG_ARROW_BYTES] = 1, [BG_ARROW_LIST_VIEW] = 1,
        [BG_ARROW_VIEWS] = 2
    };
    struct ArrowArray *array = BG_ARENA_NEW(&tape->arena, struct ArrowArray);

    array->n_buffers = 2 + buffer_counts[plan->layout];
    array->buffers = BG_ARENA_ARRAY(&tape->arena, const void *, (size_t)array->n_buffers);
    array->n_children = plan->layout == BG_ARROW_RUNS         ? 2
                        : plan->layout == BG_ARROW_DICTIONARY ? 0
                                                              : (int64_t)plan->child_count;
    array->children = BG_ARENA_ARRAY(&tape->arena, struct ArrowArray *, (size_t)array->n_children);
    array->release = release_array;
    return array;
}

/* The length, the offset, the count of nulls, the buffers and the children. */
static void pass_array(struct tape *tape, const struct bg_arrow_plan *plan, struct ArrowArray **at)
{
    plan = plan->layout == BG_ARROW_VARIANT ? plan->children : plan;
    struct ArrowArray *array = *at = *at != NULL ? *at : new_array(tape, plan);
    uint8_t head[] = { (uint8_t)array->length, 0, array->null_count != 0 };

    pass(tape, head, sizeof head);
    array->length = head[0];
    array->offset = head[1] % 16;
    array->null_count = head[2] % 3 == 2 ? 1 : -(head[2] % 3);
    if (array->n_buffers > 0 && array->null_count != 0) {
        pass_buffer(tape, array, 0, (size_t)(array->offset + array->length + 7) / 8);
    }
    if (array->n_buffers > 1) {
        pass_values(tape, plan, array);
    }
    if (plan->layout == BG_ARROW_DICTIONARY) {
        pass_array(tape, plan->children, &array->dictionary);
    } else if (plan->layout == BG_ARROW_RUNS) {
        const struct bg_arrow_plan ends = { .layout = BG_ARROW_PLAIN, .width = plan->width };
        pass_array(tape, &ends, &array->children[0]);
        pass_array(tape, plan->children, &array->children[1]);
    } else {
        for (size_t i = 0; i < plan->child_count; i++) {
            pass_array(tape, &plan->children[i], &array->children[i]);
        }
    }
}

static int give_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    *out = *((struct tape *)stream->private_data)->schema;
    return 0;
}

static int give_array(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    struct tape *tape = stream->private_data;
    *out = *tape->array;
    tape->array->release = NULL;
    return 0;
}

static const char *give_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

/* As an append does: into the schema of a table that was made for such rows. */
static void import(struct tape *tape, const bergy_schema *schema)
{
    struct ArrowArrayStream stream = { give_schema, give_array, give_error, release_stream, tape };
    struct bg_source *source = NULL;
    bergy_error err = { 0 };

    if (fuzz_ok(bg_source_from_arrow(&stream, 1, &source, &err), &err) &&
        fuzz_ok(bg_source_cast(source, schema->type, &(struct bg_cast_options){ 0 }, &source, &err),
                &err)) {
        fuzz_drain(source);
    }
}

void fuzz_arrow(struct bg_str input)
{
    struct tape tape = { .in = bg_cursor_of(input) };
    const struct bg_arrow_plan *plan = NULL;
    bergy_schema *schema = NULL;
    bergy_error err = { 0 };

    tape.schema = take_schema(&tape);
    if (fuzz_ok(bg_arrow_plan_new(tape.schema, &tape.arena, &plan, &err), &err)) {
        bool is_own = fuzz_ok(bergy_schema_from_arrow(tape.schema, 0, &schema, &err), &err) &&
                      tape.schema->name[0] != '*';
        pass_array(&tape, plan, &tape.array);
        import(&tape, is_own ? schema : fuzz_schema());
    }
    bergy_schema_free(schema);
    bg_arena_dispose(&tape.arena);
}

static void put_schema(struct bg_buf *out, const struct ArrowSchema *schema)
{
    bg_buf_printf(out, "%s\t%s\t%d\t\t\n", schema->format, schema->name, (int)schema->n_children);
    for (int64_t i = 0; i < schema->n_children; i++) {
        put_schema(out, schema->children[i]);
    }
}

/* One column of the sample, as the library exports it. */
static void emit_exported(fuzz_sink sink, size_t column, bergy_layout layout)
{
    struct bg_column batch = fuzz_rows(9, 5);
    struct bg_buf seed = { 0 };
    struct tape tape = { .seed = &seed };
    const struct bg_arrow_plan *plan = NULL;
    struct ArrowSchema schema;
    struct ArrowArray array;

    assert_ok(bg_type_to_arrow(batch.type, layout, &schema, &test_error));
    assert_ok(bg_column_to_arrow(&batch, layout, &array, &test_error));
    assert_ok(bg_arrow_plan_new(&schema, &tape.arena, &plan, &test_error));
    bg_buf_append_text(&seed, layout == BERGY_LAYOUT_DEFAULT ? "+s\t*\t1\t\t\n" : "+s\t\t1\t\t\n");
    put_schema(&seed, schema.children[column]);
    bg_buf_append(&seed, "\x09\0\0", 3);
    if (plan->children[column].layout != BG_ARROW_VIEWS || array.children[column]->n_buffers == 4) {
        pass_array(&tape, &plan->children[column], &array.children[column]);
    }
    sink(bg_buf_view(&seed));
    array.release(&array);
    schema.release(&schema);
    bg_buf_dispose(&seed);
    bg_arena_dispose(&tape.arena);
}

void fuzz_arrow_seeds(fuzz_sink sink)
{
    /* What the library takes and never makes. */
    static const char *const foreign[] = {
        "c\ts\td\t\t\nu\t\t0\t\t\n",
        "+r\tl\t2\t\t\ns\tends\t0\t\t\nL\tvalues\t0\t\t\n",
        "+vl\tli\t1\t\t\n+w:2\titem\t1\t\t\nc\titem\t0\tarrow.bool8\t\n",
        "d:9,-1,256\tbig\t0\t\t\n",
        "ttn\tt\t0\t\t\n",
        "e\tf\t0\t\t\n",
        "w:16\tu\t0\tarrow.uuid\t\n",
        "z\tg\t0\tgeoarrow.wkb\t{\"crs\":\"EPSG:3857\",\"edges\":\"spherical\"}\n",
        "+l\tg\t1\tgeoarrow.linestring\t\n+s\tv\t2\t\t\ng\tx\t0\t\t\ng\ty\t0\t\t\n",
        ("+s\tv\t3\tarrow.parquet.variant\t\nz\t!metadata\t0\t\t\nz\tvalue\t0\t\t\n"
         "+s\ttyped_value\t1\t\t\n+s\ta\t2\t\t\nz\tvalue\t0\t\t\nl\ttyped_value\t0\t\t\n"),
    };

    for (size_t n = 0; n < 3 * fuzz_schema()->type->field_count; n++) {
        emit_exported(sink, n / 3, (bergy_layout)(n % 3));
    }
    for (size_t i = 0; i < BG_COUNT(foreign); i++) {
        struct bg_buf seed = { 0 };
        bg_buf_printf(&seed, "+s\t\t1\t\t\n%s", foreign[i]);
        bg_buf_append(&seed, "\1\0\0\1\0\0\0\1", 8);
        bg_buf_append_repeated(&seed, 0, 40);
        sink(bg_buf_view(&seed));
        bg_buf_dispose(&seed);
    }
}
