/* Opening a file: its postscript, then its footer, and the checks that the reader relies on. */
#include "format/orc/file.h"

#include "base/alloc.h"
#include "encoding/protobuf.h"
#include "format/orc/stream.h"

#define MAGIC "ORC"
#define MAGIC_BYTES 3
#define LOCAL_TAIL_BYTES (16 * BG_KIB)
#define USUAL_CHUNK_BYTES (256 * BG_KIB)
#define MAX_CHUNK_BYTES (8 * BG_MIB) /* A chunk's header has 23 bits for its length. */
#define MAX_ROWS (UINT64_C(1) << 48)
#define CALENDAR_JULIAN_GREGORIAN 1

enum {
    POSTSCRIPT_FOOTER_LENGTH = 1,
    POSTSCRIPT_COMPRESSION = 2,
    POSTSCRIPT_BLOCK_SIZE = 3,
    POSTSCRIPT_VERSION = 4,
    POSTSCRIPT_METADATA_LENGTH = 5,
    POSTSCRIPT_WRITER_VERSION = 6,
    POSTSCRIPT_MAGIC = 8000
};

enum {
    FOOTER_STRIPES = 3,
    FOOTER_ROWS = 6,
    FOOTER_ROW_INDEX_STRIDE = 8,
    FOOTER_WRITER = 9,
    FOOTER_ENCRYPTION = 10,
    FOOTER_CALENDAR = 11
};

static bergy_status not_orc(bergy_error *err)
{
    return bg_fail(err, BERGY_CORRUPT,
                   "not an ORC file, or one that was cut short: it does not end in a postscript");
}

/* Hive 0.11 put the magic only at the file's start. */
static bergy_status check_magic(const struct orc_file *file, struct bg_str postscript,
                                bergy_error *err)
{
    struct bg_proto_field magic;
    char head[MAGIC_BYTES];
    bergy_status rc = BERGY_OK;

    if (!bg_proto_find(postscript, POSTSCRIPT_MAGIC, &magic)) {
        BG_TRY(bg_input_read(file->input, 0, head, sizeof head, err));
        magic.bytes = bg_str_of(head, sizeof head);
    }
    if (!bg_str_is(magic.bytes, MAGIC) || !bg_proto_is_whole(postscript) ||
        bg_proto_get(postscript, POSTSCRIPT_FOOTER_LENGTH).value == 0) {
        rc = not_orc(err);
    }
done:
    return rc;
}

static bergy_status find_postscript(struct orc_file *file, struct bg_str *out, bergy_error *err)
{
    uint64_t size = bg_input_size(file->input);
    size_t guess = bg_input_is_remote(file->input) ? ORC_REMOTE_TAIL_BYTES : LOCAL_TAIL_BYTES;
    size_t len = BG_MIN(size, guess);
    bergy_status rc;

    BG_TRY(size > 0 ? bg_input_read_into(file->input, size - len, len, &file->tail, err)
                    : not_orc(err));
    size_t postscript_len = file->tail.data[len - 1];
    BG_TRY(postscript_len + 1 + MAGIC_BYTES <= len ? BERGY_OK : not_orc(err));
    *out = bg_str_of(file->tail.data + len - 1 - postscript_len, postscript_len);
    rc = check_magic(file, *out, err);
done:
    return rc;
}

static bergy_status check_version(struct bg_str postscript, bergy_error *err)
{
    struct bg_proto_numbers parts = { .message = bg_cursor_of(postscript),
                                      .number = POSTSCRIPT_VERSION };
    uint64_t major = 0;
    uint64_t minor = 0;

    if (bg_proto_next_number(&parts, &major) && bg_proto_next_number(&parts, &minor) &&
        (major > 0 || minor > 12)) {
        return bg_fail(err, BERGY_UNSUPPORTED, "it is of ORC's version %zu.%zu, not 0.11 or 0.12",
                       (size_t)major, (size_t)minor);
    }
    return BERGY_OK;
}

static bergy_status find_codec(struct orc_file *file, struct bg_str postscript, bergy_error *err)
{
    enum {
        LZO = 3
    };
    static const enum bg_codec codecs[] = { BG_CODEC_NONE,  BG_CODEC_DEFLATE, BG_CODEC_SNAPPY,
                                            BG_CODEC_NONE,  BG_CODEC_LZ4_RAW, BG_CODEC_ZSTD,
                                            BG_CODEC_BROTLI };
    uint64_t kind = bg_proto_get(postscript, POSTSCRIPT_COMPRESSION).value;
    uint64_t bytes = bg_proto_get(postscript, POSTSCRIPT_BLOCK_SIZE).value;

    if (kind == LZO) {
        return bg_fail(err, BERGY_UNSUPPORTED, "LZO compression is not supported");
    }
    if (kind >= BG_COUNT(codecs)) {
        return bg_fail(err, BERGY_UNSUPPORTED, "compression codec %zu is not known", (size_t)kind);
    }
    file->codec = codecs[kind];
    file->chunk_bytes = bytes > 0 ? BG_MIN(bytes, MAX_CHUNK_BYTES) : USUAL_CHUNK_BYTES;
    return BERGY_OK;
}

