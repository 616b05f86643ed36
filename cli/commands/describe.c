/* The commands that show what a table is made of. */
#include <search.h>

#include <string.h>

#include "actions/connect.h"
#include "actions/define.h"
#include "actions/plan.h"
#include "commands/commands.h"
#include "output/console.h"
#include "output/results.h"
#include "output/row_count.h"

struct advice {
    struct cli *cli;
    const char *json; /* The items of an array. */
};

static bergy_status take_advice(void *context, const char *command, const char *reason,
                                bergy_error *err)
{
    struct advice *advice = context;
    struct text text = { 0 };
    if (!advice->cli->json) {
        output_text(advice->json[0] == '\0' ? "\nWorth running ('bergy maintain' does it all):\n"
                                            : "");
        output_line("  %s", command);
        output_line("      %s", reason);
    }
    text_put(&text, advice->json[0] != '\0' ? ", {\"command\": " : "{\"command\": ");
    text_add_json(&text, command);
    text_put(&text, ", \"reason\": ");
    text_add_json(&text, reason);
    advice->json = format_text(advice->cli, "%s%.*s}", advice->json, (int)text.len, text.data);
    text_dispose(&text);
    return output_status(err);
}

/* A table whose manifests cannot be read is described all the same, with a null for advice. */
static bergy_status advise(struct cli *cli, const bergy_table *table, struct cell *out)
{
    struct advice advice = { cli, "" };
    bergy_status status = bergy_table_advise(table, &cli->runtime, take_advice, &advice, &cli->err);
    *out = status == BERGY_OK ? json_cell(format_text(cli, "[%s]", advice.json)) : text_cell(NULL);
    if (status != BERGY_OK && status != BERGY_CANCELLED) {
        report_note("Cannot tell what maintenance is due: %s", cli->err.message);
        return BERGY_OK;
    }
    if (advice.json[0] == '\0' && status == BERGY_OK && !cli->json) {
        bergy_error excuse;
        output_text("\n");
        if (bergy_table_check_maintained(table, &excuse) == BERGY_OK) {
            output_line("No maintenance is due.");
        } else {
            output_line("Maintenance passes this table over: %s.", excuse.message);
        }
    }
    return status;
}

/* The records of --once keys are long, and mean nothing to a reader. */
static bergy_properties shown_properties(struct cli *cli, const bergy_table *table)
{
    static const char hidden[] = "bergy.once.keys.";
    bergy_properties all = bergy_table_properties(table);
    bergy_property *items = allocate(cli, all.count + 1, sizeof *items);
    size_t count = 0;

    for (size_t i = 0; i < all.count; i++) {
        if (strncmp(all.items[i].key, hidden, strlen(hidden)) != 0) {
            items[count++] = all.items[i];
        }
    }
    return (bergy_properties){ items, count };
}

static bergy_status take_count(void *context, const bergy_row_count *count, bergy_error *err)
{
    (void)err;
    *(bergy_row_count *)context = *count;
    return BERGY_OK;
}

static bergy_status count_rows(struct cli *cli, const bergy_table *table, bergy_row_count *out)
{
    bergy_row_count_options options = { sizeof options, .limit = 1, .visit = take_count,
                                        .context = out, .runtime = &cli->runtime };
    *out = (bergy_row_count){ .is_exact = true };
    return bergy_table_count_rows(table, &options, &cli->err);
}

/* Gives a count and a size for each kind of file, or nulls if the folder cannot be listed. */
static bergy_status measure_metadata(struct cli *cli, const bergy_table *table, struct cell out[6])
{
    bergy_metadata_size size = BERGY_INIT(bergy_metadata_size);
    bergy_status status = bergy_table_measure_metadata(table, &cli->runtime, &size, &cli->err);
    struct cell cells[] = { count_cell(size.metadata_files), bytes_cell(size.metadata_file_bytes),
                            count_cell(size.manifest_lists), bytes_cell(size.manifest_list_bytes),
                            count_cell(size.manifests),      bytes_cell(size.manifest_bytes) };

    for (size_t i = 0; i < COUNT(cells); i++) {
        out[i] = size.metadata_files > 0 ? cells[i] : text_cell(NULL);
    }
    return status == BERGY_CANCELLED ? status : BERGY_OK;
}

