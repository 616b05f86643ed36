/* The storage for one table: what the server vends for it, and signing through the server. */
#ifndef BG_REST_ACCESS_H
#define BG_REST_ACCESS_H

#include "catalog/rest/client.h"
#include "io/grant.h"

/* The context of such a grant. */
struct bg_rest_access {
    struct bg_rest *rest;
    struct bg_arena arena;
    bergy_identifier table;
    const char *plan_id;
    bergy_properties properties;   /* The table's on top of the catalog's. */
    const struct bg_json *signing; /* May be NULL. */
};

/*
 * Gives `base` with what a LoadTableResult or a planning result grants, or just `base` if that is
 * nothing. `plan_id` may be NULL. `*out` is owned.
 */
BG_NODISCARD bergy_status bg_rest_access(struct bg_rest *rest, bergy_io *base,
                                         bergy_identifier table, const char *plan_id,
                                         const struct bg_json *answer, bergy_io **out,
                                         bergy_error *err);

/* NULL unless a catalog vends the grant's credentials or signs its requests. */
const struct bg_rest_access *bg_rest_access_of(const struct bg_grant *grant);

/* These aim a call at where credentials are renewed, and at where requests are signed. */
void bg_rest_aim_at_renewal(struct bg_rest_call *call, const struct bg_rest_access *access);
void bg_rest_aim_at_signer(struct bg_rest_call *call, const struct bg_rest_access *access);

#endif
