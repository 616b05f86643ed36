/* Opening a catalog: choosing its back end, and the life of the handle. */
#include "base/alloc.h"
#include "base/arguments.h"
#include "base/options.h"
#include "base/properties.h"
#include "catalog/backends.h"
#include "catalog/config.h"
#include "catalog/confine.h"
#include "catalog/handle.h"
#include "catalog/sql/sql.h"
#include "catalog/sql/sqlite_uri.h"
#include "catalog/uri.h"
#include "io/io.h"
#include "io/setting_keys.h"
#include "io/settings.h"

#define TYPES "the types are rest, sql, glue, hive, hadoop and memory"

static const bergy_catalog_backend *const BUILT_IN[] = { &bg_sql_backend,  &bg_memory_backend,
                                                         &bg_rest_backend, &bg_glue_backend,
                                                         &bg_hive_backend, &bg_hadoop_backend };

static struct bg_str scheme_of(const char *uri)
{
    struct bg_str scheme = bg_uri_scheme(uri);
    return scheme.len > 0 ? scheme : bg_str_c("file");
}

/* Only the scheme of a URI is quoted, since the rest may hold a password. */
static bergy_status fail_no_backend(const char *type, const char *uri, bergy_error *err)
{
    if (type != NULL) {
        return bg_fail(err, BERGY_UNSUPPORTED, "catalogs of type '%s' are not supported; " TYPES,
                       type);
    }
    struct bg_str scheme = scheme_of(uri);
    return bg_fail(err, BERGY_UNSUPPORTED,
                   "no supported type of catalog has a uri that starts with '%.*s:'; " TYPES,
                   BG_STR_ARG(scheme));
}

static bergy_status choose_backend(bergy_catalog *catalog, const bergy_catalog_options *options,
                                   bergy_error *err)
{
    const char *type = bergy_properties_get(catalog->properties, "type");
    const char *uri = bg_property_text(catalog->properties, "uri", "");
    size_t own = options->backend_count;

    for (size_t i = 0; i < own + BG_COUNT(BUILT_IN); i++) {
        bergy_catalog_backend *backend = &catalog->backend;
        bergy_status rc = bg_options_copy(i < own ? options->backends[i] : BUILT_IN[i - own],
                                          backend, sizeof *backend, err);
        if (rc != BERGY_OK || (type != NULL ? bg_has_word(backend->types, bg_str_c(type))
                                            : bg_has_word(backend->schemes, scheme_of(uri)))) {
            return rc;
        }
    }
    return fail_no_backend(type, uri, err);
}

static enum bg_site_kind site_kind(const bergy_catalog_backend *backend)
{
    if (backend->open == bg_sql_backend.open) {
        return BG_SITE_SQL;
    }
    if (backend->open == bg_memory_backend.open) {
        return BG_SITE_MEMORY;
    }
    return backend->open == bg_hadoop_backend.open ? BG_SITE_HADOOP : BG_SITE_OTHER;
}

static bergy_status open_backend(bergy_catalog *catalog, bergy_error *err)
{
    bergy_catalog_backend *backend = &catalog->backend;
    bergy_error cause = { 0 };

    if (backend->open != NULL) {
        cause.status = backend->open(&backend->context, catalog->name, catalog->properties,
                                     catalog->io, &cause);
    }
    catalog->is_open = cause.status == BERGY_OK;
    return catalog->is_open ? BERGY_OK : bg_error_copy(err, &cause);
}

/*
 * Refuses settings that would not take effect. A caller's own back end checks its settings itself.
 */
static bergy_status admit_settings(const bergy_catalog *catalog, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < BG_COUNT(BUILT_IN); i++) {
        if (catalog->backend.open == BUILT_IN[i]->open) {
            BG_TRY(bg_settings_admit(catalog->properties, "catalog", err));
            BG_TRY(bg_settings_admit(catalog->properties, BUILT_IN[i]->types, err));
        }
    }
done:
    return rc;
}

