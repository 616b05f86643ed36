/* Showing how files would be loaded, without changing any table. */
#include "actions/dry_run.h"

#include <string.h>

#include "actions/define.h"
#include "output/console.h"
#include "output/rows.h"
#include "output/text.h"

#define SHOWN_ROWS 10

static void add_flag(struct text *line, bergy_property setting)
{
    text_put(line, line->len > 0 ? " --" : "--");
    text_put(line, setting.key);
    if (setting.value[0] != '\0') {
        text_put(line, " ");
        text_add_shell_word(line, setting.value);
    }
}

static size_t count_values(bergy_properties settings, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < settings.count; i++) {
        count += strcmp(settings.items[i].key, name) == 0;
    }
    return count;
}

/*
 * The flags that would repeat this load with nothing left to infer. A setting in which the files
 * differ is left out.
 */
static const char *fixing_flags(struct cli *cli, bergy_properties settings)
{
    struct text line = { 0 };
    for (size_t i = 0; i < settings.count; i++) {
        const char *name = settings.items[i].key;
        /*
         * --header also turns off the search for a title, so omit it if the titles differ in
         * length.
         */
        const char *judged = strcmp(name, "header") == 0 ? "skip-rows" : name;
        if (count_values(settings, judged) == 1 || strcmp(name, "null") == 0) {
            add_flag(&line, settings.items[i]);
        }
    }
    const char *flags = format_text(cli, "%.*s", (int)line.len, line.len > 0 ? line.data : "");
    text_dispose(&line);
    return flags;
}

/* Each setting once, with all its values. */
static bergy_properties joined(struct cli *cli, bergy_properties settings)
{
    bergy_property *items = allocate(cli, settings.count, sizeof *items);
    size_t count = 0;

    for (size_t i = 0; i < settings.count; i++) {
        bergy_property setting = settings.items[i];
        size_t at = 0;
        while (at < count && strcmp(items[at].key, setting.key) != 0) {
            at++;
        }
        setting.value = setting.value[0] != '\0' ? setting.value : "yes";
        if (at < count) {
            setting.value = format_text(cli, "%s or %s", items[at].value, setting.value);
        }
        items[at] = setting;
        count += at == count;
    }
    return (bergy_properties){ items, count };
}

static bergy_status print_plan(struct cli *cli, const struct dry_run *run)
{
    const bergy_read_plan *plan = &run->input.plan;
    struct cell columns;
    TRY(schema_cell(cli, run->schema, &columns));
    const struct named_cell entries[] = {
        { "table", text_cell(run->operand) },
        { "creates", bool_cell(run->creates) },
        { "files", count_cell(plan->file_count) },
        { "rows", count_cell(plan->row_count) },
        { "rows_rejected", count_cell(plan->rejected_count) },
        { "schema", columns },
        { "inferred", text_cell(plan->notice[0] != '\0' ? plan->notice : NULL) },
        { "settings", properties_cell(joined(cli, plan->settings)) },
        { "flags", text_cell(fixing_flags(cli, plan->settings)) },
    };
    print_record(cli, entries, COUNT(entries));
    return BERGY_OK;
}

bergy_status begin_dry_run(struct cli *cli, const char *operand, struct texts files,
                           const bergy_table *table, bergy_table_definition definition,
                           struct dry_run **out)
{
    struct dry_run *run = *out = allocate(cli, 1, sizeof *run);

    run->operand = operand;
    run->creates = table == NULL;
    if (table != NULL) {
        definition.schema = bergy_table_schema(table);
        definition.format_version = bergy_table_format_version(table);
        TRY(layout_texts(cli, table, &definition.partition_by, &definition.sort_by));
    }
    TRY(open_input(cli, files, definition.schema, table, NULL, &run->input));
    bergy_table_definition input = definition;
    if (definition.schema == NULL || flag_given(cli, "evolve")) {
        TRY(infer_schema(cli, run->input.rows, &input));
    }
    run->schema = input.schema;
    definition.schema = definition.schema != NULL ? definition.schema : input.schema;
    return rehearse_creation(cli, definition, &run->trial);
}

bergy_status finish_dry_run(struct cli *cli, struct dry_run *run)
{
    struct ArrowArrayStream *rows = run->input.rows;
    bergy_table_definition shown = { .schema = run->schema,
                                     .format_version = bergy_table_format_version(run->trial) };
    struct grid *grid = NULL;

    /* An upsert's rows may lack required columns, since an updated row keeps its values there. */
    TRY(run->input.has_marks ? infer_schema(cli, rows, &shown) : BERGY_OK);
    TRY(bergy_stream_fit(rows, shown.schema, flag_given(cli, "truncate-timestamps"), rows,
                         &cli->err));
    TRY(hold_first_rows(cli, rows, cli->json ? 0 : SHOWN_ROWS, &grid));
    TRY(print_plan(cli, run));
    if (!cli->json) {
        output_line("%s", "");
        grid_finish(grid);
        output_line("%s", "");
        output_line("Nothing was written.");
    }
    return BERGY_OK;
}
