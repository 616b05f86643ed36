/*
 * Choosing a new copy's folder. It must be empty, or hold the note that an earlier run of this same
 * copy left.
 */
#include "io/location.h"
#include "base/clock.h"
#include "catalog/owner/lending.h"
#include "catalog/owner/names.h"
#include "catalog/replace.h"
#include "copy/job.h"
#include "io/io.h"
#include "io/place.h"

#define NOTE "/metadata/.copy-in-progress"
#define MAX_NOTE_BYTES BG_MIB

enum use {
    FREE,
    OURS,
    TAKEN
};

static const char *note_text(struct bg_copy_job *job)
{
    struct bg_buf text = { 0 };

    bg_buf_printf(&text, "bergy is copying the table %s here, as ", job->source_id);
    bg_identifier_format(&text, job->name);
    bg_buf_append_byte(&text, '\n');
    return bg_arena_take(&job->arena, &text);
}

static const char *note_location(struct bg_copy_job *job)
{
    return bg_arena_printf(&job->arena, "%s" NOTE, job->location);
}

/* Leaves `*out` alone if there is no note. */
static bergy_status read_note(struct bg_copy_job *job, enum use *out, bergy_error *err)
{
    const char *location = note_location(job);
    const char *ours = note_text(job);
    struct bg_buf found = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(ours != NULL ? location : NULL, err));
    BG_TRY(bg_io_read_all(job->target.io, location, MAX_NOTE_BYTES, &found, err));
    *out = bg_str_is(bg_buf_view(&found), ours) ? OURS : TAKEN;
done:
    bg_buf_dispose(&found);
    return rc == BERGY_NOT_FOUND ? BERGY_OK : rc;
}

/* What a purged table or a killed writer leaves behind does not make a folder taken. */
static bergy_status stop_at_file(void *context, const bergy_file_info *file, bergy_error *err)
{
    if (bg_is_record_file(file->location) || bg_is_dropped_file(bg_str_c(file->location)) ||
        bg_location_name(file->location)[0] == '.') {
        return BERGY_OK;
    }
    *(enum use *)context = TAKEN;
    return bg_fail(err, BERGY_CANCELLED, "the folder holds a file");
}

static bergy_status find_use(struct bg_copy_job *job, enum use *out, bergy_error *err)
{
    *out = FREE;
    bergy_status rc = read_note(job, out, err);
    if (rc == BERGY_OK && *out == FREE) {
        rc = bg_io_list(job->target.io, job->location, stop_at_file, out, err);
    }
    return *out == TAKEN || rc == BERGY_UNSUPPORTED ? BERGY_OK : rc;
}

static bergy_status fail_taken(const struct bg_copy_job *job, bergy_error *err)
{
    return bg_fail(err, BERGY_EXISTS, "%s holds other files, and a copy needs a folder of its own",
                   job->location);
}

/*
 * Refuses a folder inside another table's, which would take the copy's files for orphans, or inside
 * the source, which is never written to.
 */
static bergy_status check_apart(struct bg_copy_job *job, bergy_error *err)
{
    struct bg_folder_search search = { .io = job->target.io };
    const char *parent = bg_location_parent(job->location, &job->arena);
    const char *host = NULL;
    struct bg_buf ours = { 0 };
    struct bg_buf theirs = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(parent, err));
    BG_TRY(bg_real_place_of(job->target.io, job->location, &ours, err));
    BG_TRY(bg_real_place_of(job->source->io, job->source->metadata->location, &theirs, err));
    BG_TRY(bg_folder_find_table(&search, parent, true, &host, err));
    if (host != NULL || bg_place_is_within(bg_buf_view(&ours), bg_buf_view(&theirs))) {
        rc = bg_fail(err, BERGY_INVALID, "%s lies in the folder of a table, %s", job->location,
                     host != NULL ? host : job->source->metadata->location);
    } else if (bg_io_relocates(job->target.io, job->location)) {
        rc = bg_fail(err, BERGY_INVALID, "%s is relocated, which is only for reading",
                     job->location);
    }
done:
    bg_folder_search_dispose(&search);
    bg_buf_dispose(&ours);
    bg_buf_dispose(&theirs);
    return rc;
}

/*
 * Stages a table, so that the server chooses the folder and grants access to it. Staging creates
 * nothing.
 */
