/* Comparing a table with its model. */
#ifndef MODEL_CHECKS_H
#define MODEL_CHECKS_H

#include "table/model/model.h"

/* Reads every ref: whole, and by a random filter. */
void check_heads(const bergy_table *table, const struct model *model);

/*
 * Checks the heads, and each snapshot that is new: its rows, lineage, summary and changes. Returns
 * how many those are.
 */
size_t check_commit(const bergy_table *before, const bergy_table *after, struct model *model);

/* Reads every snapshot's rows and their lineage, and checks that the table has no others. */
void check_snapshots(const bergy_table *table, const struct model *model);

/* Reads every snapshot again, and main's whole history, and accounts for every file. */
void check_history(const bergy_table *table, const struct model *model);

/* The account alone: the files in storage are exactly those that the table reaches. */
void check_files(const bergy_table *table);

/* Half of that, for a table that may name files as they were elsewhere: it reaches all that it has.
 */
void check_no_garbage(const bergy_table *table);

/* Exempts a file that the test itself wrote from that account. */
void allow_stray_file(const char *path);
void forget_stray_files(void);

/* Those of the branch's `rows` that share a file with the row `serial`. */
struct model_rows rows_of_file(const bergy_table *table, const char *branch, struct model_rows rows,
                               int serial, const char **path);

#endif
