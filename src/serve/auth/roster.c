/* Keeping the clients fresh, and judging a caller's rights. */
#include "serve/auth/roster.h"

#include "base/clock.h"

void bg_roster_init(struct bg_roster *roster)
{
    pthread_mutex_init(&roster->lock, NULL);
}

void bg_roster_dispose(struct bg_roster *roster)
{
    bg_ref_release((struct bg_ref *)roster->clients);
    pthread_mutex_destroy(&roster->lock);
}

bergy_status bg_roster_get(struct bg_roster *roster, bergy_catalog *catalog,
                           struct bg_clients **out, bergy_error *err)
{
    int64_t asked_us = bg_steady_us();
    bergy_status rc = BERGY_OK;

    *out = NULL;
    pthread_mutex_lock(&roster->lock);
    if (roster->clients == NULL ||
        asked_us - roster->read_us >= (int64_t)BG_CLIENTS_FRESH_MS * 1000) {
        bg_ref_release((struct bg_ref *)roster->clients);
        roster->read_us = bg_steady_us();
        BG_TRY(bg_clients_read(catalog, &roster->clients, err));
        if (roster->clients->count > 0) {
            roster->authenticates = true;
        }
    }
    *out = (struct bg_clients *)bg_ref_retain(&roster->clients->ref);
done:
    pthread_mutex_unlock(&roster->lock);
    return rc;
}

void bg_caller_dispose(struct bg_caller *caller)
{
    bg_ref_release((struct bg_ref *)caller->clients);
    *caller = (struct bg_caller){ 0 };
}

const char *bg_caller_name(const struct bg_caller *caller)
{
    return caller->client != NULL ? caller->client->shown.name : "";
}

static bool is_within(const struct bg_caller *caller, bergy_identifier name, bergy_identifier space)
{
    bool is_same = space.count <= name.count;

    for (size_t i = 0; is_same && i < space.count; i++) {
        is_same = caller->ignores_case ? bg_str_is_fold(bg_str_c(name.parts[i]), space.parts[i])
                                       : strcmp(name.parts[i], space.parts[i]) == 0;
    }
    return is_same;
}

bool bg_caller_may(const struct bg_caller *caller, bergy_right right, bergy_identifier space)
{
    const bergy_client *client = caller->client != NULL ? &caller->client->shown : NULL;
    bool may = caller->is_trusted;

    for (size_t i = 0; !may && client != NULL && i < client->right_count; i++) {
        may = client->rights[i].right >= right && is_within(caller, space, client->rights[i].space);
    }
    return may;
}

bool bg_caller_sees(const struct bg_caller *caller, bergy_identifier space)
{
    const bergy_client *client = caller->client != NULL ? &caller->client->shown : NULL;
    bool sees = bg_caller_may(caller, BERGY_RIGHT_READ, space);

    for (size_t i = 0; !sees && client != NULL && i < client->right_count; i++) {
        sees = is_within(caller, client->rights[i].space, space);
    }
    return sees;
}
