/*
 * Housekeeping after a commit. Pruning old metadata files is a deletion like any other, so it first
 * asks owner/verdict.h whose files they are.
 */
#include "catalog/landed.h"

#include "catalog/handle.h"
#include "catalog/owner/heads.h"
#include "catalog/owner/lifecycle.h"
#include "catalog/owner/names.h"
#include "catalog/owner/verdict.h"
#include "io/io.h"
#include "io/location.h"
#include "io/place.h"
#include "metadata/old_versions.h"

/* Compares only file names, since a relocation changes the folder of every entry in the log. */
static bool is_in_log(const struct bg_metadata *metadata, const char *location)
{
    const char *name = bg_location_name(location);
    bool found = strcmp(name, bg_location_name(metadata->file_location)) == 0;

    for (size_t i = 0; i < metadata->metadata_log_count && !found; i++) {
        found = strcmp(name, bg_location_name(metadata->metadata_log[i].location)) == 0;
    }
    return found;
}

static bergy_status prune(bergy_catalog *catalog, bergy_identifier name,
                          const struct bg_metadata *base, const struct bg_table_state *table,
                          bergy_error *err)
{
    struct bg_verdict verdict = { 0 };
    struct bg_buf moved = { 0 };
    struct bg_buf place = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < base->metadata_log_count; i++) {
        const char *old = base->metadata_log[i].location;
        if (is_in_log(table->metadata, old)) {
            break;
        }
        BG_TRY(i == 0 ? bg_verdict_for_pruning(catalog, name, table, &verdict, err) : BERGY_OK);
        moved.len = 0;
        old = base->move != NULL && bg_move_apply(base->move, old, &moved) ? bg_buf_text(&moved)
                                                                           : old;
        BG_TRY(bg_real_place_of(table->io, old, &place, err));
        if (bg_is_metadata_name(bg_str_c(old)) &&
            bg_verdict_covers(&verdict, bg_buf_view(&place))) {
            bg_io_discard(table->io, old);
        }
    }
done:
    bg_verdict_dispose(&verdict);
    bg_buf_dispose(&moved);
    bg_buf_dispose(&place);
    return rc;
}

void bg_commit_landed(bergy_catalog *catalog, bergy_identifier name, const struct bg_metadata *base,
                      const struct bg_table_state *table)
{
    /*
     * Only we prune where we write the files. A server prunes for itself, and a Hadoop table's
     * numbered files must stay, as they are its catalog.
     */
    bool writes_files =
        catalog->backend.commit_table == NULL && catalog->backend.swap_table != NULL;
    bergy_error ignored;

    /* A lake definition has no files to share. */
    if ((name.count != 2 || strcmp(name.parts[0], BG_LAKE_NAMESPACE) != 0) &&
        catalog->site.record_keeper == NULL) {
        bg_record_after_commit(catalog, name, base, table);
        /*
         * A client that commits through a server and adds no snapshot may have no access to the
         * storage, so it leaves no head.
         */
        if (writes_files ||
            (base != NULL ? base->snapshot_count : 0) < table->metadata->snapshot_count) {
            bg_head_advance(base, table);
        }
    }
    if (base != NULL && writes_files && bg_commits_prune(table->metadata)) {
        prune(catalog, name, base, table, &ignored);
    }
}
