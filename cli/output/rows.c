/* Writing a table's rows to a file, a pipe or an aligned grid. */
#include "output/rows.h"

#include <string.h>

#include "actions/connect.h"
#include "output/console.h"
#include "output/results.h"

const struct flag output_flags[] = {
    { .name = "count", NULL, "print only the number of rows" },
    { .name = "format", "FORMAT", "table, csv, tsv, jsonl, parquet, geojson or geojsonl" },
    { .name = "output", "FILE", "write to FILE, in the format of its extension", 'o' },
    { .name = "delimiter", "CHARACTER", "between the cells of CSV" },
    { .name = "null", "TEXT", "what to write for a null in CSV or a table" },
    { .name = "no-header", NULL, "leave out the header of CSV" },
    { .name = "escape-formulas", NULL, "keep a spreadsheet from running cells of CSV" },
    { 0 },
};

const char *output_file(const struct cli *cli)
{
    const char *file = flag_text(cli, "output");
    return file != NULL && strcmp(file, "-") != 0 ? file : NULL;
}

/* NULL leaves it to the file's extension. */
static const char *output_format(const struct cli *cli)
{
    if (flag_given(cli, "format") || output_file(cli) != NULL) {
        return flag_text(cli, "format");
    }
    if (cli->json) {
        return "jsonl";
    }
    bool about_csv = flag_given(cli, "delimiter") || flag_given(cli, "no-header") ||
                     flag_given(cli, "escape-formulas");
    return output_is_terminal() && !about_csv ? "table" : "csv";
}

bergy_status check_output_flags(struct cli *cli)
{
    static const char *const formats[] = { "table",   "csv",     "tsv",     "jsonl",
                                           "parquet", "geojson", "geojsonl" };
    const char *format = flag_text(cli, "format");
    TRY(flags_exclude(cli, (const char *[]){ "count", "output", NULL }));
    if (format == NULL) {
        return BERGY_OK;
    }
    size_t i = 0;
    while (i < COUNT(formats) && strcmp(format, formats[i]) != 0) {
        i++;
    }
    if (i == COUNT(formats)) {
        return misuse(
            cli,
            "--format must be table, csv, tsv, jsonl, parquet, geojson or geojsonl, not '%s'%s",
            format, suggestion(cli, format, formats, COUNT(formats)));
    }
    if (output_file(cli) != NULL) {
        return strcmp(format, "table") == 0
                   ? misuse(cli, "--format table is for the screen: use > to keep it in a file")
                   : BERGY_OK;
    }
    if (cli->json && strcmp(format, "jsonl") != 0) {
        return misuse(cli, "--json and --format %s cannot be used together", format);
    }
    if (strcmp(format, "parquet") == 0 && output_is_terminal()) {
        return misuse(cli, "Parquet is not for a terminal: add -o FILE");
    }
    return BERGY_OK;
}

static bool is_number(const struct ArrowSchema *column)
{
    const char *format = column->format;
    return column->dictionary == NULL &&
           (format[0] == 'd' || (format[1] == '\0' && strchr("cCsSiIlLefg", format[0]) != NULL));
}

static bergy_status start_grid(struct cli *cli, struct ArrowArrayStream *rows, struct grid **grid,
                               bool **numbers)
{
    struct ArrowSchema schema;
    TRY(stream_schema(cli, rows, &schema));
    size_t count = (size_t)schema.n_children;
    const char **names = allocate(cli, count, sizeof *names);
    *numbers = allocate(cli, count, sizeof **numbers);
    for (size_t i = 0; i < count; i++) {
        names[i] = schema.children[i]->name;
        (*numbers)[i] = is_number(schema.children[i]);
    }
    *grid = grid_new(cli, names, count, flag_given(cli, "format") ? 0 : output_columns());
    schema.release(&schema);
    return BERGY_OK;
}

static void show_string(struct grid *grid, const struct ArrowArray *strings, int64_t row,
                        bool as_number)
{
    const uint8_t *validity = strings->buffers[0];
    const int32_t *offsets = strings->buffers[1];
    const char *data = strings->buffers[2];
    int64_t at = strings->offset + row;
    if (validity != NULL && (validity[at / 8] >> (at % 8) & 1) == 0) {
        grid_cell(grid, NULL, 0, as_number);
    } else {
        size_t len = (size_t)(offsets[at + 1] - offsets[at]);
        grid_cell(grid, len > 0 ? data + offsets[at] : "", len, as_number);
    }
}

