/* Groups of delete files that several tasks share, each loaded under its own lock. */
#include "scan/deletes/cache.h"

#include <pthread.h>

#include "base/alloc.h"
#include "scan/deletes/matches.h"
#include "scan/deletes/positions.h"

/* Of the budget: for the keys that are held, and for matching a group whose keys are too many. */
#define KEYS_DIVISOR 4
#define MATCHING_DIVISOR 4

/* A task, as a user of one group. */
struct user {
    struct user *next;
    const struct bg_task *task;
    struct bg_roaring matched; /* The rows that the group deletes, if its keys were too many. */
};

struct shared_group {
    struct shared_group *next;
    pthread_mutex_t lock;
    size_t users;            /* How many are not done yet. */
    struct user *first_user; /* Only of equality deletes. */
    int64_t oldest_data; /* Delete files too old to apply to this sequence number are not read. */
    bool is_loaded;
    bergy_error failure; /* A half-loaded group must fail every task, not only the first. */
    struct bg_key_deletes keys;
};

/* A data file that position deletes of its partition may name; guarded by that group's lock. */
struct target {
    const struct bg_task *task;
    size_t users;
    struct bg_roaring positions;
};

struct bg_delete_cache {
    const struct bg_plan *plan;
    struct bg_arena arena;
    struct shared_group **groups; /* By number; NULL for those that no two tasks can share. */
    struct shared_group *all;
    struct bg_keyset paths;
    struct bg_buf targets; /* By path. */
    const struct bg_task *tasks;
    size_t task_count;
    struct user *users[BG_SCOPE_COUNT]; /* By task; NULL for a scope with no equality deletes. */
    _Atomic(int64_t) room_for_keys;
    size_t matching_bytes;
    bool checks_rows;
    pthread_mutex_t matching; /* One group at a time has those bytes. */
};

static bergy_status add_user(struct bg_delete_cache *cache, const struct bg_task *task, int scope,
                             bergy_error *err)
{
    struct shared_group **slot = &cache->groups[task->deletes[scope]->number];
    if (*slot == NULL) {
        *slot = BG_ARENA_NEW(&cache->arena, struct shared_group);
        if (*slot == NULL) {
            return bg_no_memory(err);
        }
        pthread_mutex_init(&(*slot)->lock, NULL);
        (*slot)->oldest_data = INT64_MAX;
        (*slot)->keys.room = &cache->room_for_keys;
        (*slot)->next = cache->all;
        cache->all = *slot;
    }
    (*slot)->users++;
    (*slot)->oldest_data = BG_MIN((*slot)->oldest_data, task->file->data_sequence_number);
    if (scope < BG_SCOPE_PARTITION_KEYS) {
        return BERGY_OK;
    }
    if (cache->users[scope] == NULL) {
        cache->users[scope] = BG_ARENA_ARRAY(&cache->arena, struct user, cache->task_count);
    }
    if (cache->users[scope] == NULL) {
        return bg_no_memory(err);
    }
    struct user *user = &cache->users[scope][task - cache->tasks];
    *user = (struct user){ .next = (*slot)->first_user, .task = task };
    (*slot)->first_user = user;
    return BERGY_OK;
}

static bergy_status add_target(struct bg_delete_cache *cache, const struct bg_task *task,
                               bergy_error *err)
{
    size_t index = 0;
    bergy_status rc;

    BG_TRY(bg_keyset_add(&cache->paths, bg_str_c(task->file->path), &index, err));
    if (index == BG_BUF_COUNT(&cache->targets, struct target)) {
        bg_buf_append(&cache->targets, &(struct target){ .task = task }, sizeof(struct target));
        BG_TRY(bg_buf_status(&cache->targets, err));
    }
    struct target *target = BG_BUF_ITEMS(&cache->targets, struct target) + index;
    if (target->task->deletes[BG_SCOPE_PARTITION_POSITIONS] !=
        task->deletes[BG_SCOPE_PARTITION_POSITIONS]) {
        return bg_fail(err, BERGY_CORRUPT, "%s is listed in two partitions", task->file->path);
    }
    target->users++;
done:
    return rc;
}

