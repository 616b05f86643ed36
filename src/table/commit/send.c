/* What a transaction's commit and a direct one share on their way to the catalog. */
#include "table/commit/send.h"

#include "catalog/owner/heads.h"

bergy_status bg_check_joins_commit(const bergy_table *table, const bergy_table *first,
                                   struct bg_keyset *names, bergy_error *err)
{
    struct bg_buf name = { 0 };
    size_t count = names->count;
    bergy_status rc;

    bg_identifier_format(&name, table->name);
    BG_TRY(bg_buf_status(&name, err));
    BG_TRY(bg_keyset_add(names, bg_buf_view(&name), NULL, err));
    if (table->catalog != first->catalog) {
        rc = bg_fail(err, BERGY_INVALID,
                     "'%s' and '%s' cannot commit together: they were opened from two catalog "
                     "handles, or one is a federated table",
                     bg_identifier_label(bg_table_shown_name(first)).text,
                     bg_identifier_label(bg_table_shown_name(table)).text);
    } else if (names->count == count) {
        rc = bg_fail(err, BERGY_INVALID, "'%s' comes twice: one commit must be to different tables",
                     bg_identifier_label(table->name).text);
    }
done:
    bg_buf_dispose(&name);
    return rc;
}

bergy_status bg_tables_send(bergy_catalog *catalog, const struct bg_table_change *changes,
                            size_t count, const bergy_runtime *runtime, struct bg_ledger *ledger,
                            bool *lost_swap, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    *lost_swap = false;
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bg_check_relocatable(catalog, changes[i].name, changes[i].known, err));
        if (count > 1 && bg_state_is_copy(changes[i].known)) {
            return bg_fail(err, BERGY_INVALID,
                           "'%s' is a copy: relocate it before it commits with other tables",
                           bg_identifier_label(changes[i].name).text);
        }
    }
    rc = bg_state_is_copy(changes->known)
             ? bg_commit_to_copy(catalog, changes, runtime, ledger, lost_swap, err)
             : bg_catalog_try_commit(catalog, changes, count, lost_swap, err);
done:
    return rc;
}

bergy_status bg_tables_load_results(bergy_catalog *catalog, const struct bg_table_change *changes,
                                    size_t count, bergy_error *err)
{
    for (const struct bg_table_change *change = changes; change < changes + count; change++) {
        if (change->result->metadata != NULL) {
            continue;
        }
        bergy_status rc =
            bg_catalog_load(catalog, change->name, change->known->metadata, change->result, err);
        if (rc != BERGY_OK) {
            bg_error_prefix(err, "the catalog accepted the commit, but its result cannot be read");
            return bg_error_recast(err, rc, rc, BERGY_COMMIT_UNKNOWN);
        }
        if (bg_catalog_site(catalog)->record_keeper == NULL) {
            bg_head_advance(NULL, change->result);
        }
    }
    return BERGY_OK;
}
