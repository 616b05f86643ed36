/*
 * Cancelling the rows that a rewrite only carried over, which appear as both deleted and inserted.
 * Each row is encoded as bytes and put in a bucket by their hash, and buckets spill past the
 * budget. Then each bucket is counted alone. Rows are compared whole, never by hash.
 */
#include "scan/changes/delta.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/options.h"
#include "column/keys.h"
#include "io/spill.h"

#define BUCKET_COUNT 256
#define MIN_SHARE_BYTES (64 * BG_KIB)

/* In a bucket, the row's bytes follow. */
struct record {
    uint64_t position;
    uint32_t task; /* The task's index times two, plus the side. */
    uint32_t len;
};

struct extent {
    uint64_t offset;
    size_t len;
};

struct bucket {
    struct bg_buf held;
    struct bg_buf extents; /* What was spilled. */
    uint64_t bytes;
};

struct tally {
    struct bg_delta_side *sides[BG_SIDE_COUNT];
    int dealt; /* The side that is being read. */
    const bergy_runtime *runtime;
    size_t share_bytes; /* For the held records, and again for the distinct rows being counted. */
    size_t held_bytes;
    struct bg_spill spill;
    struct bg_buf scratch;
    struct bucket buckets[BUCKET_COUNT];
    /* The part of a bucket that is being counted. */
    uint64_t slice, slice_count;
    struct bg_keyset rows;
    /* int64_t for each distinct row: its count before, less its count after. */
    struct bg_buf excess;
};

static bergy_status spill_buckets(struct tally *tally, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (struct bucket *bucket = tally->buckets; bucket < tally->buckets + BUCKET_COUNT; bucket++) {
        struct extent extent = { tally->spill.size, bucket->held.len };
        if (extent.len > 0) {
            BG_TRY(bg_spill_append(&tally->spill, bg_buf_view(&bucket->held), err));
            bg_buf_append(&bucket->extents, &extent, sizeof extent);
            BG_TRY(bg_buf_status(&bucket->extents, err));
            bg_buf_dispose(&bucket->held);
        }
    }
    tally->held_bytes = 0;
done:
    return rc;
}

static bergy_status deal_batch(void *context, const struct bg_column *batch, size_t index,
                               bergy_error *err)
{
    struct tally *tally = context;
    const uint64_t *positions = bg_delta_positions(batch);
    uint32_t task = (uint32_t)(index * BG_SIDE_COUNT) + (uint32_t)tally->dealt;
    struct bg_buf *key = &tally->scratch;
    bergy_status rc = BERGY_OK;

    for (size_t row = 0; row < batch->length; row++) {
        key->len = 0;
        for (size_t i = 0; i + 1 < batch->child_count; i++) {
            bg_key_spell(key, &batch->children[i], row);
        }
        BG_TRY(bg_buf_status(key, err));
        if (key->len > UINT32_MAX) {
            return bg_fail(err, BERGY_LIMIT, "a row of over 4 GiB cannot be compared");
        }
        /* Hashed again, so that a bucket's rows still spread over a keyset. */
        struct bucket *bucket =
            &tally->buckets[bg_hash_u64(bg_hash_bytes(bg_buf_view(key))) % BUCKET_COUNT];
        struct record record = { positions[row], task, (uint32_t)key->len };
        bg_buf_append(&bucket->held, &record, sizeof record);
        bg_buf_append_str(&bucket->held, bg_buf_view(key));
        BG_TRY(bg_buf_status(&bucket->held, err));
        bucket->bytes += sizeof record + key->len;
        tally->held_bytes += sizeof record + key->len;
        BG_TRY(tally->held_bytes > tally->share_bytes ? spill_buckets(tally, err) : BERGY_OK);
    }
done:
    return rc;
}

typedef bergy_status record_visitor(struct tally *tally, struct record record, struct bg_str row,
                                    bergy_error *err);

static int64_t weight(struct record record)
{
    return record.task % BG_SIDE_COUNT == BG_BEFORE ? 1 : -1;
}

static bergy_status count_record(struct tally *tally, struct record record, struct bg_str row,
                                 bergy_error *err)
{
    size_t index = 0;
    bergy_status rc;

    BG_TRY(bg_keyset_add(&tally->rows, row, &index, err));
    if (index == BG_BUF_COUNT(&tally->excess, int64_t)) {
        bg_buf_append(&tally->excess, &(int64_t){ 0 }, sizeof(int64_t));
        BG_TRY(bg_buf_status(&tally->excess, err));
    }
    BG_BUF_ITEMS(&tally->excess, int64_t)[index] += weight(record);
done:
    return rc;
}

static bergy_status keep_if_in_excess(struct tally *tally, struct record record, struct bg_str row,
                                      bergy_error *err)
{
    int64_t *excess = BG_BUF_ITEMS(&tally->excess, int64_t) + bg_keyset_find(&tally->rows, row);
    struct bg_delta_side *side = tally->sides[record.task % BG_SIDE_COUNT];
    size_t task = record.task / BG_SIDE_COUNT;
    if (*excess * weight(record) <= 0) {
        return side->paired != NULL ? bg_roaring_add(&side->paired[task], record.position, err)
                                    : BERGY_OK;
    }
    *excess -= weight(record);
    return bg_roaring_add(&side->rows[task], record.position, err);
}

