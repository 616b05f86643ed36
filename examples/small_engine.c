/*
 * A small engine: it counts the rows that match comparisons, ANDs and ORs on one column of longs.
 * bergy lists the files and decodes them. The pruning, the threads and the filtering are the
 * engine's own, and at the end it checks its answer against bergy's.
 *
 *     cc small_engine.c $(pkg-config --cflags --libs bergy) -pthread -o small_engine
 *     ./small_engine warehouse/sales/orders id 'id >= 100 AND id < 200 OR id = 7'
 */
#include <bergy/bergy.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define THREADS 4
#define TASK_BYTES (1 << 20)

static _Thread_local bergy_error err;
static const bergy_field *column;
static bergy_filter *filter;
static bergy_plan *plan;
static atomic_size_t next_task, tasks_pruned;
static _Atomic uint64_t matches;

static void require(bool holds, const char *message)
{
    if (!holds) {
        fprintf(stderr, "%s\n", message);
        exit(1);
    }
}

static void check(bergy_status status)
{
    require(status == BERGY_OK, err.message);
}

static bool is_supported(const bergy_filter *node)
{
    bergy_op op = bergy_filter_op(node);
    bool supported = bergy_filter_node(node) < BERGY_NODE_TEST ||
                     (op >= BERGY_OP_LT && op <= BERGY_OP_EQ &&
                      bergy_filter_field_id(node) == bergy_field_id(column));
    for (size_t i = 0; bergy_filter_term(node, i) != NULL; i++) {
        supported &= is_supported(bergy_filter_term(node, i));
    }
    return supported;
}

/* Whether a value between the bounds may match. If they are equal, that is whether it does. */
static bool may_match(const bergy_filter *node, bool is_null, int64_t lower, int64_t upper)
{
    bergy_node kind = bergy_filter_node(node);
    if (kind == BERGY_NODE_TEST) {
        int64_t value = bergy_filter_value(node, 0).integer;
        bergy_op op = bergy_filter_op(node);
        bool below = (op == BERGY_OP_LT || op == BERGY_OP_LE) && lower < value;
        bool above = (op == BERGY_OP_GT || op == BERGY_OP_GE) && upper > value;
        bool equal = op != BERGY_OP_LT && op != BERGY_OP_GT && lower <= value && value <= upper;
        return !is_null && (below || above || equal);
    }
    for (size_t i = 0; bergy_filter_term(node, i) != NULL; i++) {
        /* One term that matches settles an OR, and one that does not settles an AND. */
        if (may_match(bergy_filter_term(node, i), is_null, lower, upper) ==
            (kind == BERGY_NODE_OR)) {
            return kind == BERGY_NODE_OR;
        }
    }
    return kind == BERGY_NODE_AND || kind == BERGY_NODE_TRUE;
}

static bool can_prune(const bergy_data_file *file)
{
    bergy_column_metrics metrics = BERGY_INIT(bergy_column_metrics);
    return bergy_data_file_metrics(file, column, &metrics) && !metrics.lower.is_null &&
           !metrics.upper.is_null &&
           !may_match(filter, false, metrics.lower.integer, metrics.upper.integer);
}

static uint64_t count_in_batch(const struct ArrowArray *batch)
{
    const uint8_t *valid = batch->children[0]->buffers[0];
    const int64_t *values = batch->children[0]->buffers[1];
    int64_t start = batch->offset + batch->children[0]->offset;
    uint64_t count = 0;
    for (int64_t at = start; at < start + batch->length; at++) {
        bool is_null = valid != NULL && !(valid[at / 8] >> (at % 8) & 1);
        count += may_match(filter, is_null, values[at], values[at]);
    }
    return count;
}

/* Each thread takes the next task until none is left. bergy leaves out the deleted rows. */
static void *work(void *unused)
{
    for (size_t task = next_task++; task < bergy_plan_task_count(plan); task = next_task++) {
        if (can_prune(bergy_plan_file(plan, task))) {
            tasks_pruned++;
            continue;
        }
        struct ArrowArrayStream rows;
        struct ArrowArray batch;
        check(bergy_plan_read(plan, &task, 1, &rows, &err));
        while (check(bergy_stream_next(&rows, &batch, &err)), batch.release != NULL) {
            matches += count_in_batch(&batch);
            batch.release(&batch);
        }
        rows.release(&rows);
    }
    return unused;
}

int main(int argc, char **argv)
{
    bergy_table *table;
    bergy_expr *expr;
    require(argc == 4, "usage: small_engine TABLE_FOLDER COLUMN FILTER");
    const char *name = argv[2];
    check(bergy_table_open(NULL, argv[1], &table, &err));
    column = bergy_schema_find(bergy_table_schema(table), name, false);
    require(column != NULL && !strchr(name, '.') && bergy_field_kind(column) == BERGY_KIND_LONG,
            "the column must be a top-level long");
    check(bergy_expr_parse(argv[3], &expr, &err));
    check(bergy_expr_bind(expr, bergy_table_schema(table), false, &filter, &err));
    require(is_supported(filter), "only <, <=, =, >= and > on that column are supported");

    /* The plan is given no filter, so it has every file. Large ones are cut into several tasks. */
    bergy_runtime runtime = { .struct_size = sizeof runtime, .threads = 1 };
    bergy_scan_options options = { .struct_size = sizeof options,
                                   .columns = &name,
                                   .column_count = 1,
                                   .runtime = &runtime,
                                   .with_metrics = 1 };
    bergy_plan *files;
    check(bergy_table_plan(table, &options, &files, &err));
    check(bergy_plan_split(files, TASK_BYTES, &plan, &err));
    bergy_plan_free(files);

    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        require(pthread_create(&threads[i], NULL, work, NULL) == 0, "cannot start a thread");
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    printf("%" PRIu64 " rows match; %zu of %zu tasks were pruned\n", (uint64_t)matches,
           (size_t)tasks_pruned, bergy_plan_task_count(plan));

    uint64_t expected;
    options =
        (bergy_scan_options){ .struct_size = sizeof options, .filter = expr, .no_pruning = 1 };
    check(bergy_table_plan(table, &options, &files, &err));
    check(bergy_plan_count(files, &expected, &err));
    require(matches == expected, "bergy's own scan gives another answer");

    bergy_plan_free(files);
    bergy_plan_free(plan);
    bergy_filter_free(filter);
    bergy_expr_release(expr);
    bergy_table_release(table);
    return 0;
}
