/*
 * Opening a federated table's catalog. Its settings come either all from the definition or all from
 * the reader's configuration. They are never mixed, since whoever wrote the definition could then
 * send the reader's secrets anywhere.
 */
#include "lake/remote.h"

#include "base/properties.h"
#include "catalog/catalog.h"
#include "catalog/confine.h"
#include "io/location.h"

#define CONFIGURED "catalog"
#define NAME "name"

static bool has_any(const char *text, const char *const *words, size_t count)
{
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= strcasestr(text, words[i]) != NULL;
    }
    return found;
}

static bool is_secret_key(const char *key)
{
    static const char *const words[] = { "secret", "password", "passwd",        "pwd",
                                         "token",  "key",      "credential",    "connection-string",
                                         "sas",    "cookie",   "authorization", "passphrase" };
    return has_any(key, words, BG_COUNT(words));
}

/* Any header may carry a secret, and so may a URI, before its host or among its parameters. */
static bool is_secret(bergy_property property)
{
    static const char *const parameters[] = { "password=", "passwd=", "pwd=",       "token=",
                                              "secret=",   "key=",    "signature=", "sig=" };
    static const char *const headers[] = { "header.", "headers." };
    const char *at = strrchr(property.value, '@');
    const char *authority = strstr(property.value, "://");
    const char *colon = strchr(authority != NULL ? authority + 3 : property.value, ':');
    bool is_path = authority != NULL && authority[3] == '/';
    bool is_plain_header = strcasestr(property.key, "X-Iceberg-Access-Delegation") != NULL;
    bool is_web = bg_str_starts_with(bg_str_c(property.value), bg_str_c("http"));

    return is_secret_key(property.key) || (is_web && at != NULL) ||
           (has_any(property.key, headers, BG_COUNT(headers)) && !is_plain_header) ||
           has_any(property.value, parameters, BG_COUNT(parameters)) ||
           (at != NULL && colon != NULL && colon < at && !is_path);
}

/* Where a relative path starts in the URI of a SQLite database; NULL if it has none. */
static const char *relative_database(const char *uri)
{
    static const char *const prefixes[] = { "sqlite:///",
                                            "jdbc:sqlite:file:", "jdbc:sqlite:", "file:" };
    const char *path = strchr(uri, ':') == NULL ? uri : NULL;
    for (size_t i = 0; path == NULL && i < BG_COUNT(prefixes); i++) {
        if (bg_str_starts_with(bg_str_c(uri), bg_str_c(prefixes[i]))) {
            path = uri + strlen(prefixes[i]);
        }
    }
    return path != NULL && strchr("/:", path[0]) == NULL ? path : NULL;
}

/* `path` is the relative end of the property's value. */
static bergy_status anchor(bergy_property *property, const char *path, struct bg_arena *arena,
                           bergy_error *err)
{
    struct bg_buf absolute = { 0 };
    bergy_status rc;

    BG_TRY(bg_location_absolute(path, &absolute, err));
    const char *location = bg_buf_text(&absolute);
    BG_TRY(bg_buf_status(&absolute, err));
    const char *local = bg_location_local_path(location);
    property->value = bg_arena_printf(arena, "%.*s%s", (int)(path - property->value),
                                      property->value, local != NULL ? local : location);
    BG_TRY(bg_allocated(property->value, err));
done:
    bg_buf_dispose(&absolute);
    return rc;
}

static bergy_status check_form(bergy_properties format, bergy_error *err)
{
    if (bergy_properties_get(format, CONFIGURED) != NULL) {
        return format.count == 1 && format.items[0].value[0] != '\0'
                   ? BERGY_OK
                   : bg_fail(err, BERGY_INVALID,
                             "the format property '" CONFIGURED "' names a configured catalog, "
                             "and goes with no other: put them in its configuration");
    }
    if (bergy_properties_get(format, "uri") == NULL &&
        bg_str_is_fold(bg_str_c(bg_property_text(format, "type", "sql")), "sql")) {
        return bg_fail(err, BERGY_INVALID,
                       "a federated table needs format properties: the remote catalog's, such as "
                       "'type' and 'uri', or '" CONFIGURED "', the name of a configured one");
    }
    return BERGY_OK;
}

bergy_status bg_remote_settle(bergy_properties given, struct bg_arena *arena, bergy_properties *out,
                              bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_properties_merge((bergy_properties){ 0 }, given, arena, out, err));
    bool is_hadoop = bg_str_is_fold(bg_str_c(bg_property_text(*out, "type", "")), "hadoop");
    for (size_t i = 0; i < out->count; i++) {
        bergy_property *property = (bergy_property *)&out->items[i];
        const char *path = NULL;
        if (is_secret(*property)) {
            return bg_fail(err, BERGY_INVALID,
                           "the format property '%s' may hold a secret, and none is ever stored: "
                           "configure the remote catalog, and give only " CONFIGURED "=NAME",
                           property->key);
        }
        if (strcmp(property->key, "uri") == 0) {
            path = relative_database(property->value);
        } else if (is_hadoop && strcmp(property->key, "warehouse") == 0) {
            path = strchr(property->value, ':') == NULL ? property->value : NULL;
        }
        BG_TRY(path != NULL ? anchor(property, path, arena, err) : BERGY_OK);
    }
    BG_TRY(check_form(*out, err));
done:
    return rc;
}

bergy_status bg_remote_open(const bergy_catalog *home, bergy_properties format, bergy_catalog **out,
                            bergy_error *err)
{
    bergy_catalog_options options = { .struct_size = sizeof options,
                                      .name = bergy_properties_get(format, CONFIGURED),
                                      .config_file = bg_catalog_config_file(home) };
    struct bg_fence *fence = bg_io_fence(bergy_catalog_io(home));
    bergy_catalog *remote = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(check_form(format, err));
    if (options.name == NULL) {
        options.name = bergy_properties_get(format, NAME);
        options.properties = format;
        options.ignore_configuration = true;
    }
    BG_TRY(bergy_catalog_open(&options, fence != NULL ? &remote : out, err));
    BG_TRY(fence != NULL ? bg_catalog_confine(remote, fence, out, err) : BERGY_OK);
done:
    bergy_catalog_release(remote);
    return rc;
}
