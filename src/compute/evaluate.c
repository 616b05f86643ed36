/*
 * Evaluating formulas. Each node is given a list of rows, and makes a column with a value for each.
 * CASE, COALESCE, AND and OR hand shorter lists to their later arguments. So an argument cannot
 * fail on a row that never needed it.
 */
#include "compute/evaluate.h"

#include "base/alloc.h"
#include "column/select.h"
#include "compute/convert.h"
#include "compute/formula.h"
#include "compute/kernel.h"
#include "expr/evaluate.h"

/* Which answers of a condition the caller tells apart. */
enum interest {
    ALL_THREE,
    ONLY_TRUE, /* It takes unknown for false. */
    ONLY_FALSE
};

struct scope {
    const struct bg_joined *joined;
    const uint32_t *rows; /* In ascending order; NULL for all of them. */
    size_t count;         /* Never 0. */
    bergy_error *err;
};

static bergy_status evaluate(const struct bg_formula *f, const struct scope *scope,
                             enum interest interest, struct bg_column *out);

/* The rows of a scope that have no answer yet. */
struct pending {
    struct scope scope;
    uint32_t *rows;
    uint32_t *places; /* Where each lies in the whole scope. */
};

static bergy_status pending_init(struct pending *pending, const struct scope *scope)
{
    pending->scope = *scope;
    pending->rows = bg_alloc(scope->count, 2 * sizeof(uint32_t));
    if (pending->rows == NULL) {
        return bg_no_memory(scope->err);
    }
    pending->places = pending->rows + scope->count;
    for (uint32_t i = 0; i < scope->count; i++) {
        pending->rows[i] = scope->rows != NULL ? scope->rows[i] : i;
        pending->places[i] = i;
    }
    return BERGY_OK;
}

/* Keeps row `i` as the next of the `*kept` that stay pending. */
BG_INLINE void pending_keep(struct pending *pending, size_t i, size_t *kept)
{
    pending->rows[*kept] = pending->rows[i];
    pending->places[*kept] = pending->places[i];
    ++*kept;
}

static void pending_shrink(struct pending *pending, size_t kept)
{
    pending->scope.rows = kept < pending->scope.joined->length ? pending->rows : NULL;
    pending->scope.count = kept;
}

BG_INLINE bool holds(const struct bg_column *condition, size_t row, bool value)
{
    return !bg_column_is_null(condition, row) && bg_bit_get(condition->values.data, row) == value;
}

static bool has_layout(const struct bg_column *column, const struct bg_type *type)
{
    bool same = column->type->rep == type->rep && column->type->width == type->width &&
                column->child_count == type->field_count;
    for (size_t i = 0; same && i < type->field_count; i++) {
        same = has_layout(&column->children[i], type->fields[i].type);
    }
    return same;
}

static void relabel(struct bg_column *column, const struct bg_type *type)
{
    column->type = type;
    for (size_t i = 0; i < column->child_count; i++) {
        relabel(&column->children[i], type->fields[i].type);
    }
}

static bergy_status read_column(const struct bg_formula *f, const struct scope *scope,
                                struct bg_column *out)
{
    const struct bg_column *batch = scope->joined->batches[f->relation];
    const struct bg_column *column = batch != NULL ? bg_column_find(batch, f->field_id) : NULL;
    bergy_status rc;

    if (column != NULL && f->partition_field_id != BG_NO_FIELD_ID) {
        column = bg_column_find(column, f->partition_field_id);
    }
    if (column == NULL || !has_layout(column, f->type)) {
        return bg_fail(scope->err, BERGY_INVALID,
                       "the rows lack field %d in the type that the expression reads", f->field_id);
    }
    if (scope->rows == NULL) {
        BG_TRY(bg_column_slice(column, 0, scope->count, out, scope->err));
        relabel(out, f->type);
    } else {
        BG_TRY(bg_column_init(out, f->type, scope->err));
        BG_TRY(bg_column_take(out, column, scope->rows, scope->count, scope->err));
    }
done:
    return rc;
}

static bergy_status run_test(const struct bg_formula *f, const struct bg_column *args,
                             struct bg_column *out, bergy_error *err)
{
    if (bg_filter_is_leaf(f->test)) {
        return bg_leaf_evaluate(f->test, args, out->values.data, err);
    }
    bg_bits_fill(out->values.data, 0, out->length, f->test->op == BG_TRUE);
    return BERGY_OK;
}

static bergy_status run_kernel(const struct bg_formula *f, bg_kernel kernel,
                               const struct scope *scope, struct bg_column *out)
{
    struct bg_column *args = bg_alloc(f->count, sizeof *args);
    bergy_status rc;

    BG_TRY(bg_allocated(args, scope->err));
    for (size_t i = 0; i < f->count; i++) {
        BG_TRY(evaluate(f->args[i], scope, ALL_THREE, &args[i]));
    }
    BG_TRY(bg_result_start(f->type, scope->count, args, f->takes_nulls ? 0 : f->count, out,
                           scope->err));
    BG_TRY(kernel(f, args, out, scope->err));
done:
    for (size_t i = 0; args != NULL && i < f->count; i++) {
        bg_column_dispose(&args[i]);
    }
    bg_free(args);
    return rc;
}

