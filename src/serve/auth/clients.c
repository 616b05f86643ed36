/* Reading the stored clients, and the public calls that make and revoke them. */
#include "serve/auth/clients.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/arguments.h"
#include "base/clock.h"
#include "base/properties.h"
#include "catalog/catalog.h"
#include "serve/auth/secret.h"

#define PREFIX "bergy.client."
#define MAX_NAME_LEN 64
#define MAX_RIGHTS 1000
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.@"

static const bergy_identifier STORE = { (const char *const[]){ BG_LAKE_NAMESPACE }, 1 };

const char *bg_right_name(bergy_right right)
{
    static const char *const names[] = { "no", "read", "write", "admin" };
    return names[right];
}

static int by_key(const void *left, const void *right)
{
    return strcmp(((const bergy_property *)left)->key, ((const bergy_property *)right)->key);
}

/* Gives the clients' properties in the order of their keys, less the prefix. */
static bergy_status read_stored(bergy_catalog *catalog, struct bg_arena *arena,
                                bergy_properties *out, bergy_error *err)
{
    bergy_properties *all = NULL;
    bergy_status rc =
        bergy_catalog_namespace_properties(bg_catalog_inner(catalog), STORE, &all, err);

    *out = (bergy_properties){ 0 };
    if (bg_is_missing(rc)) {
        return BERGY_OK;
    }
    BG_TRY(rc);
    BG_TRY(bg_properties_merge(*all, (bergy_properties){ 0 }, arena, out, err));
    BG_TRY(bg_properties_under(*out, PREFIX, arena, out, err));
    if (out->count > 1) {
        qsort((void *)out->items, out->count, sizeof *out->items, by_key);
    }
done:
    bergy_free(all);
    return rc;
}

static bergy_status fail_damaged(const char *key, bergy_error *err)
{
    return bg_fail(err, BERGY_CORRUPT, "the stored client '%.*s' is damaged: revoke it",
                   (int)strcspn(key, "/"), key);
}

static bergy_status read_right(bergy_property stored, struct bg_arena *arena,
                               bergy_client_right *out, bergy_error *err)
{
    struct bg_str word = bg_str_of(stored.value, strcspn(stored.value, " "));
    bergy_identifier *space = NULL;
    bergy_status rc;

    for (bergy_right right = BERGY_RIGHT_READ; right <= BERGY_RIGHT_ADMIN; right++) {
        out->right = bg_str_is(word, bg_right_name(right)) ? right : out->right;
    }
    if (out->right == 0) {
        return fail_damaged(stored.key, err);
    }
    const char *rest = stored.value + word.len;
    BG_TRY(bergy_identifier_parse(rest + (rest[0] == ' '), &space, err));
    BG_TRY(bg_identifier_copy(*space, arena, &out->space, err));
done:
    bergy_free(space);
    return rc;
}

/* The run of sorted properties whose keys start with `prefix`. */
static bergy_properties starting_with(bergy_properties sorted, const char *prefix)
{
    size_t start = 0;

    for (size_t end = sorted.count; start < end;) {
        size_t middle = start + (end - start) / 2;
        if (strcmp(sorted.items[middle].key, prefix) < 0) {
            start = middle + 1;
        } else {
            end = middle;
        }
    }
    size_t end = start;
    while (end < sorted.count && strncmp(sorted.items[end].key, prefix, strlen(prefix)) == 0) {
        end++;
    }
    return (bergy_properties){ end > start ? sorted.items + start : NULL, end - start };
}

static bergy_status read_client(bergy_properties stored, bergy_property head,
                                struct bg_arena *arena, struct bg_client *out, bergy_error *err)
{
    const size_t len = sizeof(struct bg_digest) - 1;
    bergy_status rc = BERGY_OK;

    if (strlen(head.value) <= 2 * len + 2 || head.value[len] != ' ') {
        return fail_damaged(head.key, err);
    }
    out->hash = bg_arena_copy(arena, head.value, len);
    out->salt = bg_arena_copy(arena, head.value + len + 1, len);
    const char *prefix = bg_arena_printf(arena, "%s/%.8s/", head.key, head.value + len + 1);
    BG_TRY(bg_allocated(out->hash != NULL && out->salt != NULL ? prefix : NULL, err));
    bergy_properties own = starting_with(stored, prefix);
    bergy_client_right *rights = BG_ARENA_ARRAY(arena, bergy_client_right, own.count);
    BG_TRY(bg_allocated(rights, err));
    for (size_t i = 0; own.items != NULL && i < own.count; i++) {
        BG_TRY(read_right(own.items[i], arena, &rights[i], err));
    }
    out->shown = (bergy_client){ sizeof(bergy_client), head.key,
                                 strtoll(head.value + 2 * len + 2, NULL, 10), rights, own.count };
done:
    return rc;
}

