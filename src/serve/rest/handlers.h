/* The handlers of the REST catalog spec's operations, each in the file that its comment names. */
#ifndef BG_SERVE_HANDLERS_H
#define BG_SERVE_HANDLERS_H

#include "serve/request.h"

/* service.c */
bergy_status bg_serve_config(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_report(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_health(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_metrics(struct bg_request *request, bergy_error *err);

/* names.c */
bergy_status bg_serve_list_namespaces(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_list(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_exists(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_rename(struct bg_request *request, bergy_error *err);

/* For a new table or view. A taken name is the likelier mistake, so it is tested before the folder.
 */
BG_NODISCARD bergy_status bg_request_check_name_is_free(const struct bg_request *request,
                                                        bergy_error *err);

/* namespaces.c */
bergy_status bg_serve_create_namespace(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_load_namespace(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_namespace_exists(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_update_namespace(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_drop_namespace(struct bg_request *request, bergy_error *err);

/* load.c */
bergy_status bg_serve_load_table(struct bg_request *request, bergy_error *err);

/* lifecycle.c */
bergy_status bg_serve_create_table(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_register_table(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_made_table_again(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_find_twin(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_drop_table(struct bg_request *request, bergy_error *err);

/* commit.c */
bergy_status bg_serve_update_table(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_updated_table_again(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_commit_transaction(struct bg_request *request, bergy_error *err);

/* views.c */
bergy_status bg_serve_create_view(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_register_view(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_made_view_again(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_load_view(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_replace_view(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_drop_view(struct bg_request *request, bergy_error *err);

/* plans.c */
bergy_status bg_serve_plan(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_fetch_plan(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_cancel_plan(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_fetch_tasks(struct bg_request *request, bergy_error *err);

#endif
