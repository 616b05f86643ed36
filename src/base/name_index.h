/* An index of names that lives in an arena, as a bg_keyset cannot. A zeroed one is empty. */
#ifndef BG_NAME_INDEX_H
#define BG_NAME_INDEX_H

#include "base/str.h"

struct bg_named {
    const char *name;
    const void *item;
};

struct bg_name_index {
    const struct bg_named *sorted;
    size_t count;
};

/* Sorts and borrows `entries`, whose items lie in one array. */
struct bg_name_index bg_name_index_of(struct bg_named *entries, size_t count);

/* The first item of that name, or NULL. */
const void *bg_name_index_find(struct bg_name_index names, struct bg_str name);

#endif
