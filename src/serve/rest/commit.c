/* Committing to one table, or to several at once. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/hash.h"
#include "serve/errors.h"
#include "serve/guard/placement.h"
#include "serve/rest/handlers.h"
#include "serve/rest/load.h"
#include "serve/upkeep.h"
#include "table/commit/foreign_deletes.h"

#define MAX_LOGGED_UPDATES 8

struct change {
    bergy_identifier name;
    const struct bg_json *json;     /* Its CommitTableRequest. */
    struct bg_served_table *served; /* NULL if the commit creates the table. */
};

struct batch {
    struct bg_request *request;
    struct change *changes;
    struct bg_direct_commit *commits;
    size_t count;
    struct bg_folder_list folders; /* Of all its tables, before and after. */
    int64_t rebase_until_us;
    bergy_error rebase_failure;
};

static bergy_status batch_init(struct batch *batch, struct bg_request *request, size_t count,
                               bergy_error *err)
{
    *batch = (struct batch){ request, BG_ARENA_ARRAY(&request->arena, struct change, count),
                             .commits =
                                 BG_ARENA_ARRAY(&request->arena, struct bg_direct_commit, count) };
    if (batch->changes == NULL || batch->commits == NULL) {
        return bg_no_memory(err);
    }
    batch->count = count;
    batch->rebase_until_us = bg_steady_us() + (int64_t)BG_SERVE_REBASE_MS * 1000;
    return BERGY_OK;
}

/* It can be tried again afterwards. */
static void batch_dispose(struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        bg_direct_commit_dispose(&batch->commits[i]);
        bg_served_table_release(batch->changes[i].served);
        batch->commits[i] = (struct bg_direct_commit){ 0 };
        batch->changes[i].served = NULL;
    }
    bg_buf_dispose(&batch->folders.items);
}

/* Failures are worded for the table that the request names at that moment. */
static void focus(struct bg_request *request, bergy_identifier name)
{
    request->name = name;
    request->space = bg_identifier_parent(name);
}

static bergy_status refuse_taken(struct bg_request *request, bergy_error *err)
{
    if (bg_is_taken_by_view(request, request->name)) {
        return BERGY_EXISTS;
    }
    return bg_refuse(request, 409, "CommitFailedException", err,
                     "Requirement failed: table already exists: %s",
                     bg_plain_name(request->name).text);
}

static bergy_status find_table(struct bg_request *request, struct change *change, bool creates,
                               bergy_error *err)
{
    bool exists = false;
    bergy_status rc;

    if (creates) {
        BG_TRY(bergy_catalog_table_exists(request->serve->catalog, change->name, &exists, err));
        return exists ? refuse_taken(request, err) : BERGY_OK;
    }
    BG_TRY(bg_request_load(request, change->name, BERGY_RIGHT_WRITE, &change->served, err));
    if (change->served->table->is_sealed) {
        rc = bg_fail(err, BERGY_DENIED, "the table is external, so it is read-only");
    }
done:
    return rc;
}

static bergy_status read_change(struct batch *batch, size_t index, bergy_error *err)
{
    struct bg_request *request = batch->request;
    struct change *change = &batch->changes[index];
    struct bg_direct_commit *commit = &batch->commits[index];
    struct bg_folder_list folders = { 0 };
    const char *texts[2];
    bergy_status rc;

    focus(request, change->name);
    BG_TRY(bg_request_member_text(request, change->json, "requirements", BG_OPTIONAL, BG_JSON_ARRAY,
                                  &texts[0], err));
    BG_TRY(bg_request_member_text(request, change->json, "updates", BG_REQUIRED, BG_JSON_ARRAY,
                                  &texts[1], err));
    BG_TRY_ASKED(bg_direct_commit_read(commit, texts[0], texts[1], err));
    commit->trusts_writer = true;
    bg_updates_admit_late_roots(&commit->updates);
    BG_TRY(find_table(request, change, bg_requirements_create(&commit->requirements), err));
    if (change->served != NULL) {
        bg_buf_append_str(&folders.items, bg_buf_view(&change->served->own.items));
    }
    BG_TRY(bg_place_updates(request, change->name, &commit->updates, &folders, err));
    if (change->served != NULL) {
        BG_TRY(bg_keep_earlier_folders(request, change->served->table->state.metadata,
                                       &commit->updates, err));
    }
    bg_buf_append_str(&batch->folders.items, bg_buf_view(&folders.items));
done:
    bg_buf_dispose_into(&folders.items, &batch->folders.items);
    return rc;
}

