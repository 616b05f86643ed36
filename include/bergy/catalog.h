/**
 * Catalogs: connecting, namespaces, and the names of tables.
 *
 * Any number of threads may share a catalog, and a forked child may go on using it. A name that is
 * absent gives BERGY_NO_SUCH_NAMESPACE or BERGY_NO_SUCH_TABLE, with the nearest one in the message.
 * The namespace `bergy_lake` is reserved: it reads as absent, and a new name in it is
 * BERGY_INVALID.
 */
#ifndef BERGY_CATALOG_H
#define BERGY_CATALOG_H

#include "bergy/io.h"

BERGY_BEGIN_DECLS

typedef struct bergy_catalog bergy_catalog;

/**
 * The name of a namespace, such as { "sales" }, or of a table or a view, such as { "sales",
 * "orders" }. The parts are borrowed. A name with no parts is the root namespace.
 */
typedef struct bergy_identifier {
    const char *const *parts;
    size_t count;
} bergy_identifier;

/**
 * Splits a name such as `sales.orders` at its dots. A part in double quotes or backticks may hold
 * anything, with that quote doubled. Empty text is the root.
 *
 * @param out Owned, parts and all; see bergy_free().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_identifier_parse(const char *text,
                                                              bergy_identifier **out,
                                                              bergy_error *err);

/** Gives the text that bergy_identifier_parse() reads back, for bergy_free(). */
BERGY_API BERGY_NODISCARD bergy_status bergy_identifier_to_text(bergy_identifier identifier,
                                                                char **out, bergy_error *err);

/** See bergy/sys/catalog.h. */
struct bergy_catalog_backend;

/** Zero in any field after `struct_size` selects the default. Nothing here is kept but `io`. */
typedef struct bergy_catalog_options {
    uint64_t struct_size;
    /** Which configured catalog; also the name in a SQL catalog's rows. Default: `default`. */
    const char *name;
    /** `type`, `uri`, `warehouse` and any other setting. They override all configuration. */
    bergy_properties properties;
    /** A YAML file to read before the usual ones. It must exist. */
    const char *config_file;
    /** Selects the embedded catalog in this folder, and ignores all configuration. */
    const char *local_folder;
    /** Not zero: reads neither the environment nor any configuration file. */
    uint64_t ignore_configuration;
    /** The storage to use, which is retained. Default: a new one with the catalog's properties. */
    bergy_io *io;
    /** Back ends of your own, which are tried before the built-in ones. */
    const struct bergy_catalog_backend *const *backends;
    size_t backend_count;
} bergy_catalog_options;

/**
 * Connects as docs/configuration.md describes. With nothing configured this is the embedded catalog
 * in the current folder. Opening and reading create nothing: a SQL catalog's database and tables
 * come with its first namespace.
 *
 * @param options NULL selects the defaults.
 * @param out     Owned; see bergy_catalog_release().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_open(const bergy_catalog_options *options,
                                                          bergy_catalog **out, bergy_error *err);

/** Adds a reference, and returns `catalog`. */
BERGY_API bergy_catalog *bergy_catalog_retain(bergy_catalog *catalog);

/** Drops one reference. */
BERGY_API void bergy_catalog_release(bergy_catalog *catalog);

/** Whether its back end answers to this `type`, such as `rest`, also if the `uri` chose it. */
BERGY_API bool bergy_catalog_has_type(const bergy_catalog *catalog, const char *type);

/** These three lend from the catalog. The properties are those of all sources, secrets included. */
BERGY_API const char *bergy_catalog_name(const bergy_catalog *catalog);
BERGY_API bergy_properties bergy_catalog_properties(const bergy_catalog *catalog);
BERGY_API bergy_io *bergy_catalog_io(const bergy_catalog *catalog);

/** Creates a namespace. BERGY_EXISTS if it is already there. */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_create_namespace(bergy_catalog *catalog,
                                                                      bergy_identifier name,
                                                                      bergy_properties properties,
                                                                      bergy_error *err);

