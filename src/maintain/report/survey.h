/* The main branch's files at a glance, and the maintenance that they call for. */
#ifndef BG_MAINTAIN_REPORT_SURVEY_H
#define BG_MAINTAIN_REPORT_SURVEY_H

#include "base/number_text.h"
#include "bergy/health.h"
#include "maintain/round/due.h"

struct bg_advice {
    const char *command, *reason;
};

/* Start zeroed. It must not move. */
struct bg_survey {
    struct bg_arena arena;
    const char *name; /* The table's, or where it was opened from. */
    bergy_runtime runtime;
    struct bg_assessment assessment;
    /* These two are the assessment's. */
    const bergy_compaction *compaction;
    struct bg_manifest_list manifests;
    uint64_t data_bytes, rows, deleted_rows;
    bool is_estimate;             /* Of `deleted_rows`. */
    bergy_metadata_size metadata; /* Zeros if the folder cannot be listed. */
    struct bg_buf advice;         /* struct bg_advice */
    /* Why there is no advice: the table is passed over, or a property is wrong. Or NULL. */
    const char *excuse, *mistake;
};

/* Dispose of the survey also after a failure. */
BG_NODISCARD bergy_status bg_survey_table(struct bg_survey *survey, const bergy_table *table,
                                          const bergy_runtime *runtime, bergy_error *err);
void bg_survey_dispose(struct bg_survey *survey);

#endif
