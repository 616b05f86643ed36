/*
 * Writing a metadata file, and swapping the pointer to it (table spec, "Metastore Tables"). Every
 * step that can fail comes before the swap, even parsing the new file's text. So a commit that
 * landed is never reported as failed.
 */
#include "catalog/metastore.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/properties.h"
#include "catalog/lost_lock.h"
#include "encoding/compress.h"
#include "io/io.h"
#include "metadata/locate.h"
#include "metadata/old_versions.h"

bergy_status bg_metastore_wants_gzip(bergy_properties properties, bool *gzip, bergy_error *err)
{
    static const char key[] = "write.metadata.compression-codec";
    const char *codec = bg_property_text(properties, key, *gzip ? "gzip" : "none");

    *gzip = bg_str_is_fold(bg_str_c(codec), "gzip");
    if (!*gzip && !bg_str_is_fold(bg_str_c(codec), "none")) {
        return bg_fail(err, BERGY_INVALID, "property %s is '%s', but must be none or gzip", key,
                       codec);
    }
    return BERGY_OK;
}

void bg_metastore_append_file_name(struct bg_buf *out, const char *previous, bool gzip)
{
    int64_t version = previous != NULL ? bg_metadata_file_version(previous) + 1 : 0;
    char uuid[BG_UUID_TEXT_SIZE];

    bg_uuid_new(uuid);
    bg_buf_printf(out, "%05" PRId64 "-%s%s.metadata.json", version, uuid, gzip ? ".gz" : "");
    bg_buf_append_byte(out, '\0');
}

bergy_status bg_metastore_write_file(bergy_io *io, const char *location, struct bg_str text,
                                     bool gzip, bergy_error *err)
{
    struct bg_codecs codecs = { 0 };
    struct bg_buf packed = { 0 };
    bergy_status rc;

    if (gzip) {
        BG_TRY(bg_compress(&codecs, BG_CODEC_GZIP, BG_LEVEL_DEFAULT, text, &packed, err));
    }
    BG_TRY(bg_io_write_all(io, location, gzip ? bg_buf_view(&packed) : text, err));
done:
    bg_buf_dispose(&packed);
    bg_codecs_dispose(&codecs);
    return rc;
}

bergy_status bg_metastore_serialize(const struct bg_metadata *draft, const char *location,
                                    struct bg_buf *text, struct bg_metadata **out, bergy_error *err)
{
    bg_metadata_to_json(text, draft);
    if (text->len > BG_MAX_METADATA_BYTES) {
        return bg_fail(err, BERGY_LIMIT, "the table's metadata would pass 1 GiB: expire snapshots");
    }
    bergy_status rc = bg_buf_status(text, err);
    return rc == BERGY_OK ? bg_metadata_parse(bg_buf_view(text), location, out, err) : rc;
}

static bool is_unchanged(const struct bg_new_version *version)
{
    return version->draft == version->base.metadata;
}

/* Fills the version's result. */
static bergy_status write_next(const struct bg_new_version *version, bergy_error *err)
{
    const struct bg_metadata *base = version->base.metadata;
    const struct bg_metadata *draft = version->draft;
    struct bg_metadata **next = &version->result->metadata;
    struct bg_buf location = { 0 };
    struct bg_buf text = { 0 };
    bool gzip = false;
    bergy_status rc;

    version->result->io = bergy_io_retain(version->base.io);
    if (is_unchanged(version)) {
        *next = bg_metadata_retain(base);
        return BERGY_OK;
    }
    BG_TRY(bg_metastore_wants_gzip(draft->properties, &gzip, err));
    BG_TRY(bg_property_bool(draft->properties, BG_DELETE_AFTER_COMMIT, &(bool){ false }, err));
    bg_metadata_append_folder(&location, draft);
    bg_metastore_append_file_name(&location, base != NULL ? base->file_location : NULL, gzip);
    BG_TRY(bg_buf_status(&location, err));
    BG_TRY(bg_metastore_serialize(draft, (const char *)location.data, &text, next, err));
    BG_TRY(bg_metastore_write_file(version->base.io, (*next)->file_location, bg_buf_view(&text),
                                   gzip, err));
done:
    bg_buf_dispose(&text);
    bg_buf_dispose(&location);
    return rc;
}

static bool has_been_current(const struct bg_metadata *now, const char *file_location)
{
    for (size_t i = 0; i < now->metadata_log_count; i++) {
        if (strcmp(now->metadata_log[i].location, file_location) == 0) {
            return true;
        }
    }
    return now->file_location != NULL && strcmp(now->file_location, file_location) == 0;
}

/* Finding the file proves that the swap happened. Not finding it proves nothing. */
static bool has_landed(bergy_catalog *catalog, bergy_identifier name,
                       const struct bg_metadata *next, bool *could_look)
{
    struct bg_table_state now = { 0 };
    bergy_status rc = bg_catalog_load(catalog, name, next, &now, NULL);
    bool landed = rc == BERGY_OK && has_been_current(now.metadata, next->file_location);

    *could_look = !bg_is_inconclusive(rc);
    bg_table_state_dispose(&now);
    return landed;
}

