/*
 * A map from bytes to shared objects, bounded by their size and their age. When it is full, what
 * was used longest ago goes. Threads may share it.
 */
#ifndef BG_SERVE_CACHE_H
#define BG_SERVE_CACHE_H

#include <pthread.h>

#include "base/ref.h"
#include "base/str.h"

#define BG_CACHE_BUCKETS 4096

struct bg_cache {
    pthread_mutex_t lock;
    size_t max_bytes, bytes;
    uint64_t seed;
    struct bg_cache_item *newest, *oldest;
    struct bg_cache_item *buckets[BG_CACHE_BUCKETS];
};

/* The cache must be zeroed. */
void bg_cache_init(struct bg_cache *cache, size_t max_bytes);
void bg_cache_dispose(struct bg_cache *cache);

/* Gives a new reference, or NULL. */
struct bg_ref *bg_cache_get(struct bg_cache *cache, struct bg_str key);

/*
 * Retains the value in place of any that the key had. The newest stays even if it alone is too
 * large. If memory is short, the key is left with none.
 */
void bg_cache_put(struct bg_cache *cache, struct bg_str key, struct bg_ref *value, size_t bytes,
                  int64_t life_ms);
void bg_cache_remove(struct bg_cache *cache, struct bg_str key);

/* Frees what has outlived its time, which bg_cache_get never gives in any case. */
void bg_cache_expire(struct bg_cache *cache);

#endif
