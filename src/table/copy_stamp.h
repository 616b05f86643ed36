/* Reading the stamp: the properties that tie a copy to its source (docs/copying.md). */
#ifndef BG_TABLE_COPY_STAMP_H
#define BG_TABLE_COPY_STAMP_H

#include "metadata/table_metadata.h"

#define BG_STAMP_PREFIX "bergy.copy."
#define BG_STAMP_DIGEST BG_STAMP_PREFIX "digest"

bool bg_copy_is_stamp(const char *key);

/* NULL when memory is short. */
const char *bg_copy_digest(const struct bg_metadata *table, struct bg_arena *arena);

/* Whether the table is a copy with no commit of its own, so that it can be brought up to date. */
BG_NODISCARD bergy_status bg_copy_follows_source(const struct bg_metadata *table, bool *out,
                                                 bergy_error *err);

#endif
