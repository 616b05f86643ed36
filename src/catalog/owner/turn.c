/*
 * The queue of turns. A note's name says all, so one listing shows the whole queue. The name is
 * `turn-TIME-THREAD-LEASE`, in digits of fixed width, so names sort by arrival.
 */
#include "catalog/owner/turn.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/options.h"
#include "io/access.h"
#include "io/io.h"
#include "io/move.h"

#define KIND "turn"
#define ID_FORMAT "%015" PRId64 "-%016" PRIx64 "-%05" PRId64
#define THREAD_AT 16
#define THREAD_DIGITS 16
#define LEASE_AT 33
#define ID_LENGTH 38

/* How long the first in the queue is waited for, in case its program has died. */
#define MIN_LEASE_MS 2000
#define MAX_LEASE_MS 60000
/* A note this old is not waited for at all. */
#define LAPSE_MS (10 * MAX_LEASE_MS)
#define MAX_POLL_MS 100

struct place {
    char id[ID_LENGTH + 1];
};

/* One look at the queue. */
struct look {
    bergy_io *io;
    struct place passed; /* This one and those before it have had their time. */
    struct place first;
};

static bool has_lapsed(const struct bg_record_note *note)
{
    return note->modified_ms > 0 && note->modified_ms < bg_now_ms() - (int64_t)LAPSE_MS;
}

bool bg_note_is_turn(const struct bg_record_note *note)
{
    return bg_note_id(note, KIND).len == ID_LENGTH;
}

static struct place new_place(int64_t work_ms)
{
    pthread_t self = pthread_self();
    uint64_t thread =
        bg_hash_bytes(bg_str_of(&self, sizeof self)) ^ bg_hash_u64((uint64_t)getpid());
    int64_t lease_ms = BG_MIN(BG_MAX(work_ms * 4, MIN_LEASE_MS), MAX_LEASE_MS);
    char text[64];
    struct place place = { 0 };

    (void)snprintf(text, sizeof text, ID_FORMAT, bg_now_ms(), thread, lease_ms);
    memcpy(place.id, text, ID_LENGTH);
    return place;
}

static int64_t lease_of(const struct place *place)
{
    int64_t lease_ms = 0;
    return bg_parse_int(bg_str_c(place->id + LEASE_AT), &lease_ms) ? BG_MIN(lease_ms, MAX_LEASE_MS)
                                                                   : 0;
}

static bergy_status find_first(void *context, const struct bg_record_note *note, bergy_error *err)
{
    struct look *look = context;
    struct place place = { 0 };

    (void)err;
    if (!bg_note_is_turn(note)) {
        return BERGY_OK;
    }
    memcpy(place.id, bg_note_id(note, KIND).data, ID_LENGTH);
    if (has_lapsed(note) || strcmp(place.id, look->passed.id) == 0) {
        bg_io_discard(look->io, note->location);
    } else if (strcmp(place.id, look->passed.id) > 0 && strcmp(place.id, look->first.id) < 0) {
        look->first = place;
    }
    return BERGY_OK;
}

/* A thread never waits for itself: a callback may commit while its caller has the turn. */
static bergy_status wait_until_first(const struct bg_turn *turn, const struct place *own,
                                     const bergy_runtime *runtime, bergy_error *err)
{
    struct look look = { .io = bg_io_without_move(turn->io) };
    struct place watched = { 0 };
    int64_t since_ms = 0;
    bergy_error ignored;
    bergy_status rc = BERGY_OK;

    while (rc == BERGY_OK) {
        look.first = *own;
        if (bg_notes_list(look.io, turn->folder, find_first, &look, &ignored) != BERGY_OK ||
            memcmp(look.first.id + THREAD_AT, own->id + THREAD_AT, THREAD_DIGITS) == 0) {
            break;
        }
        if (strcmp(look.first.id, watched.id) != 0) {
            watched = look.first;
            since_ms = bg_now_ms();
        }
        int64_t waited_ms = bg_now_ms() - since_ms;
        if (waited_ms < 0 || waited_ms >= lease_of(&watched)) {
            look.passed = watched;
        }
        bg_sleep_ms(BG_MIN(BG_MAX(waited_ms / 8, 1), MAX_POLL_MS));
        rc = bg_runtime_report(runtime, &(bergy_progress){ 0 }, err);
    }
    return rc;
}

bergy_status bg_turn_take(struct bg_turn *turn, const bergy_runtime *runtime, bergy_error *err)
{
    struct place own = new_place(turn->work_ms);
    bergy_io *io = bg_io_without_move(turn->io);

    bg_turn_end(turn);
    turn->is_taken = true;
    bg_note_locate(&turn->note, turn->folder, KIND, bg_str_c(own.id));
    const char *location = bg_buf_text(&turn->note);
    /* Where files may not be deleted, the note could not be withdrawn. */
    if (bg_buf_status(&turn->note, NULL) != BERGY_OK || bg_io_only_tags(io, location) ||
        bg_note_write(io, location, bg_str_c(""), NULL) != BERGY_OK) {
        bg_buf_dispose(&turn->note);
    }
    return wait_until_first(turn, &own, runtime, err);
}

void bg_turn_end(struct bg_turn *turn)
{
    if (turn->note.len > 0) {
        bg_io_discard(bg_io_without_move(turn->io), bg_buf_text(&turn->note));
    }
    bg_buf_dispose(&turn->note);
    turn->is_taken = false;
}
