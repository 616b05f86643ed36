/* Recognising a table whose folder was copied or moved, so that it uses the files beside it. */
#ifndef BG_CATALOG_COPIES_H
#define BG_CATALOG_COPIES_H

#include "bergy/view.h"
#include "catalog/catalog.h"

/* Names the folders of a copy that it has in common with its original, and so never cleans. */
#define BG_SHARED_FOLDERS_PROPERTY "bergy.shared-folders"

/*
 * For a state whose metadata has just been parsed: if its file does not lie where it says, sets the
 * metadata's `move`, and changes its folders and the storage to match. `site` may be NULL.
 */
BG_NODISCARD bergy_status bg_state_follow_move(struct bg_table_state *state,
                                               const struct bg_site *site, bergy_error *err);

/* Gives the state the storage that its metadata needs: `io`, through the move if there is one. */
BG_NODISCARD bergy_status bg_state_set_io(struct bg_table_state *state, bergy_io *io,
                                          bergy_error *err);

/* The location that a copied view's file still has, or NULL if it is no copy. */
const char *bg_view_moved_from(const bergy_view *view);

#endif
