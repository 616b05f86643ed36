/* S3, GCS and Azure as one storage back end, which picks credentials by location. */
#ifndef BG_CLOUD_H
#define BG_CLOUD_H

#include "bergy/sys/storage.h"
#include "io/grant.h"
#include "io/traffic.h"

/* The context for bg_cloud_storage. Zero all but the first four. */
struct bg_cloud {
    bergy_properties properties; /* Read when a bucket is first used. */
    struct bg_grant grant;
    struct bg_cloud *base; /* Whose connections it shares; may be NULL. */
    struct bg_traffic *traffic;
    struct bg_bucket *_Atomic buckets;
    struct bg_http *_Atomic connections;
};

extern const bergy_storage bg_cloud_storage;

bool bg_cloud_serves(struct bg_str scheme);
bool bg_cloud_is_s3(struct bg_str scheme);
void bg_cloud_dispose(struct bg_cloud *cloud);

#endif
