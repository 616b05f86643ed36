/* Zip archives and workbooks made from text. All that is returned lives in the caller's buffer. */
#ifndef TEST_BOOKS_H
#define TEST_BOOKS_H

#include "base/buf.h"

struct test_member {
    const char *name;
    struct bg_str bytes;
};

/* Appends an archive of stored members to an empty buffer. */
void test_zip(const struct test_member *members, size_t count, struct bg_buf *out);

/* The parts of a workbook, each a whole XML document. */
enum {
    TEST_SHEET,
    TEST_STRINGS,
    TEST_STYLES,
    TEST_WORKBOOK,
    TEST_RELATIONSHIPS,
    TEST_PARTS
};

/* A part without data gets a default: one sheet, "S", and no strings or styles. */
void test_book(const struct bg_str parts[TEST_PARTS], struct bg_buf *out);

extern const char *const test_default_parts[TEST_PARTS];

#endif
