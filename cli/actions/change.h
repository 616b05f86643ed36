/* What the commands that write rows share. Each is one step of one transaction. */
#ifndef CLI_ACTIONS_CHANGE_H
#define CLI_ACTIONS_CHANGE_H

#include "actions/input.h"
#include "output/results.h"

/* For every such command: the branch, the key, the condition and `--dry-run`. */
extern const struct flag commit_flags[];
/* For one that may make its table. It goes with `definition_flags`. */
extern const struct flag may_create_flags[];
/* For one that calls open_rows(). It goes with `input_flags`. */
extern const struct flag load_flags[];

/* What the operands after the table are. */
enum change_input {
    CHANGE_READS_ROWS,   /* Files, whose rows the step gets from open_rows(). */
    CHANGE_KEEPS_FILES,  /* Files that join the table as they are. */
    CHANGE_MERGES_ROWS,  /* Files of rows, which a dry run really joins with the table. */
    CHANGE_READS_NOTHING /* The step's own business. */
};

struct change {
    const char *table_name;
    enum change_input kind;
    struct texts files; /* The operands after the table. */
    bergy_table_definition definition;
    const bergy_expr *filter; /* From --where. */
    const bergy_merge *merge; /* What open_rows reads the files for, if they are merged. */
    bergy_change_options options;
    bergy_change_report report;
    /* If set, no other table will do, and `definition` is not checked. Empty if it has no UUID. */
    const char *table_uuid;
    const bergy_table *table; /* As this attempt found it; NULL if it makes the table. */
    bergy_transaction *transaction;
    struct input input;
    bool had_branch;
    struct named_cell detail; /* What else the step has to tell in JSON, if it has a name. */
};

/* Adds the command's step to `change->transaction`. It is called anew after a conflict. */
typedef bergy_status (*change_step)(struct cli *cli, struct change *change);

/* Reads the flags, makes the step, commits, and says what was done. */
bergy_status run_change(struct cli *cli, enum change_input kind, change_step step);

/*
 * Its parts. The first reads the flags and finds the table, and the second goes on to commit.
 * `table_uuid` may be NULL.
 */
bergy_status prepare_change(struct cli *cli, enum change_input kind, struct change *change);
bergy_status make_change(struct cli *cli, enum change_input kind, change_step step,
                         const char *table_uuid, struct change *change);
void print_change(struct cli *cli, const struct change *change);

/* Opens the files as `change->input.rows`. */
bergy_status open_rows(struct cli *cli, struct change *change);

/* The help's words on the FILE operands. */
#define ABOUT_FILES                                                                                \
    "FILE is Parquet, ORC, CSV, TSV, JSON, GeoJSON or an Excel workbook, plain or in gzip or\n"    \
    "zstd; a folder, zip archive or pattern of them; or - for standard input. Columns are\n"       \
    "matched by name. Unless --rejects is given, either every row is committed or none is."

#endif
