/* What is about the server itself: its configuration, health and metrics. */
#include "catalog/catalog.h"
#include "serve/rest/handlers.h"
#include "serve/rest/idempotency.h"

#define VERSION "/v1"

/* The spec's list leaves out the two that a client calls before it has the list. */
static void put_endpoints(struct bg_buf *out, const struct bg_serve *serve)
{
    bg_json_begin_array(out, "endpoints");
    for (const struct bg_route *route = serve->routes; route < serve->routes + serve->route_count;
         route++) {
        if (strncmp(route->path, VERSION "/", strlen(VERSION "/")) == 0 &&
            !bg_has_word("getConfig getToken", bg_str_c(route->operation))) {
            bg_json_begin_value(out, NULL);
            bg_buf_printf(out, "\"%s " VERSION "/{prefix}%s\"", route->method,
                          route->path + strlen(VERSION));
        }
    }
    bg_json_end_array(out);
}

/* There is one catalog, whatever warehouse is asked for. */
bergy_status bg_serve_config(struct bg_request *request, bergy_error *err)
{
    const struct bg_serve *serve = request->serve;
    struct bg_buf *out = &request->answer.own;

    bg_json_begin_object(out, NULL);
    bg_json_put_properties(out, "defaults", (bergy_properties){ 0 });
    bg_json_begin_object(out, "overrides");
    bg_json_put_text(out, BG_RECORD_KEEPER,
                     bg_site_recorded_address(bg_catalog_site(serve->catalog)));
    bg_json_end_object(out);
    put_endpoints(out, serve);
    if (serve->own_folder != NULL) {
        bg_json_put_text(out, "idempotency-key-lifetime", BG_REQUEST_KEY_LIFETIME);
    }
    bg_json_end_object(out);
    return bg_buf_status(out, err);
}

bergy_status bg_serve_report(struct bg_request *request, bergy_error *err)
{
    struct bg_serve_metrics *metrics = &request->serve->metrics;
    const struct bg_json *files =
        bg_json_get(bg_json_get(request->json, "metrics"), "result-data-files");
    const char *type = "";
    int64_t count = 0;
    bergy_status rc;

    BG_TRY_ASKED(bg_json_get_text(request->json, "report-type", BG_REQUIRED, &type, err));
    BG_TRY(bg_serve_exists(request, err));
    if (bg_has_word("scan-report scan_report", bg_str_c(type))) {
        bg_json_to_int(bg_json_get(files, "value"), &count);
        metrics->scan_reports++;
        metrics->reported_scan_files += (uint64_t)BG_MAX(count, 0);
    } else if (bg_has_word("commit-report commit_report", bg_str_c(type))) {
        metrics->commit_reports++;
    }
done:
    return rc;
}

/* Anyone may ask, so the cause of a failure goes only to the log. */
bergy_status bg_serve_health(struct bg_request *request, bergy_error *err)
{
    struct bg_serve *serve = request->serve;
    struct bg_clients *clients = NULL;
    bergy_status rc = bg_roster_get(&serve->roster, serve->catalog, &clients, err);

    bg_ref_release((struct bg_ref *)clients);
    request->answer.status = rc == BERGY_OK ? 200 : 503;
    bg_buf_append_text(&request->remarks, rc == BERGY_OK ? "" : err->message);
    bg_buf_append_text(&request->answer.own,
                       rc == BERGY_OK ? "{\"status\":\"ok\"}" : "{\"status\":\"unavailable\"}");
    return BERGY_OK;
}

bergy_status bg_serve_metrics(struct bg_request *request, bergy_error *err)
{
    const struct bg_serve *serve = request->serve;

    request->answer.content_type = "text/plain; version=0.0.4; charset=utf-8";
    bg_metrics_to_text(&request->answer.own, &serve->metrics, serve->routes, serve->route_count);
    return bg_buf_status(&request->answer.own, err);
}
