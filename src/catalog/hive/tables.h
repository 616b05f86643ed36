/* Tables and views in a Hive metastore. `kind` is BG_HIVE_TABLE or BG_HIVE_VIEW. */
#ifndef BG_HIVE_TABLES_H
#define BG_HIVE_TABLES_H

#include "catalog/hive/client.h"
#include "catalog/hive/model.h"

bergy_status bg_hive_list(struct bg_hive *hive, const char *kind, const char *database,
                          bergy_name_visitor visit, void *context, bergy_error *err);
bergy_status bg_hive_load(struct bg_hive *hive, const char *kind, bergy_identifier name,
                          bergy_table_reply *reply, bergy_error *err);
bergy_status bg_hive_swap(struct bg_hive *hive, const char *kind, bergy_identifier name,
                          const bergy_table_swap *swap, bergy_error *err);
bergy_status bg_hive_rename(struct bg_hive *hive, const char *kind, bergy_identifier from,
                            bergy_identifier to, bergy_error *err);
bergy_status bg_hive_drop(struct bg_hive *hive, const char *kind, bergy_identifier name,
                          bergy_error *err);

#endif
