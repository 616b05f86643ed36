/* A snapshot's summary (table spec, Appendix F). */
#ifndef BG_TABLE_SNAPSHOT_SUMMARY_H
#define BG_TABLE_SNAPSHOT_SUMMARY_H

#include "table/snapshot/change.h"

struct bg_summary_facts {
    const struct bg_metadata *metadata;
    const struct bg_snapshot *parent; /* May be NULL. */
    struct bg_change_files added, removed;
    size_t manifests_created, manifests_kept, manifests_replaced;
    bergy_properties extra; /* The caller's. Counts that we work out override them. */
};

BG_NODISCARD bergy_status bg_summary_make(const struct bg_summary_facts *facts,
                                          struct bg_arena *arena, bergy_properties *out,
                                          bergy_error *err);

/* Whether the key's value follows from the snapshot's files, and so holds for no other snapshot. */
bool bg_summary_is_worked_out(const char *key);

/* What a file adds to a table's size: a vector is only a part of its file. */
BG_INLINE int64_t bg_data_file_own_bytes(const struct bg_data_file *file)
{
    return file->format == BG_FORMAT_PUFFIN ? file->content_size_bytes : file->metrics.size_bytes;
}

#endif
