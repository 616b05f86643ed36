/* Parquet has no durations. Arrow's writers store bare integers, and the unit in `ARROW:schema`. */
#ifndef BG_PARQUET_READ_DURATIONS_H
#define BG_PARQUET_READ_DURATIONS_H

#include "format/parquet/read/tree.h"

/* Sets `tick_nanos` in the leaves that are durations. A key that makes no sense marks none. */
BG_NODISCARD bergy_status pqr_mark_durations(bergy_properties key_values, struct pqr_tree *tree,
                                             bergy_error *err);

#endif
