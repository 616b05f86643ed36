/* Rolling manifests, and carrying entries from old ones (table spec, "Manifests"). */
#include "table/snapshot/manifests.h"

#include "base/clock.h"
#include "base/properties.h"
#include "table/snapshot/change.h"

bergy_status bg_attempt_new_path(const struct bg_attempt *attempt, const char *prefix,
                                 const char *suffix, const char **out, bergy_error *err)
{
    struct bg_buf path = { 0 };
    char uuid[BG_UUID_TEXT_SIZE];

    bg_uuid_new(uuid);
    bg_metadata_append_folder(&path, attempt->metadata);
    bg_buf_printf(&path, "%s%s%s", prefix, uuid, suffix);
    *out = bg_arena_take(attempt->arena, &path);
    return *out != NULL ? bg_ledger_add(attempt->ledger, *out, BG_LEDGER_METADATA, err)
                        : bg_no_memory(err);
}

bergy_status bg_manifest_target_bytes(const struct bg_metadata *metadata, uint64_t *out,
                                      bergy_error *err)
{
    int64_t bytes = 8 * BG_MIB;
    bergy_status rc = bg_property_int(metadata->properties, "commit.manifest.target-size-bytes", 1,
                                      INT64_MAX, &bytes, err);
    *out = (uint64_t)bytes;
    return rc;
}

bergy_status bg_manifest_run_finish(struct bg_manifest_run *run, bergy_error *err)
{
    struct bg_manifest manifest;
    bergy_status rc;

    if (run->writer == NULL) {
        return BERGY_OK;
    }
    BG_TRY(bg_manifest_writer_finish(run->writer, run->attempt->arena, &manifest, err));
    bg_buf_append(run->out, &manifest, sizeof manifest);
    BG_TRY(bg_buf_status(run->out, err));
done:
    bg_manifest_run_dispose(run);
    return rc;
}

void bg_manifest_run_dispose(struct bg_manifest_run *run)
{
    bg_manifest_writer_free(run->writer);
    run->writer = NULL;
}

static bergy_status start_manifest(struct bg_manifest_run *run, enum bg_manifest_content content,
                                   int32_t spec_id, bergy_error *err)
{
    const struct bg_attempt *attempt = run->attempt;
    const struct bg_metadata *metadata = attempt->metadata;
    const char *path = NULL;
    bergy_status rc;

    BG_TRY(bg_manifest_run_finish(run, err));
    run->setup = (struct bg_manifest_setup){
        .format_version = metadata->format_version,
        .content = content,
        .snapshot_id = attempt->snapshot_id,
        .schema = metadata->schema,
        .spec = bg_metadata_spec(metadata, spec_id),
        .partition_type = bg_metadata_partition_type(metadata, spec_id),
        .properties = metadata->properties,
    };
    if (run->setup.spec == NULL) {
        return bg_fail(err, BERGY_INVALID, "the table has no partition spec %d", spec_id);
    }
    BG_TRY(bg_attempt_new_path(attempt, "", "-m0.avro", &path, err));
    BG_TRY(bg_manifest_writer_new(attempt->io, path, &run->setup, &run->writer, err));
done:
    return rc;
}

bergy_status bg_manifest_run_write(struct bg_manifest_run *run,
                                   const struct bg_manifest_entry *entry, bergy_error *err)
{
    const struct bg_data_file *file = &entry->file;
    enum bg_manifest_content content =
        file->content == BG_CONTENT_DATA ? BG_MANIFEST_DATA : BG_MANIFEST_DELETES;
    if (run->writer == NULL || run->setup.content != content ||
        run->setup.spec->id != file->spec_id ||
        (run->target_bytes > 0 && bg_manifest_writer_size(run->writer) >= run->target_bytes)) {
        bergy_status rc = start_manifest(run, content, file->spec_id, err);
        if (rc != BERGY_OK) {
            return rc;
        }
    }
    if (entry->status == BG_ENTRY_EXISTING) {
        return bg_manifest_write_existing(run->writer, file, entry->snapshot_id, err);
    }
    return entry->status == BG_ENTRY_ADDED ? bg_manifest_write_added(run->writer, file, err)
                                           : bg_manifest_write_deleted(run->writer, file, err);
}

bool bg_manifest_can_copy(const struct bg_metadata *metadata, const struct bg_manifest *manifest)
{
    const struct bg_type *type = bg_metadata_partition_type(metadata, manifest->spec_id);
    for (size_t i = 0; type != NULL && i < type->field_count; i++) {
        if (type->fields[i].type->kind == BERGY_KIND_UNKNOWN) {
            return false;
        }
    }
    return type != NULL;
}

static bergy_status carry(struct bg_manifest_run *run, struct bg_manifest_entry entry,
                          const struct bg_keyset *to_remove, struct bg_buf *key, bergy_error *err)
{
    bool is_ours = entry.snapshot_id == run->attempt->snapshot_id;
    if (!is_ours && entry.status == BG_ENTRY_DELETED) {
        return BERGY_OK;
    }
    if (!is_ours) {
        key->len = 0;
        bg_data_file_identity(key, &entry.file);
        bool is_removed = to_remove != NULL && bg_keyset_has(to_remove, bg_buf_view(key));
        entry.status = is_removed ? BG_ENTRY_DELETED : BG_ENTRY_EXISTING;
    }
    bergy_status rc = bg_buf_status(key, err);
    return rc == BERGY_OK ? bg_manifest_run_write(run, &entry, err) : rc;
}

bergy_status bg_manifest_run_copy(struct bg_manifest_run *run, const struct bg_manifest *manifest,
                                  const struct bg_keyset *to_remove, bergy_error *err)
{
    struct bg_manifest_request request = {
        .partition_type = bg_metadata_partition_type(run->attempt->metadata, manifest->spec_id),
        .metrics = BG_METRICS_ALL,
        .with_deleted = true,
        .kept = run->attempt->kept,
    };
    struct bg_manifest_reader *reader = NULL;
    const struct bg_manifest_entry *entry = NULL;
    struct bg_buf key = { 0 };
    bergy_status rc;

    BG_TRY(bg_manifest_reader_new(&reader, err));
    BG_TRY(bg_manifest_reader_open(reader, run->attempt->io, manifest, &request, err));
    BG_TRY(bg_manifest_reader_next(reader, &entry, err));
    while (entry != NULL) {
        BG_TRY(carry(run, *entry, to_remove, &key, err));
        BG_TRY(bg_manifest_reader_next(reader, &entry, err));
    }
done:
    bg_buf_dispose(&key);
    bg_manifest_reader_free(reader);
    return rc;
}
