/*
 * Settings that go by several names. `names` lists them, best first, with spaces between: a `*` at
 * the start stands for `service`, and a `$` marks an environment variable. Empty values are absent.
 */
#ifndef BG_SETTINGS_H
#define BG_SETTINGS_H

#include "base/error.h"

/* The first value that is set, or NULL. */
const char *bg_setting(bergy_properties properties, const char *service, const char *names);

/* The key of the first property that is set, or NULL. */
const char *bg_setting_key(bergy_properties properties, const char *service, const char *names);

/* As bg_property_int and bg_property_bool, for properties alone. */
BG_NODISCARD bergy_status bg_setting_int(bergy_properties properties, const char *service,
                                         const char *names, int64_t min, int64_t max,
                                         int64_t *value, bergy_error *err);
BG_NODISCARD bergy_status bg_setting_bool(bergy_properties properties, const char *service,
                                          const char *names, bool *value, bergy_error *err);

#endif
