/*
 * Passing a table's grant on to workers. The text is a LoadTableResult without its metadata, and
 * with the settings by which a worker reaches the catalog. Every key in it is on a list here, so a
 * setting that this file does not know is never sent.
 */
#include "base/arguments.h"
#include "base/properties.h"
#include "bergy/task.h"
#include "catalog/rest/access.h"
#include "catalog/site.h"
#include "io/cloud/bucket.h"
#include "io/http/url.h"
#include "io/io.h"
#include "io/settings.h"
#include "metadata/portable.h"

/* In these lists a dot at the end stands for any ending. */
#define STORAGE_KEYS "s3. client. gcs. adls."
#define CONNECTION_KEYS                                                                            \
    "ssl.cabundle ssl.verify ssl.client.cert ssl.client.key rest.ssl.cabundle rest.ssl.verify "    \
    "rest.tls.skip-verify rest.connect-timeout rest.request-timeout rest.retry. "                  \
    "rest.client.max-retries "                                                                     \
    "rest.max-retries rest.client.connection-timeout-ms rest.client.socket-timeout-ms "            \
    "header.X-Iceberg-Access-Delegation header.Polaris-Realm header.X-Project-Id "                 \
    "header.X-Goog-User-Project"
#define SIGV4_KEYS "rest.signing-name rest.sigv4-service"
#define LOGIN_KEYS                                                                                 \
    "token credential scope audience resource oauth2-server-uri auth. rest. header. http-client."
#define SIGV4_LOGIN_KEYS "client. aws-profile bergy.sts.endpoint"

struct exporting {
    const struct bg_grant *grant;
    const struct bg_rest_access *access;
    const char *table_token; /* May be NULL. */
    bool shares_login;
    struct bg_arena arena;
    struct bg_buf text;
};

static bool is_listed(const char *keys, const char *key)
{
    bool found = bg_has_word(keys, bg_str_c(key));

    for (const char *dot = strchr(key, '.'); dot != NULL; dot = strchr(dot + 1, '.')) {
        found |= bg_has_word(keys, bg_str_of(key, (size_t)(dot + 1 - key)));
    }
    return found;
}

/* Adds those of the properties whose keys are listed to `*chosen`. */
static bergy_status choose(struct exporting *self, bergy_properties properties, const char *keys,
                           bergy_properties *chosen, bergy_error *err)
{
    bergy_property *items = BG_ARENA_ARRAY(&self->arena, bergy_property, properties.count);
    size_t count = 0;

    if (items == NULL) {
        return bg_no_memory(err);
    }
    for (size_t i = 0; i < properties.count; i++) {
        items[count] = properties.items[i];
        count += is_listed(keys, properties.items[i].key);
    }
    return bg_properties_merge(*chosen, (bergy_properties){ items, count }, &self->arena, chosen,
                               err);
}

/* Accepts a NULL value, which sets nothing. */
static bergy_status set(struct exporting *self, const char *key, const char *value,
                        bergy_properties *chosen, bergy_error *err)
{
    return bg_properties_merge(*chosen,
                               (bergy_properties){ &(bergy_property){ key, value }, value != NULL },
                               &self->arena, chosen, err);
}

/* A URL may have a user and a password before its host. */
static bergy_status set_url(struct exporting *self, const char *key, const char *url,
                            bergy_properties *chosen, bergy_error *err)
{
    struct bg_url parts = bg_url_split(url);

    if (!self->shares_login && parts.scheme.len > 0 && parts.host.len > 0) {
        url = bg_arena_printf(&self->arena, "%.*s://%s", (int)parts.scheme.len,
                              (const char *)parts.scheme.data, (const char *)parts.host.data);
    }
    return url != NULL ? set(self, key, url, chosen, err) : bg_no_memory(err);
}

/* With whole addresses, a worker needs neither the table's name nor the server's routes. */
static bergy_status set_address(struct exporting *self, const char *key,
                                void (*aim)(struct bg_rest_call *, const struct bg_rest_access *),
                                bergy_properties *chosen, bergy_error *err)
{
    struct bg_rest_call call = { .rest = self->access->rest };
    bergy_status rc;

    aim(&call, self->access);
    const char *url = bg_buf_text(&call.url);
    BG_TRY(bg_buf_status(&call.url, err));
    BG_TRY(set_url(self, key, url, chosen, err));
done:
    return bg_rest_end(&call, rc, err);
}

