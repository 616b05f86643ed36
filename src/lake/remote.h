/* The catalog that a federated table's format properties describe. */
#ifndef BG_LAKE_REMOTE_H
#define BG_LAKE_REMOTE_H

#include "base/arena.h"
#include "bergy/catalog.h"

/* Refuses secrets, and makes local paths absolute, so that the result is fit to store. */
BG_NODISCARD bergy_status bg_remote_settle(bergy_properties given, struct bg_arena *arena,
                                           bergy_properties *out, bergy_error *err);

/* A configured one is also looked for in the configuration file that `home` was opened with. */
BG_NODISCARD bergy_status bg_remote_open(const bergy_catalog *home, bergy_properties format,
                                         bergy_catalog **out, bergy_error *err);

#endif