/* Reads all the rows, and gives the first `limit` to a new grid. */
static bergy_status fill_grid(struct cli *cli, struct ArrowArrayStream *rows, uint64_t limit,
                              const char *null_text, struct grid **grid, uint64_t *count)
{
    bool *numbers = NULL;
    TRY(start_grid(cli, rows, grid, &numbers));
    grid_show_nulls_as(*grid, null_text);
    TRY(bergy_stream_as_text(rows, rows, &cli->err));
    for (*count = 0;;) {
        struct ArrowArray batch;
        TRY(bergy_stream_next(rows, &batch, &cli->err));
        if (batch.release == NULL) {
            return BERGY_OK;
        }
        for (int64_t row = 0; row < batch.length && *count + (uint64_t)row < limit &&
                              output_status(NULL) == BERGY_OK;
             row++) {
            for (int64_t i = 0; i < batch.n_children; i++) {
                show_string(*grid, batch.children[i], batch.offset + row, numbers[i]);
            }
        }
        *count += (uint64_t)batch.length;
        batch.release(&batch);
        TRY(output_status(&cli->err));
    }
}

bergy_status hold_first_rows(struct cli *cli, struct ArrowArrayStream *rows, uint64_t limit,
                             struct grid **out)
{
    uint64_t count;
    return fill_grid(cli, rows, limit, "null", out, &count);
}

static bergy_status show_rows(struct cli *cli, struct ArrowArrayStream *rows)
{
    const char *null_text = flag_given(cli, "null") ? flag_text(cli, "null") : "null";
    struct grid *grid = NULL;
    uint64_t count = 0;
    TRY(fill_grid(cli, rows, UINT64_MAX, null_text, &grid, &count));
    bool cut = grid_finish(grid);
    if (output_is_terminal() && !flag_given(cli, "quiet")) {
        report_note("%s%s", counted(cli, count, "row"),
                    cut ? "; --format table shows long cells whole" : "");
    }
    return BERGY_OK;
}

bergy_status write_rows(struct cli *cli, const bergy_table *table, struct ArrowArrayStream *rows)
{
    const char *file = output_file(cli);
    bergy_files_write_options options = BERGY_INIT(bergy_files_write_options);
    options.format = output_format(cli);
    if (options.format != NULL && strcmp(options.format, "table") == 0) {
        return show_rows(cli, rows);
    }
    options.delimiter = flag_text(cli, "delimiter");
    options.null_text = flag_text(cli, "null");
    options.no_header = flag_given(cli, "no-header");
    options.escape_formulas = flag_given(cli, "escape-formulas");
    options.write = console_write;
    /* The stream reports progress already, and knows the total. */
    bergy_runtime runtime = cli->runtime;
    runtime.progress = NULL;
    options.runtime = &runtime;
    uint64_t count;
    TRY(open_storage(cli, &options.io));
    if (file != NULL && table != NULL) {
        TRY(bergy_table_check_output(table, file, options.io, &runtime, &cli->err));
    }
    TRY(bergy_files_write(rows, file != NULL ? file : "-", &options, &count, &cli->err));
    if (file != NULL) {
        struct named_cell entries[] = { { "file", text_cell(file) },
                                        { "rows", count_cell(count) } };
        print_outcome(cli, format_text(cli, "Wrote %s to %s", counted(cli, count, "row"), file),
                      entries, COUNT(entries));
    }
    return BERGY_OK;
}

bergy_status write_or_count(struct cli *cli, const bergy_table *table,
                            struct ArrowArrayStream *rows)
{
    uint64_t count = 0;
    if (!flag_given(cli, "count")) {
        return write_rows(cli, table, rows);
    }
    for (;;) {
        struct ArrowArray batch;
        TRY(bergy_stream_next(rows, &batch, &cli->err));
        if (batch.release == NULL) {
            print_cell(cli, count_cell(count));
            return BERGY_OK;
        }
        count += (uint64_t)batch.length;
        batch.release(&batch);
    }
}
