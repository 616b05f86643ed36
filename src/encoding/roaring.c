/*
 * In memory a container is a sorted list of runs, or a bitmap once that is smaller. So a set never
 * takes much more room than its stored form, whose arrays are read as runs.
 */
#include "encoding/roaring.h"

#include "base/bits.h"
#include "base/cursor.h"

#define SPAN 65536 /* The positions in one container. */
#define BITMAP_BYTES (SPAN / 8)
#define MAX_RUNS (BITMAP_BYTES / sizeof(struct run))
#define MAX_ARRAY_VALUES 4096
#define COOKIE_WITH_RUNS 12347
#define COOKIE_WITHOUT_RUNS 12346
#define MIN_COUNT_FOR_OFFSETS 4 /* A bitmap with runs and fewer containers has no offsets. */

struct run {
    uint16_t first, last;
};

struct container {
    uint64_t key; /* Position / SPAN. */
    uint32_t cardinality;
    bool is_bitmap;
    struct bg_buf data; /* Runs, which never touch, or BITMAP_BYTES. */
};

static struct container *containers_of(const struct bg_roaring *set)
{
    return BG_BUF_ITEMS(&set->containers, struct container);
}

static size_t container_count(const struct bg_roaring *set)
{
    return BG_BUF_COUNT(&set->containers, struct container);
}

