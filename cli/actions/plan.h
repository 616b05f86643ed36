/* Plans a scan as its flags say. */
#ifndef CLI_ACTIONS_PLAN_H
#define CLI_ACTIONS_PLAN_H

#include "cli.h"

/* Three lists of flags. They choose the columns and the limit, the filter, and the snapshot. */
extern const struct flag select_flags[];
extern const struct flag filter_flags[];
extern const struct flag snapshot_flags[];

/* Opens the table of the first operand, and reads whichever of those flags were given. */
bergy_status open_scan(struct cli *cli, const bergy_table **table, bergy_scan_options *options);

/* Plans the table of the first operand. `table` may be NULL. */
bergy_status plan_scan(struct cli *cli, const bergy_table **table, const bergy_plan **out);

#endif
