/*
 * Whether a branch has changed the rows that a patch is about. The head is compared with the base
 * directly, so a change that has since been undone is no conflict. The commits between the two are
 * read to name the one at fault.
 */
#include "table/history/patch.h"

#include <inttypes.h>

#include "scan/plan/history.h"

#define MAX_NAMED_COLUMNS 4
#define MAX_NAMED_BYTES 120

/* The head's commits that are not the source's ancestors, or picks of them, and may change rows. */
struct rivals {
    struct bg_buf snapshots; /* const struct bg_snapshot *, newest first. */
    bool is_complete;        /* False if expiry hides some. */
    bool reaches_base;       /* They are all that tells the head from the base, but for rewrites. */
};

static struct bg_str id_key(const int64_t *id)
{
    return bg_str_of(id, sizeof *id);
}

static bergy_status find_rivals(const struct bg_patch *patch, struct rivals *out, bergy_error *err)
{
    const struct bg_metadata *table = patch->edit->metadata;
    int64_t base_id = patch->base != NULL ? patch->base->id : BG_NO_SNAPSHOT;
    int64_t reached = patch->head != NULL ? patch->head->id : BG_NO_SNAPSHOT;
    struct bg_keyset shared = { 0 };
    bool has_picks = false;
    bergy_status rc;

    BG_TRY(bg_keyset_add(&shared, id_key(&base_id), NULL, err));
    for (const struct bg_snapshot *at = patch->base; at != NULL;
         at = bg_metadata_parent(table, at)) {
        BG_TRY(bg_keyset_add(&shared, id_key(&at->parent_id), NULL, err));
    }
    for (const struct bg_snapshot *at = patch->head;
         at != NULL && !bg_keyset_has(&shared, id_key(&reached));
         at = bg_metadata_parent(table, at)) {
        bool is_pick = patch->direction == BG_FORWARD &&
                       bg_keyset_has(&shared, id_key(&(int64_t){ bg_original_id(at) }));
        if (!is_pick && !bg_snapshot_did(at, "replace")) {
            bg_buf_append(&out->snapshots, (const void *)&at, sizeof at);
        }
        has_picks |= is_pick;
        reached = at->parent_id;
    }
    out->is_complete = reached == BG_NO_SNAPSHOT || bg_keyset_has(&shared, id_key(&reached));
    out->reaches_base = reached == base_id && !has_picks;
    BG_TRY(bg_buf_status(&out->snapshots, err));
done:
    bg_keyset_dispose(&shared);
    return rc;
}

/* How the rows that pass the filter differ between two snapshots. */
static bergy_status compare(const struct bg_patch *patch, const struct bg_snapshot *before,
                            const struct bg_snapshot *after, const struct bg_filter *filter,
                            struct bg_delta *out, bergy_error *err)
{
    const struct bg_edit *edit = patch->edit;
    struct bg_plan *scan = NULL;
    bergy_status rc;

    BG_TRY(bg_plan_new(edit->io, edit->metadata, &scan, err));
    scan->schema = patch->schema;
    scan->filter = filter;
    BG_TRY(bg_delta_find_files_between(out, scan, before, after, edit->runtime, err));
    BG_TRY(bg_delta_compare_deletes(out, edit->runtime, err));
    BG_TRY(bg_delta_cancel(&out->sides[BG_BEFORE], &out->sides[BG_AFTER], patch->values,
                           edit->runtime, err));
done:
    bg_plan_release(scan);
    return rc;
}

static void spell_row(const struct bg_patch *patch, const struct bg_column *batch,
                      struct bg_buf *text)
{
    size_t count = 0;
    for (size_t i = 0; i < patch->schema->entry_count && count < MAX_NAMED_COLUMNS; i++) {
        int32_t id = patch->schema->entries[i].field->id;
        const struct bg_column *column = bg_column_find(batch, id);
        if (column == NULL || !bg_type_is_primitive(column->type) ||
            bg_column_range_bytes(column, 0, 1) > MAX_NAMED_BYTES) {
            continue;
        }
        struct bg_value value = bg_column_value(column, 0);
        bg_buf_append_text(text, count++ > 0 ? ", " : ": ");
        bg_schema_format_name(text, patch->schema, id);
        bg_buf_append_text(text, value.is_null ? " = null" : " = ");
        if (!value.is_null) {
            bg_value_format(text, column->type, &value);
        }
    }
}

