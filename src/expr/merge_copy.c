/* Copying and checking the structs of bergy/merge.h. */
#include "expr/merge_copy.h"

#include "base/arguments.h"
#include "base/options.h"

bergy_status bg_clause_copy(const bergy_clause *given, bergy_clause *out, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_options_copy(given, out, sizeof *out, err));
    BG_TRY(BG_CHECK(BG_ARRAY(out->assignments, out->assignment_count),
                    BG_LIST(out->except, out->except_count)));
    for (size_t i = 0; i < out->assignment_count; i++) {
        BG_TRY(BG_CHECK(BG_ARG(out->assignments[i].column), BG_ARG(out->assignments[i].value)));
    }
done:
    return rc;
}

bergy_status bg_merge_copy(const bergy_merge *given, struct bg_arena *arena, bergy_merge *out,
                           bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_options_copy(given, out, sizeof *out, err));
    BG_TRY(BG_CHECK(BG_ARRAY(out->key, out->key_count), BG_LIST(out->clauses, out->clause_count)));
    for (size_t i = 0; i < out->key_count; i++) {
        BG_TRY(BG_CHECK(BG_ARG(out->key[i].column)));
    }
    if (out->clause_count == 0) {
        return bg_fail(err, BERGY_INVALID, "a merge needs at least one clause");
    }
    bergy_clause *clauses = BG_ARENA_ARRAY(arena, bergy_clause, out->clause_count);
    const bergy_clause **list = BG_ARENA_ARRAY(arena, const bergy_clause *, out->clause_count);
    BG_TRY(bg_allocated(clauses != NULL ? list : NULL, err));
    for (size_t i = 0; i < out->clause_count; i++) {
        BG_TRY(bg_clause_copy(out->clauses[i], &clauses[i], err));
        list[i] = &clauses[i];
    }
    out->clauses = list;
    out->table_alias = out->table_alias != NULL ? out->table_alias : BG_TABLE_ALIAS;
    out->input_alias = out->input_alias != NULL ? out->input_alias : "s";
    if (bg_str_is_fold(bg_str_c(out->table_alias), out->input_alias)) {
        rc = bg_fail(err, BERGY_INVALID, "the table and the input cannot have the same alias");
    }
done:
    return rc;
}
