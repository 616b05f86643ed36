/* The change feed as a source: one snapshot at a time, its deleted rows and then its inserted. */
#include "scan/changes/changes.h"

#include "base/alloc.h"
#include "column/build.h"
#include "scan/changes/stretch.h"
#include "scan/read/columns.h"

static const struct {
    int32_t id;
    const char *name;
    bergy_kind kind;
} change_columns[] = {
    { BG_ID_CHANGE_TYPE, "_change_type", BERGY_KIND_STRING },
    { BG_ID_CHANGE_ORDINAL, "_change_ordinal", BERGY_KIND_INT },
    { BG_ID_COMMIT_SNAPSHOT_ID, "_commit_snapshot_id", BERGY_KIND_LONG },
};

struct feed {
    struct bg_source source;
    struct bg_arena arena;
    struct bg_plan *plan;
    bergy_runtime runtime;
    struct bg_stream_options options; /* Its limit is what is left. */
    const struct bg_type *compared;
    struct bg_history history;
    size_t next_snapshot;
    struct bg_stretch *stretch; /* May be NULL. */
    size_t stretch_end;         /* The snapshots before it need no new look for one. */
    int64_t ordinal;
    struct bg_delta delta;
    enum bg_side side;
    struct bg_source *rows; /* Of that side; NULL before the first. */
};

bool bg_is_change_column(const char *name, bool ignore_case)
{
    bool found = false;
    for (size_t i = 0; i < BG_COUNT(change_columns); i++) {
        found |= (ignore_case ? bg_str_is_fold : bg_str_is)(bg_str_c(name), change_columns[i].name);
    }
    return found;
}

static bergy_status find_delta(struct feed *feed, size_t index, bergy_error *err)
{
    struct bg_history rest = { feed->history.snapshots + index, feed->history.count - index };
    size_t count = 0;
    bergy_status rc;

    if (index >= feed->stretch_end) {
        bg_stretch_free(feed->stretch);
        BG_TRY(bg_stretch_open(feed->plan, rest, &feed->runtime, &feed->stretch, &count, err));
        feed->stretch_end = index + count;
    }
    if (feed->stretch != NULL) {
        return bg_stretch_delta(feed->stretch, rest.snapshots[0], &feed->delta, err);
    }
    BG_TRY(bg_delta_find_files(&feed->delta, feed->plan, rest.snapshots[0], &feed->runtime, err));
    BG_TRY(bg_delta_compare_deletes(&feed->delta, &feed->runtime, err));
done:
    return rc;
}

/* Moves on to the next side, or leaves `rows` NULL at the end. */
static bergy_status open_next_side(struct feed *feed, bergy_error *err)
{
    struct bg_delta *delta = &feed->delta;
    bergy_status rc;

    feed->side = feed->rows != NULL && feed->side == BG_BEFORE ? BG_AFTER : BG_BEFORE;
    bg_source_close(feed->rows);
    feed->rows = NULL;
    if (feed->side == BG_BEFORE) {
        const struct bg_snapshot *snapshot = NULL;
        bg_delta_dispose(delta);
        do {
            if (feed->next_snapshot == feed->history.count) {
                return BERGY_OK;
            }
            snapshot = feed->history.snapshots[feed->next_snapshot++];
        } while (bg_snapshot_did(snapshot, "replace"));
        feed->ordinal++;
        BG_TRY(find_delta(feed, feed->next_snapshot - 1, err));
        BG_TRY(bg_delta_cancel(&delta->sides[BG_BEFORE], &delta->sides[BG_AFTER], feed->compared,
                               &feed->runtime, err));
    }
    BG_TRY(bg_delta_read(&delta->sides[feed->side], &feed->options, NULL, &feed->rows, err));
done:
    return rc;
}

static bergy_status label(const struct feed *feed, struct bg_column *rows, struct bg_column *out,
                          bergy_error *err)
{
    const struct bg_value values[] = {
        { .s = bg_str_c(feed->side == BG_BEFORE ? "DELETE" : "INSERT") },
        { .i = feed->ordinal },
        { .i = feed->history.snapshots[feed->next_snapshot - 1]->id },
    };
    bergy_status rc;

    BG_TRY(bg_column_init(out, feed->source.type, err));
    for (size_t i = 0; i < BG_COUNT(values); i++) {
        BG_TRY(bg_column_append_repeated(&out->children[rows->child_count + i], &values[i],
                                         rows->length, err));
    }
    for (size_t i = 0; i < rows->child_count; i++) {
        bg_column_dispose(&out->children[i]);
        out->children[i] = bg_column_move(&rows->children[i]);
    }
    out->length = rows->length;
done:
    return rc;
}

