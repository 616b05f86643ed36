/* One computation of a snapshot's statistics, and what its two kinds share. */
#ifndef BG_MAINTAIN_STATISTICS_JOB_H
#define BG_MAINTAIN_STATISTICS_JOB_H

#include "bergy/statistics.h"
#include "table/commit/transaction.h"

struct bg_statistics_job {
    bergy_statistics_options options;
    const struct bg_metadata *metadata;
    const struct bg_snapshot *snapshot;
    struct bg_arena arena;
    /* The rest is not needed to tell what is due. */
    bergy_transaction *transaction;
    bergy_io *io;
    const bergy_runtime *runtime;
    struct bg_buf updates; /* The inside of a JSON array. */
    bergy_statistics_report report;
};

/* The table's files of one kind. */
struct bg_statistics_files {
    const struct bg_statistics_file *items;
    size_t count;
};

BG_INLINE struct bg_statistics_files bg_sketch_files(const struct bg_metadata *metadata)
{
    return (struct bg_statistics_files){ metadata->statistics, metadata->statistics_count };
}

BG_INLINE struct bg_statistics_files bg_partition_files(const struct bg_metadata *metadata)
{
    return (struct bg_statistics_files){ metadata->partition_statistics,
                                         metadata->partition_statistics_count };
}

/* NULL if the snapshot has none. */
const struct bg_statistics_file *bg_statistics_of(struct bg_statistics_files files,
                                                  int64_t snapshot_id);

/* That of the nearest ancestor which has one, not counting the job's snapshot; or NULL. */
const struct bg_statistics_file *bg_statistics_before(const struct bg_statistics_job *job,
                                                      struct bg_statistics_files files);

/* Names a new file in the metadata folder, which goes again unless the commit lands. */
BG_NODISCARD bergy_status bg_statistics_locate(struct bg_statistics_job *job, const char *prefix,
                                               const char *extension, const char **out,
                                               bergy_error *err);

/*
 * Begins the update that registers a file of the kind "statistics" or "partition-statistics". It
 * leaves the file's object open for more members, until bg_statistics_end_update.
 */
void bg_statistics_begin_update(struct bg_statistics_job *job, const char *kind,
                                const char *location, int64_t size_bytes);
void bg_statistics_end_update(struct bg_statistics_job *job);

/* In sketches.c: whether a column that the options ask for lacks a sketch, and making them. */
BG_NODISCARD bergy_status bg_sketches_are_due(struct bg_statistics_job *job, bool *out,
                                              bergy_error *err);
BG_NODISCARD bergy_status bg_sketches_write(struct bg_statistics_job *job, bergy_error *err);

/* In partitions.c: the struct of all partition fields, which may have none; and writing the file.
 */
BG_NODISCARD bergy_status bg_partition_totals_type(struct bg_statistics_job *job,
                                                   const struct bg_type **out, bergy_error *err);
BG_NODISCARD bergy_status bg_partition_totals_write(struct bg_statistics_job *job,
                                                    bergy_error *err);

#endif
