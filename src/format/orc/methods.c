/* ORC's reader, as the methods that the table of formats asks for. A part is a stripe. */
#include "format/orc/metrics.h"
#include "format/orc/read.h"
#include "format/orc/reader.h"

static bergy_status open_file(struct bg_table_file *file, bergy_error *err)
{
    struct orc_file *orc = NULL;
    bergy_status rc = orc_file_open(bg_input_retain(file->input), &orc, err);

    if (rc == BERGY_OK) {
        file->footer = orc;
        file->part_count = orc->stripe_count;
        file->row_count = orc->row_count;
        file->has_field_ids = orc->types.has_field_ids;
        file->needs_mapping = !orc->types.has_field_ids && orc->types.root->child_count > 0;
    }
    return rc;
}

static bergy_status prepare(struct bg_table_file *file, bergy_error *err)
{
    enum orc_purpose purpose = file->request->is_import ? ORC_FOR_IMPORT : ORC_FOR_TABLE;
    struct orc_read *read = NULL;
    bergy_status rc = orc_read_new(file->footer, file->request, purpose, &read, err);

    file->plan = read;
    return rc;
}

static bool skips(const struct bg_table_file *file, size_t part)
{
    return orc_read_skips(file->plan, part);
}

static bergy_status read_part(const struct bg_table_file *file, size_t part, struct bg_source **out,
                              bergy_error *err)
{
    return orc_read_stripe(file->plan, part, out, err);
}

static void close_file(struct bg_table_file *file)
{
    orc_read_free(file->plan);
    orc_file_close(file->footer);
}

static bergy_status check_import(struct bg_table_file *file, bergy_error *err)
{
    const struct orc_file *orc = file->footer;
    return orc_types_check_whole(&orc->types, err);
}

static bergy_status find_columns(const struct bg_table_file *file, struct bg_arena *arena,
                                 struct bg_stored_columns *out, bergy_error *err)
{
    const struct orc_file *orc = file->footer;

    /* Engines take a shape in ORC from its field alone, so no mark can be missing. */
    *out = (struct bg_stored_columns){ .type = orc_stored_type(orc->types.root, arena),
                                       .has_shape_types = true };
    return bg_allocated(out->type, err);
}

static bergy_status find_metrics(const struct bg_table_file *file, const struct bg_type *type,
                                 const struct bg_name_mapping *mapping, struct bg_arena *arena,
                                 struct bg_file_metrics *out, bergy_error *err)
{
    return orc_metrics(file->footer, type, mapping, arena, out, err);
}

const struct bg_read_methods bg_orc_read_methods = {
    .tail_bytes = ORC_REMOTE_TAIL_BYTES,
    .open = open_file,
    .part = read_part,
    .prepare = prepare,
    .skips = skips,
    .close = close_file,
    .check_import = check_import,
    .columns = find_columns,
    .metrics = find_metrics,
};
