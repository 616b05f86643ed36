/*
 * Which folders a request may give to a table, a view or a namespace.
 *
 * Whoever may write a table gets to read and write all that lies in its folders. So a caller that
 * may not write the whole catalog must keep to its namespace's folder, and away from the other
 * tables there, which may have been renamed into other namespaces.
 */
#ifndef BG_SERVE_PLACEMENT_H
#define BG_SERVE_PLACEMENT_H

#include "serve/guard/folders.h"
#include "serve/request.h"

static inline bool bg_may_everywhere(const struct bg_request *request, bergy_right right)
{
    return bg_caller_may(&request->caller, right, (bergy_identifier){ 0 });
}

/*
 * Adds the location to the folders of the table or view `name`, or refuses it. One that they cover
 * passes. NULL and empty text are no location. The texts live in the request's arena.
 */
BG_NODISCARD bergy_status bg_place_folder(struct bg_request *request, bergy_identifier name,
                                          const char *location, struct bg_folder_list *folders,
                                          bergy_error *err);

/* The same for each property that names a folder. */
BG_NODISCARD bergy_status bg_place_properties(struct bg_request *request, bergy_identifier name,
                                              bergy_properties properties,
                                              struct bg_folder_list *folders, bergy_error *err);

/* The same for each folder that a table's updates set. New snapshots must lie in the folders. */
BG_NODISCARD bergy_status bg_place_updates(struct bg_request *request, bergy_identifier name,
                                           const struct bg_updates *updates,
                                           struct bg_folder_list *folders, bergy_error *err);

/* Adds updates that keep each folder which the others would leave as one of the table's own. */
BG_NODISCARD bergy_status bg_keep_earlier_folders(struct bg_request *request,
                                                  const struct bg_metadata *before,
                                                  struct bg_updates *updates, bergy_error *err);

/* Checks the `location` among properties that a namespace is to get. */
BG_NODISCARD bergy_status bg_place_namespace(struct bg_request *request, bergy_identifier space,
                                             bergy_properties properties, bergy_error *err);

/* The catalog's handle for work that the caller asks for in these folders. It is owned. */
BG_NODISCARD bergy_status bg_request_catalog(const struct bg_request *request, bergy_right right,
                                             const struct bg_folder_list *folders,
                                             bergy_catalog **out, bergy_error *err);

#endif
