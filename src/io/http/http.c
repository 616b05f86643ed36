/* What happens between attempts: signing, redirects, and waiting (RFC 9110). */
#include "io/http/http.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/properties.h"
#include "io/http/transfer.h"
#include "io/http/url.h"
#include "io/settings.h"

#define NO_RETRY (-1)
#define MAX_REDIRECTS 5
#define MAX_RETRY_AFTER_MS 60000
#define MAX_TIMEOUT_MS INT64_C(86400000)
#define LINK_LOCAL_TIMEOUT_MS 1000

struct bg_http {
    struct bg_arena arena;
    struct bg_handles *connections;
    struct bg_transfer_settings settings;
    int64_t retries, min_wait_ms, max_wait_ms;
};

/* PyIceberg gives seconds under the service's name, and Java milliseconds under the client's. */
static bergy_status read_timeout(bergy_properties properties, const char *service, const char *name,
                                 const char *java_keys, int64_t *out_ms, bergy_error *err)
{
    const char *java_key = bg_setting_key(properties, service, java_keys);
    const char *key = bg_setting_key(properties, service, name);
    double seconds = 0;
    if (key == NULL) {
        return java_key != NULL
                   ? bg_property_int(properties, java_key, 1, MAX_TIMEOUT_MS, out_ms, err)
                   : BERGY_OK;
    }
    if (!bg_parse_double(bg_str_c(bergy_properties_get(properties, key)), &seconds) ||
        !(seconds >= 0.001 && seconds * 1000 <= MAX_TIMEOUT_MS)) {
        return bg_fail(err, BERGY_INVALID, "%s must be a number of seconds from 0.001 to 86400",
                       key);
    }
    *out_ms = (int64_t)(seconds * 1000);
    return BERGY_OK;
}

static bergy_status read_waits(struct bg_http *http, bergy_properties properties,
                               const char *service, bergy_error *err)
{
    bergy_status rc;

    http->settings.connect_timeout_ms = 10000;
    http->settings.idle_timeout_ms = 60000;
    http->retries = 5;
    http->min_wait_ms = 200;
    http->max_wait_ms = 20000;
    BG_TRY(read_timeout(properties, service, "*.connect-timeout",
                        "*.client.connection-timeout-ms http-client.apache.connection-timeout-ms "
                        "http-client.urlconnection.connection-timeout-ms",
                        &http->settings.connect_timeout_ms, err));
    BG_TRY(read_timeout(properties, service, "*.request-timeout",
                        "*.client.socket-timeout-ms http-client.apache.socket-timeout-ms "
                        "http-client.urlconnection.socket-timeout-ms",
                        &http->settings.idle_timeout_ms, err));
    BG_TRY(bg_setting_int(properties, service,
                          "*.retry.num-retries *.client.max-retries *.max-retries", 0, 1000,
                          &http->retries, err));
    BG_TRY(bg_setting_int(properties, service, "*.retry.min-wait-ms", 0, MAX_TIMEOUT_MS,
                          &http->min_wait_ms, err));
    BG_TRY(bg_setting_int(properties, service, "*.retry.max-wait-ms", 0, MAX_TIMEOUT_MS,
                          &http->max_wait_ms, err));
done:
    return rc;
}

static bergy_status read_route(struct bg_http *http, bergy_properties properties,
                               const char *service, bergy_error *err)
{
    struct bg_transfer_settings *settings = &http->settings;
    const char *bundle = bg_setting(properties, service,
                                    "*.ssl.cabundle ssl.cabundle $AWS_CA_BUNDLE $CURL_CA_BUNDLE "
                                    "$SSL_CERT_FILE");
    /* PyIceberg's ssl.cabundle is a file, or a boolean that says whether to verify. */
    bool is_off = bundle != NULL && bg_str_is_fold(bg_str_c(bundle), "false");
    bool is_on = bundle != NULL && bg_str_is_fold(bg_str_c(bundle), "true");
    const char **texts[] = { &settings->ca_file, &settings->proxy, &settings->cert_file,
                             &settings->key_file };

    settings->ca_file = is_off || is_on ? NULL : bundle;
    settings->proxy = bg_setting(properties, service, "*.proxy-uri http-client.proxy-endpoint");
    settings->cert_file = bg_setting(properties, service, "ssl.client.cert");
    settings->key_file = bg_setting(properties, service, "ssl.client.key");
    for (size_t i = 0; i < BG_COUNT(texts); i++) {
        if (*texts[i] != NULL) {
            *texts[i] = bg_arena_strdup(&http->arena, *texts[i]);
            if (*texts[i] == NULL) {
                return bg_no_memory(err);
            }
        }
    }
    bergy_status rc = bg_setting_bool(properties, service, "*.tls.skip-verify", &is_off, err);
    settings->verifies_tls = !is_off;
    return rc != BERGY_OK ? rc
                          : bg_setting_bool(properties, service, "*.ssl.verify ssl.verify",
                                            &settings->verifies_tls, err);
}

