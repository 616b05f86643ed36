/* The values of flags. Where one is absent, `*out` stays as it is; a bad one is a usage error. */
#ifndef CLI_ARGUMENTS_FLAGS_H
#define CLI_ARGUMENTS_FLAGS_H

#include "cli.h"

struct texts {
    const char **items;
    size_t count;
};

bool flag_given(const struct cli *cli, const char *name);

/* The flag's value, or NULL if it was not given. */
const char *flag_text(const struct cli *cli, const char *name);

/* Every value of a flag that repeats. */
struct texts flag_texts(struct cli *cli, const char *name);

/* Fails if two of the `names`, which end with NULL, were given. */
bergy_status flags_exclude(struct cli *cli, const char *const *names);

bergy_status flag_count(struct cli *cli, const char *name, uint64_t *out);
bergy_status flag_positive_count(struct cli *cli, const char *name, uint64_t *out);
bergy_status flag_positive_number(struct cli *cli, const char *name, double *out);
bergy_status flag_bytes(struct cli *cli, const char *name, uint64_t *out);

/* A snapshot of `table`, by its id or by a branch or tag. */
bergy_status flag_snapshot(struct cli *cli, const bergy_table *table, const char *name,
                           int64_t *out);
bergy_status parse_snapshot(struct cli *cli, const bergy_table *table, const char *flag,
                            const char *text, int64_t *out);

/* An ISO 8601 date or time, in UTC unless it has an offset, or milliseconds since 1970. */
bergy_status flag_time_ms(struct cli *cli, const char *name, int64_t *out);

/* The same for a time that decides what is lost: it needs an offset, unless local time is UTC. */
bergy_status flag_certain_time_ms(struct cli *cli, const char *name, int64_t *out);

/* A length of time such as 90m, 72h or 7d. */
bergy_status flag_duration_ms(struct cli *cli, const char *name, int64_t *out);

/* Names between commas. One in double quotes or backticks may hold a comma. */
bergy_status flag_columns(struct cli *cli, const char *name, struct texts *out);

/* The same where each may be `old as new`, which gives a key and a value. Others have no value. */
bergy_status flag_renamed_columns(struct cli *cli, const char *name, bergy_properties *out);

bergy_status flag_filter(struct cli *cli, const char *name, const bergy_expr **out);

/* These read KEY=VALUE. `what` names the source in a message. */
bergy_status flag_pairs(struct cli *cli, const char *name, bergy_properties *out);
bergy_status parse_pairs(struct cli *cli, const char *what, struct texts texts,
                         bergy_properties *out);

#endif
