/* Finding the place that a location really reaches. */
#include "io/fence.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "io/cloud/cloud.h"
#include "io/location.h"
#include "io/posix.h"

static bool has_segment(const char *path, const char *segment)
{
    size_t len = strlen(segment);

    for (const char *at = path; (at = strchr(at, '/')) != NULL; at++) {
        if (strncmp(at + 1, segment, len) == 0 && (at[len + 1] == '/' || at[len + 1] == '\0')) {
            return true;
        }
    }
    return false;
}

/* Follows the links in as much of the path as exists. The rest can hold none. */
static bergy_status append_real_path(const char *path, struct bg_buf *out, bergy_error *err)
{
    char start[PATH_MAX];
    char real[PATH_MAX];
    size_t len = bg_location_trim(path).len;
    size_t end = len;

    if (len >= sizeof start) {
        return bg_fail(err, BERGY_DENIED, "the path is too long");
    }
    memcpy(start, path, len);
    start[len] = '\0';
    while (realpath(len > 0 ? start : "/", real) == NULL) {
        if (len == 0 || (errno != ENOENT && errno != ENOTDIR)) {
            return bg_posix_fail(errno, err);
        }
        len = (size_t)(strrchr(start, '/') - start);
        start[len] = '\0';
    }
    bg_buf_append_text(out, "file://");
    bg_buf_append_str(out, bg_location_trim(real));
    for (size_t i = len; i < end; i++) {
        bool is_idle = path[i] == '/' && path[i + 1] == '/';
        if (path[i] == '/' && path[i + 1] == '.' && (i + 2 == end || path[i + 2] == '/')) {
            i++;
        } else if (!is_idle) {
            bg_buf_append_byte(out, (uint8_t)path[i]);
        }
    }
    return bg_buf_status(out, err);
}

/* A store takes a key literally, but a proxy on the way may resolve dots and backslashes. */
static bergy_status append_object(const char *location, struct bg_buf *out, bergy_error *err)
{
    struct bg_str scheme = bg_location_scheme(location);
    const char *rest = location + scheme.len;

    if (has_segment(rest, ".") || strchr(rest, '\\') != NULL) {
        return bg_fail(err, BERGY_DENIED, "its path holds '.' or a backslash");
    }
    scheme = bg_cloud_is_s3(scheme) ? bg_str_c("s3") : scheme;
    for (size_t i = 0; i < scheme.len; i++) {
        bg_buf_append_byte(out, (uint8_t)bg_to_lower(scheme.data[i]));
    }
    bg_buf_append_str(out, bg_location_trim(rest));
    return bg_buf_status(out, err);
}

bergy_status bg_fence_place(const char *location, struct bg_buf *out, bergy_error *err)
{
    struct bg_buf absolute = { 0 };
    bergy_status rc;

    out->len = 0;
    /* After a link, `..` leads elsewhere than the text says. */
    if (has_segment(location, "..")) {
        return bg_fail(err, BERGY_DENIED, "its path holds '..'");
    }
    if (bg_location_local_path(location) == NULL) {
        return append_object(location, out, err);
    }
    BG_TRY(bg_location_absolute(location, &absolute, err));
    const char *text = bg_buf_text(&absolute);
    BG_TRY(bg_buf_status(&absolute, err));
    BG_TRY(append_real_path(bg_location_local_path(text), out, err));
done:
    bg_buf_dispose(&absolute);
    return rc;
}

bergy_status bg_fence_check(struct bg_fence *fence, const char *location, enum bg_io_use use,
                            bergy_error *err)
{
    struct bg_buf place = { 0 };
    bergy_status rc = bg_fence_place(location, &place, err);

    rc = rc == BERGY_OK ? fence->admit(fence, bg_buf_view(&place), use, err) : rc;
    bg_buf_dispose(&place);
    return rc;
}
