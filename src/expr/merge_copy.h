/* Taking in a caller's description of a merge, whose structs may be of another release's size. */
#ifndef BG_EXPR_MERGE_COPY_H
#define BG_EXPR_MERGE_COPY_H

#include "base/arena.h"
#include "bergy/merge.h"

#define BG_TABLE_ALIAS "t"

/* The copies have no NULL where none is allowed, and borrow the names and the expressions. */
BG_NODISCARD bergy_status bg_clause_copy(const bergy_clause *given, bergy_clause *out,
                                         bergy_error *err);

/* It also fills in the aliases. */
BG_NODISCARD bergy_status bg_merge_copy(const bergy_merge *given, struct bg_arena *arena,
                                        bergy_merge *out, bergy_error *err);

#endif
