/* Counting what a snapshot adds and removes, in all and by partition. */
#include "table/snapshot/summary.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/properties.h"

#define PARTITIONS_KEY "partition-summaries-included"
#define PARTITION_PREFIX "partitions."

enum measure {
    DATA_FILES,
    RECORDS,
    BYTES,
    DELETE_FILES,
    POSITION_FILES,
    VECTORS,
    EQUALITY_FILES,
    POSITIONS,
    EQUALITIES,
    MEASURE_COUNT
};

enum side {
    ADDED,
    REMOVED,
    TOTAL
};

static const char *const keys[MEASURE_COUNT][3] = {
    { "added-data-files", "deleted-data-files", "total-data-files" },
    { "added-records", "deleted-records", "total-records" },
    { "added-files-size", "removed-files-size", "total-files-size" },
    { "added-delete-files", "removed-delete-files", "total-delete-files" },
    { "added-position-delete-files", "removed-position-delete-files", NULL },
    { "added-dvs", "removed-dvs", NULL },
    { "added-equality-delete-files", "removed-equality-delete-files", NULL },
    { "added-position-deletes", "removed-position-deletes", "total-position-deletes" },
    { "added-equality-deletes", "removed-equality-deletes", "total-equality-deletes" },
};

/* Unsigned, so that absurd counts in a manifest wrap rather than overflow. */
struct tally {
    uint64_t counts[MEASURE_COUNT][2];
    const struct bg_data_file *example;
};

struct summary {
    const struct bg_summary_facts *facts;
    struct bg_arena *arena;
    struct tally whole;
    struct bg_keyset partitions;
    struct bg_buf tallies; /* By partition. */
    struct bg_buf items;   /* bergy_property */
};

static void tally_file(struct tally *tally, enum side side, const struct bg_data_file *file)
{
    uint64_t records = (uint64_t)file->metrics.record_count;
    tally->example = file;
    tally->counts[BYTES][side] += (uint64_t)bg_data_file_own_bytes(file);
    tally->counts[file->content == BG_CONTENT_DATA ? DATA_FILES : DELETE_FILES][side]++;
    if (file->content == BG_CONTENT_DATA) {
        tally->counts[RECORDS][side] += records;
    } else if (file->content == BG_CONTENT_EQUALITY_DELETES) {
        tally->counts[EQUALITY_FILES][side]++;
        tally->counts[EQUALITIES][side] += records;
    } else {
        tally->counts[file->format == BG_FORMAT_PUFFIN ? VECTORS : POSITION_FILES][side]++;
        tally->counts[POSITIONS][side] += records;
    }
}

static bergy_status tally_list(struct summary *summary, enum side side,
                               struct bg_change_files files, bergy_error *err)
{
    struct bg_buf key = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < files.count; i++) {
        size_t index = 0;
        key.len = 0;
        bg_data_file_partition_key(&key, files.items[i]);
        BG_TRY(bg_buf_status(&key, err));
        BG_TRY(bg_keyset_add(&summary->partitions, bg_buf_view(&key), &index, err));
        if (index == BG_BUF_COUNT(&summary->tallies, struct tally)) {
            bg_buf_append_repeated(&summary->tallies, 0, sizeof(struct tally));
            BG_TRY(bg_buf_status(&summary->tallies, err));
        }
        tally_file(BG_BUF_ITEMS(&summary->tallies, struct tally) + index, side, files.items[i]);
        tally_file(&summary->whole, side, files.items[i]);
    }
done:
    bg_buf_dispose(&key);
    return rc;
}

/* Takes NULL for text that could not be allocated. */
static void put(struct summary *summary, const char *key, const char *value)
{
    bg_buf_append(&summary->items, &(bergy_property){ key, value }, sizeof(bergy_property));
    if (key == NULL || value == NULL) {
        summary->items.failure = BERGY_NO_MEMORY;
    }
}

static void put_count(struct summary *summary, const char *key, uint64_t count)
{
    put(summary, key, bg_arena_printf(summary->arena, "%" PRIu64, count));
}

