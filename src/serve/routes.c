/* The table of routes. The spec's `endpoints` and the metrics' labels come from it too. */
#include "serve/routes.h"

#include "serve/auth/sign_in.h"
#include "serve/pages/pages.h"
#include "serve/rest/handlers.h"
#include "serve/s3/access.h"

#define SPACE "/v1/namespaces/{namespace}"
#define TABLE SPACE "/tables/{table}"
#define VIEW SPACE "/views/{view}"

enum {
    CHANGES = BG_ROUTE_CHANGES,
    JSON = BG_ROUTE_JSON,
    OF_VIEW = BG_ROUTE_VIEW,
    HEAVY = BG_ROUTE_HEAVY,
    PAGE = BG_ROUTE_PAGE
};

/* clang-format off */
static const struct bg_route ROUTES[] = {
    { "GET", TABLE, "loadTable", BG_NEEDS_READ, 0, .handle = bg_serve_load_table },
    { "POST", TABLE, "updateTable", BG_NEEDS_WRITE, CHANGES | JSON,
      bg_serve_update_table, bg_serve_updated_table_again },
    { "HEAD", TABLE, "tableExists", BG_NEEDS_READ, 0, .handle = bg_serve_exists },
    { "DELETE", TABLE, "dropTable", BG_NEEDS_WRITE, CHANGES, .handle = bg_serve_drop_table },
    { "GET", SPACE "/tables", "listTables", BG_NEEDS_READ, 0, .handle = bg_serve_list },
    { "POST", SPACE "/tables", "createTable", BG_NEEDS_WRITE, CHANGES | JSON,
      bg_serve_create_table, bg_serve_made_table_again },
    { "POST", SPACE "/register", "registerTable", BG_NEEDS_WRITE, CHANGES | JSON,
      bg_serve_register_table, bg_serve_made_table_again },
    { "POST", "/v1/tables/rename", "renameTable", BG_NEEDS_CALLER, CHANGES | JSON,
      .handle = bg_serve_rename },
    { "POST", "/v1/transactions/commit", "commitTransaction", BG_NEEDS_CALLER, CHANGES | JSON,
      .handle = bg_serve_commit_transaction },
    { "POST", TABLE "/metrics", "reportMetrics", BG_NEEDS_READ, JSON, .handle = bg_serve_report },
    { "GET", TABLE "/credentials", "loadCredentials", BG_NEEDS_READ, 0,
      .handle = bg_serve_credentials },
    { "GET", TABLE "/bergy-twin", "findTwin", BG_NEEDS_READ, 0, .handle = bg_serve_find_twin },
    { "POST", TABLE "/sign", "signRequest", BG_NEEDS_READ, JSON, .handle = bg_serve_sign },

    { "POST", TABLE "/plan", "planTableScan", BG_NEEDS_READ, JSON | HEAVY,
      .handle = bg_serve_plan },
    { "GET", TABLE "/plan/{plan-id}", "fetchPlanningResult", BG_NEEDS_READ, HEAVY,
      .handle = bg_serve_fetch_plan },
    { "DELETE", TABLE "/plan/{plan-id}", "cancelPlanning", BG_NEEDS_READ, 0,
      .handle = bg_serve_cancel_plan },
    { "POST", TABLE "/tasks", "fetchScanTasks", BG_NEEDS_READ, JSON | HEAVY,
      .handle = bg_serve_fetch_tasks },

    { "GET", "/v1/namespaces", "listNamespaces", BG_NEEDS_CALLER, 0,
      .handle = bg_serve_list_namespaces },
    { "POST", "/v1/namespaces", "createNamespace", BG_NEEDS_CALLER, CHANGES | JSON,
      .handle = bg_serve_create_namespace },
    { "GET", SPACE, "loadNamespaceMetadata", BG_NEEDS_CALLER, 0,
      .handle = bg_serve_load_namespace },
    { "HEAD", SPACE, "namespaceExists", BG_NEEDS_CALLER, 0, .handle = bg_serve_namespace_exists },
    { "DELETE", SPACE, "dropNamespace", BG_NEEDS_ADMIN, CHANGES,
      .handle = bg_serve_drop_namespace },
    { "POST", SPACE "/properties", "updateProperties", BG_NEEDS_ADMIN, CHANGES | JSON,
      .handle = bg_serve_update_namespace },

    { "GET", SPACE "/views", "listViews", BG_NEEDS_READ, OF_VIEW, .handle = bg_serve_list },
    { "POST", SPACE "/views", "createView", BG_NEEDS_WRITE, OF_VIEW | CHANGES | JSON,
      bg_serve_create_view, bg_serve_made_view_again },
    { "POST", SPACE "/register-view", "registerView", BG_NEEDS_WRITE, OF_VIEW | CHANGES | JSON,
      bg_serve_register_view, bg_serve_made_view_again },
    { "GET", VIEW, "loadView", BG_NEEDS_READ, OF_VIEW, .handle = bg_serve_load_view },
    { "POST", VIEW, "replaceView", BG_NEEDS_WRITE, OF_VIEW | CHANGES | JSON,
      bg_serve_replace_view, bg_serve_load_view },
    { "HEAD", VIEW, "viewExists", BG_NEEDS_READ, OF_VIEW, .handle = bg_serve_exists },
    { "DELETE", VIEW, "dropView", BG_NEEDS_WRITE, OF_VIEW | CHANGES, .handle = bg_serve_drop_view },
    { "POST", "/v1/views/rename", "renameView", BG_NEEDS_CALLER, OF_VIEW | CHANGES | JSON,
      .handle = bg_serve_rename },

    { "GET", "/v1/config", "getConfig", BG_NEEDS_CALLER, 0, .handle = bg_serve_config },
    { "POST", "/v1/oauth/tokens", "getToken", BG_NEEDS_NOTHING, 0, .handle = bg_serve_token },
    { "GET", "/health", "health", BG_NEEDS_NOTHING, 0, .handle = bg_serve_health },
    { "GET", "/metrics", "metrics", BG_NEEDS_CALLER, 0, .handle = bg_serve_metrics },

    { "GET", "/", "catalogPage", BG_NEEDS_CALLER, PAGE | HEAVY, .handle = bg_serve_catalog_page },
    { "GET", "/table", "tablePage", BG_NEEDS_CALLER, PAGE | HEAVY, .handle = bg_serve_table_page },
    { "GET", "/report", "reportPage", BG_NEEDS_CALLER, PAGE | HEAVY,
      .handle = bg_serve_report_page },
    { "GET", "/view", "viewPage", BG_NEEDS_CALLER, PAGE | OF_VIEW, .handle = bg_serve_view_page },
};
/* clang-format on */

_Static_assert(BG_COUNT(ROUTES) < BG_METRICS_MAX_ROUTES, "each route has its counters");

void bg_routes_install(struct bg_serve *serve)
{
    serve->routes = ROUTES;
    serve->route_count = BG_COUNT(ROUTES);
}