static bergy_table_swap describe_swap(const struct bg_metadata *base,
                                      const struct bg_metadata *next)
{
    return (bergy_table_swap){ .struct_size = sizeof(bergy_table_swap),
                               .expected_location = base != NULL ? base->file_location : NULL,
                               .metadata_location = next->file_location,
                               .table_location = next->location,
                               .schema = next->schema,
                               .properties = next->properties,
                               .uuid = next->uuid,
                               .old_properties =
                                   base != NULL ? base->properties : (bergy_properties){ 0 } };
}

static bergy_status swap(bergy_catalog *catalog, bergy_identifier name,
                         const struct bg_metadata *base, const struct bg_metadata *next,
                         bergy_error *err)
{
    bergy_table_swap request = describe_swap(base, next);
    bergy_error cause;
    bergy_status rc = BG_CALL(catalog, swap_table, &cause, name, &request);

    return bg_catalog_explain(catalog, rc, &cause, BERGY_NAME_TABLE, name, err);
}

static bergy_status swap_several(bergy_catalog *catalog, const struct bg_new_version *versions,
                                 size_t count, bergy_error *err)
{
    struct bg_arena arena = { 0 };
    bergy_identifier *names = BG_ARENA_ARRAY(&arena, bergy_identifier, count);
    bergy_table_swap *swaps = BG_ARENA_ARRAY(&arena, bergy_table_swap, count);
    const bergy_table_swap **list = BG_ARENA_ARRAY(&arena, const bergy_table_swap *, count);
    bergy_error cause;
    bergy_status rc;

    BG_TRY(bg_allocated(names != NULL && swaps != NULL ? (const void *)list : NULL, err));
    for (size_t i = 0; i < count; i++) {
        names[i] = versions[i].name;
        swaps[i] = describe_swap(versions[i].base.metadata, versions[i].result->metadata);
        list[i] = &swaps[i];
    }
    rc = BG_CALL(catalog, swap_tables, &cause, names, list, count);
    if (rc != BERGY_OK) {
        bg_error_set(err, rc, "catalog '%s': %s", catalog->name, cause.message);
    }
done:
    bg_arena_dispose(&arena);
    return rc;
}

/*
 * After a failed swap, looks whether the commit landed all the same. The tables land together, so
 * one that has changed answers for all.
 */
static bergy_status settle(bergy_catalog *catalog, const struct bg_new_version *changed,
                           bergy_status failure, bergy_error *err)
{
    const struct bg_metadata *next = changed->result->metadata;
    bool could_look = false;

    /*
     * Even a plain refusal may hide a success: a request that was sent twice conflicts with itself.
     */
    if (!bg_commit_lost_its_lock(failure, err) &&
        has_landed(catalog, changed->name, next, &could_look)) {
        return BERGY_OK;
    }
    if (!could_look && (failure == BERGY_CONFLICT || failure == BERGY_EXISTS)) {
        failure = bg_error_recast(err, failure, failure, BERGY_COMMIT_UNKNOWN);
    }
    if (failure == BERGY_COMMIT_UNKNOWN) {
        bg_error_append(err, "; the commit may have landed: look for %s in the table's history",
                        next->file_location);
    }
    return failure;
}

bergy_status bg_metastore_publish(bergy_catalog *catalog, const struct bg_new_version *versions,
                                  size_t count, bergy_error *err)
{
    const struct bg_new_version *changed = NULL;
    size_t written = 0;
    bergy_error own;
    bergy_status rc = BERGY_OK;

    err = err != NULL ? err : &own;
    for (; written < count; written++) {
        BG_TRY(write_next(&versions[written], err));
        changed = is_unchanged(&versions[written]) ? changed : &versions[written];
    }
    if (changed == NULL) {
        return BERGY_OK;
    }
    rc = count > 1
             ? swap_several(catalog, versions, count, err)
             : swap(catalog, changed->name, changed->base.metadata, changed->result->metadata, err);
    rc = rc == BERGY_OK ? rc : settle(catalog, changed, rc, err);
done:
    for (size_t i = 0; rc != BERGY_OK && i < count; i++) {
        if (i < written && rc != BERGY_COMMIT_UNKNOWN && !is_unchanged(&versions[i])) {
            bg_io_discard(versions[i].base.io, versions[i].result->metadata->file_location);
        }
        bg_table_state_dispose(versions[i].result);
    }
    return rc;
}

bergy_status bg_metastore_register(bergy_catalog *catalog, bergy_identifier name,
                                   const struct bg_metadata *old,
                                   const struct bg_metadata *metadata, bergy_error *err)
{
    bergy_status rc = swap(catalog, name, old, metadata, err);
    return rc == BERGY_COMMIT_UNKNOWN && has_landed(catalog, name, metadata, &(bool){ false })
               ? BERGY_OK
               : rc;
}
