/* An error's body may echo a signature or a token, so only its code and message are passed on. */
#include "io/auth/fetch.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "encoding/json.h"
#include "encoding/xml.h"
#include "io/posix.h"

#define MAX_FILE_BYTES BG_MIB

static bergy_status keep_trimmed(const struct bg_buf *bytes, struct bg_arena *arena,
                                 const char **out, bergy_error *err)
{
    struct bg_str text = bg_buf_view(bytes);
    /* Windows's editors start a file with a byte order mark. */
    text =
        bg_str_trim(bg_str_from(text, bg_str_starts_with(text, bg_str_c("\xEF\xBB\xBF")) ? 3 : 0));
    *out = bg_arena_copy(arena, text.data, text.len);
    return bg_allocated(*out, err);
}

bergy_status bg_fetch_file(const char *path, struct bg_arena *arena, const char **out,
                           bergy_error *err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct bg_buf bytes = { 0 };
    bergy_status rc;

    BG_TRY(descriptor >= 0 ? BERGY_OK : bg_posix_fail(errno == ENOTDIR ? ENOENT : errno, err));
    BG_TRY(bg_posix_drain(descriptor, MAX_FILE_BYTES, &bytes, err));
    rc = keep_trimmed(&bytes, arena, out, err);
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot read %s", path);
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
    bg_buf_dispose(&bytes);
    return rc;
}

void bg_http_describe(const struct bg_http_response *response, bergy_status status,
                      bergy_error *err)
{
    struct bg_arena arena = { 0 };
    const struct bg_xml *xml = NULL;
    const struct bg_json *json = NULL;
    const char *code = bg_http_find_header(response->headers, "x-ms-error-code");
    const char *message = NULL;

    if (bg_xml_parse(bg_buf_view(&response->body), &arena, &xml, NULL) == BERGY_OK) {
        xml = bg_xml_child(xml, "Error") != NULL ? bg_xml_child(xml, "Error") : xml;
        code = bg_xml_text(xml, "Code");
        message = bg_xml_text(xml, "Message");
    } else if (bg_json_parse(bg_buf_view(&response->body), &arena, &json, NULL) == BERGY_OK) {
        code = bg_json_find_text(json, "error");
        message = code != NULL ? bg_json_find_text(json, "error_description")
                               : bg_json_find_text(bg_json_get(json, "error"), "message");
    }
    bg_error_set(err, status, "HTTP %d", response->status);
    if (code != NULL) {
        bg_error_append(err, " %.100s", code);
    }
    if (message != NULL && message[0] != '\0') {
        bg_error_append(err, ": %.*s", (int)BG_MIN(strcspn(message, "\r\n"), 500), message);
    }
    bg_arena_dispose(&arena);
}

bergy_status bg_fetch_url(struct bg_http *http, const struct bg_http_request *request,
                          struct bg_arena *arena, const char **out, int *status, bergy_error *err)
{
    struct bg_http_response response;
    bergy_status rc = bg_http_send(http, request, &response, err);
    if (status != NULL) {
        *status = response.status;
    }
    if (rc == BERGY_OK && !bg_http_is_success(&response)) {
        rc = BERGY_IO;
        bg_http_describe(&response, rc, err);
    } else if (rc == BERGY_OK) {
        rc = keep_trimmed(&response.body, arena, out, err);
    }
    bg_http_response_dispose(&response);
    return rc;
}

bergy_status bg_fetch_token(struct bg_http *http, const struct bg_http_request *request,
                            struct bg_arena *arena, struct bg_credentials *out, bergy_error *err)
{
    const struct bg_json *json = NULL;
    const char *text = NULL;
    int64_t seconds = 0;
    bergy_status rc;

    *out = (struct bg_credentials){ 0 };
    BG_TRY(bg_fetch_url(http, request, arena, &text, NULL, err));
    BG_TRY(bg_json_parse(bg_str_c(text), arena, &json, err));
    BG_TRY(bg_json_get_text(json, "access_token", BG_REQUIRED, &out->token, err));
    /* Azure's identity services quote the number. */
    const struct bg_json *life = bg_json_get(json, "expires_in");
    if ((bg_json_is(life, BG_JSON_NUMBER) || bg_json_is(life, BG_JSON_STRING)) &&
        bg_parse_int(bg_json_str(life), &seconds) && seconds > 0 && seconds < INT32_MAX) {
        out->expires_ms = bg_now_ms() + seconds * 1000;
    }
done:
    return bg_error_recast(err, rc, BERGY_CORRUPT, BERGY_IO);
}

struct bg_http_request bg_form_request(const char *url, const struct bg_buf *form)
{
    static const bergy_property type = { "Content-Type", "application/x-www-form-urlencoded" };
    return (struct bg_http_request){ .method = "POST",
                                     .url = url,
                                     .headers = { &type, 1 },
                                     .body = bg_buf_view(form),
                                     .is_repeatable = true };
}
