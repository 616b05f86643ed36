/*
 * Writing and reading intents. Each is a note of file names, with a slash after each, since no name
 * can hold one.
 */
#include "catalog/owner/intent.h"

#include "base/clock.h"
#include "catalog/owner/turn.h"
#include "io/access.h"
#include "io/io.h"
#include "io/move.h"

#define HOUR_MS (INT64_C(3600) * 1000)

static const char *const KINDS[] = { "adding", "deleting" };
/*
 * When a note lapses: long after an attempt to commit, or the deleting of millions of files, would
 * have ended.
 */
static const int64_t LAPSES_MS[] = { HOUR_MS, 24 * HOUR_MS };

bergy_status bg_intent_declare(struct bg_intent *intent, bergy_io *io, const char *folder,
                               enum bg_intent_kind kind, const struct bg_keyset *names,
                               bergy_error *err)
{
    size_t start = intent->notes.len;
    char id[BG_UUID_TEXT_SIZE];
    struct bg_buf text = { 0 };
    bergy_status rc;

    /* Where files may not be deleted, the note could not be withdrawn. */
    if (names->count == 0 || bg_io_only_tags(io, folder)) {
        return BERGY_OK;
    }
    for (size_t i = 0; i < names->count; i++) {
        bg_buf_append_str(&text, bg_keyset_key(names, i));
        bg_buf_append_byte(&text, '/');
    }
    bg_uuid_new(id);
    bg_note_locate(&intent->notes, folder, KINDS[kind], bg_str_c(id));
    bg_buf_append_byte(&intent->notes, '\0');
    rc = bg_buf_status(&intent->notes, err);
    intent->notes.len = rc == BERGY_OK ? intent->notes.len : start;
    BG_TRY(rc);
    BG_TRY(bg_buf_status(&text, err));
    intent->io = intent->io != NULL ? intent->io : bergy_io_retain(io);
    BG_TRY(bg_note_write(io, (const char *)intent->notes.data + start, bg_buf_view(&text), err));
done:
    bg_buf_dispose(&text);
    return rc == BERGY_DENIED || rc == BERGY_UNSUPPORTED ? BERGY_OK : rc;
}

void bg_intent_withdraw(struct bg_intent *intent)
{
    for (size_t at = 0; intent->io != NULL && at < intent->notes.len;) {
        const char *location = (const char *)intent->notes.data + at;
        bg_io_discard(intent->io, location);
        at += strlen(location) + 1;
    }
    bergy_io_release(intent->io);
    bg_buf_dispose(&intent->notes);
    *intent = (struct bg_intent){ 0 };
}

struct reading {
    bergy_io *io;
    enum bg_intent_kind kind;
    struct bg_keyset *names;
    bool saw_queue;
};

/* An unfinished note is harmless: its writer will look for our note afterwards. */
static bergy_status read_intent(void *context, const struct bg_record_note *note, bergy_error *err)
{
    const struct reading *reading = context;
    bergy_status rc = BERGY_OK;

    if (note->modified_ms > 0 && note->modified_ms < bg_now_ms() - LAPSES_MS[reading->kind]) {
        bg_io_discard(reading->io, note->location);
        return BERGY_OK;
    }
    for (size_t start = 0, end = 0; end < note->text.len && rc == BERGY_OK; end++) {
        if (note->text.data[end] == '/') {
            rc = bg_keyset_add(reading->names, bg_str_of(note->text.data + start, end - start),
                               NULL, err);
            start = end + 1;
        }
    }
    return rc;
}

static bergy_status visit_note(void *context, const struct bg_record_note *note, bergy_error *err)
{
    struct reading *reading = context;

    reading->saw_queue |= bg_note_is_turn(note);
    return bg_note_id(note, KINDS[reading->kind]).len > 0
               ? bg_note_read(reading->io, note, read_intent, reading, err)
               : BERGY_OK;
}

bergy_status bg_intents_read(bergy_io *io, const char *folder, enum bg_intent_kind kind,
                             struct bg_keyset *names, bergy_error *err)
{
    return bg_notes_list(io, folder, visit_note, &(struct reading){ io, kind, names, false }, err);
}

static bergy_status check_spared(bergy_io *io, const char *folder, const struct bg_keyset *names,
                                 bool *saw_queue, bergy_error *err)
{
    struct bg_keyset being_deleted = { 0 };
    struct reading reading = { io, BG_INTENT_DELETE, &being_deleted, false };
    bergy_status rc = bg_notes_list(io, folder, visit_note, &reading, err);

    *saw_queue = reading.saw_queue;
    for (size_t i = 0; i < names->count && rc == BERGY_OK; i++) {
        struct bg_str name = bg_keyset_key(names, i);
        if (bg_keyset_has(&being_deleted, name)) {
            rc = bg_fail(
                err, BERGY_NOT_FOUND,
                "nothing was committed, because a cleanup of %s is deleting %.*s, or was "
                "killed while doing so: write the file again, or add a copy under another name",
                folder, (int)name.len, name.data);
        }
    }
    bg_keyset_dispose(&being_deleted);
    return rc;
}

bergy_status bg_intents_check_spared(bergy_io *io, const char *folder,
                                     const struct bg_keyset *names, bergy_error *err)
{
    return check_spared(io, folder, names, &(bool){ false }, err);
}

bergy_status bg_intent_to_add(struct bg_intent *intent, bergy_io *io, const char *folder,
                              const struct bg_keyset *names, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    io = bg_io_without_move(io);
    if (names->count > 0) {
        BG_TRY(bg_intent_declare(intent, io, folder, BG_INTENT_ADD, names, err));
        BG_TRY(check_spared(io, folder, names, &intent->saw_queue, err));
    }
done:
    /* A server may have granted the table's data and metadata paths, and not its folder. */
    return rc == BERGY_IO && bg_io_is_remote(io, folder) ? BERGY_OK : rc;
}
