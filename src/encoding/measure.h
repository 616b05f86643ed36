/* The size of compressed data, found without the memory to hold it. */
#ifndef BG_MEASURE_H
#define BG_MEASURE_H

#include "encoding/compress.h"

/* For the codecs of bg_decompress. Stops with BERGY_LIMIT once `max_bytes` are passed. */
BG_NODISCARD bergy_status bg_measure_decompressed(enum bg_codec codec, struct bg_str input,
                                                  size_t max_bytes, size_t *out);

#endif
