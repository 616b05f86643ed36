/* From an address to the connection string that its database's ODBC driver takes. */
#ifndef BG_SQL_ODBC_STRING_H
#define BG_SQL_ODBC_STRING_H

#include "catalog/sql/address.h"

/* A word that the names of the product's drivers hold. */
const char *bg_odbc_driver_word(enum bg_sql_product product);

/* `installed` is the driver to use if the address names none, and is empty if there is none. */
BG_NODISCARD bergy_status bg_odbc_string(const struct bg_sql_address *address,
                                         const char *installed, struct bg_buf *out,
                                         bergy_error *err);

#endif