bergy_status bg_delete_cache_new(const struct bg_plan *plan, const struct bg_task *tasks,
                                 size_t task_count, struct bg_delete_cache **out, bergy_error *err)
{
    struct bg_delete_cache *cache = BG_NEW(struct bg_delete_cache);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(cache, err));
    cache->plan = plan;
    cache->tasks = tasks;
    cache->task_count = task_count;
    atomic_init(&cache->room_for_keys, INT64_MAX);
    pthread_mutex_init(&cache->matching, NULL);
    cache->groups = BG_ARENA_ARRAY(&cache->arena, struct shared_group *, plan->delete_group_count);
    BG_TRY(bg_allocated(cache->groups, err));
    for (const struct bg_task *task = tasks; task < tasks + task_count; task++) {
        for (int scope = BG_SCOPE_PARTITION_POSITIONS; scope < BG_SCOPE_COUNT; scope++) {
            BG_TRY(task->deletes[scope] != NULL ? add_user(cache, task, scope, err) : BERGY_OK);
        }
        if (task->deletes[BG_SCOPE_PARTITION_POSITIONS] != NULL) {
            BG_TRY(add_target(cache, task, err));
        }
    }
    *out = cache;
    cache = NULL;
done:
    bg_delete_cache_free(cache);
    return rc;
}

void bg_delete_cache_limit(struct bg_delete_cache *cache, uint64_t budget_bytes, bool checks_rows)
{
    atomic_store(&cache->room_for_keys, (int64_t)(budget_bytes / KEYS_DIVISOR));
    cache->matching_bytes = (size_t)(budget_bytes / MATCHING_DIVISOR);
    cache->checks_rows = checks_rows;
}

static struct target *find_target(const struct bg_delete_cache *cache, struct bg_str path)
{
    size_t index = bg_keyset_find(&cache->paths, path);
    return index != BG_KEY_ABSENT ? BG_BUF_ITEMS(&cache->targets, struct target) + index : NULL;
}

struct loading {
    const struct bg_delete_cache *cache;
    const struct bg_delete_group *group;
    const struct bg_data_file *deletes;
};

static struct bg_roaring *target_positions(void *context, struct bg_str path)
{
    const struct loading *loading = context;
    struct target *target = find_target(loading->cache, path);
    bool applies = target != NULL &&
                   target->task->deletes[BG_SCOPE_PARTITION_POSITIONS] == loading->group &&
                   bg_delete_reaches(loading->deletes, target->task->file->data_sequence_number);
    return applies ? &target->positions : NULL;
}

static bergy_status note_match(void *context, size_t task, uint64_t position,
                               int64_t sequence_number, bergy_error *err)
{
    (void)sequence_number;
    return bg_roaring_add(&BG_BUF_ITEMS((struct bg_buf *)context, struct user *)[task]->matched,
                          position, err);
}

/* Gives up the group's keys, and finds the positions that they delete for all its tasks at once. */
static bergy_status match_group(struct bg_delete_cache *cache, const struct bg_delete_group *group,
                                bergy_error *err)
{
    struct shared_group *shared = cache->groups[group->number];
    struct bg_buf users = { 0 };
    struct bg_buf tasks = { 0 };
    bergy_status rc;

    bg_key_deletes_dispose(&shared->keys);
    for (struct user *user = shared->first_user; user != NULL; user = user->next) {
        bg_buf_append(&users, (const void *)&user, sizeof(struct user *));
        bg_buf_append(&tasks, user->task, sizeof *user->task);
    }
    BG_TRY(bg_buf_status(&users, err));
    BG_TRY(bg_buf_status(&tasks, err));
    struct bg_matching matching = { .plan = cache->plan,
                                    .tasks = BG_BUF_ITEMS(&tasks, struct bg_task),
                                    .task_count = BG_BUF_COUNT(&tasks, struct bg_task),
                                    .only = group,
                                    .budget_bytes = cache->matching_bytes,
                                    .checks_rows = cache->checks_rows,
                                    .visit = note_match,
                                    .context = &users };
    pthread_mutex_lock(&cache->matching);
    rc = bg_match_key_deletes(&matching, err);
    pthread_mutex_unlock(&cache->matching);
done:
    bg_buf_dispose(&users);
    bg_buf_dispose(&tasks);
    return rc;
}

/* Called with the group's lock held. */
static bergy_status load(struct bg_delete_cache *cache, const struct bg_delete_group *group,
                         bergy_error *err)
{
    struct shared_group *shared = cache->groups[group->number];
    size_t count = shared->is_loaded ? 0 : bg_delete_group_reach(group, shared->oldest_data);
    for (size_t i = 0; i < count && shared->failure.status == BERGY_OK; i++) {
        struct loading loading = { cache, group, group->files[i] };
        shared->failure.status =
            loading.deletes->content == BG_CONTENT_EQUALITY_DELETES
                ? bg_key_deletes_add(&shared->keys, cache->plan, loading.deletes, &shared->failure)
                : bg_read_positions(cache->plan->io, loading.deletes, target_positions, &loading,
                                    &shared->failure);
        if (shared->keys.is_overfull) {
            shared->failure.status = match_group(cache, group, &shared->failure);
            break;
        }
    }
    shared->is_loaded = true;
    return shared->failure.status != BERGY_OK ? bg_error_copy(err, &shared->failure) : BERGY_OK;
}

