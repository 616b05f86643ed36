#include "support/tables.h"

#include <stdlib.h>

#include "catalog/sql/sql.h"
#include "column/arrow.h"
#include "io/io.h"

bergy_status (*test_next_swap)(bergy_error *err);

static bergy_catalog *catalog;
static const char *subject = "db.t";
static struct bg_buf tables, transactions, filters;

static struct {
    void *context;
    bergy_identifier name;
    const bergy_table_swap *swap;
} pending;

bergy_status test_swap(bergy_error *err)
{
    return bg_memory_backend.swap_table(pending.context, pending.name, pending.swap, err);
}

static bergy_status swap_table(void *context, bergy_identifier name, const bergy_table_swap *swap,
                               bergy_error *err)
{
    bergy_status (*instead)(bergy_error * err) = test_next_swap;
    if (instead == NULL) {
        return bg_memory_backend.swap_table(context, name, swap, err);
    }
    test_next_swap = NULL;
    pending.context = context;
    pending.name = name;
    pending.swap = swap;
    return instead(err);
}

bergy_catalog *test_catalog(void)
{
    bergy_catalog_options options = BERGY_INIT(bergy_catalog_options);
    bergy_catalog_backend backend = bg_memory_backend;

    if (catalog == NULL) {
        backend.types = "test";
        backend.swap_table = swap_table;
        options.properties = test_properties("type=test");
        options.ignore_configuration = 1;
        options.backends = &(const bergy_catalog_backend *){ &backend };
        options.backend_count = 1;
        assert_ok(bergy_catalog_open(&options, &catalog, &test_error));
        assert_ok(bergy_catalog_create_namespace(catalog, test_name("db"), test_properties(NULL),
                                                 &test_error));
    }
    return catalog;
}

void test_abandon_all(void)
{
    for (size_t i = 0; i < BG_BUF_COUNT(&transactions, void *); i++) {
        bergy_transaction_free(BG_BUF_ITEMS(&transactions, void *)[i]);
    }
    transactions.len = 0;
}

int test_close_catalog(void **state)
{
    (void)state;
    test_abandon_all();
    for (size_t i = 0; i < BG_BUF_COUNT(&tables, void *); i++) {
        bergy_table_release(BG_BUF_ITEMS(&tables, void *)[i]);
    }
    for (size_t i = 0; i < BG_BUF_COUNT(&filters, void *); i++) {
        bergy_expr_release(BG_BUF_ITEMS(&filters, void *)[i]);
    }
    tables.len = filters.len = 0;
    bergy_catalog_release(catalog);
    catalog = NULL;
    subject = "db.t";
    test_next_swap = NULL;
    return 0;
}

bergy_catalog *test_use_folder(const char *folder, const char *name)
{
    bergy_catalog_options options = { sizeof options, .local_folder = folder };

    test_close_catalog(NULL);
    subject = name;
    assert_ok(bergy_catalog_open(&options, &catalog, &test_error));
    return catalog;
}

static void *keep(struct bg_buf *list, void *handle)
{
    bg_buf_append(list, &handle, sizeof handle);
    assert_ok(bg_buf_status(list, &test_error));
    return handle;
}

/* Gives the parts of `text`, which may be NULL, between separators. */
static char **split(const char *text, const char *separator, size_t *count)
{
    char *rest = bg_arena_strdup(test_arena(), text != NULL ? text : "");
    char **parts = BG_ARENA_ARRAY(test_arena(), char *, strlen(rest) + 1);
    *count = 0;
    while ((parts[*count] = strtok_r(*count == 0 ? rest : NULL, separator, &rest)) != NULL) {
        ++*count;
    }
    return parts;
}

bergy_properties test_properties(const char *text)
{
    size_t count = 0;
    char **pairs = split(text, " ", &count);
    bergy_property *items = BG_ARENA_ARRAY(test_arena(), bergy_property, count);
    for (size_t i = 0; i < count; i++) {
        size_t key_len = strcspn(pairs[i], "=");
        pairs[i][key_len] = '\0';
        items[i] = (bergy_property){ pairs[i], pairs[i] + key_len + 1 };
    }
    return (bergy_properties){ items, count };
}

bergy_table_definition test_define(struct test_definition definition)
{
    return (bergy_table_definition){ .struct_size = sizeof(bergy_table_definition),
                                     .schema = test_schema(definition.columns),
                                     .partition_by = definition.partition_by,
                                     .sort_by = definition.sort_by,
                                     .properties = test_properties(definition.properties),
                                     .format_version = definition.format_version };
}

const bergy_table *test_create(struct test_definition definition)
{
    bergy_table_definition given = test_define(definition);
    bergy_table *table = NULL;
    bergy_status status = bergy_catalog_drop_table(test_catalog(), test_name(subject), &test_error);
    assert_true(status == BERGY_OK || status == BERGY_NO_SUCH_TABLE);
    assert_ok(bergy_catalog_create_table(catalog, test_name(subject), &given, &table, &test_error));
    return keep(&tables, table);
}

const bergy_table *test_latest(void)
{
    bergy_table *table = NULL;
    assert_ok(bergy_catalog_load_table(catalog, test_name(subject), &table, &test_error));
    return keep(&tables, table);
}

bergy_transaction *test_begin_with(const bergy_runtime *runtime)
{
    bergy_transaction_options options = { .struct_size = sizeof options, .runtime = runtime };
    bergy_transaction *transaction = NULL;
    assert_ok(bergy_transaction_begin(test_latest(), &options, &transaction, &test_error));
    return keep(&transactions, transaction);
}

