/*
 * HTTP through libcurl. Each of its handles keeps its connections, so idle handles serve as the
 * connection pool.
 */
#include "io/http/transfer.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/library.h"
#include "os/certificates.h"

/* The header wraps these two in macros, which a call through a table cannot use. */
#undef curl_easy_setopt
#undef curl_easy_getinfo

#define CURL_FUNCTIONS(X)                                                                          \
    X(curl_global_init)                                                                            \
    X(curl_version_info)                                                                           \
    X(curl_easy_init)                                                                              \
    X(curl_easy_reset)                                                                             \
    X(curl_easy_setopt)                                                                            \
    X(curl_easy_perform)                                                                           \
    X(curl_easy_getinfo)                                                                           \
    X(curl_easy_strerror)                                                                          \
    X(curl_easy_cleanup)
BG_LIBRARY_DECLARE(bg_curl, CURL_FUNCTIONS);
BG_LIBRARY_DEFINE(bg_curl, CURL_FUNCTIONS, "libcurl4", BG_OS_LIBRARY("curl", "4"),
                  BG_OS_LIBRARY("curl-gnutls", "4"))

#define MAX_IDLE 256
#define MAX_BODY_BYTES BG_GIB
#define BUFFER_BYTES (128 * 1024L)

struct handle {
    CURL *curl;
    pid_t owner;
};

/* There is no lock, so none can be held across a fork. */
struct bg_handles {
    struct bg_ref ref;
    struct handle *_Atomic idle[MAX_IDLE];
};

/* What is trusted where no setting names a bundle. With neither, libcurl's defaults hold. */
static struct bg_os_certificates trusted;

