/*
 * Locking a table, by the calls of hive_metastore.thrift, with the settings and defaults of Java's
 * client.
 */
#include "catalog/hive/lock.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "io/settings.h"

#define EXCLUSIVE 3
#define TABLE_LEVEL 2
#define ACQUIRED 1
#define WAITING 2
#define AGENT_SIZE 64

static const struct bg_hive_method LOCK = { "lock", true, { BERGY_IO, BERGY_IO } };
static const struct bg_hive_method CHECK = { "check_lock", false, { 0 } };
static const struct bg_hive_method HEARTBEAT = { "heartbeat", false, { 0 } };
static const struct bg_hive_method UNLOCK = { "unlock", false, { 0 } };
static const struct bg_hive_method SHOW = { "show_locks", false, { 0 } };

struct waits {
    int64_t timeout_ms, min_ms, max_ms;
};

static bergy_status read_settings(struct bg_hive_lock *lock, struct waits *waits, bergy_error *err)
{
    const struct {
        const char *key;
        int64_t *value, usual;
    } settings[] = { { "iceberg.hive.lock-timeout-ms", &waits->timeout_ms, 180000 },
                     { "iceberg.hive.lock-check-min-wait-ms", &waits->min_ms, 50 },
                     { "iceberg.hive.lock-check-max-wait-ms", &waits->max_ms, 5000 },
                     { "iceberg.hive.lock-heartbeat-interval-ms", &lock->interval_ms, 240000 } };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < BG_COUNT(settings) && rc == BERGY_OK; i++) {
        *settings[i].value = settings[i].usual;
        rc = bg_setting_int(lock->hive->properties, "", settings[i].key, 1, INT32_MAX,
                            settings[i].value, err);
    }
    return rc;
}

static int64_t number_in(const struct bg_wire *parent, int id, enum bg_wire_type type)
{
    const struct bg_wire *field = bg_wire_get(parent, id, type);
    return field != NULL ? field->number : 0;
}

/* The three calls that take just the lock's id. `state` is for the one that has an answer. */
static bergy_status call_with_id(const struct bg_hive_lock *lock,
                                 const struct bg_hive_method *method, int64_t *state,
                                 bergy_error *err)
{
    struct bg_wire_tree tree = { 0 };
    struct bg_wire *arguments = bg_hive_arguments(&tree);
    struct bg_wire *response = NULL;

    bg_wire_set_number(&tree, bg_wire_set(&tree, arguments, 1, BG_WIRE_STRUCT), 1, BG_WIRE_I64,
                       lock->id);
    bergy_status rc = bg_hive_call(lock->hive, method, &tree, arguments, BG_WIRE_STRUCT,
                                   state != NULL ? &response : NULL, err);
    if (state != NULL) {
        *state = number_in(response, 2, BG_WIRE_I32);
    }
    bg_arena_dispose(&tree.arena);
    return rc;
}

/*
 * Finds our lock request after its answer was lost. Left in the queue, it would block every writer.
 */
static void find_lost(struct bg_hive_lock *lock, bergy_identifier table, const char *agent)
{
    struct bg_wire_tree tree = { 0 };
    struct bg_wire *arguments = bg_hive_arguments(&tree);
    struct bg_wire *request = bg_wire_set(&tree, arguments, 1, BG_WIRE_STRUCT);
    struct bg_wire *response = NULL;
    bergy_error ignored;

    bg_wire_set_text(&tree, request, 1, table.parts[0]);
    bg_wire_set_text(&tree, request, 2, table.parts[1]);
    ignored.status =
        bg_hive_call(lock->hive, &SHOW, &tree, arguments, BG_WIRE_STRUCT, &response, &ignored);
    const struct bg_wire *locks = bg_wire_get(response, 1, BG_WIRE_LIST);
    for (const struct bg_wire *at = locks != NULL ? locks->first : NULL; at != NULL;
         at = at->next) {
        const char *holder = bg_wire_text(at, 13);
        if (holder != NULL && strcmp(holder, agent) == 0) {
            lock->id = number_in(at, 1, BG_WIRE_I64);
            lock->is_queued = true;
        }
    }
    bg_arena_dispose(&tree.arena);
}

