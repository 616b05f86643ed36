/* Small tables and files that the library wrote: seeds, and the context that an input is put in. */
#ifndef FUZZ_SAMPLE_H
#define FUZZ_SAMPLE_H

#include "fuzz.h"
#include "support/edge_rows.h"

#define FUZZ_SAMPLE_COUNT 3

#define FUZZ_COLUMNS TEST_ORDERED_COLUMNS ", " TEST_NESTED_COLUMNS ", v variant, g geometry"

struct fuzz_file {
    const char *location;
    struct bg_str bytes;
};

/* A partitioned table with several snapshots and deletes. It lasts until the program ends. */
struct fuzz_sample {
    const char *metadata_location;
    struct bg_str metadata;
    const char *plan; /* Exported. */
    struct fuzz_file files[64];
    size_t file_count;
};

/* Of format `index` + 1. */
const struct fuzz_sample *fuzz_sample(size_t index);

/* New storage with the sample's files, of which `location` holds `bytes` instead. */
bergy_io *fuzz_sample_io(const struct fuzz_sample *sample, const char *location,
                         struct bg_str bytes);

/* The schema of FUZZ_COLUMNS, and filters on it, counting from 0; NULL past the last. */
const bergy_schema *fuzz_schema(void);
const char *fuzz_filter_at(size_t index);

/* Rows of that schema. The caller disposes of them. */
struct bg_column fuzz_rows(size_t count, uint64_t variety);

/* Shapes of every kind as WKT, counting from 0; NULL past the last. */
const char *fuzz_shape_at(size_t index);

/* Some JSON of every kind. */
#define FUZZ_JSON                                                                                  \
    "{\"a\":[1,-2.50,1e300,70000,5000000000,true,false,null],\"b\":{\"c\":\"\\u00e9\\ud83d\\ude00" \
    "\\n\"},\"\":[[],{}],\"long\":\"a string of more than sixty-three bytes, which is not short "  \
    "any more\"}"

/* What bergy_files_write() makes of the rows, which it takes over; in test_arena(). */
struct bg_str fuzz_written(struct ArrowArrayStream *rows, const char *format);

/* The metadata of a view. */
const char *fuzz_view_json(void);

/* Appends a Hive metastore's reply. */
struct bg_wire;
void fuzz_append_reply(struct bg_buf *out, const char *method, const struct bg_wire *result);

#endif