static bergy_status describe_table(struct cli *cli, const bergy_table *table)
{
    const char *partition_by;
    const char *sort_by;
    struct cell schema;
    struct cell metadata[6];
    bergy_row_count rows;
    TRY(count_rows(cli, table, &rows));
    TRY(measure_metadata(cli, table, metadata));
    TRY(layout_texts(cli, table, &partition_by, &sort_by));
    TRY(schema_cell(cli, bergy_table_schema(table), &schema));
    const bergy_snapshot *head = bergy_table_current_snapshot(table);
    size_t snapshots = 0;
    while (bergy_table_snapshot_at(table, snapshots) != NULL) {
        snapshots++;
    }
    struct cell size = summary_cell(head, "total-files-size");
    struct named_cell entries[] = {
        { "table", text_cell(cli->operands[0]) },
        { "uuid", text_cell(bergy_table_uuid(table)) },
        { "format_version", id_cell(bergy_table_format_version(table)) },
        { "location", text_cell(bergy_table_location(table)) },
        { "metadata_location", text_cell(bergy_table_metadata_location(table)) },
        { "last_updated", time_cell(bergy_table_last_updated_ms(table)) },
        { "schema", schema },
        { "partition_by", text_cell(partition_by) },
        { "sort_by", text_cell(sort_by) },
        { "snapshot_id", id_cell(head != NULL ? bergy_snapshot_id(head) : BERGY_NO_SNAPSHOT) },
        { "snapshots", count_cell(snapshots) },
        { "rows", rows_cell(cli, &rows, !cli->json) },
        { "rows_exact", cli->json ? bool_cell(rows.is_exact) : text_cell(NULL) },
        { "records", summary_cell(head, "total-records") },
        { "data_files", summary_cell(head, "total-data-files") },
        { "delete_files", summary_cell(head, "total-delete-files") },
        { "size", size.kind != CELL_NULL ? bytes_cell((uint64_t)size.number) : size },
        { "metadata_files", metadata[0] },
        { "metadata_files_size", metadata[1] },
        { "manifest_lists", metadata[2] },
        { "manifest_lists_size", metadata[3] },
        { "manifests", metadata[4] },
        { "manifests_size", metadata[5] },
        { "properties", properties_cell(shown_properties(cli, table)) },
        { "advice", text_cell(NULL) },
    };
    if (!cli->json) {
        print_record(cli, entries, COUNT(entries));
    }
    TRY(advise(cli, table, &entries[COUNT(entries) - 1].cell));
    if (cli->json) {
        print_record(cli, entries, COUNT(entries));
    }
    return BERGY_OK;
}

static bergy_status run_describe(struct cli *cli)
{
    const bergy_table *table;
    bergy_identifier space;
    bergy_properties *properties;
    TRY(open_table_or_namespace(cli, cli->operands[0], &table, &space));
    if (table != NULL) {
        return describe_table(cli, table);
    }
    TRY(bergy_catalog_namespace_properties(cli->catalog, space, &properties, &cli->err));
    defer(cli, bergy_free, properties);
    struct named_cell entries[] = {
        { "namespace", text_cell(cli->operands[0]) },
        { "properties", properties_cell(*properties) },
    };
    print_record(cli, entries, COUNT(entries));
    return BERGY_OK;
}

static bergy_status type_name(struct cli *cli, const bergy_field *field, const char **out)
{
    bergy_kind kind = bergy_field_kind(field);
    char *text;
    if (kind == BERGY_KIND_STRUCT || kind == BERGY_KIND_LIST || kind == BERGY_KIND_MAP) {
        *out = kind == BERGY_KIND_STRUCT ? "struct" : kind == BERGY_KIND_LIST ? "list" : "map";
        return BERGY_OK;
    }
    TRY(bergy_field_type_text(field, &text, &cli->err));
    defer(cli, bergy_free, text);
    *out = text;
    return BERGY_OK;
}

static bergy_status list_fields(struct cli *cli, struct listing *listing,
                                const bergy_schema *schema, const bergy_field *parent,
                                const char *prefix)
{
    for (size_t i = 0; i < bergy_field_child_count(parent); i++) {
        const bergy_field *field = bergy_field_child(parent, i);
        const char *name = format_text(cli, "%s%s", prefix, bergy_field_name(field));
        const char *type;
        TRY(type_name(cli, field, &type));
        struct cell cells[] = {
            id_cell(bergy_field_id(field)),
            text_cell(name),
            text_cell(type),
            bool_cell(bergy_field_required(field)),
            bool_cell(bergy_schema_is_identifier(schema, bergy_field_id(field))),
            text_cell(bergy_field_doc(field)),
        };
        TRY(listing_row(listing, cells));
        TRY(list_fields(cli, listing, schema, field, format_text(cli, "%s.", name)));
    }
    return BERGY_OK;
}