/*
 * A misspelt key is a likely cause of the failure, and with no catalog handle the caller cannot
 * search for one.
 */
static void mention_unknown_key(bergy_properties properties, bergy_error *err)
{
    bergy_error notice;

    for (size_t i = 0; i < properties.count; i++) {
        if (bergy_setting_check_key(properties.items[i].key, &notice) != BERGY_OK) {
            bg_error_append(err, " (%s)", notice.message);
            return;
        }
    }
}

static void destroy(struct bg_ref *ref)
{
    bergy_catalog *catalog = (bergy_catalog *)ref;

    if (catalog->is_open && catalog->backend.destroy != NULL) {
        catalog->backend.destroy(catalog->backend.context);
    }
    bergy_catalog_release(catalog->inner);
    bergy_catalog_release(catalog->origin);
    bergy_io_release(catalog->io);
    bg_arena_dispose(&catalog->arena);
    bg_free(catalog);
}

/* A handle that borrows all but its storage from `lender`, which the caller makes it retain. */
static bergy_catalog *borrow(const bergy_catalog *lender, bergy_io *io)
{
    bergy_catalog *catalog = BG_NEW(bergy_catalog);

    if (catalog != NULL) {
        *catalog = (bergy_catalog){ .name = lender->name,
                                    .properties = lender->properties,
                                    .site = lender->site,
                                    .config_file = lender->config_file,
                                    .io = bergy_io_retain(io),
                                    .backend = lender->backend };
        bg_ref_init(&catalog->ref, destroy);
    }
    return catalog;
}

static bergy_status wrap(bergy_catalog *inner, const struct bg_catalog_wrapper *wrapper,
                         bergy_catalog **out, bergy_error *err)
{
    *out = borrow(inner, inner->io);
    if (*out == NULL) {
        return bg_no_memory(err);
    }
    (*out)->wrapper = wrapper;
    (*out)->inner = bergy_catalog_retain(inner);
    (*out)->origin = bergy_catalog_retain(inner->origin);
    return BERGY_OK;
}

bergy_status bg_catalog_confine(bergy_catalog *catalog, struct bg_fence *fence, bergy_catalog **out,
                                bergy_error *err)
{
    bergy_catalog *inner = NULL;
    bergy_io *io = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_io_with_fence(catalog->io, fence, &io, err));
    inner = borrow(catalog, io);
    BG_TRY(bg_allocated(inner, err));
    inner->origin = bergy_catalog_retain(catalog->origin != NULL ? catalog->origin : catalog);
    if (catalog->wrapper != NULL) {
        rc = wrap(inner, catalog->wrapper, out, err);
    } else {
        *out = bergy_catalog_retain(inner);
    }
done:
    bergy_catalog_release(inner);
    bergy_io_release(io);
    return rc;
}

void bg_catalog_set_busy(bergy_catalog *catalog, bool is_busy)
{
    if (bg_catalog_is_sql(catalog)) {
        bg_sql_set_busy(catalog->backend.context, is_busy);
    }
}

/* `bergy serve` keeps the records of its tables, under the address of the catalog behind it. */
static void adopt_record_keeper(bergy_catalog *catalog)
{
    if (catalog->backend.open == bg_rest_backend.open) {
        catalog->site.record_keeper =
            bg_setting(bg_rest_properties(catalog->backend.context), "", BG_RECORD_KEEPER);
    }
}