bergy_transaction *test_begin(void)
{
    return test_begin_with(NULL);
}

const bergy_table *test_finish(bergy_transaction *transaction)
{
    bergy_table *table = NULL;
    assert_ok(bergy_transaction_commit(transaction, &table, &test_error));
    return keep(&tables, table);
}

static struct ArrowArrayStream *stream_of(const struct bg_type *type, const char *rows)
{
    struct ArrowArrayStream *stream = BG_ARENA_NEW(test_arena(), struct ArrowArrayStream);
    assert_ok(
        bg_source_to_arrow(test_source(type, rows, 3), BERGY_LAYOUT_DEFAULT, stream, &test_error));
    return stream;
}

struct one_batch {
    struct bg_source base;
    struct bg_column batch;
};

static bergy_status give_batch(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    (void)err;
    *batch = bg_column_move(&((struct one_batch *)source)->batch);
    return BERGY_OK;
}

static void drop_batch(struct bg_source *source)
{
    bg_column_dispose(&((struct one_batch *)source)->batch);
}

struct ArrowArrayStream *test_stream_of(struct bg_column batch)
{
    struct ArrowArrayStream *stream = BG_ARENA_NEW(test_arena(), struct ArrowArrayStream);
    struct one_batch *source = BG_ARENA_NEW(test_arena(), struct one_batch);

    *source = (struct one_batch){ { batch.type, give_batch, drop_batch, { 0 } }, batch };
    assert_ok(bg_source_to_arrow(&source->base, BERGY_LAYOUT_DEFAULT, stream, &test_error));
    return stream;
}

struct ArrowArrayStream *test_stream(const char *columns, const char *rows)
{
    return stream_of(test_schema(columns)->type, rows);
}

struct ArrowArrayStream *test_stream_for(const bergy_transaction *transaction, const char *rows)
{
    return stream_of(bergy_table_schema(bergy_transaction_table(transaction))->type, rows);
}

const bergy_expr *test_filter(const char *text)
{
    bergy_expr *filter = NULL;
    if (text == NULL) {
        return NULL;
    }
    assert_ok(bergy_expr_parse(text, &filter, &test_error));
    return keep(&filters, filter);
}

static int64_t finish_on_main(bergy_transaction *transaction)
{
    return bergy_snapshot_id(bergy_table_current_snapshot(test_finish(transaction)));
}

int64_t test_append(const char *rows)
{
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_append(transaction, test_stream_for(transaction, rows), NULL,
                                       &test_error));
    return finish_on_main(transaction);
}

int64_t test_delete(const char *filter)
{
    bergy_transaction *transaction = test_begin();
    assert_ok(bergy_transaction_delete(transaction, test_filter(filter), NULL, &test_error));
    return finish_on_main(transaction);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *test_sorted_rows(struct ArrowArrayStream *stream)
{
    const struct bg_json *json = NULL;
    struct bg_source *source = NULL;
    struct bg_buf out = { 0 };

    assert_ok(bg_source_from_arrow(stream, 1, &source, &test_error));
    assert_ok(bg_json_parse(bg_str_c(test_drain(source)), test_arena(), &json, &test_error));
    const char **rows = BG_ARENA_ARRAY(test_arena(), const char *, json->count);
    for (size_t i = 0; i < json->count; i++) {
        struct bg_buf row = { 0 };
        bg_json_put(&row, NULL, &json->items[i]);
        rows[i] = test_text(&row);
    }
    qsort((void *)rows, json->count, sizeof *rows, compare_texts);
    for (size_t i = 0; i < json->count; i++) {
        bg_buf_printf(&out, "%s%s", i > 0 ? "," : "", rows[i]);
    }
    return bg_arena_printf(test_arena(), "[%s]", test_text(&out));
}

bergy_scan_options test_scan_options(const char *columns, const char *filter)
{
    bergy_scan_options options = BERGY_INIT(bergy_scan_options);
    options.columns = (const char *const *)split(columns, ",", &options.column_count);
    options.filter = test_filter(filter);
    return options;
}

const char *test_scan_with(const bergy_table *table, bergy_scan_options options)
{
    struct ArrowArrayStream stream;
    assert_ok(bergy_table_scan(table, &options, &stream, &test_error));
    return test_sorted_rows(&stream);
}

const char *test_scan(const char *columns, const char *filter)
{
    return test_scan_with(test_latest(), test_scan_options(columns, filter));
}

const char *test_inspect(const char *kind, const char *columns)
{
    bergy_scan_options options = test_scan_options(columns, NULL);
    struct ArrowArrayStream stream;
    assert_ok(bergy_table_inspect(test_latest(), kind, NULL, &options, &stream, &test_error));
    return test_sorted_rows(&stream);
}

struct census {
    const char *part;
    size_t count;
};

static bergy_status count_file(void *context, const bergy_file_info *file, bergy_error *err)
{
    struct census *census = context;
    (void)err;
    census->count += strstr(file->location, census->part) != NULL;
    return BERGY_OK;
}

size_t test_count_files(const char *part)
{
    const bergy_table *table = test_latest();
    struct census census = { part, 0 };
    assert_ok(bg_io_list(bergy_table_io(table), bergy_table_location(table), count_file, &census,
                         &test_error));
    return census.count;
}
