/* From options, the environment and YAML files to one catalog's settings (docs/configuration.md).
 */
#ifndef BG_CONFIG_H
#define BG_CONFIG_H

#include "base/arena.h"
#include "bergy/catalog.h"

/* The results live in `arena`, and the properties hold a `type` or a `uri`. */
BG_NODISCARD bergy_status bg_config_resolve(const bergy_catalog_options *options,
                                            struct bg_arena *arena, const char **name,
                                            bergy_properties *properties, bergy_error *err);

#endif
