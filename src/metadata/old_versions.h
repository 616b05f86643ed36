/* Which of its earlier metadata files a table keeps. Each holds the whole history of its time. */
#ifndef BG_METADATA_OLD_VERSIONS_H
#define BG_METADATA_OLD_VERSIONS_H

#include "metadata/table_metadata.h"

#define BG_DELETE_AFTER_COMMIT "write.metadata.delete-after-commit.enabled"

/* Whether each commit deletes the files that leave the log. */
bool bg_commits_prune(const struct bg_metadata *metadata);

/*
 * Whether expiry deletes the files that have left the log: unless the table forbids it, or is a
 * Hadoop table, whose numbered files are its catalog.
 */
bool bg_expiry_prunes(const struct bg_metadata *metadata);

/* The lowest number among the table's file and those in its log, or -1 if one has no number. */
int64_t bg_lowest_logged_version(const struct bg_metadata *metadata);

#endif
