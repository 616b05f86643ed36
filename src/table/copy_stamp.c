/*
 * A stamp's digest covers what a commit can change, but no path or time. So it stays the same after
 * a relocation, and on a server that writes the metadata in its own way. The digest is stored: the
 * way to compute it must never change.
 */
#include "table/copy_stamp.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/properties.h"

bool bg_copy_is_stamp(const char *key)
{
    return bg_str_starts_with(bg_str_c(key), bg_str_c(BG_STAMP_PREFIX));
}

/* The hashes of facts are added up, so that their order does not count. */
static uint64_t take_fact(struct bg_buf *fact)
{
    uint64_t hash = bg_xxh64(bg_buf_view(fact));
    fact->len = 0;
    return hash;
}

static uint64_t digest_history(const struct bg_metadata *table, struct bg_buf *fact)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < table->snapshot_count; i++) {
        bg_buf_printf(fact, "snapshot %" PRId64, table->snapshots[i].id);
        sum += take_fact(fact);
    }
    for (size_t i = 0; i < table->ref_count; i++) {
        const struct bg_snapshot_ref *ref = &table->refs[i];
        bg_buf_printf(fact, "ref %" PRId64 " %d %" PRId32 " %" PRId64 " %" PRId64 " %s",
                      ref->snapshot_id, ref->is_tag, ref->min_snapshots_to_keep,
                      ref->max_snapshot_age_ms, ref->max_ref_age_ms, ref->name);
        sum += take_fact(fact);
    }
    for (size_t i = 0; i < table->statistics_count + table->partition_statistics_count; i++) {
        const struct bg_statistics_file *file =
            i < table->statistics_count ? &table->statistics[i]
                                        : &table->partition_statistics[i - table->statistics_count];
        bg_buf_printf(fact, "statistics %" PRId64 " %" PRId64, file->snapshot_id, file->size_bytes);
        sum += take_fact(fact);
    }
    return sum;
}

const char *bg_copy_digest(const struct bg_metadata *table, struct bg_arena *arena)
{
    struct bg_buf fact = { 0 };
    uint64_t sum = digest_history(table, &fact);

    bg_buf_printf(&fact, "table %" PRId32 " %" PRId64 " %" PRId32 " %" PRId32 " %" PRId32,
                  table->format_version, table->last_sequence_number, table->schema->id,
                  table->spec->id, table->sort_order->id);
    sum += take_fact(&fact);
    for (size_t i = 0; i < table->properties.count; i++) {
        bergy_property property = table->properties.items[i];
        if (!bg_copy_is_stamp(property.key)) {
            bg_buf_printf(&fact, "property %s=%s", property.key, property.value);
            sum += take_fact(&fact);
        }
    }
    bg_buf_printf(&fact, "%016" PRIx64, sum);
    return bg_arena_take(arena, &fact);
}

bergy_status bg_copy_follows_source(const struct bg_metadata *table, bool *out, bergy_error *err)
{
    const char *stamped = bg_property_text(table->properties, BG_STAMP_DIGEST, "");
    struct bg_arena arena = { 0 };

    *out = false;
    if (stamped[0] == '\0') {
        return BERGY_OK;
    }
    const char *found = bg_copy_digest(table, &arena);
    bergy_status rc = bg_allocated(found, err);
    *out = found != NULL && strcmp(found, stamped) == 0;
    bg_arena_dispose(&arena);
    return rc;
}