static bergy_status put_config(struct exporting *self, bergy_error *err)
{
    const struct bg_grant *grant = self->grant;
    bergy_properties config = { 0 };
    bergy_status rc;

    BG_TRY(choose(self, grant->config, STORAGE_KEYS, &config, err));
    BG_TRY(set(self, "token", self->table_token, &config, err));
    BG_TRY(set(self, "s3.remote-signing-enabled", grant->sign != NULL ? "true" : "false", &config,
               err));
    if (grant->sign != NULL) {
        BG_TRY(set_address(self, "signer.endpoint", bg_rest_aim_at_signer, &config, err));
    }
    if (grant->refresh != NULL) {
        BG_TRY(set_address(self, "client.refresh-credentials-endpoint", bg_rest_aim_at_renewal,
                           &config, err));
    }
    bg_json_put_properties(&self->text, "config", config);
    if (self->access->signing != NULL) {
        bg_json_put(&self->text, "remote-signing-config", self->access->signing);
    }
done:
    return rc;
}

/*
 * The table may have been loaded long ago, so the workers get new credentials. They get the first
 * ones where there are no others, as on a server that renews none for a staged table.
 */
static bergy_status find_vended(struct exporting *self, struct bg_vended_list *out,
                                bergy_error *err)
{
    const struct bg_grant *grant = self->grant;
    struct bg_vended_list fresh = { 0 };
    bergy_status rc = grant->refresh != NULL
                          ? grant->refresh(grant->context, &self->arena, &fresh, err)
                          : BERGY_OK;

    *out = grant->vended;
    for (size_t i = 0; rc == BERGY_OK && i < fresh.count; i++) {
        *out = fresh.items[i].config.count > 0 ? fresh : *out;
    }
    return rc == BERGY_NO_MEMORY ? rc : BERGY_OK;
}

static bergy_status put_vended(struct exporting *self, bergy_error *err)
{
    struct bg_vended_list list;
    bergy_status rc;

    BG_TRY(find_vended(self, &list, err));
    bg_json_begin_array(&self->text, "storage-credentials");
    for (size_t i = 0; i < list.count; i++) {
        const struct bg_vended *vended = &list.items[i];
        const struct bg_vended *first = bg_vended_for(self->grant->vended, vended->prefix);
        bergy_properties config = { 0 };
        if (vended->config.count == 0) {
            continue;
        }
        /* A renewal need not repeat settings such as the region. */
        BG_TRY(first != NULL ? choose(self, first->config, STORAGE_KEYS, &config, err) : BERGY_OK);
        BG_TRY(choose(self, vended->config, STORAGE_KEYS, &config, err));
        bg_json_begin_object(&self->text, NULL);
        bg_json_put_text(&self->text, "prefix", vended->prefix);
        bg_json_put_properties(&self->text, "config", config);
        bg_json_end_object(&self->text);
    }
    bg_json_end_array(&self->text);
done:
    return rc;
}

/*
 * Leaves `*out` NULL unless the server gives a token that expires. A `token` in the settings may
 * last for ever, so it is exchanged for another, but only where workers can do nothing without one.
 */
static bergy_status find_token(struct exporting *self, const char **out, bergy_error *err)
{
    const struct bg_rest_auth *auth = &self->access->rest->auth;
    bool is_our_server = bg_setting(auth->properties, "", BG_RECORD_KEEPER) != NULL;
    bool is_needed = self->grant->sign != NULL;
    struct bg_credentials fetched = { 0 };
    bergy_status rc = BERGY_OK;

    if (auth->credential != NULL || (auth->token != NULL && is_needed)) {
        rc = bg_rest_auth_new_token(auth, is_our_server, &self->arena, &fetched, err);
    }
    if (rc == BERGY_OK && fetched.expires_ms > 0 &&
        (auth->token == NULL || strcmp(auth->token, fetched.token) != 0)) {
        *out = fetched.token;
        return BERGY_OK;
    }
    if (rc == BERGY_NO_MEMORY || (rc != BERGY_OK && auth->credential != NULL)) {
        return rc;
    }
    if (is_needed && (auth->credential != NULL || auth->token != NULL || auth->basic != NULL)) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "the catalog signs each request, and gives no token that expires: to send "
                       "workers its login, set " BG_SHARE_LOGIN "=true in it");
    }
    return BERGY_OK;
}

