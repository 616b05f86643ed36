/*
 * How a message names an option or a call. Each front has its own words for them, so a message
 * takes them as arguments: `"name it with %s", bg_hint(BG_HINT_ENCODING).text`. The words are
 * chosen before they meet any text of the user's, and no finished message is ever searched.
 */
#ifndef BG_HINT_H
#define BG_HINT_H

#include "bergy/common.h"

/* Each of these needs a line in cli/output/hints.c and in python/native/hints.c. */
#define BG_HINT_COLUMNS "bergy_files_read_options.columns"
#define BG_HINT_COLUMN_RENAME "bergy_files_read_options.columns.value"
#define BG_HINT_CRS "bergy_files_read_options.crs"
#define BG_HINT_DATE_ORDER "bergy_files_read_options.date_order"
#define BG_HINT_DECIMAL_MARK "bergy_files_read_options.decimal_mark"
#define BG_HINT_DELIMITER "bergy_files_read_options.delimiter"
#define BG_HINT_DROP_LEADING_ZEROS "bergy_files_read_options.drop_leading_zeros"
#define BG_HINT_ENCODING "bergy_files_read_options.encoding"
#define BG_HINT_ESCAPE "bergy_files_read_options.escape"
#define BG_HINT_ESCAPE_UNQUOTED "bergy_files_read_options.escape_unquoted"
#define BG_HINT_INPUT_FORMAT "bergy_files_read_options.format"
#define BG_HINT_GEOMETRY "bergy_files_read_options.geometry"
#define BG_HINT_HEADER "bergy_files_read_options.header"
#define BG_HINT_MARK_MISSING "bergy_files_read_options.mark_missing"
#define BG_HINT_NO_FOLDER_COLUMNS "bergy_files_read_options.no_folder_columns"
#define BG_HINT_NO_HEADER "bergy_files_read_options.no_header"
#define BG_HINT_NO_TITLE "bergy_files_read_options.no_title"
#define BG_HINT_NULL_TEXT "bergy_files_read_options.null_text"
#define BG_HINT_QUOTE "bergy_files_read_options.quote"
#define BG_HINT_RECORDS "bergy_files_read_options.records"
#define BG_HINT_REJECTS "bergy_files_read_options.rejects"
#define BG_HINT_SHEET "bergy_files_read_options.sheet"
#define BG_HINT_SKIP_AFTER_HEADER "bergy_files_read_options.skip_after_header"
#define BG_HINT_SKIP_ROWS "bergy_files_read_options.skip_rows"
#define BG_HINT_TRUNCATE_TIMESTAMPS "bergy_files_read_options.truncate_timestamps"
#define BG_HINT_WIDEN_SCHEMA "bergy_files_read_options.widen_schema"
#define BG_HINT_OUTPUT_FORMAT "bergy_files_write_options.format"
#define BG_HINT_OUTPUT_NULL_TEXT "bergy_files_write_options.null_text"
#define BG_HINT_CAST_LEADING_ZEROS "bergy_change_options.drop_leading_zeros"
#define BG_HINT_LATEST_BY "bergy_change_options.latest_by"
#define BG_HINT_CAST_TIMESTAMPS "bergy_change_options.truncate_timestamps"
#define BG_HINT_OUTSIDE_LOCATIONS "bergy_cleanup_options.outside_locations"
#define BG_HINT_ALLOW_INCOMPATIBLE "bergy_evolve_options.allow_incompatible"
#define BG_HINT_ALLOW_LOCATION "bergy_server_options.allowed_locations"
#define BG_HINT_BEHIND_PROXY "bergy_server_options.behind_proxy"
#define BG_HINT_LISTEN "bergy_server_options.listen"
#define BG_HINT_TLS_CERTIFICATE "bergy_server_options.tls_certificate_file"
#define BG_HINT_TLS_KEY "bergy_server_options.tls_key_file"
#define BG_HINT_FORMAT_VERSION "bergy_table_definition.format_version"
#define BG_HINT_REWRITE_USING "bergy_transaction_rewrite_column.expression"
#define BG_HINT_KEY "bergy_transaction_upsert.key"
#define BG_HINT_ADD_CLIENT "bergy_catalog_add_client"
#define BG_HINT_REGISTER "bergy_catalog_register_table"
#define BG_HINT_FILES_READ "bergy_files_read"
#define BG_HINT_IO_RELOCATE "bergy_io_relocate"
#define BG_HINT_LAKE_REFRESH "bergy_lake_refresh"
#define BG_HINT_CLAIM "bergy_table_claim"
#define BG_HINT_COPY "bergy_table_copy"
#define BG_HINT_PURGE "bergy_table_purge"
#define BG_HINT_RELOCATE "bergy_table_relocate"
#define BG_HINT_VERIFY "bergy_table_verify"
#define BG_HINT_REWRITE_COLUMN "bergy_transaction_rewrite_column"
#define BG_HINT_UPDATE_SCHEMA "bergy_transaction_update_schema"

struct bg_hint {
    char text[512];
};

/* Names the option or the call. */
struct bg_hint bg_hint(const char *name);

/* Names an option that is set to a text, or a call that is made on the table of that name. */
struct bg_hint bg_hint_text(const char *name, const char *value);

/* Names an option that is set to a number. */
struct bg_hint bg_hint_number(const char *name, uint64_t value);

/* Names an option that is set to a word which takes no quotes, such as NULL. */
struct bg_hint bg_hint_word(const char *name, const char *value);

#endif
