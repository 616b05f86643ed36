/* cmocka, and the few helpers that every test needs. */
#ifndef TEST_CHECK_H
#define TEST_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arena.h"

/* Pass `&test_error` to calls, and check them with the two macros below. */
extern bergy_error test_error;

#define assert_ok(call) check_status((call), BERGY_OK, NULL, __FILE__, __LINE__)

/* Checks the status, and that the message holds `words`. */
#define assert_fails(call, status, words) check_status((call), status, words, __FILE__, __LINE__)

void check_status(bergy_status actual, bergy_status expected, const char *words, const char *file,
                  int line);

/* An arena that lasts until the program ends. */
struct bg_arena *test_arena(void);

/* Disposes of `buf` and returns its text, in that arena. */
const char *test_text(struct bg_buf *buf);

/* A new, empty folder that is removed when the program ends. */
const char *test_folder(void);

/* The path of a file of the shared corpus. Without the corpus the test skips, or fails in CI. */
const char *test_corpus_path(const char *relative);

/* A file that is kept under tests/. */
const char *test_source_path(const char *relative);

/* The next number of a seeded sequence. */
uint64_t test_random(uint64_t *state);

/*
 * Fails the first allocation of `attempt`, then the second, and so on until it meets no fault. Each
 * attempt must end in BERGY_NO_MEMORY or succeed; LeakSanitizer finds what it left behind.
 */
void test_each_allocation_fault(bergy_status (*attempt)(void *context), void *context);

#endif
