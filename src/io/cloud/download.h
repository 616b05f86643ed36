/* Reading an object by ranges. */
#ifndef BG_DOWNLOAD_H
#define BG_DOWNLOAD_H

#include "io/cloud/bucket.h"
#include "io/traffic.h"

struct bg_download;

/* One request gives the size and those bytes of the range that exist, which are kept. */
BG_NODISCARD bergy_status bg_download_open(struct bg_bucket *bucket, const char *key,
                                           uint64_t offset, size_t len, struct bg_traffic *traffic,
                                           struct bg_download **out, uint64_t *size_bytes,
                                           bergy_error *err);

/* Threads may share a download. */
BG_NODISCARD bergy_status bg_download_read(const struct bg_download *download, uint64_t offset,
                                           void *out, size_t len, bergy_error *err);

/* Accepts NULL. */
void bg_download_close(struct bg_download *download);

#endif
