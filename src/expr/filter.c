/* The trees of bound filters: joining, judging and simplifying them. */
#include "expr/filter.h"

#include "base/alloc.h"

const struct bg_filter bg_filter_true = { .op = BG_TRUE };
const struct bg_filter bg_filter_false = { .op = BG_FALSE };

/* The constant that decides an AND or an OR alone. */
static const struct bg_filter *decisive(enum bg_op op)
{
    return op == BG_AND ? &bg_filter_false : &bg_filter_true;
}

/* The constant that an AND or an OR ignores. */
static const struct bg_filter *neutral(enum bg_op op)
{
    return op == BG_AND ? &bg_filter_true : &bg_filter_false;
}

static const struct bg_filter *new_join(enum bg_op op, const struct bg_filter *const *terms,
                                        size_t count, size_t child_count, struct bg_arena *arena)
{
    struct bg_filter *join = BG_ARENA_NEW(arena, struct bg_filter);
    const struct bg_filter **children =
        BG_ARENA_ARRAY(arena, const struct bg_filter *, child_count);
    if (join == NULL || children == NULL) {
        return NULL;
    }
    *join = (struct bg_filter){ .op = op, .children = children };
    for (size_t i = 0; i < count; i++) {
        join->has_computed |= terms[i]->has_computed;
        if (terms[i]->op == op) {
            memcpy(children + join->count, terms[i]->children, terms[i]->count * sizeof *children);
            join->count += terms[i]->count;
        } else if (terms[i]->op != neutral(op)->op) {
            children[join->count++] = terms[i];
        }
    }
    return join;
}

const struct bg_filter *bg_filter_join_all(enum bg_op op, const struct bg_filter *const *terms,
                                           size_t count, struct bg_arena *arena)
{
    const struct bg_filter *last = neutral(op);
    size_t kept = 0;
    size_t child_count = 0;
    bool decided = false;
    for (size_t i = 0; i < count; i++) {
        if (terms[i] == NULL) {
            return NULL;
        }
        decided |= terms[i]->op == decisive(op)->op;
        if (terms[i]->op != neutral(op)->op) {
            last = terms[i];
            kept++;
            child_count += last->op == op ? last->count : 1;
        }
    }
    if (decided) {
        return decisive(op);
    }
    return kept <= 1 ? last : new_join(op, terms, count, child_count, arena);
}

const struct bg_filter *bg_filter_join(enum bg_op op, const struct bg_filter *a,
                                       const struct bg_filter *b, struct bg_arena *arena)
{
    const struct bg_filter *terms[] = { a, b };
    return bg_filter_join_all(op, terms, 2, arena);
}

enum bg_match bg_filter_match(const struct bg_filter *filter, bg_judge judge, void *context)
{
    if (bg_filter_is_leaf(filter)) {
        return judge(context, filter);
    }
    if (filter->op == BG_TRUE || filter->op == BG_FALSE) {
        return filter->op == BG_TRUE ? BG_MATCH_ALL : BG_MATCH_NONE;
    }
    enum bg_match decider = filter->op == BG_AND ? BG_MATCH_NONE : BG_MATCH_ALL;
    enum bg_match result = filter->op == BG_AND ? BG_MATCH_ALL : BG_MATCH_NONE;
    for (size_t i = 0; i < filter->count && result != decider; i++) {
        enum bg_match match = bg_filter_match(filter->children[i], judge, context);
        if (match == decider || match == BG_MATCH_SOME) {
            result = match;
        }
    }
    return result;
}

/* This runs for every file of a plan, so it allocates only where a new join is needed. */
static const struct bg_filter *residual_of_join(const struct bg_filter *filter, bg_judge judge,
                                                void *context, struct bg_arena *arena)
{
    const struct bg_filter *few[16];
    const struct bg_filter **terms =
        filter->count <= BG_COUNT(few) ? few : bg_alloc(filter->count, sizeof *terms);
    if (terms == NULL) {
        return NULL;
    }
    size_t count = 0;
    bool changed = false;
    bool finished = false;
    while (count < filter->count && !finished) {
        const struct bg_filter *child = filter->children[count];
        const struct bg_filter *term = bg_filter_residual(child, judge, context, arena);
        terms[count++] = term;
        changed |= term != child;
        finished = term == NULL || term->op == decisive(filter->op)->op;
    }
    const struct bg_filter *result =
        changed ? bg_filter_join_all(filter->op, terms, count, arena) : filter;
    if (terms != few) {
        bg_free((void *)terms);
    }
    return result;
}

const struct bg_filter *bg_filter_residual(const struct bg_filter *filter, bg_judge judge,
                                           void *context, struct bg_arena *arena)
{
    if (filter->op == BG_AND || filter->op == BG_OR) {
        return residual_of_join(filter, judge, context, arena);
    }
    enum bg_match match = bg_filter_match(filter, judge, context);
    if (match == BG_MATCH_SOME) {
        return filter;
    }
    return match == BG_MATCH_ALL ? &bg_filter_true : &bg_filter_false;
}

/* A filter has no NOT, so taking a leaf for true can only let more rows through. */
static enum bg_match pass_computed(void *context, const struct bg_filter *leaf)
{
    (void)context;
    return leaf->op == BG_COMPUTED ? BG_MATCH_ALL : BG_MATCH_SOME;
}

const struct bg_filter *bg_filter_simple_part(const struct bg_filter *filter,
                                              struct bg_arena *arena)
{
    return filter->has_computed ? bg_filter_residual(filter, pass_computed, NULL, arena) : filter;
}

const struct bg_filter *bg_filter_computed_part(const struct bg_filter *filter,
                                                struct bg_arena *arena)
{
    if (!filter->has_computed || filter->op != BG_AND) {
        return filter->has_computed ? filter : &bg_filter_true;
    }
    const struct bg_filter **terms = BG_ARENA_ARRAY(arena, const struct bg_filter *, filter->count);
    for (size_t i = 0; terms != NULL && i < filter->count; i++) {
        terms[i] = filter->children[i]->has_computed ? filter->children[i] : &bg_filter_true;
    }
    return terms != NULL ? bg_filter_join_all(BG_AND, terms, filter->count, arena) : NULL;
}

void bg_field_ids_add(struct bg_buf *ids, int32_t id)
{
    for (size_t i = 0; i < BG_BUF_COUNT(ids, int32_t); i++) {
        if (BG_BUF_ITEMS(ids, int32_t)[i] == id) {
            return;
        }
    }
    bg_buf_append(ids, &id, sizeof id);
}

void bg_filter_field_ids(const struct bg_filter *filter, struct bg_buf *ids)
{
    if (filter->op == BG_COMPUTED) {
        for (size_t i = 0; i < filter->computed->field_count; i++) {
            bg_field_ids_add(ids, filter->computed->field_ids[i]);
        }
    } else if (bg_filter_is_leaf(filter)) {
        bg_field_ids_add(ids, filter->field_id);
    } else {
        for (size_t i = 0; i < filter->count; i++) {
            bg_filter_field_ids(filter->children[i], ids);
        }
    }
}
