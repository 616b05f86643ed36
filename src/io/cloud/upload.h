/* Writing an object: in one request if it is small, and otherwise in parts, several at once. */
#ifndef BG_UPLOAD_H
#define BG_UPLOAD_H

#include "io/cloud/bucket.h"

/* Each is as the storage's method of the like name. */
struct bg_upload;

BG_NODISCARD bergy_status bg_upload_new(struct bg_bucket *bucket, const char *key,
                                        struct bg_upload **out, bergy_error *err);
BG_NODISCARD bergy_status bg_upload_write(struct bg_upload *upload, struct bg_str bytes,
                                          bergy_error *err);
BG_NODISCARD bergy_status bg_upload_finish(struct bg_upload *upload, bergy_error *err);
void bg_upload_abort(struct bg_upload *upload);

BG_NODISCARD bergy_status bg_upload_put(struct bg_bucket *bucket, const char *key,
                                        struct bg_str bytes, bool may_replace, bergy_error *err);

#endif
