/*
 * Check, apply, write a file, and swap the pointer (table spec, "Metastore Tables").
 *
 * All that can fail comes before the swap, down to reading the new file's text back, so a commit
 * that landed is never reported as one that did not.
 */
#include "catalog/metastore.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/properties.h"
#include "catalog/lost_lock.h"
#include "encoding/compress.h"
#include "io/io.h"
#include "metadata/locate.h"

/* A lost swap is tried again for as long as the requirements hold, as a REST server would. */
#define MAX_SWAP_ATTEMPTS 50
#define MAX_PAUSE_MS 100

struct commit {
    bergy_catalog *catalog;
    bergy_identifier name;
    struct bg_str requirements, updates;
    struct bg_table_state base; /* With no metadata if the table is new. */
    struct bg_metadata *next;
    bool lost_swap;
};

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

bool bg_metastore_pause(uint64_t count)
{
    if (count > 1 && count < MAX_SWAP_ATTEMPTS) {
        bg_sleep_ms((int64_t)(bg_random_u64() % BG_MIN(count * 10, MAX_PAUSE_MS)));
    }
    return count < MAX_SWAP_ATTEMPTS;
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

static bergy_status write_next(struct commit *commit, const struct bg_metadata *draft,
                               bergy_error *err)
{
    const struct bg_metadata *base = commit->base.metadata;
    struct bg_buf location = { 0 };
    struct bg_buf text = { 0 };
    bool gzip = false;
    bergy_status rc;

    BG_TRY(bg_metastore_wants_gzip(draft->properties, &gzip, err));
    BG_TRY(bg_property_bool(draft->properties, BG_DELETE_AFTER_COMMIT, &(bool){ false }, err));
    bg_metadata_append_folder(&location, draft);
    bg_metastore_append_file_name(&location, base != NULL ? base->file_location : NULL, gzip);
    BG_TRY(bg_buf_status(&location, err));
    BG_TRY(bg_metastore_serialize(draft, (const char *)location.data, &text, &commit->next, err));
    BG_TRY(bg_metastore_write_file(commit->base.io, commit->next->file_location, bg_buf_view(&text),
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

    *could_look = !bg_is_blind(rc);
    bg_table_state_dispose(&now);
    return landed;
}

static bergy_status swap(bergy_catalog *catalog, bergy_identifier name,
                         const struct bg_metadata *base, const struct bg_metadata *next,
                         bergy_error *err)
{
    bergy_table_swap request = { .struct_size = sizeof request,
                                 .expected_location = base != NULL ? base->file_location : NULL,
                                 .metadata_location = next->file_location,
                                 .table_location = next->location,
                                 .schema = next->schema,
                                 .properties = next->properties,
                                 .uuid = next->uuid,
                                 .old_properties =
                                     base != NULL ? base->properties : (bergy_properties){ 0 } };
    bergy_error cause;
    bergy_status rc = BG_CALL(catalog, swap_table, &cause, name, &request);

    return bg_catalog_explain(catalog, rc, &cause, BG_TABLE_NAME, name, err);
}

static bergy_status publish(struct commit *commit, bergy_error *err)
{
    const struct bg_metadata *base = commit->base.metadata;
    bergy_error own;
    bool could_look = false;

    err = err != NULL ? err : &own;
    bergy_status rc = swap(commit->catalog, commit->name, base, commit->next, err);

    /* Even a plain refusal can be a transport's second try meeting its own first. */
    if (rc != BERGY_OK && !bg_commit_lost_its_lock(rc, err) &&
        has_landed(commit->catalog, commit->name, commit->next, &could_look)) {
        rc = BERGY_OK;
    } else if (!could_look && (rc == BERGY_CONFLICT || rc == BERGY_EXISTS)) {
        rc = bg_error_recast(err, rc, rc, BERGY_COMMIT_UNKNOWN);
    }
    if (rc == BERGY_COMMIT_UNKNOWN) {
        bg_error_append(err, "; the commit may have landed: look for %s in the table's history",
                        commit->next->file_location);
    } else if (rc != BERGY_OK) {
        bg_io_discard(commit->base.io, commit->next->file_location);
    }
    commit->lost_swap = rc == BERGY_CONFLICT && base != NULL;
    return rc;
}

static bergy_status attempt(struct commit *commit, bergy_error *err)
{
    struct bg_metadata *draft = NULL;
    bergy_status rc;

    commit->lost_swap = false;
    bg_metadata_release(commit->next);
    commit->next = NULL;
    BG_TRY(bg_requirements_check(commit->base.metadata, commit->requirements, err));
    BG_TRY(bg_updates_apply(commit->base.metadata, commit->updates, &draft, err));
    if (draft == commit->base.metadata) {
        commit->next = bg_metadata_retain(draft);
        goto done;
    }
    BG_TRY(write_next(commit, draft, err));
    BG_TRY(publish(commit, err));
done:
    bg_metadata_release(draft);
    return rc;
}

static bergy_status attempt_until_settled(struct commit *commit, const struct bg_metadata *known,
                                          bergy_error *err)
{
    for (uint64_t count = 1;; count++) {
        struct bg_table_state base = { 0 };
        bergy_status rc = bg_catalog_load(commit->catalog, commit->name, known, &base, err);
        if (rc != BERGY_OK) {
            return rc;
        }
        bg_table_state_dispose(&commit->base);
        commit->base = base;
        known = base.metadata;
        rc = attempt(commit, err);
        if (!commit->lost_swap || !bg_metastore_pause(count)) {
            return rc;
        }
    }
}

bergy_status bg_metastore_commit(bergy_catalog *catalog, bergy_identifier name,
                                 const struct bg_metadata *known, bool creates,
                                 struct bg_str requirements, struct bg_str updates,
                                 struct bg_metadata **base, struct bg_table_state *out,
                                 bergy_error *err)
{
    struct commit commit = {
        .catalog = catalog, .name = name, .requirements = requirements, .updates = updates
    };
    bergy_status rc;

    if (creates) {
        commit.base.io = bergy_io_retain(catalog->io);
        BG_TRY(attempt(&commit, err));
    } else {
        BG_TRY(attempt_until_settled(&commit, known, err));
    }
    *base = bg_metadata_retain(commit.base.metadata);
    out->metadata = bg_metadata_retain(commit.next);
    out->io = bergy_io_retain(commit.base.io);
done:
    bg_metadata_release(commit.next);
    bg_table_state_dispose(&commit.base);
    return rc;
}

bergy_status bg_metastore_replace(bergy_catalog *catalog, bergy_identifier name,
                                  const struct bg_table_state *base,
                                  const struct bg_metadata *draft, struct bg_table_state *out,
                                  bergy_error *err)
{
    struct commit commit = { .catalog = catalog, .name = name, .base = *base };
    bergy_status rc;

    BG_TRY(write_next(&commit, draft, err));
    BG_TRY(publish(&commit, err));
    *out = (struct bg_table_state){ bg_metadata_retain(commit.next), bergy_io_retain(base->io) };
done:
    bg_metadata_release(commit.next);
    return rc;
}

bergy_status bg_metastore_register(bergy_catalog *catalog, bergy_identifier name,
                                   const struct bg_metadata *metadata, bergy_error *err)
{
    bergy_status rc = swap(catalog, name, NULL, metadata, err);
    return rc == BERGY_COMMIT_UNKNOWN && has_landed(catalog, name, metadata, &(bool){ false })
               ? BERGY_OK
               : rc;
}
