/* The SQL and memory back ends: choosing a driver, and the table of methods. */
#include "catalog/sql/sql.h"

#include "base/alloc.h"
#include "base/properties.h"
#include "catalog/sql/session.h"
#include "io/settings.h"

static const struct bg_sql_driver *const DRIVERS[] = { &bg_sqlite_driver, &bg_sql_server_driver };

static bergy_status find_driver(const char *uri, const struct bg_sql_driver **out, bergy_error *err)
{
    if (uri[0] == '\0') {
        return bg_fail(err, BERGY_INVALID, "it needs a uri, such as sqlite:///catalog.db");
    }
    for (size_t i = 0; i < BG_COUNT(DRIVERS); i++) {
        if (DRIVERS[i]->accepts(uri)) {
            *out = DRIVERS[i];
            return BERGY_OK;
        }
    }
    /* The rest of a URI may hold a password. */
    const char *scheme = strncmp(uri, "jdbc:", 5) == 0 ? uri + 5 : uri;
    return bg_fail(err, BERGY_UNSUPPORTED,
                   "the database '%.*s' is not supported; sqlite, postgresql, mysql, mariadb, "
                   "mssql and oracle are",
                   (int)strcspn(scheme, ":+/@;"), scheme);
}

/*
 * Refuses iceberg-go's addresses for database servers, which would pass for the path of a SQLite
 * file.
 */
static bergy_status check_dialect(const struct bg_sql_driver *driver, bergy_properties properties,
                                  bergy_error *err)
{
    const char *key = bg_setting_key(properties, "", "sql.dialect sql-dialect");
    const char *dialect = key != NULL ? bergy_properties_get(properties, key) : NULL;

    if (dialect != NULL &&
        bg_has_word("sqlite sqlite3", bg_str_c(dialect)) != (driver == &bg_sqlite_driver)) {
        return bg_fail(err, BERGY_INVALID,
                       "%s is %s, but the uri is not such a database's; write it as a URL, such as "
                       "postgresql://user@host/db",
                       key, dialect);
    }
    return BERGY_OK;
}

static bergy_status open_as(enum bg_site_kind kind, void **context, const char *name,
                            bergy_properties properties, bergy_io *io, bergy_error *err)
{
    const char *uri = kind == BG_SITE_SQL ? bg_property_text(properties, "uri", "") : "sqlite://";
    struct bg_sql_catalog *catalog = BG_NEW(struct bg_sql_catalog);
    bergy_status rc;

    if (catalog == NULL) {
        return bg_no_memory(err);
    }
    *catalog = (struct bg_sql_catalog){ .name = name, .io = io, .may_create_tables = true };
    BG_TRY(bg_property_bool(properties, "init_catalog_tables", &catalog->may_create_tables, err));
    BG_TRY(bg_property_bool(properties, "init-catalog-tables", &catalog->may_create_tables, err));
    BG_TRY(
        bg_property_bool(properties, "jdbc.init-catalog-tables", &catalog->may_create_tables, err));
    const char *version =
        bg_setting(properties, "", "jdbc.schema-version schema_version schema-version");
    catalog->may_add_type = version != NULL && bg_str_is_fold(bg_str_c(version), "V1");
    if (version != NULL && !catalog->may_add_type && !bg_str_is_fold(bg_str_c(version), "V0")) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "the schema version is '%.100s', but must be V0 or V1",
                       version));
    }
    BG_TRY(find_driver(uri, &catalog->driver, err));
    BG_TRY(check_dialect(catalog->driver, properties, err));
    BG_TRY(bg_site_describe(kind, name, properties, &catalog->arena, &catalog->site, err));
    BG_TRY(catalog->driver->open(uri, properties, &catalog->database, err));
    *context = catalog;
    return BERGY_OK;
done:
    bg_arena_dispose(&catalog->arena);
    bg_free(catalog);
    return rc;
}

static bergy_status open_sql(void **context, const char *name, bergy_properties properties,
                             bergy_io *io, bergy_error *err)
{
    return open_as(BG_SITE_SQL, context, name, properties, io, err);
}

static bergy_status open_memory(void **context, const char *name, bergy_properties properties,
                                bergy_io *io, bergy_error *err)
{
    return open_as(BG_SITE_MEMORY, context, name, properties, io, err);
}

static void destroy(void *context)
{
    struct bg_sql_catalog *catalog = context;
    catalog->driver->destroy(catalog->database);
    bg_arena_dispose(&catalog->arena);
    bg_free(catalog);
}

void bg_sql_set_busy(void *catalog, bool is_busy)
{
    const struct bg_sql_catalog *sql = catalog;

    if (sql->driver->set_busy != NULL) {
        sql->driver->set_busy(sql->database, is_busy);
    }
}

#define SQL_METHODS                                                                                \
    .struct_size = sizeof(bergy_catalog_backend), .destroy = destroy,                              \
    .create_namespace = bg_sql_create_namespace, .load_namespace = bg_sql_load_namespace,          \
    .update_namespace = bg_sql_update_namespace, .drop_namespace = bg_sql_drop_namespace,          \
    .list_namespaces = bg_sql_list_namespaces, .list_tables = bg_sql_list_tables,                  \
    .load_table = bg_sql_load_table, .swap_table = bg_sql_swap_table,                              \
    .rename_table = bg_sql_rename_table, .drop_table = bg_sql_drop_table,                          \
    .list_views = bg_sql_list_views, .load_view = bg_sql_load_view, .swap_view = bg_sql_swap_view, \
    .swap_tables = bg_sql_swap_tables, .rename_view = bg_sql_rename_view,                          \
    .drop_view = bg_sql_drop_view

const bergy_catalog_backend bg_sql_backend = {
    SQL_METHODS,
    .types = "sql jdbc",
    .schemes = "sqlite file jdbc postgres postgresql mysql mariadb mssql sqlserver oracle",
    .open = open_sql,
};

const bergy_catalog_backend bg_memory_backend = {
    SQL_METHODS,
    .types = "memory in-memory",
    .schemes = "memory",
    .open = open_memory,
};
