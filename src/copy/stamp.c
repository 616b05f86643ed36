/* Writing the stamp that ties a copy to its source, and checking it before the next copy. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/properties.h"
#include "copy/job.h"
#include "io/location.h"
#include "io/place.h"
#include "metadata/locate.h"

#define SOURCE BG_STAMP_PREFIX "source"
#define SOURCE_TIME BG_STAMP_PREFIX "source-updated-ms"
#define SOURCE_LOCATION BG_STAMP_PREFIX "source-location"
#define REF BG_STAMP_PREFIX "ref"

void bg_copy_derive_uuid(struct bg_buf *out, const char *one, const char *other)
{
    struct bg_buf seed = { 0 };
    uint8_t bytes[16];
    char text[BG_UUID_TEXT_SIZE];

    for (size_t half = 0; half < 2; half++) {
        bg_buf_printf(&seed, "%s\n%s\n", one, other);
        bg_store_u64(bytes + 8 * half, bg_xxh64(bg_buf_view(&seed)));
    }
    bg_uuid_format(bytes, text);
    bg_buf_append_text(out, text);
    bg_buf_dispose_into(&seed, out);
}

bergy_status bg_copy_stamp(struct bg_copy_job *job, const struct bg_metadata *copy,
                           bergy_properties *out, bergy_error *err)
{
    const bergy_property items[] = {
        { SOURCE, job->source_id },
        { SOURCE_LOCATION, job->source->metadata->location },
        { SOURCE_TIME,
          bg_arena_printf(&job->arena, "%" PRId64, job->source->metadata->last_updated_ms) },
        { BG_STAMP_DIGEST, bg_copy_digest(copy, &job->arena) },
        { REF, job->options.ref },
    };

    *out = (bergy_properties){ bg_arena_copy(&job->arena, items, sizeof items),
                               BG_COUNT(items) - (job->options.ref == NULL) };
    return bg_allocated(items[2].value != NULL && items[3].value != NULL ? out->items : NULL, err);
}

bool bg_copy_has_stamp(const struct bg_copy_job *job, bergy_properties stamp)
{
    return job->target.metadata != NULL &&
           strcmp(bg_property_text(job->target.metadata->properties, BG_STAMP_DIGEST, ""),
                  bg_property_text(stamp, BG_STAMP_DIGEST, "")) == 0;
}

/*
 * Whether the source's history has forked since it was copied, as when its folder was restored. It
 * keeps its UUID, but its metadata log then goes from before the copied version to after it,
 * without that version.
 */
static bool skips_version(const struct bg_metadata *source, int64_t version_ms)
{
    bool has_earlier = false;

    for (size_t i = 0; i <= source->metadata_log_count; i++) {
        int64_t time_ms = i < source->metadata_log_count ? source->metadata_log[i].timestamp_ms
                                                         : source->last_updated_ms;
        if (time_ms == version_ms) {
            return false;
        }
        has_earlier |= time_ms > 0 && time_ms < version_ms;
    }
    return has_earlier;
}

/*
 * A second test for a fork, for when the log is too short. The source has not reached the copy's
 * sequence numbers, or has given them to other snapshots.
 */
static bool numbers_otherwise(const struct bg_metadata *source, const struct bg_metadata *copy,
                              bool has_history)
{
    int64_t head = copy->snapshot != NULL ? copy->snapshot->sequence_number : 0;
    bool found = source->last_sequence_number < copy->last_sequence_number;

    for (size_t i = 0; i < source->snapshot_count && !found; i++) {
        int64_t number = source->snapshots[i].sequence_number;
        bool was_copied = has_history ? number <= copy->last_sequence_number : number == head;
        found =
            number > 0 && was_copied && bg_metadata_snapshot(copy, source->snapshots[i].id) == NULL;
    }
    return found;
}

