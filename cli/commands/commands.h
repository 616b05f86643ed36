/* The lists that make up the command table in main.c, each from the file of its name. */
#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "cli.h"

extern const struct command write_commands[];
extern const struct command scan_commands[];
extern const struct command sql_commands[];
extern const struct command inspect_commands[];
extern const struct command describe_commands[];
extern const struct command history_commands[];
extern const struct command merge_commands[];
extern const struct command undo_commands[];
extern const struct command ref_commands[];
extern const struct command alter_commands[];
extern const struct command maintain_commands[];
extern const struct command compact_commands[];
extern const struct command cleanup_commands[];
extern const struct command health_commands[];
extern const struct command statistics_commands[];
extern const struct command catalog_commands[];
extern const struct command copy_commands[];
extern const struct command view_commands[];
extern const struct command lake_commands[];
extern const struct command property_commands[];
extern const struct command serve_commands[];
extern const struct command client_commands[];
extern const struct command shell_commands[];

#endif
