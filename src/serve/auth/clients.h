/*
 * The clients of a catalog, as it stores them: in the properties of its reserved namespace, where
 * no storage credential reaches. `bergy.client.NAME` holds "HASH SALT CREATED_MS", and
 * `bergy.client.NAME/SALT/N` one right, such as "write sales.eu". The salt keeps apart the rights
 * of two clients that were made at once under one name.
 */
#ifndef BG_SERVE_CLIENTS_H
#define BG_SERVE_CLIENTS_H

#include "base/arena.h"
#include "base/keyset.h"
#include "base/ref.h"
#include "bergy/serve.h"

/* How long a server goes by the clients that it has read. */
#define BG_CLIENTS_FRESH_MS 200

struct bg_client {
    bergy_client shown;
    const char *hash, *salt; /* See secret.h. */
};

/* All of them at one moment. It never changes, and threads may share it. */
struct bg_clients {
    struct bg_ref ref;
    struct bg_arena arena;
    struct bg_client *items; /* In the order of their names. */
    size_t count;
    struct bg_keyset hashes; /* Numbered as `items`. */
};

BG_NODISCARD bergy_status bg_clients_read(bergy_catalog *catalog, struct bg_clients **out,
                                          bergy_error *err);

/* NULL if none has that hash. */
const struct bg_client *bg_clients_find(const struct bg_clients *clients, const char *hash);

/* "read", "write" or "admin". */
const char *bg_right_name(bergy_right right);

#endif
