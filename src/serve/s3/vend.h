/* The server's own way to S3, and the limited credentials that it gets from STS for a client. */
#ifndef BG_SERVE_VEND_H
#define BG_SERVE_VEND_H

#include "io/auth/aws.h"
#include "serve/guard/folders.h"

/* Threads may share it. */
struct bg_own_s3 {
    struct bg_ref ref;
    struct bg_arena arena;
    struct bg_aws aws;
    const char *endpoint; /* With its scheme. NULL for AWS's own. */
    const char *region;
    const char *sts_url; /* NULL if there is nobody to ask. */
    atomic_bool sts_has_worked;
    atomic_int_least64_t sts_paused_until_us;
};

/* Gives a new reference. */
BG_NODISCARD bergy_status bg_own_s3_get(struct bg_serve *serve, struct bg_own_s3 **out,
                                        bergy_error *err);

/* The server's own credentials, which must never reach a client. They live in the arena. */
BG_NODISCARD bergy_status bg_own_s3_credentials(struct bg_own_s3 *s3, struct bg_arena *arena,
                                                struct bg_credentials *out, bergy_error *err);

/* What a client may do in a table's folders. Those that are not on S3 are passed over. */
struct bg_s3_scope {
    const char *client;
    const struct bg_folder_list *folders;
    bool may_write;
};

/* The bucket and the key, as in `bucket/db/t`; empty if the folder is not on S3. */
struct bg_str bg_s3_path_of(struct bg_served_folder folder);

/* Copies credentials to the arena. Leaves `out` zeroed if the store cannot limit any to the scope.
 */
BG_NODISCARD bergy_status bg_vend(struct bg_serve *serve, struct bg_own_s3 *s3,
                                  const struct bg_s3_scope *scope, struct bg_arena *arena,
                                  struct bg_credentials *out, bergy_error *err);

/* For a store with an endpoint: whether a bucket is named in the path, and not in the host. */
bool bg_own_s3_is_path_style(const struct bg_own_s3 *s3);

#endif
