/*
 * Orphan removal. The folder is listed first and the table loaded afterwards, so that a listed file
 * which any commit has made live by then is known to be.
 */
#include "base/clock.h"
#include "base/options.h"
#include "maintain/folder.h"

#define DEFAULT_AGE_MS (INT64_C(72) * 3600 * 1000)

struct hunt {
    struct bg_sweep sweep;
    bergy_orphan_options options;
    struct bg_buf folder; /* The place that is searched. */
    struct bg_file_set listed, reached;
    /* Of the files that are reached and were not listed, which may be listed under other names. */
    struct bg_file_set unseen_paths;
    struct bg_keyset unseen_names;
};

/* Another table's files may lie in a part of the folder, while its metadata lies beside ours. */
static bergy_status list_folders(struct hunt *hunt, bergy_error *err)
{
    struct bg_sweep *sweep = &hunt->sweep;
    const struct bg_metadata *metadata = sweep->table->state.metadata;
    const char *folder = hunt->options.location;
    bergy_status rc;

    folder = folder != NULL && folder[0] != '\0' ? folder : metadata->location;
    BG_TRY(bg_place_of(&sweep->rules, folder, &hunt->folder, err));
    /* Not even `write.data.path` will do: many tables share one, and nothing there shows it. */
    if (!sweep->options.outside_locations &&
        !bg_place_is_within(bg_buf_view(&hunt->folder), bg_buf_view(&sweep->location))) {
        BG_TRY(bg_fail(err, BERGY_INVALID,
                       "%s is not within the table's location, %s; to search it all the same, "
                       "allow deleting outside the table's locations",
                       folder, metadata->location));
    }
    BG_TRY(bg_folder_list(sweep, folder, &hunt->listed, err));
    if (folder != metadata->location) {
        BG_TRY(bg_folder_list(sweep, metadata->location, &hunt->listed, err));
    }
done:
    return rc;
}

/* A data file may be a link to another file in the folder. */
static bergy_status index_target(struct hunt *hunt, struct bg_str place, bergy_error *err)
{
    struct bg_buf target = { 0 };
    bergy_status rc;

    bg_buf_append_str(&target, place);
    BG_TRY(bg_place_follow_links(&target, err));
    if (!bg_str_equal(bg_buf_view(&target), place)) {
        rc = bg_keyset_add(&hunt->unseen_names, bg_place_name(bg_buf_view(&target)), NULL, err);
    }
done:
    bg_buf_dispose(&target);
    return rc;
}

static bergy_status index_unseen(struct hunt *hunt, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < hunt->reached.places.count; i++) {
        struct bg_str place = bg_keyset_key(&hunt->reached.places, i);
        if (bg_file_set_at(&hunt->reached, i)->role == BERGY_ROLE_DATA) {
            BG_TRY(index_target(hunt, place, err));
        }
        if (!bg_keyset_has(&hunt->listed.places, place)) {
            BG_TRY(bg_file_set_add(&hunt->unseen_paths, bg_place_path(place),
                                   *bg_file_set_at(&hunt->reached, i), err));
            BG_TRY(bg_keyset_add(&hunt->unseen_names, bg_place_name(place), NULL, err));
        }
    }
done:
    return rc;
}

/* As in Hadoop, a name that starts with a dot or an underscore, unless it is a partition's. */
static bool is_hidden(struct bg_str place, size_t folder_len)
{
    bool hidden = false;
    for (size_t i = folder_len; i < place.len; i++) {
        if (place.data[i] == '/' && hidden) {
            break;
        }
        if (place.data[i] == '=') {
            hidden &= place.len - i <= bg_place_name(place).len;
        } else if (place.data[i - 1] == '/') {
            hidden = place.data[i] == '.' || place.data[i] == '_';
        }
    }
    return hidden;
}

