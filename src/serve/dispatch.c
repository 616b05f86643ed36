/* The checks that every route has, and what ends every request: its error, log line and counts. */
#include "serve/dispatch.h"

#include "base/clock.h"
#include "serve/auth/sign_in.h"
#include "serve/errors.h"
#include "serve/guard/origin.h"
#include "serve/match.h"
#include "serve/pages/pages.h"
#include "serve/rest/idempotency.h"

static bool has_flag(const struct bg_request *request, enum bg_route_flag flag)
{
    return request->route != NULL && (request->route->flags & flag) != 0;
}

static void put_failure(struct bg_request *request, bergy_status status, bergy_error *err)
{
    struct bg_answer *answer = &request->answer;

    bg_error_classify(request, status, err);
    answer->shared = (struct bg_str){ 0 };
    answer->content_type = NULL;
    bg_buf_dispose(&answer->own);
    if (has_flag(request, BG_ROUTE_PAGE)) {
        bg_page_put_error(request, err->message);
    } else {
        bg_error_put(request, err->message);
    }
    if (answer->status == 503) {
        bg_answer_add_header(request, "Retry-After", "1");
    }
    request->remarks.len = 0;
    bg_buf_append_text(&request->remarks, err->message);
}

/* Makes the answer whole. A success whose answer cannot be written is no refusal. */
static void settle(struct bg_request *request, bergy_status status, bergy_error *err)
{
    struct bg_answer *answer = &request->answer;

    if (status == BERGY_OK &&
        (answer->own.failure != BERGY_OK || answer->headers.failure != BERGY_OK)) {
        bg_buf_dispose(&answer->headers);
        status = bg_fail(
            err, has_flag(request, BG_ROUTE_CHANGES) ? BERGY_COMMIT_UNKNOWN : BERGY_NO_MEMORY,
            "there is no memory for the answer");
    }
    if (status != BERGY_OK) {
        put_failure(request, status, err);
    } else if (answer->status == 0) {
        answer->status = answer->shared.len + answer->own.len > 0 ? 200 : 204;
    }
    if (answer->content_type == NULL) {
        answer->content_type = "application/json";
    }
}

/* Reads are too many to log. So are a browser's first tries, which come without a password. */
static bool is_worth_logging(const struct bg_request *request)
{
    int status = request->answer.status;

    return has_flag(request, BG_ROUTE_CHANGES) || status >= 500 || status == 403 ||
           (status == 401 &&
            (request->body.len > 0 || bg_request_header(request, "Authorization") != NULL));
}

static void account(struct bg_request *request)
{
    struct bg_serve *serve = request->serve;
    const struct bg_route *route = request->route;
    int status = request->answer.status;

    bg_metrics_count_request(
        &serve->metrics, route != NULL ? (size_t)(route - serve->routes) : serve->route_count,
        status, request->began_us > 0 ? bg_steady_us() - request->began_us : 0);
    if (serve->options.log != NULL && is_worth_logging(request)) {
        bg_serve_log(
            serve, (bergy_server_event){ .client = request->caller.client != NULL
                                                       ? bg_caller_name(&request->caller)
                                                       : NULL,
                                         .address = request->address,
                                         .operation = route != NULL ? route->operation : "unknown",
                                         .subject = bg_identifier_label(request->name).text,
                                         .status = (uint64_t)status,
                                         .message = bg_buf_text(&request->remarks) });
    }
}

void bg_request_turn_away(struct bg_request *request, int code, const char *message)
{
    const char *type = code == 503 ? "ServiceUnavailableException" : "BadRequestException";
    bergy_error err;

    settle(request, bg_refuse(request, code, type, &err, "%s", message), &err);
    account(request);
}

static bergy_status check_head(struct bg_request *request, bergy_error *err)
{
    const struct bg_serve *serve = request->serve;
    bergy_status rc;

    BG_TRY(bg_check_origin(request, err));
    BG_TRY(bg_match_route(request, err));
    if (serve->is_stopping) {
        return bg_fail(err, BERGY_CANCELLED, "the server is stopping");
    }
    enum bg_need need = request->route->need;
    BG_TRY(need != BG_NEEDS_NOTHING ? bg_sign_in(request, err) : BERGY_OK);
    BG_TRY(need >= BG_NEEDS_READ ? bg_request_need(request, (bergy_right)need, request->space, err)
                                 : BERGY_OK);
    if (serve->options.read_only && has_flag(request, BG_ROUTE_CHANGES)) {
        rc = bg_fail(err, BERGY_DENIED, "the server is read-only");
    }
done:
    return rc;
}

bool bg_request_admit(struct bg_request *request)
{
    bergy_error err;

    request->began_us = bg_steady_us();
    bergy_status rc = check_head(request, &err);
    if (rc != BERGY_OK) {
        settle(request, rc, &err);
        account(request);
    }
    return rc == BERGY_OK;
}

size_t bg_request_max_body(const struct bg_request *request)
{
    return has_flag(request, BG_ROUTE_JSON) ? BG_SERVE_MAX_BODY_BYTES
                                            : BG_SERVE_MAX_OPEN_BODY_BYTES;
}

static bergy_status parse_body(struct bg_request *request, bergy_error *err)
{
    bergy_status rc =
        bg_json_parse(bg_buf_view(&request->body), &request->arena, &request->json, err);

    if (rc == BERGY_OK && request->json->kind != BG_JSON_OBJECT) {
        return bg_fail(err, BERGY_INVALID, "the request's body is not a JSON object");
    }
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "the request's body");
    }
    return bg_error_recast(err, rc, BERGY_CORRUPT, BERGY_INVALID);
}

static bergy_status handle(struct bg_request *request, bergy_error *err)
{
    if (!has_flag(request, BG_ROUTE_HEAVY)) {
        return request->route->handle(request, err);
    }
    if (!bg_serve_begin_heavy(request->serve)) {
        return bg_fail(err, BERGY_CANCELLED, "the server is busy with other scans");
    }
    bergy_status rc = request->route->handle(request, err);
    bg_serve_end_heavy(request->serve);
    return rc;
}

void bg_request_run(struct bg_request *request)
{
    struct bg_request_key key = { 0 };
    bergy_error err = { 0 };
    bergy_status rc = has_flag(request, BG_ROUTE_JSON) ? parse_body(request, &err) : BERGY_OK;

    if (rc == BERGY_OK && has_flag(request, BG_ROUTE_CHANGES)) {
        rc = bg_request_key_claim(request, &key, &err);
    }
    if (rc == BERGY_OK && !key.is_repeat) {
        rc = handle(request, &err);
    }
    settle(request, rc, &err);
    bg_request_key_finish(request, &key);
    account(request);
}
