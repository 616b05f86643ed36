/* A whole file as one source: its stripes in turn, with each batch's columns in parallel. */
#include "base/alloc.h"
#include "base/calendar.h"
#include "format/orc/read.h"
#include "format/orc/reader.h"

struct whole_file {
    struct bg_source source;
    struct orc_file *file;
    struct orc_read *read;
    struct bg_source *stripe;
    size_t next_stripe;
};

static void stop_reading(struct whole_file *whole)
{
    bg_source_close(whole->stripe);
    orc_read_free(whole->read);
    whole->stripe = NULL;
    whole->read = NULL;
    whole->next_stripe = 0;
}

static void close_file(struct bg_source *source)
{
    struct whole_file *whole = (struct whole_file *)source;
    stop_reading(whole);
    orc_file_close(whole->file);
    bg_free(whole);
}

static bergy_status next_batch(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    struct whole_file *whole = (struct whole_file *)source;
    bergy_status rc = BERGY_OK;

    for (;;) {
        BG_TRY(whole->stripe != NULL ? bg_source_next(whole->stripe, batch, err) : BERGY_OK);
        if (batch->length > 0 || whole->next_stripe == whole->file->stripe_count) {
            break;
        }
        bg_source_close(whole->stripe);
        source->progress.bytes = whole->file->stripes[whole->next_stripe].offset;
        BG_TRY(orc_read_stripe(whole->read, whole->next_stripe++, &whole->stripe, err));
    }
    source->progress.rows += batch->length;
done:
    return rc;
}

static bergy_status start_reading(struct whole_file *whole, const struct bg_type *type,
                                  size_t threads, bergy_error *err)
{
    const struct orc_file *file = whole->file;
    struct bg_read_request request = { .projection = type, .threads = threads };

    stop_reading(whole);
    whole->source.type = type;
    whole->source.progress = (bergy_progress){ .total_rows = file->row_count,
                                               .total_bytes = bg_input_size(file->input) };
    return type != NULL ? orc_read_new(file, &request, ORC_FOR_LOAD, &whole->read, err)
                        : bg_no_memory(err);
}

/*
 * No one type holds every timestamp of ORC: nanoseconds end in 2262, and Hive's tables often have
 * the year 9999. So a column gets nanoseconds only if it cannot be read whole as microseconds.
 */
static bergy_status find_nanos(struct whole_file *whole, const struct orc_column *column,
                               bergy_error *err)
{
    struct orc_file *file = whole->file;
    bergy_field *field = column->field;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; bg_type_is_nested(field->type) && i < column->child_count; i++) {
        BG_TRY(find_nanos(whole, &column->children[i], err));
    }
    if (orc_is_timestamp(column) && bg_type_units_per_second(field->type) == BG_MICROS) {
        const struct bg_type *all = file->types.root->field->type;
        BG_TRY(start_reading(whole, bg_type_select(all, &field->id, 1, &file->arena), 1, err));
        rc = bg_source_visit(&whole->source, NULL, NULL, err);
        stop_reading(whole);
    }
    if (rc == BERGY_INVALID) {
        field->type = bg_type_of(bg_type_has_zone(field->type) ? BERGY_KIND_TIMESTAMPTZ_NS
                                                               : BERGY_KIND_TIMESTAMP_NS);
        rc = BERGY_OK;
    }
done:
    return rc;
}

bergy_status bg_orc_source(struct bg_input *input, size_t threads, struct bg_source **out,
                           bergy_error *err)
{
    struct whole_file *whole = BG_NEW(struct whole_file);
    bergy_status rc;

    *out = NULL;
    if (whole == NULL) {
        bg_input_close(input);
        return bg_no_memory(err);
    }
    whole->source = (struct bg_source){ .next = next_batch, .close = close_file };
    BG_TRY(orc_file_open(input, &whole->file, err));
    const struct orc_types *types = &whole->file->types;
    BG_TRY(bg_blame_stored(whole->file->input, orc_types_check_whole(types, err), err));
    BG_TRY(find_nanos(whole, types->root, err));
    BG_TRY(start_reading(whole, types->root->field->type, threads, err));
    *out = &whole->source;
    return BERGY_OK;
done:
    close_file(&whole->source);
    return rc;
}
