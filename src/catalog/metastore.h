/* Publishing for every catalog that keeps only a pointer for each table, through `swap_table`. */
#ifndef BG_METASTORE_H
#define BG_METASTORE_H

#include "catalog/handle.h"
#include "catalog/replace.h"

/* As bg_catalog_publish. */
BG_NODISCARD bergy_status bg_metastore_publish(bergy_catalog *catalog,
                                               const struct bg_new_version *versions, size_t count,
                                               bergy_error *err);

/* Points a name at the metadata's file. `old` is what it has now, and is NULL for a new name. */
BG_NODISCARD bergy_status bg_metastore_register(bergy_catalog *catalog, bergy_identifier name,
                                                const struct bg_metadata *old,
                                                const struct bg_metadata *metadata,
                                                bergy_error *err);

/* `*out` is parsed from the text: that proves it readable, and frees it from all earlier states. */
BG_NODISCARD bergy_status bg_metastore_serialize(const struct bg_metadata *draft,
                                                 const char *location, struct bg_buf *text,
                                                 struct bg_metadata **out, bergy_error *err);

/*
 * The calls below serve views too. This one leaves `*gzip`, the default, alone unless a codec is
 * set.
 */
BG_NODISCARD bergy_status bg_metastore_wants_gzip(bergy_properties properties, bool *gzip,
                                                  bergy_error *err);

/* Appends the name of the file after `previous`, which may be NULL, and a NUL. */
void bg_metastore_append_file_name(struct bg_buf *out, const char *previous, bool gzip);

BG_NODISCARD bergy_status bg_metastore_write_file(bergy_io *io, const char *location,
                                                  struct bg_str text, bool gzip, bergy_error *err);

#endif
