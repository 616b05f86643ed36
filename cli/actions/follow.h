/* `append TABLE - --commit-every TIME`: committing a pipe's rows as they come. */
#ifndef CLI_ACTIONS_FOLLOW_H
#define CLI_ACTIONS_FOLLOW_H

#include "actions/change.h"

/* Makes one change of each portion of standard input, until that ends or a signal comes. */
bergy_status follow_input(struct cli *cli, change_step step);

#endif