static bergy_status give_handles(struct batch *batch, bergy_error *err)
{
    bergy_catalog *catalog = NULL;
    bergy_status rc;

    BG_TRY(bg_request_catalog(batch->request, BERGY_RIGHT_WRITE, &batch->folders, &catalog, err));
    for (size_t i = 0; i < batch->count; i++) {
        const struct change *change = &batch->changes[i];
        bergy_table **table = &batch->commits[i].table;
        if (change->served != NULL) {
            BG_TRY(bg_table_confine(change->served->table, catalog, table, err));
        } else {
            BG_TRY(bg_table_new(catalog, change->name, table, err));
            (*table)->state.io = bergy_io_retain(bergy_catalog_io(catalog));
        }
    }
done:
    bergy_catalog_release(catalog);
    return rc;
}

/* What Java's server says of each requirement. */
static const char *java_words(const char *type)
{
    static const bergy_property words[] = {
        { "assert-table-uuid", "UUID does not match: " },
        { "assert-last-assigned-field-id", "last assigned field id changed: " },
        { "assert-current-schema-id", "current schema changed: " },
        { "assert-last-assigned-partition-id", "last assigned partition id changed: " },
        { "assert-default-spec-id", "default partition spec changed: " },
        { "assert-default-sort-order-id", "default sort order changed: " },
    };
    const char *found = bergy_properties_get((bergy_properties){ words, BG_COUNT(words) }, type);
    return found != NULL ? found : "";
}

/* Names the requirement that fails now, if one does. The catalog's own failure stands otherwise. */
static bergy_status explain_conflict(struct batch *batch, bergy_status status, bergy_error *err)
{
    struct bg_request *request = batch->request;

    for (size_t i = 0; i < batch->count; i++) {
        const struct bg_requirements *list = &batch->commits[i].requirements;
        struct bg_served_table *now = NULL;
        bergy_error cause = { 0 };
        bergy_status rc = bg_served_table_load(request->serve, batch->changes[i].name, &now, NULL);
        const struct bg_metadata *metadata = rc == BERGY_OK ? now->table->state.metadata : NULL;
        const char *type = metadata != NULL ? bg_requirements_first_failed(list, metadata) : NULL;
        cause.status = type != NULL ? bg_requirements_check(list, metadata, &cause) : BERGY_OK;
        bg_served_table_release(now);
        if (type != NULL) {
            focus(request, batch->changes[i].name);
            return bg_requirements_create(list)
                       ? refuse_taken(request, err)
                       : bg_refuse(request, 409, "CommitFailedException", err,
                                   "Requirement failed: %s%s, in %s", java_words(type),
                                   cause.message, bg_plain_name(request->name).text);
        }
    }
    return status;
}

static void describe(struct bg_buf *out, const struct change *change, bool with_name)
{
    const struct bg_json *updates = bg_json_get(change->json, "updates");

    if (with_name) {
        bg_buf_append_text(out, out->len > 0 ? "; " : "");
        bg_identifier_format(out, change->name);
        bg_buf_append_text(out, ": ");
    }
    for (size_t i = 0; i < BG_MIN(updates->count, MAX_LOGGED_UPDATES); i++) {
        const char *action = bg_json_find_text(&updates->items[i], "action");
        const struct bg_json *snapshot = bg_json_get(&updates->items[i], "snapshot");
        int64_t id = 0;
        bg_buf_printf(out, "%s%.40s", i > 0 ? ", " : "", action != NULL ? action : "");
        if (bg_json_to_int(bg_json_get(snapshot, "snapshot-id"), &id)) {
            bg_buf_printf(out, " %" PRId64, id);
        }
    }
    if (updates->count > MAX_LOGGED_UPDATES) {
        bg_buf_printf(out, " and %" PRIu32 " more", updates->count - MAX_LOGGED_UPDATES);
    }
}

static bool is_overtaken(const struct batch *batch, size_t index, const struct bg_served_table *now)
{
    return batch->request->serve->options.maintain && now != NULL &&
           batch->rebase_failure.status == BERGY_OK &&
           bg_is_overtaken(&batch->commits[index], now->table->state.metadata);
}

/* A commit that cannot be rebased is sent as it is, and fails its requirement. */
static bergy_status attempt(struct batch *batch, bergy_error *err)
{
    bergy_status rc;

    for (size_t i = 0; i < batch->count; i++) {
        BG_TRY(read_change(batch, i, err));
    }
    BG_TRY(give_handles(batch, err));
    for (size_t i = 0; i < batch->count; i++) {
        BG_TRY(bg_check_deletes_apply(&batch->commits[i], err));
        if (is_overtaken(batch, i, batch->changes[i].served)) {
            batch->rebase_failure.status =
                bg_upkeep_rebase(batch->request->serve, &batch->commits[i], batch->rebase_until_us,
                                 &batch->rebase_failure);
        }
    }
    BG_TRY(bg_direct_commit_run(batch->commits, batch->count, err));
done:
    return rc;
}