/* A total that the parent did not keep is not known, and is left out. */
static void put_total(struct summary *summary, enum measure measure)
{
    const struct bg_snapshot *parent = summary->facts->parent;
    const char *key = keys[measure][TOTAL];
    int64_t before = 0;
    if (key == NULL ||
        (parent != NULL &&
         !bg_parse_int(bg_str_c(bg_property_text(parent->summary, key, "")), &before))) {
        return;
    }
    const uint64_t *counts = summary->whole.counts[measure];
    uint64_t after = (uint64_t)before + counts[ADDED] - counts[REMOVED];
    if (after <= INT64_MAX) {
        put_count(summary, key, after);
    }
}

static void put_partition(struct summary *summary, const struct tally *tally)
{
    const struct bg_data_file *file = tally->example;
    const struct bg_spec *spec = bg_metadata_spec(summary->facts->metadata, file->spec_id);
    struct bg_buf key = { 0 };
    struct bg_buf value = { 0 };
    if (spec == NULL || spec->field_count == 0) {
        return;
    }
    bg_buf_append_text(&key, PARTITION_PREFIX);
    bg_spec_format_path(&key, spec, file->partition_type, file->partition);
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        for (int side = ADDED; side <= REMOVED; side++) {
            if (tally->counts[measure][side] > 0) {
                bg_buf_printf(&value, "%s%s=%" PRIu64, value.len > 0 ? "," : "",
                              keys[measure][side], tally->counts[measure][side]);
            }
        }
    }
    put(summary, bg_arena_take(summary->arena, &key), bg_arena_take(summary->arena, &value));
}

static void put_all(struct summary *summary, size_t partition_limit)
{
    const struct bg_summary_facts *facts = summary->facts;
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        for (int side = ADDED; side <= REMOVED; side++) {
            if (summary->whole.counts[measure][side] > 0) {
                put_count(summary, keys[measure][side], summary->whole.counts[measure][side]);
            }
        }
        put_total(summary, measure);
    }
    put_count(summary, "changed-partition-count", summary->partitions.count);
    put_count(summary, "manifests-created", facts->manifests_created);
    put_count(summary, "manifests-kept", facts->manifests_kept);
    put_count(summary, "manifests-replaced", facts->manifests_replaced);
    if (summary->partitions.count > 0 && summary->partitions.count <= partition_limit) {
        put(summary, PARTITIONS_KEY, "true");
        for (size_t i = 0; i < summary->partitions.count; i++) {
            put_partition(summary, BG_BUF_ITEMS(&summary->tallies, struct tally) + i);
        }
    }
}

bool bg_summary_is_worked_out(const char *key)
{
    bool is_count = strcmp(key, "operation") == 0 || strcmp(key, PARTITIONS_KEY) == 0 ||
                    bg_str_starts_with(bg_str_c(key), bg_str_c(PARTITION_PREFIX));

    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        for (int side = ADDED; side <= TOTAL; side++) {
            is_count |= keys[measure][side] != NULL && strcmp(key, keys[measure][side]) == 0;
        }
    }
    return is_count;
}

bergy_status bg_summary_make(const struct bg_summary_facts *facts, struct bg_arena *arena,
                             bergy_properties *out, bergy_error *err)
{
    struct summary summary = { .facts = facts, .arena = arena };
    int64_t partition_limit = 0;
    bergy_status rc;

    BG_TRY(bg_property_int(facts->metadata->properties, "write.summary.partition-limit", 0,
                           INT32_MAX, &partition_limit, err));
    BG_TRY(tally_list(&summary, ADDED, facts->added, err));
    BG_TRY(tally_list(&summary, REMOVED, facts->removed, err));
    put(&summary, "engine-name", "bergy");
    put(&summary, "engine-version", BERGY_VERSION);
    bg_buf_append(&summary.items, facts->extra.items, facts->extra.count * sizeof(bergy_property));
    put_all(&summary, (size_t)partition_limit);
    BG_TRY(bg_buf_status(&summary.items, err));
    bergy_properties all = { BG_BUF_ITEMS(&summary.items, bergy_property),
                             BG_BUF_COUNT(&summary.items, bergy_property) };
    BG_TRY(bg_properties_merge(all, (bergy_properties){ 0 }, arena, out, err));
done:
    bg_buf_dispose(&summary.items);
    bg_buf_dispose(&summary.tallies);
    bg_keyset_dispose(&summary.partitions);
    return rc;
}
