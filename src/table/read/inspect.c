/* The public calls for the metadata tables and the change feed. */
#include "bergy/inspect.h"

#include "base/arguments.h"
#include "base/options.h"
#include "column/arrow.h"
#include "scan/changes/changes.h"
#include "scan/inspect/inspect.h"
#include "scan/plan/file_columns.h"
#include "scan/read/columns.h"
#include "table/read/scan.h"

const char *bergy_inspect_kind(size_t index)
{
    return bg_inspect_kind_name(index);
}

static bergy_status take_options(const bergy_scan_options *given, bergy_scan_options *out,
                                 bergy_error *err)
{
    bergy_status rc = bg_options_copy(given, out, sizeof *out, err);
    if (rc == BERGY_OK && out->appended_after != 0) {
        return bg_fail(err, BERGY_INVALID,
                       "only a scan can read what was appended after a snapshot");
    }
    out->struct_size = sizeof *out;
    return rc == BERGY_OK ? BG_CHECK(BG_LIST(out->columns, out->column_count)) : rc;
}

bergy_status bergy_table_inspect(const bergy_table *table, const char *kind,
                                 const bergy_expr *row_filter, const bergy_scan_options *options,
                                 struct ArrowArrayStream *out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_ARG(kind), BG_OUT(out));
    bergy_scan_options own;
    bergy_scan_options resolved;
    bergy_plan *plan = NULL;
    struct bg_source *source = NULL;
    bergy_status rc;

    *out = (struct ArrowArrayStream){ 0 };
    BG_TRY(take_options(options, &own, err));
    bergy_scan_options of_table = own;
    of_table.column_count = 0;
    of_table.filter = row_filter;
    BG_TRY(bg_scan_prepare(table, &of_table, false, &resolved, &plan, err));
    BG_TRY(bg_inspect_open(plan->plan, kind, &own, &plan->runtime, &source, err));
    BG_TRY(bg_source_to_arrow(source, plan->layout, out, err));
done:
    bergy_plan_free(plan);
    return rc;
}

struct change_opener {
    struct bg_row_opener base;
    int64_t after_id;
};

static bergy_status open_changes(const struct bg_row_opener *base,
                                 const struct bg_stream_options *options, struct bg_source **out,
                                 bergy_error *err)
{
    return bg_changes_open(base->plan, ((const struct change_opener *)base)->after_id, options, out,
                           err);
}

/*
 * A row that a rewrite carried over is told from a change by finding it on both sides. A filter on
 * where it lies could hide one side, and so show a change that never was.
 */
static bergy_status check_change_filter(const bergy_plan *plan, bergy_error *err)
{
    struct bg_buf ids = { 0 };
    bg_filter_field_ids(plan->read_schema != NULL ? plan->read_schema->filter : plan->plan->filter,
                        &ids);
    bergy_status rc = bg_buf_status(&ids, err);
    for (size_t i = 0; rc == BERGY_OK && i < BG_BUF_COUNT(&ids, int32_t); i++) {
        int32_t id = BG_BUF_ITEMS(&ids, int32_t)[i];
        if (id == BG_ID_POS || bg_is_file_column(id)) {
            rc = bg_fail(err, BERGY_INVALID,
                         "changes cannot be filtered by %s, since a rewrite moves rows without "
                         "changing them",
                         bg_metadata_column(id).name);
        }
    }
    bg_buf_dispose(&ids);
    return rc;
}

bergy_status bergy_table_changes(const bergy_table *table, int64_t from_snapshot_id,
                                 const bergy_scan_options *options, struct ArrowArrayStream *out,
                                 bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_OUT(out));
    bergy_scan_options own;
    bergy_scan_options resolved;
    struct bg_buf names = { 0 };
    bergy_plan *plan = NULL;
    struct bg_source *source = NULL;
    bergy_status rc;

    *out = (struct ArrowArrayStream){ 0 };
    BG_TRY(take_options(options, &own, err));
    /* The feed's own columns are always there, so naming them changes nothing. */
    for (size_t i = 0; i < own.column_count; i++) {
        if (!bg_is_change_column(own.columns[i], own.ignore_case)) {
            bg_buf_append(&names, &own.columns[i], sizeof *own.columns);
        }
    }
    BG_TRY(bg_buf_status(&names, err));
    bool names_only_those = own.column_count > 0 && names.len == 0;
    own.columns = BG_BUF_ITEMS(&names, const char *const);
    own.column_count = BG_BUF_COUNT(&names, const char *);
    BG_TRY(bg_scan_prepare(table, &own, true, &resolved, &plan, err));
    BG_TRY(check_change_filter(plan, err));
    plan->stream.type = names_only_those ? &bg_no_columns : plan->stream.type;
    struct change_opener opener = { { open_changes, plan->plan },
                                    from_snapshot_id != 0 ? from_snapshot_id : BG_NO_SNAPSHOT };
    BG_TRY(bg_read_schema_open(plan->read_schema, &opener.base, &plan->stream, &source, err));
    BG_TRY(bg_source_to_arrow(source, plan->layout, out, err));
done:
    bergy_plan_free(plan);
    bg_buf_dispose(&names);
    return rc;
}
