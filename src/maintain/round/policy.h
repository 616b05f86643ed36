/* What a table's properties say about its maintenance (docs/maintain.md). */
#ifndef BG_MAINTAIN_ROUND_POLICY_H
#define BG_MAINTAIN_ROUND_POLICY_H

#include "bergy/compact.h"
#include "table/table.h"

/* In the order of running. Each may give the later ones work, or spare them some. */
enum bg_job_kind {
    BG_JOB_COMPACTION,
    BG_JOB_DELETES,
    BG_JOB_MANIFESTS,
    BG_JOB_STATISTICS,
    BG_JOB_EXPIRY,
    BG_JOB_ORPHANS,
    BG_JOB_COUNT
};

/* As in reports, and in the job's properties. */
const char *bg_job_name(enum bg_job_kind job);

/* The name of a bergy_strategy, as the property and the command spell it. */
const char *bg_strategy_name(uint64_t strategy);

#define BG_KEPT_ELSEWHERE "it is an external or federated table"

/* `*out` says why the whole table is to be left alone, or is NULL. */
BG_NODISCARD bergy_status bg_policy_excuse(const bergy_table *table, const char **out,
                                           bergy_error *err);

/* Refuses a table under a namespace that has a property of ours, since none is inherited. */
BG_NODISCARD bergy_status bg_policy_check_namespaces(const bergy_table *table, bergy_error *err);

/* This and bg_policy_excuse refuse an unknown key that may have been meant to stop the work. */
BG_NODISCARD bergy_status bg_policy_allows(const struct bg_metadata *metadata, enum bg_job_kind job,
                                           bool *out, bergy_error *err);

/* Sets the members that the table decides. `sort_by` is borrowed from it. */
BG_NODISCARD bergy_status bg_policy_compaction(const struct bg_metadata *metadata,
                                               bergy_compaction_options *out, bergy_error *err);

/* Adds, to a refusal of those options, the properties that they came from. */
void bg_policy_name_order(const struct bg_metadata *metadata, bergy_error *err);

struct bg_orphan_policy {
    int64_t min_age_ms;
    int64_t interval_ms; /* Between two searches. */
};

BG_NODISCARD bergy_status bg_policy_orphans(const struct bg_metadata *metadata,
                                            struct bg_orphan_policy *out, bergy_error *err);

#endif
