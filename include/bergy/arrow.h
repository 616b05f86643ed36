/**
 * The three structs of the Apache Arrow C data and stream interfaces, under the include guards
 * that the standard fixes, so that this header can stand beside any other that defines them.
 */
#ifndef BERGY_ARROW_H
#define BERGY_ARROW_H

#include "bergy/common.h"

BERGY_BEGIN_DECLS

/**
 * A binary column that the input of an upsert or a merge may have. For each row it names the fields
 * that the row has no value for, not even null: `note\0address.city\0`. It is null if there are
 * none.
 */
#define BERGY_MISSING_COLUMN "_bergy_missing"

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/**
 * How values are laid out in the Arrow data that the library returns: one of the first three, to
 * which `|` may add one kind of dictionaries and BERGY_LAYOUT_DECIMAL64. Those change only
 * top-level columns.
 */
typedef enum bergy_layout {
    BERGY_LAYOUT_DEFAULT = 0, /**< 32-bit offsets. */
    BERGY_LAYOUT_LARGE = 1,   /**< 64-bit offsets. */
    BERGY_LAYOUT_VIEWS = 2,   /**< Views of strings and binaries; lists and shapes as by default. */
    /**
     * Strings and binaries as 32-bit indices. Each batch has a dictionary of its own, which may
     * hold values that no row has. A Parquet file's dictionary is passed on as it is.
     */
    BERGY_LAYOUT_DICTIONARIES = 4,
    /** The same, but a dictionary may hold a value twice, which saves hashing any. */
    BERGY_LAYOUT_LOOSE_DICTIONARIES = 8,
    BERGY_LAYOUT_DECIMAL64 = 16 /**< Decimals of up to 18 digits in 64 bits. */
} bergy_layout;

/** Every batch of a stream, in memory. Each may be moved out by Arrow's rules. */
typedef struct bergy_batches {
    struct ArrowSchema schema;
    struct ArrowArray *batches;
    uint64_t batch_count;
    uint64_t row_count;
} bergy_batches;

/** Releases whatever has not been moved out. Accepts a zeroed struct. */
BERGY_API void bergy_batches_dispose(bergy_batches *batches);

/**
 * As `stream->get_next`, for any stream, but with a status in place of an errno. The library's own
 * streams keep their exact status. At the end of the stream `out->release` is NULL. The stream
 * stays the caller's, who also releases `out`.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_stream_next(struct ArrowArrayStream *stream,
                                                         struct ArrowArray *out, bergy_error *err);

BERGY_END_DECLS

#endif
