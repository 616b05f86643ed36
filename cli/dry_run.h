/* `--dry-run` of the commands that read files. */
#ifndef CLI_DRY_RUN_H
#define CLI_DRY_RUN_H

#include "input.h"

/*
 * Reads every row as a load would, and shows the plan and the first rows. `table` is NULL if the
 * load would make one, as `definition` says. Nothing is written.
 */
bergy_status show_load(struct cli *cli, const char *operand, struct texts files,
                       const bergy_table *table, bergy_table_definition definition);

#endif
