/* The view handle. */
#ifndef BG_CATALOG_VIEW_H
#define BG_CATALOG_VIEW_H

#include "catalog/handle.h"
#include "metadata/view_change.h"

struct bergy_view {
    struct bg_ref ref;
    struct bg_arena arena;
    bergy_catalog *catalog; /* NULL if it was opened from its file. */
    bergy_identifier name;
    const char *moved_from;    /* If it was copied, the location that its file states; or NULL. */
    const char *file_location; /* May be NULL. */
    struct bg_view_metadata metadata;
};

/* Makes a handle of a metadata file's bytes. `catalog` and `file_location` may be NULL. */
BG_NODISCARD bergy_status bg_view_parse(bergy_catalog *catalog, bergy_identifier name,
                                        const char *file_location, struct bg_str bytes,
                                        bergy_view **out, bergy_error *err);

/* Makes a handle of a reply, reading the file unless the reply holds its text. */
BG_NODISCARD bergy_status bg_view_from_reply(bergy_catalog *catalog, bergy_identifier name,
                                             bergy_table_reply *reply, bergy_view **out,
                                             bergy_error *err);

/* As bergy_catalog_create_view, for a change that adds a version and makes it current. */
BG_NODISCARD bergy_status bg_view_create(bergy_catalog *catalog, bergy_identifier name,
                                         struct bg_view_change change, bergy_view **out,
                                         bergy_error *err);

#endif
