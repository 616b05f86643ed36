#include "table/model/model.h"

#include <stdlib.h>

#include "schema/transform.h"

#define MICROSECONDS_PER_DAY INT64_C(86400000000)

const char *const ref_names[REF_COUNT] = { "main", "dev", "fix", "release" };
struct bg_arena model_arena;

/* Numbers and dates lie on both sides of zero, and three dates share a month. */
struct bg_value value_of_rank(bergy_kind kind, int rank)
{
    static const char letters[RANKS + 1] = "abcdefghijkl";
    int64_t day = (int64_t)(rank / 3 - 2) * 31 + 10 + rank % 3;
    if (rank < 0) {
        return BG_NULL_VALUE;
    }
    switch (kind) {
    case BERGY_KIND_STRING:
        return (struct bg_value){ .s = bg_str_of(&letters[rank], 1) };
    case BERGY_KIND_FLOAT:
    case BERGY_KIND_DOUBLE:
        return (struct bg_value){ .f = (rank - 3) * 0.5 };
    case BERGY_KIND_DATE:
        return (struct bg_value){ .i = day };
    case BERGY_KIND_TIMESTAMP:
        return (struct bg_value){ .i = day * MICROSECONDS_PER_DAY };
    default:
        return (struct bg_value){ .i = rank - 3 };
    }
}

int rank_of_value(bergy_kind kind, const struct bg_value *value)
{
    for (int rank = NULL_RANK; rank < RANKS; rank++) {
        struct bg_value candidate = value_of_rank(kind, rank);
        if (bg_value_compare(bg_type_of(kind), &candidate, value) == 0) {
            return rank;
        }
    }
    fail_msg("the table holds a value that was never written");
    return NULL_RANK;
}

int rank_in(const struct model_schema *schema, const struct model_row *row, int id)
{
    return row->ranks[id] == ABSENT_RANK ? schema->columns[id].initial_default : row->ranks[id];
}

static int64_t term_value(struct model_term term, const struct model_schema *schema,
                          const struct model_row *row)
{
    int rank = rank_in(schema, row, term.id);
    struct bg_value value = value_of_rank(BERGY_KIND_LONG, rank);
    if (rank == NULL_RANK || term.transform == IDENTITY) {
        return rank;
    }
    if (term.transform == BUCKET) {
        assert_true(bg_transform_apply(bg_transform_parse("bucket[3]"), bg_type_of(BERGY_KIND_LONG),
                                       &value, &value));
        return value.i;
    }
    return term.transform == MONTH ? rank / 3 : (rank + 1) / 4;
}

static bool is_alike(const struct model_selector *selector, const struct model_schema *schema,
                     const struct model_row *row)
{
    for (size_t i = 0; i < selector->samples.count; i++) {
        bool agrees = true;
        for (int t = 0; t < selector->terms.count; t++) {
            struct model_term term = selector->terms.items[t];
            agrees &= term_value(term, schema, row) ==
                      term_value(term, schema, &selector->samples.items[i]);
        }
        if (agrees) {
            return true;
        }
    }
    return false;
}

static bool passes(struct model_predicate predicate, const struct model_schema *schema,
                   const struct model_row *row)
{
    int rank = rank_in(schema, row, predicate.id);
    if (rank == NULL_RANK) {
        return predicate.test == IS_NULL;
    }
    const bool results[TEST_COUNT] = {
        [IS_LESS] = rank < predicate.rank,
        [IS_AT_LEAST] = rank >= predicate.rank,
        [IS_EQUAL] = rank == predicate.rank,
        [IS_UNEQUAL] = rank != predicate.rank,
        [IS_NOT_NULL] = true,
    };
    return results[predicate.test];
}

bool selects(const struct model_selector *selector, const struct model_schema *schema,
             const struct model_row *row)
{
    switch (selector->kind) {
    case SELECT_BOTH:
        return passes(selector->tests[0], schema, row) && passes(selector->tests[1], schema, row);
    case SELECT_EITHER:
        return passes(selector->tests[0], schema, row) || passes(selector->tests[1], schema, row);
    case SELECT_ALIKE:
        return is_alike(selector, schema, row);
    default:
        return selector->kind == SELECT_ALL;
    }
}

struct model_rows rows_of(const struct model_snapshot *snapshot)
{
    return snapshot != NULL ? snapshot->rows : (struct model_rows){ 0 };
}

struct model_rows new_rows(size_t capacity)
{
    return (struct model_rows){ BG_ARENA_ARRAY(&model_arena, struct model_row, capacity), 0 };
}

struct model_rows rows_selected(struct model_rows rows, const struct model_selector *selector,
                                const struct model_schema *schema)
{
    struct model_rows out = new_rows(rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        if (selects(selector, schema, &rows.items[i])) {
            out.items[out.count++] = rows.items[i];
        }
    }
    return out;
}

