/* The keys of table properties. A family is the keys that begin with one text, in any case. */
#ifndef BG_IO_PROPERTY_KEYS_H
#define BG_IO_PROPERTY_KEYS_H

#include "base/error.h"

bool bg_key_is_in(const char *key, const char *family);

/*
 * BERGY_INVALID for an unknown key that is in the family, or is a slip away from a key that is. It
 * is for work that cannot be undone, which such a key may have been meant to prevent.
 */
BG_NODISCARD bergy_status bg_check_key_family(bergy_properties properties, const char *family,
                                              bergy_error *err);

#endif
