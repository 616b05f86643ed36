/* The public calls that read, write and list files. Their handles are those of io.h, renamed. */
#include "base/arguments.h"
#include "io/io.h"

/* Gives the storage to reach `location` through, which the caller releases. */
static bergy_status reach(bergy_io *given, const char *location, bergy_io **out, bergy_error *err)
{
    /* As a folder, it would be taken for the root of the disk. */
    if (location[0] == '\0') {
        return bg_fail(err, BERGY_INVALID, "the location is empty");
    }
    return bg_io_or_default(given, out, err);
}

bergy_status bergy_input_open(bergy_io *io, const char *location, bergy_input **out,
                              bergy_error *err)
{
    BG_REQUIRE(BG_ARG(location), BG_OUT(out));
    struct bg_input *input = NULL;
    bergy_io *storage = NULL;
    bergy_status rc;

    BG_TRY(reach(io, location, &storage, err));
    /* Which part the caller wants is not known, so none is fetched ahead. */
    BG_TRY(bg_input_open_tail(storage, location, 0, 0, &input, err));
done:
    *out = (bergy_input *)input;
    bergy_io_release(storage);
    return rc;
}

uint64_t bergy_input_size_bytes(const bergy_input *input)
{
    return input != NULL ? bg_input_size((const struct bg_input *)input) : 0;
}

bergy_status bergy_input_read(bergy_input *input, uint64_t offset, void *out, size_t len,
                              bergy_error *err)
{
    BG_REQUIRE(BG_ARG(input), BG_ARRAY(out, len));
    return bg_input_read((struct bg_input *)input, offset, out, len, err);
}

void bergy_input_close(bergy_input *input)
{
    bg_input_close((struct bg_input *)input);
}

bergy_status bergy_output_create(bergy_io *io, const char *location, bergy_output **out,
                                 bergy_error *err)
{
    BG_REQUIRE(BG_ARG(location), BG_OUT(out));
    struct bg_output *output = NULL;
    bergy_io *storage = NULL;
    bergy_status rc;

    BG_TRY(reach(io, location, &storage, err));
    BG_TRY(bg_output_create(storage, location, &output, err));
done:
    *out = (bergy_output *)output;
    bergy_io_release(storage);
    return rc;
}

bergy_status bergy_output_write(bergy_output *output, const void *data, size_t len,
                                bergy_error *err)
{
    BG_REQUIRE(BG_ARG(output), BG_ARRAY(data, len));
    return bg_output_write((struct bg_output *)output, bg_str_of(data, len), err);
}

bergy_status bergy_output_finish(bergy_output *output, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(output));
    bergy_status rc = bg_output_finish((struct bg_output *)output, err);
    bg_output_close((struct bg_output *)output);
    return rc;
}

void bergy_output_abort(bergy_output *output)
{
    bg_output_close((struct bg_output *)output);
}

bergy_status bergy_io_replace(bergy_io *io, const char *location, const void *data, size_t len,
                              bergy_error *err)
{
    BG_REQUIRE(BG_ARG(location), BG_ARRAY(data, len));
    bergy_io *storage = NULL;
    bergy_status rc;

    BG_TRY(reach(io, location, &storage, err));
    BG_TRY(bg_io_replace(storage, location, bg_str_of(data, len), err));
done:
    bergy_io_release(storage);
    return rc;
}

bergy_status bergy_io_remove(bergy_io *io, const char *location, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(location));
    bergy_io *storage = NULL;
    bergy_status rc;

    BG_TRY(reach(io, location, &storage, err));
    BG_TRY(bg_io_remove(storage, location, err));
done:
    bergy_io_release(storage);
    return rc;
}

bergy_status bergy_io_list(bergy_io *io, const char *folder, bergy_file_visitor visit,
                           void *context, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(folder), BG_ARG(visit));
    bergy_io *storage = NULL;
    bergy_status rc;

    BG_TRY(reach(io, folder, &storage, err));
    BG_TRY(bg_io_list(storage, folder, visit, context, err));
done:
    bergy_io_release(storage);
    return rc;
}
