/* Strings and binaries: stored one after another, or as codes of a dictionary. */
#include "column/build.h"
#include "column/convert.h"
#include "column/spread.h"
#include "format/orc/values.h"

/* Makes room for the offsets of the whole batch, and counts those of this block. */
static bergy_status extend_offsets(const struct orc_block *block, const struct orc_work *work,
                                   struct bg_column *out, int32_t **offsets, bergy_error *err)
{
    size_t most = work->byte_limit / sizeof(int32_t);
    size_t room = BG_MIN(block->expected, most);
    bergy_status rc;

    BG_TRY(out->length + block->slots <= most ? BERGY_OK : orc_too_large(err));
    BG_TRY(bg_column_extend_offsets(out, room, offsets, err));
    out->offsets.len -= (room - block->slots) * sizeof(int32_t);
done:
    return rc;
}

static void spread_offsets(const struct orc_block *block, int32_t *offsets)
{
    if (block->taken < block->slots) {
        offsets[block->slots] = offsets[block->taken];
        bg_spread((uint8_t *)offsets, sizeof *offsets, block->taken, block->slots, block->valid);
    }
}

bergy_status orc_append_offsets(struct orc_decoder *decoder, const struct orc_block *block,
                                size_t unit_bytes, struct orc_work *work, struct bg_column *out,
                                size_t *total, bergy_error *err)
{
    uint64_t widest = 0;
    int32_t *offsets;
    bergy_status rc;

    BG_TRY(extend_offsets(block, work, out, &offsets, err));
    BG_TRY(orc_read_ints(&decoder->second, block->taken, &work->codecs, work->ints, err));
    uint64_t end = (uint64_t)offsets[0];
    for (size_t i = 0; i < block->taken; i++) {
        widest |= (uint64_t)work->ints[i];
        end += (uint64_t)work->ints[i];
        offsets[i + 1] = (int32_t)end;
    }
    BG_TRY(widest <= INT32_MAX && end * unit_bytes <= work->byte_limit ? BERGY_OK
                                                                       : orc_too_large(err));
    *total = end - (uint64_t)offsets[0];
    spread_offsets(block, offsets);
done:
    return rc;
}

/* Makes room for `bytes`, and at the same rate for the rest, so as not to grow again. */
static bergy_status reserve(const struct orc_block *block, size_t bytes, size_t limit,
                            struct bg_buf *out, bergy_error *err)
{
    if (out->capacity > 0 && bytes <= out->capacity - out->len) {
        return BERGY_OK;
    }
    size_t rest = bytes / block->slots * (block->expected - block->slots);
    size_t wanted = BG_MIN(bytes + rest + rest / 16 + block->expected, limit - out->len);
    return bg_buf_reserve(out, wanted) ? BERGY_OK : bg_buf_status(out, err);
}

static bergy_status check_text(const struct bg_column *out, size_t count, bergy_error *err)
{
    struct bg_column view = {
        .type = out->type,
        .length = count,
        .offsets =
            bg_buf_borrow(bg_column_offsets(out) + out->length, (count + 1) * sizeof(int32_t)),
        .values = bg_buf_borrow(out->values.data, out->values.len),
    };
    if (out->type->kind == BERGY_KIND_STRING && bg_find_bad_utf8(&view) != BG_NO_ROW) {
        return bg_fail(err, BERGY_CORRUPT, "a string is not valid UTF-8");
    }
    return BERGY_OK;
}

/* The spaces that fill a char to its length are no part of its value, in Hive or in Java. */
static void drop_padding(struct bg_column *out, size_t count)
{
    int32_t *offsets = BG_BUF_ITEMS(&out->offsets, int32_t) + out->length;
    uint8_t *bytes = out->values.data;
    int32_t start = offsets[0];

    for (size_t i = 0; i < count; i++) {
        int32_t next = offsets[i + 1];
        int32_t end = next;
        while (end > start && bytes[end - 1] == ' ') {
            end--;
        }
        memmove(bytes + offsets[i], bytes + start, (size_t)(end - start));
        offsets[i + 1] = offsets[i] + (end - start);
        start = next;
    }
    out->values.len = (size_t)offsets[count];
}

static bergy_status append_direct(struct orc_decoder *decoder, struct orc_stream *bytes,
                                  const struct orc_block *block, struct orc_work *work,
                                  struct bg_column *out, bergy_error *err)
{
    size_t total = 0;
    bergy_status rc;

    BG_TRY(orc_append_offsets(decoder, block, 1, work, out, &total, err));
    BG_TRY(reserve(block, total, work->byte_limit, &out->values, err));
    BG_TRY(orc_stream_read(bytes, total, &work->codecs, &out->values, err));
    if (decoder->field->column->kind == ORC_CHAR) {
        drop_padding(out, block->slots);
    }
    rc = check_text(out, block->slots, err);
done:
    return rc;
}

static bergy_status read_words(struct orc_decoder *decoder, struct orc_work *work,
                               struct bg_column *words, bergy_error *err)
{
    static const uint64_t start[3] = { 0 };
    struct orc_dictionary *dictionary = &decoder->dictionary;
    bergy_status rc;

