/*
 * The cache of tables. Each load asks the catalog for the table's metadata file, since other
 * programs commit too. What is saved is reading, parsing and writing that file.
 */
#include "serve/tables.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/hint.h"
#include "base/properties.h"
#include "bergy/copy.h"
#include "io/location.h"
#include "os/file.h"
#include "serve/guard/placement.h"

/* A local file is looked at on each load. One in a store is read again after this time. */
#define LOCAL_LIFE_MS 600000
#define REMOTE_LIFE_MS 5000

void bg_served_table_put(struct bg_buf *out, const bergy_table *table, bool only_heads)
{
    static const bergy_property not_ours = { "gc.enabled", "false" };
    struct bg_metadata shown;
    struct bg_arena arena = { 0 };
    const struct bg_metadata *metadata = table->state.metadata;

    /* Engines purge and clean up by themselves, which would delete the source's files. */
    if (table->alias != NULL) {
        memcpy(&shown, metadata, sizeof shown);
        if (bg_properties_merge(metadata->properties, (bergy_properties){ &not_ours, 1 }, &arena,
                                &shown.properties, NULL) != BERGY_OK) {
            out->failure = BERGY_NO_MEMORY;
        }
        metadata = &shown;
    }
    bg_json_begin_object(out, NULL);
    if (metadata->file_location != NULL) {
        bg_json_put_text(out, "metadata-location", metadata->file_location);
    }
    bg_json_put_key(out, bg_str_c("metadata"));
    (only_heads ? bg_metadata_heads_to_json : bg_metadata_to_json)(out, metadata);
    bg_arena_dispose(&arena);
}

static void destroy(struct bg_ref *ref)
{
    struct bg_served_table *served = (struct bg_served_table *)ref;

    bergy_table_release(served->table);
    bg_buf_dispose(&served->own.items);
    bg_buf_dispose(&served->text);
    bg_arena_dispose(&served->arena);
    bg_free(served);
}

/* NULL unless the metadata is in a local file. */
static const char *local_file(const bergy_table *table)
{
    const char *file = table->state.metadata->file_location;
    return file != NULL ? bg_location_local_path(file) : NULL;
}

static bool is_file_unchanged(const struct bg_served_table *served)
{
    const char *path = local_file(served->table);
    struct stat now;

    return path == NULL || (stat(path, &now) == 0 && now.st_ino == served->file.st_ino &&
                            now.st_size == served->file.st_size &&
                            bg_os_modified_ms(&now) == bg_os_modified_ms(&served->file));
}

size_t bg_served_table_bytes(const struct bg_served_table *served)
{
    const struct bg_metadata *metadata = served->table->state.metadata;

    return served->text.capacity + served->arena.total_bytes + metadata->arena.total_bytes +
           metadata->history.total_bytes + served->table->arena.total_bytes + sizeof *served +
           sizeof *metadata;
}

/* A definition is followed anew each time, as its source's catalog is not kept open. */
static void remember(struct bg_serve *serve, struct bg_served_table *served)
{
    const struct bg_metadata *metadata = served->table->state.metadata;
    const char *path = local_file(served->table);
    struct bg_buf key = { 0 };

    bg_identifier_format(&key, served->table->name);
    if (served->table->alias == NULL && metadata->move == NULL && key.failure == BERGY_OK &&
        (path == NULL || stat(path, &served->file) == 0)) {
        bg_cache_put(&serve->tables, bg_buf_view(&key), &served->ref, bg_served_table_bytes(served),
                     path != NULL ? LOCAL_LIFE_MS : REMOTE_LIFE_MS);
    }
    bg_buf_dispose(&key);
}

bergy_status bg_served_table_of(struct bg_serve *serve, const bergy_table *table,
                                struct bg_served_table **out, bergy_error *err)
{
    struct bg_served_table *served = BG_NEW(struct bg_served_table);
    const char *location = table->state.metadata->location;
    bergy_status rc;

    *out = NULL;
    if (served == NULL) {
        return bg_no_memory(err);
    }
    bg_ref_init(&served->ref, destroy);
    rc = bg_fence_check(&serve->roots->fence, location, BG_IO_READS, err);
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot serve the table at %s", location);
        goto done;
    }
    BG_TRY(bg_table_confine(table, serve->catalog, &served->table, err));
    BG_TRY(bg_folders_of_table(serve, served->table, &served->arena, &served->own, err));
    bg_served_table_put(&served->text, table, false);
    BG_TRY(bg_buf_status(&served->text, err));
    served->hash = bg_hash_bytes(bg_buf_view(&served->text));
    remember(serve, served);
    *out = (struct bg_served_table *)bg_ref_retain(&served->ref);
done:
    bg_served_table_release(served);
    return rc;
}

