/*
 * Two tables come to share a folder when another writer reuses the name of one that was renamed,
 * puts a namespace where a table is, or registers a table twice. Each would take the other's files
 * for orphans, and only their metadata files can show it.
 */
#include "maintain/folder.h"

#include "base/options.h"
#include "base/pool.h"
#include "io/io.h"
#include "io/location.h"
#include "metadata/locate.h"

/* Metadata files can be large, and each is parsed whole. */
#define MAX_READERS 4
#define FILES_PER_REPORT 1024

struct listing {
    const struct bg_sweep *sweep;
    struct bg_file_set *listed;
    struct bg_buf place;
};

struct inquiry {
    const struct bg_sweep *sweep;
    const struct bg_metadata *ours;
    struct bg_file_set *listed;
    const struct bg_file_set *reached;
    struct bg_buf home; /* The place of the table's metadata folder. */
};

static bergy_status list_file(void *context, const bergy_file_info *info, bergy_error *err)
{
    struct listing *listing = context;
    struct bg_known_file file = { info->location, BERGY_ROLE_ORPHAN, info->size_bytes,
                                  info->modified_ms };
    bergy_status rc;

    if (listing->listed->places.count % FILES_PER_REPORT == 0) {
        BG_TRY(bg_runtime_report(&listing->sweep->runtime, &(bergy_progress){ 0 }, err));
    }
    BG_TRY(bg_place_of(&listing->sweep->rules, info->location, &listing->place, err));
    BG_TRY(bg_file_set_add(listing->listed, bg_buf_view(&listing->place), file, err));
done:
    return rc;
}

bergy_status bg_folder_list(const struct bg_sweep *sweep, const char *folder,
                            struct bg_file_set *listed, bergy_error *err)
{
    struct listing listing = { .sweep = sweep, .listed = listed };
    bergy_status rc = bg_io_list(sweep->rules.io, folder, list_file, &listing, err);
    bg_buf_dispose(&listing.place);
    return rc;
}

bergy_status bg_folder_principal(struct bg_str place, struct bg_buf *out, bergy_error *err)
{
    struct bg_str name = bg_place_name(place);
    struct bg_str suffix = bg_str_c(".crc");

    out->len = 0;
    bg_buf_append(out, place.data, place.len - name.len);
    if (name.len > suffix.len + 1 && name.data[0] == '.' && bg_str_ends_with(name, suffix)) {
        name = bg_str_of(name.data + 1, name.len - 1 - suffix.len);
    }
    bg_buf_append_str(out, name);
    return bg_buf_status(out, err);
}

static bool is_metadata_name(struct bg_str place)
{
    return bg_str_ends_with(place, bg_str_c(".metadata.json")) ||
           bg_str_ends_with(place, bg_str_c(".metadata.json.gz"));
}

bool bg_is_version_file(struct bg_str place)
{
    struct bg_str name = bg_place_name(place);
    size_t end = 1;
    while (end < name.len && bg_is_digit(name.data[end])) {
        end++;
    }
    return bg_str_is(name, "version-hint.text") ||
           (is_metadata_name(name) && name.data[0] == 'v' && end > 1 && name.data[end] == '.');
}

static bool is_at_home(const struct inquiry *inquiry, struct bg_str place)
{
    return bg_place_is_within(place, bg_buf_view(&inquiry->home)) &&
           place.len == inquiry->home.len + 1 + bg_place_name(place).len;
}

static bool mentions(struct bg_str bytes, const char *text)
{
    return text != NULL && bytes.len > 0 &&
           memmem(bytes.data, bytes.len, text, strlen(text)) != NULL;
}

/* A writer that died leaves part of a file, which is ours unless it names another. */
static bool is_our_fragment(const struct inquiry *inquiry, struct bg_str place, struct bg_str bytes)
{
    return is_at_home(inquiry, place) &&
           (mentions(bytes, inquiry->ours->uuid) || !mentions(bytes, "-uuid\""));
}

static bool is_same_table(const struct inquiry *inquiry, struct bg_str place,
                          const struct bg_metadata *other)
{
    const char *uuid = inquiry->ours->uuid;
    if (other->uuid == NULL) {
        return is_at_home(inquiry, place);
    }
    return uuid != NULL && bg_str_is_fold(bg_str_c(uuid), other->uuid);
}

