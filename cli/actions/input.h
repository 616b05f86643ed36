/* Reading the rows of input files, as the flags say. */
#ifndef CLI_ACTIONS_INPUT_H
#define CLI_ACTIONS_INPUT_H

#include "arguments/flags.h"

extern const struct flag input_flags[];

/* A copy of a bergy_read_plan, which is filled in when the rows end. */
struct input {
    struct ArrowArrayStream *rows; /* NULL until the files are opened. */
    bergy_read_plan plan;
    bool has_marks; /* The rows end with BERGY_MISSING_COLUMN. */
    struct cli *cli;
};

/* The options that say how the files are written. */
bergy_status read_input_flags(struct cli *cli, bergy_files_read_options *options);

/*
 * Reads `files` as `input_flags` say, to fit `schema`; without that, one is inferred. `table` is
 * NULL unless the rows are for one that exists, and `merge` unless they are for one. Do not move
 * `input` afterwards.
 */
bergy_status open_input(struct cli *cli, struct texts files, const bergy_schema *schema,
                        const bergy_table *table, const bergy_merge *merge, struct input *input);

/* Says what was inferred, and how many rows were rejected. */
void report_input(const struct input *input);

/* Standard input and pipes give their bytes only once. */
bool can_read_again(struct texts files);

#endif