static bergy_status ask_server(struct bg_copy_job *job, bergy_error *err)
{
    const struct bg_metadata *source = job->source->metadata;
    struct bg_table_definition definition = { .schema = source->schema,
                                              .location = job->location,
                                              .format_version = source->format_version };
    struct bg_table_state staged = { 0 };
    struct bg_updates updates = { 0 };
    bergy_status rc =
        bg_catalog_stage_create(job->catalog, job->name, &definition, &updates, &staged, err);

    BG_TRY(rc == BERGY_UNSUPPORTED && job->location != NULL ? BERGY_OK : rc);
    if (staged.metadata != NULL) {
        job->location = bg_arena_strdup(&job->arena, staged.metadata->location);
        bergy_io_release(job->target.io);
        job->target.io = bergy_io_retain(staged.io);
        BG_TRY(bg_allocated(job->location, err));
    }
done:
    bg_table_state_dispose(&staged);
    bg_updates_dispose(&updates);
    return rc;
}

static bergy_status take_given_location(struct bg_copy_job *job, bergy_error *err)
{
    struct bg_buf location = { 0 };
    bergy_status rc = bg_location_absolute(job->options.location, &location, err);

    location.len = bg_location_trim(bg_buf_text(&location)).len;
    job->location = bg_arena_take(&job->arena, &location);
    return rc == BERGY_OK ? bg_allocated(job->location, err) : rc;
}

static bergy_status ask_catalog(struct bg_copy_job *job, bergy_error *err)
{
    const char *given = job->location;
    bool is_same = true;
    bergy_status rc;

    if (bg_catalog_creates_tables(job->catalog)) {
        return ask_server(job, err);
    }
    job->location = bg_catalog_fixes_locations(job->catalog) ? NULL : given;
    BG_TRY(bg_catalog_default_location(job->catalog, job->name, &job->arena, &job->location, err));
    BG_TRY(given != NULL ? bg_same_place(job->target.io, given, job->location, &is_same, err)
                         : BERGY_OK);
    if (!is_same) {
        rc = bg_fail(err, BERGY_INVALID, "in this catalog the table must lie in %s", job->location);
    }
done:
    return rc;
}

/*
 * Adds a UUID to a folder that is taken, as for a new table. The UUID is derived, so that the next
 * run finds the same folder.
 */
static bergy_status step_aside(struct bg_copy_job *job, const char *usual, bergy_error *err)
{
    struct bg_buf location = { 0 };

    bg_buf_printf(&location, "%s-", usual);
    bg_copy_derive_uuid(&location, job->source_id, job->location);
    job->location = bg_arena_take(&job->arena, &location);
    return bg_allocated(job->location, err);
}

bergy_status bg_copy_choose_location(struct bg_copy_job *job, bergy_error *err)
{
    bool is_given = job->options.location != NULL;
    bool may_step_aside = !is_given && !bg_catalog_creates_tables(job->catalog) &&
                          !bg_catalog_fixes_locations(job->catalog);
    char uuid[BG_UUID_TEXT_SIZE];
    enum use use = FREE;
    bergy_status rc;

    job->target.io = bergy_io_retain(bergy_catalog_io(job->catalog));
    bg_uuid_new(uuid);
    job->uuid = bg_arena_strdup(&job->arena, uuid);
    BG_TRY(bg_allocated(job->uuid, err));
    BG_TRY(is_given ? take_given_location(job, err) : BERGY_OK);
    rc = ask_catalog(job, err);
    BG_TRY(rc == BERGY_NO_SUCH_NAMESPACE && job->options.dry_run ? BERGY_OK : rc);
    if (job->location == NULL) {
        return BERGY_OK;
    }
    BG_TRY(find_use(job, &use, err));
    for (const char *usual = job->location; use == TAKEN && may_step_aside;) {
        BG_TRY(step_aside(job, usual, err));
        BG_TRY(find_use(job, &use, err));
    }
    rc = use == TAKEN ? fail_taken(job, err) : check_apart(job, err);
done:
    return rc;
}

bergy_status bg_copy_leave_note(struct bg_copy_job *job, bergy_error *err)
{
    const char *location = note_location(job);
    const char *text = note_text(job);
    enum use use = FREE;
    bergy_status rc;

    BG_TRY(bg_allocated(text != NULL ? location : NULL, err));
    BG_TRY(read_note(job, &use, err));
    rc = use == FREE ? bg_io_put_new(job->target.io, location, bg_str_c(text), err) : BERGY_OK;
    if (rc == BERGY_UNSUPPORTED) {
        rc = bg_io_write_all(job->target.io, location, bg_str_c(text), err);
    }
    rc = use == TAKEN || rc == BERGY_EXISTS ? fail_taken(job, err) : rc;
done:
    return bg_error_recast(err, rc, BERGY_COMMIT_UNKNOWN, BERGY_IO);
}

void bg_copy_remove_note(struct bg_copy_job *job)
{
    const char *location = note_location(job);
    if (location != NULL) {
        bg_io_discard(job->target.io, location);
    }
}
