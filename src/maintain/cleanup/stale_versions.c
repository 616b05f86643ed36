/*
 * Finding stale metadata files by their names. One whose number is below all those in the log
 * cannot belong to a commit that may still land, so it needs no age to protect it.
 */
#include "maintain/cleanup/stale_versions.h"

#include "base/properties.h"
#include "catalog/handle.h"
#include "catalog/owner/names.h"
#include "io/access.h"
#include "io/location.h"
#include "metadata/locate.h"
#include "metadata/old_versions.h"

struct pins {
    bergy_catalog *catalog;
    struct bg_keyset names; /* Of metadata files. */
};

static bergy_status note_pin(void *context, bergy_identifier name, bergy_error *err)
{
    struct pins *pins = context;
    struct bg_table_state holder = { 0 };
    bergy_status rc;

    BG_TRY(bg_catalog_find(pins->catalog, name, &holder, err));
    const char *file = bg_property_text(holder.metadata->properties, BG_LAKE_PIN_PROPERTY, "");
    BG_TRY(bg_keyset_add(&pins->names, bg_str_c(bg_location_name(file)), NULL, err));
done:
    bg_table_state_dispose(&holder);
    return bg_is_inconclusive(rc) && rc != BERGY_DENIED ? rc : BERGY_OK;
}

/*
 * An external table that release 0.1 defined has no copy of its source's metadata file. Its source
 * is one that does not prune as it commits.
 */
static bergy_status find_pins(const bergy_table *table, struct pins *out, bergy_error *err)
{
    bergy_identifier holders = { (const char *const[]){ BG_LAKE_NAMESPACE }, 1 };

    if (bg_commits_prune(table->state.metadata)) {
        return BERGY_OK;
    }
    out->catalog = bg_catalog_inner(table->catalog);
    bergy_status rc = bergy_catalog_list_tables(out->catalog, holders, note_pin, out, err);
    bool is_refused = rc == BERGY_INVALID || rc == BERGY_UNSUPPORTED || rc == BERGY_DENIED;
    return is_refused || bg_is_missing(rc) ? BERGY_OK : rc;
}

bool bg_may_have_stale_versions(const struct bg_metadata *table)
{
    return bg_expiry_prunes(table) && bg_lowest_logged_version(table) > 0;
}

bool bg_is_stale_version(const char *location, int64_t lowest_logged)
{
    int64_t number = bg_metadata_file_version(location);

    return number >= 0 && number < lowest_logged && bg_is_writers_name(bg_str_c(location)) &&
           !bg_is_version_file(bg_str_c(location));
}

/* `place` is that of a listed file or, for a checksum of Hadoop's, of the file that it is for. */
static bool is_stale(struct bg_buf *place, struct bg_str folder, int64_t lowest_logged)
{
    return bg_is_stale_version(bg_buf_text(place), lowest_logged) &&
           bg_str_equal(bg_place_parent(bg_buf_view(place)), folder);
}

static bergy_status find_metadata_folder(const struct bg_sweep *sweep, struct bg_buf *out,
                                         bergy_error *err)
{
    struct bg_buf file = { 0 };
    bergy_status rc;

    bg_metadata_append_folder(&file, sweep->table->state.metadata);
    bg_buf_append_text(&file, "name");
    const char *location = bg_buf_text(&file);
    BG_TRY(bg_buf_status(&file, err));
    BG_TRY(bg_place_of(&sweep->rules, location, out, err));
    out->len = bg_place_parent(bg_buf_view(out)).len;
done:
    bg_buf_dispose(&file);
    return rc;
}

bergy_status bg_stale_versions_find(const struct bg_sweep *sweep, const struct bg_metadata *after,
                                    struct bg_file_set *out, bergy_error *err)
{
    const struct bg_folder *contents = &sweep->proof.folder;
    int64_t lowest_logged = bg_lowest_logged_version(after);
    struct pins pins = { 0 };
    struct bg_buf folder = { 0 };
    struct bg_buf subject = { 0 };
    bergy_status rc;

    /* Where files are tagged in place of being deleted, those that commits pruned are still listed.
     */
    if (!bg_may_have_stale_versions(after) ||
        (bg_commits_prune(after) && bg_io_only_tags(sweep->rules.io, after->location))) {
        return BERGY_OK;
    }
    BG_TRY(find_metadata_folder(sweep, &folder, err));
    for (size_t i = 0; i < contents->listed.places.count; i++) {
        struct bg_str place = bg_keyset_key(&contents->listed.places, i);
        struct bg_known_file file = *bg_file_set_at(&contents->listed, i);
        BG_TRY(bg_folder_crc_subject(place, &subject, err));
        bool may_go = is_stale(&subject, bg_buf_view(&folder), lowest_logged) &&
                      !bg_keyset_has(&contents->foreign.places, bg_buf_view(&subject));
        BG_TRY(bg_buf_status(&subject, err));
        BG_TRY(may_go && pins.catalog == NULL ? find_pins(sweep->table, &pins, err) : BERGY_OK);
        if (may_go && !bg_keyset_has(&pins.names, bg_place_name(bg_buf_view(&subject)))) {
            file.role = BERGY_ROLE_METADATA;
            BG_TRY(bg_file_set_add(out, place, file, err));
        }
    }
done:
    bg_keyset_dispose(&pins.names);
    bg_buf_dispose(&folder);
    bg_buf_dispose(&subject);
    return rc;
}
