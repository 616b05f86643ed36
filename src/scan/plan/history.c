/* Following parents back from a snapshot. */
#include "scan/plan/history.h"

#include "scan/read/columns.h"
#include <inttypes.h>

#include "metadata/rewritten.h"

bergy_status bg_history_between(const struct bg_metadata *metadata, int64_t after_id,
                                const struct bg_snapshot *last, struct bg_arena *arena,
                                struct bg_history *out, bergy_error *err)
{
    int64_t reached = last != NULL ? last->id : BG_NO_SNAPSHOT;
    size_t count = 0;
    for (const struct bg_snapshot *at = last; at != NULL && reached != after_id;
         at = bg_metadata_parent(metadata, at)) {
        reached = at->parent_id;
        count++;
    }
    if (reached != after_id && reached != BG_NO_SNAPSHOT) {
        return bg_fail(err, BERGY_INVALID,
                       "the history cannot be traced back that far: snapshot %" PRId64
                       " has expired",
                       reached);
    }
    if (reached != after_id) {
        return bg_fail(err, BERGY_INVALID,
                       "snapshot %" PRId64 " is not an ancestor of the last one", after_id);
    }
    *out = (struct bg_history){ BG_ARENA_ARRAY(arena, const struct bg_snapshot *, count), count };
    if (out->snapshots == NULL) {
        return bg_no_memory(err);
    }
    for (; count > 0; last = bg_metadata_parent(metadata, last)) {
        out->snapshots[--count] = last;
    }
    return BERGY_OK;
}

bergy_status bg_history_check_fits(const struct bg_metadata *metadata, struct bg_history history,
                                   const bergy_schema *schema, bool appends_only, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = history.count; i > 0; i--) {
        const struct bg_snapshot *at = history.snapshots[i - 1];
        if (!appends_only || bg_snapshot_did(at, "append")) {
            BG_TRY(bg_check_snapshot_fits(metadata, schema, at, err));
            BG_TRY(bg_check_snapshot_fits(metadata, schema, bg_metadata_parent(metadata, at), err));
        }
    }
done:
    if (rc != BERGY_OK) {
        bg_error_append(err, ". Read up to that snapshot, and go on from the rewrite");
    }
    return rc;
}

/* Copies the record, so that a long history does not keep every list that it passes. */
static bergy_status keep_manifest(struct bg_manifest manifest, struct bg_arena *arena,
                                  struct bg_buf *kept, bergy_error *err)
{
    struct bg_partition_summary *summaries =
        bg_arena_copy(arena, manifest.summaries,
                      manifest.summaries != NULL ? manifest.summary_count * sizeof *summaries : 0);
    manifest.path = bg_arena_strdup(arena, manifest.path);
    manifest.key_metadata.data =
        bg_arena_copy(arena, manifest.key_metadata.data, manifest.key_metadata.len);
    bool copied = summaries != NULL && manifest.path != NULL && manifest.key_metadata.data != NULL;
    for (size_t i = 0; copied && manifest.summaries != NULL && i < manifest.summary_count; i++) {
        struct bg_partition_summary *summary = &summaries[i];
        summary->lower.data = bg_arena_copy(arena, summary->lower.data, summary->lower.len);
        summary->upper.data = bg_arena_copy(arena, summary->upper.data, summary->upper.len);
        copied = summary->lower.data != NULL && summary->upper.data != NULL;
    }
    manifest.summaries = manifest.summaries != NULL ? summaries : NULL;
    bg_buf_append(kept, &manifest, sizeof manifest);
    return copied ? BERGY_OK : bg_no_memory(err);
}

bergy_status bg_history_manifests(struct bg_history history, bergy_io *io,
                                  bool (*counts)(const struct bg_snapshot *snapshot),
                                  struct bg_arena *arena, struct bg_manifest_list *out,
                                  bergy_error *err)
{
    struct bg_arena scratch = { 0 };
    struct bg_buf kept = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < history.count; i++) {
        const struct bg_snapshot *snapshot = history.snapshots[i];
        struct bg_manifest_list list = { 0 };
        bg_arena_reset(&scratch);
        BG_TRY(counts == NULL || counts(snapshot)
                   ? bg_snapshot_manifests(snapshot, io, &scratch, &list, err)
                   : BERGY_OK);
        for (size_t m = 0; m < list.count; m++) {
            if (list.items[m].added_snapshot_id == snapshot->id) {
                BG_TRY(keep_manifest(list.items[m], arena, &kept, err));
            }
        }
    }
    out->count = BG_BUF_COUNT(&kept, struct bg_manifest);
    out->items = bg_arena_take(arena, &kept);
    BG_TRY(bg_allocated(out->items, err));
done:
    bg_buf_dispose(&kept);
    bg_arena_dispose(&scratch);
    return rc;
}

static bool could_be_null(const struct bg_metadata *metadata, const struct bg_schema_entry *entry)
{
    bool could = false;
    for (size_t i = 0; i < metadata->schema_count; i++) {
        could |= bg_schema_became_required(metadata->schemas[i], entry);
    }
    return could;
}

bergy_status bg_history_schema(const struct bg_metadata *metadata, const bergy_schema *schema,
                               struct bg_arena *arena, const bergy_schema **out, bergy_error *err)
{
    const struct bg_type *copy = NULL;

    *out = schema;
    for (const struct bg_schema_entry *entry = schema->entries;
         entry < schema->entries + schema->entry_count; entry++) {
        if (!could_be_null(metadata, entry)) {
            continue;
        }
        copy = copy != NULL ? copy : bg_type_copy(schema->type, NULL, arena);
        if (copy == NULL) {
            return bg_no_memory(err);
        }
        ((bergy_field *)bg_type_find(copy, entry->field->id, NULL))->required = false;
    }
    return copy != NULL ? bg_schema_new(schema->id, copy, NULL, 0, arena, out, err) : BERGY_OK;
}

bergy_status bg_history_bind(const struct bg_metadata *metadata, const bergy_schema *schema,
                             const bergy_expr *expr, bool ignore_case, struct bg_arena *arena,
                             const struct bg_filter **out, bergy_error *err)
{
    bergy_status rc =
        expr != NULL ? bg_history_schema(metadata, schema, arena, &schema, err) : BERGY_OK;
    return rc == BERGY_OK
               ? bg_table_filter_bind(metadata, schema, expr, ignore_case, arena, out, err)
               : rc;
}
