/* Finding out whose credentials a handle uses at a location, and whether it may delete there. */
#include "io/access.h"

#include "io/cloud/bucket.h"
#include "io/location.h"
#include "io/router.h"
#include "io/settings.h"

bergy_status bg_io_access_at(const bergy_io *io, const char *location, struct bg_io_access *out,
                             bergy_error *err)
{
    const struct bg_grant *grant = &bg_io_bare(io)->cloud.grant;
    const struct bg_vended *vended = bg_vended_for(grant->vended, location);
    bool deletes = true;
    bergy_status rc = bg_setting_bool(io->properties, "", BG_DELETE_ENABLED, &deletes, err);

    if (rc == BERGY_OK && vended != NULL) {
        rc = bg_setting_bool(vended->config, "", BG_DELETE_ENABLED, &deletes, err);
    }
    *out = (struct bg_io_access){ .is_vended = grant->refresh != NULL,
                                  .is_signed = grant->sign != NULL,
                                  .disables_deletion = !deletes };
    return rc;
}

/* False if it cannot be told, as with a malformed setting. The removal itself then fails. */
bool bg_io_only_tags(const bergy_io *io, const char *location)
{
    const struct bg_mount *mount = NULL;
    struct bg_buf actual = { 0 };
    struct bg_io_access access = { 0 };
    bool is_known = bg_io_route(io, location, &mount, &actual, NULL) == BERGY_OK &&
                    mount == &io->cloud_mount &&
                    bg_cloud_is_s3(bg_location_scheme(bg_buf_text(&actual))) &&
                    bg_io_access_at(io, bg_buf_text(&actual), &access, NULL) == BERGY_OK;

    bg_buf_dispose(&actual);
    return is_known && access.disables_deletion;
}

bergy_status bg_io_check_deletes(const bergy_io *io, const char *location, bergy_error *err)
{
    return bg_io_only_tags(io, location)
               ? bg_fail(err, BERGY_DENIED,
                         "that deletes files under %s, and " BG_DELETE_ENABLED " is false",
                         location)
               : BERGY_OK;
}

/* AWS reserves this ending: no ordinary bucket's name may have it. */
bool bg_is_in_table_bucket(const char *location)
{
    const char *bucket = location != NULL ? strstr(location, "://") : NULL;

    return bucket != NULL && bg_cloud_is_s3(bg_location_scheme(location)) &&
           bg_str_ends_with(bg_str_of(bucket + 3, strcspn(bucket + 3, "/")),
                            bg_str_c("--table-s3"));
}
