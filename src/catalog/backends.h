/* The built-in back ends, besides those of catalog/sql/sql.h. */
#ifndef BG_CATALOG_BACKENDS_H
#define BG_CATALOG_BACKENDS_H

#include "base/arena.h"
#include "bergy/sys/catalog.h"
#include "metadata/table_metadata.h"

extern const bergy_catalog_backend bg_rest_backend, bg_glue_backend, bg_hive_backend,
    bg_hadoop_backend;

/* A REST catalog's settings, with its server's defaults and overrides. */
bergy_properties bg_rest_properties(const void *context);

/* Asks `bergy serve` for another table of its database in this one's folder. NULL is none. */
BG_NODISCARD bergy_status bg_rest_find_twin(void *context, bergy_identifier name,
                                            struct bg_arena *arena, const char **out,
                                            bergy_error *err);

/*
 * What bg_catalog_replace does in a Hadoop catalog, which has no `swap_table`. `base` may be NULL.
 */
BG_NODISCARD bergy_status bg_hadoop_replace(void *context, bergy_identifier name, bergy_io *io,
                                            const struct bg_metadata *base,
                                            const struct bg_metadata *draft,
                                            bergy_table_reply *reply, bergy_error *err);

#endif
