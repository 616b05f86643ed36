/* The grant and the connections that a handle's object stores share. */
#include "io/cloud/cloud.h"

#include "base/alloc.h"

struct bg_cloud {
    struct bg_grant grant;
};

const bergy_storage bg_cloud_storage = { .struct_size = sizeof(bergy_storage) };

bool bg_cloud_serves(struct bg_str scheme)
{
    (void)scheme;
    return false;
}

bergy_status bg_cloud_new(bergy_properties properties, const struct bg_grant *grant,
                          struct bg_cloud *base, struct bg_traffic *traffic, struct bg_cloud **out,
                          bergy_error *err)
{
    (void)properties, (void)base, (void)traffic;
    *out = BG_NEW(struct bg_cloud);
    if (*out == NULL) {
        return bg_no_memory(err);
    }
    (*out)->grant = *grant;
    return BERGY_OK;
}

void bg_cloud_free(struct bg_cloud *cloud)
{
    if (cloud != NULL && cloud->grant.destroy != NULL) {
        cloud->grant.destroy(cloud->grant.context);
    }
    bg_free(cloud);
}
