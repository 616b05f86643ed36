/* From libmicrohttpd's calls to a bg_request, and from its answer back. */
#include "serve/http/exchange.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "serve/dispatch.h"

enum stage {
    AWAITS_HEAD,
    AWAITS_BODY,
    /* It has its answer. Its body is read and dropped first, so that the client gets to see that.
     */
    SKIPS_BODY
};

/* Past this, a refused request's connection is closed at once. */
#define MAX_SKIPPED_BYTES (4 * BG_SERVE_MAX_BODY_BYTES)
#define MAX_SKIPPED_BYTES_OF_STRANGER BG_MIB

#define BYTES_PER_JSON_VALUE 48

struct exchange {
    struct bg_request request;
    struct bg_exchanges *all;
    struct bg_peer *peer;
    enum stage stage;
    struct bg_buf headers; /* bergy_property */
    size_t held_bytes;
    uint64_t received_bytes;
    char target[];
};

void bg_on_connection(void *context, struct MHD_Connection *connection, void **state,
                      enum MHD_ConnectionNotificationCode code)
{
    struct bg_exchanges *all = context;
    struct bg_peer *peer = code == MHD_CONNECTION_NOTIFY_STARTED ? BG_NEW(struct bg_peer) : *state;

    *state = NULL;
    if (peer != NULL && code == MHD_CONNECTION_NOTIFY_STARTED) {
        peer->socket =
            bg_mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
                ->connect_fd;
        bg_address_format(
            bg_mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
                ->client_addr,
            peer->address);
        bg_peers_add(&all->peers, peer);
        *state = peer;
    } else if (peer != NULL) {
        bg_peers_remove(&all->peers, peer);
        bg_free(peer);
    }
}

/* Only this callback gets the target as it was sent, where an escaped slash is still no slash. */
void *bg_on_request_line(void *context, const char *target, struct MHD_Connection *connection)
{
    struct bg_exchanges *all = context;
    struct bg_peer *peer =
        bg_mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
            ->socket_context;
    size_t len = target != NULL ? strlen(target) : 0;
    struct exchange *exchange = peer != NULL ? bg_alloc(1, sizeof *exchange + len + 1) : NULL;

    if (exchange != NULL) {
        bg_copy(exchange->target, target, len);
        exchange->all = all;
        exchange->peer = peer;
        exchange->request =
            (struct bg_request){ all->serve, .target = exchange->target, .address = peer->address };
        bg_peers_set_busy(&all->peers, peer, true);
    }
    return exchange;
}

void bg_on_request_end(void *context, struct MHD_Connection *connection, void **state,
                       enum MHD_RequestTerminationCode code)
{
    struct bg_exchanges *all = context;
    struct exchange *exchange = *state;

    (void)connection, (void)code;
    if (exchange != NULL) {
        struct bg_peer *peer = exchange->peer;
        all->body_bytes -= exchange->held_bytes;
        bg_request_dispose(&exchange->request);
        bg_buf_dispose(&exchange->headers);
        bg_free(exchange);
        bg_peers_set_busy(&all->peers, peer, false);
        *state = NULL;
    }
}

static enum MHD_Result add_header(void *headers, enum MHD_ValueKind kind, const char *name,
                                  const char *value)
{
    (void)kind;
    bg_buf_append(headers, &(bergy_property){ name, value != NULL ? value : "" },
                  sizeof(bergy_property));
    return MHD_YES;
}

static bool add_headers(struct MHD_Response *response, const struct exchange *exchange)
{
    const struct bg_answer *answer = &exchange->request.answer;
    const bergy_property *headers = BG_BUF_ITEMS(&answer->headers, bergy_property);
    bool is_last = exchange->peer->is_surplus || exchange->all->serve->is_stopping;
    bool is_done =
        bg_mhd.MHD_add_response_header(response, "Content-Type", answer->content_type) == MHD_YES &&
        bg_mhd.MHD_add_response_header(response, "Cache-Control", "no-store") == MHD_YES &&
        bg_mhd.MHD_add_response_header(response, "X-Content-Type-Options", "nosniff") == MHD_YES &&
        (!is_last || bg_mhd.MHD_add_response_header(response, "Connection", "close") == MHD_YES);

    for (size_t i = 0; is_done && i < BG_BUF_COUNT(&answer->headers, bergy_property); i++) {
        is_done =
            bg_mhd.MHD_add_response_header(response, headers[i].key, headers[i].value) == MHD_YES;
    }
    return is_done;
}

/* The body is not copied: the exchange lasts until it has been sent. */
static enum MHD_Result send_answer(struct exchange *exchange, struct MHD_Connection *connection)
{
    const struct bg_answer *answer = &exchange->request.answer;
    struct MHD_IoVec parts[] = { { answer->shared.data, answer->shared.len },
                                 { answer->own.data, answer->own.len } };
    struct MHD_Response *response =
        bg_mhd.MHD_create_response_from_iovec(parts, BG_COUNT(parts), NULL, NULL);

