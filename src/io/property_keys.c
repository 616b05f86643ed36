/*
 * Noticing a misspelt table property. Any key is allowed, so only a very near one is told of, or
 * one in a family whose keys we all know.
 */
#include "io/property_keys.h"

#include <stdio.h>

#include "base/arguments.h"
#include "base/error.h"
#include "base/str.h"
#include "bergy/transaction.h"

/* Two slips turn a short key into another word, as gc.enabled into cdc.enabled. */
#define SHORT_KEY_BYTES 16
#define KEY_SIZE 96

/* Java's TableProperties, and those that users set for us. A column's name follows a last dot. */
static const char *const known_keys[] = {
    "bergy.cluster-by",
    "bergy.maintain.compaction.enabled",
    "bergy.maintain.deletes.enabled",
    "bergy.maintain.enabled",
    "bergy.maintain.expiry.enabled",
    "bergy.maintain.manifests.enabled",
    "bergy.maintain.orphans.enabled",
    "bergy.maintain.orphans.interval-ms",
    "bergy.maintain.orphans.min-age-ms",
    "bergy.maintain.sort-by",
    "bergy.maintain.statistics.columns",
    "bergy.maintain.statistics.distinct-values",
    "bergy.maintain.statistics.enabled",
    "bergy.maintain.statistics.partitions",
    "bergy.maintain.strategy",
    "bergy.once.max-keys",
    "bergy.shared-folders",
    "commit.manifest-merge.enabled",
    "commit.manifest.min-count-to-merge",
    "commit.manifest.target-size-bytes",
    "commit.retry.max-wait-ms",
    "commit.retry.min-wait-ms",
    "commit.retry.num-retries",
    "commit.retry.total-timeout-ms",
    "commit.status-check.max-wait-ms",
    "commit.status-check.min-wait-ms",
    "commit.status-check.num-retries",
    "commit.status-check.total-timeout-ms",
    "compatibility.snapshot-id-inheritance.enabled",
    "encryption.data-key-length",
    "encryption.key-id",
    "engine.hive.enabled",
    "engine.hive.lock-enabled",
    "format-version",
    "gc.enabled",
    "history.expire.max-ref-age-ms",
    "history.expire.max-snapshot-age-ms",
    "history.expire.min-snapshots-to-keep",
    "identifier-fields.rely",
    "read.data-planning-mode",
    "read.delete-planning-mode",
    "read.orc.vectorization.batch-size",
    "read.orc.vectorization.enabled",
    "read.parquet.vectorization.batch-size",
    "read.parquet.vectorization.enabled",
    "read.split.adaptive-size.enabled",
    "read.split.metadata-target-size",
    "read.split.open-file-cost",
    "read.split.planning-lookback",
    "read.split.target-size",
    "schema.name-mapping.default",
    "write.avro.compression-codec",
    "write.avro.compression-level",
    "write.data.path",
    "write.delete.avro.compression-codec",
    "write.delete.avro.compression-level",
    "write.delete.distribution-mode",
    "write.delete.format.default",
    "write.delete.granularity",
    "write.delete.isolation-level",
    "write.delete.mode",
    "write.delete.orc.block-size-bytes",
    "write.delete.orc.compression-codec",
    "write.delete.orc.compression-strategy",
    "write.delete.orc.stripe-size-bytes",
    "write.delete.orc.vectorized.batch-size",
    "write.delete.parquet.compression-codec",
    "write.delete.parquet.compression-level",
    "write.delete.parquet.dict-size-bytes",
    "write.delete.parquet.page-row-limit",
    "write.delete.parquet.page-size-bytes",
    "write.delete.parquet.page-version",
    "write.delete.parquet.row-group-check-max-record-count",
    "write.delete.parquet.row-group-check-min-record-count",
    "write.delete.parquet.row-group-limit",
    "write.delete.parquet.row-group-size-bytes",
    "write.delete.target-file-size-bytes",
    "write.distribution-mode",
    "write.folder-storage.path",
    "write.format.default",
    "write.location-provider.impl",
    "write.manifest.compression-codec",
    "write.manifest.compression-level",
    "write.merge.distribution-mode",
    "write.merge.isolation-level",
    "write.merge.mode",
    "write.metadata.compression-codec",
    "write.metadata.delete-after-commit.enabled",
    "write.metadata.metrics.column.",
    "write.metadata.metrics.default",
    "write.metadata.metrics.max-inferred-column-defaults",
    "write.metadata.path",
    "write.metadata.previous-versions-max",
    "write.object-storage.enabled",
    "write.object-storage.partitioned-paths",
    "write.object-storage.path",
    "write.orc.block-size-bytes",
    "write.orc.bloom.filter.columns",
    "write.orc.bloom.filter.fpp",
    "write.orc.compression-codec",
    "write.orc.compression-strategy",
    "write.orc.stripe-size-bytes",
    "write.orc.vectorized.batch-size",
    "write.parquet.bloom-filter-adaptive-enabled",
    "write.parquet.bloom-filter-enabled.column.",
    "write.parquet.bloom-filter-fpp.column.",
    "write.parquet.bloom-filter-max-bytes",
    "write.parquet.bloom-filter-ndv.column.",
    "write.parquet.compression-codec",
    "write.parquet.compression-level",
    "write.parquet.dict-encoding-enabled.column.",
    "write.parquet.dict-size-bytes",
    "write.parquet.page-row-limit",
    "write.parquet.page-size-bytes",
    "write.parquet.page-version",
    "write.parquet.row-group-check-max-record-count",
    "write.parquet.row-group-check-min-record-count",
    "write.parquet.row-group-limit",
    "write.parquet.row-group-size-bytes",
    "write.parquet.row-group-size-track-uncompressed",
    "write.parquet.shred-variants",
    "write.parquet.stats-enabled.column.",
    "write.parquet.variant-inference-buffer-size",
    "write.py-location-provider.impl",
    "write.spark.accept-any-schema",
    "write.spark.advisory-partition-size-bytes",
    "write.spark.auto-schema-evolution.enabled",
    "write.spark.fanout.enabled",
    "write.summary.partition-limit",
    "write.target-file-size-bytes",
    "write.update.distribution-mode",
    "write.update.isolation-level",
    "write.update.mode",
    "write.upsert.enabled",
    "write.wap.enabled",
};

