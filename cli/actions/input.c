/* The flags that say how to read input files, and opening those files by them. */
#include "actions/input.h"

#include <string.h>
#include <sys/stat.h>

#include "actions/connect.h"
#include "output/console.h"
#include "output/text.h"

const struct flag input_flags[] = {
    { .name = "input-format", "FORMAT", "parquet, csv, tsv, jsonl, geojson, orc or xlsx" },
    { .name = "encoding", "NAME", "of text that is not UTF-8: windows-1252, shift_jis, …" },
    { .name = "delimiter", "CHARACTER", "between cells; 'tab' for a tab (default: detected)" },
    { .name = "quote", "CHARACTER", "around cells, or 'none' (default: \")" },
    { .name = "escape", "CHARACTER", "'\\' for Spark, PostgreSQL and MySQL, or 'none'" },
    { .name = "escape-unquoted", NULL, "the escape counts outside quotes too" },
    { .name = "header", NULL, "the first line names the columns, and rows follow" },
    { .name = "no-header", NULL, "the first line is a row: columns go by position" },
    { .name = "skip-rows", "N", "lines before the header (default: a title's)" },
    { .name = "skip-after-header", "N", "rows below the header to leave out, such as units" },
    { .name = "null", "TEXT", "a cell that stands for null", .repeats = true },
    { .name = "date-order", "ORDER", "dmy or mdy, for dates such as 03/04/2025" },
    { .name = "decimal-mark", "MARK", "'.' or ',', for numbers such as 1,250" },
    { .name = "drop-leading-zeros", NULL, "let 007 into a column of numbers" },
    { .name = "truncate-timestamps", NULL, "drop the digits that a column cannot hold" },
    { .name = "sheet", "NAME", "the sheet of a workbook, by name or number" },
    { .name = "records", "PATH", "the array of rows within a JSON document: data.items" },
    { .name = "columns", "COL,COL", "load only these; 'old as new' renames", .repeats = true },
    { .name = "no-folder-columns", NULL, "pass over key=value in the names of folders" },
    { .name = "geometry", "COL|LON,LAT", "the column of shapes, or two to make points from" },
    { .name = "crs", "NAME", "the system of shapes whose file names none: EPSG:3857" },
    { 0 },
};

static void keep_plan(void *context, const bergy_read_plan *plan)
{
    struct input *input = context;
    bergy_property *settings = allocate(input->cli, plan->settings.count, sizeof *settings);

    for (size_t i = 0; i < plan->settings.count; i++) {
        settings[i].key = format_text(input->cli, "%s", plan->settings.items[i].key);
        settings[i].value = format_text(input->cli, "%s", plan->settings.items[i].value);
    }
    input->plan = *plan;
    input->plan.settings.items = settings;
    input->plan.notice = format_text(input->cli, "%s", plan->notice);
}

static void read_switches(const struct cli *cli, bergy_files_read_options *options)
{
    bool is_import = strcmp(cli->command->name, "add-files") == 0;
    options->format = is_import ? "parquet" : flag_text(cli, "input-format");
    options->delimiter = flag_text(cli, "delimiter");
    options->quote = flag_text(cli, "quote");
    options->escape = flag_text(cli, "escape");
    options->encoding = flag_text(cli, "encoding");
    options->date_order = flag_text(cli, "date-order");
    options->decimal_mark = flag_text(cli, "decimal-mark");
    options->sheet = flag_text(cli, "sheet");
    options->records = flag_text(cli, "records");
    options->geometry = flag_text(cli, "geometry");
    options->crs = flag_text(cli, "crs");
    options->escape_unquoted = flag_given(cli, "escape-unquoted");
    options->header = flag_given(cli, "header");
    options->no_header = flag_given(cli, "no-header");
    options->no_title = flag_given(cli, "skip-rows");
    options->drop_leading_zeros = flag_given(cli, "drop-leading-zeros");
    options->truncate_timestamps = flag_given(cli, "truncate-timestamps");
    options->no_folder_columns = flag_given(cli, "no-folder-columns");
    options->widen_schema = flag_given(cli, "evolve");
}

bergy_status read_input_flags(struct cli *cli, bergy_files_read_options *options)
{
    struct texts nulls = flag_texts(cli, "null");
    const char *rejects = flag_text(cli, "rejects");

    *options = (bergy_files_read_options)BERGY_INIT(bergy_files_read_options);
    read_switches(cli, options);
    options->null_texts = nulls.items;
    options->null_text_count = nulls.count;
    options->rejects = rejects != NULL && flag_given(cli, "dry-run") ? "/dev/null" : rejects;
    options->runtime = &cli->runtime;
    TRY(flags_exclude(cli, (const char *[]){ "header", "no-header", NULL }));
    TRY(flag_count(cli, "skip-rows", &options->skip_rows));
    TRY(flag_count(cli, "skip-after-header", &options->skip_after_header));
    return flag_renamed_columns(cli, "columns", &options->columns);
}

bergy_status open_input(struct cli *cli, struct texts files, const bergy_schema *schema,
                        const bergy_table *table, const bergy_merge *merge, struct input *input)
{
    bergy_files_read_options options;
    const char *rejects = flag_text(cli, "rejects");
    struct texts latest_by;
    bool updates_rows = merge != NULL || strcmp(cli->command->name, "upsert") == 0;

    *input = (struct input){ .rows = new_stream(cli), .cli = cli };
    TRY(read_input_flags(cli, &options));
    options.schema = schema;
    options.mark_missing = table != NULL && updates_rows && !flag_given(cli, "missing-as-null");
    options.merge = merge;
    options.replaces_rows =
        strcmp(cli->command->name, "overwrite") == 0 && !flag_given(cli, "dynamic");
    TRY(flag_columns(cli, "latest-by", &latest_by));
    options.latest_by = latest_by.items;
    options.latest_by_count = latest_by.count;
    options.read = console_read;
    options.explain = keep_plan;
    options.explain_context = input;
    input->has_marks = options.mark_missing != 0;
    if (cli->pipe != NULL) {
        return bergy_pipe_read(cli->pipe, &options, input->rows, &cli->err);
    }
    TRY(open_storage(cli, &options.io));
    if (rejects != NULL && table != NULL) {
        TRY(bergy_table_check_output(table, rejects, options.io, NULL, &cli->err));
    }
    return bergy_files_read(files.items, files.count, &options, input->rows, &cli->err);
}

void report_input(const struct input *input)
{
    if (input->plan.notice != NULL && input->plan.notice[0] != '\0') {
        report_note("note: %s", input->plan.notice);
    }
    if (input->plan.rejected_count > 0 && !flag_given(input->cli, "dry-run")) {
        report_note("warning: rejected %s; see %s",
                    counted(input->cli, input->plan.rejected_count, "row"),
                    flag_text(input->cli, "rejects"));
    }
}

bool can_read_again(struct texts files)
{
    for (size_t i = 0; i < files.count; i++) {
        struct stat info;
        if (strcmp(files.items[i], "-") == 0 ||
            (stat(files.items[i], &info) == 0 && !S_ISREG(info.st_mode) &&
             !S_ISDIR(info.st_mode))) {
            return false;
        }
    }
    return true;
}
