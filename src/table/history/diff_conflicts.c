/*
 * Whether a branch has changed the rows that a diff is about. The head is compared with the base
 * directly, so a change that has since been undone is no conflict. The commits between the two are
 * read to name the one at fault.
 */
#include "table/history/diff.h"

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

static bergy_status find_rivals(const struct bg_diff *diff, struct rivals *out, bergy_error *err)
{
    const struct bg_metadata *table = diff->edit->metadata;
    int64_t base_id = diff->base != NULL ? diff->base->id : BG_NO_SNAPSHOT;
    int64_t reached = diff->head != NULL ? diff->head->id : BG_NO_SNAPSHOT;
    struct bg_keyset shared = { 0 };
    bool has_picks = false;
    bergy_status rc;

    BG_TRY(bg_keyset_add(&shared, id_key(&base_id), NULL, err));
    for (const struct bg_snapshot *at = diff->base; at != NULL;
         at = bg_metadata_parent(table, at)) {
        BG_TRY(bg_keyset_add(&shared, id_key(&at->parent_id), NULL, err));
    }
    for (const struct bg_snapshot *at = diff->head;
         at != NULL && !bg_keyset_has(&shared, id_key(&reached));
         at = bg_metadata_parent(table, at)) {
        bool is_pick = diff->direction == BG_FORWARD &&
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
static bergy_status compare(const struct bg_diff *diff, const struct bg_snapshot *before,
                            const struct bg_snapshot *after, const struct bg_filter *filter,
                            struct bg_delta *out, bergy_error *err)
{
    const struct bg_edit *edit = diff->edit;
    struct bg_plan *scan = NULL;
    bergy_status rc;

    BG_TRY(bg_plan_new(edit->io, edit->metadata, &scan, err));
    scan->schema = diff->schema;
    scan->filter = filter;
    BG_TRY(bg_delta_find_files_between(out, scan, before, after, edit->runtime, err));
    BG_TRY(bg_delta_compare_deletes(out, edit->runtime, err));
    BG_TRY(bg_delta_cancel(&out->sides[BG_BEFORE], &out->sides[BG_AFTER], diff->values,
                           edit->runtime, err));
done:
    bg_plan_release(scan);
    return rc;
}

static void spell_row(const struct bg_diff *diff, const struct bg_column *batch,
                      struct bg_buf *text)
{
    size_t count = 0;
    for (size_t i = 0; i < diff->schema->entry_count && count < MAX_NAMED_COLUMNS; i++) {
        int32_t id = diff->schema->entries[i].field->id;
        const struct bg_column *column = bg_column_find(batch, id);
        if (column == NULL || !bg_type_is_primitive(column->type) ||
            bg_column_range_bytes(column, 0, 1) > MAX_NAMED_BYTES) {
            continue;
        }
        struct bg_value value = bg_column_value(column, 0);
        bg_buf_append_text(text, count++ > 0 ? ", " : ": ");
        bg_schema_format_name(text, diff->schema, id);
        bg_buf_append_text(text, value.is_null ? " = null" : " = ");
        if (!value.is_null) {
            bg_value_format(text, column->type, &value);
        }
    }
}

/* Spells the key of the first of the rows, or else its first few values. */
static bergy_status name_row(const struct bg_diff *diff, const struct bg_delta_side *rows,
                             struct bg_buf *text, bergy_error *err)
{
    struct bg_stream_options options = { .type = diff->key != NULL ? diff->key : diff->values,
                                         .runtime = diff->edit->runtime,
                                         .has_limit = true,
                                         .limit = 1 };
    struct bg_source *source = NULL;
    struct bg_column batch = { 0 };
    bergy_status rc;

    BG_TRY(bg_delta_read(rows, &options, NULL, &source, err));
    BG_TRY(bg_source_next(source, &batch, err));
    if (batch.length > 0) {
        spell_row(diff, &batch, text);
    }
    BG_TRY(bg_buf_status(text, err));
done:
    bg_column_dispose(&batch);
    bg_source_close(source);
    return rc;
}

/* The columns by which a row that was deleted, or inserted, is the same as one of the diff's. */
static const struct bg_type *identity(const struct bg_diff *diff, enum bg_side side)
{
    return side == BG_AFTER && diff->key != NULL ? diff->key : diff->values;
}

/* `rival` may be NULL, if no one commit was found to be at fault. */
static bergy_status refuse(const struct bg_diff *diff, const struct bg_snapshot *rival,
                           const struct bg_delta_side *rows, enum bg_side side, bergy_error *err)
{
    const char *deed = side == BG_BEFORE   ? "changed or deleted the same row"
                       : diff->key != NULL ? "written a row with the same key"
                                           : "inserted the same row";
    struct bg_buf row = { 0 };
    bergy_status rc;

    BG_TRY(name_row(diff, rows, &row, err));
    if (rival != NULL) {
        BG_TRY(bg_fail(err, BERGY_CONFLICT, "snapshot %" PRId64 " has since %s%.*s", rival->id,
                       deed, BG_STR_ARG(bg_buf_view(&row))));
    }
    BG_TRY(bg_fail(err, BERGY_CONFLICT, "branch '%s' %s%s%.*s", diff->edit->change.branch,
                   side == BG_BEFORE ? "lacks a row that it changes"
                                     : "already has a row that it inserts",
                   diff->direction == BG_FORWARD ? " (pick the snapshots before it first)" : "",
                   BG_STR_ARG(bg_buf_view(&row))));
done:
    bg_buf_dispose(&row);
    return rc;
}

/* Fails if the rival deleted, or inserted, one of the rows. */
static bergy_status accuse(const struct bg_diff *diff, const struct bg_snapshot *rival,
                           const struct bg_delta_side *rows, enum bg_side side, bergy_error *err)
{
    const struct bg_snapshot *parent = bg_metadata_parent(diff->edit->metadata, rival);
    struct bg_delta delta = { 0 };
    struct bg_delta_side common = { 0 };
    bergy_status rc;

    if (parent == NULL && rival->parent_id != BG_NO_SNAPSHOT) {
        return BERGY_OK;
    }
    BG_TRY(compare(diff, parent, rival, diff->scope, &delta, err));
    BG_TRY(bg_delta_find_common(rows->plan, delta.sides[side].plan, identity(diff, side),
                                diff->edit->runtime, &common, err));
    BG_TRY(bg_delta_has_rows(&common) ? refuse(diff, rival, &common, side, err) : BERGY_OK);
done:
    bg_delta_side_dispose(&common);
    bg_delta_dispose(&delta);
    return rc;
}

/* Always fails, and names the latest commit that deleted, or inserted, one of the rows. */
static bergy_status blame(const struct bg_diff *diff, const struct bg_delta_side *rows,
                          enum bg_side side, bergy_error *err)
{
    struct rivals rivals = { 0 };
    bergy_status rc;

    BG_TRY(find_rivals(diff, &rivals, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&rivals.snapshots, const struct bg_snapshot *); i++) {
        BG_TRY(accuse(diff, BG_BUF_ITEMS(&rivals.snapshots, const struct bg_snapshot *)[i], rows,
                      side, err));
    }
    BG_TRY(refuse(diff, NULL, rows, side, err));
done:
    bg_buf_dispose(&rivals.snapshots);
    return rc;
}

bergy_status bg_diff_blame_missing(struct bg_diff *diff, bergy_error *err)
{
    return blame(diff, diff->deletes, BG_BEFORE, err);
}

/*
 * The head may have lost no row that equals one to delete: of several equal rows it cannot be told
 * which was meant. And it may have gained no row that is the same as one to insert.
 */
static bergy_status check_drift(const struct bg_diff *diff, bergy_error *err)
{
    const struct bg_delta_side *own[BG_SIDE_COUNT] = { diff->deletes, diff->inserts };
    struct bg_delta drift = { 0 };
    struct bg_delta_side common = { 0 };
    bergy_status rc;

    BG_TRY(compare(diff, diff->base, diff->head, diff->scope, &drift, err));
    for (enum bg_side side = BG_BEFORE; side < BG_SIDE_COUNT; side++) {
        bg_delta_side_dispose(&common);
        BG_TRY(bg_delta_find_common(own[side]->plan, drift.sides[side].plan, identity(diff, side),
                                    diff->edit->runtime, &common, err));
        BG_TRY(bg_delta_has_rows(&common) ? blame(diff, &common, side, err) : BERGY_OK);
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
static bergy_status check_no_rival_inserts(const struct bg_diff *diff, const struct rivals *rivals,
                                           bergy_error *err)
{
    struct bg_delta delta = { 0 };
    bergy_status rc = BERGY_OK;

    if (!rivals->is_complete) {
        return bg_fail(err, BERGY_INVALID,
                       "snapshots of '%s' have expired, so it cannot be told whether they wrote "
                       "rows with the same keys",
                       diff->edit->change.branch);
    }
    for (size_t i = 0; i < BG_BUF_COUNT(&rivals->snapshots, const struct bg_snapshot *); i++) {
        const struct bg_snapshot *rival =
            BG_BUF_ITEMS(&rivals->snapshots, const struct bg_snapshot *)[i];
        bg_delta_dispose(&delta);
        BG_TRY(compare(diff, bg_metadata_parent(diff->edit->metadata, rival), rival,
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

bergy_status bg_diff_check_conflicts(struct bg_diff *diff, bergy_error *err)
{
    bool inserts = bg_delta_has_rows(diff->inserts);
    struct rivals rivals = { 0 };
    bergy_status rc;

    if (!inserts && !bg_delta_has_rows(diff->deletes)) {
        return BERGY_OK;
    }
    BG_TRY(find_rivals(diff, &rivals, err));
    BG_TRY(rivals.snapshots.len > 0 || !rivals.reaches_base ? check_drift(diff, err) : BERGY_OK);
    if (inserts && diff->direction == BG_FORWARD && diff->key == NULL) {
        BG_TRY(check_no_rival_inserts(diff, &rivals, err));
    }
done:
    bg_buf_dispose(&rivals.snapshots);
    return rc;
}
