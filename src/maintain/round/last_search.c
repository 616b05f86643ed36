/* Reading and writing the note `searched-orphans`. */
#include "maintain/round/last_search.h"

#include "catalog/owner/notes.h"
#include "io/io.h"

#define KIND "searched"

static bergy_status take_time(void *context, const struct bg_record_note *note, bergy_error *err)
{
    (void)err;
    *(int64_t *)context = BG_MAX(note->modified_ms, 0);
    return BERGY_OK;
}

bergy_status bg_last_search_read(const struct bg_table_state *table, int64_t *out_ms,
                                 bergy_error *err)
{
    *out_ms = 0;
    return bg_notes_visit(table->io, table->metadata->location, KIND, take_time, out_ms, err);
}

void bg_last_search_note(const struct bg_table_state *table)
{
    struct bg_buf note = { 0 };

    bg_note_locate(&note, table->metadata->location, KIND, bg_str_c("orphans"));
    const char *location = bg_buf_text(&note);
    if (bg_buf_status(&note, NULL) == BERGY_OK) {
        bergy_status ignored = bg_io_replace(table->io, location, bg_str_c("\n"), NULL);
        (void)ignored;
    }
    bg_buf_dispose(&note);
}
