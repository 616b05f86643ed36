/*
 * Each record goes into a bucket by its key's hash, and buckets spill past their share. Then each
 * bucket is gone through alone. If even its distinct keys are too many, it is gone through once for
 * each slice of the hashes.
 */
#include "scan/buckets.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/keyset.h"
#include "base/options.h"
#include "io/spill.h"

#define BUCKET_COUNT 256
#define MIN_SHARE_BYTES (64 * BG_KIB)

struct extent {
    uint64_t offset;
    size_t len;
};

struct bucket {
    struct bg_buf held;    /* Records, each followed by its key. */
    struct bg_buf extents; /* What was spilled. */
};

/* The keys whose hashes leave this remainder. `count` is a power of two. */
struct slice {
    uint64_t remainder, count;
};

struct bg_buckets {
    size_t share_bytes;
    size_t held_bytes;
    struct bg_spill spill;
    struct bg_buf scratch;
    struct bucket items[BUCKET_COUNT];
    /* The slice that is being gone through. */
    struct slice slice;
    struct bg_keyset keys;
    struct bg_buf values; /* int64_t, by key. */
    bool is_overfull;
};

/* Hashed again, so that a bucket's keys still spread over a keyset. */
static uint64_t hash_of(struct bg_str key)
{
    return bg_hash_u64(bg_hash_bytes(key));
}

bergy_status bg_buckets_new(size_t share_bytes, struct bg_buckets **out, bergy_error *err)
{
    *out = BG_NEW(struct bg_buckets);
    if (*out == NULL) {
        return bg_no_memory(err);
    }
    (*out)->share_bytes = BG_MAX(share_bytes, MIN_SHARE_BYTES);
    return BERGY_OK;
}

static bergy_status spill_all(struct bg_buckets *self, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (struct bucket *bucket = self->items; bucket < self->items + BUCKET_COUNT; bucket++) {
        struct extent extent = { self->spill.size, bucket->held.len };
        if (extent.len > 0) {
            BG_TRY(bg_spill_append(&self->spill, bg_buf_view(&bucket->held), err));
            bg_buf_append(&bucket->extents, &extent, sizeof extent);
            BG_TRY(bg_buf_status(&bucket->extents, err));
            bg_buf_dispose(&bucket->held);
        }
    }
    self->held_bytes = 0;
done:
    return rc;
}

bergy_status bg_buckets_add(struct bg_buckets *buckets, struct bg_keyed_record record,
                            struct bg_str key, bergy_error *err)
{
    if (key.len > UINT32_MAX) {
        return bg_fail(err, BERGY_LIMIT, "a row of over 4 GiB cannot be compared");
    }
    struct bg_buf *held = &buckets->items[hash_of(key) % BUCKET_COUNT].held;
    record.key_len = (uint32_t)key.len;
    bg_buf_append(held, &record, sizeof record);
    bg_buf_append_str(held, key);
    buckets->held_bytes += sizeof record + key.len;
    bergy_status rc = bg_buf_status(held, err);
    return rc == BERGY_OK && buckets->held_bytes > buckets->share_bytes ? spill_all(buckets, err)
                                                                        : rc;
}

static bergy_status add_key(struct bg_buckets *self, struct bg_str key, size_t *index,
                            bergy_error *err)
{
    const struct bg_keyset *keys = &self->keys;
    bergy_status rc = bg_keyset_add(&self->keys, key, index, err);

    if (rc != BERGY_OK || *index < BG_BUF_COUNT(&self->values, int64_t)) {
        return rc;
    }
    bg_buf_append(&self->values, &(int64_t){ 0 }, sizeof(int64_t));
    /* No slice can part a key from itself, nor keys of one hash from each other. */
    self->is_overfull =
        keys->slots.len + keys->ends.len + keys->bytes.len + self->values.len > self->share_bytes &&
        hash_of(key) != hash_of(bg_keyset_key(keys, 0));
    return bg_buf_status(&self->values, err);
}

