/* Reading the parts of a catalog's `uri`. */
#include "catalog/uri.h"

#include "base/number.h"

bool bg_uri_skip(const char **text, const char *prefix)
{
    size_t len = strlen(prefix);
    bool found = strnlen(*text, len) == len && bg_str_is_fold(bg_str_of(*text, len), prefix);
    *text += found ? len : 0;
    return found;
}

bool bg_uri_split_host(struct bg_str text, struct bg_str *host, struct bg_str *port)
{
    bool bracketed = bg_str_starts_with(text, bg_str_c("["));
    const uint8_t *end = text.len > 0 ? memchr(text.data, bracketed ? ']' : ':', text.len) : NULL;
    size_t len = end != NULL ? (size_t)(end - text.data) : text.len;
    int64_t number = 0;

    if (bracketed && end == NULL) {
        return false;
    }
    *host = bg_str_from(bg_str_of(text.data, len), bracketed);
    struct bg_str rest = bg_str_from(text, len + bracketed);
    *port = bg_str_from(rest, rest.len > 0);
    return rest.len == 0 || (rest.data[0] == ':' && bg_parse_int(*port, &number) && number > 0 &&
                             number <= UINT16_MAX);
}
