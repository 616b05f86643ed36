/* Paths are split at their slashes before they are unescaped, so a name may hold any character. */
#include "serve/match.h"

#define MAX_VARIABLES 3

/* Those of the path, in its order: a namespace, a table or a view, and a plan's id. */
struct variables {
    struct bg_str items[MAX_VARIABLES];
    size_t count;
};

static bool fits(const char *pattern, struct bg_str path, struct variables *out)
{
    size_t at = 0;

    out->count = 0;
    while (*pattern != '\0' && at < path.len) {
        if (*pattern != '{') {
            if (*pattern++ != (char)path.data[at++]) {
                return false;
            }
            continue;
        }
        size_t start = at;
        while (at < path.len && path.data[at] != '/') {
            at++;
        }
        if (at == start) {
            return false;
        }
        out->items[out->count++] = bg_str_of(path.data + start, at - start);
        pattern = strchr(pattern, '}') + 1;
    }
    return *pattern == '\0' && at == path.len;
}

/* The Java library writes a space as a plus, and escapes a real plus. Others leave one as it is. */
static bool has_plus_for_space(const struct bg_request *request)
{
    const char *client = bg_request_header(request, "X-Client-Version");
    return client != NULL && bg_str_starts_with(bg_str_c(client), bg_str_c("Apache Iceberg"));
}

static bergy_status read_variables(struct bg_request *request, const struct variables *variables,
                                   bergy_error *err)
{
    const char *texts[MAX_VARIABLES] = { "", NULL, NULL };
    bergy_status rc;

    for (size_t i = 0; i < variables->count; i++) {
        BG_TRY(bg_request_unescape(request, variables->items[i], has_plus_for_space(request),
                                   &texts[i], err));
    }
    BG_TRY(bg_request_split_space(request, texts[0], &request->space, err));
    request->name = request->space;
    BG_TRY(texts[1] != NULL
               ? bg_request_join(request, request->space, texts[1], &request->name, err)
               : BERGY_OK);
    request->plan_id = texts[2];
done:
    return rc;
}

/* `allowed` gets the methods that the path does have. */
static const struct bg_route *find(const struct bg_serve *serve, const char *method,
                                   struct bg_str path, struct variables *variables,
                                   struct bg_buf *allowed)
{
    for (const struct bg_route *route = serve->routes; route < serve->routes + serve->route_count;
         route++) {
        if ((allowed != NULL || strcmp(route->method, method) == 0) &&
            fits(route->path, path, variables)) {
            if (allowed == NULL) {
                return route;
            }
            bg_buf_printf(allowed, "%s%s", allowed->len > 0 ? ", " : "", route->method);
        }
    }
    return NULL;
}

static bergy_status refuse(struct bg_request *request, struct bg_str path, bergy_error *err)
{
    struct bg_buf allowed = { 0 };

    find(request->serve, request->method, path, &(struct variables){ 0 }, &allowed);
    if (allowed.len == 0) {
        return bg_refuse(request, 404, "NotFoundException", err, "the server has no such path");
    }
    bg_answer_add_header(request, "Allow", bg_arena_take(&request->arena, &allowed));
    return bg_refuse(request, 405, "UnsupportedOperationException", err,
                     "the path does not take that method");
}

bergy_status bg_match_route(struct bg_request *request, bergy_error *err)
{
    struct bg_str path = bg_str_of(request->target, strcspn(request->target, "?"));
    struct variables variables;

    request->query = bg_str_c(request->target + path.len + (request->target[path.len] == '?'));
    /* Clients join an address and a path with too many slashes, or end in one. */
    while (bg_str_starts_with(path, bg_str_c("//"))) {
        path = bg_str_from(path, 1);
    }
    path.len -= path.len > 1 && path.data[path.len - 1] == '/';
    request->route = find(request->serve, request->method, path, &variables, NULL);
    if (request->route == NULL && strcmp(request->method, "HEAD") == 0) {
        request->route = find(request->serve, "GET", path, &variables, NULL);
    }
    return request->route != NULL ? read_variables(request, &variables, err)
                                  : refuse(request, path, err);
}