    if (response == NULL) {
        return MHD_NO;
    }
    bg_peer_allow(exchange->peer, answer->shared.len + answer->own.len);
    enum MHD_Result result =
        add_headers(response, exchange)
            ? bg_mhd.MHD_queue_response(connection, (unsigned)answer->status, response)
            : MHD_NO;
    bg_mhd.MHD_destroy_response(response);
    return result;
}

static uint64_t max_skipped_bytes(const struct exchange *exchange)
{
    const struct bg_caller *caller = &exchange->request.caller;
    return caller->is_trusted || caller->client != NULL ? MAX_SKIPPED_BYTES
                                                        : MAX_SKIPPED_BYTES_OF_STRANGER;
}

static void refuse_size(struct exchange *exchange)
{
    struct bg_request *request = &exchange->request;

    bg_request_turn_away(request, 413,
                         bg_request_max_body(request) == BG_SERVE_MAX_BODY_BYTES
                             ? "the request's body is larger than 16 MiB"
                             : "the request's body is larger than its route takes");
}

static enum stage judge_head(struct exchange *exchange, uint64_t body_bytes)
{
    struct bg_request *request = &exchange->request;

    if (exchange->peer->is_surplus || exchange->headers.failure != BERGY_OK) {
        bg_request_turn_away(request, 503, "the server has too many connections");
        return SKIPS_BODY;
    }
    if (!bg_request_admit(request)) {
        return SKIPS_BODY;
    }
    if (body_bytes > bg_request_max_body(request)) {
        refuse_size(exchange);
        return SKIPS_BODY;
    }
    return AWAITS_BODY;
}

static enum MHD_Result take_head(struct exchange *exchange, struct MHD_Connection *connection,
                                 const char *method)
{
    struct bg_request *request = &exchange->request;

    bg_peer_pause(exchange->peer);
    bg_mhd.MHD_get_connection_values(connection, MHD_HEADER_KIND, add_header, &exchange->headers);
    request->method = method;
    request->headers = (bergy_properties){ BG_BUF_ITEMS(&exchange->headers, bergy_property),
                                           BG_BUF_COUNT(&exchange->headers, bergy_property) };
    const char *length = bg_request_header(request, "Content-Length");
    uint64_t body_bytes = length != NULL ? strtoull(length, NULL, 10) : 0;
    exchange->stage = judge_head(exchange, body_bytes);
    bool is_too_large = request->answer.status == 413;
    if (exchange->stage == SKIPS_BODY &&
        (is_too_large || body_bytes > max_skipped_bytes(exchange) ||
         bg_request_header(request, "Expect") != NULL)) {
        return send_answer(exchange, connection);
    }
    bg_peer_allow(exchange->peer, 0);
    return MHD_YES;
}

/* Parsed, a small value takes many times the room of its text. Each follows one of these marks. */
static size_t memory_for(const char *data, size_t len)
{
    size_t marks = 0;

    for (size_t i = 0; i < len; i++) {
        marks += data[i] == ',' || data[i] == '[' || data[i] == '{';
    }
    return len + marks * BYTES_PER_JSON_VALUE;
}

/* Each piece earns the client the time that its size needs, and no more. */
static enum MHD_Result take_body(struct exchange *exchange, const char *data, size_t len)
{
    struct bg_request *request = &exchange->request;

    exchange->received_bytes += len;
    exchange->peer->deadline_us += (int64_t)(len * 1000 / BG_SERVE_MIN_BYTES_PER_MS);
    if (exchange->stage == SKIPS_BODY) {
        return exchange->received_bytes <= max_skipped_bytes(exchange) ? MHD_YES : MHD_NO;
    }
    size_t bytes = memory_for(data, len);
    exchange->held_bytes += bytes;
    bool has_room = atomic_fetch_add(&exchange->all->body_bytes, bytes) + bytes <=
                    BG_SERVE_MAX_ALL_BODIES_BYTES;
    bg_buf_append(&request->body, data, len);
    if (request->body.len > bg_request_max_body(request)) {
        refuse_size(exchange);
    } else if (exchange->held_bytes > BG_SERVE_MAX_ALL_BODIES_BYTES / 2) {
        bg_request_turn_away(request, 413, "the request's body has too many values");
    } else if (!has_room || request->body.failure != BERGY_OK) {
        bg_request_turn_away(request, 503, "the server holds too many large requests");
    } else {
        return MHD_YES;
    }
    exchange->stage = SKIPS_BODY;
    exchange->all->body_bytes -= exchange->held_bytes;
    exchange->held_bytes = 0;
    bg_buf_dispose(&request->body);
    return MHD_YES;
}

enum MHD_Result bg_on_request(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *data_len, void **state)
{
    struct exchange *exchange = *state;
    size_t len = *data_len;

    (void)context, (void)path, (void)version;
    if (exchange == NULL) {
        return MHD_NO;
    }
    if (exchange->stage == AWAITS_HEAD) {
        return take_head(exchange, connection, method);
    }
    if (len > 0) {
        *data_len = 0;
        return take_body(exchange, data, len);
    }
    if (exchange->stage == AWAITS_BODY) {
        bg_peer_pause(exchange->peer);
        bg_request_run(&exchange->request);
    }
    return send_answer(exchange, connection);
}
