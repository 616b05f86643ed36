/* The JSON of the records inside table metadata (table spec, Appendix C). */
#include <inttypes.h>

#include "base/number.h"
#include "encoding/compress.h"
#include "io/location.h"
#include "metadata/metadata_parts.h"

bergy_status bg_get_counter(const struct bg_json *object, const char *key,
                            enum bg_presence presence, int64_t *out, bergy_error *err)
{
    int64_t fallback = *out;
    bergy_status rc = bg_json_get_i64(object, key, presence, out, err);
    if (rc == BERGY_OK && *out != fallback && (*out < 0 || *out > BG_MAX_COUNTER)) {
        return bg_fail(err, BERGY_CORRUPT, "%s is out of range: %" PRId64, key, *out);
    }
    return rc;
}

bergy_status bg_get_snapshot_id(const struct bg_json *object, const char *key,
                                enum bg_presence presence, int64_t *out, bergy_error *err)
{
    const struct bg_json *value = bg_json_get(object, key);
    bg_i128 wide = 0;
    int32_t scale = 0;

    if (bg_json_to_int(value, out)) {
        return BERGY_OK;
    }
    if (bg_json_is(value, BG_JSON_NUMBER) && bg_parse_decimal(bg_json_str(value), &wide, &scale) &&
        scale == 0 && wide > INT64_MAX && wide < UINT64_MAX) {
        *out = (int64_t)(uint64_t)wide;
        return BERGY_OK;
    }
    return bg_json_get_i64(object, key, presence, out, err);
}

bergy_status bg_claim_id(struct bg_keyset *seen, const char *plural, int32_t id, bergy_error *err)
{
    size_t count = seen->count;
    bergy_status rc = bg_keyset_add(seen, bg_str_of(&id, sizeof id), NULL, err);

    if (rc == BERGY_OK && seen->count == count) {
        return bg_fail(err, BERGY_CORRUPT, "two %s have the id %" PRId32, plural, id);
    }
    if (seen->count > BG_MAX_TABLE_VERSIONS) {
        return bg_fail(err, BERGY_LIMIT, "it has more than %d %s", BG_MAX_TABLE_VERSIONS, plural);
    }
    return rc;
}

bergy_status bg_texts_from_json(const struct bg_json *json, const char *what,
                                struct bg_arena *arena, const char *const **out, size_t *count,
                                bergy_error *err)
{
    *count = json != NULL ? json->count : 0;
    const char **texts = BG_ARENA_ARRAY(arena, const char *, *count);
    if (texts == NULL) {
        return bg_no_memory(err);
    }
    for (size_t i = 0; i < *count; i++) {
        if (json->items[i].kind != BG_JSON_STRING) {
            return bg_fail(err, BERGY_CORRUPT, "%s must hold only strings", what);
        }
        texts[i] = json->items[i].text;
    }
    *out = texts;
    return BERGY_OK;
}

bergy_status bg_get_location(const struct bg_json *object, struct bg_arena *arena, const char **out,
                             bergy_error *err)
{
    const char *text = NULL;
    bergy_status rc = bg_json_get_text(object, "location", BG_REQUIRED, &text, err);
    if (rc != BERGY_OK) {
        return rc;
    }
    struct bg_str trimmed = bg_location_trim(text);
    *out = bg_arena_copy(arena, trimmed.data, trimmed.len);
    return bg_allocated(*out, err);
}

bergy_status bg_parse_document(struct bg_str bytes, struct bg_arena *arena,
                               const struct bg_json **out, bergy_error *err)
{
    struct bg_codecs codecs = { 0 };
    struct bg_buf plain = { 0 };
    bergy_status rc;

    if (bg_is_gzip(bytes)) {
        BG_TRY(bg_decompress(&codecs, BG_CODEC_GZIP, bytes, BG_MAX_METADATA_BYTES, &plain, err));
        bytes = bg_buf_view(&plain);
    }
    BG_TRY(bg_json_parse(bytes, arena, out, err));
    if (!bg_json_is(*out, BG_JSON_OBJECT)) {
        rc = bg_fail(err, BERGY_CORRUPT, "it is not a JSON object");
    }
done:
    bg_buf_dispose(&plain);
    bg_codecs_dispose(&codecs);
    return rc;
}

static bergy_status read_manifests(const struct bg_json *json, struct bg_arena *arena,
                                   struct bg_snapshot *out, bergy_error *err)
{
    const struct bg_json *inline_list = NULL;
    bergy_status rc;

    BG_TRY(bg_json_get_text(json, "manifest-list", BG_OPTIONAL, &out->manifest_list, err));
    if (out->manifest_list != NULL) {
        goto done;
    }
    BG_TRY(bg_json_get_kind(json, "manifests", BG_OPTIONAL, BG_JSON_ARRAY, &inline_list, err));
    if (inline_list == NULL) {
        BG_TRY(bg_fail(err, BERGY_CORRUPT, "it has neither manifest-list nor manifests"));
    }
    rc = bg_texts_from_json(inline_list, "manifests", arena, &out->manifests, &out->manifest_count,
                            err);
done:
    return rc;
}

bergy_status bg_snapshot_from_json(const struct bg_json *json, struct bg_arena *arena,
                                   struct bg_snapshot *out, bergy_error *err)
{
    bergy_status rc;

