/* Reading and writing Puffin files and deletion vectors (Puffin spec). */
#include "format/puffin.h"

#include "base/alloc.h"
#include "base/number.h"
#include "encoding/compress.h"
#include "encoding/json.h"
#include "schema/schema.h"

#define MAGIC "PFA1"
#define MAGIC_BYTES 4
#define TAIL_BYTES 12 /* The footer's size, its flags, and the magic. */
#define FOOTER_IS_COMPRESSED 1
#define VECTOR_MAGIC "\xD1\xD3\x39\x64"
#define VECTOR_FRAME_BYTES 12 /* The length, the magic and the checksum. */
#define WRITE_BYTES BG_MIB

struct bg_puffin_writer {
    struct bg_output *output;
    struct bg_buf pending; /* Ready for the file. */
    struct bg_buf footer;
    struct bg_codecs codecs;
};

static bergy_status find_codec(const char *name, enum bg_codec *out, bergy_error *err)
{
    if (name == NULL) {
        *out = BG_CODEC_NONE;
    } else if (strcmp(name, "zstd") == 0) {
        *out = BG_CODEC_ZSTD;
    } else if (strcmp(name, "lz4") == 0) {
        *out = BG_CODEC_LZ4_FRAME;
    } else {
        return bg_fail(err, BERGY_UNSUPPORTED, "the Puffin codec '%s' is not supported", name);
    }
    return BERGY_OK;
}

/* Appends what a range of the file holds, decompressed. */
static bergy_status read_range(struct bg_input *input, struct bg_blob_range range,
                               enum bg_codec codec, size_t max_bytes, struct bg_buf *out,
                               bergy_error *err)
{
    struct bg_codecs codecs = { 0 };
    struct bg_buf stored = { 0 };
    uint64_t size = bg_input_size(input);
    uint64_t offset = (uint64_t)range.offset;
    uint64_t len = (uint64_t)range.size_bytes;
    bergy_status rc;

    if (offset > size || len > size - offset) {
        return bg_fail(err, BERGY_CORRUPT, "%lld bytes at offset %lld lie outside the file",
                       (long long)range.size_bytes, (long long)range.offset);
    }
    if (len > max_bytes) {
        return bg_fail(err, BERGY_LIMIT, "a part passes the limit of %zu MiB", max_bytes / BG_MIB);
    }
    BG_TRY(bg_input_read_into(input, offset, len, codec == BG_CODEC_NONE ? out : &stored, err));
    if (codec != BG_CODEC_NONE) {
        BG_TRY(bg_decompress(&codecs, codec, bg_buf_view(&stored), max_bytes, out, err));
    }
done:
    bg_buf_dispose(&stored);
    bg_codecs_dispose(&codecs);
    return rc;
}

static bergy_status parse_blob(const struct bg_json *json, struct bg_arena *arena,
                               struct bg_blob *out, bergy_error *err)
{
    const struct bg_json *fields = NULL;
    bergy_status rc;

    BG_TRY(bg_json_get_text(json, "type", BG_REQUIRED, &out->type, err));
    BG_TRY(bg_json_get_kind(json, "fields", BG_REQUIRED, BG_JSON_ARRAY, &fields, err));
    BG_TRY(bg_json_get_i64(json, "snapshot-id", BG_REQUIRED, &out->snapshot_id, err));
    BG_TRY(bg_json_get_i64(json, "sequence-number", BG_REQUIRED, &out->sequence_number, err));
    BG_TRY(bg_json_get_i64(json, "offset", BG_REQUIRED, &out->range.offset, err));
    BG_TRY(bg_json_get_i64(json, "length", BG_REQUIRED, &out->range.size_bytes, err));
    BG_TRY(bg_json_get_text(json, "compression-codec", BG_OPTIONAL, &out->codec, err));
    BG_TRY(bg_json_get_properties(json, "properties", arena, &out->properties, err));
    int32_t *ids = BG_ARENA_ARRAY(arena, int32_t, fields->count);
    BG_TRY(bg_allocated(ids, err));
    for (size_t i = 0; i < fields->count; i++) {
        int64_t id = 0;
        if (!bg_json_to_int(&fields->items[i], &id) || id != (int32_t)id) {
            return bg_fail(err, BERGY_CORRUPT, "'fields' holds something other than a field id");
        }
        ids[i] = (int32_t)id;
    }
    out->field_ids = ids;
    out->field_id_count = fields->count;
done:
    return rc;
}

