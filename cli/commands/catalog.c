/* The commands about the names in a catalog. */
#include "actions/cleanup.h"
#include "actions/connect.h"
#include "actions/define.h"
#include "actions/input.h"
#include "commands/commands.h"
#include "output/console.h"
#include "output/outcomes.h"
#include "output/results.h"

struct walk {
    struct cli *cli;
    struct listing *listing;
};

/* A visitor's error must go to the `err` that it was given. */
static bergy_status list_name(struct walk *walk, bergy_identifier name, const char *kind,
                              bergy_error *err)
{
    char *text;
    TRY(bergy_identifier_to_text(name, &text, err));
    bergy_status status =
        listing_row(walk->listing, (struct cell[]){ text_cell(text), text_cell(kind) });
    bergy_free(text);
    return status != BERGY_OK ? output_status(err) : BERGY_OK;
}

static bergy_status visit_table(void *context, bergy_identifier name, bergy_name_kind kind,
                                bergy_error *err)
{
    struct walk *walk = context;
    bergy_lake_entry *entry;
    if (kind != BERGY_NAME_DEFINITION) {
        return list_name(walk, name, "table", err);
    }
    bergy_status status = bergy_lake_describe(walk->cli->catalog, name, &entry, err);
    if (status != BERGY_OK) {
        /*
         * A definition that was dropped meanwhile is left out. A damaged one is still listed, so
         * that it does not end the listing.
         */
        return status == BERGY_NO_SUCH_TABLE ? BERGY_OK : list_name(walk, name, "definition", err);
    }
    bool is_external = bergy_lake_entry_kind(entry) == BERGY_LAKE_EXTERNAL;
    bergy_lake_entry_free(entry);
    return list_name(walk, name, is_external ? "external" : "federated", err);
}

static bergy_status visit_view(void *context, bergy_identifier name, bergy_error *err)
{
    return list_name(context, name, "view", err);
}

/* Visits the views too, in a catalog that can hold them. */
static bergy_status list_views(struct cli *cli, bergy_identifier parent, bergy_name_visitor visit,
                               void *context, bergy_error *err)
{
    bergy_status status = bergy_catalog_list_views(cli->catalog, parent, visit, context, err);
    return status == BERGY_UNSUPPORTED ? BERGY_OK : status;
}

static bergy_status list_children(struct walk *walk, bergy_identifier parent, bergy_error *err);

static bergy_status visit_namespace(void *context, bergy_identifier name, bergy_error *err)
{
    struct walk *walk = context;
    TRY(list_name(walk, name, "namespace", err));
    return flag_given(walk->cli, "recursive") ? list_children(walk, name, err) : BERGY_OK;
}

static bergy_status list_children(struct walk *walk, bergy_identifier parent, bergy_error *err)
{
    bergy_catalog *catalog = walk->cli->catalog;
    if (parent.count > 0) {
        bergy_list_options tables = { sizeof tables, .kind = BERGY_NAME_TABLE };
        TRY(bergy_catalog_list(catalog, parent, &tables, visit_table, walk, NULL, err));
        TRY(list_views(walk->cli, parent, visit_view, walk, err));
    }
    return bergy_catalog_list_namespaces(catalog, parent, visit_namespace, walk, err);
}

static bergy_status run_list(struct cli *cli)
{
    static const char *const names[] = { "name", "kind" };
    bergy_identifier parent;
    TRY(parse_name(cli, cli->operand_count > 0 ? cli->operands[0] : "", &parent));
    struct walk walk = { cli, listing_new(cli, names, COUNT(names)) };
    TRY(list_children(&walk, parent, &cli->err));
    listing_finish(walk.listing);
    return BERGY_OK;
}

static bergy_status run_create_namespace(struct cli *cli)
{
    bergy_identifier name;
    bergy_properties properties;
    TRY(flag_pairs(cli, "property", &properties));
    TRY(parse_name(cli, cli->operands[0], &name));
    TRY(provide_parents(cli, name));
    return conclude_creation(
        cli, "namespace",
        bergy_catalog_create_namespace(cli->catalog, name, properties, &cli->err));
}