bergy_status bg_http_new(bergy_properties properties, const char *service, struct bg_http *sibling,
                         struct bg_http **out, bergy_error *err)
{
    struct bg_http *http = BG_NEW(struct bg_http);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(http, err));
    http->connections =
        sibling != NULL ? (struct bg_handles *)bg_ref_retain((struct bg_ref *)sibling->connections)
                        : bg_handles_new();
    BG_TRY(bg_allocated(http->connections, err));
    BG_TRY(read_waits(http, properties, service, err));
    BG_TRY(read_route(http, properties, service, err));
    *out = http;
    http = NULL;
done:
    bg_http_free(http);
    return rc;
}

void bg_http_free(struct bg_http *http)
{
    if (http != NULL) {
        bg_ref_release((struct bg_ref *)http->connections);
        bg_arena_dispose(&http->arena);
        bg_free(http);
    }
}

bergy_properties bg_http_headers(const struct bg_http_message *message)
{
    return (bergy_properties){ BG_BUF_ITEMS(&message->headers, bergy_property),
                               BG_BUF_COUNT(&message->headers, bergy_property) };
}

static size_t header_index(bergy_properties headers, const char *name)
{
    size_t index = 0;
    while (index < headers.count && !bg_str_is_fold(bg_str_c(headers.items[index].key), name)) {
        index++;
    }
    return index;
}

const char *bg_http_find_header(bergy_properties headers, const char *name)
{
    size_t index = header_index(headers, name);
    return index < headers.count ? headers.items[index].value : NULL;
}

void bg_http_set_header(struct bg_http_message *message, const char *name, const char *value)
{
    bergy_properties headers = bg_http_headers(message);
    size_t index = header_index(headers, name);
    bergy_property header = { bg_arena_strdup(&message->arena, name),
                              value != NULL ? bg_arena_strdup(&message->arena, value) : NULL };
    if (header.key == NULL || header.value == NULL) {
        message->headers.failure = BERGY_NO_MEMORY;
    } else if (index < headers.count) {
        BG_BUF_ITEMS(&message->headers, bergy_property)[index] = header;
    } else {
        bg_buf_append(&message->headers, &header, sizeof header);
    }
}

void bg_http_set_bearer(struct bg_http_message *message, const char *token)
{
    bg_http_set_header(message, "Authorization",
                       bg_arena_printf(&message->arena, "Bearer %s", token));
}

void bg_http_response_dispose(struct bg_http_response *response)
{
    bg_buf_dispose(&response->body);
    bg_arena_dispose(&response->arena);
    *response = (struct bg_http_response){ 0 };
}

static bergy_status check_scheme(const char *url, bergy_error *err)
{
    struct bg_str scheme = bg_url_split(url).scheme;
    return bg_str_is_fold(scheme, "http") || bg_str_is_fold(scheme, "https")
               ? BERGY_OK
               : bg_fail(err, BERGY_INVALID, "an address must start with https:// or http://");
}

static bergy_status attempt(struct bg_http *http, const struct bg_http_request *request,
                            const char *url, struct bg_http_response *response,
                            enum bg_transfer_fault *fault, bergy_error *err)
{
    struct bg_http_message message = { .method = request->method,
                                       .url = url,
                                       .body = request->body };
    struct bg_transfer_settings settings = http->settings;
    size_t deliveries = response->deliveries;
    bergy_status rc;

    bg_http_response_dispose(response);
    response->deliveries = deliveries;
    *fault = BG_FAULT_FINAL;
    for (size_t i = 0; i < request->headers.count; i++) {
        bg_http_set_header(&message, request->headers.items[i].key,
                           request->headers.items[i].value);
    }
    if (request->is_link_local) {
        settings.proxy = "";
        settings.connect_timeout_ms = LINK_LOCAL_TIMEOUT_MS;
        settings.idle_timeout_ms = 2 * LINK_LOCAL_TIMEOUT_MS;
    }
    BG_TRY(request->sign != NULL ? request->sign(request->context, &message, err) : BERGY_OK);
    BG_TRY(bg_buf_status(&message.headers, err));
    BG_TRY(check_scheme(message.url, err));
    rc = bg_transfer(http->connections, &settings, request, &message, response, fault, err);
    if (rc == BERGY_IO) {
        struct bg_str host = bg_url_split(message.url).host;
        bg_error_prefix(err, "no answer from %.*s", BG_STR_ARG(host));
    }
done:
    bg_buf_dispose(&message.headers);
    bg_arena_dispose(&message.arena);
    return rc;
}

