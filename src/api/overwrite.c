/* The files that an export must not replace: those of its table, and a catalog's database. */
#include "api/overwrite.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/options.h"
#include "bergy/files.h"
#include "catalog/owner/lending.h"
#include "catalog/owner/names.h"
#include "io/io.h"
#include "io/location.h"
#include "maintain/reach.h"
#include "table/table.h"

#define LOCAL_PLACE "file://"

static bool is_database(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (descriptor < 0) {
        return false;
    }
    bool matches = pread(descriptor, start, sizeof start, 0) == sizeof start &&
                   memcmp(start, magic, sizeof magic) == 0;
    close(descriptor);
    return matches;
}

bergy_status bg_check_not_database(const char *path, bergy_error *err)
{
    char real[PATH_MAX];

    if (realpath(path, real) == NULL) {
        return BERGY_OK;
    }
    bool is_part = is_database(real);
    char *dash = strrchr(real, '-');
    if (!is_part && dash != NULL && bg_has_word("-wal -shm -journal", bg_str_c(dash))) {
        *dash = '\0';
        is_part = is_database(real);
    }
    return is_part ? bg_fail(err, BERGY_INVALID,
                             "%s belongs to a SQLite database, such as a catalog's, so it was not "
                             "replaced: choose another name",
                             path)
                   : BERGY_OK;
}

/* A local file is known by its inode, whatever links lead to it, and any other by its place. */
struct target {
    const char *location;
    bool is_local;
    struct stat info;
    struct bg_buf place;
};

/* `*is_there` stays false for a pipe or a device too, which is written to and not replaced. */
static bergy_status find_target(struct target *target, bergy_io *io, bool *is_there,
                                bergy_error *err)
{
    const char *path = bg_location_local_path(target->location);
    char real[PATH_MAX];
    bergy_status rc = BERGY_OK;

    target->is_local = path != NULL;
    if (path == NULL) {
        rc = bg_io_exists(io, target->location, is_there, err);
        /* One who may only write there cannot tell. */
        *is_there |= rc == BERGY_DENIED;
        return *is_there ? bg_real_place_of(io, target->location, &target->place, err) : rc;
    }
    *is_there = stat(path, &target->info) == 0 && S_ISREG(target->info.st_mode) &&
                realpath(path, real) != NULL;
    if (*is_there) {
        BG_TRY(bg_check_not_database(path, err));
        bg_buf_printf(&target->place, LOCAL_PLACE "%s", real);
        BG_TRY(bg_buf_status(&target->place, err));
    }
done:
    return rc;
}

static bool is_target(const struct target *target, struct bg_buf *place)
{
    const char *text = bg_buf_text(place);
    struct stat info;

    if (!target->is_local) {
        return bg_str_equal(bg_buf_view(place), bg_buf_view(&target->place));
    }
    return bg_str_starts_with(bg_buf_view(place), bg_str_c(LOCAL_PLACE)) &&
           stat(text + strlen(LOCAL_PLACE), &info) == 0 && info.st_dev == target->info.st_dev &&
           info.st_ino == target->info.st_ino;
}

static bergy_status is_reached(const struct target *target, const bergy_table *table,
                               const bergy_runtime *runtime, bool *out, bergy_error *err)
{
    struct bg_place_rules rules = { .io = table->state.io };
    struct bg_reach reach = { .rules = &rules, .runtime = runtime, .forgives = true };
    struct bg_file_set files = { 0 };
    struct bg_buf place = { 0 };
    bergy_status rc;

    BG_TRY(bg_reach_files(&reach, table->state.metadata, &files, err));
    for (size_t i = 0; i < files.places.count && !*out; i++) {
        place.len = 0;
        bg_buf_append_str(&place, bg_keyset_key(&files.places, i));
        *out = is_target(target, &place);
    }
    BG_TRY(bg_buf_status(&place, err));
done:
    bg_buf_dispose(&place);
    bg_file_set_dispose(&files);
    return rc;
}

/* No snapshot names the version hint, or a version that is later than the one that was opened. */
static bergy_status is_among_metadata(const struct target *target, const bergy_table *table,
                                      bool *out, bergy_error *err)
{
    const char *file = table->state.metadata->file_location;
    struct bg_buf folder = { 0 };
    bergy_status rc = BERGY_OK;

    if (file != NULL) {
        BG_TRY(bg_real_place_of(table->state.io, file, &folder, err));
        folder.len -= bg_place_name(bg_buf_view(&folder)).len + 1;
        *out = bg_str_is(bg_place_name(bg_buf_view(&folder)), "metadata") &&
               bg_place_is_within(bg_buf_view(&target->place), bg_buf_view(&folder));
    }
done:
    bg_buf_dispose(&folder);
    return rc;
}

static bergy_status is_of_table(const struct target *target, const bergy_table *table,
                                const bergy_runtime *runtime, bool *out, bergy_error *err)
{
    bergy_table *latest = NULL;
    bergy_status rc = bergy_table_refresh(table, &latest, err);

    /* The file may have joined since the handle was loaded. A dropped table keeps its files. */
    BG_TRY(bg_is_missing(rc) ? BERGY_OK : rc);
    table = latest != NULL ? latest : table;
    BG_TRY(is_among_metadata(target, table, out, err));
    BG_TRY(*out ? BERGY_OK : is_reached(target, table, runtime, out, err));
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "%s exists, and may be a file of the table", target->location);
    }
    bergy_table_release(latest);
    return rc;
}

/* What a writer has put in any table's folder, and its record. */
static bergy_status is_any_tables(struct target *target, bergy_io *io, bool *out, bergy_error *err)
{
    const char *place = bg_buf_text(&target->place);
    struct bg_folder_search search = { .io = io };
    const char *folder = NULL;
    bergy_status rc = bg_is_writers_name(bg_str_c(place))
                          ? bg_folder_find_table(&search, place, true, &folder, err)
                          : BERGY_OK;

    *out = folder != NULL || bg_is_record_file(place);
    bg_folder_search_dispose(&search);
    return rc;
}

bergy_status bergy_table_check_output(const bergy_table *table, const char *location, bergy_io *io,
                                      const bergy_runtime *runtime, bergy_error *err)
{
    struct target target = { .location = location };
    bergy_runtime resolved;
    bergy_io *storage = NULL;
    bool is_there = false;
    bool is_needed = false;
    bergy_status rc;

    BG_TRY(bg_runtime_resolve(runtime, &resolved, err));
    BG_TRY(bg_io_or_default(io, &storage, err));
    BG_TRY(find_target(&target, storage, &is_there, err));
    BG_TRY(is_there ? is_any_tables(&target, storage, &is_needed, err) : BERGY_OK);
    BG_TRY(is_there && !is_needed ? is_of_table(&target, table, &resolved, &is_needed, err)
                                  : BERGY_OK);
    if (is_needed) {
        rc = bg_fail(
            err, BERGY_INVALID,
            "%s is a file of the table, or of another, so it was not replaced: choose another name",
            location);
    }
done:
    bergy_io_release(storage);
    bg_buf_dispose(&target.place);
    return rc;
}
