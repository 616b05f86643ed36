/**
 * Serving a catalog to other programs, by the REST catalog spec; see docs/serve.md.
 *
 * A server belongs to the process that started it. A forked child must leave the handle alone.
 */
#ifndef BERGY_SERVE_H
#define BERGY_SERVE_H

#include "bergy/catalog.h"

BERGY_BEGIN_DECLS

typedef struct bergy_server bergy_server;

/** A change that was asked for, a failure, or upkeep. Its texts last for the call that gets it. */
typedef struct bergy_server_event {
    uint64_t struct_size;
    int64_t timestamp_ms;
    /** The client's name. NULL if it is not known, and for the server's own work. */
    const char *client;
    /** Where the request came from. NULL for the server's own work. */
    const char *address;
    /** The spec's name of the operation, such as "updateTable"; or "maintain". */
    const char *operation;
    /** The namespace, table or view, as bergy_identifier_to_text() spells it. May be empty. */
    const char *subject;
    /** The HTTP status of the answer. For the server's own work, 200 or 500. */
    uint64_t status;
    /** What was done, or why not. May be empty. */
    const char *message;
} bergy_server_event;

/** Zero or NULL in any field after `struct_size` selects the default. Only `context` is kept. */
typedef struct bergy_server_options {
    uint64_t struct_size;
    /** `HOST:PORT`, such as `[::1]:8181`. Port 0 takes a free one. Default: `127.0.0.1:8181`. */
    const char *listen;
    /** The folders besides the catalog's warehouse in which tables may lie. */
    const char *const *allowed_locations;
    size_t allowed_location_count;
    /** Refuse every change, and give out no credentials that can write. */
    uint64_t read_only;
    /** Files in PEM, for HTTPS: the certificate with its chain, and its private key. */
    const char *tls_certificate_file;
    const char *tls_key_file;
    /** A proxy in front provides TLS. Every caller must then authenticate, even on loopback. */
    uint64_t behind_proxy;
    /** The IAM role to assume for the credentials that clients get. MinIO needs none. */
    const char *vend_role_arn;
    /** Do what bergy_table_maintain() does, in the background. */
    uint64_t maintain;
    /** How often the tables that have changed are looked at. Default: a minute. */
    uint64_t maintain_interval_ms;
    /** What maintenance may use. Default: one thread, and 256 MiB. */
    uint64_t maintain_threads;
    uint64_t maintain_memory_bytes;
    /** Is called on the server's threads, one call at a time. It must not stop the server. */
    void (*log)(void *context, const bergy_server_event *event);
    void *context;
} bergy_server_options;

/**
 * Starts to answer requests, on threads of its own. The catalog is retained, and may be used
 * meanwhile. Once it has a client, every caller must authenticate.
 *
 * @param out Owned; see bergy_server_stop().
 * @return BERGY_INVALID for an address other than loopback, unless there are clients and TLS.
 *         BERGY_UNSUPPORTED if libmicrohttpd is not installed.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_server_start(bergy_catalog *catalog,
                                                          const bergy_server_options *options,
                                                          bergy_server **out, bergy_error *err);

/** Lends the address for clients, such as `http://127.0.0.1:8181`. */
BERGY_API const char *bergy_server_uri(const bergy_server *server);

/** Whether callers must say who they are. */
BERGY_API bool bergy_server_authenticates(const bergy_server *server);

/** Takes no more requests, finishes those that have begun, and frees the server. */
BERGY_API void bergy_server_stop(bergy_server *server);

/** Each includes those before it. */
typedef enum bergy_right {
    BERGY_RIGHT_READ = 1,  /**< List, load and read tables and views. */
    BERGY_RIGHT_WRITE = 2, /**< Create, change, rename and drop them. */
    BERGY_RIGHT_ADMIN = 3  /**< Create, change and drop namespaces. */
} bergy_right;

/** A right in a namespace and in all below it. A name of no parts is the whole catalog. */
typedef struct bergy_client_right {
    bergy_identifier space;
    uint64_t right; /**< A bergy_right. */
} bergy_client_right;

/**
 * Makes a client, which every server of the catalog knows when this returns. Only a hash of its
 * secret is stored.
 *
 * @param name   Up to 64 letters, digits, and any of `-_.@`.
 * @param secret Its bearer token, which is also its OAuth 2 client secret. See bergy_free().
 * @return BERGY_EXISTS if the name is taken.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_add_client(bergy_catalog *catalog,
                                                                const char *name,
                                                                const bergy_client_right *rights,
                                                                size_t right_count, char **secret,
                                                                bergy_error *err);

/**
 * Removes a client. When this returns, no server takes its secret or the tokens that it got.
 *
 * @return BERGY_NOT_FOUND if there is no such client.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_revoke_client(bergy_catalog *catalog,
                                                                   const char *name,
                                                                   bergy_error *err);

/** It lasts, with all that it points to, for the visitor's call. */
typedef struct bergy_client {
    uint64_t struct_size;
    const char *name;
    int64_t created_ms;
    const bergy_client_right *rights;
    size_t right_count;
} bergy_client;

/** Any status but BERGY_OK ends the listing and becomes its result. `err` is never NULL. */
typedef bergy_status (*bergy_client_visitor)(void *context, const bergy_client *client,
                                             bergy_error *err);

/** Visits the clients in the order of their names. */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_list_clients(bergy_catalog *catalog,
                                                                  bergy_client_visitor visit,
                                                                  void *context, bergy_error *err);

BERGY_END_DECLS

#endif
