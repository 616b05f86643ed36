/* Reading a new table's definition from the flags, and checking it. */
#include "actions/define.h"

#include <stdlib.h>
#include <string.h>

#include "actions/connect.h"
#include "arguments/flags.h"

const struct flag definition_flags[] = {
    { .name = "schema", "COLUMNS", "a new table's columns: 'id long not null, name string'" },
    { .name = "partition-by", "FIELDS", "its partitioning: 'day(ts), bucket(16, id)'" },
    { .name = "sort-by", "FIELDS", "its sort order: 'region, ts desc'" },
    { .name = "cluster-by", "COLUMN", "its column of shapes, to keep near rows together" },
    { .name = "format-version", "N", "its format: 1, 2 or 3 (default: 2, or 3 if needed)" },
    { .name = "location", "FOLDER", "its folder (default: one in the warehouse)" },
    { .name = "property", "KEY=VALUE", "one of its properties", .repeats = true },
    { 0 },
};

/* Takes the version from its flag or, as Spark does, from the property of the same name. */
static bergy_status read_format_version(struct cli *cli, bergy_table_definition *definition)
{
    const char *flag = flag_text(cli, "format-version");
    const char *property = bergy_properties_get(definition->properties, "format-version");
    const char *text = flag != NULL ? flag : property;
    if (text == NULL) {
        return BERGY_OK;
    }
    if (property != NULL && strcmp(text, property) != 0) {
        return misuse(cli, "--format-version and the property format-version differ");
    }
    if (text[0] < '1' || text[0] > '3' || text[1] != '\0') {
        return misuse(cli, "--format-version must be 1, 2 or 3, not '%s'", text);
    }
    definition->format_version = text[0] - '0';
    return BERGY_OK;
}

bergy_status read_definition(struct cli *cli, bergy_table_definition *out)
{
    *out = (bergy_table_definition)BERGY_INIT(bergy_table_definition);
    out->partition_by = flag_text(cli, "partition-by");
    out->sort_by = flag_text(cli, "sort-by");
    out->cluster_by = flag_text(cli, "cluster-by");
    out->location = flag_text(cli, "location");
    TRY(flag_pairs(cli, "property", &out->properties));
    report_misspelt_properties(cli, out->properties);
    TRY(read_format_version(cli, out));
    if (flag_given(cli, "schema")) {
        bergy_schema *schema;
        TRY(bergy_schema_parse(flag_text(cli, "schema"), &schema, &cli->err));
        keep_schema(cli, schema);
        out->schema = schema;
    }
    return BERGY_OK;
}

bergy_status infer_schema(struct cli *cli, struct ArrowArrayStream *rows,
                          bergy_table_definition *definition)
{
    struct ArrowSchema arrow;
    bergy_schema *schema;
    TRY(stream_schema(cli, rows, &arrow));
    /* The marks of what rows lack come last, and are no column of a table. */
    struct ArrowSchema columns = arrow;
    columns.n_children -= arrow.n_children > 0 && strcmp(arrow.children[arrow.n_children - 1]->name,
                                                         BERGY_MISSING_COLUMN) == 0;
    bergy_status status =
        bergy_schema_from_arrow(&columns, (int32_t)definition->format_version, &schema, &cli->err);
    arrow.release(&arrow);
    TRY(status);
    keep_schema(cli, schema);
    definition->schema = schema;
    return BERGY_OK;
}

bergy_status fit_to_files(struct cli *cli, struct texts files, bergy_table_definition *definition)
{
    bergy_schema *schema;
    char *partition_by;
    bergy_io *io;
    TRY(open_storage(cli, &io));
    TRY(bergy_schema_for_files(definition->schema, files.items, files.count, io, &cli->runtime,
                               &schema, &partition_by, &cli->err));
    keep_schema(cli, schema);
    defer(cli, bergy_free, partition_by);
    definition->schema = schema;
    definition->keep_field_ids = true;
    if (definition->partition_by == NULL) {
        definition->partition_by = partition_by;
    }
    return BERGY_OK;
}

