/* Reading the text of credentials, and OAuth's answers. */
#include "io/auth/fetch.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "encoding/json.h"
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
    int status = 0;
    bergy_status rc;

    *out = (struct bg_credentials){ 0 };
    rc = bg_fetch_url(http, request, arena, &text, &status, err);
    /* A machine's own endpoint that refuses has no identity to give, and the search goes on. */
    bool is_refused = status == 400 || bg_http_failure(status) == BERGY_DENIED;
    BG_TRY(is_refused && !request->is_link_local ? bg_error_recast(err, rc, BERGY_IO, BERGY_DENIED)
                                                 : rc);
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
