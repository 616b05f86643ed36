/* Calls to the AWS Glue API. */
#ifndef BG_GLUE_CLIENT_H
#define BG_GLUE_CLIENT_H

#include "bergy/io.h"
#include "encoding/json.h"
#include "io/auth/aws.h"

struct bg_glue {
    struct bg_arena arena;
    struct bg_aws aws;
    const char *url, *region;
    const char *catalog_id; /* May be NULL. */
    bool skips_archive;
};

/* The back end's `open` and `destroy`. */
BG_NODISCARD bergy_status bg_glue_open(void **context, const char *name,
                                       bergy_properties properties, bergy_io *io, bergy_error *err);
void bg_glue_destroy(void *context);

struct bg_glue_call {
    struct bg_glue *glue;
    const char *action;
    struct bg_buf body; /* An open object, for the caller to add members to. */
    struct bg_arena arena;
    const struct bg_json *answer;
    uint64_t serial;
    size_t refusals;
};

struct bg_glue_call bg_glue_start(struct bg_glue *glue, const char *action);

/*
 * `if_missing` is the status for an entity that is not found. An action that does not start with
 * "Get" is not repeated, and is BERGY_COMMIT_UNKNOWN if it may have been carried out.
 */
BG_NODISCARD bergy_status bg_glue_send(struct bg_glue_call *call, bergy_status if_missing,
                                       bergy_error *err);

/* Accepts a zeroed call. */
void bg_glue_dispose(struct bg_glue_call *call);

/* Sends and disposes. */
BG_NODISCARD bergy_status bg_glue_run(struct bg_glue_call *call, bergy_status if_missing,
                                      bergy_error *err);

#endif