static bergy_status judge(struct hunt *hunt, struct bg_str place, const struct bg_known_file *file,
                          bergy_error *err)
{
    if (!bg_place_is_within(place, bg_buf_view(&hunt->folder)) ||
        bg_keyset_has(&hunt->reached.places, place) || bg_is_version_file(place) ||
        is_hidden(place, hunt->folder.len)) {
        return BERGY_OK;
    }
    bool is_old = file->modified_ms > 0 && file->modified_ms <= hunt->options.older_than_ms;
    size_t twin = bg_keyset_find(&hunt->unseen_paths.places, bg_place_path(place));
    if (twin != BG_KEY_ABSENT && hunt->options.prefix_mismatch == BERGY_MISMATCH_ERROR) {
        return bg_fail(err, BERGY_INVALID,
                       "cannot tell whether %s is the table's %s, so nothing was deleted; say "
                       "which schemes or authorities are equal, or choose a prefix-mismatch mode",
                       file->location, bg_file_set_at(&hunt->unseen_paths, twin)->location);
    }
    /* A link, an escape or a moved folder gives a file two paths, but leaves it its name. */
    bool is_in_doubt = twin != BG_KEY_ABSENT
                           ? hunt->options.prefix_mismatch == BERGY_MISMATCH_IGNORE
                           : bg_keyset_has(&hunt->unseen_names, bg_place_name(place));
    bg_sweep_decide(&hunt->sweep, file, is_old && !is_in_doubt);
    return BERGY_OK;
}

static bergy_status choose_orphans(struct hunt *hunt, bergy_error *err)
{
    struct bg_buf principal = { 0 };
    bergy_status rc;

    BG_TRY(index_unseen(hunt, err));
    for (size_t i = 0; i < hunt->listed.places.count; i++) {
        struct bg_str place = bg_keyset_key(&hunt->listed.places, i);
        if (!bg_keyset_has(&hunt->reached.places, place)) {
            BG_TRY(bg_folder_principal(place, &principal, err));
            BG_TRY(judge(hunt, bg_buf_view(&principal), bg_file_set_at(&hunt->listed, i), err));
        }
    }
done:
    bg_buf_dispose(&principal);
    return rc;
}

static bergy_status hunt_orphans(struct hunt *hunt, bergy_error *err)
{
    struct bg_sweep *sweep = &hunt->sweep;
    struct bg_reach reach = bg_sweep_reach(sweep);
    bergy_status rc;

    if (hunt->options.prefix_mismatch > BERGY_MISMATCH_DELETE) {
        return bg_fail(err, BERGY_INVALID, "there is no such prefix-mismatch mode");
    }
    /* Nothing that is written from now on can be an orphan yet, whatever time was given. */
    int64_t now = bg_now_ms();
    int64_t given = hunt->options.older_than_ms;
    hunt->options.older_than_ms = given != 0 ? BG_MIN(given, now) : now - DEFAULT_AGE_MS;
    BG_TRY(bg_sweep_check_collects(sweep, err));
    BG_TRY(bg_sweep_check_home(sweep, err));
    BG_TRY(list_folders(hunt, err));
    BG_TRY(bg_sweep_refresh(sweep, err));
    BG_TRY(bg_reach_files(&reach, sweep->table->state.metadata, &hunt->reached, err));
    BG_TRY(bg_folder_check_alone(sweep, &hunt->listed, &hunt->reached, err));
    BG_TRY(choose_orphans(hunt, err));
    BG_TRY(bg_sweep_delete(sweep, err));
done:
    return rc;
}

bergy_status bergy_table_remove_orphans(const bergy_table *table,
                                        const bergy_orphan_options *orphans,
                                        const bergy_cleanup_options *options, bergy_error *err)
{
    struct hunt hunt = { 0 };
    bergy_status rc;

    BG_TRY(bg_options_copy(orphans, &hunt.options, sizeof hunt.options, err));
    BG_TRY(bg_sweep_begin(&hunt.sweep, table, options, &hunt.options, err));
    BG_TRY(hunt_orphans(&hunt, err));
done:
    bg_buf_dispose(&hunt.folder);
    bg_file_set_dispose(&hunt.listed);
    bg_file_set_dispose(&hunt.reached);
    bg_file_set_dispose(&hunt.unseen_paths);
    bg_keyset_dispose(&hunt.unseen_names);
    return bg_sweep_end(&hunt.sweep, rc);
}