static bergy_status enqueue(struct bg_hive_lock *lock, bergy_identifier table, int64_t *state,
                            bergy_error *err)
{
    struct bg_wire_tree tree = { 0 };
    struct bg_wire *arguments = bg_hive_arguments(&tree);
    struct bg_wire *request = bg_wire_set(&tree, arguments, 1, BG_WIRE_STRUCT);
    struct bg_wire *part =
        bg_wire_add(&tree, bg_wire_set_list(&tree, request, 1, BG_WIRE_STRUCT), BG_WIRE_STRUCT);
    struct bg_wire *response = NULL;
    char agent[AGENT_SIZE] = "bergy-";
    char host[256] = "";

    bg_uuid_new(agent + strlen(agent));
    gethostname(host, sizeof host - 1);
    bg_wire_set_number(&tree, part, 1, BG_WIRE_I32, EXCLUSIVE);
    bg_wire_set_number(&tree, part, 2, BG_WIRE_I32, TABLE_LEVEL);
    bg_wire_set_text(&tree, part, 3, table.parts[0]);
    bg_wire_set_text(&tree, part, 4, table.parts[1]);
    bg_wire_set_text(&tree, request, 3, lock->hive->user);
    bg_wire_set_text(&tree, request, 4, host);
    bg_wire_set_text(&tree, request, 5, agent);
    bergy_status rc =
        bg_hive_call(lock->hive, &LOCK, &tree, arguments, BG_WIRE_STRUCT, &response, err);
    lock->id = number_in(response, 1, BG_WIRE_I64);
    lock->is_queued = rc == BERGY_OK;
    *state = rc == BERGY_OK ? number_in(response, 2, BG_WIRE_I32) : WAITING;
    if (rc == BERGY_COMMIT_UNKNOWN) {
        find_lost(lock, table, agent);
        rc = lock->is_queued ? BERGY_OK : bg_error_recast(err, rc, rc, BERGY_IO);
    }
    bg_arena_dispose(&tree.arena);
    return rc;
}

/* A heartbeat that fails shows at the next confirmation. */
static void *beat(void *context)
{
    struct bg_hive_lock *lock = context;
    bergy_error ignored;

    pthread_mutex_lock(&lock->mutex);
    while (!lock->should_stop) {
        if (!bg_wait_for(&lock->stop, &lock->mutex, lock->interval_ms) && !lock->should_stop) {
            ignored.status = call_with_id(lock, &HEARTBEAT, NULL, &ignored);
        }
    }
    pthread_mutex_unlock(&lock->mutex);
    return NULL;
}

/* The metastore keeps names in small letters, but its locks compare them exactly. */
static bergy_status fold(bergy_identifier table, struct bg_arena *arena, const char *parts[2],
                         bergy_error *err)
{
    for (size_t i = 0; i < 2; i++) {
        char *part = bg_arena_strdup(arena, table.parts[i]);
        if (part == NULL) {
            return bg_no_memory(err);
        }
        for (char *at = part; *at != '\0'; at++) {
            *at = (char)bg_to_lower(*at);
        }
        parts[i] = part;
    }
    return BERGY_OK;
}

bergy_status bg_hive_lock(struct bg_hive_lock *lock, struct bg_hive *hive, bergy_identifier table,
                          bergy_error *err)
{
    struct bg_arena arena = { 0 };
    const char *parts[2];
    int64_t start_ms = bg_now_ms();
    int64_t state = 0;
    struct waits waits;
    bergy_status rc;

    *lock = (struct bg_hive_lock){ .hive = hive,
                                   .mutex = PTHREAD_MUTEX_INITIALIZER,
                                   .stop = PTHREAD_COND_INITIALIZER };
    BG_TRY(read_settings(lock, &waits, err));
    BG_TRY(fold(table, &arena, parts, err));
    BG_TRY(enqueue(lock, (bergy_identifier){ parts, 2 }, &state, err));
    for (int64_t wait_ms = waits.min_ms;
         state == WAITING && bg_now_ms() - start_ms < waits.timeout_ms;
         wait_ms = BG_MIN(wait_ms + wait_ms / 2 + 1, waits.max_ms)) {
        bg_sleep_ms(wait_ms);
        BG_TRY(call_with_id(lock, &CHECK, &state, err));
    }
    if (state != ACQUIRED) {
        BG_TRY(bg_fail(err, BERGY_IO, "another client has held it for too long"));
    }
    /* If the thread cannot start, a slow commit loses the lock, and reports that. */
    lock->is_beating = bg_thread_start(beat, lock, &lock->heart);
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot lock the table");
    }
    bg_arena_dispose(&arena);
    return rc;
}

bergy_status bg_hive_lock_confirm(const struct bg_hive_lock *lock, bergy_error *err)
{
    bergy_status rc = lock->is_queued ? call_with_id(lock, &HEARTBEAT, NULL, err) : BERGY_OK;

    if (rc != BERGY_OK) {
        bg_error_prefix(err, "the lock on the table was lost");
    }
    return rc;
}

/* If unlocking fails, the lock lapses by itself once its heartbeats have stopped. */
void bg_hive_unlock(struct bg_hive_lock *lock)
{
    bergy_error ignored;

    if (lock->is_beating) {
        pthread_mutex_lock(&lock->mutex);
        lock->should_stop = true;
        pthread_cond_signal(&lock->stop);
        pthread_mutex_unlock(&lock->mutex);
        pthread_join(lock->heart, NULL);
    }
    if (lock->is_queued) {
        ignored.status = call_with_id(lock, &UNLOCK, NULL, &ignored);
    }
    lock->is_beating = lock->is_queued = false;
}
