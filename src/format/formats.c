/* The one place that knows every format. */
#include "format/formats.h"

#include "format/avro/reader.h"
#include "format/orc/reader.h"
#include "format/parquet/methods.h"

const struct bg_format bg_formats[BG_FORMAT_COUNT] = {
    [BG_FORMAT_PARQUET] = { "parquet", "PARQUET", "Parquet", .has_footer = true,
                            .read = &bg_parquet_read_methods, .write = &bg_parquet_write_methods },
    [BG_FORMAT_AVRO] = { "avro", "AVRO", "Avro", .read = &bg_avro_read_methods },
    [BG_FORMAT_ORC] = { "orc", "ORC", "ORC", .has_footer = true, .read = &bg_orc_read_methods },
    /* A Puffin file holds deletion vectors, which are not rows: see format/puffin.h. */
    [BG_FORMAT_PUFFIN] = { "puffin", "PUFFIN", "Puffin", .read = NULL },
};

bool bg_format_named(struct bg_str name, enum bg_file_format *out)
{
    for (size_t i = 0; i < BG_FORMAT_COUNT; i++) {
        if (bg_str_is_fold(name, bg_formats[i].name)) {
            *out = (enum bg_file_format)i;
            return true;
        }
    }
    return false;
}
