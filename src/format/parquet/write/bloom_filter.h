/* Building a column chunk's bloom filter. */
#ifndef BG_PARQUET_WRITE_BLOOM_FILTER_H
#define BG_PARQUET_WRITE_BLOOM_FILTER_H

#include "format/parquet/write/settings.h"

/* Adds values in the PLAIN encoding to `bits`, which starts empty. */
BG_NODISCARD bergy_status pqw_bloom_add(struct bg_buf *bits, const struct pq_settings *settings,
                                        const struct pqw_leaf *leaf, struct bg_str plain,
                                        bergy_error *err);

/* Appends the filter after its header, as small as the leaf's false-positive rate allows. */
void pqw_bloom_write(struct bg_buf *bits, const struct pq_settings *settings,
                     const struct pqw_leaf *leaf, struct bg_buf *out);

#endif