static bergy_status check_same_source(const struct bg_copy_job *job, const char *name,
                                      bergy_error *err)
{
    bergy_properties stamp = job->target.metadata->properties;
    const char *ref = bg_property_text(stamp, REF, "");

    if (!bg_str_is_fold(bg_str_c(bg_property_text(stamp, SOURCE, "")), job->source_id)) {
        return bg_fail(err, BERGY_EXISTS,
                       "the destination already has a table '%s', which is no copy of this one: "
                       "copy to another name",
                       name);
    }
    if (strcmp(ref, job->options.ref != NULL ? job->options.ref : "") != 0) {
        return bg_fail(err, BERGY_INVALID, "'%s' is a copy of %s%s: ask for that, or another name",
                       name, ref[0] != '\0' ? "the ref " : "the whole history", ref);
    }
    return BERGY_OK;
}

static bool has_lain_in(const struct bg_metadata *table, const char *folder)
{
    bool found = false;
    for (size_t i = 0; i < table->metadata_log_count && table->move == NULL; i++) {
        found |= bg_location_under(table->metadata_log[i].location, folder) != NULL;
    }
    return found;
}

/*
 * A copied folder has its original's UUID. It is accepted as the source only once the original is
 * gone.
 */
static bergy_status check_same_folder(const struct bg_copy_job *job, const char *name,
                                      bergy_error *err)
{
    const struct bg_metadata *source = job->source->metadata;
    const char *folder =
        bg_property_text(job->target.metadata->properties, SOURCE_LOCATION, source->location);
    bergy_io *io = bg_io_without_move(job->source->io);
    struct bg_buf file = { 0 };
    struct bg_metadata *there = NULL;
    bool is_same = false;
    bergy_status rc;

    BG_TRY(bg_same_place(io, folder, source->location, &is_same, err));
    rc = is_same || has_lain_in(source, folder) ? BERGY_NOT_FOUND
                                                : bg_metadata_locate(io, folder, &file, err);
    rc = rc == BERGY_OK ? bg_metadata_read(io, bg_buf_text(&file), &there, err) : rc;
    bool is_stranger = there != NULL && there->uuid != NULL &&
                       !bg_str_is_fold(bg_str_c(there->uuid), job->source_id);
    if ((rc == BERGY_OK && !is_stranger) || rc == BERGY_INVALID) {
        BG_TRY(bg_fail(
            err, BERGY_INVALID,
            "'%s' is a copy of the table at %s, and this is the one at %s: copy to another name",
            name, folder, source->location));
    }
    rc = rc == BERGY_NOT_FOUND || rc == BERGY_UNSUPPORTED || rc == BERGY_DENIED ? BERGY_OK : rc;
done:
    bg_metadata_release(there);
    bg_buf_dispose(&file);
    return rc;
}

static bergy_status check_not_ahead(const struct bg_copy_job *job, const char *name,
                                    bergy_error *err)
{
    const struct bg_metadata *source = job->source->metadata;
    const struct bg_metadata *copy = job->target.metadata;
    const char *time = bg_property_text(copy->properties, SOURCE_TIME, "");
    int64_t copied_ms = 0;

    if ((bg_parse_int(bg_str_c(time), &copied_ms) && skips_version(source, copied_ms)) ||
        numbers_otherwise(source, copy, job->options.ref == NULL)) {
        return bg_fail(err, BERGY_INVALID,
                       "'%s' holds commits that this version of the table never had, and would "
                       "lose them: copy to another name",
                       name);
    }
    return BERGY_OK;
}

bergy_status bg_copy_check_stamp(const struct bg_copy_job *job, bergy_error *err)
{
    const struct bg_metadata *copy = job->target.metadata;
    struct bg_arena arena = { 0 };
    const char *name = bg_arena_strdup(&arena, bg_identifier_label(job->name).text);
    const char *found = bg_copy_digest(copy, &arena);
    bergy_status rc;

    BG_TRY(bg_allocated(name != NULL ? found : NULL, err));
    BG_TRY(check_same_source(job, name, err));
    if (strcmp(found, bg_property_text(copy->properties, BG_STAMP_DIGEST, "")) != 0) {
        BG_TRY(
            bg_fail(err, BERGY_INVALID,
                    "'%s' has commits of its own, which copying again would undo: copy to another "
                    "name",
                    name));
    }
    BG_TRY(check_not_ahead(job, name, err));
    BG_TRY(check_same_folder(job, name, err));
done:
    bg_arena_dispose(&arena);
    return rc;
}
