/* Dropping a table with its files: those that are provably its own, and not its whole folder. */
#include "maintain/folder.h"
#include "maintain/server_purge.h"
#include "metadata/locate.h"

struct purge {
    struct bg_sweep sweep;
    struct bg_file_set listed, reached;
};

static bool may_delete(const struct bg_sweep *sweep, struct bg_str place, bergy_file_role role)
{
    return role != BERGY_ROLE_ORPHAN && bg_sweep_may_delete(sweep, place);
}

/* What the file at `place` is to the table, or BERGY_ROLE_ORPHAN if nothing says so. */
static bergy_file_role role_at(const struct purge *purge, struct bg_str place)
{
    size_t index = bg_keyset_find(&purge->reached.places, place);
    if (index != BG_KEY_ABSENT) {
        return bg_file_set_at(&purge->reached, index)->role;
    }
    index = bg_keyset_find(&purge->listed.places, place);
    if (index == BG_KEY_ABSENT) {
        return BERGY_ROLE_ORPHAN;
    }
    return bg_is_version_file(place) ? BERGY_ROLE_METADATA
                                     : bg_file_set_at(&purge->listed, index)->role;
}

static bergy_status choose_files(struct purge *purge, bergy_error *err)
{
    struct bg_buf principal = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < purge->listed.places.count; i++) {
        struct bg_str place = bg_keyset_key(&purge->listed.places, i);
        struct bg_known_file file = *bg_file_set_at(&purge->listed, i);
        BG_TRY(bg_folder_principal(place, &principal, err));
        file.role = role_at(purge, place);
        if (file.role == BERGY_ROLE_ORPHAN) {
            file.role = role_at(purge, bg_buf_view(&principal));
        }
        bg_sweep_decide(&purge->sweep, &file, may_delete(&purge->sweep, place, file.role));
    }
    for (size_t i = 0; i < purge->reached.places.count; i++) {
        struct bg_str place = bg_keyset_key(&purge->reached.places, i);
        const struct bg_known_file *file = bg_file_set_at(&purge->reached, i);
        if (!bg_keyset_has(&purge->listed.places, place)) {
            bg_sweep_decide(&purge->sweep, file, may_delete(&purge->sweep, place, file->role));
        }
    }
    BG_TRY(bg_buf_status(&purge->sweep.doomed, err));
done:
    bg_buf_dispose(&principal);
    return rc;
}

static bergy_status catch_up(struct purge *purge, bergy_error *err)
{
    struct bg_reach reach = bg_sweep_reach(&purge->sweep);
    bergy_status rc = bg_sweep_refresh(&purge->sweep, err);

    reach.forgives = true;
    return rc == BERGY_OK
               ? bg_reach_files(&reach, purge->sweep.table->state.metadata, &purge->reached, err)
               : rc;
}

bergy_status bergy_table_purge(const bergy_table *table, const bergy_cleanup_options *options,
                               bergy_error *err)
{
    struct purge purge = { 0 };
    struct bg_sweep *sweep = &purge.sweep;
    bergy_status rc;

    if (table->alias != NULL) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "table '%s' is %s, so its files are its source's and cannot be purged; "
                       "dropping it removes the definition only",
                       bg_identifier_label(table->alias->name).text,
                       table->alias->is_federated ? "federated" : "external");
    }
    BG_TRY(bg_sweep_begin(sweep, table, options, NULL, err));
    BG_TRY(bg_sweep_check_collects(sweep, err));
    BG_TRY(bg_sweep_check_home(sweep, err));
    rc = bg_folder_list(sweep, sweep->table->state.metadata->location, &purge.listed, err);
    BG_TRY(bg_server_purge_excuse(sweep, rc));
    BG_TRY(catch_up(&purge, err));
    BG_TRY(bg_folder_check_alone(sweep, &purge.listed, &purge.reached, err));
    /* A catalog drops by name, so look at the last moment that the name is still this table's. */
    BG_TRY(catch_up(&purge, err));
    BG_TRY(bg_sweep_check_collects(sweep, err));
    BG_TRY(bg_server_purge(sweep, &purge.reached, err));
    if (sweep->report.purged_by_server) {
        goto done;
    }
    BG_TRY(choose_files(&purge, err));
    if (!sweep->options.dry_run) {
        BG_TRY(bg_catalog_drop_table(table->catalog, table->name, err));
    }
    rc = bg_sweep_delete(sweep, err);
    if (rc != BERGY_OK && !sweep->options.dry_run) {
        bg_error_prefix(err, "the table was dropped, but files remain under %s",
                        sweep->table->state.metadata->location);
    }
done:
    bg_file_set_dispose(&purge.listed);
    bg_file_set_dispose(&purge.reached);
    return bg_sweep_end(sweep, rc);
}
