/*
 * Claiming a folder (docs/ownership.md). The user's word settles what we cannot find out, but a
 * claim is refused while we can see that another table uses a file there.
 */
#include "base/arguments.h"
#include "base/properties.h"
#include "catalog/owner/lifecycle.h"
#include "io/location.h"
#include "maintain/cleanup/sweep.h"
#include "metadata/locate.h"

/* Whether the record of the borrower at `home` shows that it was dropped, and has no owner left. */
static bergy_status is_dropped(struct bg_parties *ours, const char *home, bool *out,
                               bergy_error *err)
{
    struct bg_record record;
    bergy_status rc =
        bg_record_read(bg_io_without_move(ours->table->io), home, &ours->arena, &record, err);
    bool has_owner = false;

    *out = false;
    for (size_t i = 0; i < record.count; i++) {
        has_owner |= record.parties[i].role == BG_PARTY_OWNER;
        *out |= record.parties[i].role == BG_PARTY_FORMER;
    }
    *out &= !has_owner;
    return rc;
}

static bergy_status trace_borrower(const struct bg_sweep *sweep, const char *home,
                                   struct bg_file_set *out, bergy_error *err)
{
    struct bg_place_rules rules = { .io = bg_io_without_move(sweep->rules.io) };
    struct bg_reach reach = { .rules = &rules, .runtime = &sweep->runtime };
    struct bg_metadata *borrower = NULL;
    bergy_status rc;

    BG_TRY(bg_metadata_read_current(rules.io, home, &borrower, err));
    BG_TRY(bg_reach_version(&reach, borrower, bg_catalog_site(sweep->table->catalog), false, out,
                            err));
done:
    bg_metadata_release(borrower);
    /*
     * A borrower that cannot be found or read does not block the claim: that is what claims are
     * for.
     */
    return rc == BERGY_NO_MEMORY || rc == BERGY_CANCELLED ? rc : BERGY_OK;
}

static bergy_status check_borrower(const struct bg_sweep *sweep, struct bg_parties *ours,
                                   const struct bg_party *loan, const struct bg_keyset *lent,
                                   bergy_error *err)
{
    struct bg_file_set needed = { 0 };
    struct bg_buf place = { 0 };
    bool is_gone = false;
    bergy_status rc = is_dropped(ours, loan->home, &is_gone, err);

    BG_TRY(rc == BERGY_NO_MEMORY ? rc : BERGY_OK);
    BG_TRY(is_gone ? BERGY_OK : trace_borrower(sweep, loan->home, &needed, err));
    for (size_t i = 0; i < needed.places.count; i++) {
        place.len = 0;
        bg_buf_append_str(&place, bg_keyset_key(&needed.places, i));
        BG_TRY(bg_place_follow_links(&place, err));
        if (bg_keyset_has(lent, bg_buf_view(&place))) {
            BG_TRY(bg_fail(
                err, BERGY_INVALID,
                "%s still uses %s: first compact that table and expire its snapshots, or drop it",
                bg_party_label(loan).text, bg_file_set_at(&needed, i)->location));
        }
    }
done:
    bg_file_set_dispose(&needed);
    bg_buf_dispose(&place);
    return rc;
}

struct claim {
    struct bg_sweep sweep;
    struct bg_parties parties;
};

static bergy_status check_loan(void *context, const struct bg_party *loan, bool is_ours,
                               const struct bg_keyset *places, bergy_error *err)
{
    struct claim *claim = context;
    return is_ours ? BERGY_OK : check_borrower(&claim->sweep, &claim->parties, loan, places, err);
}

bergy_status bergy_table_claim(const bergy_table *table, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table));
    static const char *const keys[] = { BG_FOLDER_PROPERTIES };
    struct claim claim = { 0 };
    bergy_status rc;

    BG_TRY(bg_sweep_begin(&claim.sweep, table, NULL, NULL, err));
    const struct bg_table_state *state = claim.parties.table = &claim.sweep.table->state;
    const char *location = state->metadata->location;
    for (size_t i = 0; i <= BG_COUNT(keys); i++) {
        const char *folder =
            i == 0 ? location : bg_property_text(state->metadata->properties, keys[i - 1], "");
        BG_TRY(folder[0] != '\0' ? bg_loans_visit(bg_io_without_move(state->io), folder, location,
                                                  check_loan, &claim, err)
                                 : BERGY_OK);
    }
    BG_TRY(bg_record_claim(table->catalog, table->name, state, err));
done:
    bg_arena_dispose(&claim.parties.arena);
    return bg_sweep_end(&claim.sweep, rc);
}