bergy_status bg_served_table_for_upkeep(struct bg_serve *serve,
                                        const struct bg_served_table *served, bergy_table **out,
                                        bergy_error *err)
{
    bergy_catalog *confined = NULL;
    bergy_status rc;

    *out = NULL;
    if (!serve->roster.authenticates) {
        *out = bergy_table_retain(served->table);
        return BERGY_OK;
    }
    BG_TRY(bg_folders_confine(serve, &served->own, &confined, err));
    BG_TRY(bg_table_confine(served->table, confined, out, err));
done:
    bergy_catalog_release(confined);
    return rc;
}

/*
 * A table that was copied or moved still names its original's files. bergy finds its own, but other
 * engines would read the original's, and delete them.
 */
static bergy_status relocate(struct bg_serve *serve, struct bg_served_table **served,
                             bergy_error *err)
{
    bergy_identifier name = bg_table_shown_name((*served)->table);
    struct bg_served_table *moved = *served;
    bergy_table *table = NULL;
    bergy_table *relocated = NULL;
    bergy_status rc;

    *served = NULL;
    if (serve->options.read_only || moved->table->alias != NULL ||
        bg_folder_count(&moved->own) == 0) {
        BG_TRY(bg_fail(err, BERGY_UNSUPPORTED,
                       "the files of '%s' were copied or moved, and its metadata still names the "
                       "old ones: run %s where the table is kept",
                       bg_identifier_label(name).text, bg_hint(BG_HINT_RELOCATE).text));
    }
    BG_TRY(bg_served_table_for_upkeep(serve, moved, &table, err));
    BG_TRY(bergy_table_relocate(table, NULL, &relocated, err));
    bg_serve_log_own(serve, "relocate", name, false, "its paths now name its own files");
    BG_TRY(bg_served_table_of(serve, relocated, served, err));
done:
    bergy_table_release(relocated);
    bergy_table_release(table);
    bg_served_table_release(moved);
    return rc;
}

/* Leaves `*out` NULL unless the cache has the table, and the name is still that table's. */
static bergy_status refresh(struct bg_serve *serve, bergy_identifier name,
                            struct bg_served_table **out, bergy_error *err)
{
    struct bg_served_table *known = NULL;
    struct bg_table_state now = { 0 };
    struct bg_buf key = { 0 };
    bergy_status rc;

    bg_identifier_format(&key, name);
    BG_TRY(bg_buf_status(&key, err));
    known = (struct bg_served_table *)bg_cache_get(&serve->tables, bg_buf_view(&key));
    if (known == NULL) {
        goto done;
    }
    rc = is_file_unchanged(known)
             ? bg_catalog_load(serve->catalog, name, known->table->state.metadata, &now, err)
             : BERGY_NO_SUCH_TABLE;
    if (rc != BERGY_OK) {
        bg_cache_remove(&serve->tables, bg_buf_view(&key));
        rc = rc == BERGY_NO_SUCH_TABLE ? BERGY_OK : rc;
    } else if (now.metadata == known->table->state.metadata) {
        serve->metrics.cache_hits++;
        *out = (struct bg_served_table *)bg_ref_retain(&known->ref);
    } else {
        serve->metrics.cache_misses++;
        rc = bg_served_table_of(
            serve, &(bergy_table){ .catalog = serve->catalog, .name = name, .state = now }, out,
            err);
    }
done:
    bg_table_state_dispose(&now);
    bg_served_table_release(known);
    bg_buf_dispose(&key);
    return rc;
}

bergy_status bg_served_table_load(struct bg_serve *serve, bergy_identifier name,
                                  struct bg_served_table **out, bergy_error *err)
{
    bergy_table *table = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(refresh(serve, name, out, err));
    if (*out == NULL) {
        serve->metrics.cache_misses++;
        BG_TRY(bergy_catalog_load_table(serve->catalog, name, &table, err));
        BG_TRY(bg_served_table_of(serve, table, out, err));
    }
    BG_TRY((*out)->table->state.metadata->move != NULL ? relocate(serve, out, err) : BERGY_OK);
done:
    bergy_table_release(table);
    return rc;
}

bergy_status bg_request_load(struct bg_request *request, bergy_identifier name, bergy_right right,
                             struct bg_served_table **out, bergy_error *err)
{
    bergy_status rc = bg_served_table_load(request->serve, name, out, err);

    if (rc == BERGY_OK && bg_folder_count(&(*out)->own) == 0 &&
        !bg_may_everywhere(request, right)) {
        bg_served_table_release(*out);
        *out = NULL;
        rc = bg_fail(err, BERGY_DENIED,
                     "the metadata of '%s' is not in a folder that is that table's alone, so it "
                     "takes a right in the whole catalog",
                     bg_identifier_label(name).text);
    }
    return rc;
}

bergy_status bg_request_table(struct bg_request *request, bergy_identifier name, bergy_right right,
                              bergy_table **out, bergy_error *err)
{
    struct bg_served_table *served = NULL;
    bergy_catalog *catalog = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_request_load(request, name, right, &served, err));
    BG_TRY(bg_request_catalog(request, right, &served->own, &catalog, err));
    BG_TRY(bg_table_confine(served->table, catalog, out, err));
done:
    bergy_catalog_release(catalog);
    bg_served_table_release(served);
    return rc;
}
