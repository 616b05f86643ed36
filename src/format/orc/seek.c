/* Passing over rows: by the row index as far as it leads, and then by reading (ORC spec,
 * "Indexes"). */
#include "encoding/protobuf.h"
#include "format/orc/decoder.h"

#define INDEX_ENTRIES 1
#define ENTRY_POSITIONS 1
#define MAX_RUNS 3
#define MAX_POSITIONS 12 /* Four for each of those. */

/* Those that an entry has positions for, in their order. A dictionary is read whole. */
static size_t list_runs(struct orc_decoder *decoder, struct orc_runs *out[MAX_RUNS])
{
    struct orc_runs *all[] = { &decoder->present, &decoder->data, &decoder->second };
    size_t count = 0;

    for (size_t i = 0; i < (decoder->has_dictionary ? MAX_RUNS - 1 : MAX_RUNS); i++) {
        if (all[i]->stream.file != NULL) {
            out[count++] = all[i];
        }
    }
    return count;
}

bergy_status orc_decoder_load_index(struct orc_decoder *decoder, struct orc_work *work,
                                    bergy_error *err)
{
    struct bg_proto_field field;
    bergy_status rc;

    if (decoder->has_entries || decoder->field->column == NULL) {
        return BERGY_OK;
    }
    BG_TRY(orc_stream_message(&decoder->index, "row index", &work->codecs, err));
    for (struct bg_cursor in = decoder->index.in; bg_proto_next(&in, &field);) {
        if (field.number == INDEX_ENTRIES) {
            bg_buf_append(&decoder->entries, &field.bytes, sizeof field.bytes);
        }
    }
    BG_TRY(bg_buf_status(&decoder->entries, err));
    decoder->has_entries = true;
done:
    return bg_error_recast(err, rc, BERGY_LIMIT, BERGY_CORRUPT);
}

/* False unless the entry has just the positions that the column's streams take. */
static bool find_positions(struct orc_decoder *decoder, uint64_t group, uint64_t out[MAX_POSITIONS])
{
    struct bg_proto_numbers numbers = { .message = bg_cursor_of(orc_decoder_entry(decoder, group)),
                                        .number = ENTRY_POSITIONS };
    struct orc_runs *runs[MAX_RUNS];
    size_t wanted = 0;
    size_t count = 0;

    for (size_t i = list_runs(decoder, runs); i > 0; i--) {
        wanted += orc_runs_position_count(runs[i - 1]);
    }
    while (count < MAX_POSITIONS && bg_proto_next_number(&numbers, &out[count])) {
        count++;
    }
    return count == wanted;
}

static bergy_status can_seek(struct orc_decoder *decoder, uint64_t group, struct orc_work *work,
                             bool *out, bergy_error *err)
{
    uint64_t positions[MAX_POSITIONS];
    bergy_status rc;

    BG_TRY(orc_decoder_load_index(decoder, work, err));
    *out = find_positions(decoder, group, positions);
    for (size_t i = 0; *out && i < decoder->field->child_count; i++) {
        BG_TRY(can_seek(&decoder->children[i], group, work, out, err));
    }
done:
    return rc;
}

/* The first group needs no index, as every stream starts with it. */
static bergy_status seek(struct orc_decoder *decoder, uint64_t group, struct orc_work *work,
                         bergy_error *err)
{
    uint64_t positions[MAX_POSITIONS] = { 0 };
    struct orc_runs *runs[MAX_RUNS];
    size_t count = list_runs(decoder, runs);
    bergy_status rc = BERGY_OK;

    if (group > 0) {
        find_positions(decoder, group, positions);
    }
    for (size_t i = 0, at = 0; i < count; at += orc_runs_position_count(runs[i++])) {
        BG_TRY(orc_runs_seek(runs[i], positions + at, &work->codecs, err));
    }
    for (size_t i = 0; i < decoder->field->child_count; i++) {
        BG_TRY(seek(&decoder->children[i], group, work, err));
    }
done:
    return rc;
}

/* Turns a number of rows into that of those which are not null. */
static bergy_status count_present(struct orc_decoder *decoder, uint64_t *count,
                                  struct orc_work *work, bergy_error *err)
{
    uint8_t bits[ORC_BLOCK_BITMAP];
    uint64_t left = *count;
    bergy_status rc = BERGY_OK;