static const char *const closed_families[] = { "bergy.", "history.expire." };

/* These begin the keys that we write ourselves. */
static const char *const own_records[] = { "bergy.cell.",     "bergy.copy.", "bergy.crs.",
                                           "bergy.frame",     "bergy.lake.", "bergy.once.keys.",
                                           "bergy.rewritten." };

bool bg_key_is_in(const char *key, const char *family)
{
    return bg_str_is_fold(bg_str_of(key, BG_MIN(strlen(key), strlen(family))), family);
}

static bool is_in_any(const char *key, const char *const *families, size_t count)
{
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= bg_key_is_in(key, families[i]);
    }
    return found;
}

/* How much of `key` stands for `known`: all, or as many parts as a prefix has. */
static size_t compared_length(const char *key, const char *known)
{
    size_t len = 0;

    if (!bg_str_ends_with(bg_str_c(known), bg_str_c("."))) {
        return strlen(key);
    }
    for (const char *dot = strchr(known, '.'); dot != NULL; dot = strchr(dot + 1, '.')) {
        len += strcspn(key + len, ".");
        len += key[len] == '.';
    }
    return len;
}

static size_t shared_length(const char *a, const char *b)
{
    size_t len = 0;
    while (a[len] != '\0' && a[len] == b[len]) {
        len++;
    }
    return len;
}

/* For a key that is more than a slip away: the nearest of those that begin most like it. */
static const char *likeliest_relative(const char *key)
{
    struct bg_nearest nearest = { .name = key };
    const char *first = NULL;
    size_t most = strcspn(key, ".") + 2;

    for (size_t i = 0; i < BG_COUNT(known_keys); i++) {
        size_t len = shared_length(key, known_keys[i]);
        if (len > most) {
            nearest = (struct bg_nearest){ .name = key };
            first = known_keys[i];
            most = len;
        }
        if (len == most) {
            bg_nearest_offer(&nearest, known_keys[i]);
        }
    }
    return nearest.best != NULL ? nearest.best : first;
}

/* `*meant` is the known key that was likely meant, or NULL. */
static bool is_mistaken(const char *key, const char **meant)
{
    size_t least = SIZE_MAX;

    *meant = NULL;
    for (size_t i = 0; i < BG_COUNT(known_keys); i++) {
        char start[KEY_SIZE];
        struct bg_nearest nearest = { .name = start };
        size_t len = BG_MIN(compared_length(key, known_keys[i]), sizeof start - 1);

        (void)snprintf(start, sizeof start, "%.*s", (int)len, key);
        if (strcmp(start, known_keys[i]) == 0) {
            return false;
        }
        bg_nearest_offer(&nearest, known_keys[i]);
        if (nearest.best != NULL && nearest.distance < least &&
            nearest.distance <= (len < SHORT_KEY_BYTES ? 1U : 2U)) {
            *meant = nearest.best;
            least = nearest.distance;
        }
    }
    if (*meant == NULL && is_in_any(key, closed_families, BG_COUNT(closed_families))) {
        *meant = likeliest_relative(key);
        return true;
    }
    return *meant != NULL;
}

/* Objects to a mistaken key, if it or the one that was meant is in the family. */
static bergy_status check_key(const char *key, const char *family, const char *effect,
                              bergy_error *err)
{
    const char *meant = NULL;

    if (is_in_any(key, own_records, BG_COUNT(own_records)) || !is_mistaken(key, &meant) ||
        !(bg_key_is_in(key, family) || (meant != NULL && bg_key_is_in(meant, family)))) {
        return BERGY_OK;
    }
    bergy_status rc =
        bg_fail(err, BERGY_INVALID, "the table property %s is unknown%s", key, effect);
    if (meant != NULL) {
        bg_error_append(err, "; did you mean %s%s?", meant, key + compared_length(key, meant));
    }
    return rc;
}

bergy_status bergy_property_check_key(const char *key, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(key));
    return check_key(key, "", ", and has no effect", err);
}

bergy_status bg_check_key_family(bergy_properties properties, const char *family, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    for (size_t i = 0; i < properties.count && rc == BERGY_OK; i++) {
        rc = check_key(properties.items[i].key, family, ", and must be removed first", err);
    }
    return rc;
}
