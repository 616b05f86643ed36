/*
 * What lies outside the library, replaced at link time: no input opens a socket or waits, and time
 * and randomness repeat.
 */
#ifndef FUZZ_WORLD_H
#define FUZZ_WORLD_H

#include "base/str.h"

/* Between HTTP answers, each of which starts with its status in three digits. */
#define FUZZ_ANSWER_END '\x1e'

/* Starts time again, and randomness from `seed`. */
void fuzz_world_reset(uint64_t seed);

/* Borrows what any server will say: HTTP answers, or the bytes of a socket. */
void fuzz_world_answer(struct bg_str answers);

#endif
