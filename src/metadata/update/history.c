/* The updates that concern snapshots, refs and statistics, and the two logs that follow them. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/properties.h"
#include "metadata/old_versions.h"
#include "metadata/update/draft.h"

#define DEFAULT_PREVIOUS_VERSIONS 100
/* After a smaller expiry, the logged files are hardly larger than those that will replace them. */
#define MIN_EXPIRED_TO_CUT_LOG 20

static bergy_status check_snapshot_fields(const struct bg_metadata *m,
                                          const struct bg_snapshot *snapshot, bergy_error *err)
{
    const char *fault = NULL;

    if (bg_metadata_snapshot(m, snapshot->id) != NULL) {
        fault = "is already in the table";
    } else if (!bg_format_has(m->format_version, BG_SEQUENCE_NUMBERS) &&
               snapshot->sequence_number != 0) {
        fault = "has a sequence number, which format 1 does not";
    } else if (bg_format_has(m->format_version, BG_FULL_METADATA) &&
               snapshot->manifest_list == NULL) {
        fault = "has no manifest-list";
    } else if (bg_format_has(m->format_version, BG_FULL_METADATA) && snapshot->operation == NULL) {
        fault = "has no operation in its summary";
    } else if (bg_format_has(m->format_version, BG_ROW_LINEAGE) &&
               (snapshot->first_row_id < 0 || snapshot->added_rows < 0)) {
        fault = "lacks first-row-id or added-rows, which format 3 needs";
    } else if (snapshot->first_row_id + snapshot->added_rows > BG_MAX_COUNTER) {
        fault = "has row ids that are out of range";
    }
    if (fault != NULL) {
        return bg_fail(err, BERGY_INVALID, "snapshot %" PRId64 " %s", snapshot->id, fault);
    }
    return BERGY_OK;
}

/*
 * Sequence numbers and row ids are table-wide, so a commit to any branch may have taken this
 * snapshot's.
 */
static bergy_status check_snapshot_order(const struct bg_metadata *m,
                                         const struct bg_update *update, bergy_error *err)
{
    const struct bg_snapshot *snapshot = update->snapshot;
    bool may_be_late = update->root_may_be_late && snapshot->parent_id == BG_NO_SNAPSHOT &&
                       snapshot->sequence_number > 0;

    if (bg_format_has(m->format_version, BG_SEQUENCE_NUMBERS) && !may_be_late &&
        snapshot->sequence_number <= m->last_sequence_number) {
        return bg_fail(err, BERGY_CONFLICT,
                       "the new snapshot has sequence number %" PRId64
                       ", and the table has already reached %" PRId64,
                       snapshot->sequence_number, m->last_sequence_number);
    }
    if (bg_format_has(m->format_version, BG_ROW_LINEAGE) &&
        snapshot->first_row_id < m->next_row_id) {
        return bg_fail(err, BERGY_CONFLICT,
                       "the new snapshot's row ids start at %" PRId64
                       ", and the table has already reached %" PRId64,
                       snapshot->first_row_id, m->next_row_id);
    }
    return BERGY_OK;
}

bergy_status bg_apply_add_snapshot(struct bg_draft *draft, const struct bg_update *update,
                                   bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    struct bg_snapshot snapshot = *update->snapshot;
    bergy_status rc;

    /*
     * Conflicts are checked first. A snapshot that an upgrade has overtaken is then made again, and
     * not refused as invalid.
     */
    if (bg_metadata_snapshot(m, snapshot.id) == NULL) {
        BG_TRY(check_snapshot_order(m, update, err));
    }
    BG_TRY(check_snapshot_fields(m, &snapshot, err));
    if (bg_format_has(m->format_version, BG_SEQUENCE_NUMBERS)) {
        m->last_sequence_number = BG_MAX(m->last_sequence_number, snapshot.sequence_number);
    }
    if (bg_format_has(m->format_version, BG_ROW_LINEAGE)) {
        m->next_row_id = snapshot.first_row_id + snapshot.added_rows;
    }
    m->snapshots[m->snapshot_count++] = snapshot;
    draft->changed = true;
    BG_TRY(bg_metadata_index_snapshots(m, err));
done:
    return rc;
}

bergy_status bg_apply_remove_snapshots(struct bg_draft *draft, const struct bg_update *update,
                                       bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < update->ids.count; i++) {
        int64_t id = update->ids.items[i];
        if (bg_metadata_snapshot(draft->next, id) != NULL) {
            BG_TRY(bg_keyset_add(&draft->removed_snapshots, bg_str_of(&id, sizeof id), NULL, err));
            draft->changed = true;
        }
    }
