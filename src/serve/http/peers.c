/* Counting connections, and cutting those that are too slow. */
#include "serve/http/peers.h"

#include "base/clock.h"
#include "serve/limits.h"

void bg_peers_init(struct bg_peers *peers, struct bg_serve_metrics *metrics)
{
    peers->metrics = metrics;
    pthread_mutex_init(&peers->lock, NULL);
    pthread_cond_init(&peers->all_idle, NULL);
}

void bg_peers_dispose(struct bg_peers *peers)
{
    pthread_mutex_destroy(&peers->lock);
    pthread_cond_destroy(&peers->all_idle);
}

void bg_peer_allow(struct bg_peer *peer, uint64_t bytes)
{
    peer->deadline_us =
        bg_steady_us() + (BG_SERVE_GRACE_MS + (int64_t)(bytes / BG_SERVE_MIN_BYTES_PER_MS)) * 1000;
}

void bg_peer_pause(struct bg_peer *peer)
{
    peer->deadline_us = INT64_MAX;
}

/* The connection's own thread then finds it ended, and closes it. */
static void cut(struct bg_peers *peers, struct bg_peer *peer)
{
    shutdown(peer->socket, SHUT_RDWR);
    peer->is_cut = true;
    peers->count--;
    peers->metrics->connections_cut++;
}

static struct bg_peer *idle_longest(const struct bg_peers *peers)
{
    struct bg_peer *found = NULL;

    for (struct bg_peer *peer = peers->first; peer != NULL; peer = peer->next) {
        if (!peer->is_cut && !peer->is_busy &&
            (found == NULL || peer->deadline_us < found->deadline_us)) {
            found = peer;
        }
    }
    return found;
}

void bg_peers_add(struct bg_peers *peers, struct bg_peer *peer)
{
    bg_peer_allow(peer, 0);
    pthread_mutex_lock(&peers->lock);
    struct bg_peer *idle = peers->count >= BG_SERVE_MAX_CONNECTIONS ? idle_longest(peers) : NULL;
    if (idle != NULL) {
        cut(peers, idle);
    }
    peer->is_surplus = peers->count++ >= BG_SERVE_MAX_CONNECTIONS;
    peer->next = peers->first;
    if (peers->first != NULL) {
        peers->first->previous = peer;
    }
    peers->first = peer;
    peers->metrics->connections++;
    pthread_mutex_unlock(&peers->lock);
}

static void set_busy(struct bg_peers *peers, struct bg_peer *peer, bool is_busy)
{
    peers->busy_count = peers->busy_count + is_busy - peer->is_busy;
    peer->is_busy = is_busy;
    if (peers->busy_count == 0) {
        pthread_cond_signal(&peers->all_idle);
    }
}

void bg_peers_remove(struct bg_peers *peers, struct bg_peer *peer)
{
    pthread_mutex_lock(&peers->lock);
    set_busy(peers, peer, false);
    *(peer->previous != NULL ? &peer->previous->next : &peers->first) = peer->next;
    if (peer->next != NULL) {
        peer->next->previous = peer->previous;
    }
    peers->count -= !peer->is_cut;
    peers->metrics->connections--;
    pthread_mutex_unlock(&peers->lock);
}

void bg_peers_set_busy(struct bg_peers *peers, struct bg_peer *peer, bool is_busy)
{
    peer->deadline_us =
        bg_steady_us() + (int64_t)(is_busy ? BG_SERVE_GRACE_MS : BG_SERVE_IDLE_MS) * 1000;
    pthread_mutex_lock(&peers->lock);
    set_busy(peers, peer, is_busy);
    pthread_mutex_unlock(&peers->lock);
}

void bg_peers_cut_late(struct bg_peers *peers)
{
    int64_t now_us = bg_steady_us();

    pthread_mutex_lock(&peers->lock);
    for (struct bg_peer *peer = peers->first; peer != NULL; peer = peer->next) {
        if (!peer->is_cut && peer->deadline_us < now_us) {
            cut(peers, peer);
        }
    }
    pthread_mutex_unlock(&peers->lock);
}

void bg_peers_await_idle(struct bg_peers *peers)
{
    pthread_mutex_lock(&peers->lock);
    while (peers->busy_count > 0) {
        pthread_cond_wait(&peers->all_idle, &peers->lock);
    }
    pthread_mutex_unlock(&peers->lock);
}