static bergy_status run_create_table(struct cli *cli)
{
    bergy_table_definition definition;
    bergy_transaction *transaction;
    TRY(flags_exclude(cli, (const char *[]){ "schema", "like", NULL }));
    TRY(read_definition(cli, &definition));
    if (flag_given(cli, "like")) {
        struct input *input = allocate(cli, 1, sizeof *input);
        TRY(open_catalog(cli));
        TRY(open_input(cli, flag_texts(cli, "like"), NULL, NULL, NULL, input));
        TRY(infer_schema(cli, input->rows, &definition));
    } else if (definition.schema == NULL) {
        return misuse(cli, "a table needs columns: give --schema COLUMNS or --like FILE");
    }
    bergy_status status = begin_creation(cli, cli->operands[0], &definition, &transaction);
    if (status == BERGY_OK) {
        status = commit_transaction(cli, transaction);
    }
    return conclude_creation(cli, "table", status);
}

static void explain_undo(const struct cli *cli, const char *name, const bergy_table *table)
{
    const char *type = bergy_properties_get(bergy_catalog_properties(cli->catalog), "type");

    if (type != NULL && strcasecmp(type, "hadoop") == 0) {
        report_note("Another catalog can register %s/metadata/dropped.json",
                    bergy_table_location(table));
    } else {
        report_note("To undo this: bergy register %s %s", name,
                    bergy_table_metadata_location(table));
    }
}

static bergy_status drop_table(struct cli *cli)
{
    const char *operand = cli->operands[0];
    const bergy_table *table = NULL;
    bergy_identifier name;
    bool exists;
    TRY(parse_name(cli, operand, &name));
    TRY(bergy_catalog_table_exists(cli->catalog, name, &exists, &cli->err));
    /* A table whose metadata cannot be read can be dropped all the same. */
    bergy_status loaded = load_table(cli, operand, &table);
    if (!exists || cli->misused) {
        TRY(loaded);
    }
    if (flag_given(cli, "dry-run")) {
        return BERGY_OK;
    }
    TRY(confirm(cli, format_text(cli, "Drop table %s? Its files will stay.", operand)));
    TRY(bergy_catalog_drop_table(cli->catalog, name, &cli->err));
    if (table != NULL && bergy_table_lake_kind(table) < BERGY_LAKE_EXTERNAL && !cli->json) {
        explain_undo(cli, operand, table);
    }
    return BERGY_OK;
}

static bergy_status run_drop_table(struct cli *cli)
{
    if (flag_given(cli, "purge")) {
        bergy_status status = run_purge(cli);
        return status == BERGY_OK ? status : conclude_drop(cli, "table", status);
    }
    if (flag_given(cli, "concurrency") || flag_given(cli, "outside-locations")) {
        return misuse(cli, "--concurrency and --outside-locations need --purge");
    }
    return conclude_drop(cli, "table", drop_table(cli));
}

static bergy_status refuse_child(void *context, bergy_identifier name, bergy_error *err)
{
    struct cli *cli = context;
    fail(cli, BERGY_NOT_EMPTY, "namespace %s is not empty: it holds %s", cli->operands[0],
         name.parts[name.count - 1]);
    *err = cli->err;
    return BERGY_NOT_EMPTY;
}

static bergy_status drop_namespace(struct cli *cli)
{
    bergy_identifier name;
    TRY(parse_name(cli, cli->operands[0], &name));
    if (!flag_given(cli, "dry-run")) {
        return bergy_catalog_drop_namespace(cli->catalog, name, &cli->err);
    }
    TRY(bergy_catalog_list_tables(cli->catalog, name, refuse_child, cli, &cli->err));
    TRY(list_views(cli, name, refuse_child, cli, &cli->err));
    return bergy_catalog_list_namespaces(cli->catalog, name, refuse_child, cli, &cli->err);
}