/* Spells the key of the first of the rows, or else its first few values. */
static bergy_status name_row(const struct bg_patch *patch, const struct bg_delta_side *rows,
                             struct bg_buf *text, bergy_error *err)
{
    struct bg_stream_options options = { .type = patch->key != NULL ? patch->key : patch->values,
                                         .runtime = patch->edit->runtime,
                                         .has_limit = true,
                                         .limit = 1 };
    struct bg_source *source = NULL;
    struct bg_column batch = { 0 };
    bergy_status rc;

    BG_TRY(bg_delta_read(rows, &options, NULL, &source, err));
    BG_TRY(bg_source_next(source, &batch, err));
    if (batch.length > 0) {
        spell_row(patch, &batch, text);
    }
    BG_TRY(bg_buf_status(text, err));
done:
    bg_column_dispose(&batch);
    bg_source_close(source);
    return rc;
}

/* The columns by which a row that was deleted, or inserted, is the same as one of the patch's. */
static const struct bg_type *identity(const struct bg_patch *patch, enum bg_side side)
{
    return side == BG_AFTER && patch->key != NULL ? patch->key : patch->values;
}

/* `rival` may be NULL, if no one commit was found to be at fault. */
static bergy_status refuse(const struct bg_patch *patch, const struct bg_snapshot *rival,
                           const struct bg_delta_side *rows, enum bg_side side, bergy_error *err)
{
    const char *deed = side == BG_BEFORE    ? "changed or deleted the same row"
                       : patch->key != NULL ? "written a row with the same key"
                                            : "inserted the same row";
    struct bg_buf row = { 0 };
    bergy_status rc;

    BG_TRY(name_row(patch, rows, &row, err));
    if (rival != NULL) {
        BG_TRY(bg_fail(err, BERGY_CONFLICT, "snapshot %" PRId64 " has since %s%.*s", rival->id,
                       deed, BG_STR_ARG(bg_buf_view(&row))));
    }
    BG_TRY(bg_fail(err, BERGY_CONFLICT, "branch '%s' %s%s%.*s", patch->edit->change.branch,
                   side == BG_BEFORE ? "lacks a row that it changes"
                                     : "already has a row that it inserts",
                   patch->direction == BG_FORWARD ? " (pick the snapshots before it first)" : "",
                   BG_STR_ARG(bg_buf_view(&row))));
done:
    bg_buf_dispose(&row);
    return rc;
}

/* Fails if the rival deleted, or inserted, one of the rows. */
static bergy_status accuse(const struct bg_patch *patch, const struct bg_snapshot *rival,
                           const struct bg_delta_side *rows, enum bg_side side, bergy_error *err)
{
    const struct bg_snapshot *parent = bg_metadata_parent(patch->edit->metadata, rival);
    struct bg_delta delta = { 0 };
    struct bg_delta_side common = { 0 };
    bergy_status rc;

    if (parent == NULL && rival->parent_id != BG_NO_SNAPSHOT) {
        return BERGY_OK;
    }
    BG_TRY(compare(patch, parent, rival, patch->scope, &delta, err));
    BG_TRY(bg_delta_find_common(rows->plan, delta.sides[side].plan, identity(patch, side),
                                patch->edit->runtime, &common, err));
    BG_TRY(bg_delta_has_rows(&common) ? refuse(patch, rival, &common, side, err) : BERGY_OK);
done:
    bg_delta_side_dispose(&common);
    bg_delta_dispose(&delta);
    return rc;
}

/* Always fails, and names the latest commit that deleted, or inserted, one of the rows. */
static bergy_status blame(const struct bg_patch *patch, const struct bg_delta_side *rows,
                          enum bg_side side, bergy_error *err)
{
    struct rivals rivals = { 0 };
    bergy_status rc;

