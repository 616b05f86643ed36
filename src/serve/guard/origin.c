/* Judging a request by its Host, Origin and Sec-Fetch headers. */
#include "serve/guard/origin.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "base/hint.h"
#include "io/http/url.h"

/* Any other name may be one that a site has pointed at 127.0.0.1, to pass for our own pages. */
static bool names_loopback(const char *host)
{
    size_t len = host[0] == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");
    uint8_t address[4];
    char name[32];

    if (len >= sizeof name) {
        return false;
    }
    (void)snprintf(name, len + 1, "%s", host);
    return bg_has_word("localhost localhost. [::1]", bg_str_c(name)) ||
           (inet_pton(AF_INET, name, address) == 1 && address[0] == 127);
}

static bool has_header(const struct bg_request *request, const char *name, const char *values)
{
    const char *value = bg_request_header(request, name);
    return value != NULL && bg_has_word(values, bg_str_c(value));
}

/* A browser sends no Origin for an image, a script or a frame. A link to our pages is welcome. */
static bool is_from_other_site(const struct bg_request *request, const char *host)
{
    const char *origin = bg_request_header(request, "Origin");
    bool follows_link =
        has_header(request, "Sec-Fetch-Dest", "document") && strcmp(request->method, "GET") == 0;

    if (origin != NULL && (host == NULL || !bg_str_is_fold(bg_url_split(origin).host, host))) {
        return true;
    }
    return has_header(request, "Sec-Fetch-Site", "cross-site same-site") && !follows_link;
}

bergy_status bg_check_origin(const struct bg_request *request, bergy_error *err)
{
    const char *host = bg_request_header(request, "Host");

    if (request->serve->is_private && host != NULL && !names_loopback(host)) {
        return bg_fail(err, BERGY_DENIED,
                       "the request is for another host than localhost; behind a proxy, start the "
                       "server with %s",
                       bg_hint(BG_HINT_BEHIND_PROXY).text);
    }
    return is_from_other_site(request, host)
               ? bg_fail(err, BERGY_DENIED, "the request comes from a web page of another site")
               : BERGY_OK;
}