static bergy_status evaluate_not(const struct bg_formula *f, const struct scope *scope,
                                 enum interest interest, struct bg_column *out)
{
    static const enum interest opposites[] = { ALL_THREE, ONLY_FALSE, ONLY_TRUE };
    struct bg_column term = { 0 };
    bergy_status rc;

    BG_TRY(evaluate(f->args[0], scope, opposites[interest], &term));
    BG_TRY(bg_result_start(f->type, scope->count, &term, 1, out, scope->err));
    bg_bits_copy(out->values.data, 0, term.values.data, 0, scope->count);
    bg_bits_invert(out->values.data, scope->count);
done:
    bg_column_dispose(&term);
    return rc;
}

static bergy_status evaluate_join(const struct bg_formula *f, const struct scope *scope,
                                  enum interest interest, struct bg_column *out)
{
    bool decisive = f->step == BG_STEP_OR;
    /* After an unknown term an AND cannot be true, nor an OR false, which may be all that counts.
     */
    bool unknown_decides = interest == (decisive ? ONLY_FALSE : ONLY_TRUE);
    struct pending pending = { 0 };
    struct bg_column term = { 0 };
    struct bg_buf valid = { 0 };
    bergy_status rc;

    bg_buf_append_repeated(&valid, 0xFF, bg_bits_bytes(scope->count));
    BG_TRY(bg_buf_status(&valid, scope->err));
    BG_TRY(pending_init(&pending, scope));
    BG_TRY(bg_result_start(f->type, scope->count, NULL, 0, out, scope->err));
    bg_bits_fill(out->values.data, 0, scope->count, !decisive);
    for (size_t t = 0; t < f->count && pending.scope.count > 0; t++) {
        size_t kept = 0;
        bg_column_dispose(&term);
        BG_TRY(evaluate(f->args[t], &pending.scope, interest, &term));
        for (size_t i = 0; i < term.length; i++) {
            bool is_null = bg_column_is_null(&term, i);
            bool decides = holds(&term, i, decisive);
            if (is_null || decides) {
                bg_bit_put(valid.data, pending.places[i], decides);
                bg_bit_put(out->values.data, pending.places[i], decisive);
            }
            if (is_null ? !unknown_decides : !decides) {
                pending_keep(&pending, i, &kept);
            }
        }
        pending_shrink(&pending, kept);
    }
    BG_TRY(bg_column_mask(out, valid.data, scope->err));
done:
    bg_free(pending.rows);
    bg_column_dispose(&term);
    bg_buf_dispose(&valid);
    return rc;
}

/* The values of CASE or COALESCE, which arrive a branch at a time and are put in order last. */
struct choice {
    struct pending pending;
    struct bg_column gathered;
    uint32_t *sources; /* For each row of the scope, its place in `gathered`. */
    uint32_t *chosen;  /* The rows that take the branch in hand. */
};

/* A NULL `when` takes all the rows that are left. */
static bergy_status take_branch(struct choice *choice, const struct bg_formula *when,
                                const struct bg_formula *then)
{
    struct pending *pending = &choice->pending;
    struct scope branch = { pending->scope.joined, choice->chosen, 0, pending->scope.err };
    struct bg_column column = { 0 };
    size_t kept = 0;
    bergy_status rc;

    BG_TRY(when != NULL ? evaluate(when, &pending->scope, ONLY_TRUE, &column) : BERGY_OK);
    for (size_t i = 0; i < pending->scope.count; i++) {
        if (when == NULL || holds(&column, i, true)) {
            choice->sources[pending->places[i]] =
                (uint32_t)(choice->gathered.length + branch.count);
            choice->chosen[branch.count++] = pending->rows[i];
        } else {
            pending_keep(pending, i, &kept);
        }
    }
    pending_shrink(pending, kept);
    if (branch.count > 0) {
        bg_column_dispose(&column);
        BG_TRY(evaluate(then, &branch, ALL_THREE, &column));
        BG_TRY(bg_column_append_rows(&choice->gathered, &column, 0, column.length, branch.err));
    }
done:
    bg_column_dispose(&column);
    return rc;
}

static bergy_status take_unless_null(struct choice *choice, const struct bg_formula *value)
{
    struct pending *pending = &choice->pending;
    struct bg_column column = { 0 };
    size_t taken = 0;
    size_t kept = 0;
    bergy_status rc;

    BG_TRY(evaluate(value, &pending->scope, ALL_THREE, &column));
    for (size_t i = 0; i < column.length; i++) {
        if (bg_column_is_null(&column, i)) {
            pending_keep(pending, i, &kept);
        } else {
            choice->sources[pending->places[i]] = (uint32_t)(choice->gathered.length + taken);
            choice->chosen[taken++] = (uint32_t)i;
        }
    }
    pending_shrink(pending, kept);
    BG_TRY(bg_column_take(&choice->gathered, &column, choice->chosen, taken, pending->scope.err));
done:
    bg_column_dispose(&column);
    return rc;
}

