/* The option `columns`: which of the input's columns to load, and under which names. */
#ifndef BG_LOAD_CHOICE_H
#define BG_LOAD_CHOICE_H

#include <stdatomic.h>

#include "load/text/names.h"
#include "schema/type.h"

struct bg_choice {
    struct bg_header_names sources; /* As the input names them. */
    /* The new names. This array and the next two have an item for each source. */
    const char **targets;
    bool *is_renamed;
    atomic_bool *is_found; /* Some file has the column. Any thread may set it. */
};

/* Copies `columns` to `arena`. Dispose of the zeroed choice even after a failure. */
BG_NODISCARD bergy_status bg_choice_init(struct bg_choice *choice, bergy_properties columns,
                                         struct bg_arena *arena, bergy_error *err);

/* The name under which to load the input's column, or NULL to leave it out. */
const char *bg_choice_take(const struct bg_choice *choice, struct bg_str name);

/*
 * As bg_choice_take, for all of a file's columns at once. `out` gets a `const char *` for each, and
 * no two columns get the same name.
 *
 * `by_position` is for a file without a header. The choice's Nth name then goes to the Nth column,
 * unless that name is renamed or is a column's already: `--columns id,name` names the first two.
 */
BG_NODISCARD bergy_status bg_choice_take_all(const struct bg_choice *choice,
                                             const struct bg_keyset *names, bool by_position,
                                             struct bg_buf *out, bergy_error *err);

/* Refuses a choice that names a column which no file had. */
BG_NODISCARD bergy_status bg_choice_check(const struct bg_choice *choice, bergy_error *err);

/* The struct with the chosen fields first, in their order. NULL when memory is short. */
const struct bg_type *bg_choice_order(const struct bg_choice *choice, const struct bg_type *type,
                                      struct bg_arena *arena);
void bg_choice_dispose(struct bg_choice *choice);

#endif
