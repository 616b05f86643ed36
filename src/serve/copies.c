/*
 * A load relocates a table too, but that is too late for DuckDB. It takes the version from before
 * its transaction began, and would write into the original's folder.
 */
#include "serve/copies.h"

#include "catalog/handle.h"
#include "catalog/sql/sql.h"
#include "serve/tables.h"
#include "serve/walk.h"

static bergy_status note_copy(void *context, const struct bg_sql_table *row, bergy_error *err)
{
    (void)err;
    *(bool *)context |= row->found != row->stored;
    return BERGY_OK;
}

static bergy_status load(void *serve, bergy_identifier name, bergy_name_kind kind, bergy_error *err)
{
    struct bg_served_table *served = NULL;

    if (kind == BERGY_NAME_TABLE && bg_served_table_load(serve, name, &served, err) == BERGY_OK) {
        bg_served_table_release(served);
    }
    return BERGY_OK;
}

void bg_serve_relocate_copies(struct bg_serve *serve)
{
    bergy_catalog *inner = bg_catalog_inner(serve->catalog);
    bool has_copies = false;
    bergy_error err = { 0 };

    if (!serve->options.read_only && bg_catalog_is_sql(inner) && inner->site.folder != NULL &&
        bg_sql_visit_tables(inner->backend.context, bg_str_c(""), note_copy, &has_copies, &err) ==
            BERGY_OK &&
        has_copies &&
        bg_walk_catalog(serve->catalog, &(struct bg_caller){ .is_trusted = true }, load, serve,
                        &err) != BERGY_OK) {
        bg_serve_log_own(serve, "relocate", (bergy_identifier){ 0 }, true, err.message);
    }
}
