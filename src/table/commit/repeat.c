/* Telling whether a write repeats one that has landed. */
#include "table/commit/repeat.h"

#include "base/arguments.h"
#include "base/options.h"
#include "table/snapshot/once.h"

bool bg_transaction_is_keyed(const bergy_transaction *transaction)
{
    const struct bg_step *steps = BG_BUF_ITEMS(&transaction->steps, struct bg_step);
    size_t count = BG_BUF_COUNT(&transaction->steps, struct bg_step);
    bool writes = false;

    /* The first step of a new table makes it, which the other writer has then done too. */
    for (size_t i = transaction->creates ? 1 : 0; i < count; i++) {
        if (!steps[i].is_keyed) {
            return false;
        }
        writes |= steps[i].change != NULL && !steps[i].change->is_idle;
    }
    return writes;
}

bergy_status bg_transaction_is_repeat(const bergy_transaction *transaction,
                                      const struct bg_metadata *latest, bool *out, bergy_error *err)
{
    const struct bg_step *steps = BG_BUF_ITEMS(&transaction->steps, struct bg_step);
    struct bg_once_use use = { .is_used = bg_transaction_is_keyed(transaction) };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; use.is_used && i < BG_BUF_COUNT(&transaction->steps, struct bg_step); i++) {
        const struct bg_change *change = steps[i].change;
        if (change != NULL && change->once != NULL) {
            rc = bg_once_find(latest, change->branch, change->once, &use, err);
        }
    }
    *out = use.is_used;
    return rc;
}

bergy_status bg_check_key_unchanged(const struct bg_change *change, const struct bg_metadata *now,
                                    bergy_error *err)
{
    struct bg_once_use use;

    if (change->once == NULL) {
        return BERGY_OK;
    }
    bergy_status rc = bg_once_find(now, change->branch, change->once, &use, err);
    if (rc != BERGY_OK || use.is_used == change->is_idle) {
        return rc;
    }
    return use.is_used
               ? bg_fail(err, BERGY_CONFLICT,
                         "another writer has meanwhile used the key '%s', which covers "
                         "only a part of this commit",
                         change->once)
               : bg_fail(err, BERGY_CONFLICT,
                         "the write with the key '%s' has meanwhile been undone", change->once);
}

bool bergy_transaction_was_repeat(const bergy_transaction *transaction)
{
    return transaction != NULL && transaction->was_repeat;
}

bergy_status bergy_table_find_once(const bergy_table *table, const char *branch, const char *key,
                                   bergy_change_report *found, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_ARG(key), BG_ARG(found));
    struct bg_once_use use;
    bergy_status rc = bg_once_find(table->state.metadata, branch != NULL ? branch : BG_MAIN_BRANCH,
                                   key, &use, err);
    bergy_change_report report = { sizeof report, use.snapshot_id, .is_repeat = use.is_used };

    bg_report_copy(&report, found);
    return rc;
}