static bergy_status read_footer(struct orc_file *file, struct bg_str postscript, bergy_error *err)
{
    uint64_t end = bg_input_size(file->input) - 1 - postscript.len;
    uint64_t len = bg_proto_get(postscript, POSTSCRIPT_FOOTER_LENGTH).value;
    bergy_status rc;

    file->writer_version = bg_proto_get(postscript, POSTSCRIPT_WRITER_VERSION).value;
    file->metadata_bytes = bg_proto_get(postscript, POSTSCRIPT_METADATA_LENGTH).value;
    if (len > end || file->metadata_bytes > end - len) {
        return bg_fail(err, BERGY_CORRUPT, "the footer claims to be longer than the file");
    }
    file->metadata_offset = end - len - file->metadata_bytes;
    BG_TRY(orc_read_message(file, end - len, len, "footer", &file->footer, err));
done:
    return rc;
}

/* Stripes follow each other, so that no row is read twice. */
static bool parse_stripe(const struct orc_file *file, struct bg_str message, uint64_t *end,
                         struct orc_stripe *out)
{
    uint64_t *const numbers[] = { &out->offset, &out->index_bytes, &out->data_bytes,
                                  &out->footer_bytes, &out->row_count };
    uint64_t previous_end = *end;

    *end = 0;
    for (size_t i = 0; i < BG_COUNT(numbers); i++) {
        *numbers[i] = bg_proto_get(message, i + 1).value;
        if (*numbers[i] > MAX_ROWS) {
            return false;
        }
        *end += numbers[i] != &out->row_count ? *numbers[i] : 0;
    }
    out->first_row = file->row_count;
    return out->offset >= previous_end && *end <= file->metadata_offset &&
           out->first_row + out->row_count <= MAX_ROWS;
}

static bergy_status list_stripes(struct orc_file *file, struct bg_str footer, bergy_error *err)
{
    size_t count = bg_proto_count(footer, FOOTER_STRIPES);
    struct bg_proto_field field;
    uint64_t end = MAGIC_BYTES;

    /* A compressed footer can list millions in a few bytes. */
    if (count > file->metadata_offset) {
        return bg_fail(err, BERGY_CORRUPT, "its footer lists more stripes than the file has bytes");
    }
    struct orc_stripe *stripes = BG_ARENA_ARRAY(&file->arena, struct orc_stripe, count);
    if (stripes == NULL) {
        return bg_no_memory(err);
    }
    file->stripes = stripes;
    for (struct bg_cursor in = bg_cursor_of(footer); bg_proto_next(&in, &field);) {
        if (field.number != FOOTER_STRIPES) {
            continue;
        }
        if (!parse_stripe(file, field.bytes, &end, &stripes[file->stripe_count])) {
            return bg_fail(err, BERGY_CORRUPT, "stripe %zu lies outside its place in the file",
                           file->stripe_count);
        }
        file->row_count += stripes[file->stripe_count++].row_count;
    }
    if (bg_proto_find(footer, FOOTER_ROWS, &field) && field.value != file->row_count) {
        return bg_fail(err, BERGY_CORRUPT, "its stripes do not have the rows that its footer says");
    }
    return BERGY_OK;
}

static bergy_status parse_footer(struct orc_file *file, bergy_error *err)
{
    struct bg_str footer = bg_buf_view(&file->footer);
    uint64_t calendar = bg_proto_get(footer, FOOTER_CALENDAR).value;
    bergy_status rc;

    /* Without their keys such columns read as masks, which could pass for values. */
    if (bg_proto_get(footer, FOOTER_ENCRYPTION).bytes.len > 0) {
        return bg_fail(err, BERGY_UNSUPPORTED, "encrypted ORC files are not supported");
    }
    BG_TRY(orc_types_parse(footer, &file->arena, &file->types, err));
    BG_TRY(list_stripes(file, footer, err));
    file->group_rows = BG_MIN(bg_proto_get(footer, FOOTER_ROW_INDEX_STRIDE).value, MAX_ROWS);
    file->writer = bg_proto_get(footer, FOOTER_WRITER).value;
    file->has_julian_days =
        !file->types.has_field_ids &&
        (calendar == 0 ? file->writer == ORC_WRITER_JAVA : calendar == CALENDAR_JULIAN_GREGORIAN);
done:
    return rc;
}

bergy_status orc_file_open(struct bg_input *input, struct orc_file **out, bergy_error *err)
{
    struct orc_file *file = BG_NEW(struct orc_file);
    struct bg_str postscript = { 0 };
    bergy_status rc;

    *out = NULL;
    if (file == NULL) {
        bg_input_close(input);
        return bg_no_memory(err);
    }
    file->input = input;
    BG_TRY(find_postscript(file, &postscript, err));
    BG_TRY(check_version(postscript, err));
    BG_TRY(find_codec(file, postscript, err));
    rc = read_footer(file, postscript, err);
    rc = rc == BERGY_OK ? parse_footer(file, err) : rc;
    /* The last bytes of a file that was cut short can pass for a postscript without the magic. */
    bool has_magic = bg_proto_count(postscript, POSTSCRIPT_MAGIC) > 0;
    BG_TRY(rc == BERGY_CORRUPT && !has_magic ? not_orc(err) : rc);
    *out = file;
    return BERGY_OK;
done:
    bg_blame_stored(file->input, rc, err);
    orc_file_close(file);
    return rc;
}

void orc_file_close(struct orc_file *file)
{
    if (file != NULL) {
        bg_input_close(file->input);
        bg_buf_dispose(&file->tail);
        bg_buf_dispose(&file->footer);
        bg_arena_dispose(&file->arena);
        bg_free(file);
    }
}