struct model_rows rows_without(struct model_rows rows, struct model_rows others)
{
    struct model_rows out = new_rows(rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        if (find_row(others, rows.items[i].serial) == NULL) {
            out.items[out.count++] = rows.items[i];
        }
    }
    return out;
}

static int compare_rows(const void *a, const void *b)
{
    return ((const struct model_row *)a)->serial - ((const struct model_row *)b)->serial;
}

const struct model_row *find_row(struct model_rows rows, int serial)
{
    struct model_row key = { .serial = serial };
    return rows.count > 0 ? bsearch(&key, rows.items, rows.count, sizeof key, compare_rows) : NULL;
}

const struct model_snapshot *find_snapshot(const struct model *model, int64_t id)
{
    const struct model_snapshot *snapshot = model->newest;
    while (snapshot != NULL && snapshot->id != id) {
        snapshot = snapshot->older;
    }
    return snapshot;
}

struct model fork_model(const struct model *model)
{
    struct model fork = *model;
    for (struct model_snapshot **link = &fork.newest; *link != NULL; link = &(*link)->older) {
        *link = bg_arena_copy(&model_arena, *link, sizeof **link);
    }
    for (struct model_snapshot *at = fork.newest; at != NULL; at = at->older) {
        at->parent = at->parent != NULL ? find_snapshot(&fork, at->parent->id) : NULL;
    }
    for (int name = MAIN; name < REF_COUNT; name++) {
        fork.refs[name] =
            fork.refs[name] != NULL ? find_snapshot(&fork, fork.refs[name]->id) : NULL;
    }
    return fork;
}

bool is_ancestor(const struct model_snapshot *ancestor, const struct model_snapshot *snapshot)
{
    while (snapshot != NULL && snapshot != ancestor) {
        snapshot = snapshot->parent;
    }
    return snapshot == ancestor;
}

const struct model_snapshot *head_of(const struct model *model, enum model_ref branch)
{
    return model->refs[model->refs[branch] != NULL ? branch : MAIN];
}

bool rows_fit(const struct model_schema *schema, struct model_rows rows)
{
    bool fits = true;
    for (size_t i = 0; i < rows.count; i++) {
        for (int at = 0; at < schema->width; at++) {
            int id = schema->order[at];
            fits &= !schema->columns[id].required || rank_in(schema, &rows.items[i], id) >= 0;
        }
    }
    return fits;
}

bool fits_schema(const struct model *model, const struct model_snapshot *snapshot)
{
    while (snapshot != NULL && rows_fit(&model->schema, snapshot->rows)) {
        snapshot = snapshot->parent;
    }
    return snapshot == NULL;
}

/* A new branch starts where its first write was planned. */
static const struct model_snapshot *parent_for(const struct model *model,
                                               const struct model_write *write)
{
    if (write->branch == MAIN || model->refs[write->branch] != NULL) {
        return model->refs[write->branch];
    }
    return write->planned_on != NULL ? find_snapshot(model, write->planned_on->id) : NULL;
}

const char *anomaly_of(const struct model *model, const struct model_write *write)
{
    struct model_rows now = rows_of(parent_for(model, write));
    struct model_rows unseen = rows_without(now, rows_of(write->planned_on));
    size_t missed = rows_selected(unseen, &write->scope, &model->schema).count +
                    rows_selected(unseen, &write->unmatched_scope, &model->schema).count;
    if (write->is_serializable && missed > 0) {
        return "it did not see rows that it was about";
    }
    if (write->replaces_rows && rows_without(write->removed, now).count > 0) {
        return "it replaces a row that is gone";
    }
    for (int i = 0; write->deletes_blindly && i < write->scope.terms.count; i++) {
        if (model->schema.columns[write->scope.terms.items[i].id].name == NULL) {
            return "its key has been dropped";
        }
    }
    return rows_fit(&model->schema, write->added) ? NULL : "it has a null where none may be";
}

void apply_write(struct model *model, const struct model_write *write)
{
    if (write->snapshot_id == BERGY_NO_SNAPSHOT) {
        return;
    }
    const struct model_snapshot *parent = parent_for(model, write);
    struct model_rows old = rows_of(parent);
    struct model_rows kept =
        rows_without(old, write->deletes_blindly ? rows_selected(old, &write->scope, &model->schema)
                                                 : write->removed);
    struct model_rows rows = new_rows(kept.count + write->added.count);
    struct model_snapshot *snapshot = BG_ARENA_NEW(&model_arena, struct model_snapshot);

    rows.count = kept.count + write->added.count;
    for (size_t i = 0; i < rows.count; i++) {
        rows.items[i] = i < kept.count ? kept.items[i] : write->added.items[i - kept.count];
    }
    qsort(rows.items, rows.count, sizeof *rows.items, compare_rows);
    *snapshot = (struct model_snapshot){ .id = write->snapshot_id,
                                         .parent = parent,
                                         .older = model->newest,
                                         .schema = model->schema,
                                         .format_version = model->format_version,
                                         .rows = rows,
                                         .write = write };
    model->refs[write->branch] = model->newest = snapshot;
}
