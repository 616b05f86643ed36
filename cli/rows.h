/* Rows in from files, and out to a file or the screen. */
#ifndef CLI_ROWS_H
#define CLI_ROWS_H

#include "flags.h"

extern const struct flag input_flags[];
extern const struct flag output_flags[];

/* Reads `files` as `input_flags` say. Without a `schema`, one is inferred. */
bergy_status read_rows(struct cli *cli, struct texts files, const bergy_schema *schema,
                       struct ArrowArrayStream **out);

/* Finds what is wrong with `output_flags` before any work is done. */
bergy_status check_output_flags(struct cli *cli);

/* Writes a table's rows as `output_flags` say, but for `--count`. `rows` is from new_stream(). */
bergy_status write_rows(struct cli *cli, const bergy_table *table, struct ArrowArrayStream *rows);

#endif
