/* Hashing values as DataSketches does, keeping the lowest hashes, and storing them. */
#include "maintain/statistics/theta.h"

#include <stdlib.h>

#include "base/hash.h"

#define SLOT_COUNT (2 * BG_THETA_ENTRIES)
#define MAX_FILLED (SLOT_COUNT * 3 / 4)
#define MAX_THETA ((uint64_t)INT64_MAX)

#define SEED 9001
#define SEED_HASH 0x93CC /* The low bits of the seed's own hash, by which readers check it. */
#define SERIAL_VERSION 3
#define FAMILY_COMPACT 3

enum {
    FLAG_BIG_ENDIAN = 1,
    FLAG_READ_ONLY = 2,
    FLAG_EMPTY = 4,
    FLAG_COMPACT = 8,
    FLAG_ORDERED = 16
};

void bg_theta_init(struct bg_theta *sketch)
{
    memset(sketch, 0, sizeof *sketch);
    sketch->theta = MAX_THETA;
}

static int compare_hashes(const void *a, const void *b)
{
    uint64_t one = *(const uint64_t *)a;
    uint64_t other = *(const uint64_t *)b;
    return (one > other) - (one < other);
}

/* Leaves the lowest hashes in order at the start of `slots`, which is then no hash table. */
static void keep_lowest(struct bg_theta *sketch)
{
    size_t count = 0;

    for (size_t i = 0; i < SLOT_COUNT; i++) {
        if (sketch->slots[i] != 0 && sketch->slots[i] < sketch->theta) {
            sketch->slots[count++] = sketch->slots[i];
        }
    }
    qsort(sketch->slots, count, sizeof *sketch->slots, compare_hashes);
    sketch->theta = count > BG_THETA_ENTRIES ? sketch->slots[BG_THETA_ENTRIES] : sketch->theta;
    sketch->count = BG_MIN(count, BG_THETA_ENTRIES);
}

static void put(struct bg_theta *sketch, uint64_t hash)
{
    size_t slot = hash % SLOT_COUNT;

    while (sketch->slots[slot] != 0 && sketch->slots[slot] != hash) {
        slot = (slot + 1) % SLOT_COUNT;
    }
    sketch->count += sketch->slots[slot] == 0;
    sketch->slots[slot] = hash;
}

static void make_room(struct bg_theta *sketch)
{
    uint64_t kept[BG_THETA_ENTRIES];

    keep_lowest(sketch);
    size_t count = sketch->count;
    memcpy(kept, sketch->slots, count * sizeof *kept);
    memset(sketch->slots, 0, sizeof sketch->slots);
    sketch->count = 0;
    for (size_t i = 0; i < count; i++) {
        put(sketch, kept[i]);
    }
}

static void add_hash(struct bg_theta *sketch, uint64_t hash)
{
    if (hash != 0 && hash < sketch->theta) {
        put(sketch, hash);
        if (sketch->count == MAX_FILLED) {
            make_room(sketch);
        }
    }
}

void bg_theta_add(struct bg_theta *sketch, struct bg_str bytes)
{
    if (bytes.len > 0) {
        add_hash(sketch, bg_murmur3_128(bytes, SEED) >> 1);
    }
}

/*
 * The stored form is words of 8 bytes: a preamble of one to three, and then the hashes. The first
 * has the preamble's length, the version, the family, two unused bytes, the flags and the seed's
 * hash. The second has the count, and is left out for 0 or 1. The third has theta, if it was
 * lowered.
 */
bool bg_theta_merge(struct bg_theta *sketch, struct bg_str stored)
{
    const uint8_t *bytes = stored.data;
    size_t words = stored.len / 8;
    size_t preamble = words > 0 ? bytes[0] & 0x3FU : 0;

    if (preamble < 1 || preamble > BG_MIN(words, (size_t)3) || bytes[1] != SERIAL_VERSION ||
        bytes[2] != FAMILY_COMPACT || (bytes[5] & FLAG_BIG_ENDIAN) != 0) {
        return false;
    }
    if ((bytes[5] & FLAG_EMPTY) != 0) {
        return true;
    }
    size_t count = preamble > 1 ? bg_load_u32(bytes + 8) : 1;
    uint64_t theta = preamble > 2 ? bg_load_u64(bytes + 16) : MAX_THETA;
    if ((bytes[6] | bytes[7] << 8) != SEED_HASH || count > words - preamble || theta == 0) {
        return false;
    }
    sketch->theta = BG_MIN(sketch->theta, theta);
    for (size_t i = 0; i < count; i++) {
        add_hash(sketch, bg_load_u64(bytes + (preamble + i) * 8));
    }
    return true;
}

uint64_t bg_theta_finish(struct bg_theta *sketch, struct bg_buf *out)
{
    keep_lowest(sketch);
    bool is_exact = sketch->theta == MAX_THETA;
    uint8_t preamble = !is_exact ? 3 : sketch->count > 0 ? 2 : 1;
    uint8_t flags = FLAG_READ_ONLY | FLAG_COMPACT | FLAG_ORDERED | (preamble == 1 ? FLAG_EMPTY : 0);
    const struct {
        uint8_t preamble, version, family, unused[2], flags;
        uint16_t seed_hash;
        uint32_t count;
        float sampling;
        uint64_t theta;
    } head = { preamble,  SERIAL_VERSION,          FAMILY_COMPACT, { 0 },        flags,
               SEED_HASH, (uint32_t)sketch->count, 1.0F,           sketch->theta };

    bg_buf_append(out, &head, (size_t)preamble * 8);
    bg_buf_append(out, sketch->slots, sketch->count * sizeof *sketch->slots);
    bg_u128 estimate = (bg_u128)sketch->count * MAX_THETA / sketch->theta;
    return (uint64_t)BG_MIN(estimate, (bg_u128)INT64_MAX);
}
