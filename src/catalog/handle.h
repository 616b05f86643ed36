/* The catalog handle, and what every call into its back end needs. For this folder alone. */
#ifndef BG_CATALOG_HANDLE_H
#define BG_CATALOG_HANDLE_H

#include "bergy/sys/catalog.h"
#include "catalog/catalog.h"

struct bergy_catalog {
    struct bg_ref ref;
    struct bg_arena arena;
    const char *name;
    bergy_properties properties;
    struct bg_site site;
    const char *config_file; /* May be NULL. */
    bergy_io *io;
    bergy_catalog_backend backend;
    bool is_open;
    /*
     * Both are NULL unless this catalog wraps another. It then borrows every member but `io` from
     * the inner one.
     */
    const struct bg_catalog_wrapper *wrapper;
    bergy_catalog *inner;
    /* NULL unless it is confined (confine.h). It then borrows from this one in the same way. */
    bergy_catalog *origin;
};

/* Only the outer catalog knows which names a user can see, and a confined one not even that. */
static inline bool bg_catalog_suggests(const bergy_catalog *catalog)
{
    return catalog->wrapper != NULL && catalog->origin == NULL;
}

/* Calls a method, with `cause` as its error. The result must go through bg_catalog_explain. */
#define BG_CALL(catalog, method, cause, ...)                                                       \
    ((cause)->message[0] = '\0',                                                                   \
     (catalog)->backend.method != NULL                                                             \
         ? (catalog)->backend.method((catalog)->backend.context, __VA_ARGS__, cause)               \
         : bg_fail(cause, BERGY_UNSUPPORTED, "this kind of catalog has no " #method))

/* Calls the method for tables or the one for views, as `kind` says. */
#define BG_CALL_FOR(kind, catalog, table_method, view_method, ...)                                 \
    ((kind) == BERGY_NAME_VIEW ? BG_CALL(catalog, view_method, __VA_ARGS__)                        \
                               : BG_CALL(catalog, table_method, __VA_ARGS__))

static inline const char *bg_name_noun(bergy_name_kind kind)
{
    static const char *const nouns[] = { "namespace", "table", "view", "table" };
    return nouns[kind];
}

/*
 * Writes the message for a method that was called for `name` and failed, and returns `status`. If
 * the name is missing, the message suggests the nearest one.
 */
BG_NODISCARD bergy_status bg_catalog_explain(bergy_catalog *catalog, bergy_status status,
                                             const bergy_error *cause, bergy_name_kind kind,
                                             bergy_identifier name, bergy_error *err);

/* Only adds the suggestion, to a message that is already written. */
BG_NODISCARD bergy_status bg_catalog_suggest(bergy_catalog *catalog, bergy_status status,
                                             bergy_name_kind kind, bergy_identifier name,
                                             bergy_error *err);

/* Only writes the message, and suggests nothing. */
BG_NODISCARD bergy_status bg_catalog_word(const bergy_catalog *catalog, bergy_status status,
                                          const bergy_error *cause, bergy_name_kind kind,
                                          bergy_identifier name, bergy_error *err);

/* Start zeroed. */
struct bergy_table_reply {
    struct bg_buf location;
    struct bg_buf json;
    bergy_io *io;
};

/* Turns a reply into a state. `known` may be NULL, and is reused if it is the same file. */
BG_NODISCARD bergy_status bg_reply_to_state(bergy_catalog *catalog, bergy_table_reply *reply,
                                            const struct bg_metadata *known,
                                            struct bg_table_state *out, bergy_error *err);

/* The same for the reply to a change, which has been made even if this fails. */
BG_NODISCARD bergy_status bg_reply_accept(bergy_catalog *catalog, bergy_table_reply *reply,
                                          struct bg_table_state *out, bergy_error *err);
void bg_reply_dispose(bergy_table_reply *reply);

/* Appends the reply's location to `out`, and disposes of the reply. */
void bg_reply_take_location(bergy_table_reply *reply, struct bg_buf *out);

/* The catalog has made the change by now, so an unreadable reply must not look like a refusal. */
static inline bergy_status bg_fail_unreadable_result(const bergy_error *cause, bergy_error *err)
{
    return bg_fail(err, BERGY_COMMIT_UNKNOWN,
                   "the catalog accepted the commit, but its result cannot be read: %s",
                   cause->message);
}

#endif