    BG_TRY(find_rivals(patch, &rivals, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&rivals.snapshots, const struct bg_snapshot *); i++) {
        BG_TRY(accuse(patch, BG_BUF_ITEMS(&rivals.snapshots, const struct bg_snapshot *)[i], rows,
                      side, err));
    }
    BG_TRY(refuse(patch, NULL, rows, side, err));
done:
    bg_buf_dispose(&rivals.snapshots);
    return rc;
}

bergy_status bg_patch_blame_missing(struct bg_patch *patch, bergy_error *err)
{
    return blame(patch, patch->deletes, BG_BEFORE, err);
}

/*
 * The head may have lost no row that equals one to delete: of several equal rows it cannot be told
 * which was meant. And it may have gained no row that is the same as one to insert.
 */
static bergy_status check_drift(const struct bg_patch *patch, bergy_error *err)
{
    const struct bg_delta_side *own[BG_SIDE_COUNT] = { patch->deletes, patch->inserts };
    struct bg_delta drift = { 0 };
    struct bg_delta_side common = { 0 };
    bergy_status rc;

    BG_TRY(compare(patch, patch->base, patch->head, patch->scope, &drift, err));
    for (enum bg_side side = BG_BEFORE; side < BG_SIDE_COUNT; side++) {
        bg_delta_side_dispose(&common);
        BG_TRY(bg_delta_find_common(own[side]->plan, drift.sides[side].plan, identity(patch, side),
                                    patch->edit->runtime, &common, err));
        BG_TRY(bg_delta_has_rows(&common) ? blame(patch, &common, side, err) : BERGY_OK);
    }
done:
    bg_delta_side_dispose(&common);
    bg_delta_dispose(&drift);
    return rc;
}

/*
 * An upsert or a merge inserts a row because the table lacks its key. A snapshot does not record
 * that key, so without identifier fields any row that the branch has gained could have it.
 */
static bergy_status check_no_rival_inserts(const struct bg_patch *patch,
                                           const struct rivals *rivals, bergy_error *err)
{
    struct bg_delta delta = { 0 };
    bergy_status rc = BERGY_OK;

    if (!rivals->is_complete) {
        return bg_fail(err, BERGY_INVALID,
                       "snapshots of '%s' have expired, so it cannot be told whether they wrote "
                       "rows with the same keys",
                       patch->edit->change.branch);
    }
    for (size_t i = 0; i < BG_BUF_COUNT(&rivals->snapshots, const struct bg_snapshot *); i++) {
        const struct bg_snapshot *rival =
            BG_BUF_ITEMS(&rivals->snapshots, const struct bg_snapshot *)[i];
        bg_delta_dispose(&delta);
        BG_TRY(compare(patch, bg_metadata_parent(patch->edit->metadata, rival), rival,
                       &bg_filter_true, &delta, err));
        if (bg_delta_has_rows(&delta.sides[BG_AFTER])) {
            BG_TRY(bg_fail(err, BERGY_CONFLICT,
                           "snapshot %" PRId64 " has since written rows, and the table has no "
                           "identifier fields to tell whether they are the same ones",
                           rival->id));
        }
    }
done:
    bg_delta_dispose(&delta);
    return rc;
}

bergy_status bg_patch_check_conflicts(struct bg_patch *patch, bergy_error *err)
{
    bool inserts = bg_delta_has_rows(patch->inserts);
    struct rivals rivals = { 0 };
    bergy_status rc;

    if (!inserts && !bg_delta_has_rows(patch->deletes)) {
        return BERGY_OK;
    }
    BG_TRY(find_rivals(patch, &rivals, err));
    BG_TRY(rivals.snapshots.len > 0 || !rivals.reaches_base ? check_drift(patch, err) : BERGY_OK);
    if (inserts && patch->direction == BG_FORWARD && patch->key == NULL) {
        BG_TRY(check_no_rival_inserts(patch, &rivals, err));
    }
done:
    bg_buf_dispose(&rivals.snapshots);
    return rc;
}