static void destroy(struct bg_ref *ref)
{
    struct bg_clients *clients = (struct bg_clients *)ref;

    bg_keyset_dispose(&clients->hashes);
    bg_arena_dispose(&clients->arena);
    bg_free(clients);
}

bergy_status bg_clients_read(bergy_catalog *catalog, struct bg_clients **out, bergy_error *err)
{
    struct bg_clients *clients = BG_NEW(struct bg_clients);
    bergy_properties stored;
    bergy_status rc;

    *out = NULL;
    if (clients == NULL) {
        return bg_no_memory(err);
    }
    bg_ref_init(&clients->ref, destroy);
    BG_TRY(read_stored(catalog, &clients->arena, &stored, err));
    clients->items = BG_ARENA_ARRAY(&clients->arena, struct bg_client, stored.count);
    BG_TRY(bg_allocated(clients->items, err));
    for (size_t i = 0; i < stored.count; i++) {
        if (strchr(stored.items[i].key, '/') == NULL) {
            struct bg_client *client = &clients->items[clients->count++];
            BG_TRY(read_client(stored, stored.items[i], &clients->arena, client, err));
            BG_TRY(bg_keyset_add(&clients->hashes, bg_str_c(client->hash), NULL, err));
            BG_TRY(clients->hashes.count == clients->count
                       ? BERGY_OK
                       : fail_damaged(stored.items[i].key, err));
        }
    }
    *out = (struct bg_clients *)bg_ref_retain(&clients->ref);
done:
    bg_ref_release(&clients->ref);
    return rc;
}

const struct bg_client *bg_clients_find(const struct bg_clients *clients, const char *hash)
{
    size_t index = bg_keyset_find(&clients->hashes, bg_str_c(hash));
    return index != BG_KEY_ABSENT ? &clients->items[index] : NULL;
}

bergy_status bergy_catalog_list_clients(bergy_catalog *catalog, bergy_client_visitor visit,
                                        void *context, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_ARG(visit));
    struct bg_clients *clients = NULL;
    bergy_error cause = { 0 };
    bergy_status rc;

    BG_TRY(bg_clients_read(catalog, &clients, err));
    for (size_t i = 0; i < clients->count; i++) {
        cause.status = visit(context, &clients->items[i].shown, &cause);
        BG_TRY(cause.status == BERGY_OK ? BERGY_OK : bg_error_copy(err, &cause));
    }
done:
    bg_ref_release((struct bg_ref *)clients);
    return rc;
}

static bergy_status check_client(const char *name, const bergy_client_right *rights, size_t count,
                                 bergy_error *err)
{
    size_t len = strlen(name);
    bergy_status rc = BERGY_OK;

    if (len == 0 || len > MAX_NAME_LEN || strspn(name, NAME_CHARACTERS) != len) {
        return bg_fail(err, BERGY_INVALID,
                       "a client's name has 1 to %d letters, digits, or any of -_.@", MAX_NAME_LEN);
    }
    if (count == 0 || count > MAX_RIGHTS) {
        return bg_fail(err, BERGY_INVALID, "a client needs 1 to %d rights", MAX_RIGHTS);
    }
    for (size_t i = 0; i < count; i++) {
        BG_TRY(BG_CHECK(BG_NAME(rights[i].space)));
        BG_TRY(bg_identifier_check(rights[i].space, 0, err));
        if (rights[i].right < BERGY_RIGHT_READ || rights[i].right > BERGY_RIGHT_ADMIN) {
            return bg_fail(err, BERGY_INVALID, "a right is to read, to write or to administer");
        }
    }
done:
    return rc;
}

