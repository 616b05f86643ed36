/* Telling from a column chunk's first values whether a dictionary will pay. */
#ifndef BG_PARQUET_WRITE_FORECAST_H
#define BG_PARQUET_WRITE_FORECAST_H

#include "format/parquet/write/dictionary.h"

/* The values that the dictionary has seen. */
struct pqw_sample {
    size_t values;
    size_t runs; /* Equal neighbours count once: they say nothing of the values to come. */
};

void pqw_sample_add(struct pqw_sample *sample, const uint32_t *codes, size_t count);

/* For a chunk of `total` values. Also sets the dictionary's `expected_count`. */
bool pqw_dictionary_will_pay(struct pqw_dictionary *dictionary, struct pqw_sample sample,
                             size_t total, bool is_compressed);

#endif
