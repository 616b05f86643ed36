/* S3, GCS and Azure as one storage back end, which picks credentials by location. */
#ifndef BG_CLOUD_H
#define BG_CLOUD_H

#include <stdatomic.h>

#include "bergy/sys/storage.h"
#include "io/grant.h"

/* What has been read. */
struct bg_traffic {
    atomic_uint_fast64_t requests, bytes;
};

static inline void bg_traffic_add(struct bg_traffic *traffic, uint64_t requests, uint64_t bytes)
{
    atomic_fetch_add_explicit(&traffic->requests, requests, memory_order_relaxed);
    atomic_fetch_add_explicit(&traffic->bytes, bytes, memory_order_relaxed);
}

/* The context for bg_cloud_storage. */
struct bg_cloud;

extern const bergy_storage bg_cloud_storage;

bool bg_cloud_serves(struct bg_str scheme);

/*
 * Borrows `properties` and `traffic`, and on success owns `grant->context`. It shares the
 * connections of `base`, which may be NULL. Settings are read when a bucket is first used.
 */
BG_NODISCARD bergy_status bg_cloud_new(bergy_properties properties, const struct bg_grant *grant,
                                       struct bg_cloud *base, struct bg_traffic *traffic,
                                       struct bg_cloud **out, bergy_error *err);
void bg_cloud_free(struct bg_cloud *cloud);

#endif