done:
    return rc;
}

static bool same_ref(const struct bg_snapshot_ref *a, const struct bg_snapshot_ref *b)
{
    return a->snapshot_id == b->snapshot_id && a->is_tag == b->is_tag &&
           a->min_snapshots_to_keep == b->min_snapshots_to_keep &&
           a->max_snapshot_age_ms == b->max_snapshot_age_ms &&
           a->max_ref_age_ms == b->max_ref_age_ms;
}

static bergy_status check_ref(const struct bg_metadata *m, const struct bg_snapshot_ref *ref,
                              bergy_error *err)
{
    if (ref->name[0] == '\0') {
        return bg_fail(err, BERGY_INVALID, "a branch or tag needs a name");
    }
    if (ref->is_tag && (ref->min_snapshots_to_keep != 0 || ref->max_snapshot_age_ms != 0)) {
        return bg_fail(err, BERGY_INVALID,
                       "'%s' is a tag, and only a branch keeps snapshots by count or age",
                       ref->name);
    }
    if (bg_metadata_snapshot(m, ref->snapshot_id) == NULL) {
        return bg_fail(err, BERGY_INVALID, "cannot set '%s': the table has no snapshot %" PRId64,
                       ref->name, ref->snapshot_id);
    }
    return BERGY_OK;
}

bergy_status bg_apply_set_ref(struct bg_draft *draft, const struct bg_update *update,
                              bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    struct bg_snapshot_ref ref = *update->ref;
    bergy_status rc;

    BG_TRY(check_ref(m, &ref, err));
    const struct bg_snapshot_ref *old = bg_metadata_ref(m, ref.name);
    if (old == NULL) {
        m->refs[m->ref_count++] = ref;
        draft->changed = true;
    } else if (!same_ref(old, &ref)) {
        ref.json = old->json;
        m->refs[old - m->refs] = ref;
        draft->changed = true;
    }
done:
    return rc;
}

bergy_status bg_apply_remove_ref(struct bg_draft *draft, const struct bg_update *update,
                                 bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    const struct bg_snapshot_ref *ref = bg_metadata_ref(m, update->text);

    (void)err;
    if (ref != NULL) {
        size_t index = (size_t)(ref - m->refs);
        m->ref_count--;
        memmove(&m->refs[index], &m->refs[index + 1], (m->ref_count - index) * sizeof *ref);
        draft->changed = true;
    }
    return BERGY_OK;
}

static bool is_removed(const struct bg_draft *draft, int64_t snapshot_id)
{
    return bg_keyset_has(&draft->removed_snapshots, bg_str_of(&snapshot_id, sizeof snapshot_id));
}

/* Drops the files of that snapshot, and of those that are being removed. */
static void drop_statistics(struct bg_draft *draft, int64_t snapshot_id,
                            struct bg_statistics_file *files, size_t *count)
{
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        if (files[i].snapshot_id != snapshot_id && !is_removed(draft, files[i].snapshot_id)) {
            files[kept++] = files[i];
        }
    }
    draft->changed = draft->changed || kept < *count;
    *count = kept;
}

bergy_status bg_apply_set_statistics(struct bg_draft *draft, const struct bg_update *update,
                                     bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    bool of_table = update->action == BG_SET_STATISTICS;
    struct bg_statistics_file *files = of_table ? m->statistics : m->partition_statistics;
    size_t *count = of_table ? &m->statistics_count : &m->partition_statistics_count;

    (void)err;
    drop_statistics(draft, update->statistics->snapshot_id, files, count);
    files[(*count)++] = *update->statistics;
    draft->changed = true;
    return BERGY_OK;
}

bergy_status bg_apply_remove_statistics(struct bg_draft *draft, const struct bg_update *update,
                                        bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    bool of_table = update->action == BG_REMOVE_STATISTICS;

    (void)err;
    drop_statistics(draft, update->id, of_table ? m->statistics : m->partition_statistics,
                    of_table ? &m->statistics_count : &m->partition_statistics_count);
    return BERGY_OK;
}

/* Times never go back, whatever the clock says: the Java library refuses logs that do. */
static void log_new_head(struct bg_draft *draft)
{
    struct bg_metadata *m = draft->next;
    const struct bg_metadata *base = draft->base;
    const struct bg_snapshot_ref *head = bg_metadata_ref(m, BG_MAIN_BRANCH);

    if (head == NULL ||
        (base != NULL && base->snapshot != NULL && base->snapshot->id == head->snapshot_id)) {
        return;
    }
    int64_t time_ms = m->last_updated_ms;
    if (base == NULL || bg_metadata_snapshot(base, head->snapshot_id) == NULL) {
        time_ms = bg_metadata_snapshot(m, head->snapshot_id)->timestamp_ms;
    }
    if (m->snapshot_log_count > 0) {
        time_ms = BG_MAX(time_ms, m->snapshot_log[m->snapshot_log_count - 1].timestamp_ms);
    }
    m->snapshot_log[m->snapshot_log_count++] =
        (struct bg_snapshot_log_entry){ .timestamp_ms = time_ms, .snapshot_id = head->snapshot_id };
    m->last_updated_ms = BG_MAX(m->last_updated_ms, time_ms);
}