    for (size_t some; decoder->has_present && left > 0; left -= some) {
        some = BG_MIN(left, ORC_BLOCK);
        BG_TRY(orc_read_bits(&decoder->present, some, &work->codecs, bits, err));
        *count -= some - bg_bits_count(bits, 0, some);
    }
done:
    return rc;
}

/* Turns a number of strings, lists or maps into that of their bytes or elements. */
static bergy_status sum_lengths(struct orc_decoder *decoder, uint64_t *count, struct orc_work *work,
                                bergy_error *err)
{
    uint64_t left = *count;
    bergy_status rc = BERGY_OK;

    *count = 0;
    for (size_t some; left > 0; left -= some) {
        some = BG_MIN(left, ORC_BLOCK);
        BG_TRY(orc_read_ints(&decoder->second, some, &work->codecs, work->ints, err));
        for (size_t i = 0; i < some; i++) {
            if (__builtin_add_overflow(*count, (uint64_t)work->ints[i], count)) {
                return orc_stream_ended(err);
            }
        }
    }
done:
    return rc;
}

static bergy_status skip_varints(struct orc_stream *stream, uint64_t count, struct orc_work *work,
                                 bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    while (count > 0) {
        BG_TRY(orc_stream_need(stream, 1, &work->codecs, err));
        count -= bg_cursor_u8(&stream->in) < 0x80;
        BG_TRY(stream->in.failed ? orc_stream_ended(err) : BERGY_OK);
    }
done:
    return rc;
}

/* Leaves in `*count` what the column's children are to pass over. */
static bergy_status skip_own(struct orc_decoder *decoder, uint64_t *count, struct orc_work *work,
                             bergy_error *err)
{
    const struct orc_column *column = decoder->field->column;
    const struct bg_type *stored = column->field->type;
    struct orc_stream *data = &decoder->data.stream;
    bergy_status rc;

    BG_TRY(count_present(decoder, count, work, err));
    if (column->kind == ORC_DECIMAL || orc_is_timestamp(column)) {
        BG_TRY(orc_runs_skip(&decoder->second, *count, &work->codecs, err));
    } else if (decoder->second.stream.file != NULL && !decoder->has_dictionary) {
        BG_TRY(sum_lengths(decoder, count, work, err));
    }
    if (decoder->data.coding != ORC_UNCODED) {
        rc = orc_runs_skip(&decoder->data, *count, &work->codecs, err);
    } else if (column->kind == ORC_DECIMAL) {
        rc = skip_varints(data, *count, work, err);
    } else if (data->file != NULL) {
        uint64_t width = bg_type_is_float(stored) ? (uint64_t)stored->width : 1;
        rc = orc_stream_read(data, *count * width, &work->codecs, NULL, err);
    }
done:
    return rc;
}

static bergy_status skip(struct orc_decoder *decoder, uint64_t count, struct orc_work *work,
                         bergy_error *err)
{
    if (decoder->field->column == NULL) {
        return BERGY_OK;
    }
    bergy_status rc = skip_own(decoder, &count, work, err);
    if (rc != BERGY_OK) {
        orc_column_blame(decoder->field->column, err);
    }
    for (size_t i = 0; rc == BERGY_OK && i < decoder->field->child_count; i++) {
        rc = skip(&decoder->children[i], count, work, err);
    }
    return rc;
}

bergy_status orc_decoder_move(struct orc_decoder *decoder, uint64_t from, uint64_t to,
                              struct orc_work *work, bergy_error *err)
{
    uint64_t group_rows = decoder->plan->file->group_rows;
    uint64_t group = group_rows > 0 ? to / group_rows : 0;
    bool is_indexed = false;
    bergy_status rc = BERGY_OK;

    if (group > 0 && (from < group * group_rows || from > to)) {
        BG_TRY(can_seek(decoder, group, work, &is_indexed, err));
    }
    if (is_indexed || from > to) {
        BG_TRY(seek(decoder, is_indexed ? group : 0, work, err));
        from = is_indexed ? group * group_rows : 0;
    }
    rc = from < to ? skip(decoder, to - from, work, err) : BERGY_OK;
done:
    return rc;
}

bergy_status orc_check_root(struct orc_decoder *root, uint64_t rows, struct orc_work *work,
                            bergy_error *err)
{
    uint64_t present = rows;
    bergy_status rc = count_present(root, &present, work, err);

    return rc == BERGY_OK && present < rows
               ? bg_fail(err, BERGY_UNSUPPORTED, "one of its rows is null as a whole")
               : rc;
}
