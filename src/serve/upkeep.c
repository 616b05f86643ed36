/*
 * Each round takes the tables that were changed through this server. The first, and then every
 * sixtieth, takes them all: other programs commit too, and snapshots come of age by themselves.
 */
#include "serve/upkeep.h"

#include <inttypes.h>

#include "base/clock.h"
#include "catalog/owner/notes.h"
#include "io/io.h"
#include "os/process.h"
#include "serve/tables.h"
#include "serve/walk.h"

#define DEFAULT_INTERVAL_MS 60000
#define DEFAULT_MEMORY_BYTES (256 * BG_MIB)
#define ROUNDS_PER_TOUR 60
#define HISTORY_LINES 20
#define MAX_HISTORY_BYTES 65536

static const char *locate_history(struct bg_buf *out, const bergy_table *table)
{
    bg_note_locate(out, table->state.metadata->location, "upkeep", bg_str_c("history"));
    return bg_buf_text(out);
}

bergy_status bg_upkeep_history(const bergy_table *table, struct bg_buf *out, bergy_error *err)
{
    struct bg_buf note = { 0 };
    const char *location = locate_history(&note, table);
    bergy_status rc = bg_buf_status(&note, err);

    rc = rc == BERGY_OK ? bg_io_read_all(table->state.io, location, MAX_HISTORY_BYTES, out, err)
                        : rc;
    bg_buf_dispose(&note);
    return rc == BERGY_NOT_FOUND || rc == BERGY_LIMIT ? BERGY_OK : rc;
}

static struct bg_str last_lines(struct bg_str text, size_t count)
{
    size_t start = text.len;

    while (start > 0 && (text.data[start - 1] != '\n' || count-- > 0)) {
        start--;
    }
    return bg_str_from(text, start);
}

/* It is only for people to read, so a failure is ignored. */
static void add_to_history(const bergy_table *table, const char *summary)
{
    struct bg_buf text = { 0 };
    struct bg_buf note = { 0 };
    const char *location = locate_history(&note, table);

    if (bg_upkeep_history(table, &text, NULL) == BERGY_OK) {
        bg_buf_printf(&text, "%" PRId64 " %.*s\n", bg_now_ms(),
                      (int)BG_MIN(strcspn(summary, "\n"), 2000), summary);
    }
    if (text.len > 0 && text.failure == BERGY_OK && note.failure == BERGY_OK) {
        bergy_status ignored = bg_io_replace(table->state.io, location,
                                             last_lines(bg_buf_view(&text), HISTORY_LINES), NULL);
        (void)ignored;
    }
    bg_buf_dispose(&text);
    bg_buf_dispose(&note);
}

struct turn {
    struct bg_upkeep *upkeep;
    const bergy_table *table;
    bool was_reported;
};

/* A search for orphans that finds none is done, and is no news. */
static bool count_jobs(struct bg_serve_metrics *metrics, const bergy_maintenance_report *report)
{
    bool is_news = report->outcome == BERGY_OUTCOME_FAILED;

    metrics->rounds[report->outcome]++;
    for (size_t i = 0; i < report->job_count; i++) {
        const bergy_job_report *job = report->jobs[i];
        metrics->files_compacted += job->files_before;
        metrics->files_deleted += job->files_deleted;
        metrics->snapshots_expired += job->snapshots_expired;
        is_news |= job->commits > 0 || job->files_deleted > 0;
    }
    return is_news;
}

static bergy_status take_report(void *context, const bergy_maintenance_report *report,
                                bergy_error *err)
{
    struct turn *turn = context;
    struct bg_serve *serve = turn->upkeep->serve;

    (void)err;
    turn->was_reported = true;
    if (count_jobs(&serve->metrics, report)) {
        add_to_history(turn->table, report->summary);
        bg_serve_log_own(serve, "maintain", report->name, report->outcome == BERGY_OUTCOME_FAILED,
                         report->summary);
    }
    if (report->outcome == BERGY_OUTCOME_PUT_OFF) {
        bg_serve_note_change(serve, report->name);
    }
    return BERGY_OK;
}

static void maintain(struct bg_upkeep *upkeep, bergy_identifier name)
{
    struct turn turn = { .upkeep = upkeep };
    bergy_maintain_options options = { sizeof options, .visit = take_report, .context = &turn,
                                       .runtime = &upkeep->runtime };
    struct bg_served_table *served = NULL;
    bergy_table *table = NULL;
    bergy_error failure;
    bergy_error *err = &failure;
    bergy_status rc;

    BG_TRY(bg_served_table_load(upkeep->serve, name, &served, err));
    if (served->table->alias == NULL) {
        BG_TRY(bg_served_table_for_upkeep(upkeep->serve, served, &table, err));
        turn.table = table;
        BG_TRY(bergy_table_maintain(table, &options, NULL, err));
    }
done:
    if (rc != BERGY_OK && rc != BERGY_CANCELLED && !bg_is_missing(rc) && !turn.was_reported) {
        upkeep->serve->metrics.rounds[BERGY_OUTCOME_FAILED]++;
        bg_serve_log_own(upkeep->serve, "maintain", name, true, err->message);
    }
    bergy_table_release(table);
    bg_served_table_release(served);
}

