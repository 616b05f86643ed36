/* The Glue back end's methods for single tables. */
#ifndef BG_GLUE_TABLES_H
#define BG_GLUE_TABLES_H

#include "bergy/sys/catalog.h"
#include "encoding/json.h"

bool bg_glue_is_iceberg(const struct bg_json *table);

bergy_status bg_glue_load_table(void *context, bergy_identifier name, bergy_table_reply *reply,
                                bergy_error *err);
bergy_status bg_glue_swap_table(void *context, bergy_identifier name, const bergy_table_swap *swap,
                                bergy_error *err);
bergy_status bg_glue_rename_table(void *context, bergy_identifier from, bergy_identifier to,
                                  bergy_error *err);
bergy_status bg_glue_drop_table(void *context, bergy_identifier name, bergy_error *err);
bergy_status bg_glue_purge_table(void *context, bergy_identifier name, bergy_error *err);

#endif