/* With SigV4, a worker signs as itself. */
static bergy_status choose_stand_in(struct exporting *self, bergy_properties *chosen,
                                    bergy_error *err)
{
    const struct bg_rest *rest = self->access->rest;
    const char *token = NULL;
    bergy_status rc;

    BG_TRY(self->table_token == NULL ? find_token(self, &token, err) : BERGY_OK);
    BG_TRY(set(self, "token", token, chosen, err));
    if (rest->auth.region != NULL) {
        BG_TRY(choose(self, rest->properties, SIGV4_KEYS, chosen, err));
        BG_TRY(set(self, "rest.sigv4-enabled", "true", chosen, err));
        BG_TRY(set(self, "rest.signing-region", rest->auth.region, chosen, err));
    }
done:
    return rc;
}

static bergy_status put_catalog(struct exporting *self, bergy_error *err)
{
    const struct bg_rest *rest = self->access->rest;
    bergy_properties chosen = { 0 };
    bergy_status rc;

    BG_TRY(set_url(self, "uri", rest->uri, &chosen, err));
    BG_TRY(choose(self, rest->properties, CONNECTION_KEYS, &chosen, err));
    if (!self->shares_login) {
        BG_TRY(choose_stand_in(self, &chosen, err));
    } else {
        BG_TRY(choose(self, rest->properties, LOGIN_KEYS, &chosen, err));
        BG_TRY(choose(self, rest->properties, rest->auth.region != NULL ? SIGV4_LOGIN_KEYS : "",
                      &chosen, err));
    }
    bg_json_put_properties(&self->text, "catalog", chosen);
    bg_json_put_bool(&self->text, "has-login", self->shares_login);
done:
    return rc;
}

bergy_status bergy_io_export_grant(const bergy_io *io, char **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(io), BG_OUT(out));
    struct exporting self = { .grant = bg_io_grant(io) };
    bergy_status rc;

    *out = NULL;
    self.access = bg_rest_access_of(self.grant);
    if (self.access == NULL) {
        return BERGY_OK;
    }
    const struct bg_rest *rest = self.access->rest;
    self.table_token = bg_rest_table_token(rest, self.grant->config);
    BG_TRY(bg_setting_bool(rest->properties, "", BG_SHARE_LOGIN, &self.shares_login, err));
    bg_export_begin(&self.text, "grant");
    BG_TRY(put_catalog(&self, err));
    BG_TRY(put_config(&self, err));
    BG_TRY(put_vended(&self, err));
    bg_json_end_object(&self.text);
    BG_TRY(bg_buf_finish_text(&self.text, out, err));
done:
    bg_buf_dispose(&self.text);
    bg_arena_dispose(&self.arena);
    return rc;
}

bergy_status bergy_io_import_grant(const char *text, bergy_io *base, bergy_io **out,
                                   bergy_error *err)
{
    BG_REQUIRE(BG_ARG(text), BG_OUT(out));
    struct bg_arena arena = { 0 };
    const struct bg_json *json = NULL;
    bergy_properties catalog = { 0 };
    struct bg_rest *rest = NULL;
    bergy_io *storage = NULL;
    bool has_login = false;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_io_or_default(base, &storage, err));
    BG_TRY(bg_export_parse(text, "grant", &arena, &json, err));
    BG_TRY(bg_json_get_properties(json, "catalog", &arena, &catalog, err));
    BG_TRY(bg_json_get_bool(json, "has-login", BG_REQUIRED, &has_login, err));
    BG_TRY(bg_rest_new(catalog, &rest, err));
    rest->lacks_login = !has_login;
    BG_TRY(bg_rest_access(rest, storage, (bergy_identifier){ 0 }, NULL, json, out, err));
done:
    bg_ref_release((struct bg_ref *)rest);
    bergy_io_release(storage);
    bg_arena_dispose(&arena);
    return rc;
}