static bergy_status run_schema(struct cli *cli)
{
    static const char *const names[] = { "id", "name", "type", "required", "key", "comment" };
    const bergy_table *table;
    TRY(open_table(cli, cli->operands[0], &table));
    const bergy_schema *schema = bergy_table_schema(table);
    if (cli->json) {
        struct cell json;
        TRY(schema_cell(cli, schema, &json));
        print_cell(cli, json);
        return BERGY_OK;
    }
    struct listing *listing = listing_new(cli, names, COUNT(names));
    TRY(list_fields(cli, listing, schema, bergy_schema_root(schema), ""));
    listing_finish(listing);
    return BERGY_OK;
}

static bergy_status run_spec(struct cli *cli)
{
    const bergy_table *table;
    const char *partition_by;
    const char *sort_by;
    TRY(open_table(cli, cli->operands[0], &table));
    TRY(layout_texts(cli, table, &partition_by, &sort_by));
    const char *none = cli->json ? NULL : "none";
    struct named_cell entries[] = {
        { "partition_by", text_cell(partition_by != NULL ? partition_by : none) },
        { "sort_by", text_cell(sort_by != NULL ? sort_by : none) },
    };
    print_record(cli, entries, COUNT(entries));
    return BERGY_OK;
}

static bergy_status list_file(struct cli *cli, struct listing *listing, const bergy_table *table,
                              const bergy_data_file *file)
{
    static const char *const contents[] = { "data", "position-deletes", "equality-deletes" };
    char *partition;
    TRY(bergy_data_file_partition_text(file, table, &partition, &cli->err));
    struct cell cells[] = {
        text_cell(contents[bergy_data_file_content(file)]),
        text_cell(bergy_data_file_format(file)),
        count_cell((uint64_t)bergy_data_file_record_count(file)),
        bytes_cell((uint64_t)bergy_data_file_size_bytes(file)),
        text_cell(partition),
        text_cell(bergy_data_file_path(file)),
    };
    bergy_status status = listing_row(listing, cells);
    bergy_free(partition);
    return status;
}

static int compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void forget_files(void *object)
{
    void **seen = object;
    while (*seen != NULL) {
        tdelete(*(void **)*seen, seen, compare_addresses);
    }
}

static bergy_status run_files(struct cli *cli)
{
    static const char *const names[] = {
        "content", "format", "records", "size", "partition", "path"
    };
    const bergy_table *table;
    const bergy_plan *plan;
    TRY(plan_scan(cli, &table, &plan));
    /* One delete file can apply to many data files, and is listed after the first. */
    void **seen = allocate(cli, 1, sizeof *seen);
    defer(cli, forget_files, seen);
    struct listing *listing = listing_new(cli, names, COUNT(names));
    for (size_t task = 0; task < bergy_plan_task_count(plan); task++) {
        TRY(list_file(cli, listing, table, bergy_plan_file(plan, task)));
        const bergy_data_file *file;
        for (size_t i = 0; (file = bergy_plan_delete_file(plan, task, i)) != NULL; i++) {
            if (tfind(file, seen, compare_addresses) != NULL) {
                continue;
            }
            if (tsearch(file, seen, compare_addresses) == NULL) {
                return fail(cli, BERGY_NO_MEMORY, "out of memory");
            }
            TRY(list_file(cli, listing, table, file));
        }
    }
    listing_finish(listing);
    return BERGY_OK;
}

const struct command describe_commands[] = {
    {
        .name = "describe",
        .operands = "TABLE|NAMESPACE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "show a table, or a namespace, at a glance",
        .details = "'rows' is what a scan gives; 'records' includes the rows that deletes remove.\n"
                   "Where counting would take long, 'rows' says so, and 'scan --count' is exact.",
        .examples = "bergy describe sales.orders\nbergy describe sales",
        .run = run_describe,
    },
    {
        .name = "schema",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "list a table's columns",
        .details = "With --json this is the table spec's JSON, which --schema takes too.",
        .examples = "bergy schema sales.orders",
        .run = run_schema,
    },
    {
        .name = "spec",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "show a table's partitioning and sort order",
        .examples = "bergy spec sales.orders",
        .run = run_spec,
    },
    {
        .name = "files",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "list the data and delete files that a scan would read",
        .examples = "bergy files sales.orders --where \"ordered_at >= '2026-03-01'\"",
        .flags = { filter_flags, snapshot_flags },
        .run = run_files,
    },
    { 0 },
};
