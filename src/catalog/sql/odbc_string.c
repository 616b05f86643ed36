/* Writing ODBC connection strings. */
#include "catalog/sql/odbc_string.h"

static const struct {
    const char *word, *package;
} DRIVERS[] = {
    [BG_SQL_POSTGRESQL] = { "PostgreSQL", "the package odbc-postgresql" },
    [BG_SQL_MYSQL] = { "MariaDB", "the package odbc-mariadb" },
    [BG_SQL_MSSQL] = { "SQL Server", "Microsoft's package msodbcsql18" },
    [BG_SQL_ORACLE] = { "Oracle", "Oracle's Instant Client and its ODBC package" },
};

/* What Microsoft's JDBC and ODBC drivers both know, the first as true or false. */
#define MSSQL_OPTIONS                                                                              \
    "encrypt trustServerCertificate hostNameInCertificate serverCertificate authentication "       \
    "applicationIntent multiSubnetFailover"

const char *bg_odbc_driver_word(enum bg_sql_product product)
{
    return DRIVERS[product].word;
}

/* Braces only where they are needed, since some drivers take them as part of the value. */
static void add(struct bg_buf *out, const char *key, const char *value)
{
    struct bg_str text = bg_str_c(value);
    bool braced = strpbrk(value, ";{}") != NULL || bg_str_trim(text).len != text.len;

    if (text.len == 0) {
        return;
    }
    bg_buf_printf(out, "%s=%s", key, braced ? "{" : "");
    for (; *value != '\0'; value++) {
        bg_buf_append_repeated(out, (uint8_t)*value, *value == '}' ? 2 : 1);
    }
    bg_buf_append_text(out, braced ? "};" : ";");
}

/* The database in a URI is a SID. A host on its own is anything that Oracle Net can resolve. */
static void format_oracle(struct bg_buf *out, const struct bg_sql_address *address)
{
    const char *service = bg_sql_option(address, "service_name");

    if (service == NULL && address->database[0] == '\0' && address->port[0] == '\0') {
        bg_buf_append_text(out, address->host);
        return;
    }
    bg_buf_printf(
        out, "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=%s)(PORT=%s))(CONNECT_DATA=(%s=%s)))",
        address->host, address->port[0] != '\0' ? address->port : "1521",
        service != NULL ? "SERVICE_NAME" : "SID", service != NULL ? service : address->database);
}

static void add_server(struct bg_buf *out, const struct bg_sql_address *address)
{
    const char *instance = bg_sql_option(address, "instanceName");
    struct bg_buf server = { 0 };

    if (address->product == BG_SQL_ORACLE) {
        format_oracle(&server, address);
        add(out, "DBQ", bg_buf_text(&server));
    } else if (address->product == BG_SQL_MSSQL) {
        bg_buf_printf(&server, "%s%s%s%s%s", address->host, instance != NULL ? "\\" : "",
                      instance != NULL ? instance : "", address->port[0] != '\0' ? "," : "",
                      address->port);
        add(out, "Server", bg_buf_text(&server));
        add(out, "Database", address->database);
    } else {
        add(out, "Server", address->host);
        add(out, "Port", address->port);
        add(out, "Database", address->database);
    }
    bg_buf_dispose_into(&server, out);
}

static bergy_status add_option(struct bg_buf *out, const struct bg_sql_address *address,
                               bergy_property option, bergy_error *err)
{
    if (bg_sql_is_one_of(option.key, "driver dsn service_name instanceName")) {
        return BERGY_OK;
    }
    if (address->product == BG_SQL_MSSQL && bg_sql_is_one_of(option.key, "integratedSecurity")) {
        add(out, "Trusted_Connection", bg_sql_is_one_of(option.value, "true") ? "yes" : "no");
    } else if (address->product == BG_SQL_MSSQL && bg_sql_is_one_of(option.key, MSSQL_OPTIONS)) {
        const char *value = bg_sql_is_one_of(option.value, "true") ? "yes" : option.value;
        add(out, option.key, bg_sql_is_one_of(value, "false") ? "no" : value);
    } else if (address->is_jdbc) {
        return bg_sql_skip_option(option, err);
    } else if (strpbrk(option.key, ";={}") != NULL) {
        return bg_fail(err, BERGY_INVALID, "the name of a connection option is malformed");
    } else {
        add(out, option.key, option.value);
    }
    return BERGY_OK;
}

/* As in SQLAlchemy, a host with no port, database or driver is the name of a data source. */
static const char *data_source(const struct bg_sql_address *address)
{
    bool is_bare = !address->is_jdbc && address->product != BG_SQL_ORACLE &&
                   address->host[0] != '\0' && address->port[0] == '\0' &&
                   address->database[0] == '\0' && bg_sql_option(address, "driver") == NULL;
    const char *named = bg_sql_option(address, "dsn");

    return named == NULL && is_bare ? address->host : named;
}

bergy_status bg_odbc_string(const struct bg_sql_address *address, const char *installed,
                            struct bg_buf *out, bergy_error *err)
{
    const char *whole = bg_sql_option(address, "odbc_connect");
    const char *driver = bg_sql_option(address, "driver");
    const char *source = data_source(address);
    bergy_status rc = BERGY_OK;

    if (whole != NULL) {
        bg_buf_printf(out, "%s%s", whole,
                      bg_str_ends_with(bg_str_c(whole), bg_str_c(";")) ? "" : ";");
    } else if (source != NULL) {
        add(out, "DSN", source);
    } else if (driver != NULL || installed[0] != '\0') {
        add(out, "Driver", driver != NULL ? driver : installed);
        add_server(out, address);
    } else {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "odbcinst.ini lists no driver for it: install %s, or name one with "
                       "driver= in the uri",
                       DRIVERS[address->product].package);
    }
    add(out, "UID", address->user);
    add(out, "PWD", address->password);
    for (size_t i = 0; whole == NULL && i < address->options.count; i++) {
        BG_TRY(add_option(out, address, address->options.items[i], err));
    }
    BG_TRY(bg_buf_status(out, err));
done:
    return rc;
}
