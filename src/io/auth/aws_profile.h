/* The shared files ~/.aws/config and ~/.aws/credentials. */
#ifndef BG_AWS_PROFILE_H
#define BG_AWS_PROFILE_H

#include "base/arena.h"

/*
 * The settings of one profile from both files, in `arena`; none if neither has it. One that is
 * nested has a key such as `s3.endpoint_url`.
 */
BG_NODISCARD bergy_status bg_aws_profile(const char *name, struct bg_arena *arena,
                                         bergy_properties *out, bergy_error *err);

/* The same for a `services` section. */
BG_NODISCARD bergy_status bg_aws_services(const char *name, struct bg_arena *arena,
                                          bergy_properties *out, bergy_error *err);

#endif
