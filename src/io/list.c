/* Listings, spelt as the caller spelt the folder. */
#include "io/call.h"
#include "io/io.h"
#include "io/location.h"

struct listing {
    size_t actual_len, asked_len;
    struct bg_buf location; /* Starts with the folder as it was asked for. */
    bergy_file_visitor visit;
    void *context;
    bool visitor_failed;
};

static bergy_status visit_as_asked(void *context, const bergy_file_info *file, bergy_error *err)
{
    struct listing *listing = context;
    bergy_file_info respelt = *file;
    listing->location.len = listing->asked_len;
    bg_buf_append_text(&listing->location,
                       file->location + strnlen(file->location, listing->actual_len));
    respelt.location = bg_buf_text(&listing->location);
    bergy_status rc = bg_buf_status(&listing->location, err);
    if (rc == BERGY_OK) {
        rc = listing->visit(listing->context, &respelt, err);
        listing->visitor_failed = rc != BERGY_OK;
    }
    return rc;
}

static bergy_status list(bergy_io *io, const char *folder, bool wants_folders,
                         struct listing listing, bergy_error *err)
{
    struct bg_io_call call;
    bergy_status rc;

    /* The slash keeps `orders` from seeing the files of `orders_v2`. */
    bg_buf_append_str(&listing.location, bg_location_trim(folder));
    bg_buf_append_byte(&listing.location, '/');
    listing.asked_len = listing.location.len;
    bergy_status started = bg_io_call_start(&call, io, bg_buf_text(&listing.location), BG_IO_READS);
    BG_TRY(bg_buf_status(&listing.location, &call.error));
    BG_TRY(started);
    const bergy_storage *storage = &call.mount->storage;
    __typeof__(storage->list) method = wants_folders ? storage->list_folders : storage->list;
    BG_TRY(bg_io_call_require(method != NULL, &call));
    listing.actual_len = call.actual.len;
    BG_TRY(method(call.mount->context, bg_buf_text(&call.actual), visit_as_asked, &listing,
                  &call.error));
done:
    bg_buf_dispose(&listing.location);
    rc = bg_io_call_end(&call, rc, "list", folder, err);
    if (listing.visitor_failed) {
        bg_error_set(err, rc, "%s", call.error.message);
    }
    return rc;
}

bergy_status bg_io_list(bergy_io *io, const char *folder, bergy_file_visitor visit, void *context,
                        bergy_error *err)
{
    return list(io, folder, false, (struct listing){ .visit = visit, .context = context }, err);
}

bergy_status bg_io_list_folders(bergy_io *io, const char *folder, bergy_file_visitor visit,
                                void *context, bergy_error *err)
{
    return list(io, folder, true, (struct listing){ .visit = visit, .context = context }, err);
}

static bergy_status stop_at_first(void *context, const bergy_file_info *file, bergy_error *err)
{
    (void)file;
    *(bool *)context = true;
    return bg_fail(err, BERGY_CANCELLED, "the folder holds a file");
}

bergy_status bg_io_holds_anything(bergy_io *io, const char *location, bool *out, bergy_error *err)
{
    *out = false;
    bergy_status rc = bg_io_list(io, location, stop_at_first, out, err);
    if (*out) {
        return BERGY_OK;
    }
    return rc == BERGY_OK && !bg_io_is_remote(io, location) ? bg_io_exists(io, location, out, err)
                                                            : rc;
}
