/* Changing and searching a set of positions. */
#include "encoding/roaring_container.h"

size_t bg_roaring_find_container(const struct bg_roaring *set, uint64_t key)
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
    const struct container_run *runs = BG_BUF_ITEMS(&container->data, struct container_run);
    size_t low = 0;
    size_t high = BG_BUF_COUNT(&container->data, struct container_run);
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

bergy_status bg_roaring_make_bitmap(struct container *container, bergy_error *err)
{
    struct bg_buf bits = { 0 };
    bergy_status rc = BERGY_OK;

    if (!container->is_bitmap) {
        bg_buf_append_repeated(&bits, 0, BITMAP_BYTES);
        BG_TRY(bg_buf_status(&bits, err));
        for (struct container_walk walk = { .container = container }; walk_on(&walk);) {
            bg_bits_fill(bits.data, walk.first, walk.end - walk.first, true);
        }
        bg_buf_dispose(&container->data);
        container->data = bits;
        container->is_bitmap = true;
    }
done:
    return rc;
}

bergy_status bg_roaring_add_range(struct container *container, size_t first, size_t end,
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
    size_t count = BG_BUF_COUNT(data, struct container_run);
    size_t from = find_run(container, first > 0 ? first - 1 : 0);
    size_t to = from;
    BG_TRY(bg_buf_resize(data, data->len + sizeof(struct container_run), err));
    /* The new run replaces all those that it touches. */
    struct container_run *runs = BG_BUF_ITEMS(data, struct container_run);
    for (; to < count && runs[to].first <= end; to++) {
        container->cardinality -= (uint32_t)(runs[to].last - runs[to].first + 1);
        first = BG_MIN(first, runs[to].first);
        end = BG_MAX(end, (size_t)runs[to].last + 1);
    }
    if (to < count) {
        memmove(&runs[from + 1], &runs[to], (count - to) * sizeof *runs);
    }
    runs[from] = (struct container_run){ (uint16_t)first, (uint16_t)(end - 1) };
    count = from + 1 + count - to;
    data->len = count * sizeof *runs;
    container->cardinality += (uint32_t)(end - first);
    if (count > MAX_RUNS) {
        BG_TRY(bg_roaring_make_bitmap(container, err));
    }
done:
    return rc;
}

bergy_status bg_roaring_add(struct bg_roaring *set, uint64_t position, bergy_error *err)
{
    uint64_t key = position / SPAN;
    size_t count = container_count(set);
    size_t index = bg_roaring_find_container(set, key);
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
    BG_TRY(bg_roaring_add_range(&containers_of(set)[index], position % SPAN, position % SPAN + 1,
                                err));
done:
    return rc;
}

static bergy_status add_container(struct container *to, const struct container *from,
                                  bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    if (from->is_bitmap) {
        BG_TRY(bg_roaring_make_bitmap(to, err));
        bg_bits_or(to->data.data, from->data.data, SPAN);
        to->cardinality = (uint32_t)bg_bits_count(to->data.data, 0, SPAN);
        return BERGY_OK;
    }
    for (struct container_walk walk = { .container = from }; walk_on(&walk);) {
        BG_TRY(bg_roaring_add_range(to, walk.first, walk.end, err));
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
        size_t index = bg_roaring_find_container(set, theirs[i].key);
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
        BG_TRY(add_container(&containers_of(set)[bg_roaring_find_container(set, from->key)], from,
                             err));
    }
done:
    return rc;
}

bergy_status bg_roaring_difference(const struct bg_roaring *set, const struct bg_roaring *other,
                                   struct bg_roaring *out, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (uint64_t at = bg_roaring_next(set, 0); rc == BERGY_OK && at != BG_ROARING_END;
         at = bg_roaring_next(set, at + 1)) {
        rc = bg_roaring_contains(other, at) ? BERGY_OK : bg_roaring_add(out, at, err);
    }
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
    struct container_walk walk = { .container = container, .next = find_run(container, from) };
    return walk_on(&walk) ? BG_MAX(walk.first, from) : SPAN;
}

uint64_t bg_roaring_next(const struct bg_roaring *set, uint64_t from)
{
    for (size_t i = bg_roaring_find_container(set, from / SPAN); i < container_count(set); i++) {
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
    size_t index = bg_roaring_find_container(set, position / SPAN);
    if (index == container_count(set) || containers_of(set)[index].key != position / SPAN) {
        return false;
    }
    const struct container *container = &containers_of(set)[index];
    if (container->is_bitmap) {
        return bg_bit_get(container->data.data, position % SPAN);
    }
    size_t run = find_run(container, position % SPAN);
    return run < BG_BUF_COUNT(&container->data, struct container_run) &&
           BG_BUF_ITEMS(&container->data, struct container_run)[run].first <= position % SPAN;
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
    struct container_walk walk = { .container = container, .next = find_run(container, from) };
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
    for (size_t i = bg_roaring_find_container(set, first / SPAN); i < container_count(set); i++) {
        uint64_t base = containers_of(set)[i].key * SPAN;
        uint64_t start = BG_MAX(base, first);
        if (start - first >= count) {
            break;
        }
        size_t end = BG_MIN(start - base + count - (start - first), SPAN);
        mask_container(&containers_of(set)[i], start - base, end, keep, start - first);
    }
}

void bg_roaring_dispose(struct bg_roaring *set)
{
    for (size_t i = 0; i < container_count(set); i++) {
        bg_buf_dispose(&containers_of(set)[i].data);
    }
    bg_buf_dispose(&set->containers);
}