static bergy_status parse_footer(struct bg_str text, struct bg_arena *arena,
                                 struct bg_puffin_footer *out, bergy_error *err)
{
    const struct bg_json *json = NULL;
    const struct bg_json *list = NULL;
    bergy_status rc;

    BG_TRY(bg_json_parse(text, arena, &json, err));
    BG_TRY(bg_json_get_kind(json, "blobs", BG_REQUIRED, BG_JSON_ARRAY, &list, err));
    BG_TRY(bg_json_get_properties(json, "properties", arena, &out->properties, err));
    struct bg_blob *blobs = BG_ARENA_ARRAY(arena, struct bg_blob, list->count);
    BG_TRY(bg_allocated(blobs, err));
    for (size_t i = 0; i < list->count; i++) {
        BG_TRY(parse_blob(&list->items[i], arena, &blobs[i], err));
    }
    out->blobs = blobs;
    out->blob_count = list->count;
done:
    return rc;
}

static bergy_status expect_magic(struct bg_input *input, uint64_t offset, bergy_error *err)
{
    uint8_t bytes[MAGIC_BYTES];
    bergy_status rc = bg_input_read(input, offset, bytes, sizeof bytes, err);
    if (rc == BERGY_OK && memcmp(bytes, MAGIC, MAGIC_BYTES) != 0) {
        return bg_fail(err, BERGY_CORRUPT, "its footer does not start where its size says");
    }
    return rc;
}

bergy_status bg_puffin_read_footer(struct bg_input *input, struct bg_arena *arena,
                                   struct bg_puffin_footer *out, bergy_error *err)
{
    struct bg_buf text = { 0 };
    uint8_t tail[TAIL_BYTES] = { 0 };
    int64_t end = (int64_t)bg_input_size(input) - TAIL_BYTES;
    bergy_status rc;

    *out = (struct bg_puffin_footer){ 0 };
    if (end >= 0) {
        BG_TRY(bg_input_read(input, (uint64_t)end, tail, sizeof tail, err));
    }
    struct bg_blob_range range = { end - bg_load_u32(tail), bg_load_u32(tail) };
    uint32_t flags = bg_load_u32(tail + 4);
    if (memcmp(tail + 8, MAGIC, MAGIC_BYTES) != 0 || range.offset < 2 * MAGIC_BYTES) {
        BG_TRY(bg_fail(err, BERGY_CORRUPT, "it does not end in a Puffin footer"));
    }
    if (flags > FOOTER_IS_COMPRESSED) {
        BG_TRY(bg_fail(err, BERGY_UNSUPPORTED, "its footer has the unknown flags 0x%X", flags));
    }
    BG_TRY(expect_magic(input, (uint64_t)range.offset - MAGIC_BYTES, err));
    BG_TRY(read_range(input, range, flags != 0 ? BG_CODEC_LZ4_FRAME : BG_CODEC_NONE,
                      BG_PUFFIN_MAX_FOOTER_BYTES, &text, err));
    BG_TRY(parse_footer(bg_buf_view(&text), arena, out, err));
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot read the Puffin file %s", bg_input_location(input));
    }
    bg_buf_dispose(&text);
    return rc;
}

bergy_status bg_puffin_read_blob(struct bg_input *input, const struct bg_blob *blob,
                                 struct bg_buf *out, bergy_error *err)
{
    enum bg_codec codec = BG_CODEC_NONE;
    bergy_status rc;

    BG_TRY(find_codec(blob->codec, &codec, err));
    BG_TRY(read_range(input, blob->range, codec, BG_PUFFIN_MAX_BLOB_BYTES, out, err));
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot read a blob of %s", bg_input_location(input));
    }
    return rc;
}