    *out = (struct bg_snapshot){ .id = BG_NO_SNAPSHOT,
                                 .parent_id = BG_NO_SNAPSHOT,
                                 .first_row_id = -1,
                                 .added_rows = -1,
                                 .schema_id = -1,
                                 .json = json };
    BG_TRY(bg_get_snapshot_id(json, "snapshot-id", BG_REQUIRED, &out->id, err));
    if (out->id == BG_NO_SNAPSHOT) {
        BG_TRY(bg_fail(err, BERGY_CORRUPT, "snapshot-id is -1, which means no snapshot"));
    }
    BG_TRY(bg_get_snapshot_id(json, "parent-snapshot-id", BG_OPTIONAL, &out->parent_id, err));
    BG_TRY(bg_get_counter(json, "sequence-number", BG_OPTIONAL, &out->sequence_number, err));
    BG_TRY(bg_json_get_i64(json, "timestamp-ms", BG_REQUIRED, &out->timestamp_ms, err));
    BG_TRY(bg_json_get_properties(json, "summary", arena, &out->summary, err));
    out->operation = bergy_properties_get(out->summary, "operation");
    BG_TRY(read_manifests(json, arena, out, err));
    BG_TRY(bg_json_get_i32(json, "schema-id", BG_OPTIONAL, &out->schema_id, err));
    BG_TRY(bg_get_counter(json, "first-row-id", BG_OPTIONAL, &out->first_row_id, err));
    BG_TRY(bg_get_counter(json, "added-rows", BG_OPTIONAL, &out->added_rows, err));
    BG_TRY(bg_json_get_text(json, "key-id", BG_OPTIONAL, &out->key_id, err));
done:
    if (rc != BERGY_OK && out->id != BG_NO_SNAPSHOT) {
        bg_error_prefix(err, "snapshot %" PRId64, out->id);
    }
    return rc;
}

/* Zero stands for "not set" in memory, so it cannot be let through as a setting. */
static bergy_status read_retention(const struct bg_json *json, const char *key, int64_t max,
                                   int64_t *out, bergy_error *err)
{
    bergy_status rc = bg_json_get_i64(json, key, BG_OPTIONAL, out, err);
    if (rc == BERGY_OK && bg_json_get(json, key) != NULL && (*out <= 0 || *out > max)) {
        return bg_fail(err, BERGY_CORRUPT, "%s must be from 1 to %" PRId64, key, max);
    }
    return rc;
}

bergy_status bg_snapshot_ref_from_json(const char *name, const struct bg_json *json,
                                       struct bg_snapshot_ref *out, bergy_error *err)
{
    const char *type = "";
    int64_t keep = 0;
    bergy_status rc;

    *out = (struct bg_snapshot_ref){ .name = name, .json = json };
    BG_TRY(bg_get_snapshot_id(json, "snapshot-id", BG_REQUIRED, &out->snapshot_id, err));
    BG_TRY(bg_json_get_text(json, "type", BG_REQUIRED, &type, err));
    out->is_tag = bg_str_is_fold(bg_str_c(type), "tag");
    if (!out->is_tag && !bg_str_is_fold(bg_str_c(type), "branch")) {
        BG_TRY(bg_fail(err, BERGY_CORRUPT, "its type is '%s', not branch or tag", type));
    }
    if (out->is_tag && strcmp(name, BG_MAIN_BRANCH) == 0) {
        BG_TRY(bg_fail(err, BERGY_CORRUPT, "it must be a branch, not a tag"));
    }
    BG_TRY(read_retention(json, "min-snapshots-to-keep", INT32_MAX, &keep, err));
    BG_TRY(read_retention(json, "max-snapshot-age-ms", INT64_MAX, &out->max_snapshot_age_ms, err));
    BG_TRY(read_retention(json, "max-ref-age-ms", INT64_MAX, &out->max_ref_age_ms, err));
    out->min_snapshots_to_keep = (int32_t)keep;
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "ref '%s'", name);
    }
    return rc;
}

void bg_snapshot_ref_put_members(struct bg_buf *out, const struct bg_snapshot_ref *ref)
{
    bg_json_put_text(out, "type", ref->is_tag ? "tag" : "branch");
    if (ref->min_snapshots_to_keep != 0) {
        bg_json_put_int(out, "min-snapshots-to-keep", ref->min_snapshots_to_keep);
    }
    if (ref->max_snapshot_age_ms != 0) {
        bg_json_put_int(out, "max-snapshot-age-ms", ref->max_snapshot_age_ms);
    }
    if (ref->max_ref_age_ms != 0) {
        bg_json_put_int(out, "max-ref-age-ms", ref->max_ref_age_ms);
    }
}

bergy_status bg_statistics_from_json(const struct bg_json *json, struct bg_statistics_file *out,
                                     bergy_error *err)
{
    bergy_status rc;

    *out = (struct bg_statistics_file){ .json = json };
    BG_TRY(bg_get_snapshot_id(json, "snapshot-id", BG_REQUIRED, &out->snapshot_id, err));
    BG_TRY(bg_json_get_text(json, "statistics-path", BG_REQUIRED, &out->location, err));
    BG_TRY(bg_get_counter(json, "file-size-in-bytes", BG_REQUIRED, &out->size_bytes, err));
done:
    return rc;
}

bergy_status bg_encryption_key_from_json(const struct bg_json *json, struct bg_encryption_key *out,
                                         bergy_error *err)
{
    const char *wrapped = NULL;
    bergy_status rc;

    out->json = json;
    BG_TRY(bg_json_get_text(json, "key-id", BG_REQUIRED, &out->id, err));
    BG_TRY(bg_json_get_text(json, "encrypted-key-metadata", BG_REQUIRED, &wrapped, err));
done:
    return rc;
}