bergy_status layout_texts(struct cli *cli, const bergy_table *table, const char **partition_by,
                          const char **sort_by)
{
    char *text;
    TRY(bergy_table_partition_by(table, &text, &cli->err));
    defer(cli, bergy_free, text);
    *partition_by = *text != '\0' ? text : NULL;
    TRY(bergy_table_sort_by(table, &text, &cli->err));
    defer(cli, bergy_free, text);
    *sort_by = *text != '\0' ? text : NULL;
    return BERGY_OK;
}

bergy_status schema_text(struct cli *cli, const bergy_schema *schema, const char **out)
{
    const bergy_field *root = bergy_schema_root(schema);
    char *type;
    TRY(bergy_field_type_text(root, &type, &cli->err));
    defer(cli, bergy_free, type);
    const char *inner = type + strlen("struct<");
    const char *key = NULL;
    for (size_t i = 0; i < bergy_field_child_count(root); i++) {
        const bergy_field *field = bergy_field_child(root, i);
        if (bergy_schema_is_identifier(schema, bergy_field_id(field))) {
            const char *name = bergy_field_name(field);
            key = key != NULL ? format_text(cli, "%s, %s", key, name) : name;
        }
    }
    *out = format_text(cli, "%.*s%s", (int)strlen(inner) - 1, inner,
                       key != NULL ? format_text(cli, ", primary key (%s)", key) : "");
    return BERGY_OK;
}

bergy_status rehearse_creation(struct cli *cli, bergy_table_definition definition,
                               bergy_table **out)
{
    static const bergy_property settings[] = { { "type", "memory" },
                                               { "warehouse", "memory://rehearsal" } };
    static const char *const parts[] = { "new", "table" };
    bergy_catalog_options options = BERGY_INIT(bergy_catalog_options);
    bergy_catalog *catalog;
    options.properties = (bergy_properties){ settings, COUNT(settings) };
    options.ignore_configuration = true;
    TRY(bergy_catalog_open(&options, &catalog, &cli->err));
    keep_catalog(cli, catalog);
    TRY(bergy_catalog_create_namespace(catalog, (bergy_identifier){ parts, 1 },
                                       (bergy_properties){ 0 }, &cli->err));
    /* The location or a property could send the trial's metadata file to real storage. */
    definition.location = NULL;
    definition.properties = (bergy_properties){ 0 };
    TRY(bergy_catalog_create_table(catalog, (bergy_identifier){ parts, 2 }, &definition, out,
                                   &cli->err));
    keep_table(cli, *out);
    return BERGY_OK;
}

static bergy_status check_same(struct cli *cli, const char *operand, const char *what,
                               const char *wanted, const char *actual)
{
    if (wanted == NULL || actual == NULL ? wanted == actual : strcmp(wanted, actual) == 0) {
        return BERGY_OK;
    }
    return fail(cli, BERGY_INVALID,
                "%s already exists and differs from %s, which is only for a new table: leave that "
                "out, or change the table first\n  the table has: %s\n  asked for:     %s",
                operand, what, actual != NULL ? actual : "none", wanted != NULL ? wanted : "none");
}

static const char *cluster_text(const bergy_table *table)
{
    return bergy_properties_get(bergy_table_properties(table), "bergy.cluster-by");
}

static bergy_status check_layout(struct cli *cli, const char *operand, const bergy_table *table,
                                 bergy_table_definition definition)
{
    const char *wanted[2];
    const char *actual[2];
    bergy_table *trial;
    definition.schema = bergy_table_schema(table);
    definition.format_version = bergy_table_format_version(table);
    TRY(rehearse_creation(cli, definition, &trial));
    TRY(layout_texts(cli, trial, &wanted[0], &wanted[1]));
    TRY(layout_texts(cli, table, &actual[0], &actual[1]));
    if (definition.partition_by != NULL) {
        TRY(check_same(cli, operand, "--partition-by", wanted[0], actual[0]));
    }
    if (definition.sort_by != NULL) {
        TRY(check_same(cli, operand, "--sort-by", wanted[1], actual[1]));
    }
    if (definition.cluster_by != NULL) {
        TRY(check_same(cli, operand, "--cluster-by", cluster_text(trial), cluster_text(table)));
    }
    return BERGY_OK;
}

