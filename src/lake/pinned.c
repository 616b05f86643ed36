/* The copy is `_pinned/NAME.copy` in the holder's folder, so nobody takes it for its metadata. */
#include "lake/pinned.h"

#include "base/properties.h"
#include "catalog/copies.h"
#include "io/io.h"
#include "io/location.h"

static bergy_status locate(const bergy_table *holder, const char *file, struct bg_buf *out,
                           bergy_error *err)
{
    bg_buf_printf(out, "%s/_pinned/%s.copy", holder->state.metadata->location,
                  bg_location_name(file));
    bg_buf_text(out);
    return bg_buf_status(out, err);
}

bergy_status bg_pinned_save(const bergy_table *holder, const bergy_table *source, bergy_error *err)
{
    const char *file = source->state.metadata->file_location;
    struct bg_buf copy = { 0 };
    struct bg_buf bytes = { 0 };
    bool exists = false;
    bergy_status rc;

    BG_TRY(locate(holder, file, &copy, err));
    BG_TRY(bg_io_exists(holder->state.io, bg_buf_text(&copy), &exists, err));
    if (!exists) {
        BG_TRY(bg_io_read_all(bg_io_without_move(source->state.io), file, BG_MAX_METADATA_BYTES,
                              &bytes, err));
        BG_TRY(bg_io_replace(holder->state.io, bg_buf_text(&copy), bg_buf_view(&bytes), err));
    }
done:
    bg_buf_dispose(&copy);
    bg_buf_dispose(&bytes);
    return rc == BERGY_DENIED || rc == BERGY_UNSUPPORTED ? BERGY_OK : rc;
}

/* BERGY_NOT_FOUND if the source has let go of the version's rows too, or is gone altogether. */
static bergy_status check_still_there(const struct bg_table_state *source, bergy_error *err)
{
    const struct bg_metadata *metadata = source->metadata;
    const char *list = metadata->snapshot != NULL ? metadata->snapshot->manifest_list : NULL;
    bool is_there = false;
    bergy_status rc = list != NULL
                          ? bg_io_exists(source->io, list, &is_there, err)
                          : bg_io_holds_anything(source->io, metadata->location, &is_there, err);

    return rc == BERGY_OK && !is_there ? BERGY_NOT_FOUND : rc;
}

static bergy_status open_copy(const bergy_table *holder, bergy_io *io, const char *file,
                              bergy_table **out, bergy_error *err)
{
    struct bg_buf copy = { 0 };
    struct bg_buf bytes = { 0 };
    bergy_table *table = NULL;
    bergy_status rc;

    BG_TRY(locate(holder, file, &copy, err));
    BG_TRY(
        bg_io_read_all(holder->state.io, bg_buf_text(&copy), BG_MAX_METADATA_BYTES, &bytes, err));
    BG_TRY(bg_table_new(NULL, (bergy_identifier){ 0 }, &table, err));
    table->state.io = bergy_io_retain(io);
    BG_TRY(bg_metadata_parse(bg_buf_view(&bytes), file, &table->state.metadata, err));
    BG_TRY(bg_state_follow_move(&table->state, NULL, err));
    BG_TRY(check_still_there(&table->state, err));
    bg_table_give(&table, out);
done:
    bergy_table_release(table);
    bg_buf_dispose(&copy);
    bg_buf_dispose(&bytes);
    return rc;
}

bergy_status bg_pinned_open(const bergy_table *holder, bergy_io *io, const char *file,
                            bergy_table **out, bergy_error *err)
{
    bergy_status rc = bergy_table_open(io, file, out, err);
    bergy_error cause;

    if (rc != BERGY_NOT_FOUND || holder == NULL) {
        return rc;
    }
    rc = open_copy(holder, io, file, out, &cause);
    return rc == BERGY_OK || rc == BERGY_NOT_FOUND ? rc : bg_error_copy(err, &cause);
}

void bg_pinned_discard(const bergy_table *holder)
{
    const char *file =
        bg_property_text(holder->state.metadata->properties, BG_LAKE_PIN_PROPERTY, "");
    struct bg_buf copy = { 0 };

    if (file[0] != '\0' && locate(holder, file, &copy, NULL) == BERGY_OK) {
        bg_io_discard(holder->state.io, bg_buf_text(&copy));
    }
    bg_buf_dispose(&copy);
}
