/* Starting and stopping a server. Each connection has a thread, since requests wait on storage. */
#include <signal.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arguments.h"
#include "base/hint.h"
#include "base/options.h"
#include "io/auth/fetch.h"
#include "serve/copies.h"
#include "serve/http/exchange.h"
#include "serve/rest/idempotency.h"
#include "serve/routes.h"
#include "serve/upkeep.h"

#define DEFAULT_LISTEN "127.0.0.1:8181"
#define WATCH_INTERVAL_MS 1000
#define SWEEP_INTERVAL_MS 300000
/* Room for the connections that are being refused or cut. */
#define SPARE_CONNECTIONS 64
#define TLS_VERSIONS "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

struct bergy_server {
    struct bg_arena arena;
    const char *uri;
    const char *certificate, *key; /* Their PEM, or NULL. */
    struct bg_exchanges exchanges;
    struct MHD_Daemon *daemon;
    struct bg_ticker watch, sweep;
    struct bg_upkeep upkeep;
};

static bergy_status check_options(const bergy_server_options *options, bergy_error *err)
{
    if ((options->tls_certificate_file == NULL) != (options->tls_key_file == NULL)) {
        return bg_fail(err, BERGY_INVALID, "TLS needs both %s and %s",
                       bg_hint(BG_HINT_TLS_CERTIFICATE).text, bg_hint(BG_HINT_TLS_KEY).text);
    }
    if (options->read_only && options->maintain) {
        return bg_fail(err, BERGY_INVALID, "a read-only server cannot maintain tables");
    }
    return BG_CHECK(BG_LIST(options->allowed_locations, options->allowed_location_count));
}

/* It also shows at once whether the catalog can be reached. */
static bergy_status check_exposure(struct bg_serve *serve, const struct bg_listener *listener,
                                   bool has_tls, bergy_error *err)
{
    struct bg_clients *clients = NULL;
    bergy_status rc;

    BG_TRY(bg_roster_get(&serve->roster, serve->catalog, &clients, err));
    if (!serve->is_private && clients->count == 0) {
        rc = bg_fail(err, BERGY_INVALID,
                     "other machines could reach the server, so it needs authentication: first "
                     "make a client, with %s",
                     bg_hint(BG_HINT_ADD_CLIENT).text);
    } else if (!listener->is_loopback && !has_tls && !serve->options.behind_proxy) {
        rc = bg_fail(err, BERGY_INVALID,
                     "other machines could reach the server, so it needs TLS: give %s and %s, or "
                     "%s if a proxy in front provides it",
                     bg_hint(BG_HINT_TLS_CERTIFICATE).text, bg_hint(BG_HINT_TLS_KEY).text,
                     bg_hint(BG_HINT_BEHIND_PROXY).text);
    }
done:
    bg_ref_release((struct bg_ref *)clients);
    return rc;
}

static struct MHD_Daemon *start_daemon(bergy_server *server, int socket)
{
    struct bg_exchanges *all = &server->exchanges;
    bool has_tls = server->key != NULL;
    struct MHD_OptionItem options[] = {
        { MHD_OPTION_LISTEN_SOCKET, socket, NULL },
        { MHD_OPTION_CONNECTION_LIMIT, BG_SERVE_MAX_CONNECTIONS + SPARE_CONNECTIONS, NULL },
        { MHD_OPTION_CONNECTION_MEMORY_LIMIT, BG_SERVE_MAX_HEAD_BYTES, NULL },
        { MHD_OPTION_THREAD_STACK_SIZE, 8 * BG_MIB, NULL },
        { MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)bg_on_connection, all },
        { MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)bg_on_request_line, all },
        { MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)bg_on_request_end, all },
        { has_tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (void *)server->certificate },
        { MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)server->key },
        { MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_VERSIONS },
        { MHD_OPTION_END, 0, NULL },
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     (has_tls ? MHD_USE_TLS : 0);
    sigset_t all_signals;
    sigset_t previous;

    /* Its threads inherit the mask, so that the host program's handlers run on that one's own. */
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &previous);
    struct MHD_Daemon *daemon = bg_mhd.MHD_start_daemon(flags, 0, NULL, NULL, bg_on_request, all,
                                                        MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return daemon;
}