static bergy_status feed_next(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    struct feed *feed = (struct feed *)source;
    struct bg_column rows = { 0 };
    bergy_status rc = BERGY_OK;

    while (feed->options.limit > 0) {
        BG_TRY(feed->rows != NULL ? bg_source_next(feed->rows, &rows, err) : BERGY_OK);
        if (rows.length > 0) {
            BG_TRY(label(feed, &rows, batch, err));
            feed->options.limit -= batch->length;
            source->progress.rows += batch->length;
            break;
        }
        BG_TRY(open_next_side(feed, err));
        feed->options.limit = feed->rows != NULL ? feed->options.limit : 0;
    }
done:
    if (rc != BERGY_OK) {
        bg_column_dispose(batch);
        feed->options.limit = 0;
    }
    bg_column_dispose(&rows);
    return rc;
}

static void feed_close(struct bg_source *source)
{
    struct feed *feed = (struct feed *)source;
    bg_source_close(feed->rows);
    bg_delta_dispose(&feed->delta);
    bg_stretch_free(feed->stretch);
    bg_arena_dispose(&feed->arena);
    bg_plan_release(feed->plan);
    bg_free(feed);
}

static bergy_status choose_types(struct feed *feed, bergy_error *err)
{
    const struct bg_type *chosen = feed->options.type;
    size_t count = chosen->field_count;
    bergy_field *fields =
        BG_ARENA_ARRAY(&feed->arena, bergy_field, count + BG_COUNT(change_columns));
    bergy_status rc;

    BG_TRY(bg_allocated(fields, err));
    for (size_t i = 0; i < count; i++) {
        fields[i] = chosen->fields[i];
        if (bg_is_change_column(fields[i].name, false)) {
            return bg_fail(err, BERGY_INVALID,
                           "the table has its own column '%s': select the others", fields[i].name);
        }
    }
    for (size_t i = 0; i < BG_COUNT(change_columns); i++) {
        fields[count++] = (bergy_field){ .id = change_columns[i].id,
                                         .required = true,
                                         .name = change_columns[i].name,
                                         .type = bg_type_of(change_columns[i].kind) };
    }
    feed->source.type = bg_type_nested(&feed->arena, BERGY_KIND_STRUCT, fields, count);
    BG_TRY(bg_allocated(feed->source.type, err));
    /*
     * If the caller reads row ids they are compared too, so that an equal row with a new id is
     * reported.
     */
    feed->compared =
        bg_struct_with_metadata(feed->plan->schema->type, &(int32_t){ BG_ID_ROW_ID },
                                bg_type_child_by_id(chosen, BG_ID_ROW_ID) != NULL, &feed->arena);
    BG_TRY(bg_allocated(feed->compared, err));
done:
    return rc;
}

bergy_status bg_changes_open(const struct bg_plan *plan, int64_t after_id,
                             const struct bg_stream_options *options, struct bg_source **out,
                             bergy_error *err)
{
    struct feed *feed = BG_NEW(struct feed);
    bergy_status rc;

    *out = NULL;
    if (feed == NULL) {
        return bg_no_memory(err);
    }
    *feed = (struct feed){ .source = { .next = feed_next, .close = feed_close },
                           .plan = bg_plan_retain(plan),
                           .runtime = *options->runtime,
                           .options = *options,
                           .ordinal = -1 };
    feed->options.runtime = &feed->runtime;
    feed->options.limit = options->has_limit ? options->limit : UINT64_MAX;
    feed->options.has_limit = true;
    BG_TRY(choose_types(feed, err));
    BG_TRY(bg_history_between(plan->metadata, after_id, plan->snapshot, &feed->arena,
                              &feed->history, err));
    BG_TRY(bg_history_check_fits(plan->metadata, feed->history, plan->schema, false, err));
    *out = &feed->source;
    return BERGY_OK;
done:
    feed_close(&feed->source);
    return rc;
}
