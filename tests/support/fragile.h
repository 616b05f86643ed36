/* A store and a catalog of one table, both in memory, whose calls and allocations fail on demand.
 */
#ifndef TEST_FRAGILE_H
#define TEST_FRAGILE_H

#include "support/tables.h"

enum test_fault {
    TEST_NO_MEMORY,
    TEST_CALL_FAILS,
    /* The same, except that a commit lands before its reply is lost. */
    TEST_REPLY_LOST
};

/* Opens the catalog, with no table and no file. */
bergy_catalog *test_fragile_open(void);

/* Remembers the files and the table as they are now, and goes back to that. */
void test_fragile_save(void);
void test_fragile_restore(void);

/* Whether the catalog points elsewhere than it did, and how many more files there are. */
bool test_fragile_has_moved(void);
long test_fragile_files_added(void);

/* Lets `count` allocations or calls pass. Then one fails, or if `is_persistent` all. */
void test_fragile_arm(enum test_fault kind, long count, bool is_persistent);

/* Ends that, and tells whether anything was failed. */
bool test_fragile_disarm(void);

#endif
