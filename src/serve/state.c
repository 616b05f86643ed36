/* Setting a server's shared state up, and the small services that it gives every request. */
#include "serve/state.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/confine.h"
#include "io/http/http.h"

/* Past this, changed tables wait for the next round over the whole catalog. */
#define MAX_CHANGED_TABLES 100000

static void init_locks(struct bg_serve *serve)
{
    for (size_t i = 0; i < BG_SERVE_TABLE_LOCKS; i++) {
        pthread_mutex_init(&serve->table_locks[i], NULL);
    }
    pthread_mutex_init(&serve->log_lock, NULL);
    pthread_mutex_init(&serve->lock, NULL);
    pthread_cond_init(&serve->heavy_ended, NULL);
    bg_roster_init(&serve->roster);
    bg_cache_init(&serve->tables, BG_SERVE_TABLE_CACHE_BYTES);
    bg_cache_init(&serve->plans, BG_SERVE_PLAN_CACHE_BYTES);
    bg_cache_init(&serve->access, BG_SERVE_ACCESS_CACHE_BYTES);
}

static bergy_status keep_options(struct bg_serve *serve, const bergy_server_options *options,
                                 bergy_error *err)
{
    bergy_server_options *kept = &serve->options;

    *kept = *options;
    kept->listen = kept->tls_certificate_file = kept->tls_key_file = NULL;
    kept->allowed_locations = NULL;
    kept->allowed_location_count = 0;
    if (options->vend_role_arn == NULL) {
        return BERGY_OK;
    }
    kept->vend_role_arn = bg_arena_strdup(&serve->arena, options->vend_role_arn);
    return bg_allocated(kept->vend_role_arn, err);
}

bergy_status bg_serve_new(bergy_catalog *catalog, const bergy_server_options *options,
                          bool is_private, struct bg_serve **out, bergy_error *err)
{
    struct bg_serve *serve = BG_NEW(struct bg_serve);
    bergy_status rc;

    *out = NULL;
    if (serve == NULL) {
        return bg_no_memory(err);
    }
    init_locks(serve);
    serve->is_private = is_private;
    serve->roster.authenticates = !is_private;
    BG_TRY(keep_options(serve, options, err));
    BG_TRY(bg_roots_new(catalog, options->allowed_locations, options->allowed_location_count,
                        &serve->roots, err));
    if (serve->roots->reserved.location != NULL) {
        serve->own_folder =
            bg_arena_printf(&serve->arena, "%s/_server", serve->roots->reserved.location);
        BG_TRY(bg_allocated(serve->own_folder, err));
    }
    BG_TRY(bg_http_new(bergy_catalog_properties(catalog), "s3", NULL, &serve->http, err));
    BG_TRY(bg_catalog_confine(catalog, &serve->roots->fence, &serve->catalog, err));
    bg_catalog_set_busy(serve->catalog, true);
    *out = serve;
    serve = NULL;
done:
    bg_serve_free(serve);
    return rc;
}

void bg_serve_free(struct bg_serve *serve)
{
    if (serve == NULL) {
        return;
    }
    bg_cache_dispose(&serve->tables);
    bg_cache_dispose(&serve->plans);
    bg_cache_dispose(&serve->access);
    bg_roster_dispose(&serve->roster);
    if (serve->catalog != NULL) {
        bg_catalog_set_busy(serve->catalog, false);
    }
    bergy_catalog_release(serve->catalog);
    bg_ref_release((struct bg_ref *)serve->roots);
    bg_http_free(serve->http);
    for (size_t i = 0; i < BG_SERVE_TABLE_LOCKS; i++) {
        pthread_mutex_destroy(&serve->table_locks[i]);
    }
    pthread_mutex_destroy(&serve->log_lock);
    pthread_mutex_destroy(&serve->lock);
    pthread_cond_destroy(&serve->heavy_ended);
    bg_keyset_dispose(&serve->changed);
    bg_arena_dispose(&serve->arena);
    bg_free(serve);
}

void bg_serve_log(struct bg_serve *serve, bergy_server_event event)
{
    if (serve->options.log != NULL) {
        pthread_mutex_lock(&serve->log_lock);
        event.struct_size = sizeof event;
        event.timestamp_ms = bg_now_ms();
        serve->options.log(serve->options.context, &event);
        pthread_mutex_unlock(&serve->log_lock);
    }
}

void bg_serve_log_own(struct bg_serve *serve, const char *operation, bergy_identifier name,
                      bool has_failed, const char *message)
{
    bg_serve_log(serve, (bergy_server_event){ .operation = operation,
                                              .subject = bg_identifier_label(name).text,
                                              .status = has_failed ? 500 : 200,
                                              .message = message });
}

bool bg_serve_begin_heavy(struct bg_serve *serve)
{
    int64_t until_us = bg_steady_us() + (int64_t)BG_SERVE_GRACE_MS * 1000;

    pthread_mutex_lock(&serve->lock);
    while (serve->heavy_count == BG_SERVE_MAX_HEAVY_REQUESTS && bg_steady_us() < until_us) {
        bg_wait_for(&serve->heavy_ended, &serve->lock, (until_us - bg_steady_us()) / 1000 + 1);
    }
    bool may_begin = serve->heavy_count < BG_SERVE_MAX_HEAVY_REQUESTS;
    serve->heavy_count += may_begin;
    pthread_mutex_unlock(&serve->lock);
    return may_begin;
}

void bg_serve_end_heavy(struct bg_serve *serve)
{
    pthread_mutex_lock(&serve->lock);
    serve->heavy_count--;
    pthread_cond_signal(&serve->heavy_ended);
    pthread_mutex_unlock(&serve->lock);
}

void bg_serve_note_change(struct bg_serve *serve, bergy_identifier name)
{
    struct bg_buf text = { 0 };

    if (!serve->options.maintain) {
        return;
    }
    bg_identifier_format(&text, name);
    bg_buf_append_byte(&text, '\0');
    pthread_mutex_lock(&serve->lock);
    if (text.failure == BERGY_OK && serve->changed.count < MAX_CHANGED_TABLES) {
        bergy_status ignored = bg_keyset_add(&serve->changed, bg_buf_view(&text), NULL, NULL);
        (void)ignored;
    }
    pthread_mutex_unlock(&serve->lock);
    bg_buf_dispose(&text);
}