static bergy_status evaluate_choice(const struct bg_formula *f, const struct scope *scope,
                                    struct bg_column *out)
{
    struct choice choice = { .sources = bg_alloc(scope->count, 2 * sizeof(uint32_t)) };
    bool is_case = f->step == BG_STEP_CASE;
    bergy_status rc;

    BG_TRY(bg_allocated(choice.sources, scope->err));
    choice.chosen = choice.sources + scope->count;
    BG_TRY(pending_init(&choice.pending, scope));
    BG_TRY(bg_column_init(&choice.gathered, f->type, scope->err));
    for (size_t i = 0; i + 1 < f->count && choice.pending.scope.count > 0; i += 1 + is_case) {
        BG_TRY(is_case ? take_branch(&choice, f->args[i], f->args[i + 1])
                       : take_unless_null(&choice, f->args[i]));
    }
    BG_TRY(take_branch(&choice, NULL, f->args[f->count - 1]));
    BG_TRY(bg_column_init(out, f->type, scope->err));
    BG_TRY(bg_column_take(out, &choice.gathered, choice.sources, scope->count, scope->err));
done:
    bg_column_dispose(&choice.gathered);
    bg_free(choice.pending.rows);
    bg_free(choice.sources);
    return rc;
}

/* Fills the zeroed `out`, which is the caller's to dispose of after a failure too. */
static bergy_status evaluate(const struct bg_formula *f, const struct scope *scope,
                             enum interest interest, struct bg_column *out)
{
    bergy_status rc;
    switch (f->step) {
    case BG_STEP_COLUMN:
        return read_column(f, scope, out);
    case BG_STEP_CONSTANT:
        rc = bg_column_init(out, f->type, scope->err);
        return rc == BERGY_OK ? bg_column_append_repeated(out, &f->value, scope->count, scope->err)
                              : rc;
    case BG_STEP_KERNEL:
        return run_kernel(f, f->kernel, scope, out);
    case BG_STEP_TEST:
        return run_kernel(f, run_test, scope, out);
    case BG_STEP_CAST:
        rc = evaluate(f->args[0], scope, ALL_THREE, out);
        return rc == BERGY_OK ? bg_convert(out, f->type, f->is_try, scope->err) : rc;
    case BG_STEP_NOT:
        return evaluate_not(f, scope, interest, out);
    case BG_STEP_AND:
    case BG_STEP_OR:
        return evaluate_join(f, scope, interest, out);
    default:
        return evaluate_choice(f, scope, out);
    }
}

bergy_status bg_formula_evaluate(const struct bg_formula *formula, const struct bg_joined *rows,
                                 struct bg_column *out, bergy_error *err)
{
    struct scope scope = { rows, NULL, rows->length, err };
    bergy_status rc = rows->length > 0 ? evaluate(formula, &scope, ALL_THREE, out)
                                       : bg_column_init(out, formula->type, err);
    if (rc != BERGY_OK) {
        bg_column_dispose(out);
    }
    return rc;
}

bergy_status bg_formula_select(const struct bg_formula *formula, bool wanted,
                               const struct bg_joined *rows, const uint8_t *live,
                               struct bg_buf *out, bergy_error *err)
{
    size_t count = live != NULL ? bg_bits_count(live, 0, rows->length) : rows->length;
    struct scope scope = { rows, NULL, count, err };
    struct bg_column answers = { 0 };
    struct bg_buf listed = { 0 };
    bergy_status rc;

    BG_TRY(bg_buf_resize(out, bg_bits_bytes(rows->length), err));
    memset(out->data, 0, (rows->length + 63) / 64 * 8);
    if (live != NULL && count < rows->length) {
        BG_TRY(bg_buf_resize(&listed, rows->length * sizeof(uint32_t), err));
        bg_bits_to_indices(live, rows->length, BG_BUF_ITEMS(&listed, uint32_t));
        scope.rows = BG_BUF_ITEMS(&listed, uint32_t);
    }
    BG_TRY(count > 0 ? evaluate(formula, &scope, wanted ? ONLY_TRUE : ONLY_FALSE, &answers)
                     : BERGY_OK);
    for (size_t i = 0; i < count; i++) {
        size_t row = scope.rows != NULL ? scope.rows[i] : i;
        out->data[row / 8] |= (uint8_t)(holds(&answers, i, wanted) << (row % 8));
    }
done:
    bg_column_dispose(&answers);
    bg_buf_dispose(&listed);
    return rc;
}

bergy_status bg_formula_test(const struct bg_formula *formula, const struct bg_joined *rows,
                             struct bg_buf *out, bergy_error *err)
{
    return bg_formula_select(formula, true, rows, NULL, out, err);
}
