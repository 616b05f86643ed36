/* Counting what a `bergy_io` has read. */
#ifndef BG_TRAFFIC_H
#define BG_TRAFFIC_H

#include <stdatomic.h>
#include <stdint.h>

struct bg_traffic {
    atomic_uint_fast64_t requests, bytes;
};

static inline void bg_traffic_add(struct bg_traffic *traffic, uint64_t requests, uint64_t bytes)
{
    atomic_fetch_add_explicit(&traffic->requests, requests, memory_order_relaxed);
    atomic_fetch_add_explicit(&traffic->bytes, bytes, memory_order_relaxed);
}

#endif
