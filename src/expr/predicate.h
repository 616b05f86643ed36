/* A filter as the REST catalog spec's Predicate, for a server to prune with. */
#ifndef BG_PREDICATE_H
#define BG_PREDICATE_H

#include "expr/filter.h"
#include "schema/schema.h"

/* It holds for at least the rows that the filter does: a test that it cannot carry becomes true. */
void bg_filter_to_predicate(struct bg_buf *out, const char *key, const struct bg_filter *filter,
                            const bergy_schema *schema);

/* The spec's type of a test, such as "lt-eq"; NULL if it has none for `op`. */
const char *bg_predicate_type(enum bg_op op);

#endif
