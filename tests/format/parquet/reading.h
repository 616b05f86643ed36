/* Reading Parquet files in tests, and random filters to read them with. */
#ifndef TEST_READING_H
#define TEST_READING_H

#include "bergy/io.h"
#include "column/build.h"
#include "compute/compute.h"
#include "format/parquet/reader.h"
#include "support/rows.h"

/* Opens bytes as a file. */
static inline bergy_status open_input(struct bg_str bytes, struct bg_input **out)
{
    bergy_io *io = NULL;
    bergy_status rc;

    BG_TRY(bergy_io_new((bergy_properties){ 0 }, &io, &test_error));
    BG_TRY(bg_io_write_all(io, "memory:/t.parquet", bytes, &test_error));
    BG_TRY(bg_input_open(io, "memory:/t.parquet", out, &test_error));
done:
    bergy_io_release(io);
    return rc;
}

static inline bergy_status open_file(struct bg_str bytes, struct bg_parquet_file **out)
{
    struct bg_input *input = NULL;
    bergy_status rc = open_input(bytes, &input);
    return rc == BERGY_OK ? bg_parquet_open(input, out, &test_error) : rc;
}

/* Reads every group into one column, which the caller disposes of also after a failure. */
static inline bergy_status read_groups(const struct bg_parquet_file *file,
                                       const struct bg_read_request *request, bool own_ids,
                                       struct bg_column *out)
{
    struct bg_parquet_read *read = NULL;
    struct bg_source *source = NULL;
    struct bg_column batch = { 0 };
    bergy_error *err = &test_error;
    bergy_status rc;

    BG_TRY(bg_column_init(out, request->projection, err));
    BG_TRY((own_ids ? bg_parquet_prepare_own : bg_parquet_prepare)(file, request, &read, err));
    for (size_t group = 0; group < bg_parquet_info(file)->group_count; group++) {
        BG_TRY(bg_parquet_read_group(read, group, &source, err));
        while (source != NULL) {
            BG_TRY(bg_source_next(source, &batch, err));
            if (batch.length == 0) {
                bg_source_close(source);
                source = NULL;
            } else {
                assert_true(request->batch_rows == 0 || batch.length <= request->batch_rows);
                BG_TRY(bg_column_append_rows(out, &batch, 0, batch.length, err));
            }
        }
    }
done:
    bg_column_dispose(&batch);
    bg_source_close(source);
    bg_parquet_read_free(read);
    return rc;
}

/* Without a projection, it reads the file's own type. `*rows` is as test_rows gives them. */
static inline bergy_status try_read(struct bg_str bytes, struct bg_read_request request,
                                    const char **rows)
{
    struct bg_parquet_file *file = NULL;
    struct bg_column all = { 0 };
    bool own_ids = request.projection == NULL;
    bergy_status rc;

    BG_TRY(open_file(bytes, &file));
    if (own_ids) {
        request.projection = request.filter_fields = bg_parquet_info(file)->type;
    }
    BG_TRY(read_groups(file, &request, own_ids, &all));
    if (rows != NULL) {
        *rows = test_rows(&all);
    }
done:
    bg_column_dispose(&all);
    bg_parquet_close(file);
    return rc;
}

/* The rows, which must be the same with pruning and without. */
static inline const char *read_rows(struct bg_str bytes, struct bg_read_request request)
{
    const char *pruned = NULL;
    const char *unpruned = NULL;

    assert_ok(try_read(bytes, request, &pruned));
    request.no_pruning = true;
    request.counts = NULL;
    assert_ok(try_read(bytes, request, &unpruned));
    assert_string_equal(pruned, unpruned);
    return pruned;
}

/* Asks for all of `columns`, in the rows that match `where`, which may be NULL. */
static inline struct bg_read_request request_for(const char *columns, const char *where)
{
    const bergy_schema *schema = test_schema(columns);
    struct bg_read_request request = { .projection = schema->type, .filter_fields = schema->type };
    bergy_expr *expr = NULL;

    if (where != NULL) {
        assert_ok(bergy_expr_parse(where, &expr, &test_error));
        assert_ok(bg_expr_bind(expr, schema, false, test_arena(), &request.filter, &test_error));
        bergy_expr_release(expr);
    }
    return request;
}

#define OWN_TYPE ((struct bg_read_request){ 0 })

/* A test of a random field against values that `rows` holds, and borrows from it. */
static inline const struct bg_filter *random_leaf(const struct bg_column *rows, uint64_t *seed)
{
    static const enum bg_op ops[] = { BG_LT, BG_LE, BG_GT, BG_GE,     BG_EQ,      BG_EQ,
                                      BG_NE, BG_IN, BG_IN, BG_NOT_IN, BG_IS_NULL, BG_NOT_NULL };
    const struct bg_column *column = rows;
    struct bg_value values[3];
    int32_t id;

    do {
        size_t index = test_random(seed) % column->child_count;
        id = column->type->fields[index].id;
        column = &column->children[index];
    } while (column->type->kind == BERGY_KIND_STRUCT && column->child_count > 0 &&
             test_random(seed) % 4 > 0);
    const struct bg_type *type = column->type;
    enum bg_op op = ops[test_random(seed) % BG_COUNT(ops)];
    bool comparable = bg_type_is_primitive(type) && !bg_type_is_geo(type);
    size_t count = op == BG_IN || op == BG_NOT_IN ? BG_COUNT(values) : op > BG_NOT_NULL;
    for (size_t i = 0; i < count; i++) {
        values[i] = comparable ? bg_column_value(column, test_random(seed) % column->length)
                               : BG_NULL_VALUE;
        if (values[i].is_null || bg_value_is_nan(type, &values[i])) {
            op = (values[i].is_null ? BG_IS_NULL : BG_IS_NAN) + test_random(seed) % 2;
            count = 0;
        }
    }
    return bg_leaf_new(op, id, type, values, count, test_arena());
}

static inline const struct bg_filter *random_filter(const struct bg_column *rows, uint64_t *seed)
{
    const struct bg_filter *filter = random_leaf(rows, seed);
    while (test_random(seed) % 2 == 0) {
        enum bg_op op = test_random(seed) % 3 == 0 ? BG_OR : BG_AND;
        filter = bg_filter_join(op, filter, random_leaf(rows, seed), test_arena());
    }
    return filter;
}

#endif
