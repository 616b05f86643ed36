/* Writing, finding and removing notes. */
#include "catalog/owner/notes.h"

#include "catalog/owner/record.h"
#include "io/disk_sync.h"
#include "io/io.h"
#include "io/location.h"

#define SUFFIX ".note"
#define MAX_NOTE_BYTES BG_GIB

void bg_note_locate(struct bg_buf *out, const char *folder, const char *kind, struct bg_str id)
{
    bg_buf_append_str(out, bg_location_trim(folder));
    bg_buf_printf(out, "/" BG_RECORD_FOLDER "/%s-%.*s" SUFFIX, kind, (int)id.len, id.data);
}

bergy_status bg_note_write(bergy_io *io, const char *location, struct bg_str text, bergy_error *err)
{
    struct bg_disk_sync never_run = { 0 };
    struct bg_output *output = NULL;
    bergy_status rc;

    BG_TRY(bg_output_create_among(io, location, &never_run, &output, err));
    BG_TRY(bg_output_write(output, text, err));
    BG_TRY(bg_output_finish(output, err));
done:
    bg_output_close(output);
    bg_disk_sync_dispose(&never_run);
    return rc;
}

struct search {
    bergy_io *io;
    const char *kind;
    bg_note_visitor visit;
    void *context;
};

static bergy_status visit_if_note(void *context, const bergy_file_info *file, bergy_error *err)
{
    const struct search *search = context;
    struct bg_record_note note = { .location = file->location, .modified_ms = file->modified_ms };

    return bg_str_ends_with(bg_str_c(file->location), bg_str_c(SUFFIX))
               ? search->visit(search->context, &note, err)
               : BERGY_OK;
}

bergy_status bg_notes_list(bergy_io *io, const char *folder, bg_note_visitor visit, void *context,
                           bergy_error *err)
{
    struct search search = { .visit = visit, .context = context };
    struct bg_buf record = { 0 };
    bergy_status rc;

    bg_buf_append_str(&record, bg_location_trim(folder));
    bg_buf_append_text(&record, "/" BG_RECORD_FOLDER);
    const char *location = bg_buf_text(&record);
    BG_TRY(bg_buf_status(&record, err));
    BG_TRY(bg_io_list(io, location, visit_if_note, &search, err));
done:
    bg_buf_dispose(&record);
    return rc == BERGY_UNSUPPORTED || rc == BERGY_DENIED ? BERGY_OK : rc;
}

struct bg_str bg_note_id(const struct bg_record_note *note, const char *kind)
{
    struct bg_str name = bg_str_c(bg_location_name(note->location));
    size_t start = strlen(kind) + 1;

    return bg_str_starts_with(name, bg_str_c(kind)) && name.data[start - 1] == '-'
               ? bg_str_of(name.data + start, name.len - start - strlen(SUFFIX))
               : bg_str_c("");
}

bergy_status bg_note_read(bergy_io *io, const struct bg_record_note *note, bg_note_visitor visit,
                          void *context, bergy_error *err)
{
    struct bg_buf text = { 0 };
    bergy_status rc = bg_io_read_all(io, note->location, MAX_NOTE_BYTES, &text, err);

    if (rc == BERGY_OK) {
        struct bg_record_note whole = { note->location, bg_buf_view(&text), note->modified_ms };
        rc = visit(context, &whole, err);
    } else if (rc == BERGY_NOT_FOUND) {
        rc = BERGY_OK;
    }
    bg_buf_dispose(&text);
    return rc;
}

static bergy_status read_if_of_kind(void *context, const struct bg_record_note *note,
                                    bergy_error *err)
{
    const struct search *search = context;
    return bg_note_id(note, search->kind).len > 0
               ? bg_note_read(search->io, note, search->visit, search->context, err)
               : BERGY_OK;
}

bergy_status bg_notes_visit(bergy_io *io, const char *folder, const char *kind,
                            bg_note_visitor visit, void *context, bergy_error *err)
{
    return bg_notes_list(io, folder, read_if_of_kind, &(struct search){ io, kind, visit, context },
                         err);
}

static bergy_status discard_note(void *io, const struct bg_record_note *note, bergy_error *err)
{
    (void)err;
    bg_io_discard(io, note->location);
    return BERGY_OK;
}

void bg_notes_clear(bergy_io *io, const char *folder)
{
    bergy_error ignored;
    bergy_status rc = bg_notes_list(io, folder, discard_note, io, &ignored);
    (void)rc;
}
