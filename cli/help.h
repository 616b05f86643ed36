/* Help, made from the command table. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli.h"

/* Describes the chosen command, or else lists those that the words so far could start. */
void print_help(struct cli *cli);

#endif
