/* The cache: chains for finding, and one list in the order of use. */
#include "serve/cache.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hash.h"

struct bg_cache_item {
    struct bg_cache_item *next_in_bucket, *newer, *older;
    struct bg_ref *value;
    size_t bytes;
    int64_t expires_us;
    size_t key_len;
    uint8_t key[];
};

void bg_cache_init(struct bg_cache *cache, size_t max_bytes)
{
    pthread_mutex_init(&cache->lock, NULL);
    cache->max_bytes = max_bytes;
    cache->seed = bg_random_u64();
}

/* The link that points to the key's item, or else the NULL at the end of its chain. */
static struct bg_cache_item **find(struct bg_cache *cache, struct bg_str key)
{
    uint64_t hash = bg_hash_combine(bg_hash_bytes(key), cache->seed);
    struct bg_cache_item **link = &cache->buckets[hash % BG_CACHE_BUCKETS];

    while (*link != NULL && !bg_str_equal(bg_str_of((*link)->key, (*link)->key_len), key)) {
        link = &(*link)->next_in_bucket;
    }
    return link;
}

static void leave_list(struct bg_cache *cache, const struct bg_cache_item *item)
{
    *(item->newer != NULL ? &item->newer->older : &cache->newest) = item->older;
    *(item->older != NULL ? &item->older->newer : &cache->oldest) = item->newer;
}

static void join_list(struct bg_cache *cache, struct bg_cache_item *item)
{
    item->newer = NULL;
    item->older = cache->newest;
    *(cache->newest != NULL ? &cache->newest->newer : &cache->oldest) = item;
    cache->newest = item;
}

/* Moves an item, or NULL, to the chain `*dropped`, which is freed once the lock is let go. */
static void drop(struct bg_cache *cache, struct bg_cache_item *item, struct bg_cache_item **dropped)
{
    if (item != NULL) {
        *find(cache, bg_str_of(item->key, item->key_len)) = item->next_in_bucket;
        leave_list(cache, item);
        cache->bytes -= item->bytes;
        item->next_in_bucket = *dropped;
        *dropped = item;
    }
}

static void unlock_and_free(struct bg_cache *cache, struct bg_cache_item *dropped)
{
    pthread_mutex_unlock(&cache->lock);
    while (dropped != NULL) {
        struct bg_cache_item *next = dropped->next_in_bucket;
        bg_ref_release(dropped->value);
        bg_free(dropped);
        dropped = next;
    }
}

struct bg_ref *bg_cache_get(struct bg_cache *cache, struct bg_str key)
{
    struct bg_ref *value = NULL;
    int64_t now_us = bg_steady_us();

    pthread_mutex_lock(&cache->lock);
    struct bg_cache_item *item = *find(cache, key);
    if (item != NULL && now_us < item->expires_us) {
        leave_list(cache, item);
        join_list(cache, item);
        value = bg_ref_retain(item->value);
    }
    pthread_mutex_unlock(&cache->lock);
    return value;
}

void bg_cache_put(struct bg_cache *cache, struct bg_str key, struct bg_ref *value, size_t bytes,
                  int64_t life_ms)
{
    struct bg_cache_item *item = bg_alloc(1, sizeof *item + key.len);
    struct bg_cache_item *dropped = NULL;

    pthread_mutex_lock(&cache->lock);
    drop(cache, *find(cache, key), &dropped);
    if (item != NULL) {
        item->value = bg_ref_retain(value);
        item->bytes = bytes + sizeof *item + key.len;
        item->expires_us = bg_steady_us() + life_ms * 1000;
        item->key_len = key.len;
        memcpy(item->key, key.data, key.len);
        *find(cache, key) = item;
        join_list(cache, item);
        cache->bytes += item->bytes;
    }
    while (cache->bytes > cache->max_bytes && cache->oldest != cache->newest) {
        drop(cache, cache->oldest, &dropped);
    }
    unlock_and_free(cache, dropped);
}

void bg_cache_remove(struct bg_cache *cache, struct bg_str key)
{
    struct bg_cache_item *dropped = NULL;

    pthread_mutex_lock(&cache->lock);
    drop(cache, *find(cache, key), &dropped);
    unlock_and_free(cache, dropped);
}

static void drop_older_than(struct bg_cache *cache, int64_t now_us)
{
    struct bg_cache_item *dropped = NULL;

    pthread_mutex_lock(&cache->lock);
    for (struct bg_cache_item *item = cache->oldest, *newer; item != NULL; item = newer) {
        newer = item->newer;
        drop(cache, item->expires_us <= now_us ? item : NULL, &dropped);
    }
    unlock_and_free(cache, dropped);
}

void bg_cache_expire(struct bg_cache *cache)
{
    drop_older_than(cache, bg_steady_us());
}

void bg_cache_dispose(struct bg_cache *cache)
{
    drop_older_than(cache, INT64_MAX);
    pthread_mutex_destroy(&cache->lock);
}