bergy_status bg_deletion_vector_decode(struct bg_str blob, struct bg_roaring *out, bergy_error *err)
{
    if (blob.len < VECTOR_FRAME_BYTES || bg_load_u32_be(blob.data) != blob.len - 8) {
        return bg_fail(err, BERGY_CORRUPT, "a deletion vector's length is not that of its blob");
    }
    struct bg_str checked = bg_str_of(blob.data + 4, blob.len - 8);
    if (!bg_str_starts_with(checked, bg_str_c(VECTOR_MAGIC))) {
        return bg_fail(err, BERGY_CORRUPT, "a deletion vector lacks its magic bytes");
    }
    if (!bg_crc32_matches(checked, bg_load_u32_be(checked.data + checked.len))) {
        return bg_fail(err, BERGY_CORRUPT, "a deletion vector fails its checksum");
    }
    return bg_roaring_read(out, bg_str_from(checked, MAGIC_BYTES), err);
}

bergy_status bg_deletion_vector_read(struct bg_input *input, struct bg_blob_range range,
                                     struct bg_roaring *out, bergy_error *err)
{
    struct bg_buf blob = { 0 };
    bergy_status rc;

    BG_TRY(read_range(input, range, BG_CODEC_NONE, BG_PUFFIN_MAX_BLOB_BYTES, &blob, err));
    BG_TRY(bg_deletion_vector_decode(bg_buf_view(&blob), out, err));
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot read %s at offset %lld", bg_input_location(input),
                        (long long)range.offset);
    }
    bg_buf_dispose(&blob);
    return rc;
}

bergy_status bg_puffin_writer_new(bergy_io *io, const char *location, struct bg_puffin_writer **out,
                                  bergy_error *err)
{
    struct bg_puffin_writer *writer = BG_NEW(struct bg_puffin_writer);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(writer, err));
    bg_buf_append_text(&writer->pending, MAGIC);
    bg_json_begin_object(&writer->footer, NULL);
    bg_json_begin_array(&writer->footer, "blobs");
    BG_TRY(bg_output_create(io, location, &writer->output, err));
    *out = writer;
    writer = NULL;
done:
    bg_puffin_writer_free(writer);
    return rc;
}

static bergy_status flush(struct bg_puffin_writer *writer, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_buf_status(&writer->pending, err));
    BG_TRY(bg_output_write(writer->output, bg_buf_view(&writer->pending), err));
    writer->pending.len = 0;
done:
    return rc;
}

void bg_puffin_describe_blob(struct bg_buf *out, const struct bg_blob *blob)
{
    bg_json_put_text(out, "type", blob->type);
    bg_json_begin_array(out, "fields");
    for (size_t i = 0; i < blob->field_id_count; i++) {
        bg_json_put_int(out, NULL, blob->field_ids[i]);
    }
    bg_json_end_array(out);
    bg_json_put_int(out, "snapshot-id", blob->snapshot_id);
    bg_json_put_int(out, "sequence-number", blob->sequence_number);
    if (blob->properties.count > 0) {
        bg_json_put_properties(out, "properties", blob->properties);
    }
}

static void add_to_footer(struct bg_buf *out, const struct bg_blob *blob,
                          struct bg_blob_range range)
{
    bg_json_begin_object(out, NULL);
    bg_puffin_describe_blob(out, blob);
    bg_json_put_int(out, "offset", range.offset);
    bg_json_put_int(out, "length", range.size_bytes);
    if (blob->codec != NULL) {
        bg_json_put_text(out, "compression-codec", blob->codec);
    }
    bg_json_end_object(out);
}

bergy_status bg_puffin_write_blob(struct bg_puffin_writer *writer, const struct bg_blob *blob,
                                  struct bg_str bytes, struct bg_blob_range *out, bergy_error *err)
{
    size_t start = writer->pending.len;
    enum bg_codec codec = BG_CODEC_NONE;
    bergy_status rc;

