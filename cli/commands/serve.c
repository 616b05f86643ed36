/* The command that serves the catalog until a signal stops it. */
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "actions/connect.h"
#include "arguments/flags.h"
#include "arguments/times.h"
#include "commands/commands.h"
#include "output/console.h"
#include "output/engines.h"

#define SIGNAL_POLL_MS 200

/* The server's threads log while the first lines are still being printed. */
static pthread_mutex_t console_lock = PTHREAD_MUTEX_INITIALIZER;

static void add_member(struct text *json, const char *name, const char *value)
{
    text_put(json, json->len > 0 ? "," : "{");
    text_add_json(json, name);
    text_put(json, ":");
    if (value != NULL) {
        text_add_json(json, value);
    } else {
        text_put(json, "null");
    }
}

static void log_json(const char *time, const bergy_server_event *event)
{
    struct text json = { 0 };

    add_member(&json, "time", time);
    add_member(&json, "client", event->client);
    add_member(&json, "address", event->address);
    add_member(&json, "operation", event->operation);
    add_member(&json, "subject", event->subject);
    add_member(&json, "message", event->message);
    report_note("%.*s,\"status\":%" PRIu64 "}", (int)json.len, json.data, event->status);
    text_dispose(&json);
}

static void log_event(void *context, const bergy_server_event *event)
{
    const struct cli *cli = context;
    const char *nobody = event->address != NULL ? "anonymous" : "server";
    char time[40];

    format_time(event->timestamp_ms, time, sizeof time);
    pthread_mutex_lock(&console_lock);
    if (cli->json) {
        log_json(time, event);
    } else {
        report_note("%s %s %s %s %s %" PRIu64 "%s%s", time,
                    event->client != NULL ? event->client : nobody,
                    event->address != NULL ? event->address : "-", event->operation,
                    event->subject[0] != '\0' ? event->subject : "-", event->status,
                    event->message[0] != '\0' ? " " : "", event->message);
    }
    pthread_mutex_unlock(&console_lock);
}

static bergy_status read_upkeep(struct cli *cli, bergy_server_options *options)
{
    int64_t interval_ms = 0;

    TRY(flags_exclude(cli, (const char *[]){ "read-only", "maintain", NULL }));
    TRY(flag_duration_ms(cli, "maintain-every", &interval_ms));
    options->maintain = flag_given(cli, "maintain");
    options->maintain_interval_ms = (uint64_t)interval_ms;
    options->maintain_threads = cli->runtime.threads;
    options->maintain_memory_bytes = cli->runtime.memory_budget_bytes;
    return flag_given(cli, "maintain-every") && (!options->maintain || interval_ms == 0)
               ? misuse(cli, "--maintain-every needs --maintain, and a time of more than zero")
               : BERGY_OK;
}

static void print_welcome(struct cli *cli, const bergy_server *server)
{
    const char *warehouse =
        bergy_properties_get(bergy_catalog_properties(cli->catalog), "warehouse");
    const char *uri = bergy_server_uri(server);
    bool authenticates = bergy_server_authenticates(server);

    if (cli->json) {
        output_line("{\"uri\":\"%s\",\"authenticates\":%s}", uri, authenticates ? "true" : "false");
        return;
    }
    output_line("Serving the catalog at %s", uri);
    if (flag_given(cli, "quiet")) {
        return;
    }
    if (warehouse != NULL) {
        output_line("New tables go into %s", warehouse);
    }
    output_line(
        "%s",
        authenticates
            ? "Callers need a SECRET from 'bergy client add'."
            : "Any program on this machine may use it, until 'bergy client add' makes a client.");
    output_line("A browser shows the tables at that address. Ctrl-C stops the server.");
    print_engine_settings(uri, authenticates,
                          warehouse != NULL && strncmp(warehouse, "s3", 2) == 0);
}

static bergy_status run_serve(struct cli *cli)
{
    struct texts allowed = flag_texts(cli, "allow-location");
    bergy_server_options options = { sizeof options,
                                     .listen = flag_text(cli, "listen"),
                                     .allowed_locations = allowed.items,
                                     .allowed_location_count = allowed.count,
                                     .read_only = flag_given(cli, "read-only"),
                                     .tls_certificate_file = flag_text(cli, "tls-cert"),
                                     .tls_key_file = flag_text(cli, "tls-key"),
                                     .behind_proxy = flag_given(cli, "behind-proxy"),
                                     .vend_role_arn = flag_text(cli, "vend-role"),
                                     .log = log_event,
                                     .context = cli };
    bergy_server *server;

    if (flag_given(cli, "relocate")) {
        return misuse(cli, "--relocate would not reach other engines: run 'bergy relocate' first");
    }
    TRY(read_upkeep(cli, &options));
    TRY(open_catalog(cli));
    TRY(bergy_server_start(cli->catalog, &options, &server, &cli->err));
    pthread_mutex_lock(&console_lock);
    print_welcome(cli, server);
    console_flush();
    pthread_mutex_unlock(&console_lock);
    while (console_take_signal() == 0) {
        poll(NULL, 0, SIGNAL_POLL_MS);
    }
    bergy_server_stop(server);
    return BERGY_OK;
}

static const struct flag serve_flags[] = {
    { .name = "listen", "HOST:PORT", "where to listen (default: 127.0.0.1:8181)" },
    { .name = "allow-location", "PREFIX", "also serve tables under this folder", .repeats = true },
    { .name = "read-only", NULL, "refuse every change" },
    { .name = "maintain", NULL, "keep the tables in shape, within --threads and --memory" },
    { .name = "maintain-every", "TIME", "how often to look at changed tables (default: 1m)" },
    { .name = "tls-cert", "FILE", "serve HTTPS, with this certificate and its chain" },
    { .name = "tls-key", "FILE", "the certificate's private key" },
    { .name = "behind-proxy", NULL, "a proxy in front provides TLS" },
    { .name = "vend-role", "ARN", "the IAM role to assume for clients' credentials" },
    { 0 },
};

const struct command serve_commands[] = {
    {
        .name = "serve",
        .operands = "",
        .summary = "be a REST catalog for DuckDB, Spark, Trino, PyIceberg and others",
        .details =
            "It serves the catalog that the usual flags select, and shows it to a browser. Each\n"
            "change is logged to standard error. On any address but loopback it needs a\n"
            "client, and TLS. A signal stops it, once the requests in flight have ended.",
        .examples = "bergy serve\n"
                    "bergy serve --maintain\n"
                    "bergy serve --listen 0.0.0.0:8181 --tls-cert cert.pem --tls-key key.pem",
        .flags = { serve_flags },
        .run = run_serve,
    },
    { 0 },
};
