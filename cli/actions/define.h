/* New tables, as their flags describe them. */
#ifndef CLI_ACTIONS_DEFINE_H
#define CLI_ACTIONS_DEFINE_H

#include "arguments/flags.h"
#include "output/results.h"

extern const struct flag definition_flags[];

/* Reads the flags that describe a new table. The schema is NULL without `--schema`. */
bergy_status read_definition(struct cli *cli, bergy_table_definition *out);

/* Gives the definition a schema that can hold `rows`. */
bergy_status infer_schema(struct cli *cli, struct ArrowArrayStream *rows,
                          bergy_table_definition *definition);

/*
 * Gives the definition the field ids of imported files. If it has no partitioning, it also gets
 * that of the files' folders.
 */
bergy_status fit_to_files(struct cli *cli, struct texts files, bergy_table_definition *definition);

/* Creates the table in a catalog in memory, which checks it and spells it in the standard way. */
bergy_status rehearse_creation(struct cli *cli, bergy_table_definition definition,
                               bergy_table **out);

/* Fails if the flags ask for something that the existing table is not. */
bergy_status check_definition(struct cli *cli, const char *operand, const bergy_table *table,
                              const bergy_table_definition *definition);

/* Starts a new table. Its namespace is made if need be, and goes again if it stays empty. */
bergy_status begin_creation(struct cli *cli, const char *operand,
                            const bergy_table_definition *definition, bergy_transaction **out);

/* Makes the missing namespaces above `name`. They too are dropped again if they stay empty. */
bergy_status provide_parents(struct cli *cli, bergy_identifier name);

/* A table's partitioning and sort order; NULL for none. */
bergy_status layout_texts(struct cli *cli, const bergy_table *table, const char **partition_by,
                          const char **sort_by);

/* A schema's columns as `--schema` takes them. */
bergy_status schema_text(struct cli *cli, const bergy_schema *schema, const char **out);

/* A schema as a cell of a result: that text, or with `--json` the table spec's JSON. */
bergy_status schema_cell(struct cli *cli, const bergy_schema *schema, struct cell *out);

#endif