    if (bytes.len >= BG_PUFFIN_MAX_BLOB_BYTES) {
        return bg_fail(err, BERGY_LIMIT, "a Puffin blob passes the limit of 2 GiB");
    }
    BG_TRY(find_codec(blob->codec, &codec, err));
    BG_TRY(bg_compress(&writer->codecs, codec, BG_LEVEL_DEFAULT, bytes, &writer->pending, err));
    out->offset = (int64_t)(bg_output_size(writer->output) + start);
    out->size_bytes = (int64_t)(writer->pending.len - start);
    add_to_footer(&writer->footer, blob, *out);
    BG_TRY(bg_buf_status(&writer->footer, err));
    if (writer->pending.len >= WRITE_BYTES) {
        BG_TRY(flush(writer, err));
    }
done:
    return rc;
}

bergy_status bg_puffin_write_deletion_vector(struct bg_puffin_writer *writer, const char *data_file,
                                             const struct bg_roaring *positions,
                                             struct bg_blob_range *out, bergy_error *err)
{
    struct bg_buf bytes = { 0 };
    struct bg_buf cardinality = { 0 };
    bergy_status rc;

    bg_buf_append_repeated(&bytes, 0, 4);
    bg_buf_append_text(&bytes, VECTOR_MAGIC);
    bg_roaring_write(&bytes, positions);
    BG_TRY(bg_buf_resize(&bytes, bytes.len + 4, err));
    struct bg_str checked = bg_str_of(bytes.data + 4, bytes.len - 8);
    bg_store_u32(bytes.data, __builtin_bswap32((uint32_t)checked.len));
    bg_store_u32(bytes.data + bytes.len - 4, __builtin_bswap32(bg_crc32(0, checked)));

    bg_format_int(&cardinality, (int64_t)bg_roaring_cardinality(positions));
    const bergy_property properties[] = { { "referenced-data-file", data_file },
                                          { "cardinality", bg_buf_text(&cardinality) } };
    BG_TRY(bg_buf_status(&cardinality, err));
    const struct bg_blob blob = { .type = BG_BLOB_DELETION_VECTOR,
                                  .field_ids = &(const int32_t){ BG_ID_POS },
                                  .field_id_count = 1,
                                  .snapshot_id = -1,
                                  .sequence_number = -1,
                                  .properties = { properties, BG_COUNT(properties) } };
    BG_TRY(bg_puffin_write_blob(writer, &blob, bg_buf_view(&bytes), out, err));
done:
    bg_buf_dispose(&bytes);
    bg_buf_dispose(&cardinality);
    return rc;
}

bergy_status bg_puffin_writer_finish(struct bg_puffin_writer *writer, bool compress_footer,
                                     int64_t *file_size_bytes, bergy_error *err)
{
    const bergy_property creator = { "created-by", "bergy " BERGY_VERSION };
    struct bg_buf *out = &writer->pending;
    bergy_status rc;

    bg_json_end_array(&writer->footer);
    bg_json_put_properties(&writer->footer, "properties", (bergy_properties){ &creator, 1 });
    bg_json_end_object(&writer->footer);
    BG_TRY(bg_buf_status(&writer->footer, err));
    if (writer->footer.len > BG_PUFFIN_MAX_FOOTER_BYTES) {
        return bg_fail(err, BERGY_LIMIT, "a Puffin footer passes the limit of 256 MiB");
    }
    bg_buf_append_text(out, MAGIC);
    size_t start = out->len;
    BG_TRY(bg_compress(&writer->codecs, compress_footer ? BG_CODEC_LZ4_FRAME : BG_CODEC_NONE,
                       BG_LEVEL_DEFAULT, bg_buf_view(&writer->footer), out, err));
    uint32_t tail[] = { (uint32_t)(out->len - start), compress_footer ? FOOTER_IS_COMPRESSED : 0 };
    bg_buf_append(out, tail, sizeof tail);
    bg_buf_append_text(out, MAGIC);
    BG_TRY(flush(writer, err));
    BG_TRY(bg_output_finish(writer->output, err));
    *file_size_bytes = (int64_t)bg_output_size(writer->output);
done:
    return rc;
}

void bg_puffin_writer_free(struct bg_puffin_writer *writer)
{
    if (writer != NULL) {
        bg_output_close(writer->output);
        bg_buf_dispose(&writer->pending);
        bg_buf_dispose(&writer->footer);
        bg_codecs_dispose(&writer->codecs);
        bg_free(writer);
    }
}