/* One spelling for a local folder, whether it came as a path or a URI. */
static const char *plain_location(struct cli *cli, const char *location)
{
    if (strncmp(location, "file:", strlen("file:")) == 0) {
        location += strlen("file:");
        location += strncmp(location, "//", 2) == 0 ? 2 : 0;
    }
    char *real = realpath(location, NULL);
    if (real != NULL) {
        defer(cli, free, real);
        return real;
    }
    size_t len = strlen(location);
    return format_text(cli, "%.*s", (int)len - (len > 1 && location[len - 1] == '/'), location);
}

bergy_status check_definition(struct cli *cli, const char *operand, const bergy_table *table,
                              const bergy_table_definition *definition)
{
    if (definition->schema != NULL) {
        const char *wanted;
        const char *actual;
        TRY(schema_text(cli, definition->schema, &wanted));
        TRY(schema_text(cli, bergy_table_schema(table), &actual));
        TRY(check_same(cli, operand, "--schema", wanted, actual));
    }
    if (definition->format_version != 0) {
        TRY(check_same(cli, operand, "--format-version",
                       format_text(cli, "%d", (int)definition->format_version),
                       format_text(cli, "%d", (int)bergy_table_format_version(table))));
    }
    if (definition->location != NULL) {
        TRY(check_same(cli, operand, "--location", plain_location(cli, definition->location),
                       plain_location(cli, bergy_table_location(table))));
    }
    for (size_t i = 0; i < definition->properties.count; i++) {
        const char *key = definition->properties.items[i].key;
        if (strcmp(key, "format-version") != 0) {
            TRY(check_same(cli, operand, format_text(cli, "--property %s", key),
                           bergy_properties_get(definition->properties, key),
                           bergy_properties_get(bergy_table_properties(table), key)));
        }
    }
    if (definition->partition_by == NULL && definition->sort_by == NULL &&
        definition->cluster_by == NULL) {
        return BERGY_OK;
    }
    return check_layout(cli, operand, table, *definition);
}

struct new_namespace {
    struct cli *cli;
    bergy_identifier name;
};

/* The catalog refuses this if anyone has put something in the namespace meanwhile. */
static void undo_namespace(void *object)
{
    const struct new_namespace *made = object;
    const struct cli *cli = made->cli;
    if (cli->status != BERGY_OK && cli->status != BERGY_COMMIT_UNKNOWN) {
        bergy_status ignored = bergy_catalog_drop_namespace(cli->catalog, made->name, NULL);
        (void)ignored;
    }
}

bergy_status provide_parents(struct cli *cli, bergy_identifier name)
{
    for (size_t depth = 1; depth < name.count; depth++) {
        bergy_identifier parent = { name.parts, depth };
        bool exists;
        TRY(bergy_catalog_namespace_exists(cli->catalog, parent, &exists, &cli->err));
        if (exists) {
            continue;
        }
        bergy_status status = bergy_catalog_create_namespace(cli->catalog, parent,
                                                             (bergy_properties){ 0 }, &cli->err);
        if (status == BERGY_EXISTS) {
            continue;
        }
        TRY(status);
        struct new_namespace *made = allocate(cli, 1, sizeof *made);
        *made = (struct new_namespace){ cli, parent };
        defer(cli, undo_namespace, made);
    }
    return BERGY_OK;
}

bergy_status begin_creation(struct cli *cli, const char *operand,
                            const bergy_table_definition *definition, bergy_transaction **out)
{
    bergy_transaction_options options = transaction_options(cli);
    bergy_identifier name;
    bergy_table *trial;
    TRY(parse_name(cli, operand, &name));
    TRY(rehearse_creation(cli, *definition, &trial));
    TRY(provide_parents(cli, name));
    TRY(bergy_transaction_create(cli->catalog, name, definition, &options, out, &cli->err));
    keep_transaction(cli, *out);
    return BERGY_OK;
}

bergy_status schema_cell(struct cli *cli, const bergy_schema *schema, struct cell *out)
{
    char *json;
    if (!cli->json) {
        const char *columns;
        TRY(schema_text(cli, schema, &columns));
        *out = text_cell(columns);
        return BERGY_OK;
    }
    TRY(bergy_schema_to_json(schema, &json, &cli->err));
    defer(cli, bergy_free, json);
    *out = json_cell(json);
    return BERGY_OK;
}