/* The index of the first container whose key is not below `key`. */
static size_t find_container(const struct bg_roaring *set, uint64_t key)
{
    size_t low = 0;
    size_t high = container_count(set);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (containers_of(set)[middle].key < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The index of the first run that does not end below `value`. */
static size_t find_run(const struct container *container, size_t value)
{
    const struct run *runs = BG_BUF_ITEMS(&container->data, struct run);
    size_t low = 0;
    size_t high = BG_BUF_COUNT(&container->data, struct run);
    if (high > 0 && runs[high - 1].last < value) {
        return high;
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (runs[middle].last < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Walks a container's runs, whichever way it is held. */
struct walk {
    const struct container *container;
    size_t next;       /* A run's index, or a bit's. */
    size_t first, end; /* The current run. */
};

static bool walk_on(struct walk *walk)
{
    const struct bg_buf *data = &walk->container->data;
    if (walk->container->is_bitmap) {
        walk->first = bg_bits_next(data->data, walk->next, SPAN, true);
        walk->next = walk->end = bg_bits_next(data->data, walk->first, SPAN, false);
        return walk->first < SPAN;
    }
    if (walk->next == BG_BUF_COUNT(data, struct run)) {
        return false;
    }
    struct run run = BG_BUF_ITEMS(data, struct run)[walk->next++];
    walk->first = run.first;
    walk->end = (size_t)run.last + 1;
    return true;
}

static bergy_status make_bitmap(struct container *container, bergy_error *err)
{
    struct bg_buf bits = { 0 };
    bergy_status rc = BERGY_OK;

    if (!container->is_bitmap) {
        bg_buf_append_repeated(&bits, 0, BITMAP_BYTES);
        BG_TRY(bg_buf_status(&bits, err));
        for (struct walk walk = { .container = container }; walk_on(&walk);) {
            bg_bits_fill(bits.data, walk.first, walk.end - walk.first, true);
        }
        bg_buf_dispose(&container->data);
        container->data = bits;
        container->is_bitmap = true;
    }
done:
    return rc;
}

/* Adds [first, end) to a container. */
static bergy_status add_range(struct container *container, size_t first, size_t end,
                              bergy_error *err)
{
    struct bg_buf *data = &container->data;
    bergy_status rc;

    if (container->is_bitmap) {
        size_t len = end - first;
        container->cardinality += (uint32_t)(len - bg_bits_count(data->data, first, len));
        bg_bits_fill(data->data, first, len, true);
        return BERGY_OK;
    }
    size_t count = BG_BUF_COUNT(data, struct run);
    size_t from = find_run(container, first > 0 ? first - 1 : 0);
    size_t to = from;
    BG_TRY(bg_buf_resize(data, data->len + sizeof(struct run), err));
    /* The new run replaces all those that it touches. */
    struct run *runs = BG_BUF_ITEMS(data, struct run);
    for (; to < count && runs[to].first <= end; to++) {
        container->cardinality -= (uint32_t)(runs[to].last - runs[to].first + 1);
        first = BG_MIN(first, runs[to].first);
        end = BG_MAX(end, (size_t)runs[to].last + 1);
    }
    if (to < count) {
        memmove(&runs[from + 1], &runs[to], (count - to) * sizeof *runs);
    }
    runs[from] = (struct run){ (uint16_t)first, (uint16_t)(end - 1) };
    count = from + 1 + count - to;
    data->len = count * sizeof *runs;
    container->cardinality += (uint32_t)(end - first);
    if (count > MAX_RUNS) {
        BG_TRY(make_bitmap(container, err));
    }
done:
    return rc;
}

bergy_status bg_roaring_add(struct bg_roaring *set, uint64_t position, bergy_error *err)
{
    uint64_t key = position / SPAN;
    size_t count = container_count(set);
    size_t index = find_container(set, key);
    bergy_status rc;

    if (position > INT64_MAX) {
        return bg_fail(err, BERGY_INVALID, "a row position is negative");
    }
    if (index == count || containers_of(set)[index].key != key) {
        BG_TRY(bg_buf_resize(&set->containers, (count + 1) * sizeof(struct container), err));
        struct container *at = &containers_of(set)[index];
        memmove(at + 1, at, (count - index) * sizeof *at);
        *at = (struct container){ .key = key };
    }
    BG_TRY(add_range(&containers_of(set)[index], position % SPAN, position % SPAN + 1, err));
done:
    return rc;
}

static bergy_status add_container(struct container *to, const struct container *from,
                                  bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    if (from->is_bitmap) {
        BG_TRY(make_bitmap(to, err));
        bg_bits_or(to->data.data, from->data.data, SPAN);
        to->cardinality = (uint32_t)bg_bits_count(to->data.data, 0, SPAN);
        return BERGY_OK;
    }
    for (struct walk walk = { .container = from }; walk_on(&walk);) {
        BG_TRY(add_range(to, walk.first, walk.end, err));
    }
done:
    return rc;
}

/* Gives `set` an empty container for each key that only `other` has, merging from the back. */
static bergy_status add_keys(struct bg_roaring *set, const struct bg_roaring *other,
                             bergy_error *err)
{
    const struct container *theirs = containers_of(other);
    size_t count = container_count(set);
    size_t total = count;
    bergy_status rc;

    for (size_t i = 0; i < container_count(other); i++) {
        size_t index = find_container(set, theirs[i].key);
        total += index == count || containers_of(set)[index].key != theirs[i].key;
    }
    BG_TRY(bg_buf_resize(&set->containers, total * sizeof *theirs, err));
    struct container *ours = containers_of(set);
    for (size_t left = container_count(other); total > count;) {
        if (count > 0 && ours[count - 1].key >= theirs[left - 1].key) {
            left -= ours[count - 1].key == theirs[left - 1].key;
            ours[--total] = ours[--count];
        } else {
            ours[--total] = (struct container){ .key = theirs[--left].key };
        }
    }
done:
    return rc;
}

bergy_status bg_roaring_union(struct bg_roaring *set, const struct bg_roaring *other,
                              bergy_error *err)
{
    bergy_status rc;

    BG_TRY(add_keys(set, other, err));
    for (size_t i = 0; i < container_count(other); i++) {
        const struct container *from = &containers_of(other)[i];
        BG_TRY(add_container(&containers_of(set)[find_container(set, from->key)], from, err));
    }
done:
    return rc;
}

uint64_t bg_roaring_cardinality(const struct bg_roaring *set)
{
    uint64_t total = 0;
    for (size_t i = 0; i < container_count(set); i++) {
        total += containers_of(set)[i].cardinality;
    }
    return total;
}

/* The lowest value that is not below `from`, or SPAN. */
static size_t next_value(const struct container *container, size_t from)
{
    if (container->is_bitmap) {
        return bg_bits_next(container->data.data, from, SPAN, true);
    }
    struct walk walk = { .container = container, .next = find_run(container, from) };
    return walk_on(&walk) ? BG_MAX(walk.first, from) : SPAN;
}

uint64_t bg_roaring_next(const struct bg_roaring *set, uint64_t from)
{
    for (size_t i = find_container(set, from / SPAN); i < container_count(set); i++) {
        const struct container *container = &containers_of(set)[i];
        size_t value = next_value(container, container->key == from / SPAN ? from % SPAN : 0);
        if (value < SPAN) {
            return container->key * SPAN + value;
        }
    }
    return BG_ROARING_END;
}

bool bg_roaring_contains(const struct bg_roaring *set, uint64_t position)
{
    return position != BG_ROARING_END && bg_roaring_next(set, position) == position;
}

/* Masks the bits of `keep` from `at` on by the container's values in [from, end). */
static void mask_container(const struct container *container, size_t from, size_t end,
                           uint8_t *keep, size_t at)
{
    if (container->is_bitmap) {
        /* A load at any byte gives at least 56 bits from any bit of it. */
        while (from < end) {
            size_t shift = at % 64;
            size_t len = BG_MIN(BG_MIN(end - from, 56), 64 - shift);
            uint64_t bits = bg_load_u64(container->data.data + from / 8) >> from % 8;
            uint8_t *word = keep + at / 64 * 8;
            bg_store_u64(word, bg_load_u64(word) & ~((bits & ((UINT64_C(1) << len) - 1)) << shift));
            from += len;
            at += len;
        }
        return;
    }
    struct walk walk = { .container = container, .next = find_run(container, from) };
    while (walk_on(&walk) && walk.first < end) {
        size_t first = BG_MAX(walk.first, from);
        size_t len = BG_MIN(walk.end, end) - first;
        if (len == 1) {
            bg_bit_put(keep, at + first - from, false);
        } else {
            bg_bits_fill(keep, at + first - from, len, false);
        }
    }
}

void bg_roaring_mask(const struct bg_roaring *set, uint64_t first, size_t count, uint8_t *keep)
{
    for (size_t i = find_container(set, first / SPAN); i < container_count(set); i++) {
        uint64_t base = containers_of(set)[i].key * SPAN;
        uint64_t start = BG_MAX(base, first);
        if (start - first >= count) {
            break;
        }
        size_t end = BG_MIN(start - base + count - (start - first), SPAN);
        mask_container(&containers_of(set)[i], start - base, end, keep, start - first);
    }
}

static bergy_status malformed(const char *what, bergy_error *err)
{
    return bg_fail(err, BERGY_CORRUPT, "a Roaring bitmap %s", what);
}

/* Reads an array, as runs of one value, or runs. */
static bergy_status read_runs(struct bg_cursor *cursor, size_t count, bool have_lengths,
                              struct container *container, bergy_error *err)
{
    size_t end = 0;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < count; i++) {
        size_t first = bg_cursor_u16(cursor);
        size_t len = 1 + (have_lengths ? (size_t)bg_cursor_u16(cursor) : 0);
        if (cursor->failed) {
            return malformed("is cut short", err);
        }
        if (first < end || first + len > SPAN) {
            return malformed("has values out of order", err);
        }
        end = first + len;
        if (container->is_bitmap && len == 1) {
            bg_bit_put(container->data.data, first, true);
            container->cardinality++;
        } else {
            BG_TRY(add_range(container, first, end, err));
        }
    }
done:
    return rc;
}

static bergy_status read_container(struct bg_cursor *cursor, size_t cardinality, bool has_runs,
                                   struct container *container, bergy_error *err)
{
    bergy_status rc;

    if (has_runs || cardinality <= MAX_ARRAY_VALUES) {
        size_t count = has_runs ? bg_cursor_u16(cursor) : cardinality;
        if (count > MAX_RUNS) {
            BG_TRY(make_bitmap(container, err));
        }
        BG_TRY(read_runs(cursor, count, has_runs, container, err));
    } else {
        bg_buf_append_str(&container->data, bg_cursor_take(cursor, BITMAP_BYTES));
        BG_TRY(bg_buf_status(&container->data, err));
        container->is_bitmap = true;
        container->cardinality =
            (uint32_t)bg_bits_count(container->data.data, 0, 8 * container->data.len);
    }
    if (cursor->failed) {
        return malformed("is cut short", err);
    }
    if (container->cardinality != cardinality) {
        return malformed("miscounts its values", err);
    }
done:
    return rc;
}

/* Reads the 32-bit bitmap of the positions whose high half is `high`. */
static bergy_status read_bitmap(struct bg_cursor *cursor, uint64_t high, struct bg_roaring *set,
                                bergy_error *err)
{
    const uint8_t *start = cursor->at;
    uint32_t cookie = bg_cursor_u32(cursor);
    bool has_runs = (cookie & 0xFFFF) == COOKIE_WITH_RUNS;
    size_t count = has_runs ? (cookie >> 16) + 1 : bg_cursor_u32(cursor);
    struct bg_str run_flags = bg_cursor_take(cursor, has_runs ? bg_bits_bytes(count) : 0);
    struct bg_str headers = bg_cursor_take(cursor, 4 * count);
    struct bg_str offsets =
        bg_cursor_take(cursor, !has_runs || count >= MIN_COUNT_FOR_OFFSETS ? 4 * count : 0);
    bergy_status rc = BERGY_OK;

    if (cursor->failed || (!has_runs && cookie != COOKIE_WITHOUT_RUNS)) {
        return malformed(cursor->failed ? "is cut short" : "has an unknown cookie", err);
    }
    for (size_t i = 0; i < count; i++) {
        const uint8_t *header = headers.data + 4 * i;
        if (i > 0 && bg_load_u16(header) <= bg_load_u16(header - 4)) {
            return malformed("has keys out of order", err);
        }
        if (offsets.len > 0 && bg_load_u32(offsets.data + 4 * i) != (size_t)(cursor->at - start)) {
            return malformed("has a wrong offset", err);
        }
        struct container *container = bg_buf_extend(&set->containers, sizeof *container);
        BG_TRY(bg_allocated(container, err));
        *container = (struct container){ .key = high << 16 | bg_load_u16(header) };
        BG_TRY(read_container(cursor, (size_t)bg_load_u16(header + 2) + 1,
                              has_runs && bg_bit_get(run_flags.data, i), container, err));
    }
done:
    return rc;
}

bergy_status bg_roaring_read(struct bg_roaring *set, struct bg_str bytes, bergy_error *err)
{
    struct bg_cursor cursor = bg_cursor_of(bytes);
    uint64_t lowest = 0;
    bergy_status rc = BERGY_OK;

    for (uint64_t left = bg_cursor_u64(&cursor); left > 0; left--) {
        uint64_t high = bg_cursor_u32(&cursor);
        if (!cursor.failed && (high < lowest || high > INT32_MAX)) {
            return malformed(high < lowest ? "has keys out of order" : "has a negative position",
                             err);
        }
        BG_TRY(read_bitmap(&cursor, high, set, err));
        lowest = high + 1;
    }
    if (cursor.failed || bg_cursor_left(&cursor) > 0) {
        return malformed(cursor.failed ? "is cut short" : "has bytes after its end", err);
    }
done:
    return rc;
}

static void put_uint(struct bg_buf *out, uint64_t value, size_t len)
{
    bg_buf_append(out, &value, len);
}

/* How a container is stored. */
struct form {
    size_t run_count; /* 0 unless runs are smallest. */
    size_t bytes;
};

static struct form form_of(const struct container *container)
{
    size_t runs = container->is_bitmap ? 0 : BG_BUF_COUNT(&container->data, struct run);
    uint64_t before = 0;
    for (size_t at = 0; container->is_bitmap && at < BITMAP_BYTES; at += 8) {
        uint64_t word = bg_load_u64(container->data.data + at);
        runs += (size_t)__builtin_popcountll(word & ~(word << 1 | before >> 63));
        before = word;
    }
    size_t plain_bytes = BG_MIN(2 * (size_t)container->cardinality, BITMAP_BYTES);
    return 2 + 4 * runs < plain_bytes ? (struct form){ runs, 2 + 4 * runs }
                                      : (struct form){ 0, plain_bytes };
}

static void write_container(struct bg_buf *out, const struct container *container)
{
    struct form form = form_of(container);
    struct walk walk = { .container = container };

    if (form.run_count > 0) {
        put_uint(out, form.run_count, 2);
        while (walk_on(&walk)) {
            put_uint(out, walk.first | (walk.end - walk.first - 1) << 16, 4);
        }
    } else if (container->cardinality <= MAX_ARRAY_VALUES) {
        while (walk_on(&walk)) {
            for (size_t value = walk.first; value < walk.end; value++) {
                put_uint(out, value, 2);
            }
        }
    } else if (container->is_bitmap) {
        bg_buf_append(out, container->data.data, BITMAP_BYTES);
    } else {
        uint8_t bits[BITMAP_BYTES + BG_BUF_SLACK] = { 0 };
        while (walk_on(&walk)) {
            bg_bits_fill(bits, walk.first, walk.end - walk.first, true);
        }
        bg_buf_append(out, bits, BITMAP_BYTES);
    }
}

static void write_bitmap(struct bg_buf *out, const struct container *containers, size_t count)
{
    uint8_t run_flags[SPAN / 8] = { 0 };
    size_t start = out->len;
    bool has_runs = false;

    for (size_t i = 0; i < count; i++) {
        if (form_of(&containers[i]).run_count > 0) {
            has_runs = true;
            bg_bit_put(run_flags, i, true);
        }
    }
    if (has_runs) {
        put_uint(out, COOKIE_WITH_RUNS | (count - 1) << 16, 4);
        bg_buf_append(out, run_flags, bg_bits_bytes(count));
    } else {
        put_uint(out, COOKIE_WITHOUT_RUNS | count << 32, 8);
    }
    for (size_t i = 0; i < count; i++) {
        put_uint(out, containers[i].key, 2);
        put_uint(out, containers[i].cardinality - 1, 2);
    }
    size_t offset = out->len - start + 4 * count;
    for (size_t i = 0; (!has_runs || count >= MIN_COUNT_FOR_OFFSETS) && i < count; i++) {
        put_uint(out, offset, 4);
        offset += form_of(&containers[i]).bytes;
    }
    for (size_t i = 0; i < count; i++) {
        write_container(out, &containers[i]);
    }
}

/* The index that follows the containers whose positions have the same high half as this one's. */
static size_t end_of_bitmap(const struct bg_roaring *set, size_t index)
{
    return find_container(set, (containers_of(set)[index].key | 0xFFFF) + 1);
}

void bg_roaring_write(struct bg_buf *out, const struct bg_roaring *set)
{
    size_t bitmap_count = 0;
    for (size_t i = 0; i < container_count(set); i = end_of_bitmap(set, i)) {
        bitmap_count++;
    }
    put_uint(out, bitmap_count, 8);
    for (size_t i = 0; i < container_count(set); i = end_of_bitmap(set, i)) {
        put_uint(out, containers_of(set)[i].key >> 16, 4);
        write_bitmap(out, &containers_of(set)[i], end_of_bitmap(set, i) - i);
    }
}

void bg_roaring_dispose(struct bg_roaring *set)
{
    for (size_t i = 0; i < container_count(set); i++) {
        bg_buf_dispose(&containers_of(set)[i].data);
    }
    bg_buf_dispose(&set->containers);
}