    BG_TRY(orc_runs_seek(&decoder->second, start, &work->codecs, err));
    BG_TRY(orc_stream_seek(&dictionary->bytes, start, &work->codecs, err));
    BG_TRY(bg_column_init(words, decoder->field->field->type, err));
    while (words->length < dictionary->size) {
        size_t count = BG_MIN(dictionary->size - words->length, ORC_BLOCK);
        struct orc_block block = { .slots = count, .taken = count, .expected = count };
        BG_TRY(append_direct(decoder, &dictionary->bytes, &block, work, words, err));
        BG_TRY(bg_column_append_validity(words, NULL, 0, count, err));
        /* Words differ, so only one is empty. A few bytes could claim millions that are. */
        BG_TRY(words->length <= words->values.len + ORC_BLOCK ? BERGY_OK : orc_stream_ended(err));
    }
done:
    return rc;
}

static bergy_status load_dictionary(struct orc_decoder *decoder, struct orc_work *work,
                                    bergy_error *err)
{
    struct orc_dictionary *dictionary = &decoder->dictionary;
    size_t batch_limit = work->byte_limit;

    work->byte_limit = BG_MAX_OFFSET;
    bergy_status rc = read_words(decoder, work, &dictionary->words, err);
    work->byte_limit = batch_limit;
    if (rc != BERGY_OK) {
        bg_column_dispose(&dictionary->words);
    }
    for (size_t i = 0; i < dictionary->words.length; i++) {
        dictionary->longest = BG_MAX(dictionary->longest, bg_column_str(&dictionary->words, i).len);
    }
    return rc;
}

/* A short word is copied as a whole vector, whose excess the next overwrites: both have slack. */
BG_INLINE void gather(const struct bg_column *words, const int64_t *codes, size_t count,
                      size_t longest, int32_t *offsets, uint8_t *out)
{
    const int32_t *starts = bg_column_offsets(words);
    const uint8_t *bytes = words->values.data;
    int32_t end = offsets[0];

    for (size_t i = 0; i < count; i++) {
        const int32_t *start = &starts[codes[i]];
        int32_t len = start[1] - start[0];
        memcpy(out + end, bytes + start[0], longest > 0 ? longest : (size_t)len);
        offsets[i + 1] = end += len;
    }
}

/* Checks the codes, and finds room enough for their words, measuring those only if need be. */
static bergy_status make_room(const struct orc_dictionary *dictionary,
                              const struct orc_block *block, const struct orc_work *work,
                              struct bg_buf *out, bergy_error *err)
{
    const int32_t *starts = bg_column_offsets(&dictionary->words);
    uint64_t size = dictionary->words.length;
    uint64_t signs = 0;
    size_t total = 0;

    for (size_t i = 0; i < block->taken; i++) {
        signs |= (uint64_t)work->ints[i] | (size - 1 - (uint64_t)work->ints[i]);
    }
    if (signs >> 63) {
        return bg_fail(err, BERGY_CORRUPT, "it refers to a value that its dictionary lacks");
    }
    if (out->capacity > 0 &&
        out->len + block->taken * dictionary->longest <= BG_MIN(out->capacity, work->byte_limit)) {
        return BERGY_OK;
    }
    for (size_t i = 0; i < block->taken; i++) {
        total += (size_t)(starts[work->ints[i] + 1] - starts[work->ints[i]]);
    }
    return out->len + total <= work->byte_limit ? reserve(block, total, work->byte_limit, out, err)
                                                : orc_too_large(err);
}

static bergy_status append_coded(struct orc_decoder *decoder, const struct orc_block *block,
                                 struct orc_work *work, struct bg_column *out, bergy_error *err)
{
    const struct orc_dictionary *dictionary = &decoder->dictionary;
    int32_t *offsets;
    bergy_status rc;

    BG_TRY(dictionary->words.type == NULL ? load_dictionary(decoder, work, err) : BERGY_OK);
    BG_TRY(extend_offsets(block, work, out, &offsets, err));
    BG_TRY(orc_read_ints(&decoder->data, block->taken, &work->codecs, work->ints, err));
    BG_TRY(make_room(dictionary, block, work, &out->values, err));
    if (dictionary->longest <= 16) {
        gather(&dictionary->words, work->ints, block->taken, 16, offsets, out->values.data);
    } else if (dictionary->longest <= BG_BUF_SLACK) {
        gather(&dictionary->words, work->ints, block->taken, BG_BUF_SLACK, offsets,
               out->values.data);
    } else {
        gather(&dictionary->words, work->ints, block->taken, 0, offsets, out->values.data);
    }
    out->values.len = (size_t)offsets[block->taken];
    spread_offsets(block, offsets);
done:
    return rc;
}

bergy_status orc_append_strings(struct orc_decoder *decoder, const struct orc_block *block,
                                struct orc_work *work, struct bg_column *out, bergy_error *err)
{
    return decoder->has_dictionary
               ? append_coded(decoder, block, work, out, err)
               : append_direct(decoder, &decoder->data.stream, block, work, out, err);
}
