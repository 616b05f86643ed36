/* What is the same for tables and views: listing, testing and renaming their names. */
#include <stdlib.h>

#include "bergy/view.h"
#include "catalog/catalog.h"
#include "serve/errors.h"
#include "serve/rest/handlers.h"
#include "serve/tables.h"

#define DEFAULT_PAGE_NAMES 1000

static bool is_for_views(const struct bg_request *request)
{
    return (request->route->flags & BG_ROUTE_VIEW) != 0;
}

/* A client that sends no token, not even an empty one, cannot turn pages, and gets every name. */
static bergy_status read_paging(struct bg_request *request, bergy_list_options *options,
                                bergy_error *err)
{
    const char *size = NULL;
    char *end = NULL;
    bergy_status rc;

    BG_TRY(bg_request_parameter(request, request->query, "pageToken", &options->page_token, err));
    BG_TRY(bg_request_parameter(request, request->query, "pageSize", &size, err));
    options->page_size = options->page_token != NULL ? DEFAULT_PAGE_NAMES : 0;
    if (size != NULL) {
        long long count = strtoll(size, &end, 10);
        if (count < 1 || *end != '\0') {
            return bg_fail(err, BERGY_INVALID, "pageSize must be a number, 1 or more");
        }
        options->page_size =
            options->page_token != NULL ? (uint64_t)BG_MIN(count, BG_SERVE_MAX_PAGE_NAMES) : 0;
    }
done:
    return rc;
}

static bergy_status put_name(void *context, bergy_identifier name, bergy_name_kind kind,
                             bergy_error *err)
{
    struct bg_buf *out = &((struct bg_request *)context)->answer.own;

    (kind == BERGY_NAME_NAMESPACE ? bg_namespace_to_json : bg_identifier_to_json)(out, NULL, name);
    return bg_buf_status(out, err);
}

static bergy_status put_page(struct bg_request *request, bergy_list_options *options,
                             bergy_list_visitor visit, bergy_error *err)
{
    struct bg_buf *out = &request->answer.own;
    char *token = NULL;
    bergy_status rc;

    bg_json_begin_object(out, NULL);
    bg_json_begin_array(out, options->kind == BERGY_NAME_NAMESPACE ? "namespaces" : "identifiers");
    BG_TRY(bergy_catalog_list(request->serve->catalog, request->space, options, visit, request,
                              &token, err));
    bg_json_end_array(out);
    if (token != NULL) {
        bg_json_put_text(out, "next-page-token", token);
    } else {
        bg_json_put_null(out, "next-page-token");
    }
    bg_json_end_object(out);
done:
    bergy_free(token);
    return rc;
}

static bergy_status put_if_seen(void *context, bergy_identifier name, bergy_name_kind kind,
                                bergy_error *err)
{
    const struct bg_request *request = context;
    return bg_caller_sees(&request->caller, name) ? put_name(context, name, kind, err) : BERGY_OK;
}

bergy_status bg_serve_list_namespaces(struct bg_request *request, bergy_error *err)
{
    bergy_list_options options = { sizeof options, .kind = BERGY_NAME_NAMESPACE };
    const char *parent = "";
    bergy_status rc;

    BG_TRY(bg_request_parameter(request, request->query, "parent", &parent, err));
    BG_TRY(bg_request_split_space(request, parent, &request->space, err));
    request->name = request->space;
    BG_TRY(read_paging(request, &options, err));
    if (!bg_caller_sees(&request->caller, request->space)) {
        return bg_request_need(request, BERGY_RIGHT_READ, request->space, err);
    }
    /* A token spells a name, which may be a hidden one. Such a caller sees few, in one page. */
    if (!bg_caller_may(&request->caller, BERGY_RIGHT_READ, request->space)) {
        options.page_size = 0;
    }
    BG_TRY(put_page(request, &options, put_if_seen, err));
done:
    return rc;
}

bergy_status bg_serve_list(struct bg_request *request, bergy_error *err)
{
    bergy_list_options options = { sizeof options, .kind = is_for_views(request)
                                                               ? BERGY_NAME_VIEW
                                                               : BERGY_NAME_TABLE };
    bergy_status rc;

    BG_TRY(read_paging(request, &options, err));
    rc = put_page(request, &options, put_name, err);
    /* Engines list the views beside the tables, also where there can be none. */
    if (rc == BERGY_UNSUPPORTED && is_for_views(request)) {
        request->answer.own.len = 0;
        bg_buf_append_text(&request->answer.own, "{\"identifiers\":[]}");
        rc = BERGY_OK;
    }
done:
    return rc;
}

static bergy_status name_exists(const struct bg_request *request, bool *out, bergy_error *err)
{
    return (is_for_views(request) ? bergy_catalog_view_exists : bergy_catalog_table_exists)(
        request->serve->catalog, request->name, out, err);
}

bergy_status bg_serve_exists(struct bg_request *request, bergy_error *err)
{
    bool exists = false;
    bergy_status rc = name_exists(request, &exists, err);

    return rc == BERGY_OK && !exists ? BERGY_NO_SUCH_TABLE : rc;
}

bergy_status bg_request_check_name_is_free(const struct bg_request *request, bergy_error *err)
{
    bool exists = false;
    bergy_status rc = name_exists(request, &exists, err);

    return rc == BERGY_OK && exists ? BERGY_EXISTS : rc;
}

/* A table that cannot be loaded can still be renamed, and a record that is not rewritten is logged.
 */
static bergy_status rename_table(struct bg_serve *serve, bergy_identifier from, bergy_identifier to,
                                 bergy_error *err)
{
    struct bg_served_table *served = NULL;
    bool is_loaded = bg_served_table_load(serve, from, &served, NULL) == BERGY_OK;
    bergy_status rc = bergy_catalog_rename_table(serve->catalog, from, to, err);

    if (rc == BERGY_OK && is_loaded &&
        bg_folders_rename(served->table, &served->own, to, err) != BERGY_OK) {
        bg_serve_log_own(serve, "record", to, true, err->message);
    }
    bg_served_table_release(served);
    return rc;
}

bergy_status bg_serve_rename(struct bg_request *request, bergy_error *err)
{
    bergy_identifier to;
    bergy_status rc;

    BG_TRY(bg_request_read_name(request, request->json, "source", &request->name, err));
    BG_TRY(bg_request_read_name(request, request->json, "destination", &to, err));
    request->space = bg_identifier_parent(to);
    BG_TRY(bg_request_need(request, BERGY_RIGHT_WRITE, bg_identifier_parent(request->name), err));
    BG_TRY(bg_request_need(request, BERGY_RIGHT_WRITE, request->space, err));
    rc = is_for_views(request)
             ? bergy_catalog_rename_view(request->serve->catalog, request->name, to, err)
             : rename_table(request->serve, request->name, to, err);
    if (rc == BERGY_EXISTS) {
        return bg_refuse(request, 409, "AlreadyExistsException", err,
                         "Cannot rename %s to %s. %s already exists",
                         bg_plain_name(request->name).text, bg_plain_name(to).text,
                         bg_is_taken_by_view(request, to) ? "View" : "Table");
    }
    bg_buf_append_text(&request->remarks, "to ");
    bg_identifier_format(&request->remarks, to);
done:
    return rc;
}
