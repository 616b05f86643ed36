/* Building filters, with the simplifications that need no schema. */
#include "expr/tree.h"

#include "base/alloc.h"
#include "base/arguments.h"
#include "expr/spatial.h"

static bergy_status new_node(size_t depth, size_t size, size_t extra_bytes, bergy_expr **out,
                             bergy_error *err)
{
    *out = NULL;
    if (depth > BG_MAX_FILTER_DEPTH) {
        return bg_fail(err, BERGY_LIMIT, "the filter nests more than %d levels deep",
                       BG_MAX_FILTER_DEPTH);
    }
    if (size > BG_MAX_FILTER_SIZE) {
        return bg_fail(err, BERGY_LIMIT, "the filter has more than %zu tests and literals",
                       BG_MAX_FILTER_SIZE);
    }
    bergy_expr *node = bg_alloc(1, sizeof *node + extra_bytes);
    if (node == NULL) {
        return bg_no_memory(err);
    }
    atomic_init(&node->references, 1);
    node->depth = depth;
    node->size = size;
    *out = node;
    return BERGY_OK;
}

bergy_expr *bergy_expr_retain(const bergy_expr *expr)
{
    bergy_expr *shared = (bergy_expr *)expr;
    if (shared != NULL) {
        atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    }
    return shared;
}

static void drop(bergy_expr *expr, bergy_expr **unused)
{
    if (expr != NULL &&
        atomic_fetch_sub_explicit(&expr->references, 1, memory_order_acq_rel) == 1) {
        expr->next_unused = *unused;
        *unused = expr;
    }
}

/* Not recursive, as bg_ref would be: a chain built a term at a time is as deep as it is long. */
void bergy_expr_release(bergy_expr *expr)
{
    bergy_expr *unused = NULL;
    drop(expr, &unused);
    while (unused != NULL) {
        bergy_expr *node = unused;
        unused = node->next_unused;
        for (size_t i = 0; node->terms != NULL && i < node->count; i++) {
            drop(node->terms[i], &unused);
        }
        bg_free(node);
    }
}

bergy_status bergy_expr_constant(bool value, bergy_expr **out, bergy_error *err)
{
    BG_REQUIRE(BG_OUT(out));
    bergy_status rc = new_node(0, 0, 0, out, err);
    if (rc == BERGY_OK) {
        (*out)->op = value ? BG_TRUE : BG_FALSE;
    }
    return rc;
}

bergy_status bg_expr_test(struct bg_str column, enum bg_op op, const struct bg_literal *literals,
                          size_t count, bergy_expr **out, bergy_error *err)
{
    if ((op == BG_IN || op == BG_NOT_IN) && count <= 1) {
        if (count == 0) {
            return bergy_expr_constant(op == BG_NOT_IN, out, err);
        }
        op = op == BG_IN ? BG_EQ : BG_NE;
    }
    size_t bytes = count * sizeof *literals + column.len + 1;
    for (size_t i = 0; i < count; i++) {
        bytes += literals[i].text.len;
    }
    bergy_status rc = new_node(0, 1 + count, bytes, out, err);
    if (rc != BERGY_OK) {
        return rc;
    }
    struct bg_literal *copies = (struct bg_literal *)(*out + 1);
    char *text = (char *)(copies + count);
    for (size_t i = 0; i < count; i++) {
        bg_copy(text, literals[i].text.data, literals[i].text.len);
        copies[i] = literals[i];
        copies[i].text = bg_str_of(text, literals[i].text.len);
        text += literals[i].text.len;
    }
    bg_copy(text, column.data, column.len);
    (*out)->op = op;
    (*out)->count = count;
    (*out)->column = text;
    (*out)->literals = copies;
    return BERGY_OK;
}

bergy_status bg_expr_column(struct bg_str column, bergy_expr **out, bergy_error *err)
{
    bergy_status rc = bg_expr_test(column, BG_COMPUTED, NULL, 0, out, err);
    if (rc == BERGY_OK) {
        (*out)->form = BG_FORM_COLUMN;
    }
    return rc;
}

bergy_status bg_expr_literal(const struct bg_literal *literal, bergy_expr **out, bergy_error *err)
{
    bergy_status rc = bg_expr_test(bg_str_c(""), BG_COMPUTED, literal, 1, out, err);
    if (rc == BERGY_OK) {
        (*out)->form = BG_FORM_LITERAL;
        (*out)->column = NULL;
        (*out)->size = 1;
    }
    return rc;
}

