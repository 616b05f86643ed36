/* A snapshot's live rows, shown so that an estimate cannot pass for a count. */
#ifndef CLI_OUTPUT_ROW_COUNT_H
#define CLI_OUTPUT_ROW_COUNT_H

#include "output/results.h"

/* For people an estimate says that it is one. A program must be given `is_exact` beside it. */
struct cell rows_cell(struct cli *cli, const bergy_row_count *count, bool is_for_people);

#endif
