/*
 * Following a table's metadata log back. Files are compared by name, since a move changes the
 * folder of every entry. Older logs are read only when needed.
 */
#include "maintain/cleanup/past_versions.h"

#include "io/location.h"
#include "metadata/old_versions.h"

static struct bg_str name_of(const char *location)
{
    return bg_str_c(bg_location_name(location));
}

static bergy_status add_log(struct bg_past_versions *past, const struct bg_metadata *metadata,
                            bergy_error *err)
{
    size_t first = past->names.count;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < metadata->metadata_log_count; i++) {
        const struct bg_metadata_log_entry *entry = &metadata->metadata_log[i];
        BG_TRY(bg_keyset_add(&past->names, name_of(entry->location), NULL, err));
        past->since_ms = i == 0 ? entry->timestamp_ms : past->since_ms;
    }
    past->oldest = past->names.count > first ? first : BG_KEY_ABSENT;
done:
    return rc;
}

bergy_status bg_past_versions_begin(struct bg_past_versions *past, bergy_io *io,
                                    const struct bg_file_set *versions,
                                    const struct bg_metadata *table, bergy_error *err)
{
    const char *file = table->file_location;
    bergy_status rc;

    *past = (struct bg_past_versions){
        .io = io,
        .versions = versions,
        .lowest_logged = bg_lowest_logged_version(table),
        .since_ms = file != NULL ? table->last_updated_ms : INT64_MAX,
    };
    BG_TRY(file != NULL ? bg_keyset_add(&past->names, name_of(file), NULL, err) : BERGY_OK);
    BG_TRY(add_log(past, table, err));
    past->logged_count = past->names.count;
done:
    return rc;
}

bool bg_past_versions_logs(const struct bg_past_versions *past, const char *location)
{
    return bg_keyset_find(&past->names, name_of(location)) < past->logged_count;
}

bergy_status bg_past_versions_read(const struct bg_past_versions *past, struct bg_str name,
                                   struct bg_metadata **out, bergy_error *err)
{
    size_t index = bg_keyset_find(&past->versions->places, name);

    *out = NULL;
    bergy_status rc =
        index != BG_KEY_ABSENT
            ? bg_metadata_read(past->io, bg_file_set_at(past->versions, index)->location, out, err)
            : BERGY_OK;
    return rc == BERGY_NOT_FOUND || rc == BERGY_CORRUPT ? BERGY_OK : rc;
}

/* If the file has gone or is damaged, nothing earlier can be known, as after pruning. */
static bergy_status read_oldest(struct bg_past_versions *past, bergy_error *err)
{
    struct bg_metadata *older = NULL;
    bergy_status rc =
        bg_past_versions_read(past, bg_keyset_key(&past->names, past->oldest), &older, err);

    past->oldest = BG_KEY_ABSENT;
    rc = rc == BERGY_OK && older != NULL ? add_log(past, older, err) : rc;
    bg_metadata_release(older);
    return rc;
}

bergy_status bg_past_versions_find(struct bg_past_versions *past, const char *location, bool *out,
                                   bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    while (rc == BERGY_OK && past->oldest != BG_KEY_ABSENT &&
           !bg_keyset_has(&past->names, name_of(location))) {
        rc = read_oldest(past, err);
    }
    *out = bg_keyset_has(&past->names, name_of(location));
    return rc;
}

/* The snapshot's sequence number as a key. Empty if it has none, or `other` has the snapshot too.
 */
static struct bg_str own_number(const struct bg_snapshot *snapshot, const struct bg_metadata *other)
{
    bool counts =
        snapshot->sequence_number > 0 && bg_metadata_snapshot(other, snapshot->id) == NULL;
    return bg_str_of(&snapshot->sequence_number, counts ? sizeof(int64_t) : 0);
}

bergy_status bg_versions_have_forked(const struct bg_metadata *one, const struct bg_metadata *other,
                                     bool *out, bergy_error *err)
{
    struct bg_keyset numbers = { 0 };
    bergy_status rc = BERGY_OK;

    *out = false;
    for (size_t i = 0; i < one->snapshot_count; i++) {
        BG_TRY(bg_keyset_add(&numbers, own_number(&one->snapshots[i], other), NULL, err));
    }
    for (size_t i = 0; i < other->snapshot_count; i++) {
        struct bg_str number = own_number(&other->snapshots[i], one);
        *out |= number.len > 0 && bg_keyset_has(&numbers, number);
    }
done:
    bg_keyset_dispose(&numbers);
    return rc;
}

void bg_past_versions_dispose(struct bg_past_versions *past)
{
    bg_keyset_dispose(&past->names);
}
