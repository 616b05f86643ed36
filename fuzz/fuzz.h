/* Fuzz targets: each takes any bytes, and may fail, but must not crash, leak, hang or lie. */
#ifndef FUZZ_H
#define FUZZ_H

#include "support/tables.h"

/* Is given each seed of a target. */
typedef void (*fuzz_sink)(struct bg_str seed);

struct fuzz_target {
    const char *name;
    void (*run)(struct bg_str input);
    void (*seed)(fuzz_sink sink);
};

#define FUZZ_TARGETS(X)                                                                            \
    X(parquet)                                                                                     \
    X(orc)                                                                                         \
    X(thrift)                                                                                      \
    X(avro)                                                                                        \
    X(manifest)                                                                                    \
    X(json)                                                                                        \
    X(metadata)                                                                                    \
    X(puffin)                                                                                      \
    X(roaring)                                                                                     \
    X(variant)                                                                                     \
    X(wkb)                                                                                         \
    X(wkt)                                                                                         \
    X(geojson)                                                                                     \
    X(csv)                                                                                         \
    X(archive)                                                                                     \
    X(workbook)                                                                                    \
    X(glob)                                                                                        \
    X(filter)                                                                                      \
    X(type)                                                                                        \
    X(arrow)                                                                                       \
    X(catalog)                                                                                     \
    X(requests)

#define FUZZ_DECLARE(name)                                                                         \
    void fuzz_##name(struct bg_str input);                                                         \
    void fuzz_##name##_seeds(fuzz_sink sink);
FUZZ_TARGETS(FUZZ_DECLARE)

/* Counting from 0; NULL past the last. */
const struct fuzz_target *fuzz_target_at(size_t index);

/* Runs one input, from the same time and randomness whenever it is run. */
void fuzz_run(const struct fuzz_target *target, struct bg_str input);

#define fuzz_require(condition) fuzz_check(condition, #condition, __FILE__, __LINE__)
void fuzz_check(bool holds, const char *what, const char *file, int line);

/* Tells whether a call succeeded. If not, it must have left its status and a cause in `*err`. */
bool fuzz_ok(bergy_status status, const bergy_error *err);

/* Takes the first byte, as a choice below `count`. */
size_t fuzz_choose(struct bg_str *input, size_t count);

/* Gives a seed that starts with such a byte. */
void fuzz_emit(fuzz_sink sink, size_t choice, struct bg_str rest);

/* Storage in which every location is in memory, so that no input reaches the disk. */
bergy_io *fuzz_io(void);

/* Opens the bytes as a file. */
struct bg_input *fuzz_open(struct bg_str bytes);

/* One thread, so that coverage belongs to its input. */
extern const bergy_runtime fuzz_runtime;

/* Each takes over its argument, and prints the first rows, which touches every value of them. */
void fuzz_drain(struct bg_source *source);
void fuzz_drain_stream(struct ArrowArrayStream *stream);

#endif
