/* Taking in a caller's description of a merge, whose structs may be of another release's size. */
#ifndef BG_EXPR_MERGE_COPY_H
#define BG_EXPR_MERGE_COPY_H

#include "base/arena.h"
#include "bergy/merge.h"

#define BG_TABLE_ALIAS "t"

/* The copies have no NULL where none is allowed, and borrow the names and the expressions. */
BG_NODISCARD bergy_status bg_clause_copy(const bergy_clause *given, bergy_clause *out,
                                         bergy_error *err);

/* It also fills in the aliases, and turns `on` into more columns of the key. */
BG_NODISCARD bergy_status bg_merge_copy(const bergy_merge *given, struct bg_arena *arena,
                                        bergy_merge *out, bergy_error *err);

/* The name without the alias and its dot, or NULL if it has none. `alias` may be NULL. */
const char *bg_after_alias(const char *name, const char *alias);

/* Whether it is `update set *` or `insert *`. */
bool bg_clause_takes_all(const bergy_clause *clause);

/* Whether it is, and does not leave out the input's column of this name. */
bool bg_clause_takes(const bergy_clause *clause, const char *name);

#endif
