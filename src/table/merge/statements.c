/* MERGE, upsert, UPDATE and delete, each put as a statement of the one operator. */
#include "base/arguments.h"
#include "expr/merge_copy.h"
#include "table/merge/merge.h"
#include "table/rows/removal.h"

bergy_status bergy_transaction_merge(bergy_transaction *transaction, struct ArrowArrayStream *rows,
                                     const bergy_merge *merge, const bergy_change_options *options,
                                     bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_STREAM(rows), BG_ARG(merge));
    struct bg_merge_statement statement = { .rows = rows };
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, options, err));
    BG_TRY(bg_merge_copy(merge, &edit.change.arena, &statement.asked, err));
    BG_TRY(bg_edit_read_mode(&edit, "merge", err));
    rc = bg_edit_merge(&edit, &statement, err);
done:
    bg_rows_release(rows);
    return bg_edit_end(&edit, rc, err);
}

bergy_status bergy_transaction_upsert(bergy_transaction *transaction, struct ArrowArrayStream *rows,
                                      const char *const *key, size_t key_count,
                                      const bergy_change_options *options, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_STREAM(rows), BG_LIST(key, key_count));
    const bergy_clause update = { sizeof update, BERGY_WHEN_MATCHED, .then = BERGY_THEN_UPDATE };
    const bergy_clause insert = { sizeof insert, BERGY_WHEN_NOT_MATCHED,
                                  .then = BERGY_THEN_INSERT };
    const bergy_clause *clauses[] = { &update, &insert };
    struct bg_merge_statement statement = { .rows = rows, .is_upsert = true };
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, options, err));
    bergy_assignment *columns = BG_ARENA_ARRAY(&edit.change.arena, bergy_assignment, key_count);
    BG_TRY(bg_allocated(columns, err));
    for (size_t i = 0; i < key_count; i++) {
        columns[i].column = key[i];
    }
    statement.asked = (bergy_merge){
        .key = columns,
        .key_count = key_count,
        .clauses = edit.options.no_updates ? &clauses[1] : clauses,
        .clause_count = (size_t)!edit.options.no_updates + !edit.options.no_inserts,
    };
    BG_TRY(bg_edit_read_mode(&edit, "merge", err));
    rc = bg_edit_merge(&edit, &statement, err);
done:
    bg_rows_release(rows);
    return bg_edit_end(&edit, rc, err);
}

bergy_status bergy_transaction_update_rows(bergy_transaction *transaction,
                                           const bergy_assignment *assignments, size_t count,
                                           const bergy_expr *filter,
                                           const bergy_change_options *options, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_ARRAY(assignments, count));
    const bergy_clause asked = { sizeof asked, BERGY_WHEN_NOT_MATCHED_BY_SOURCE, BERGY_THEN_UPDATE,
                                 .assignments = assignments, .assignment_count = count };
    bergy_clause clause;
    const bergy_clause *clauses[] = { &clause };
    struct bg_merge_statement statement = { .asked = { .clauses = clauses, .clause_count = 1 } };
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, options, err));
    BG_TRY(count > 0 ? bg_clause_copy(&asked, &clause, err)
                     : bg_fail(err, BERGY_INVALID, "an update needs a column to set"));
    BG_TRY(bg_edit_read_mode(&edit, "update", err));
    /* A column of the alias's name comes first, as it does in a scan with the same filter. */
    if (bergy_schema_find(edit.metadata->schema, BG_TABLE_ALIAS, true) == NULL) {
        statement.asked.table_alias = BG_TABLE_ALIAS;
    }
    BG_TRY(bg_edit_bind_filter(&edit, filter, statement.asked.table_alias, &statement.filter, err));
    rc = bg_edit_merge(&edit, &statement, err);
done:
    return bg_edit_end(&edit, rc, err);
}

bergy_status bergy_transaction_delete(bergy_transaction *transaction, const bergy_expr *filter,
                                      const bergy_change_options *options, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_ARG(filter));
    const struct bg_filter *bound = NULL;
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, options, err));
    BG_TRY(bg_edit_prepare_delete(&edit, filter, &bound, err));
    BG_TRY(bg_edit_remove_matching(&edit, bound, err));
done:
    return bg_edit_end(&edit, rc, err);
}
