/* Telling a client how to reach a table's files without keys of its own. */
#ifndef BG_SERVE_ACCESS_H
#define BG_SERVE_ACCESS_H

#include "serve/s3/vend.h"
#include "serve/tables.h"

/* What bg_access_put writes for a table that is not on S3. */
#define BG_NO_ACCESS "\"config\":{}"

/* Adds the members of a LoadTableResult that are about storage, for the table that is asked for. */
BG_NODISCARD bergy_status bg_access_put(struct bg_request *request, const bergy_table *table,
                                        const struct bg_folder_list *folders, struct bg_buf *out,
                                        bergy_error *err);

/* The caller's access to the table that a request names, which may be only staged. Start zeroed. */
struct bg_access {
    struct bg_served_table *served; /* NULL if it is staged. */
    struct bg_folder_list staged;
    struct bg_s3_scope scope;
    struct bg_own_s3 *s3; /* NULL if the server gives no access to this table's storage. */
};

BG_NODISCARD bergy_status bg_access_find(struct bg_request *request, struct bg_access *out,
                                         bergy_error *err);
void bg_access_dispose(struct bg_access *access);

/* The handlers of loadCredentials, and in sign.c of signRequest. */
bergy_status bg_serve_credentials(struct bg_request *request, bergy_error *err);
bergy_status bg_serve_sign(struct bg_request *request, bergy_error *err);

/*
 * Drops the request's table, and leaves the caller its access for some minutes. Spark purges by
 * dropping a table and then deleting its files.
 */
BG_NODISCARD bergy_status bg_access_drop_table(struct bg_request *request, bergy_error *err);

#endif