static bergy_status begin_listening(bergy_server *server, struct bg_listener *listener,
                                    bergy_error *err)
{
    char machine[256] = "localhost";
    int socket = -1;
    bergy_status rc;

    BG_TRY(bg_mhd_load(err));
    BG_TRY(bg_listener_open(listener, &socket, err));
    if (listener->is_everywhere) {
        gethostname(machine, sizeof machine - 1);
    }
    server->uri =
        bg_arena_printf(&server->arena, "%s://%s:%u", server->key != NULL ? "https" : "http",
                        listener->is_everywhere ? machine : listener->host, listener->port);
    if (server->uri == NULL) {
        close(socket);
        return bg_no_memory(err);
    }
    server->daemon = start_daemon(server, socket);
    if (server->daemon == NULL) {
        rc = server->key != NULL
                 ? bg_fail(err, BERGY_INVALID,
                           "cannot start with TLS: the certificate and its key must be in PEM, "
                           "belong together, and have no password")
                 : bg_fail(err, BERGY_IO, "libmicrohttpd cannot start");
    }
done:
    return rc;
}

static void watch(void *context)
{
    bergy_server *server = context;

    bg_peers_cut_late(&server->exchanges.peers);
    bg_cache_expire(&server->exchanges.serve->plans);
}

static void sweep(void *context)
{
    struct bg_serve *serve = context;

    bg_cache_expire(&serve->tables);
    bg_cache_expire(&serve->access);
    bg_request_keys_sweep(serve);
}

static bergy_status start(bergy_server *server, bergy_catalog *catalog,
                          const bergy_server_options *options, bergy_error *err)
{
    struct bg_serve **serve = &server->exchanges.serve;
    struct bg_listener listener;
    bergy_status rc;

    BG_TRY(bg_listener_resolve(options->listen != NULL ? options->listen : DEFAULT_LISTEN,
                               &listener, err));
    BG_TRY(
        bg_serve_new(catalog, options, listener.is_loopback && !options->behind_proxy, serve, err));
    bg_routes_install(*serve);
    bg_peers_init(&server->exchanges.peers, &(*serve)->metrics);
    BG_TRY(check_exposure(*serve, &listener, options->tls_key_file != NULL, err));
    if (options->tls_key_file != NULL) {
        BG_TRY(bg_fetch_file(options->tls_certificate_file, &server->arena, &server->certificate,
                             err));
        BG_TRY(bg_fetch_file(options->tls_key_file, &server->arena, &server->key, err));
    }
    server->watch = (struct bg_ticker){ watch, server, .interval_ms = WATCH_INTERVAL_MS };
    server->sweep = (struct bg_ticker){ sweep, *serve, .interval_ms = SWEEP_INTERVAL_MS };
    BG_TRY(bg_ticker_start(&server->watch, err));
    BG_TRY(bg_ticker_start(&server->sweep, err));
    bg_serve_relocate_copies(*serve);
    BG_TRY(begin_listening(server, &listener, err));
    BG_TRY(bg_upkeep_start(&server->upkeep, *serve, err));
done:
    return rc;
}

bergy_status bergy_server_start(bergy_catalog *catalog, const bergy_server_options *options,
                                bergy_server **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_OUT(out));
    bergy_server *server = BG_NEW(bergy_server);
    bergy_server_options given;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(server, err));
    BG_TRY(bg_options_copy(options, &given, sizeof given, err));
    BG_TRY(check_options(&given, err));
    BG_TRY(start(server, catalog, &given, err));
    *out = server;
    server = NULL;
done:
    bergy_server_stop(server);
    return rc;
}

const char *bergy_server_uri(const bergy_server *server)
{
    return server != NULL ? server->uri : NULL;
}

bool bergy_server_authenticates(const bergy_server *server)
{
    return server != NULL && server->exchanges.serve->roster.authenticates;
}

/* The socket may be closed only after the daemon has stopped. Until then it is just shut. */
static void stop_daemon(bergy_server *server)
{
    int socket = bg_mhd.MHD_quiesce_daemon(server->daemon);

    if (socket >= 0) {
        shutdown(socket, SHUT_RDWR);
    }
    bg_peers_await_idle(&server->exchanges.peers);
    bg_mhd.MHD_stop_daemon(server->daemon);
    if (socket >= 0) {
        close(socket);
    }
}

void bergy_server_stop(bergy_server *server)
{
    if (server == NULL) {
        return;
    }
    struct bg_serve *serve = server->exchanges.serve;
    if (serve != NULL) {
        serve->is_stopping = true;
        if (server->daemon != NULL) {
            stop_daemon(server);
        }
        bg_upkeep_stop(&server->upkeep);
        bg_ticker_stop(&server->sweep);
        bg_ticker_stop(&server->watch);
        bg_peers_dispose(&server->exchanges.peers);
        bg_serve_free(serve);
    }
    bg_arena_dispose(&server->arena);
    bg_free(server);
}