static bergy_status add_table(void *context, bergy_identifier name, bergy_name_kind kind,
                              bergy_error *err)
{
    struct bg_buf text = { 0 };

    bg_identifier_format(&text, name);
    bg_buf_append_byte(&text, '\0');
    bergy_status rc = bg_buf_status(&text, err);
    rc = rc == BERGY_OK && kind == BERGY_NAME_TABLE
             ? bg_keyset_add(context, bg_buf_view(&text), NULL, err)
             : rc;
    bg_buf_dispose(&text);
    return rc;
}

static void run_round(void *context)
{
    struct bg_upkeep *upkeep = context;
    struct bg_serve *serve = upkeep->serve;
    struct bg_clients *clients = NULL;
    bergy_error err;

    bg_os_lower_thread_priority();
    /* Tables are fenced in only once the server knows that it has clients. */
    if (bg_roster_get(&serve->roster, serve->catalog, &clients, &err) != BERGY_OK) {
        bg_serve_log_own(serve, "maintain", (bergy_identifier){ 0 }, true, err.message);
        return;
    }
    bg_ref_release(&clients->ref);
    pthread_mutex_lock(&serve->lock);
    struct bg_keyset names = serve->changed;
    serve->changed = (struct bg_keyset){ 0 };
    pthread_mutex_unlock(&serve->lock);
    if (upkeep->rounds++ % ROUNDS_PER_TOUR == 0 &&
        bg_walk_catalog(serve->catalog, &(struct bg_caller){ .is_trusted = true }, add_table,
                        &names, &err) != BERGY_OK) {
        bg_serve_log_own(serve, "maintain", (bergy_identifier){ 0 }, true, err.message);
    }
    for (size_t i = 0; i < names.count && !upkeep->ticker.is_stopping; i++) {
        bergy_identifier *name = NULL;
        if (bergy_identifier_parse((const char *)bg_keyset_key(&names, i).data, &name, NULL) ==
            BERGY_OK) {
            maintain(upkeep, *name);
        }
        bergy_free(name);
    }
    bg_keyset_dispose(&names);
}

static bergy_runtime runtime_of(const bergy_server_options *options,
                                bool (*progress)(void *, const bergy_progress *), void *context)
{
    uint64_t bytes = options->maintain_memory_bytes;
    return (bergy_runtime){ sizeof(bergy_runtime), BG_MAX(options->maintain_threads, 1),
                            bytes > 0 ? bytes : DEFAULT_MEMORY_BYTES, progress, context };
}

static bool has_time(void *until_us, const bergy_progress *progress)
{
    (void)progress;
    return bg_steady_us() < *(const int64_t *)until_us;
}

bergy_status bg_upkeep_rebase(struct bg_serve *serve, struct bg_direct_commit *commit,
                              int64_t until_us, bergy_error *err)
{
    bergy_runtime runtime = runtime_of(&serve->options, has_time, &until_us);
    bergy_status rc = BERGY_CANCELLED;

    if (bg_serve_begin_heavy(serve)) {
        rc = has_time(&until_us, NULL) ? bg_rebase_overtaken(commit, &runtime, err) : rc;
        bg_serve_end_heavy(serve);
    }
    return rc == BERGY_CANCELLED ? bg_fail(err, rc, "it takes too long") : rc;
}

static bool goes_on(void *context, const bergy_progress *progress)
{
    (void)progress;
    return !((struct bg_upkeep *)context)->ticker.is_stopping;
}

bergy_status bg_upkeep_start(struct bg_upkeep *upkeep, struct bg_serve *serve, bergy_error *err)
{
    const bergy_server_options *options = &serve->options;

    if (!options->maintain) {
        return BERGY_OK;
    }
    upkeep->serve = serve;
    upkeep->runtime = runtime_of(options, goes_on, upkeep);
    upkeep->ticker.tick = run_round;
    upkeep->ticker.context = upkeep;
    upkeep->ticker.interval_ms = options->maintain_interval_ms > 0
                                     ? (int64_t)BG_MIN(options->maintain_interval_ms, INT32_MAX)
                                     : DEFAULT_INTERVAL_MS;
    return bg_ticker_start(&upkeep->ticker, err);
}

void bg_upkeep_stop(struct bg_upkeep *upkeep)
{
    bg_ticker_stop(&upkeep->ticker);
}
