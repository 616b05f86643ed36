/*
 * A writer's time zone, in which ORC counts its timestamps. The C library converts only in the
 * zone of the whole process, so the system's file for the zone is read here (RFC 8536).
 */
#ifndef BG_ORC_ZONE_H
#define BG_ORC_ZONE_H

#include "base/buf.h"

/* A zeroed zone is UTC. Offsets are in seconds east of it. */
struct orc_zone {
    struct bg_buf changes; /* Of the offset, in order. */
    int32_t first_offset;  /* Before the first change. */
    int32_t standard_offset;
    bool repeats;  /* Its last 400 years of changes go on for ever. */
    bool is_javas; /* Before 1900, Java's zones have today's standard offset. */
};

/* Takes a name of the tz database, an offset such as GMT+08:00, or nothing for UTC. */
BG_NODISCARD bergy_status orc_zone_load(struct bg_str name, bool is_javas, struct orc_zone *out,
                                        bergy_error *err);

bool orc_zone_is_utc(struct bg_str name);

/* `instant` is in seconds since 1970, in UTC. */
int32_t orc_zone_offset(const struct orc_zone *zone, int64_t instant);

static inline void orc_zone_dispose(struct orc_zone *zone)
{
    bg_buf_dispose(&zone->changes);
}

#endif