static bergy_status visit_records(struct bg_buckets *self, const struct bg_buf *records,
                                  bg_record_visitor *visit, void *context, bergy_error *err)
{
    struct slice slice = self->slice;
    bergy_status rc = BERGY_OK;

    for (size_t at = 0; at < records->len && !self->is_overfull;) {
        struct bg_keyed_record record;
        memcpy(&record, records->data + at, sizeof record);
        struct bg_str key = bg_str_of(records->data + at + sizeof record, record.key_len);
        size_t index = BG_KEY_ABSENT;
        at += sizeof record + key.len;
        if (slice.count > 1 &&
            (hash_of(key) / BUCKET_COUNT & (slice.count - 1)) != slice.remainder) {
            continue;
        }
        if (record.is_probe) {
            index = bg_keyset_find(&self->keys, key);
        } else {
            BG_TRY(add_key(self, key, &index, err));
        }
        if (index != BG_KEY_ABSENT) {
            BG_TRY(visit(context, record, BG_BUF_ITEMS(&self->values, int64_t) + index, err));
        }
    }
done:
    return rc;
}

static bergy_status visit_bucket(struct bg_buckets *self, const struct bucket *bucket,
                                 bg_record_visitor *visit, void *context, bergy_error *err)
{
    bergy_status rc;

    for (size_t i = 0; i < BG_BUF_COUNT(&bucket->extents, struct extent) && !self->is_overfull;
         i++) {
        struct extent extent = BG_BUF_ITEMS(&bucket->extents, struct extent)[i];
        BG_TRY(bg_buf_resize(&self->scratch, extent.len, err));
        BG_TRY(bg_spill_read(&self->spill, extent.offset, self->scratch.data, extent.len, err));
        BG_TRY(visit_records(self, &self->scratch, visit, context, err));
    }
    BG_TRY(visit_records(self, &bucket->held, visit, context, err));
done:
    return rc;
}

static bool needs_second_pass(const struct bg_buckets *self, const struct bg_bucket_passes *passes)
{
    bool needs = !passes->may_skip_zeros;

    for (size_t i = 0; i < self->keys.count && !needs; i++) {
        needs = BG_BUF_ITEMS(&self->values, int64_t)[i] != 0;
    }
    return needs && passes->second != NULL;
}

/* It calls itself at most once for each bit of a hash. */
static bergy_status visit_slice(struct bg_buckets *self, const struct bucket *bucket,
                                struct slice slice, const struct bg_bucket_passes *passes,
                                bergy_error *err)
{
    bergy_status rc;

    bg_keyset_dispose(&self->keys);
    self->values.len = 0;
    self->is_overfull = false;
    self->slice = slice;
    BG_TRY(passes->runtime != NULL ? bg_stay_alive(passes->runtime, 0, err) : BERGY_OK);
    BG_TRY(visit_bucket(self, bucket, passes->first, passes->context, err));
    if (self->is_overfull) {
        struct slice halves[] = { { slice.remainder, slice.count * 2 },
                                  { slice.remainder + slice.count, slice.count * 2 } };
        BG_TRY(visit_slice(self, bucket, halves[0], passes, err));
        BG_TRY(visit_slice(self, bucket, halves[1], passes, err));
    } else if (needs_second_pass(self, passes)) {
        BG_TRY(visit_bucket(self, bucket, passes->second, passes->context, err));
    }
done:
    return rc;
}

bergy_status bg_buckets_visit(struct bg_buckets *buckets, const struct bg_bucket_passes *passes,
                              bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < BUCKET_COUNT && rc == BERGY_OK; i++) {
        const struct bucket *bucket = &buckets->items[i];
        if (bucket->held.len > 0 || bucket->extents.len > 0) {
            rc = visit_slice(buckets, bucket, (struct slice){ 0, 1 }, passes, err);
        }
    }
    return rc;
}

void bg_buckets_free(struct bg_buckets *buckets)
{
    if (buckets == NULL) {
        return;
    }
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        bg_buf_dispose(&buckets->items[i].held);
        bg_buf_dispose(&buckets->items[i].extents);
    }
    bg_keyset_dispose(&buckets->keys);
    bg_buf_dispose(&buckets->values);
    bg_buf_dispose(&buckets->scratch);
    bg_spill_dispose(&buckets->spill);
    bg_free(buckets);
}
