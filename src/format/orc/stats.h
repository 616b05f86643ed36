/* What the statistics of a file, a stripe or a row group say of one column. */
#ifndef BG_ORC_STATS_H
#define BG_ORC_STATS_H

#include "expr/stats.h"
#include "format/orc/plan.h"

/* A ColumnStatistics message, which may be empty, and what it describes. */
struct orc_summary {
    struct bg_str message;
    uint64_t rows;
    bool is_utc; /* The rows' timestamps were surely written in UTC. */
};

/* For a field that comes from streams, outside lists and maps. -1 if it is not known. */
int64_t orc_null_count(const struct orc_field *field, const struct orc_summary *summary);

/* The bounds borrow from the message. */
struct bg_stats orc_stats_of(const struct orc_file *file, const struct orc_field *field,
                             const struct orc_summary *summary);

#endif
