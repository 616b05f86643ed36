/* A place in the streams of one stripe, for each field of a plan (ORC spec, "Column Encodings"). */
#ifndef BG_ORC_DECODER_H
#define BG_ORC_DECODER_H

#include "format/orc/directory.h"
#include "format/orc/plan.h"
#include "format/orc/runs.h"
#include "format/orc/zone.h"

struct orc_dictionary {
    struct orc_stream bytes;
    struct bg_column words; /* Has no type until it is loaded. */
    size_t size, longest;
};

struct orc_decoder {
    const struct orc_plan *plan;
    const struct orc_field *field;
    struct orc_decoder *children;
    struct orc_runs present, data;
    struct orc_runs second; /* Lengths, a decimal's scales or a timestamp's nanoseconds. */
    bool has_present, has_dictionary;
    struct orc_dictionary dictionary;
    const struct orc_zone *zone;
    struct orc_stream index;
    struct bg_buf entries; /* struct bg_str: those of the row index, once it is loaded. */
    bool has_entries;
};

/* The decoders of all a plan's fields. The first is the root's. */
struct orc_decoders {
    struct orc_decoder *all;
    size_t count;
    struct orc_zone zone;
    bool has_zone;
};

/* Reads nothing of the file. Dispose of `out` also after a failure. */
BG_NODISCARD bergy_status orc_decoders_init(struct orc_decoders *out, const struct orc_plan *plan,
                                            const struct orc_directory *directory,
                                            bergy_error *err);
void orc_decoders_dispose(struct orc_decoders *decoders);

#define ORC_DATA_STREAMS 4

/* The streams that hold values. Those that the column lacks are empty. */
void orc_decoder_streams(struct orc_decoder *decoder, struct orc_stream *out[ORC_DATA_STREAMS]);

/* One thread's working memory. Start zeroed. */
struct orc_work {
    struct bg_codecs codecs;
    size_t byte_limit; /* BERGY_LIMIT if one column's values would pass it. */
    int64_t ints[ORC_BLOCK], more[ORC_BLOCK];
};

/* Only seen when the batch is already down to one row. */
static inline bergy_status orc_too_large(bergy_error *err)
{
    return bg_fail(err, BERGY_LIMIT, "one row or one dictionary holds more than 2 GiB");
}

/* Appends the next `count` rows. */
BG_NODISCARD bergy_status orc_decode(struct orc_decoder *decoder, size_t count,
                                     struct orc_work *work, struct bg_column *out,
                                     bergy_error *err);

/* Goes from row `from` of the stripe to row `to`. If `from` is later, it need not be true. */
BG_NODISCARD bergy_status orc_decoder_move(struct orc_decoder *decoder, uint64_t from, uint64_t to,
                                           struct orc_work *work, bergy_error *err);

/* Fills `entries`, which stays empty if the column has no row index. */
BG_NODISCARD bergy_status orc_decoder_load_index(struct orc_decoder *decoder, struct orc_work *work,
                                                 bergy_error *err);

/* A row group's RowIndexEntry message. Its `data` is NULL if there is none. */
static inline struct bg_str orc_decoder_entry(const struct orc_decoder *decoder, uint64_t group)
{
    return group < BG_BUF_COUNT(&decoder->entries, struct bg_str)
               ? BG_BUF_ITEMS(&decoder->entries, struct bg_str)[group]
               : bg_str_of(NULL, 0);
}

/* Refuses a stripe in which a row is null as a whole, which no table can hold. */
BG_NODISCARD bergy_status orc_check_root(struct orc_decoder *root, uint64_t rows,
                                         struct orc_work *work, bergy_error *err);

#endif
