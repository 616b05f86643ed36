/* The border between sources of columns and the Arrow C stream interface. */
#ifndef BG_ARROW_H
#define BG_ARROW_H

#include "bergy/arrow.h"
#include "column/source.h"

/*
 * Takes over `stream`, also on failure. Batches are validated, copied only where their layout is
 * not canonical, and have the Iceberg type that holds each Arrow type without loss. Field ids mean
 * nothing. A stream from bg_source_to_arrow is unwrapped instead, unless it has views or narrow
 * columns.
 */
BG_NODISCARD bergy_status bg_source_from_arrow(struct ArrowArrayStream *stream, size_t threads,
                                               struct bg_source **out, bergy_error *err);

/* Takes over `source`, also on failure. Batches go out without a copy, and outlive the stream. */
BG_NODISCARD bergy_status bg_source_to_arrow(struct bg_source *source, bergy_layout layout,
                                             struct ArrowArrayStream *out, bergy_error *err);

/* Fills the zeroed `out`, which the caller releases. The stream stays the caller's. */
BG_NODISCARD bergy_status bg_arrow_stream_schema(struct ArrowArrayStream *stream,
                                                 struct ArrowSchema *out, bergy_error *err);

/* BERGY_INVALID for a number that names no layout. */
BG_NODISCARD bergy_status bg_layout_check(bergy_layout layout, bergy_error *err);

BG_NODISCARD bergy_status bg_type_to_arrow(const struct bg_type *type, bergy_layout layout,
                                           struct ArrowSchema *out, bergy_error *err);

/* Takes over `batch`, also on failure. */
BG_NODISCARD bergy_status bg_column_to_arrow(struct bg_column *batch, bergy_layout layout,
                                             struct ArrowArray *out, bergy_error *err);

/*
 * Reads every batch into memory. Takes over `source`, also on failure, which leaves `out` zeroed.
 */
BG_NODISCARD bergy_status bg_source_drain(struct bg_source *source, bergy_layout layout,
                                          bergy_batches *out, bergy_error *err);

#endif