/* How many failures a request may have had, and still be tried again after this answer. */
static int64_t retries_deserved(const struct bg_http_request *request,
                                const struct bg_http_response *response, int64_t retries)
{
    int status = response->status;
    bool is_transient = status == 408 || status == 500 || (status >= 502 && status <= 504);

    /* A token is renewed, and a bucket's region learnt, even where retries are off. */
    if (request->review != NULL && request->review(request->context, response)) {
        return BG_MAX(retries, 1);
    }
    return status == 429 || (is_transient && request->is_repeatable) ? retries : NO_RETRY;
}

/* Doubles with each try, and is drawn from the upper half so that clients drift apart. */
static int64_t wait_ms(const struct bg_http *http, int64_t failures,
                       const struct bg_http_response *response)
{
    int64_t ceiling = BG_MIN(http->min_wait_ms << BG_MIN(failures, 20), http->max_wait_ms);
    int64_t wait = ceiling - (int64_t)(bg_random_u64() % (uint64_t)(ceiling / 2 + 1));
    const char *after = bg_http_find_header(response->headers, "Retry-After");
    int64_t asked = 0;
    if (after != NULL && bg_parse_int(bg_str_c(after), &asked)) {
        asked = BG_MAX(BG_MIN(asked, MAX_RETRY_AFTER_MS), 0) * 1000;
    } else if (after != NULL && bg_parse_http_date(after, &asked)) {
        asked -= bg_now_ms();
    }
    return BG_MAX(wait, BG_MIN(asked, MAX_RETRY_AFTER_MS));
}

/* The target of a redirect that keeps the method, or NULL. */
static const char *redirect_of(const struct bg_http_request *request,
                               const struct bg_http_response *response)
{
    int status = response->status;
    bool only_reads = strcmp(request->method, "GET") == 0 || strcmp(request->method, "HEAD") == 0;
    return status == 307 || status == 308 || (only_reads && status >= 301 && status <= 303)
               ? bg_http_find_header(response->headers, "Location")
               : NULL;
}

static bergy_status follow(const char *from, const char *target, struct bg_buf *url,
                           bergy_error *err)
{
    struct bg_url old = bg_url_split(from);
    struct bg_url new = bg_url_split(target);
    url->len = 0;
    if (target[0] == '/' && target[1] != '/') {
        bg_buf_append(url, from, (size_t)((const char *)old.path.data - from));
    } else if (!bg_str_equal_fold(old.scheme, new.scheme) ||
               !bg_str_equal_fold(old.host, new.host)) {
        return bg_fail(err, BERGY_IO,
                       "%.*s redirects to %.*s://%.*s, where credentials do not follow; if you "
                       "trust that address, configure it instead",
                       BG_STR_ARG(old.host), BG_STR_ARG(new.scheme), BG_STR_ARG(new.host));
    }
    bg_buf_append_text(url, target);
    bg_buf_text(url);
    return bg_buf_status(url, err);
}

bergy_status bg_http_send(struct bg_http *http, const struct bg_http_request *request,
                          struct bg_http_response *response, bergy_error *err)
{
    int64_t retries = request->is_link_local ? BG_MIN(http->retries, 1) : http->retries;
    const char *url = request->url;
    struct bg_buf redirected = { 0 };
    int64_t failures = 0;
    bergy_status rc;

    *response = (struct bg_http_response){ 0 };
    for (size_t redirects = 0;;) {
        enum bg_transfer_fault fault;
        rc = attempt(http, request, url, response, &fault, err);
        int64_t allowed = NO_RETRY;
        if (rc == BERGY_OK) {
            allowed = retries_deserved(request, response, retries);
        } else if (fault == BG_FAULT_UNSENT || (fault == BG_FAULT_LOST && request->is_repeatable)) {
            allowed = retries;
        }
        const char *target = redirect_of(request, response);
        if (failures < allowed) {
            bg_sleep_ms(wait_ms(http, failures++, response));
        } else if (allowed == NO_RETRY && target != NULL && redirects++ < MAX_REDIRECTS) {
            response->deliveries--; /* A server that redirects has not acted. */
            BG_TRY(follow(request->url, target, &redirected, err));
            url = bg_buf_text(&redirected);
        } else {
            break;
        }
    }
done:
    bg_buf_dispose(&redirected);
    return rc;
}
