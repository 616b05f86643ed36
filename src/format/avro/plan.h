/* Matching an Avro file's records to a struct of a table, and decoding them into columns. */
#ifndef BG_AVRO_PLAN_H
#define BG_AVRO_PLAN_H

#include "encoding/avro.h"
#include "format/read.h"

/* It lives in an arena. One thread at a time. */
struct bg_avro_plan;

/* BERGY_INVALID if a field cannot be read as its type, or is required, absent and defaultless. */
BG_NODISCARD bergy_status bg_avro_plan_new(const struct bg_avro_type *record,
                                           const struct bg_type *type,
                                           const struct bg_read_request *request,
                                           struct bg_arena *arena, struct bg_avro_plan **out,
                                           bergy_error *err);

/* Adds the record at `cursor`, whose position in the file is `position`, to `batch`. */
BG_NODISCARD bergy_status bg_avro_plan_read(struct bg_avro_plan *plan, struct bg_cursor *cursor,
                                            uint64_t position, struct bg_column *batch,
                                            bergy_error *err);

#endif
