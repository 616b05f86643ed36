/* A table that is a folder of numbered metadata files (table spec, "File System Tables"). */
#ifndef BG_HADOOP_VERSIONS_H
#define BG_HADOOP_VERSIONS_H

#include "base/buf.h"
#include "bergy/sys/catalog.h"

/* The last state of a dropped table, whose folder is then neither a table nor a namespace. */
#define BG_DROPPED_FILE "/metadata/dropped.json"

/* Appends the location of the current version. BERGY_NO_SUCH_TABLE if the folder has none. */
BG_NODISCARD bergy_status bg_versions_find(bergy_io *io, const char *folder, struct bg_buf *out,
                                           bergy_error *err);

/* As the back end's `commit_table`. */
BG_NODISCARD bergy_status bg_versions_commit(bergy_io *io, const char *folder,
                                             const char *requirements, const char *updates,
                                             bergy_table_reply *reply, bergy_error *err);

/* Removes the numbered files and the hint, and nothing else. */
BG_NODISCARD bergy_status bg_versions_drop(bergy_io *io, const char *folder, bergy_error *err);

#endif
