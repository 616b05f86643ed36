/* The metastore's exclusive lock on a table, kept alive by heartbeats while it is held. */
#ifndef BG_HIVE_LOCK_H
#define BG_HIVE_LOCK_H

#include <pthread.h>

#include "bergy/catalog.h"
#include "catalog/hive/client.h"

/* Start zeroed, which is no lock at all. It must not move. */
struct bg_hive_lock {
    struct bg_hive *hive;
    int64_t id;
    bool is_queued, is_beating, should_stop;
    int64_t interval_ms;
    pthread_t heart;
    pthread_mutex_t mutex;
    pthread_cond_t stop;
};

/* Waits its turn; BERGY_IO if that takes too long. Release the lock also after a failure. */
BG_NODISCARD bergy_status bg_hive_lock(struct bg_hive_lock *lock, struct bg_hive *hive,
                                       bergy_identifier table, bergy_error *err);

/* Fails unless the lock has been held all along. */
BG_NODISCARD bergy_status bg_hive_lock_confirm(const struct bg_hive_lock *lock, bergy_error *err);

void bg_hive_unlock(struct bg_hive_lock *lock);

#endif
