/* Avro files of any schema, as other writers might make them, and damaged copies of files. */
#ifndef TEST_AVRO_H
#define TEST_AVRO_H

#include "io/io.h"
#include "support/check.h"

/* Storage that lasts until the program ends. */
bergy_io *test_io(void);

/* A `memory:` location there that nothing has used. It does not allocate. */
const char *test_new_location(void);

/* The bytes of a file, in test_arena(). */
struct bg_str test_file_bytes(const char *location);

/* Writes a new file and returns its location. */
const char *test_file_of(struct bg_str bytes);

/* A copy of an Avro file of ours with no checksum, as other writers leave theirs. */
const char *test_unsealed_file(const char *location);

/* A new file with a few of the bytes changed or cut off. */
const char *test_damaged_file(struct bg_str bytes, uint64_t *random);

/* Returns the JSON with single quotes made double, which spares tests the backslashes. */
const char *test_quotes(const char *json);

struct test_avro_style {
    const char *codec; /* NULL for none. */
    bool sized_blocks; /* Arrays and maps come an item to a block, each with its size in bytes. */
    size_t copies;     /* Of the list of records; 0 is 1. */
};

/*
 * Writes a file and returns its location. Both texts may use single quotes. A record is an array of
 * its fields, where the last may be left out if null; a map is an array of pairs; a union is
 * [branch, value], unless it is an optional; and bytes and fixeds are hexadecimal.
 */
const char *test_avro_file(const char *schema, const char *records, struct test_avro_style style);

#endif
