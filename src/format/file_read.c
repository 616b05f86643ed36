/*
 * Reading a table's file. Each call goes to the methods in its format's row of the table of
 * formats.
 */
#include "format/file_read.h"

#include "base/invariant.h"

static const struct bg_read_methods *methods_of(const struct bg_table_file *file)
{
    return bg_formats[file->format].read;
}

static bergy_status check_readable(enum bg_file_format format, const char *location,
                                   bergy_error *err)
{
    return bg_formats[format].read != NULL
               ? BERGY_OK
               : bg_fail(err, BERGY_UNSUPPORTED, "%s is %s, which holds no rows", location,
                         bg_formats[format].title);
}

/* Takes over `input`. */
static bergy_status start(struct bg_table_file *file, enum bg_file_format format,
                          struct bg_input *input, bergy_error *err)
{
    *file = (struct bg_table_file){ .format = format, .input = input };
    return methods_of(file)->open(file, err);
}

bergy_status bg_table_file_open(struct bg_table_file *file, enum bg_file_format format,
                                bergy_io *io, const char *location, uint64_t size_bytes,
                                bergy_error *err)
{
    struct bg_input *input = NULL;
    bergy_status rc;

    BG_TRY(check_readable(format, location, err));
    size_t tail_bytes = bg_formats[format].read->tail_bytes;
    BG_TRY(tail_bytes > 0 ? bg_input_open_tail(io, location, size_bytes, tail_bytes, &input, err)
                          : bg_input_open(io, location, &input, err));
    rc = start(file, format, input, err);
done:
    return rc;
}

bergy_status bg_table_file_open_input(struct bg_table_file *file, enum bg_file_format format,
                                      struct bg_input *input, bergy_error *err)
{
    bergy_status rc = check_readable(format, bg_input_location(input), err);
    return rc == BERGY_OK ? start(file, format, bg_input_retain(input), err) : rc;
}

bergy_status bg_table_file_open_import(struct bg_table_file *file, bergy_io *io,
                                       const char *location, bergy_error *err)
{
    struct bg_input *input = NULL;
    char head[3] = { 0 };
    bergy_status rc;

    BG_TRY(bg_input_open(io, location, &input, err));
    BG_TRY(bg_input_read(input, 0, head, BG_MIN(bg_input_size(input), sizeof head), err));
    bool is_orc = bg_str_is(bg_str_of(head, sizeof head), "ORC");
    return start(file, is_orc ? BG_FORMAT_ORC : BG_FORMAT_PARQUET, input, err);
done:
    bg_input_close(input);
    return rc;
}

bergy_status bg_table_file_prepare(struct bg_table_file *file,
                                   const struct bg_read_request *request, bergy_error *err)
{
    file->request = request;
    return methods_of(file)->prepare != NULL ? methods_of(file)->prepare(file, err) : BERGY_OK;
}

bool bg_table_file_skips(const struct bg_table_file *file, size_t part)
{
    return methods_of(file)->skips != NULL && methods_of(file)->skips(file, part);
}

bergy_status bg_table_file_part(const struct bg_table_file *file, size_t part,
                                struct bg_source **out, bergy_error *err)
{
    BG_ASSERT(file->request != NULL && part < file->part_count);
    return methods_of(file)->part(file, part, out, err);
}

void bg_table_file_close(struct bg_table_file *file)
{
    if (file->input != NULL && methods_of(file)->close != NULL) {
        methods_of(file)->close(file);
    }
    bg_input_close(file->input);
    *file = (struct bg_table_file){ 0 };
}

bergy_status bg_table_file_check_import(struct bg_table_file *file, bergy_error *err)
{
    return methods_of(file)->check_import(file, err);
}

bergy_status bg_table_file_columns(const struct bg_table_file *file, struct bg_arena *arena,
                                   struct bg_stored_columns *out, bergy_error *err)
{
    return methods_of(file)->columns(file, arena, out, err);
}

bergy_status bg_table_file_metrics(const struct bg_table_file *file, const struct bg_type *type,
                                   const struct bg_name_mapping *mapping, struct bg_arena *arena,
                                   struct bg_file_metrics *out, bergy_error *err)
{
    return methods_of(file)->metrics(file, type, mapping, arena, out, err);
}
