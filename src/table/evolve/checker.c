/* Trying schema edits one at a time, so that a caller hears of a bad one as it is made. */
#include "base/alloc.h"
#include "base/arguments.h"
#include "table/evolve/evolve.h"

struct bergy_schema_checker {
    bergy_table *table;
    struct bg_arena arena;
    struct bg_schema_draft draft;
    bool has_failed;
};

bergy_status bergy_schema_checker_new(const bergy_table *table, bergy_schema_checker **out,
                                      bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    bergy_schema_checker *self = bg_alloc(1, sizeof *self);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(self, err));
    *self = (bergy_schema_checker){ .table = bergy_table_retain(table) };
    self->draft = bg_draft_of(table->state.metadata, &self->arena);
    BG_TRY(bg_schema_draft_start(&self->draft, err));
    *out = self;
    self = NULL;
done:
    bergy_schema_checker_free(self);
    return rc;
}

bergy_status bergy_schema_checker_edit(bergy_schema_checker *checker, const bergy_schema_edit *edit,
                                       const bergy_evolve_options *options, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(checker), BG_ARG(edit));
    struct bg_schema_draft *draft = &checker->draft;
    bergy_schema_edit copy;
    bergy_status rc;

    if (checker->has_failed) {
        return bg_fail(err, BERGY_INVALID, "an earlier edit failed: make a new checker");
    }
    BG_TRY(bg_options_copy(options, &draft->options, sizeof draft->options, err));
    BG_TRY(bg_options_copy(edit, &copy, sizeof copy, err));
    BG_TRY(bg_schema_draft_edit(draft, &copy, err));
done:
    checker->has_failed = rc != BERGY_OK;
    return rc;
}

void bergy_schema_checker_free(bergy_schema_checker *checker)
{
    if (checker != NULL) {
        bg_schema_draft_dispose(&checker->draft);
        bg_arena_dispose(&checker->arena);
        bergy_table_release(checker->table);
        bg_free(checker);
    }
}