/*
 * Drops the log up to its last gap. Otherwise a read at a time in the gap would silently get an
 * older snapshot.
 */
static void cut_log_at_last_gap(struct bg_metadata *m)
{
    size_t start = m->snapshot_log_count;
    while (start > 0 && bg_metadata_snapshot(m, m->snapshot_log[start - 1].snapshot_id) != NULL) {
        start--;
    }
    m->snapshot_log += start;
    m->snapshot_log_count -= start;
}

static bergy_status remove_snapshots(struct bg_draft *draft, bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    size_t kept = 0;
    bergy_status rc;

    /*
     * No requirement can forbid new refs, so this check is what protects a tag that was made during
     * an expiry.
     */
    for (size_t i = 0; i < m->ref_count; i++) {
        if (is_removed(draft, m->refs[i].snapshot_id)) {
            return bg_fail(err, BERGY_CONFLICT,
                           "cannot remove snapshot %" PRId64 ", because '%s' is at it",
                           m->refs[i].snapshot_id, m->refs[i].name);
        }
    }
    for (size_t i = 0; i < m->snapshot_count; i++) {
        if (!is_removed(draft, m->snapshots[i].id)) {
            m->snapshots[kept++] = m->snapshots[i];
        }
    }
    m->snapshot_count = kept;
    bg_keyset_dispose(&m->snapshot_ids);
    BG_TRY(bg_metadata_index_snapshots(m, err));
    m->commit.has_removed_snapshots = true;
    drop_statistics(draft, BG_NO_SNAPSHOT, m->statistics, &m->statistics_count);
    drop_statistics(draft, BG_NO_SNAPSHOT, m->partition_statistics, &m->partition_statistics_count);
done:
    return rc;
}

static bergy_status log_previous_file(struct bg_draft *draft, bergy_error *err)
{
    struct bg_metadata *m = draft->next;
    const struct bg_metadata *base = draft->base;
    int64_t max = DEFAULT_PREVIOUS_VERSIONS;
    bergy_status rc = bg_property_int(m->properties, "write.metadata.previous-versions-max", 0,
                                      INT32_MAX, &max, err);

    if (rc != BERGY_OK || base == NULL || base->file_location == NULL) {
        return rc;
    }
    m->metadata_log[m->metadata_log_count++] =
        (struct bg_metadata_log_entry){ base->last_updated_ms, base->file_location, NULL };
    size_t kept = BG_MIN(m->metadata_log_count, (size_t)BG_MAX(max, 1));
    m->metadata_log += m->metadata_log_count - kept;
    m->metadata_log_count = kept;
    return BERGY_OK;
}

/*
 * Drops the metadata files from before the oldest snapshot that can still be read by time, so that
 * they are pruned. The last entry stays: it tells which file a commit has followed.
 */
static void cut_metadata_log(struct bg_metadata *m)
{
    int64_t since_ms = m->snapshot_log_count > 0 ? m->snapshot_log[0].timestamp_ms : 0;

    while (m->metadata_log_count > 1 && m->metadata_log[0].timestamp_ms < since_ms) {
        m->metadata_log++;
        m->metadata_log_count--;
    }
}

bergy_status bg_draft_finish_history(struct bg_draft *draft, bergy_error *err)
{
    int64_t now_ms = bg_now_ms();
    bergy_status rc;

    draft->next->last_updated_ms = BG_MAX(draft->next->last_updated_ms, now_ms);
    log_new_head(draft);
    if (draft->removed_snapshots.count > 0) {
        BG_TRY(remove_snapshots(draft, err));
    }
    if (draft->next->commit.has_removed_snapshots) {
        cut_log_at_last_gap(draft->next);
    }
    BG_TRY(log_previous_file(draft, err));
    if (draft->base != NULL && draft->next->commit.has_removed_snapshots &&
        draft->base->snapshot_count >= draft->next->snapshot_count + MIN_EXPIRED_TO_CUT_LOG &&
        bg_expiry_prunes(draft->next)) {
        cut_metadata_log(draft->next);
    }
done:
    return rc;
}