bergy_status bg_catalog_open(const bergy_catalog_options *options,
                             const struct bg_catalog_wrapper *wrapper, bergy_catalog **out,
                             bergy_error *err)
{
    bergy_catalog *catalog = BG_NEW(bergy_catalog);
    bergy_catalog_options given;
    bergy_status rc;

    *out = NULL;
    if (catalog == NULL) {
        return bg_no_memory(err);
    }
    bg_ref_init(&catalog->ref, destroy);
    BG_TRY(bg_options_copy(options, &given, sizeof given, err));
    BG_TRY(BG_CHECK(BG_PAIRS(given.properties), BG_LIST(given.backends, given.backend_count)));
    BG_TRY(bg_config_resolve(&given, &catalog->arena, &catalog->name, &catalog->properties, err));
    if (given.config_file != NULL) {
        catalog->config_file = bg_arena_strdup(&catalog->arena, given.config_file);
        BG_TRY(bg_allocated(catalog->config_file, err));
    }
    BG_TRY(choose_backend(catalog, &given, err));
    BG_TRY(admit_settings(catalog, err));
    BG_TRY(bg_site_describe(site_kind(&catalog->backend), catalog->name, catalog->properties,
                            &catalog->arena, &catalog->site, err));
    if (given.io != NULL) {
        catalog->io = bergy_io_retain(given.io);
    } else {
        BG_TRY(bergy_io_new(catalog->properties, &catalog->io, err));
    }
    BG_TRY(open_backend(catalog, err));
    adopt_record_keeper(catalog);
    if (wrapper != NULL) {
        rc = wrap(catalog, wrapper, out, err);
    } else {
        *out = bergy_catalog_retain(catalog);
    }
done:
    if (rc != BERGY_OK && catalog->name != NULL) {
        bg_error_prefix(err, "cannot open catalog '%s'", catalog->name);
        mention_unknown_key(catalog->properties, err);
    }
    bergy_catalog_release(catalog);
    return rc;
}

bergy_status bg_catalog_peek(const bergy_catalog *like, const char *database, bergy_catalog **out,
                             bergy_error *err)
{
    struct bg_buf uri = { 0 };
    bool exists = false;
    bergy_status rc;

    *out = NULL;
    bg_sqlite_uri_format(&uri, database, true);
    bergy_property settings[] = { { "type", "sql" }, { "uri", bg_buf_text(&uri) } };
    bergy_catalog_options options = { sizeof options,
                                      like->name,
                                      { settings, BG_COUNT(settings) },
                                      .ignore_configuration = true,
                                      .io = like->io };
    BG_TRY(bg_buf_status(&uri, err));
    BG_TRY(bg_io_exists(like->io, database, &exists, err));
    BG_TRY(exists ? bg_catalog_open(&options, NULL, out, err) : BERGY_OK);
done:
    bg_buf_dispose(&uri);
    return rc;
}

bergy_catalog *bergy_catalog_retain(bergy_catalog *catalog)
{
    return (bergy_catalog *)bg_ref_retain((struct bg_ref *)catalog);
}

void bergy_catalog_release(bergy_catalog *catalog)
{
    bg_ref_release((struct bg_ref *)catalog);
}

bool bergy_catalog_has_type(const bergy_catalog *catalog, const char *type)
{
    if (catalog == NULL || type == NULL) {
        return false;
    }
    while (catalog->inner != NULL) {
        catalog = catalog->inner;
    }
    return catalog->backend.types != NULL && bg_has_word(catalog->backend.types, bg_str_c(type));
}

const char *bergy_catalog_name(const bergy_catalog *catalog)
{
    return catalog != NULL ? catalog->name : NULL;
}

bergy_properties bergy_catalog_properties(const bergy_catalog *catalog)
{
    return catalog != NULL ? catalog->properties : (bergy_properties){ 0 };
}

bergy_io *bergy_catalog_io(const bergy_catalog *catalog)
{
    return catalog != NULL ? catalog->io : NULL;
}

bool bg_catalog_is_sql(const bergy_catalog *catalog)
{
    return catalog->backend.load_table == bg_sql_backend.load_table;
}

bool bg_catalog_folds_names(const bergy_catalog *catalog)
{
    return catalog->backend.open == bg_glue_backend.open ||
           catalog->backend.open == bg_hive_backend.open;
}

const struct bg_site *bg_catalog_site(const bergy_catalog *catalog)
{
    return catalog != NULL ? &catalog->site : NULL;
}

const char *bg_catalog_config_file(const bergy_catalog *catalog)
{
    return catalog->config_file;
}
