/* The shared files ~/.aws/config and ~/.aws/credentials. */
#ifndef BG_AWS_PROFILE_H
#define BG_AWS_PROFILE_H

#include "base/arena.h"

/* The settings of one profile from both files, in `arena`; none if neither has it. */
BG_NODISCARD bergy_status bg_aws_profile(const char *name, struct bg_arena *arena,
                                         bergy_properties *out, bergy_error *err);

#endif
