/* Writing a table's rows to a file or the screen. */
#ifndef CLI_OUTPUT_ROWS_H
#define CLI_OUTPUT_ROWS_H

#include "arguments/flags.h"
#include "output/grid.h"

extern const struct flag output_flags[];

/* Reads all the rows, and leaves the first few in a grid that is yet to be finished. */
bergy_status hold_first_rows(struct cli *cli, struct ArrowArrayStream *rows, uint64_t limit,
                             struct grid **out);

/* Finds what is wrong with `output_flags` before any work is done. */
bergy_status check_output_flags(struct cli *cli);

/* NULL for standard output. */
const char *output_file(const struct cli *cli);

/*
 * Writes rows as `output_flags` say, but for `--count`. `rows` is from new_stream(). `table` is
 * theirs, or NULL if the caller has seen to bergy_table_check_output().
 */
bergy_status write_rows(struct cli *cli, const bergy_table *table, struct ArrowArrayStream *rows);

/* The same, or with `--count` it reads the rows and prints how many they are. */
bergy_status write_or_count(struct cli *cli, const bergy_table *table,
                            struct ArrowArrayStream *rows);

#endif