/* Maintenance takes no lock, so it may have committed during the attempt. */
static bool was_overtaken_meanwhile(const struct batch *batch)
{
    bool was = false;

    for (size_t i = 0; batch->request->serve->options.maintain && i < batch->count && !was; i++) {
        struct bg_served_table *now = NULL;
        was = bg_served_table_load(batch->request->serve, batch->changes[i].name, &now, NULL) ==
                  BERGY_OK &&
              is_overtaken(batch, i, now);
        bg_served_table_release(now);
    }
    return was;
}

static bergy_status run(struct batch *batch, bergy_error *err)
{
    bergy_status rc = attempt(batch, err);

    while (rc == BERGY_CONFLICT && bg_steady_us() < batch->rebase_until_us &&
           was_overtaken_meanwhile(batch)) {
        batch_dispose(batch);
        rc = attempt(batch, err);
    }
    rc = rc == BERGY_CONFLICT || rc == BERGY_EXISTS ? explain_conflict(batch, rc, err) : rc;
    if (rc != BERGY_OK && batch->rebase_failure.status != BERGY_OK) {
        bg_error_append(err, "; it could not be rebased past a compaction: %s",
                        batch->rebase_failure.message);
    }
    BG_TRY(rc);
    for (size_t i = 0; i < batch->count; i++) {
        bg_serve_note_change(batch->request->serve, batch->changes[i].name);
        describe(&batch->request->remarks, &batch->changes[i], batch->count > 1);
    }
done:
    return rc;
}

static pthread_mutex_t *lock_for(struct bg_serve *serve, bergy_identifier name)
{
    uint64_t hash = bg_hash_bytes(bg_str_c(bg_plain_name(name).text));
    return &serve->table_locks[hash % BG_SERVE_TABLE_LOCKS];
}

bergy_status bg_serve_update_table(struct bg_request *request, bergy_error *err)
{
    pthread_mutex_t *lock = lock_for(request->serve, request->name);
    struct bg_served_table *served = NULL;
    struct batch batch;
    bergy_status rc;

    pthread_mutex_lock(lock);
    BG_TRY(batch_init(&batch, request, 1, err));
    batch.changes[0] = (struct change){ request->name, request->json, NULL };
    BG_TRY(run(&batch, err));
    BG_TRY(bg_after_change(bg_served_table_of(request->serve, batch.commits->result, &served, err),
                           err));
    bg_answer_committed(request, served);
done:
    pthread_mutex_unlock(lock);
    bg_served_table_release(served);
    batch_dispose(&batch);
    return rc;
}

bergy_status bg_serve_updated_table_again(struct bg_request *request, bergy_error *err)
{
    struct bg_served_table *served = NULL;
    bergy_status rc = bg_request_load(request, request->name, BERGY_RIGHT_WRITE, &served, err);

    if (rc == BERGY_OK) {
        bg_answer_committed(request, served);
    }
    bg_served_table_release(served);
    return rc;
}

bergy_status bg_serve_commit_transaction(struct bg_request *request, bergy_error *err)
{
    const struct bg_json *changes = NULL;
    struct batch batch = { 0 };
    bergy_status rc;

    BG_TRY_ASKED(bg_json_get_kind(request->json, "table-changes", BG_REQUIRED, BG_JSON_ARRAY,
                                  &changes, err));
    if (changes->count > BG_SERVE_MAX_TABLES_IN_COMMIT) {
        return bg_fail(err, BERGY_LIMIT, "one commit can change %d tables at most",
                       BG_SERVE_MAX_TABLES_IN_COMMIT);
    }
    BG_TRY(batch_init(&batch, request, changes->count, err));
    for (size_t i = 0; i < batch.count; i++) {
        struct change *change = &batch.changes[i];
        change->json = &changes->items[i];
        BG_TRY(bg_request_read_name(request, change->json, "identifier", &change->name, err));
        focus(request, change->name);
        BG_TRY(bg_request_need(request, BERGY_RIGHT_WRITE, request->space, err));
    }
    BG_TRY(batch.count > 0 ? run(&batch, err) : BERGY_OK);
done:
    batch_dispose(&batch);
    return rc;
}
