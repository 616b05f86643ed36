/* Values of columns as text. Only a malformed variant fails here: check the buffer afterwards. */
#ifndef BG_TEXT_RENDER_H
#define BG_TEXT_RENDER_H

#include "column/source.h"

/* Appends a value that is not null as bg_value_format does, or as JSON if it is not primitive. */
BG_NODISCARD bergy_status bg_render_text(struct bg_buf *out, const struct bg_column *column,
                                         size_t row, bergy_error *err);

/*
 * Appends a value as JSON, with the comma that it needs. Finite numbers are numbers, with every
 * digit; other primitives are strings. A map is an object whose keys are its own as text.
 */
BG_NODISCARD bergy_status bg_render_json(struct bg_buf *out, const struct bg_column *column,
                                         size_t row, bergy_error *err);

/* Takes over `source`, also on failure, and gives each of its columns as optional strings. */
BG_NODISCARD bergy_status bg_source_as_text(struct bg_source *source, struct bg_source **out,
                                            bergy_error *err);

#endif