static bergy_status describe(const char *name, const char *secret, const bergy_client_right *rights,
                             size_t count, struct bg_arena *arena, bergy_properties *out,
                             bergy_error *err)
{
    bergy_property *items = BG_ARENA_ARRAY(arena, bergy_property, count + 1);
    struct bg_presented presented;
    struct bg_digest salt;
    bergy_status rc;

    BG_TRY(bg_allocated(items, err));
    BG_TRY(bg_secret_read(secret, &presented, err));
    BG_TRY(bg_digest_random(&salt, err));
    for (size_t i = 0; i < count; i++) {
        struct bg_buf text = { 0 };
        bg_buf_printf(&text, "%s%s", bg_right_name((bergy_right)rights[i].right),
                      rights[i].space.count > 0 ? " " : "");
        bg_identifier_format(&text, rights[i].space);
        items[i].key = bg_arena_printf(arena, PREFIX "%s/%.8s/%03zu", name, salt.text, i);
        items[i].value = bg_arena_take(arena, &text);
    }
    items[count].key = bg_arena_printf(arena, PREFIX "%s", name);
    items[count].value =
        bg_arena_printf(arena, "%s %s %" PRId64, presented.hash.text, salt.text, bg_now_ms());
    for (size_t i = 0; i <= count; i++) {
        BG_TRY(bg_allocated(items[i].key != NULL ? items[i].value : NULL, err));
    }
    *out = (bergy_properties){ items, count + 1 };
done:
    return rc;
}

/* The namespace is made with no client in it, since removing a last property may drop it. */
static bergy_status store(bergy_catalog *catalog, bergy_properties properties, bergy_error *err)
{
    bergy_catalog *inner = bg_catalog_inner(catalog);
    bergy_status rc = bergy_catalog_create_namespace(inner, STORE, (bergy_properties){ 0 }, err);

    if (rc == BERGY_OK || rc == BERGY_EXISTS) {
        rc = bergy_catalog_update_namespace(inner, STORE, properties, NULL, 0, err);
    }
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot store the client in the properties of a namespace");
    }
    return rc;
}

/* Some databases ignore the case of keys, so two names must differ by more. */
static bergy_status check_free(bergy_properties stored, const char *name, bergy_error *err)
{
    for (size_t i = 0; i < stored.count; i++) {
        if (bg_str_is_fold(bg_str_c(name), stored.items[i].key)) {
            return bg_fail(err, BERGY_EXISTS, "the client '%s' already exists",
                           stored.items[i].key);
        }
    }
    return BERGY_OK;
}

bergy_status bergy_catalog_add_client(bergy_catalog *catalog, const char *name,
                                      const bergy_client_right *rights, size_t right_count,
                                      char **secret, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_ARG(name), BG_ARRAY(rights, right_count), BG_OUT(secret));
    struct bg_arena arena = { 0 };
    struct bg_buf text = { 0 };
    bergy_properties properties;
    char *made = NULL;
    bergy_status rc;

    *secret = NULL;
    BG_TRY(check_client(name, rights, right_count, err));
    BG_TRY(read_stored(catalog, &arena, &properties, err));
    BG_TRY(check_free(properties, name, err));
    BG_TRY(bg_secret_new(&text, err));
    BG_TRY(bg_buf_finish_text(&text, &made, err));
    BG_TRY(describe(name, made, rights, right_count, &arena, &properties, err));
    BG_TRY(store(catalog, properties, err));
    bg_sleep_ms(BG_CLIENTS_FRESH_MS);
    *secret = made;
    made = NULL;
done:
    bergy_free(made);
    bg_buf_dispose(&text);
    bg_arena_dispose(&arena);
    return rc;
}

bergy_status bergy_catalog_revoke_client(bergy_catalog *catalog, const char *name, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_ARG(name));
    struct bg_arena arena = { 0 };
    bergy_properties stored;
    size_t count = 0;
    bergy_status rc;

    BG_TRY(read_stored(catalog, &arena, &stored, err));
    const char **keys = BG_ARENA_ARRAY(&arena, const char *, stored.count);
    BG_TRY(bg_allocated((const void *)keys, err));
    for (size_t i = 0; i < stored.count; i++) {
        const char *key = stored.items[i].key;
        if (bg_str_is(bg_str_of(key, strcspn(key, "/")), name)) {
            keys[count] = bg_arena_printf(&arena, PREFIX "%s", key);
            BG_TRY(bg_allocated(keys[count++], err));
        }
    }
    if (count == 0) {
        BG_TRY(bg_fail(err, BERGY_NOT_FOUND, "there is no client '%s'", name));
    }
    BG_TRY(bergy_catalog_update_namespace(bg_catalog_inner(catalog), STORE, (bergy_properties){ 0 },
                                          keys, count, err));
    bg_sleep_ms(BG_CLIENTS_FRESH_MS);
done:
    bg_arena_dispose(&arena);
    return rc;
}