bergy_status bg_expr_form(enum bg_form form, struct bg_str name, bergy_expr *const *terms,
                          size_t count, bergy_expr **out, bergy_error *err)
{
    /* The text of such a CASE nests twice, since its subject may stand in parentheses. */
    size_t levels = form == BG_FORM_CASE_OF ? 2 : 1;
    size_t depth = form == BG_FORM_NULL ? 0 : levels;
    size_t size = 1;
    for (size_t i = 0; i < count; i++) {
        depth = BG_MAX(depth, terms[i]->depth + levels);
        size += terms[i]->size;
    }
    bergy_status rc = new_node(depth, size, count * sizeof *terms + name.len + 1, out, err);
    if (rc != BERGY_OK) {
        return rc;
    }
    bergy_expr *node = *out;
    node->op = BG_COMPUTED;
    node->form = form;
    node->count = count;
    node->terms = (bergy_expr **)(node + 1);
    for (size_t i = 0; i < count; i++) {
        node->terms[i] = bergy_expr_retain(terms[i]);
    }
    bg_copy((void *)(node->terms + count), name.data, name.len);
    node->name = (const char *)(node->terms + count);
    return BERGY_OK;
}

static bergy_status check_operands(bergy_op op, size_t count, enum bg_op *out, bergy_error *err)
{
    _Static_assert(BG_ST_DWITHIN - BG_IS_NULL == BERGY_OP_ST_DWITHIN - BERGY_OP_IS_NULL,
                   "the two enums list the same tests in the same order");
    if (op < BERGY_OP_IS_NULL || op > BERGY_OP_ST_DWITHIN) {
        return bg_fail(err, BERGY_INVALID, "%d is not a filter operator", (int)op);
    }
    *out = (enum bg_op)(op - BERGY_OP_IS_NULL + BG_IS_NULL);
    if (bg_op_is_spatial(*out)) {
        const struct bg_spatial_function *function = bg_spatial_function(*out);
        return count == function->literal_count ? BERGY_OK
                                                : bg_fail(err, BERGY_INVALID, "%s takes %s",
                                                          function->name, function->arguments);
    }
    size_t wanted = op >= BERGY_OP_LT;
    if (count != wanted && op != BERGY_OP_IN && op != BERGY_OP_NOT_IN) {
        return bg_fail(err, BERGY_INVALID, "the operator takes %s literal, not %zu",
                       wanted > 0 ? "one" : "no", count);
    }
    return BERGY_OK;
}

bergy_status bergy_expr_predicate(const char *column, bergy_op op, const bergy_literal *literals,
                                  size_t count, bergy_expr **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(column), BG_ARRAY(literals, count), BG_OUT(out));
    struct bg_arena arena = { 0 };
    struct bg_buf text = { 0 };
    enum bg_op test;
    bergy_status rc;

    *out = NULL;
    BG_TRY(check_operands(op, count, &test, err));
    struct bg_literal *spelt = BG_ARENA_ARRAY(&arena, struct bg_literal, count);
    BG_TRY(bg_allocated(spelt, err));
    for (size_t i = 0; i < count; i++) {
        text.len = 0;
        BG_TRY(bg_literal_spell(&literals[i], &text, &spelt[i], err));
        spelt[i].text = bg_str_of(bg_arena_copy(&arena, text.data, text.len), text.len);
        BG_TRY(bg_allocated(spelt[i].text.data, err));
        BG_TRY(bg_literal_check(&spelt[i], err));
    }
    BG_TRY(bg_expr_test(bg_str_c(column), test, spelt, count, out, err));
done:
    if (rc == BERGY_INVALID) {
        bg_error_prefix(err, "cannot filter on column '%.200s'", column);
    }
    bg_buf_dispose(&text);
    bg_arena_dispose(&arena);
    return rc;
}

