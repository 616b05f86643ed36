/* Spelling the library's options and calls as flags and commands in its messages. */
#include "output/hints.h"

#include <stdio.h>
#include <string.h>

#include "output/text.h"

enum form {
    FLAG,    /* A value follows it, as one word for a shell. */
    SWITCH,  /* The flag alone does what the value would. */
    COMMAND, /* A table's name may follow it. */
};

static const struct term {
    const char *name;
    const char *words;
    enum form form;
} terms[] = {
    { "bergy_files_read_options.columns", "--columns", FLAG },
    { "bergy_files_read_options.columns.value", "'old as new'", FLAG },
    { "bergy_files_read_options.crs", "--crs", FLAG },
    { "bergy_files_read_options.date_order", "--date-order", FLAG },
    { "bergy_files_read_options.decimal_mark", "--decimal-mark", FLAG },
    { "bergy_files_read_options.delimiter", "--delimiter", FLAG },
    { "bergy_files_read_options.drop_leading_zeros", "--drop-leading-zeros", FLAG },
    { "bergy_files_read_options.encoding", "--encoding", FLAG },
    { "bergy_files_read_options.escape", "--escape", FLAG },
    { "bergy_files_read_options.escape_unquoted", "--escape-unquoted", FLAG },
    { "bergy_files_read_options.format", "--input-format", FLAG },
    { "bergy_files_read_options.geometry", "--geometry", FLAG },
    { "bergy_files_read_options.header", "--header", FLAG },
    { "bergy_files_read_options.no_folder_columns", "--no-folder-columns", FLAG },
    { "bergy_files_read_options.no_header", "--no-header", FLAG },
    { "bergy_files_read_options.no_title", "--skip-rows 0", FLAG },
    { "bergy_files_read_options.null_text", "--null", FLAG },
    { "bergy_files_read_options.quote", "--quote", FLAG },
    { "bergy_files_read_options.records", "--records", FLAG },
    { "bergy_files_read_options.rejects", "--rejects", FLAG },
    { "bergy_files_read_options.sheet", "--sheet", FLAG },
    { "bergy_files_read_options.skip_after_header", "--skip-after-header", FLAG },
    { "bergy_files_read_options.skip_rows", "--skip-rows", FLAG },
    { "bergy_files_read_options.truncate_timestamps", "--truncate-timestamps", FLAG },
    { "bergy_files_read_options.mark_missing", "--missing-as-null", SWITCH },
    { "bergy_files_read_options.widen_schema", "--evolve", FLAG },
    { "bergy_files_write_options.format", "--format", FLAG },
    { "bergy_files_write_options.null_text", "--null", FLAG },
    { "bergy_change_options.drop_leading_zeros", "--drop-leading-zeros", FLAG },
    { "bergy_change_options.truncate_timestamps", "--truncate-timestamps", FLAG },
    { "bergy_cleanup_options.outside_locations", "--outside-locations", FLAG },
    { "bergy_evolve_options.allow_incompatible", "--allow-incompatible", FLAG },
    { "bergy_table_definition.format_version", "--format-version", FLAG },
    { "bergy_transaction_rewrite_column.expression", "--using", FLAG },
    { "bergy_change_options.latest_by", "--latest-by", FLAG },
    { "bergy_transaction_upsert.key", "--on", FLAG },
    { "bergy_server_options.allowed_locations", "--allow-location", FLAG },
    { "bergy_server_options.behind_proxy", "--behind-proxy", SWITCH },
    { "bergy_server_options.listen", "--listen", FLAG },
    { "bergy_server_options.tls_certificate_file", "--tls-cert", FLAG },
    { "bergy_server_options.tls_key_file", "--tls-key", FLAG },
    { "bergy_catalog_add_client", "client add", COMMAND },
    { "bergy_catalog_register_table", "register", COMMAND },
    { "bergy_files_read", "--dry-run", FLAG },
    { "bergy_io_relocate", "--relocate OLD=NEW", FLAG },
    { "bergy_lake_refresh", "lake refresh", COMMAND },
    { "bergy_table_claim", "claim", COMMAND },
    { "bergy_table_copy", "copy", COMMAND },
    { "bergy_table_purge", "--purge", FLAG },
    { "bergy_table_relocate", "relocate", COMMAND },
    { "bergy_table_verify", "verify", COMMAND },
    { "bergy_transaction_rewrite_column", "--rewrite", FLAG },
    { "bergy_transaction_update_schema", "--evolve", FLAG },
};

static void add_term(struct text *line, const struct term *term, const char *value)
{
    text_put(line, term->form == COMMAND ? "'bergy " : "");
    text_put(line, term->words);
    if (value != NULL && term->form != SWITCH) {
        text_put(line, " ");
        (term->form == FLAG ? text_add_shell_word : text_put)(line, value);
    }
    text_put(line, term->form == COMMAND ? "'" : "");
}

bool write_hint(const bergy_hint *hint, char *out, size_t size)
{
    for (size_t i = 0; i < COUNT(terms); i++) {
        if (strcmp(terms[i].name, hint->name) == 0) {
            struct text line = { 0 };
            add_term(&line, &terms[i], hint->value);
            snprintf(out, size, "%.*s", (int)line.len, line.data);
            text_dispose(&line);
            return true;
        }
    }
    return false;
}
