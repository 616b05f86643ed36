/* The work that is done once for a file: matching columns, and finding its stripes' statistics. */
#include "format/orc/read.h"

#include "base/alloc.h"
#include "base/pool.h"
#include "encoding/protobuf.h"
#include "format/orc/stats.h"
#include "format/orc/stream.h"

#define MAX_BATCH_ROWS ((size_t)1 << 24)

static bergy_status load_statistics(struct orc_read *read, bergy_error *err)
{
    const struct orc_file *file = read->file;
    struct bg_proto_field field;
    size_t count = 0;
    bergy_status rc;

    BG_TRY(orc_read_message(file, file->metadata_offset, file->metadata_bytes,
                            "stripes' statistics", &read->metadata, err));
    struct bg_cursor in = bg_cursor_of(bg_buf_view(&read->metadata));
    if (bg_proto_count(bg_cursor_rest(&in), 1) != file->stripe_count) {
        return BERGY_OK;
    }
    read->stripe_statistics = BG_ARENA_ARRAY(&read->arena, struct bg_str, file->stripe_count);
    BG_TRY(bg_allocated(read->stripe_statistics, err));
    while (bg_proto_next(&in, &field)) {
        if (field.number == 1) {
            read->stripe_statistics[count++] = field.bytes;
        }
    }
done:
    return rc;
}

bergy_status orc_read_new(const struct orc_file *file, const struct bg_read_request *request,
                          enum orc_purpose purpose, struct orc_read **out, bergy_error *err)
{
    struct orc_read *read = BG_NEW(struct orc_read);
    const struct bg_filter *filter = request->filter != NULL ? request->filter : &bg_filter_true;
    size_t batch_rows = request->batch_rows > 0 ? request->batch_rows : BG_BATCH_ROWS;
    size_t threads = BG_MIN(request->threads, request->projection->field_count);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(read, err));
    *read = (struct orc_read){ .file = file, .request = *request };
    read->request.filter = filter;
    read->request.batch_rows = BG_MIN(batch_rows, MAX_BATCH_ROWS);
    read->request.threads = BG_MAX(BG_MIN(threads, BG_MAX_THREADS), 1);
    struct bg_arena *arena = &read->arena;
    BG_TRY(
        orc_plan_build(file, request, purpose, request->projection, arena, &read->projected, err));
    if (filter->op != BG_TRUE && filter->op != BG_FALSE) {
        const struct bg_type *type = bg_tested_fields(request->filter_fields, filter, arena);
        BG_TRY(orc_plan_build(file, request, purpose, type, arena, &read->tested, err));
        BG_TRY(request->no_pruning ? BERGY_OK : load_statistics(read, err));
    }
    if (request->mask_keys != NULL) {
        BG_TRY(
            orc_plan_build(file, request, purpose, request->key_fields, arena, &read->keys, err));
    }
    *out = read;
    read = NULL;
done:
    orc_read_free(read);
    return bg_blame_stored(file->input, rc, err);
}

void orc_read_free(struct orc_read *read)
{
    if (read != NULL) {
        bg_buf_dispose(&read->metadata);
        bg_arena_dispose(&read->arena);
        bg_free(read);
    }
}

struct stripe_judge {
    const struct orc_read *read;
    size_t stripe;
    bool is_utc;
};

static enum bg_match judge_stripe(void *context, const struct bg_filter *leaf)
{
    const struct stripe_judge *judge = context;
    const struct orc_read *read = judge->read;
    const struct orc_field *field =
        read->stripe_statistics != NULL ? orc_plan_find(&read->tested->root, leaf->field_id) : NULL;
    struct bg_proto_field found;

    if (field == NULL) {
        return BG_MATCH_SOME;
    }
    bg_proto_find_nth(read->stripe_statistics[judge->stripe], 1, field->column->index, &found);
    struct orc_summary summary = { found.bytes, read->file->stripes[judge->stripe].row_count,
                                   judge->is_utc };
    struct bg_stats stats = orc_stats_of(read->file, field, &summary);
    return bg_leaf_match_stats(leaf, &stats);
}

enum bg_match orc_read_judge(const struct orc_read *read, size_t stripe, bool is_utc)
{
    struct stripe_judge judge = { read, stripe, is_utc };
    return read->file->stripes[stripe].row_count > 0
               ? bg_filter_match(read->request.filter, judge_stripe, &judge)
               : BG_MATCH_NONE;
}

bool orc_read_skips(const struct orc_read *read, size_t stripe)
{
    struct bg_read_counts *counts = read->request.counts;
    bool is_skipped = orc_read_judge(read, stripe, false) == BG_MATCH_NONE;

    if (is_skipped && counts != NULL) {
        atomic_fetch_add(&counts->row_groups_skipped, 1);
        atomic_fetch_add(&counts->bytes_skipped, read->file->stripes[stripe].data_bytes);
    }
    return is_skipped;
}
