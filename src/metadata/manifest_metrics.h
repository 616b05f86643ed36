/* Turning an entry's six maps of metrics into one record for each column. For the reader alone. */
#ifndef BG_MANIFEST_METRICS_H
#define BG_MANIFEST_METRICS_H

#include "base/keyset.h"
#include "metadata/manifest.h"
#include "metadata/manifest_fields.h"

/* Start zeroed. */
struct bg_metrics_decoder {
    enum bg_metrics_choice choice;
    struct bg_buf columns; /* struct bg_column_metrics, of the current entry. */
    /*
     * uint32_t: for each id, an index into `columns`. It is right if that column has the id, and
     * stale otherwise, so nothing need be cleared between entries. Large ids are numbered first.
     */
    struct bg_buf indices;
    struct bg_keyset large_ids;
    bool is_unordered;
    bool lacks_memory;
};

BG_NODISCARD bergy_status bg_metrics_decoder_prepare(struct bg_metrics_decoder *decoder,
                                                     const struct bg_manifest_request *request,
                                                     bergy_error *err);

/* Starts an entry. */
void bg_metrics_decoder_begin(struct bg_metrics_decoder *decoder);

/* Reads, or skips, the map `which`, whose type is `array`. Bounds borrow the cursor's bytes. */
void bg_metrics_decoder_read(struct bg_metrics_decoder *decoder, struct bg_cursor *cursor,
                             enum bg_entry_field which, const struct bg_avro_type *array);

/* Lends the entry's columns to `out`. */
BG_NODISCARD bergy_status bg_metrics_decoder_end(struct bg_metrics_decoder *decoder,
                                                 struct bg_file_metrics *out, bergy_error *err);

void bg_metrics_decoder_dispose(struct bg_metrics_decoder *decoder);

#endif
