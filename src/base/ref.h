/* Shared ownership. A shared object starts with a bg_ref, and any thread may drop it. */
#ifndef BG_REF_H
#define BG_REF_H

#include <stdatomic.h>
#include <stddef.h>

struct bg_ref {
    atomic_size_t count;
    void (*destroy)(struct bg_ref *ref);
};

static inline void bg_ref_init(struct bg_ref *ref, void (*destroy)(struct bg_ref *ref))
{
    atomic_init(&ref->count, 1);
    ref->destroy = destroy;
}

/* Both accept NULL. */
static inline struct bg_ref *bg_ref_retain(struct bg_ref *ref)
{
    if (ref != NULL) {
        atomic_fetch_add_explicit(&ref->count, 1, memory_order_relaxed);
    }
    return ref;
}

static inline void bg_ref_release(struct bg_ref *ref)
{
    if (ref != NULL && atomic_fetch_sub_explicit(&ref->count, 1, memory_order_acq_rel) == 1) {
        ref->destroy(ref);
    }
}

#endif
