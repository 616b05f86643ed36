/* The rules by which a job is due. A round of maintenance and the advice both ask here. */
#ifndef BG_MAINTAIN_ROUND_DUE_H
#define BG_MAINTAIN_ROUND_DUE_H

#include "maintain/compact/plan.h"
#include "maintain/round/policy.h"

/* What has been read of one version of a table. Set the first three members, and zero the rest. */
struct bg_assessment {
    const bergy_table *table;
    const bergy_runtime *runtime;
    /* No job is run, so each is judged as if the compaction had taken its files. */
    bool is_forecast;
    struct bg_arena arena;
    bergy_compaction *compaction; /* An outline. Its `files` are all of the main branch's. */
    bool compacts;                /* Whether that outline is the table's own, and is due. */
    struct bg_manifest_list manifests;
};

struct bg_due {
    bool is_due;
    /* Why it is not to run although it may be due; NULL if the table has only turned it off. */
    const char *obstacle;
    bool is_passed_over;
    /* The files that a rewrite would replace, and an estimate of their successors. */
    uint64_t files, bytes, expected_files, expected_bytes;
    uint64_t data_files;      /* Those whose deletes would be rewritten. */
    uint64_t snapshots, refs; /* To expire. `files` and `bytes` are then of old metadata files. */
};

/* Reads only metadata. The texts last as long as the assessment. */
BG_NODISCARD bergy_status bg_assess(struct bg_assessment *assessment, enum bg_job_kind job,
                                    struct bg_due *out, bergy_error *err);

/* These fill `compaction` and `manifests`, unless a job's rule has done so. */
BG_NODISCARD bergy_status bg_assessment_read_files(struct bg_assessment *assessment,
                                                   bergy_error *err);
BG_NODISCARD bergy_status bg_assessment_read_manifests(struct bg_assessment *assessment,
                                                       bergy_error *err);

void bg_assessment_dispose(struct bg_assessment *assessment);

#endif