static bergy_status run_drop_namespace(struct cli *cli)
{
    return conclude_drop(cli, "namespace", drop_namespace(cli));
}

static bergy_status run_rename(struct cli *cli)
{
    bergy_identifier from;
    bergy_identifier to;
    TRY(parse_name(cli, cli->operands[0], &from));
    TRY(parse_name(cli, cli->operands[1], &to));
    TRY(bergy_catalog_rename_table(cli->catalog, from, to, &cli->err));
    print_renaming(cli, "table");
    return BERGY_OK;
}

static bergy_status run_register(struct cli *cli)
{
    bergy_identifier name;
    bergy_table *table;
    TRY(parse_name(cli, cli->operands[0], &name));
    TRY(provide_parents(cli, name));
    TRY(bergy_catalog_register_table(cli->catalog, name, cli->operands[1], &table, &cli->err));
    keep_table(cli, table);
    const char *location = bergy_table_metadata_location(table);
    struct named_cell entries[] = { { "table", text_cell(cli->operands[0]) },
                                    { "metadata_location", text_cell(location) } };
    print_outcome(cli, format_text(cli, "Registered %s from %s", cli->operands[0], location),
                  entries, COUNT(entries));
    return BERGY_OK;
}

static const struct flag list_flags[] = {
    { .name = "recursive", NULL, "also list what is inside each namespace", 'r' },
    { 0 },
};

static const struct flag namespace_flags[] = {
    { .name = "property", "KEY=VALUE", "one of its properties", .repeats = true },
    { 0 },
};

static const struct flag purge_flags[] = {
    { .name = "purge", NULL, "also delete its data and metadata files" },
    { 0 },
};

static const struct flag like_flags[] = {
    { .name = "like", "FILE", "take the columns, and no rows, from FILE", .repeats = true },
    { 0 },
};

const struct command catalog_commands[] = {
    {
        .name = "list",
        .operands = "[NAMESPACE]",
        .max_operands = 1,
        .summary = "list the namespaces, or what is in one",
        .examples = "bergy list\nbergy list sales\nbergy list --recursive",
        .flags = { list_flags },
        .run = run_list,
    },
    {
        .name = "create namespace",
        .operands = "NAME",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "make a namespace",
        .examples = "bergy create namespace sales --property owner=finance",
        .flags = { namespace_flags, create_flags },
        .run = run_create_namespace,
    },
    {
        .name = "create table",
        .operands = "NAME",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "make an empty table, and its namespace if need be",
        .examples = "bergy create table sales.refunds --schema 'id long not null, day date'\n"
                    "bergy create table sales.staging --like orders.parquet --sort-by id",
        .flags = { like_flags, definition_flags, create_flags, input_flags },
        .run = run_create_table,
    },
    {
        .name = "drop namespace",
        .operands = "NAME",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "remove an empty namespace",
        .examples = "bergy drop namespace scratch",
        .flags = { danger_flags, drop_flags },
        .run = run_drop_namespace,
    },
    {
        .name = "drop table",
        .operands = "NAME",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "remove a table from the catalog; its files stay unless purged",
        .examples = "bergy drop table sales.staging --yes\n"
                    "bergy drop table sales.staging --purge --dry-run",
        .flags = { purge_flags, cleanup_flags, danger_flags, drop_flags },
        .run = run_drop_table,
    },
    {
        .name = "rename",
        .operands = "TABLE NEW_NAME",
        .min_operands = 2,
        .max_operands = 2,
        .summary = "give a table another name; no file moves",
        .examples = "bergy rename sales.orders sales.orders_2025",
        .run = run_rename,
    },
    {
        .name = "register",
        .operands = "NAME LOCATION",
        .min_operands = 2,
        .max_operands = 2,
        .summary = "give a name to a table's existing folder or metadata file",
        .examples = "bergy register sales.imported /data/lake/orders",
        .run = run_register,
    },
    { 0 },
};
