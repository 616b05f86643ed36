/* Arrow's extension types whose stored values mean something else without the extension. */
#ifndef BG_EXTENSIONS_H
#define BG_EXTENSIONS_H

#include "schema/type.h"

/*
 * What a column of the extension holds and how to convert it, to follow "it holds" in a refusal.
 * NULL if `storage` says all that matters, which is assumed of extensions that are not known.
 */
BG_INLINE const char *bg_extension_misfit(struct bg_str name, const struct bg_type *storage)
{
    if (bg_str_is(name, "pandas.period")) {
        return "pandas' periods, which Iceberg lacks: convert them with to_timestamp() or "
               "astype(str)";
    }
    if (bg_str_is(name, "pandas.interval")) {
        return "pandas' intervals, which Iceberg lacks: convert them with astype(str), or to "
               "columns of their left and right";
    }
    if (bg_str_is(name, "arrow.opaque") && storage->kind != BERGY_KIND_STRING) {
        return "another system's own encoding (arrow.opaque): cast it there, as to text";
    }
    return NULL;
}

#endif
