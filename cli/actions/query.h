/*
 * Having `bergy-sql`, a program of the Python package, run a query.
 *
 * The two talk over a socket, so that no secret is on a command line and the standard streams stay
 * the user's. The request is names and values, each ended by a NUL, and then an empty name. The
 * reply is a series of parts: a letter, a length of 8 bytes with the lowest first, and that many
 * bytes.
 *
 * - `R` is some rows, as a Parquet file. The first gives the columns, and may have no row.
 * - `E` is the message of a failure, and `Z` the end. Either comes last.
 *
 * The program ends as soon as the command hangs up, however that comes about.
 */
#ifndef CLI_ACTIONS_QUERY_H
#define CLI_ACTIONS_QUERY_H

#include "cli.h"

/* Gives the query's rows to `use`. The program is stopped when the command ends, if it still runs.
 */
bergy_status run_query(struct cli *cli, bergy_properties request,
                       bergy_status (*use)(struct cli *cli, struct ArrowArrayStream *rows));

#endif
