/* The keywords and methods that stand for the library's options and calls in its messages. */
#include "native.h"

enum form {
    KEYWORD,  /* An equals sign and a value may follow it. */
    PROPERTY, /* It is a key in the keyword `properties`. */
    METHOD,   /* The name of the table to call it on may follow it. */
    WHOLE,    /* Nothing follows it. */
};

static const struct term {
    const char *name;
    const char *words;
    enum form form;
} terms[] = {
    { "bergy_files_read_options.columns", "columns", KEYWORD },
    { "bergy_files_read_options.columns.value", "columns={old: new}", WHOLE },
    { "bergy_files_read_options.crs", "crs", KEYWORD },
    { "bergy_files_read_options.date_order", "date_order", KEYWORD },
    { "bergy_files_read_options.decimal_mark", "decimal_mark", KEYWORD },
    { "bergy_files_read_options.delimiter", "delimiter", KEYWORD },
    { "bergy_files_read_options.drop_leading_zeros", "drop_leading_zeros=True", WHOLE },
    { "bergy_files_read_options.encoding", "encoding", KEYWORD },
    { "bergy_files_read_options.escape", "escape", KEYWORD },
    { "bergy_files_read_options.escape_unquoted", "escape_unquoted=True", WHOLE },
    { "bergy_files_read_options.format", "format", KEYWORD },
    { "bergy_files_read_options.geometry", "geometry", KEYWORD },
    { "bergy_files_read_options.header", "header=True", WHOLE },
    { "bergy_files_read_options.no_folder_columns", "no_folder_columns=True", WHOLE },
    { "bergy_files_read_options.no_header", "no_header=True", WHOLE },
    { "bergy_files_read_options.no_title", "skip_rows=0", WHOLE },
    { "bergy_files_read_options.null_text", "null_text", KEYWORD },
    { "bergy_files_read_options.quote", "quote", KEYWORD },
    { "bergy_files_read_options.records", "records", KEYWORD },
    { "bergy_files_read_options.rejects", "rejects", KEYWORD },
    { "bergy_files_read_options.sheet", "sheet", KEYWORD },
    { "bergy_files_read_options.skip_after_header", "skip_after_header", KEYWORD },
    { "bergy_files_read_options.skip_rows", "skip_rows", KEYWORD },
    { "bergy_files_read_options.truncate_timestamps", "truncate_timestamps=True", WHOLE },
    { "bergy_files_read_options.mark_missing", "read_files(..., missing_as_null=True)", WHOLE },
    { "bergy_files_read_options.widen_schema", "widen_schema=True", WHOLE },
    { "bergy_files_write_options.format", "format", KEYWORD },
    { "bergy_files_write_options.null_text", "null_text", KEYWORD },
    { "bergy_change_options.drop_leading_zeros", "drop_leading_zeros=True", WHOLE },
    { "bergy_change_options.truncate_timestamps", "truncate_timestamps=True", WHOLE },
    { "bergy_cleanup_options.outside_locations", "outside_locations=True", WHOLE },
    { "bergy_evolve_options.allow_incompatible", "allow_incompatible_changes=True", WHOLE },
    { "bergy_table_definition.format_version", "format-version", PROPERTY },
    { "bergy_transaction_rewrite_column.expression", "using", KEYWORD },
    { "bergy_change_options.latest_by", "latest_by", KEYWORD },
    { "bergy_transaction_upsert.key", "join_cols", KEYWORD },
    { "bergy_server_options.allowed_locations", "allow_locations", KEYWORD },
    { "bergy_server_options.behind_proxy", "behind_proxy=True", WHOLE },
    { "bergy_server_options.listen", "listen", KEYWORD },
    { "bergy_server_options.tls_certificate_file", "tls_cert", KEYWORD },
    { "bergy_server_options.tls_key_file", "tls_key", KEYWORD },
    { "bergy_catalog_add_client", "catalog.add_client()", WHOLE },
    { "bergy_catalog_register_table", "catalog.register_table()", METHOD },
    { "bergy_files_read", "read_files()", WHOLE },
    { "bergy_io_relocate", "StaticTable.from_metadata(..., relocate={old: new})", WHOLE },
    { "bergy_lake_refresh", "catalog.lake.refresh()", METHOD },
    { "bergy_table_claim", "table.maintenance.claim()", METHOD },
    { "bergy_table_copy", "table.copy_to()", METHOD },
    { "bergy_table_purge", "catalog.purge_table()", WHOLE },
    { "bergy_table_relocate", "table.relocate()", METHOD },
    { "bergy_table_verify", "table.maintenance.verify()", METHOD },
    { "bergy_transaction_rewrite_column", "table.rewrite_column()", WHOLE },
    { "bergy_transaction_update_schema", "table.update_schema()", WHOLE },
};

static void write_term(const struct term *term, const bergy_hint *hint, char *out, size_t size)
{
    if (hint->value == NULL || term->form == WHOLE) {
        (void)snprintf(out, size, "`%s`", term->words);
    } else if (term->form == KEYWORD) {
        (void)snprintf(out, size, "`%s=%s`", term->words, hint->literal);
    } else if (term->form == PROPERTY) {
        (void)snprintf(out, size, "`properties={\"%s\": \"%s\"}`", term->words, hint->value);
    } else {
        (void)snprintf(out, size, "`%s` on %s", term->words, hint->value);
    }
}

bool write_hint(const bergy_hint *hint, char *out, size_t size)
{
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++) {
        if (strcmp(terms[i].name, hint->name) == 0) {
            write_term(&terms[i], hint, out, size);
            return true;
        }
    }
    return false;
}
