/* Which of a partition's files a compaction rewrites, and why. */
#ifndef BG_MAINTAIN_COMPACT_REASONS_H
#define BG_MAINTAIN_COMPACT_REASONS_H

#include "maintain/compact/plan.h"

/* From the least pressing reason. A small file is worth it only together with others. */
enum bg_reason {
    BG_NO_REASON,
    BG_REASON_REQUESTED,
    BG_REASON_SMALL,
    BG_REASON_LARGE,
    BG_REASON_DELETES,
    BG_REASON_OVERLAP,
    BG_REASON_ORC,
    BG_REASON_OLD_SPEC
};

struct bg_file_choice {
    const struct bg_task *tasks; /* The files of one partition. */
    size_t count;
    enum bg_reason *reasons; /* One for each. */
    double overlap;          /* Of the files that were judged for it. */
};

/* Fills `reasons` and `overlap`. */
BG_NODISCARD bergy_status bg_choose_files(bergy_compaction *plan, struct bg_file_choice *choice,
                                          bergy_error *err);

BG_INLINE bool bg_is_of_old_spec(const bergy_compaction *plan, const struct bg_data_file *file)
{
    return file->spec_id != plan->table->state.metadata->spec->id;
}

#endif
