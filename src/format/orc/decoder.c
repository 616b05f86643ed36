/* Finding the streams of each field, by its column's kind and encoding. */
#include "format/orc/decoder.h"

#include "base/alloc.h"

struct setup {
    struct orc_decoders *decoders;
    const struct orc_plan *plan;
    const struct orc_directory *directory;
};

static void open_stream(const struct orc_plan *plan, struct orc_extent extent,
                        struct orc_stream *out)
{
    orc_stream_init(out, plan->file, extent.offset, extent.len, 2 * plan->field_count);
}

static void open_runs(const struct orc_plan *plan, const struct orc_entry *entry,
                      enum orc_stream_kind kind, enum orc_coding coding, struct orc_runs *out)
{
    open_stream(plan, entry->streams[kind], &out->stream);
    out->coding = coding;
    out->is_version_2 = entry->is_version_2;
}

static enum orc_coding data_coding(const struct orc_decoder *decoder)
{
    const struct orc_column *column = decoder->field->column;
    enum bg_rep rep = column->field->type->rep;

    if (column->kind == ORC_BOOLEAN || column->kind == ORC_BYTE) {
        return column->kind == ORC_BOOLEAN ? ORC_BITS : ORC_BYTES;
    }
    if (rep == BG_REP_I32 || rep == BG_REP_I64) {
        return ORC_SIGNED;
    }
    return decoder->has_dictionary ? ORC_UNSIGNED : ORC_UNCODED;
}

static void open_values(struct orc_decoder *decoder, const struct orc_entry *entry)
{
    const struct orc_column *column = decoder->field->column;
    const struct bg_type *stored = column->field->type;
    const struct orc_plan *plan = decoder->plan;

    if (bg_type_is_primitive(stored)) {
        open_runs(plan, entry, ORC_DATA, data_coding(decoder), &decoder->data);
    }
    if (column->kind == ORC_DECIMAL) {
        open_runs(plan, entry, ORC_SECONDARY, ORC_SIGNED, &decoder->second);
    } else if (orc_is_timestamp(column)) {
        open_runs(plan, entry, ORC_SECONDARY, ORC_UNSIGNED, &decoder->second);
    } else if (bg_type_has_offsets(stored) || column->kind == ORC_BINARY) {
        open_runs(plan, entry, ORC_LENGTH, ORC_UNSIGNED, &decoder->second);
    }
    if (decoder->has_dictionary) {
        open_stream(plan, entry->streams[ORC_DICTIONARY_DATA], &decoder->dictionary.bytes);
        decoder->dictionary.size = entry->dictionary_size;
    }
}

static bergy_status find_zone(const struct setup *setup, struct orc_decoder *decoder,
                              bergy_error *err)
{
    static const struct orc_zone utc = { 0 };
    struct orc_decoders *decoders = setup->decoders;
    bool is_local = decoder->field->column->kind == ORC_TIMESTAMP;

    decoder->zone = is_local ? &decoders->zone : &utc;
    if (!is_local || decoders->has_zone) {
        return BERGY_OK;
    }
    decoders->has_zone = true;
    return orc_zone_load(setup->directory->zone_name, setup->plan->file->writer == ORC_WRITER_JAVA,
                         &decoders->zone, err);
}

static bergy_status open_column(const struct setup *setup, struct orc_decoder *decoder,
                                bergy_error *err)
{
    const struct orc_column *column = decoder->field->column;
    const struct orc_entry *entry = &setup->directory->columns[column->index];

    decoder->has_present = entry->streams[ORC_PRESENT].offset > 0;
    decoder->has_dictionary = entry->has_dictionary;
    if (entry->has_dictionary && decoder->field->field->type->rep != BG_REP_BYTES) {
        bg_error_set(err, BERGY_CORRUPT, "it has a dictionary, which only strings can have");
        orc_column_blame(column, err);
        return BERGY_CORRUPT;
    }
    if (decoder->has_present) {
        open_runs(setup->plan, entry, ORC_PRESENT, ORC_BITS, &decoder->present);
    }
    open_stream(setup->plan, entry->streams[ORC_ROW_INDEX], &decoder->index);
    open_values(decoder, entry);
    return find_zone(setup, decoder, err);
}

/* A field's children take the next free decoders, so that they lie side by side. */
static bergy_status open_field(const struct setup *setup, const struct orc_field *field,
                               struct orc_decoder *decoder, bergy_error *err)
{
    bergy_status rc;

    decoder->plan = setup->plan;
    decoder->field = field;
    decoder->children = setup->decoders->all + setup->decoders->count;
    setup->decoders->count += field->child_count;
    BG_TRY(field->column != NULL ? open_column(setup, decoder, err) : BERGY_OK);
    for (size_t i = 0; i < field->child_count; i++) {
        BG_TRY(open_field(setup, &field->children[i], &decoder->children[i], err));
    }
done:
    return rc;
}

bergy_status orc_decoders_init(struct orc_decoders *out, const struct orc_plan *plan,
                               const struct orc_directory *directory, bergy_error *err)
{
    *out = (struct orc_decoders){ .all = bg_alloc(plan->field_count, sizeof *out->all) };
    if (out->all == NULL) {
        return bg_no_memory(err);
    }
    out->count = 1;
    return open_field(&(struct setup){ out, plan, directory }, &plan->root, out->all, err);
}

void orc_decoders_dispose(struct orc_decoders *decoders)
{
    for (size_t i = 0; i < decoders->count; i++) {
        struct orc_decoder *decoder = &decoders->all[i];
        orc_runs_dispose(&decoder->present);
        orc_runs_dispose(&decoder->data);
        orc_runs_dispose(&decoder->second);
        orc_stream_dispose(&decoder->dictionary.bytes);
        bg_column_dispose(&decoder->dictionary.words);
        orc_stream_dispose(&decoder->index);
        bg_buf_dispose(&decoder->entries);
    }
    bg_free(decoders->all);
    orc_zone_dispose(&decoders->zone);
    *decoders = (struct orc_decoders){ 0 };
}

void orc_decoder_streams(struct orc_decoder *decoder, struct orc_stream *out[ORC_DATA_STREAMS])
{
    out[0] = &decoder->present.stream;
    out[1] = &decoder->data.stream;
    out[2] = &decoder->second.stream;
    out[3] = &decoder->dictionary.bytes;
}
