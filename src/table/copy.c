/* A copy's metadata file lies elsewhere than the table says, and that folder has one of its name.
 */
#include "table/copy.h"

#include "io/io.h"
#include "io/location.h"
#include "io/place.h"

bergy_status bg_check_not_copy(const struct bg_table_state *table, bergy_error *err)
{
    const char *file = table->metadata->file_location;
    struct bg_buf original = { 0 };
    struct bg_buf ours = { 0 };
    struct bg_buf theirs = { 0 };
    bool exists = false;
    bergy_status rc;

    if (file == NULL || bg_place_is_within(bg_str_c(file), bg_str_c(table->metadata->location))) {
        return BERGY_OK;
    }
    bg_metadata_append_folder(&original, table->metadata);
    bg_buf_append_text(&original, bg_location_name(file));
    const char *location = bg_buf_text(&original);
    BG_TRY(bg_buf_status(&original, err));
    BG_TRY(bg_real_place_of(table->io, file, &ours, err));
    BG_TRY(bg_real_place_of(table->io, location, &theirs, err));
    if (!bg_str_equal(bg_buf_view(&ours), bg_buf_view(&theirs))) {
        BG_TRY(bg_io_exists(table->io, location, &exists, err));
    }
    if (exists) {
        rc = bg_fail(err, BERGY_INVALID,
                     "%s is a copy of the table at %s, whose files it names, so nothing was "
                     "committed: relocate it, or give it a location of its own",
                     file, table->metadata->location);
    }
done:
    bg_buf_dispose(&original);
    bg_buf_dispose(&ours);
    bg_buf_dispose(&theirs);
    return rc;
}
