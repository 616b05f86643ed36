/* The lines that connect other engines to a server. */
#ifndef CLI_OUTPUT_ENGINES_H
#define CLI_OUTPUT_ENGINES_H

#include "cli.h"

void print_engine_settings(const char *uri, bool authenticates, bool is_on_s3);

#endif
