/*
 * A stable radix sort from the most significant end. Each entry caches eight bytes of its key, so
 * the keys themselves are read again only where those tie. Bits that all keys share are skipped.
 */
#include "column/sort.h"

#include "base/pool.h"

#define BUCKETS 256
#define MAX_INSERTION_ENTRIES 32
#define MIN_PARALLEL_ENTRIES 16384

struct __attribute__((packed, aligned(4))) entry {
    uint64_t prefix;
    uint32_t row;
};

_Static_assert(2 * sizeof(struct entry) == BG_SORT_BYTES_PER_ROW, "an entry and its spare");

/* Entries whose keys agree before `depth`, which is where their prefixes start. */
struct range {
    const struct bg_column *keys;
    struct entry *entries;
    struct entry *spare;
    size_t count;
    size_t depth;
};

/* A range that was dealt into buckets. */
struct split {
    struct range whole;
    uint32_t starts[BUCKETS + 1];
    size_t largest;
};

static void load_prefixes(const struct range *range)
{
    for (size_t i = 0; i < range->count; i++) {
        struct bg_str rest =
            bg_str_from(bg_column_str(range->keys, range->entries[i].row), range->depth);
        uint64_t prefix = rest.len >= 8 ? bg_load_u64_be(rest.data) : 0;
        for (size_t at = 0; rest.len < 8 && at < rest.len; at++) {
            prefix |= (uint64_t)rest.data[at] << (56 - 8 * at);
        }
        range->entries[i].prefix = prefix;
    }
}

BG_INLINE bool is_before(const struct range *range, struct entry a, struct entry b)
{
    if (a.prefix != b.prefix) {
        return a.prefix < b.prefix;
    }
    return bg_str_compare(bg_str_from(bg_column_str(range->keys, a.row), range->depth),
                          bg_str_from(bg_column_str(range->keys, b.row), range->depth)) < 0;
}

static void insertion_sort(const struct range *range)
{
    struct entry *entries = range->entries;
    for (size_t i = 1; i < range->count; i++) {
        struct entry moving = entries[i];
        size_t at = i;
        for (; at > 0 && is_before(range, moving, entries[at - 1]); at--) {
            entries[at] = entries[at - 1];
        }
        entries[at] = moving;
    }
}

static uint64_t differing_bits(const struct range *range)
{
    uint64_t bits = 0;
    for (size_t i = 1; i < range->count; i++) {
        bits |= range->entries[i].prefix ^ range->entries[0].prefix;
    }
    return bits;
}

/* Deals the entries by the eight bits from the highest of `differing` down. */
static void deal(struct split *split, uint64_t differing)
{
    const struct range *range = &split->whole;
    int shift = BG_MAX(56 - __builtin_clzll(differing), 0);
    uint32_t next[BUCKETS] = { 0 };

    for (size_t i = 0; i < range->count; i++) {
        next[range->entries[i].prefix >> shift & (BUCKETS - 1)]++;
    }
    uint32_t most = 0;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        if (next[bucket] > most) {
            most = next[bucket];
            split->largest = bucket;
        }
        split->starts[bucket + 1] = split->starts[bucket] + next[bucket];
        next[bucket] = split->starts[bucket];
    }
    for (size_t i = 0; i < range->count; i++) {
        range->spare[next[range->entries[i].prefix >> shift & (BUCKETS - 1)]++] = range->entries[i];
    }
    memcpy(range->entries, range->spare, range->count * sizeof(struct entry));
}

static struct range bucket_range(const struct split *split, size_t bucket)
{
    struct range range = split->whole;
    range.entries += split->starts[bucket];
    range.spare += split->starts[bucket];
    range.count = split->starts[bucket + 1] - split->starts[bucket];
    return range;
}

static void sort_range(struct range range, size_t threads);

static bergy_status sort_lesser_bucket(void *context, size_t bucket, size_t worker,
                                       bergy_error *err)
{
    const struct split *split = context;
    (void)worker;
    (void)err;
    if (bucket != split->largest && split->starts[bucket + 1] - split->starts[bucket] > 1) {
        sort_range(bucket_range(split, bucket), 1);
    }
    return BERGY_OK;
}

/* The largest bucket is sorted by looping, so the stack is at most log2(count) calls deep. */
static void sort_range(struct range range, size_t threads)
{
    while (range.count > MAX_INSERTION_ENTRIES) {
        uint64_t differing = differing_bits(&range);
        if (differing == 0) {
            /* As no key starts another, where one ends they all do. */
            range.depth += 8;
            if (bg_column_str(range.keys, range.entries[0].row).len <= range.depth) {
                return;
            }
            load_prefixes(&range);
            continue;
        }
        struct split split = { .whole = range };
        deal(&split, differing);
        bool shared =
            threads > 1 && range.count >= MIN_PARALLEL_ENTRIES &&
            bg_parallel_for(BUCKETS, threads, sort_lesser_bucket, &split, NULL) == BERGY_OK;
        for (size_t bucket = 0; !shared && bucket < BUCKETS; bucket++) {
            sort_lesser_bucket(&split, bucket, 0, NULL);
        }
        range = bucket_range(&split, split.largest);
    }
    insertion_sort(&range);
}

bergy_status bg_sort_rows(const struct bg_column *keys, size_t threads, uint32_t *rows,
                          bergy_error *err)
{
    struct bg_buf memory = { 0 };
    struct range all = { .keys = keys, .count = keys->length };
    bergy_status rc;

    BG_TRY(bg_buf_resize(&memory, all.count * BG_SORT_BYTES_PER_ROW, err));
    all.entries = BG_BUF_ITEMS(&memory, struct entry);
    all.spare = all.entries + all.count;
    for (size_t i = 0; i < all.count; i++) {
        all.entries[i].row = (uint32_t)i;
    }
    load_prefixes(&all);
    sort_range(all, threads);
    for (size_t i = 0; i < all.count; i++) {
        rows[i] = all.entries[i].row;
    }
done:
    bg_buf_dispose(&memory);
    return rc;
}
