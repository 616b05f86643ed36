/* The services that issue temporary AWS credentials. Each fills `out` with strings in `arena`. */
#ifndef BG_AWS_SOURCES_H
#define BG_AWS_SOURCES_H

#include "io/auth/sigv4.h"

struct bg_aws_role {
    const char *sts_url, *region;
    const char *arn;
    const char *session_name, *external_id, *duration_seconds; /* Each may be NULL. */
    bergy_properties tags;                                     /* For the session. */
    const char *policy; /* JSON that limits the session further. May be NULL. */
    /* What proves the right to it: a file with a web identity token, or else credentials. */
    const char *token_file;
    struct bg_credentials caller;
};

BG_NODISCARD bergy_status bg_aws_assume_role(struct bg_http *http, const struct bg_aws_role *role,
                                             struct bg_arena *arena, struct bg_credentials *out,
                                             bergy_error *err);

/* Runs a profile's `credential_process`. */
BG_NODISCARD bergy_status bg_aws_ask_process(const char *command, struct bg_arena *arena,
                                             struct bg_credentials *out, bergy_error *err);

/* These two leave `out` alone where there is no such service, or it is turned off. */
BG_NODISCARD bergy_status bg_aws_ask_container(struct bg_http *http, struct bg_arena *arena,
                                               struct bg_credentials *out, bergy_error *err);
BG_NODISCARD bergy_status bg_aws_ask_instance(struct bg_http *http, struct bg_arena *arena,
                                              struct bg_credentials *out, bergy_error *err);

#endif