bergy_status bg_expr_join(enum bg_op op, bergy_expr *const *terms, size_t count, bergy_expr **out,
                          bergy_error *err)
{
    enum bg_op neutral = op == BG_AND ? BG_TRUE : BG_FALSE;
    const bergy_expr *last = NULL;
    size_t kept = 0;
    size_t depth = 0;
    size_t size = 0;
    bool decided = false;
    for (size_t i = 0; i < count; i++) {
        if (!bg_expr_is(terms[i], neutral)) {
            last = terms[i];
            kept++;
            depth = BG_MAX(depth, last->depth + !bg_expr_is(last, op));
            size += last->size;
            decided |= bg_expr_is(last, op == BG_AND ? BG_FALSE : BG_TRUE);
        }
    }
    if (decided || kept == 0) {
        return bergy_expr_constant(decided == (op == BG_OR), out, err);
    }
    if (kept == 1) {
        *out = bergy_expr_retain(last);
        return BERGY_OK;
    }
    bergy_status rc = new_node(depth, size, kept * sizeof *terms, out, err);
    if (rc != BERGY_OK) {
        return rc;
    }
    bergy_expr *join = *out;
    join->op = op;
    join->terms = (bergy_expr **)(join + 1);
    for (size_t i = 0; i < count; i++) {
        if (!bg_expr_is(terms[i], neutral)) {
            join->terms[join->count++] = bergy_expr_retain(terms[i]);
        }
    }
    return BERGY_OK;
}

bergy_status bergy_expr_and(bergy_expr *const *terms, size_t count, bergy_expr **out,
                            bergy_error *err)
{
    BG_REQUIRE(BG_LIST(terms, count), BG_OUT(out));
    return bg_expr_join(BG_AND, terms, count, out, err);
}

bergy_status bergy_expr_or(bergy_expr *const *terms, size_t count, bergy_expr **out,
                           bergy_error *err)
{
    BG_REQUIRE(BG_LIST(terms, count), BG_OUT(out));
    return bg_expr_join(BG_OR, terms, count, out, err);
}

bergy_status bergy_expr_not(const bergy_expr *expr, bergy_expr **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(expr), BG_OUT(out));
    if (expr->is_not) {
        *out = bergy_expr_retain(expr->terms[0]);
        return BERGY_OK;
    }
    if (expr->op == BG_TRUE || expr->op == BG_FALSE) {
        return bergy_expr_constant(expr->op == BG_FALSE, out, err);
    }
    bergy_status rc = new_node(expr->depth + 1, expr->size, sizeof(bergy_expr *), out, err);
    if (rc == BERGY_OK) {
        bergy_expr *node = *out;
        node->is_not = true;
        node->count = 1;
        node->terms = (bergy_expr **)(node + 1);
        node->terms[0] = bergy_expr_retain(expr);
    }
    return rc;
}

bergy_status bg_expr_chain(const bergy_expr *join, struct bg_buf *terms, bergy_error *err)
{
    struct bg_buf pending = { 0 };
    bg_buf_append(&pending, &join, sizeof join);
    while (pending.len > 0 && pending.failure == BERGY_OK) {
        pending.len -= sizeof join;
        const bergy_expr *next =
            BG_BUF_ITEMS(&pending, const bergy_expr *)[BG_BUF_COUNT(&pending, bergy_expr *)];
        if (!bg_expr_is(next, join->op)) {
            bg_buf_append(terms, &next, sizeof next);
            continue;
        }
        for (size_t i = next->count; i > 0; i--) {
            bg_buf_append(&pending, &next->terms[i - 1], sizeof next);
        }
    }
    bergy_status rc = bg_buf_status(pending.failure != BERGY_OK ? &pending : terms, err);
    bg_buf_dispose(&pending);
    return rc;
}

bergy_status bg_terms_add(struct bg_terms *terms, bergy_expr *term, bergy_error *err)
{
    bg_buf_append(&terms->items, &term, sizeof term);
    if (terms->items.failure != BERGY_OK) {
        bergy_expr_release(term);
    }
    return bg_buf_status(&terms->items, err);
}

bergy_status bg_terms_join(const struct bg_terms *terms, enum bg_op op, bergy_expr **out,
                           bergy_error *err)
{
    return bg_expr_join(op, bg_terms_items(terms), bg_terms_count(terms), out, err);
}

void bg_terms_dispose(struct bg_terms *terms)
{
    for (size_t i = 0; i < bg_terms_count(terms); i++) {
        bergy_expr_release(bg_terms_items(terms)[i]);
    }
    bg_buf_dispose(&terms->items);
}
