/* The names of the SQL types that are not nested, for the parser of types. */
#ifndef BG_SQL_TYPE_H
#define BG_SQL_TYPE_H

#include "schema/type_text.h"
#include "schema/words.h"

/* Takes one if it stands next. Otherwise takes nothing, and sets `*out` to NULL. */
BG_NODISCARD bergy_status bg_sql_type_take(struct bg_words *words, enum bg_dialect dialect,
                                           const struct bg_type **out, bergy_error *err);

/* Offers their names as corrections of a misspelt one. */
void bg_sql_type_offer(struct bg_nearest *nearest);

#endif