static bool is_hashed_folder(const char *folder)
{
    char pattern[PATH_MAX];
    glob_t found = { 0 };
    (void)snprintf(pattern, sizeof pattern, "%s/????????.0", folder);
    bool has_any = glob(pattern, GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return has_any;
}

static void start_curl(void)
{
    bg_curl.curl_global_init(CURL_GLOBAL_DEFAULT);
    const curl_version_info_data *version = bg_curl.curl_version_info(CURLVERSION_NOW);
    if (version->age < CURLVERSION_SEVENTH || version->ssl_version == NULL ||
        strncmp(version->ssl_version, "OpenSSL", 7) != 0) {
        return;
    }
    /* A system's own libcurl knows where the certificates are. The wheel's cannot. */
    trusted = version->cainfo != NULL || version->capath != NULL
                  ? (struct bg_os_certificates){ version->cainfo, version->capath }
                  : bg_os_certificates();
    /* Each handle would parse all of a bundle, but reads only what it needs from a folder. */
    if (trusted.folder != NULL && is_hashed_folder(trusted.folder)) {
        trusted.bundle = NULL;
    } else {
        trusted.folder = NULL;
    }
}

static void drop_handle(struct handle *handle)
{
    /* A child abandons its parent's handles: closing one would end the parent's TLS session. */
    if (handle != NULL && handle->owner == getpid()) {
        bg_curl.curl_easy_cleanup(handle->curl);
    }
    bg_free(handle);
}

static void destroy_handles(struct bg_ref *ref)
{
    struct bg_handles *connections = (struct bg_handles *)ref;
    for (size_t i = 0; i < MAX_IDLE; i++) {
        drop_handle(connections->idle[i]);
    }
    bg_free(connections);
}

struct bg_handles *bg_handles_new(void)
{
    struct bg_handles *connections = BG_NEW(struct bg_handles);
    if (connections != NULL) {
        bg_ref_init(&connections->ref, destroy_handles);
    }
    return connections;
}

static struct handle *take_handle(struct bg_handles *connections)
{
    pid_t self = getpid();
    for (size_t i = 0; i < MAX_IDLE; i++) {
        struct handle *idle =
            connections->idle[i] != NULL ? atomic_exchange(&connections->idle[i], NULL) : NULL;
        if (idle != NULL && idle->owner == self) {
            return idle;
        }
        drop_handle(idle);
    }
    struct handle *handle = BG_NEW(struct handle);
    if (handle != NULL) {
        *handle = (struct handle){ bg_curl.curl_easy_init(), self };
    }
    if (handle != NULL && handle->curl == NULL) {
        bg_free(handle);
        return NULL;
    }
    return handle;
}

static void return_handle(struct bg_handles *connections, struct handle *handle)
{
    if (handle == NULL) {
        return;
    }
    bg_curl.curl_easy_reset(handle->curl);
    for (size_t i = 0; i < MAX_IDLE; i++) {
        struct handle *none = NULL;
        if (atomic_compare_exchange_strong(&connections->idle[i], &none, handle)) {
            return;
        }
    }
    drop_handle(handle);
}

struct exchange {
    CURL *curl;
    const struct bg_http_request *request;
    struct bg_http_response *response;
    struct bg_buf headers; /* bergy_property */
    struct bg_arena arena;
    CURLcode refusal; /* Of the first option that libcurl would not take. */
    char cause[CURL_ERROR_SIZE];
};

#define SET(exchange, option, value)                                                               \
    note_refusal(exchange, bg_curl.curl_easy_setopt((exchange)->curl, option, value))

static void note_refusal(struct exchange *exchange, CURLcode code)
{
    exchange->refusal = exchange->refusal != CURLE_OK ? exchange->refusal : code;
}

static int status_so_far(const struct exchange *exchange)
{
    long status = 0;
    bg_curl.curl_easy_getinfo(exchange->curl, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static size_t on_header(char *data, size_t size, size_t len, void *context)
{
    struct exchange *exchange = context;
    struct bg_arena *arena = &exchange->response->arena;
    const char *colon = memchr(data, ':', len);
    (void)size;
    if (bg_str_starts_with(bg_str_of(data, len), bg_str_c("HTTP/"))) {
        exchange->headers.len = 0; /* Drop the headers of a proxy's or an interim answer. */
    } else if (colon != NULL) {
        size_t name_len = (size_t)(colon - data);
        struct bg_str value = bg_str_trim(bg_str_of(colon + 1, len - name_len - 1));
        bergy_property header = { bg_arena_copy(arena, data, name_len),
                                  bg_arena_copy(arena, value.data, value.len) };
        if (header.key == NULL || header.value == NULL) {
            exchange->headers.failure = BERGY_NO_MEMORY;
        }
        bg_buf_append(&exchange->headers, &header, sizeof header);
    }
    return exchange->headers.failure == BERGY_OK && arena->total_bytes < 4 * BG_MIB ? len : 0;
}

static size_t on_body(char *data, size_t size, size_t len, void *context)
{
    struct exchange *exchange = context;
    const struct bg_http_request *request = exchange->request;
    struct bg_http_response *response = exchange->response;
    (void)size;
    if (request->into != NULL && status_so_far(exchange) / 100 == 2) {
        size_t fitting = BG_MIN(len, request->into_capacity - response->into_len);
        bg_copy((char *)request->into + response->into_len, data, fitting);
        response->into_len += fitting;
        return fitting;
    }
    if (response->body.len + len > MAX_BODY_BYTES) {
        return 0;
    }
    bg_buf_append(&response->body, data, len);
    return response->body.failure == BERGY_OK ? len : 0;
}

static bergy_status add_line(struct exchange *exchange, struct curl_slist **lines, char *text,
                             bergy_error *err)
{
    struct curl_slist *line = BG_ARENA_NEW(&exchange->arena, struct curl_slist);
    if (line == NULL || text == NULL) {
        return bg_no_memory(err);
    }
    if (strpbrk(text, "\r\n") != NULL) {
        return bg_fail(err, BERGY_INVALID, "the HTTP header %.*s holds a line break",
                       (int)strcspn(text, ":\r\n"), text);
    }
    *line = (struct curl_slist){ text, *lines };
    *lines = line;
    return BERGY_OK;
}

static bergy_status set_headers(struct exchange *exchange, const struct bg_http_message *message,
                                bergy_error *err)
{
    bergy_properties headers = { BG_BUF_ITEMS(&message->headers, bergy_property),
                                 BG_BUF_COUNT(&message->headers, bergy_property) };
    struct curl_slist *lines = NULL;
    bool has_type = false;
    bergy_status rc;

    for (size_t i = headers.count; i-- > 0;) {
        const bergy_property *header = &headers.items[i];
        has_type |= bg_str_is_fold(bg_str_c(header->key), "Content-Type");
        /* To libcurl "Name;" is an empty header, and "Name:" is none. */
        char *line = bg_arena_printf(&exchange->arena, "%s%s%s", header->key,
                                     header->value[0] != '\0' ? ": " : ";", header->value);
        BG_TRY(add_line(exchange, &lines, line, err));
    }
    BG_TRY(add_line(exchange, &lines, bg_arena_strdup(&exchange->arena, "Expect:"), err));
    if (!has_type) {
        BG_TRY(add_line(exchange, &lines, bg_arena_strdup(&exchange->arena, "Content-Type:"), err));
    }
    SET(exchange, CURLOPT_HTTPHEADER, lines);
done:
    return rc;
}

static void set_message(struct exchange *exchange, const struct bg_http_message *message)
{
    const char *method = message->method;
    SET(exchange, CURLOPT_URL, message->url);
    SET(exchange, CURLOPT_PATH_AS_IS, 1L);
    SET(exchange, CURLOPT_USERAGENT, "bergy/" BERGY_VERSION);
    SET(exchange, CURLOPT_CUSTOMREQUEST, method);
    SET(exchange, CURLOPT_NOBODY, (long)(strcmp(method, "HEAD") == 0));
    if (message->body.len > 0 || strcmp(method, "POST") == 0 || strcmp(method, "PUT") == 0) {
        SET(exchange, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)message->body.len);
        SET(exchange, CURLOPT_POSTFIELDS,
            message->body.len > 0 ? (const char *)message->body.data : "");
    }
    SET(exchange, CURLOPT_FRESH_CONNECT, (long)!exchange->request->is_repeatable);
    SET(exchange, CURLOPT_HEADERFUNCTION, on_header);
    SET(exchange, CURLOPT_HEADERDATA, exchange);
    SET(exchange, CURLOPT_WRITEFUNCTION, on_body);
    SET(exchange, CURLOPT_WRITEDATA, exchange);
    SET(exchange, CURLOPT_ERRORBUFFER, exchange->cause);
}

static void set_trust(struct exchange *exchange, const char *bundle)
{
    if (bundle != NULL || trusted.bundle != NULL || trusted.folder != NULL) {
        SET(exchange, CURLOPT_CAINFO, bundle != NULL ? bundle : trusted.bundle);
    }
    if (trusted.folder != NULL) {
        SET(exchange, CURLOPT_CAPATH, trusted.folder);
    }
    /* For a proxy that is reached over TLS. */
    if (trusted.bundle != NULL || trusted.folder != NULL) {
        SET(exchange, CURLOPT_PROXY_CAINFO, trusted.bundle);
        SET(exchange, CURLOPT_PROXY_CAPATH, trusted.folder);
    }
}

static void set_connection(struct exchange *exchange, const struct bg_transfer_settings *settings)
{
    SET(exchange, CURLOPT_NOSIGNAL, 1L);
    SET(exchange, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(exchange, CURLOPT_BUFFERSIZE, BUFFER_BYTES);
    SET(exchange, CURLOPT_TCP_KEEPALIVE, 1L);
    SET(exchange, CURLOPT_CONNECTTIMEOUT_MS, (long)settings->connect_timeout_ms);
    SET(exchange, CURLOPT_LOW_SPEED_LIMIT, 1L);
    SET(exchange, CURLOPT_LOW_SPEED_TIME, (long)((settings->idle_timeout_ms + 999) / 1000));
    if (settings->proxy != NULL) {
        SET(exchange, CURLOPT_PROXY, settings->proxy);
    }
    SET(exchange, CURLOPT_SSL_VERIFYPEER, (long)settings->verifies_tls);
    SET(exchange, CURLOPT_SSL_VERIFYHOST, settings->verifies_tls ? 2L : 0L);
    set_trust(exchange, settings->ca_file);
    if (settings->cert_file != NULL) {
        SET(exchange, CURLOPT_SSLCERT, settings->cert_file);
        SET(exchange, CURLOPT_SSLKEY, settings->key_file);
    }
}

static bool never_connected(const struct exchange *exchange, CURLcode code)
{
    curl_off_t connected_us = 1;
    long sent_bytes = 1;
    switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
        return true;
    case CURLE_OPERATION_TIMEDOUT:
        bg_curl.curl_easy_getinfo(exchange->curl, CURLINFO_CONNECT_TIME_T, &connected_us);
        bg_curl.curl_easy_getinfo(exchange->curl, CURLINFO_REQUEST_SIZE, &sent_bytes);
        return connected_us == 0 && sent_bytes == 0;
    default:
        return false;
    }
}

static bergy_status judge(struct exchange *exchange, CURLcode code, enum bg_transfer_fault *fault,
                          bergy_error *err)
{
    struct bg_http_response *response = exchange->response;
    const char *cause =
        exchange->cause[0] != '\0' ? exchange->cause : bg_curl.curl_easy_strerror(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
        return bg_fail(err, BERGY_IO, "%s; ssl.cabundle names a file of certificates to trust",
                       cause);
    }
    if (code == CURLE_URL_MALFORMAT || code == CURLE_SSL_CERTPROBLEM) {
        return bg_fail(err, BERGY_INVALID, "%s", cause);
    }
    if (never_connected(exchange, code)) {
        *fault = BG_FAULT_UNSENT;
        return bg_fail(err, BERGY_IO, "%s", cause);
    }
    response->deliveries++;
    size_t count = BG_BUF_COUNT(&exchange->headers, bergy_property);
    const bergy_property *headers = bg_arena_take(&response->arena, &exchange->headers);
    if (headers == NULL || response->body.failure != BERGY_OK) {
        return bg_no_memory(err);
    }
    if (code == CURLE_OK || response->into_len > 0) {
        response->status = status_so_far(exchange);
        response->headers = (bergy_properties){ headers, count };
        return BERGY_OK;
    }
    if (code == CURLE_WRITE_ERROR) {
        return bg_fail(err, BERGY_LIMIT, "the answer is larger than 1 GiB, or its headers 4 MiB");
    }
    *fault = BG_FAULT_LOST;
    return bg_fail(err, BERGY_IO, "%s", code == CURLE_OPERATION_TIMEDOUT ? "timed out" : cause);
}

bergy_status bg_transfer(struct bg_handles *connections,
                         const struct bg_transfer_settings *settings,
                         const struct bg_http_request *request,
                         const struct bg_http_message *message, struct bg_http_response *response,
                         enum bg_transfer_fault *fault, bergy_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct exchange exchange = { .request = request, .response = response };
    struct handle *handle = NULL;
    bergy_status rc;

    *fault = BG_FAULT_FINAL;
    BG_TRY(bg_curl_load(err));
    pthread_once(&once, start_curl);
    handle = take_handle(connections);
    BG_TRY(bg_allocated(handle, err));
    exchange.curl = handle->curl;
    BG_TRY(set_headers(&exchange, message, err));
    set_message(&exchange, message);
    set_connection(&exchange, settings);
    if (exchange.refusal != CURLE_OK) {
        BG_TRY(bg_fail(err, BERGY_IO, "libcurl refused a setting: %s",
                       bg_curl.curl_easy_strerror(exchange.refusal)));
    }
    rc = judge(&exchange, bg_curl.curl_easy_perform(exchange.curl), fault, err);
done:
    return_handle(connections, handle);
    bg_buf_dispose(&exchange.headers);
    bg_arena_dispose(&exchange.arena);
    return rc;
}