/* Only a catalog that was given a Hadoop table numbers on from its versions in this way. */
static bool has_left_hadoop(const char *ours, const char *other)
{
    return bg_is_version_file(bg_str_c(ours)) && !bg_is_version_file(bg_str_c(other)) &&
           bg_metadata_file_version(other) > bg_metadata_file_version(ours);
}

/*
 * A commit that lost its race leaves a file whose predecessor is in our log. One whose predecessor
 * is not, though the log covers that time, was made on top of a commit that we never had.
 */
static bool is_other_history(const struct bg_metadata *ours, const struct bg_metadata *other)
{
    if (other->metadata_log_count == 0 || ours->file_location == NULL) {
        return false;
    }
    const struct bg_metadata_log_entry *parent =
        &other->metadata_log[other->metadata_log_count - 1];
    const char *name = bg_location_name(parent->location);
    bool is_known = strcmp(name, bg_location_name(ours->file_location)) == 0;
    for (size_t i = 0; i < ours->metadata_log_count; i++) {
        is_known |= strcmp(name, bg_location_name(ours->metadata_log[i].location)) == 0;
    }
    int64_t known_since =
        ours->metadata_log_count > 0 ? ours->metadata_log[0].timestamp_ms : ours->last_updated_ms;
    return (!is_known && parent->timestamp_ms > known_since) ||
           has_left_hadoop(ours->file_location, other->file_location);
}

static bergy_status judge(const struct inquiry *inquiry, struct bg_str place, const char *location,
                          struct bg_str bytes, bergy_error *err)
{
    struct bg_metadata *other = NULL;
    bergy_status rc = bg_metadata_parse(bytes, location, &other, err);

    if (rc == BERGY_NO_MEMORY) {
        return rc;
    }
    if (rc == BERGY_OK ? !is_same_table(inquiry, place, other)
                       : !is_our_fragment(inquiry, place, bytes)) {
        rc = bg_fail(err, BERGY_INVALID,
                     "the folder also holds another table's metadata, %s, so nothing was deleted; "
                     "if that table is gone, delete its metadata files first",
                     location);
    } else if (rc == BERGY_OK && is_other_history(inquiry->ours, other)) {
        rc = bg_fail(err, BERGY_INVALID,
                     "%s shows commits to this table that its catalog does not know, so nothing "
                     "was deleted: is it registered under another name too?",
                     location);
    } else {
        rc = BERGY_OK;
    }
    bg_metadata_release(other);
    return rc;
}

static bergy_status look_at(void *context, size_t index, size_t worker, bergy_error *err)
{
    const struct inquiry *inquiry = context;
    struct bg_str place = bg_keyset_key(&inquiry->listed->places, index);
    struct bg_known_file *file = bg_file_set_at(inquiry->listed, index);
    struct bg_buf bytes = { 0 };
    bergy_status rc;

    if (!is_metadata_name(place) || bg_keyset_has(&inquiry->reached->places, place)) {
        return BERGY_OK;
    }
    BG_TRY(bg_stay_alive(&inquiry->sweep->runtime, worker, err));
    BG_TRY(bg_io_read_all(inquiry->sweep->rules.io, file->location, BG_MAX_METADATA_BYTES, &bytes,
                          err));
    BG_TRY(judge(inquiry, place, file->location, bg_buf_view(&bytes), err));
    file->role = BERGY_ROLE_METADATA;
done:
    bg_buf_dispose(&bytes);
    /* Writers delete their old and their failed metadata files at any time. */
    return rc == BERGY_NOT_FOUND ? BERGY_OK : rc;
}

bergy_status bg_folder_check_alone(const struct bg_sweep *sweep, struct bg_file_set *listed,
                                   const struct bg_file_set *reached, bergy_error *err)
{
    struct inquiry inquiry = {
        .sweep = sweep, .ours = sweep->table->state.metadata, .listed = listed, .reached = reached
    };
    struct bg_buf folder = { 0 };
    bergy_status rc;

    bg_metadata_append_folder(&folder, inquiry.ours);
    BG_TRY(bg_place_of(&sweep->rules, bg_buf_text(&folder), &inquiry.home, err));
    BG_TRY(bg_buf_status(&folder, err));
    BG_TRY(bg_parallel_for(listed->places.count, BG_MIN(sweep->runtime.threads, MAX_READERS),
                           look_at, &inquiry, err));
done:
    bg_buf_dispose(&folder);
    bg_buf_dispose(&inquiry.home);
    return rc;
}
