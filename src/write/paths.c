/*
 * Naming new files, in the Java library's layouts. Folder names are only for people: a file's
 * partition is what its manifest says, and its name is unique by itself. So folders may be
 * shortened or left out.
 */
#include "write/paths.h"

#include "base/arguments.h"
#include "base/hash.h"
#include "base/properties.h"
#include "bergy/table.h"
#include "io/location.h"

/* File systems allow 255 bytes in a name, and object stores 1,024 in a whole key. */
#define MAX_FOLDER_BYTES 160
#define MAX_PARTITION_PATH_BYTES 512
#define HASH_SUFFIX_BYTES 9
#define ENTROPY_BITS 20

bergy_status bg_paths_init(struct bg_paths *paths, const struct bg_metadata *table,
                           bergy_error *err)
{
    bergy_properties properties = table->properties;
    bergy_status rc;

    *paths = (struct bg_paths){ .table = table, .has_partition_folders = true };
    bg_uuid_new(paths->uuid);
    BG_TRY(bg_check_folder_properties(properties, err));
    BG_TRY(bg_property_bool(properties, "write.object-storage.enabled", &paths->hashed, err));
    /* Two older spellings of write.data.path still stand in tables. */
    paths->root = bergy_properties_get(properties, "write.folder-storage.path");
    if (paths->hashed) {
        paths->root = bg_property_text(properties, "write.object-storage.path", paths->root);
        BG_TRY(bg_property_bool(properties, "write.object-storage.partitioned-paths",
                                &paths->has_partition_folders, err));
    }
    paths->root = bg_property_text(properties, "write.data.path", paths->root);
    if (paths->root != NULL && bg_location_trim(paths->root).len == 0) {
        return bg_fail(err, BERGY_INVALID, "write.data.path is '%s', which names no folder",
                       paths->root);
    }
done:
    return rc;
}

/* Whether a cut before `at` would split an escape, or the escapes of one character. */
static bool splits_character(struct bg_str name, size_t at)
{
    const uint8_t *next = name.data + at;
    bool continues = next[0] == '%' && bg_hex_digit(next[1]) / 4 == 2;
    return continues || next[-1] == '%' || next[-2] == '%';
}

static void append_folder(struct bg_buf *out, struct bg_str name)
{
    if (name.len <= MAX_FOLDER_BYTES) {
        bg_buf_append_str(out, name);
    } else {
        size_t len = MAX_FOLDER_BYTES - HASH_SUFFIX_BYTES;
        while (len > 2 && splits_character(name, len)) {
            len--;
        }
        bg_buf_append(out, name.data, len);
        bg_buf_printf(out, "-%08x", bg_murmur3(name));
    }
    bg_buf_append_byte(out, '/');
}

static void append_partition_folders(struct bg_buf *out, const struct bg_spec *spec,
                                     const struct bg_data_file *file)
{
    struct bg_buf whole = { 0 };
    size_t start = out->len;

    bg_spec_format_path(&whole, spec, file->partition_type, file->partition);
    bg_buf_append_byte(&whole, '/');
    out->failure = whole.failure != BERGY_OK ? whole.failure : out->failure;
    for (size_t at = 0, name = 0; at < whole.len; at++) {
        if (whole.data[at] == '/') {
            if (out->len - start + BG_MIN(at - name, MAX_FOLDER_BYTES) > MAX_PARTITION_PATH_BYTES) {
                break;
            }
            append_folder(out, bg_str_of(whole.data + name, at - name));
            name = at + 1;
        }
    }
    bg_buf_dispose(&whole);
}

/* The low bits of the name's hash, as `0101/0110/1001/10110010`. */
static void append_entropy(struct bg_buf *out, struct bg_str name)
{
    uint32_t hash = bg_murmur3(name);
    for (unsigned i = 0; i < ENTROPY_BITS; i++) {
        if (i == 4 || i == 8 || i == 12) {
            bg_buf_append_byte(out, '/');
        }
        bg_buf_append_byte(out, (uint8_t)('0' + (hash >> (ENTROPY_BITS - 1 - i) & 1)));
    }
}

/* The last two folders of the table's location, which keep tables apart under a shared root. */
static struct bg_str table_context(const char *location)
{
    const char *authority = strstr(location, "://");
    const char *path = strchr(authority != NULL ? authority + 3 : location, '/');
    if (path == NULL) {
        return bg_str_c("");
    }
    const char *start = bg_location_name(location);
    if (start - 1 > path) {
        for (start--; start[-1] != '/'; start--) {
        }
    }
    return bg_str_c(start);
}

static void append_hashed_folders(struct bg_buf *out, const struct bg_paths *paths,
                                  struct bg_str name)
{
    const char *location = paths->table->location;
    bool is_shared =
        paths->root != NULL && !bg_str_starts_with(bg_str_c(paths->root), bg_str_c(location));
    struct bg_str context = is_shared ? table_context(location) : bg_str_c("");

    append_entropy(out, name);
    if (context.len > 0) {
        bg_buf_append_byte(out, '/');
        bg_buf_append_str(out, context);
    }
    bg_buf_append_byte(out, is_shared || paths->has_partition_folders ? '/' : '-');
}

static void append_location(struct bg_buf *out, const struct bg_paths *paths, struct bg_str name)
{
    bg_buf_append_str(out,
                      bg_location_trim(paths->root != NULL ? paths->root : paths->table->location));
    bg_buf_append_text(out, paths->root != NULL ? "/" : "/data/");
    if (paths->hashed) {
        append_hashed_folders(out, paths, name);
    }
    bg_buf_append_str(out, name);
}

const char *bg_paths_locate(const struct bg_paths *paths, const struct bg_data_file *file,
                            size_t group, size_t number, struct bg_arena *arena)
{
    const struct bg_spec *spec =
        file->partition_type != NULL ? bg_metadata_spec(paths->table, file->spec_id) : NULL;
    struct bg_buf name = { 0 };
    struct bg_buf out = { 0 };

    if (spec != NULL && paths->has_partition_folders && !bg_spec_is_unpartitioned(spec)) {
        append_partition_folders(&name, spec, file);
    }
    bg_buf_printf(&name, "%05zu-%zu-%s%s.%s", group, number, paths->uuid,
                  file->content == BG_CONTENT_DATA ? "" : "-deletes",
                  bg_formats[file->format].name);
    out.failure = name.failure;
    append_location(&out, paths, bg_buf_view(&name));
    bg_buf_dispose(&name);
    return bg_arena_take(arena, &out);
}

bergy_status bergy_data_location(const char *table_location, bergy_properties properties,
                                 const char *name, char **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table_location), BG_PAIRS(properties), BG_ARG(name), BG_OUT(out));
    struct bg_metadata table = { .location = table_location, .properties = properties };
    struct bg_buf location = { 0 };
    struct bg_paths paths;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_paths_init(&paths, &table, err));
    append_location(&location, &paths, bg_str_c(name));
    rc = bg_buf_finish_text(&location, out, err);
done:
    return rc;
}

bergy_status bergy_metadata_folder(const char *table_location, bergy_properties properties,
                                   char **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table_location), BG_PAIRS(properties), BG_OUT(out));
    struct bg_metadata table = { .location = table_location, .properties = properties };
    struct bg_buf folder = { 0 };

    bg_metadata_append_folder(&folder, &table);
    return bg_buf_finish_text(&folder, out, err);
}