/** Drops a namespace. BERGY_NOT_EMPTY if it holds a table, a view or a namespace. */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_drop_namespace(bergy_catalog *catalog,
                                                                    bergy_identifier name,
                                                                    bergy_error *err);

BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_namespace_exists(bergy_catalog *catalog,
                                                                      bergy_identifier name,
                                                                      bool *out, bergy_error *err);

/** @param out Owned, strings and all; see bergy_free(). */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_namespace_properties(bergy_catalog *catalog,
                                                                          bergy_identifier name,
                                                                          bergy_properties **out,
                                                                          bergy_error *err);

/** Sets and removes properties in one step. A key may not be in both; an absent one is no error. */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_update_namespace(
    bergy_catalog *catalog, bergy_identifier name, bergy_properties updates,
    const char *const *removals, size_t removal_count, bergy_error *err);

/**
 * Is called with each full name of a listing. The name is valid only during the call. The visitor
 * may use the catalog. Any status but BERGY_OK ends the listing and becomes its result. `err` is
 * never NULL.
 */
typedef bergy_status (*bergy_name_visitor)(void *context, bergy_identifier name, bergy_error *err);

/** Visits the namespaces directly under `parent`. */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_list_namespaces(bergy_catalog *catalog,
                                                                     bergy_identifier parent,
                                                                     bergy_name_visitor visit,
                                                                     void *context,
                                                                     bergy_error *err);

/** Visits the tables directly in the namespace `parent`, fetching them a page at a time. */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_list_tables(bergy_catalog *catalog,
                                                                 bergy_identifier parent,
                                                                 bergy_name_visitor visit,
                                                                 void *context, bergy_error *err);

typedef enum bergy_name_kind {
    BERGY_NAME_NAMESPACE = 0,
    BERGY_NAME_TABLE = 1,
    BERGY_NAME_VIEW = 2,
    /** An external or a federated table. bergy_lake_describe() tells which. */
    BERGY_NAME_DEFINITION = 3
} bergy_name_kind;

/** As bergy_name_visitor, and is told what the name stands for. */
typedef bergy_status (*bergy_list_visitor)(void *context, bergy_identifier name,
                                           bergy_name_kind kind, bergy_error *err);

/** Zero in any field after `struct_size` selects the default. Nothing here is kept. */
typedef struct bergy_list_options {
    uint64_t struct_size;
    /** Namespaces (the default), tables or views, as a bergy_name_kind. Definitions are tables. */
    uint64_t kind;
    /** The most names to visit. Default: all that are left. */
    uint64_t page_size;
    /** The token that the page before gave, for the same kind and parent. Default: the start. */
    const char *page_token;
} bergy_list_options;

/**
 * Visits one page of the names directly under `parent`.
 *
 * A name that exists from the first page to the last comes exactly once, whatever else is created
 * or dropped meanwhile. A token is made of letters and digits. It never expires, and any process
 * with the same catalog can use it.
 *
 * @param options    NULL selects the defaults.
 * @param next_token Owned; see bergy_free(). NULL after the last page. The argument itself may be
 *                   NULL.
 * @return BERGY_INVALID for a token that is malformed, or is for another kind.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_list(bergy_catalog *catalog,
                                                          bergy_identifier parent,
                                                          const bergy_list_options *options,
                                                          bergy_list_visitor visit, void *context,
                                                          char **next_token, bergy_error *err);

BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_table_exists(bergy_catalog *catalog,
                                                                  bergy_identifier name, bool *out,
                                                                  bergy_error *err);

/** Renames a table, and moves no file. BERGY_EXISTS if `to` is taken. */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_rename_table(bergy_catalog *catalog,
                                                                  bergy_identifier from,
                                                                  bergy_identifier to,
                                                                  bergy_error *err);

/** Forgets the table, and deletes no file. */
BERGY_API BERGY_NODISCARD bergy_status bergy_catalog_drop_table(bergy_catalog *catalog,
                                                                bergy_identifier name,
                                                                bergy_error *err);

BERGY_END_DECLS

#endif