static bergy_status add_shared_positions(struct bg_delete_cache *cache, const struct bg_task *task,
                                         struct bg_roaring *out, bergy_error *err)
{
    const struct bg_delete_group *group = task->deletes[BG_SCOPE_PARTITION_POSITIONS];
    struct target *target = find_target(cache, bg_str_c(task->file->path));
    bergy_status rc;

    pthread_mutex_lock(&cache->groups[group->number]->lock);
    BG_TRY(load(cache, group, err));
    BG_TRY(bg_roaring_union(out, &target->positions, err));
    if (--target->users == 0) {
        bg_roaring_dispose(&target->positions);
    }
done:
    pthread_mutex_unlock(&cache->groups[group->number]->lock);
    return rc;
}

struct own_positions {
    const char *path;
    struct bg_roaring *set;
};

static struct bg_roaring *own_positions(void *context, struct bg_str path)
{
    const struct own_positions *own = context;
    return bg_str_is(path, own->path) ? own->set : NULL;
}

bergy_status bg_delete_cache_positions(struct bg_delete_cache *cache, const struct bg_task *task,
                                       struct bg_roaring *out, bergy_error *err)
{
    const struct bg_delete_group *group = task->deletes[BG_SCOPE_FILE];
    struct own_positions own = { task->file->path, out };
    bergy_status rc = BERGY_OK;

    for (size_t i = bg_delete_group_reach(group, task->file->data_sequence_number); i > 0; i--) {
        BG_TRY(bg_read_positions(cache->plan->io, group->files[i - 1], own_positions, &own, err));
    }
    if (task->deletes[BG_SCOPE_PARTITION_POSITIONS] != NULL) {
        BG_TRY(add_shared_positions(cache, task, out, err));
    }
done:
    return rc;
}

bergy_status bg_delete_cache_keys(struct bg_delete_cache *cache, const struct bg_task *task,
                                  int scope, const struct bg_key_deletes **out,
                                  struct bg_roaring *positions, bergy_error *err)
{
    struct shared_group *shared = cache->groups[task->deletes[scope]->number];
    struct bg_roaring *matched = &cache->users[scope][task - cache->tasks].matched;

    pthread_mutex_lock(&shared->lock);
    bergy_status rc = load(cache, task->deletes[scope], err);
    pthread_mutex_unlock(&shared->lock);
    *out = shared->keys.is_overfull ? NULL : &shared->keys;
    rc = rc == BERGY_OK && *out == NULL ? bg_roaring_union(positions, matched, err) : rc;
    bg_roaring_dispose(matched);
    return rc;
}

void bg_delete_cache_done(struct bg_delete_cache *cache, const struct bg_task *task)
{
    for (int scope = BG_SCOPE_PARTITION_KEYS; scope < BG_SCOPE_COUNT; scope++) {
        if (task->deletes[scope] != NULL) {
            struct shared_group *shared = cache->groups[task->deletes[scope]->number];
            pthread_mutex_lock(&shared->lock);
            if (--shared->users == 0) {
                bg_key_deletes_dispose(&shared->keys);
            }
            pthread_mutex_unlock(&shared->lock);
        }
    }
}

void bg_delete_cache_free(struct bg_delete_cache *cache)
{
    if (cache == NULL) {
        return;
    }
    for (struct shared_group *shared = cache->all; shared != NULL; shared = shared->next) {
        bg_key_deletes_dispose(&shared->keys);
        pthread_mutex_destroy(&shared->lock);
        for (struct user *user = shared->first_user; user != NULL; user = user->next) {
            bg_roaring_dispose(&user->matched);
        }
    }
    pthread_mutex_destroy(&cache->matching);
    for (size_t i = 0; i < BG_BUF_COUNT(&cache->targets, struct target); i++) {
        bg_roaring_dispose(&BG_BUF_ITEMS(&cache->targets, struct target)[i].positions);
    }
    bg_buf_dispose(&cache->targets);
    bg_keyset_dispose(&cache->paths);
    bg_arena_dispose(&cache->arena);
    bg_free(cache);
}
