/* A stripe's streams lie one after another, in the order in which its footer lists them. */
#include "format/orc/directory.h"

#include "base/alloc.h"
#include "encoding/protobuf.h"
#include "format/orc/stream.h"

enum {
    STRIPE_STREAMS = 1,
    STRIPE_COLUMNS = 2,
    STRIPE_WRITER_TIMEZONE = 3
};

enum {
    DIRECT,
    DICTIONARY,
    DIRECT_V2,
    DICTIONARY_V2
};

static bool place_stream(const struct orc_file *file, struct bg_str message, uint64_t *offset,
                         uint64_t end, struct orc_directory *out)
{
    uint64_t kind = bg_proto_get(message, 1).value;
    uint64_t column = bg_proto_get(message, 2).value;
    uint64_t len = bg_proto_get(message, 3).value;

    if (len > end - *offset || column >= file->types.count) {
        return false;
    }
    if (kind < ORC_STREAM_KINDS) {
        out->columns[column].streams[kind] = (struct orc_extent){ *offset, len };
    }
    *offset += len;
    return true;
}

static bool note_encoding(struct bg_str message, struct orc_entry *out)
{
    uint64_t kind = bg_proto_get(message, 1).value;

    out->has_dictionary = kind == DICTIONARY || kind == DICTIONARY_V2;
    out->is_version_2 = kind >= DIRECT_V2;
    out->dictionary_size = bg_proto_get(message, 2).value;
    return kind <= DICTIONARY_V2;
}

bergy_status orc_directory_read(const struct orc_file *file, size_t stripe,
                                struct orc_directory *out, bergy_error *err)
{
    const struct orc_stripe *place = &file->stripes[stripe];
    uint64_t offset = place->offset;
    uint64_t end = offset + place->index_bytes + place->data_bytes;
    struct bg_proto_field field;
    size_t encodings = 0;
    bool is_sound = true;
    bergy_status rc;

    *out = (struct orc_directory){ .columns = bg_alloc(file->types.count, sizeof *out->columns) };
    BG_TRY(bg_allocated(out->columns, err));
    BG_TRY(orc_read_message(file, end, place->footer_bytes, "stripe's footer", &out->footer, err));
    struct bg_cursor in = bg_cursor_of(bg_buf_view(&out->footer));
    while (is_sound && bg_proto_next(&in, &field)) {
        if (field.number == STRIPE_STREAMS) {
            is_sound = place_stream(file, field.bytes, &offset, end, out);
        } else if (field.number == STRIPE_COLUMNS && encodings < file->types.count) {
            is_sound = note_encoding(field.bytes, &out->columns[encodings++]);
        } else if (field.number == STRIPE_WRITER_TIMEZONE) {
            out->zone_name = field.bytes;
        }
    }
    if (!is_sound || encodings < file->types.count || offset != end) {
        rc = bg_fail(err, BERGY_CORRUPT, "the footer of stripe %zu is damaged", stripe);
    }
done:
    return rc;
}

void orc_directory_dispose(struct orc_directory *directory)
{
    bg_buf_dispose(&directory->footer);
    bg_free(directory->columns);
    *directory = (struct orc_directory){ 0 };
}
