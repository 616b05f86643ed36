/*
 * The metadata files that a table has had: those in its log, in the log of the oldest, and so on.
 */
#ifndef BG_MAINTAIN_CLEANUP_PAST_VERSIONS_H
#define BG_MAINTAIN_CLEANUP_PAST_VERSIONS_H

#include "maintain/cleanup/reach.h"

struct bg_past_versions {
    bergy_io *io;
    const struct bg_file_set *versions; /* The metadata files that can be read, by name. */
    struct bg_keyset names;
    /* This many of `names`, from the first, are the current file and its log. */
    size_t logged_count;
    int64_t lowest_logged; /* The lowest of their numbers. */
    size_t oldest;         /* The name whose log is still to be read, or BG_KEY_ABSENT. */
    int64_t since_ms;      /* Every file that the table has had since then is among the names. */
};

/* Dispose of it also after a failure. */
BG_NODISCARD bergy_status bg_past_versions_begin(struct bg_past_versions *past, bergy_io *io,
                                                 const struct bg_file_set *versions,
                                                 const struct bg_metadata *table, bergy_error *err);

/* Whether the table itself names the file, as its present one or in its log. */
bool bg_past_versions_logs(const struct bg_past_versions *past, const char *location);

/* Reads older logs until it finds the file's name, or until one has been pruned. */
BG_NODISCARD bergy_status bg_past_versions_find(struct bg_past_versions *past, const char *location,
                                                bool *out, bergy_error *err);

/* Reads one of the listed files. `*out` is NULL if it is absent or damaged. */
BG_NODISCARD bergy_status bg_past_versions_read(const struct bg_past_versions *past,
                                                struct bg_str name, struct bg_metadata **out,
                                                bergy_error *err);

/*
 * Whether two versions have given one sequence number to different snapshots. Neither then comes
 * from the other, which shows even after the files between them have been pruned.
 */
BG_NODISCARD bergy_status bg_versions_have_forked(const struct bg_metadata *one,
                                                  const struct bg_metadata *other, bool *out,
                                                  bergy_error *err);

void bg_past_versions_dispose(struct bg_past_versions *past);

#endif
