/* Reading a few rows, and showing each value as text. */
#include "serve/pages/rows.h"

#include "column/source.h"
#include "load/text/render.h"
#include "table/read/scan.h"

#define MAX_ROWS 10
#define MAX_COLUMNS 100
#define MAX_CELL_CHARACTERS 80

static bool is_number(const struct bg_type *type)
{
    return bg_type_is_float(type) || type->kind == BERGY_KIND_INT ||
           type->kind == BERGY_KIND_LONG || type->kind == BERGY_KIND_DECIMAL;
}

static void put_heads(struct bg_page *page, const struct bg_type *columns)
{
    BG_PUT(page, "<tr>");
    for (size_t i = 0; i < BG_MIN(columns->field_count, MAX_COLUMNS); i++) {
        BG_PUT(page, "<th%s>", is_number(columns->fields[i].type) ? " class=\"n\"" : "");
        bg_page_clipped(page, columns->fields[i].name, MAX_CELL_CHARACTERS);
        BG_PUT(page, "</th>");
    }
    BG_PUT(page, "</tr>\n");
}

static bergy_status put_cell(struct bg_page *page, const struct bg_column *column, size_t row,
                             bergy_error *err)
{
    struct bg_buf text = { 0 };
    bool is_null = bg_column_is_null(column, row);
    bergy_status rc = is_null ? BERGY_OK : bg_render_text(&text, column, row, err);

    BG_PUT(page, "<td class=\"%s%s\">%s", is_number(column->type) ? "n" : "", is_null ? " dim" : "",
           is_null ? "null" : "");
    bg_page_clipped_bytes(page, bg_buf_view(&text), MAX_CELL_CHARACTERS);
    BG_PUT(page, "</td>");
    bg_buf_dispose_into(&text, &page->out);
    return rc;
}

static bergy_status put_batch(void *context, const struct bg_column *batch, bergy_error *err)
{
    struct bg_page *page = context;
    bergy_status rc = BERGY_OK;

    for (size_t row = 0; row < batch->length; row++) {
        BG_PUT(page, "<tr>");
        for (size_t i = 0; i < BG_MIN(batch->type->field_count, MAX_COLUMNS); i++) {
            BG_TRY(put_cell(page, &batch->children[i], row, err));
        }
        BG_PUT(page, "</tr>\n");
    }
done:
    return rc;
}

static bergy_status put_rows(struct bg_page *page, const bergy_table *table,
                             const bergy_runtime *runtime, bergy_error *err)
{
    bergy_scan_options options = { sizeof options, .limit = MAX_ROWS, .has_limit = true,
                                   .batch_rows = MAX_ROWS, .runtime = runtime };
    struct bg_source *source = NULL;
    bergy_plan *plan = NULL;
    bergy_status rc;

    BG_TRY(bergy_table_plan(table, &options, &plan, err));
    BG_TRY(bg_plan_open_rows(plan, &source, err));
    put_heads(page, source->type);
    BG_TRY(bg_source_visit(source, put_batch, page, err));
done:
    bg_source_close(source);
    bergy_plan_free(plan);
    return rc;
}

void bg_page_first_rows(struct bg_page *page, const bergy_table *table,
                        const bergy_runtime *runtime)
{
    size_t columns = bergy_table_schema(table)->type->field_count;
    bergy_error err;

    BG_PUT(page, "<section class=\"wide\" id=\"rows\"><h2>First rows</h2><div "
                 "class=\"scroll\"><table class=\"rows\">\n");
    bergy_status rc = put_rows(page, table, runtime, &err);
    BG_PUT(page, "</table></div>");
    if (rc != BERGY_OK) {
        BG_PUT(page, "<p>The rows cannot be read: ");
        bg_page_clipped(page, err.message, SIZE_MAX);
        BG_PUT(page, "</p>");
    } else if (table->state.metadata->snapshot == NULL) {
        BG_PUT(page, "<p>The table has no rows yet.</p>");
    } else if (columns > MAX_COLUMNS) {
        BG_PUT(page, "<p>And %s more columns.</p>", bg_count_text(columns - MAX_COLUMNS).text);
    }
    BG_PUT(page, "</section>\n");
}