static bergy_status visit_records(struct tally *tally, const struct bg_buf *records,
                                  record_visitor *visit, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t at = 0; rc == BERGY_OK && at < records->len;) {
        struct record record;
        memcpy(&record, records->data + at, sizeof record);
        struct bg_str row = bg_str_of(records->data + at + sizeof record, record.len);
        at += sizeof record + record.len;
        if (tally->slice_count == 1 ||
            bg_hash_u64(bg_hash_bytes(row)) / BUCKET_COUNT % tally->slice_count == tally->slice) {
            rc = visit(tally, record, row, err);
        }
    }
    return rc;
}

static bergy_status visit_bucket(struct tally *tally, const struct bucket *bucket,
                                 record_visitor *visit, bergy_error *err)
{
    bergy_status rc;

    for (size_t i = 0; i < BG_BUF_COUNT(&bucket->extents, struct extent); i++) {
        struct extent extent = BG_BUF_ITEMS(&bucket->extents, struct extent)[i];
        BG_TRY(bg_buf_resize(&tally->scratch, extent.len, err));
        BG_TRY(bg_spill_read(&tally->spill, extent.offset, tally->scratch.data, extent.len, err));
        BG_TRY(visit_records(tally, &tally->scratch, visit, err));
    }
    BG_TRY(visit_records(tally, &bucket->held, visit, err));
done:
    return rc;
}

/* Counts the rows of the current slice, and keeps those that one side has more of. */
static bergy_status count_slice(struct tally *tally, const struct bucket *bucket, bergy_error *err)
{
    bergy_status rc;

    bg_keyset_dispose(&tally->rows);
    tally->excess.len = 0;
    BG_TRY(bg_runtime_report(tally->runtime, &(bergy_progress){ 0 }, err));
    BG_TRY(visit_bucket(tally, bucket, count_record, err));
    bool keeps_any =
        tally->sides[BG_BEFORE]->paired != NULL || tally->sides[BG_AFTER]->paired != NULL;
    for (size_t i = 0; i < tally->rows.count; i++) {
        keeps_any |= BG_BUF_ITEMS(&tally->excess, int64_t)[i] != 0;
    }
    BG_TRY(keeps_any ? visit_bucket(tally, bucket, keep_if_in_excess, err) : BERGY_OK);
done:
    return rc;
}

bergy_status bg_delta_cancel(struct bg_delta_side *before, struct bg_delta_side *after,
                             const struct bg_type *type, const bergy_runtime *runtime,
                             bergy_error *err)
{
    if (!bg_delta_has_rows(before) || !bg_delta_has_rows(after)) {
        return BERGY_OK;
    }
    struct tally *tally = BG_NEW(struct tally);
    bergy_status rc = BERGY_OK;

    if (tally == NULL) {
        return bg_no_memory(err);
    }
    tally->sides[BG_BEFORE] = before;
    tally->sides[BG_AFTER] = after;
    tally->runtime = runtime;
    tally->share_bytes = BG_MAX(runtime->memory_budget_bytes / 4, MIN_SHARE_BYTES);
    for (tally->dealt = 0; tally->dealt < BG_SIDE_COUNT; tally->dealt++) {
        struct bg_delta_side *side = tally->sides[tally->dealt];
        BG_TRY(bg_delta_visit(side, type, runtime, deal_batch, tally, err));
        for (size_t i = 0; i < side->plan->task_count; i++) {
            bg_roaring_dispose(&side->rows[i]);
            bg_delta_restrict(side, i);
        }
    }
    for (struct bucket *bucket = tally->buckets; bucket < tally->buckets + BUCKET_COUNT; bucket++) {
        /* A bucket that is itself too large is gone through once for each slice of the hashes. */
        tally->slice_count = (bucket->bytes + tally->share_bytes - 1) / tally->share_bytes;
        for (tally->slice = 0; tally->slice < tally->slice_count; tally->slice++) {
            BG_TRY(count_slice(tally, bucket, err));
        }
    }
done:
    for (struct bucket *bucket = tally->buckets; bucket < tally->buckets + BUCKET_COUNT; bucket++) {
        bg_buf_dispose(&bucket->held);
        bg_buf_dispose(&bucket->extents);
    }
    bg_keyset_dispose(&tally->rows);
    bg_buf_dispose(&tally->excess);
    bg_buf_dispose(&tally->scratch);
    bg_spill_dispose(&tally->spill);
    bg_free(tally);
    return rc;
}

bergy_status bg_delta_find_common(const struct bg_plan *plan, const struct bg_plan *other,
                                  const struct bg_type *type, const bergy_runtime *runtime,
                                  struct bg_delta_side *out, bergy_error *err)
{
    struct bg_delta_side others = { 0 };
    bergy_status rc;

    BG_TRY(bg_delta_side_init(out, plan, err));
    BG_TRY(bg_delta_side_init(&others, other, err));
    BG_TRY(bg_delta_cancel(out, &others, type, runtime, err));
    struct bg_roaring *unpaired = out->rows;
    out->rows = out->paired;
    out->paired = unpaired;
    for (size_t i = 0; i < plan->task_count; i++) {
        bg_delta_restrict(out, i);
    }
done:
    bg_delta_side_dispose(&others);
    return rc;
}
