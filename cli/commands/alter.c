/* The commands that change a table's columns, partitioning, sort order and format. */
#include <string.h>

#include "actions/change.h"
#include "actions/connect.h"
#include "actions/define.h"
#include "arguments/flags.h"
#include "commands/commands.h"
#include "output/results.h"

static bergy_status finish(struct cli *cli, bergy_transaction *transaction, const char *deed)
{
    const bergy_table *table = bergy_table_retain(bergy_transaction_table(transaction));
    const char *partition_by;
    const char *sort_by;
    keep_table(cli, (bergy_table *)table);
    TRY(layout_texts(cli, table, &partition_by, &sort_by));
    TRY(commit_transaction(cli, transaction));
    struct named_cell entries[] = {
        { "table", text_cell(cli->operands[0]) },
        { "schema_id", id_cell(bergy_schema_id(bergy_table_schema(table))) },
        { "partition_by", text_cell(partition_by) },
        { "sort_by", text_cell(sort_by) },
        { "format_version", id_cell(bergy_table_format_version(table)) },
    };
    print_outcome(cli, format_text(cli, "%s: %s", cli->operands[0], deed), entries, COUNT(entries));
    return BERGY_OK;
}

static const char *operand(const struct cli *cli, size_t index)
{
    return index < cli->operand_count ? cli->operands[index] : NULL;
}

static bergy_schema_edit edit_of(bergy_schema_action action, const char *column)
{
    return (bergy_schema_edit){ sizeof(bergy_schema_edit), action, .column = column };
}

static bergy_status apply(struct cli *cli, bergy_transaction *transaction,
                          const bergy_schema_edit *edits, size_t count, const char *deed)
{
    bergy_evolve_options options = BERGY_INIT(bergy_evolve_options);
    options.allow_incompatible = flag_given(cli, "allow-incompatible");
    TRY(bergy_transaction_update_schema(transaction, edits, count, &options, &cli->err));
    return finish(cli, transaction, deed);
}

static bergy_status alter_column(struct cli *cli, bergy_schema_edit edit, const char *deed)
{
    bergy_transaction *transaction;
    TRY(begin_on(cli, cli->operands[0], &transaction));
    return apply(cli, transaction, &edit, 1, format_text(cli, "%s %s", deed, edit.column));
}

/*
 * Applies `action` to each column that the operands name. `first`, unless it is 0, is an action on
 * no column that goes before them.
 */
static bergy_status alter_columns(struct cli *cli, bergy_schema_action first,
                                  bergy_schema_action action, const char *deed)
{
    bergy_schema_edit *edits = allocate(cli, cli->operand_count, sizeof *edits);
    bergy_transaction *transaction;
    size_t count = 0;
    if (first != 0) {
        edits[count++] = edit_of(first, NULL);
    }
    for (size_t i = 1; i < cli->operand_count; i++) {
        edits[count++] = edit_of(action, cli->operands[i]);
        deed = format_text(cli, "%s%s %s", deed, i > 1 ? "," : "", cli->operands[i]);
    }
    TRY(begin_on(cli, cli->operands[0], &transaction));
    return apply(cli, transaction, edits, count, deed);
}

/* Leaves the action 0 if no flag gives a position. */
static bergy_status read_move(struct cli *cli, bergy_schema_edit *out)
{
    *out = edit_of(flag_given(cli, "first") ? BERGY_SCHEMA_MOVE_FIRST : 0, cli->operands[1]);
    if (flag_given(cli, "before") || flag_given(cli, "after")) {
        out->action =
            flag_given(cli, "before") ? BERGY_SCHEMA_MOVE_BEFORE : BERGY_SCHEMA_MOVE_AFTER;
        out->name = flag_text(cli, flag_given(cli, "before") ? "before" : "after");
    }
    return flags_exclude(cli, (const char *[]){ "first", "before", "after", NULL });
}

/* Splits `address.zip` into a struct and a name. Quotes keep a dot in the name. */
static void split_name(struct cli *cli, const char *text, bergy_schema_edit *edit)
{
    size_t len = strlen(text);
    const char *start = strrchr(text, '.') != NULL ? strrchr(text, '.') + 1 : text;
    const char *quote = len > 1 && strchr("\"`", text[len - 1]) != NULL
                            ? memchr(text, text[len - 1], len - 1)
                            : NULL;
    edit->name = start;
    if (quote != NULL && (quote == text || quote[-1] == '.')) {
        start = quote;
        edit->name = format_text(cli, "%.*s", (int)strlen(quote) - 2, quote + 1);
    }
    edit->column = start > text ? format_text(cli, "%.*s", (int)(start - text) - 1, text) : NULL;
}

static bergy_status run_add_column(struct cli *cli)
{
    bergy_schema_edit edits[2] = { edit_of(BERGY_SCHEMA_ADD_COLUMN, NULL) };
    bergy_transaction *transaction;
    TRY(read_move(cli, &edits[1]));
    split_name(cli, cli->operands[1], &edits[0]);
    edits[0].type = cli->operands[2];
    edits[0].required = flag_given(cli, "required");
    edits[0].doc = flag_text(cli, "doc");
    edits[0].value = flag_text(cli, "default");
    edits[1].column = edits[0].column != NULL
                          ? format_text(cli, "%s.%s", edits[0].column, edits[0].name)
                          : edits[0].name;
    TRY(begin_on(cli, cli->operands[0], &transaction));
    return apply(cli, transaction, edits, edits[1].action != 0 ? 2 : 1,
                 format_text(cli, "added column %s", edits[1].column));
}

static bergy_status run_rename_column(struct cli *cli)
{
    bergy_schema_edit edit = edit_of(BERGY_SCHEMA_RENAME_COLUMN, cli->operands[1]);
    bergy_transaction *transaction;
    TRY(begin_on(cli, cli->operands[0], &transaction));
    const bergy_field *field = bergy_schema_find(
        bergy_table_schema(bergy_transaction_table(transaction)), edit.column, false);
    size_t shared = field != NULL ? strlen(edit.column) - strlen(bergy_field_name(field)) : 0;
    /* `address.zip address.code` means what `address.zip code` does. */
    edit.name = cli->operands[2];
    edit.name += strncmp(edit.name, edit.column, shared) == 0 ? shared : 0;
    return apply(cli, transaction, &edit, 1, format_text(cli, "renamed column %s", edit.column));
}

static bergy_status run_drop_column(struct cli *cli)
{
    return alter_columns(cli, 0, BERGY_SCHEMA_DROP_COLUMN, "dropped");
}

static bergy_status run_move_column(struct cli *cli)
{
    bergy_schema_edit edit;
    TRY(read_move(cli, &edit));
    if (edit.action == 0) {
        return misuse(cli, "'move-column' needs --first, --before COLUMN or --after COLUMN");
    }
    return alter_column(cli, edit, "moved column");
}

static const struct flag rewrite_flags[] = {
    { .name = "rewrite", NULL, "convert the values, by writing the table again" },
    { .name = "using", "EXPRESSION", "compute the new values (default: the column)" },
    { .name = "drop-leading-zeros", NULL, "let 007 become a number" },
    { .name = "truncate-timestamps", NULL, "drop the digits that the type cannot hold" },
    { 0 },
};

static bergy_status rewrite_step(struct cli *cli, struct change *change)
{
    const char *text = flag_text(cli, "using");
    bergy_expr *expression = NULL;
    TRY(text != NULL ? bergy_expr_parse_value(text, &expression, &cli->err) : BERGY_OK);
    bergy_status status =
        bergy_transaction_rewrite_column(change->transaction, cli->operands[1], cli->operands[2],
                                         expression, &change->options, &cli->err);
    bergy_expr_release(expression);
    return status;
}

static bergy_status refuse_without_rewrite(struct cli *cli, const struct flag *flags)
{
    for (; flags->name != NULL; flags++) {
        if (flag_given(cli, flags->name)) {
            return misuse(cli, "--%s needs --rewrite", flags->name);
        }
    }
    return BERGY_OK;
}

static bergy_status run_set_type(struct cli *cli)
{
    if (flag_given(cli, "rewrite")) {
        return run_change(cli, CHANGE_READS_NOTHING, rewrite_step);
    }
    TRY(refuse_without_rewrite(cli, rewrite_flags));
    TRY(refuse_without_rewrite(cli, commit_flags));
    bergy_schema_edit edit = edit_of(BERGY_SCHEMA_SET_TYPE, cli->operands[1]);
    edit.type = cli->operands[2];
    return alter_column(cli, edit, "set the type of");
}

static bergy_status run_set_required(struct cli *cli)
{
    return alter_columns(cli, 0, BERGY_SCHEMA_SET_REQUIRED, "now requires");
}

static bergy_status run_set_optional(struct cli *cli)
{
    return alter_columns(cli, 0, BERGY_SCHEMA_SET_OPTIONAL, "now allows nulls in");
}

static bergy_status run_set_doc(struct cli *cli)
{
    bergy_schema_edit edit = edit_of(BERGY_SCHEMA_SET_DOC, cli->operands[1]);
    edit.doc = operand(cli, 2);
    return alter_column(cli, edit,
                        edit.doc != NULL ? "set the comment of" : "removed the comment of");
}

static bergy_status run_set_default(struct cli *cli)
{
    bergy_schema_edit edit = edit_of(BERGY_SCHEMA_SET_DEFAULT, cli->operands[1]);
    edit.value = operand(cli, 2);
    return alter_column(cli, edit,
                        edit.value != NULL ? "set the default of" : "removed the default of");
}

static bergy_status run_set_identifier(struct cli *cli)
{
    return alter_columns(cli, BERGY_SCHEMA_CLEAR_IDENTIFIER, BERGY_SCHEMA_ADD_IDENTIFIER,
                         cli->operand_count > 1 ? "rows are identified by"
                                                : "removed the identifier");
}

/* With a `name`, only the first operand after the table is a field. */
static bergy_status alter_spec(struct cli *cli, bergy_spec_action action, const char *name,
                               const char *deed)
{
    size_t count = name != NULL ? 1 : cli->operand_count - 1;
    bergy_spec_edit *edits = allocate(cli, count + 1, sizeof *edits);
    bergy_transaction *transaction;
    size_t used = 0;
    if (flag_given(cli, "replace")) {
        edits[used++] = (bergy_spec_edit){ sizeof *edits, BERGY_SPEC_DROP_FIELD,
                                           .field = flag_text(cli, "replace") };
    }
    for (size_t i = 1; i <= count; i++) {
        edits[used++] = (bergy_spec_edit){ sizeof *edits, action, cli->operands[i], name };
        deed = format_text(cli, "%s%s %s", deed, i > 1 ? "," : "", cli->operands[i]);
    }
    TRY(begin_on(cli, cli->operands[0], &transaction));
    TRY(bergy_transaction_update_spec(transaction, edits, used, NULL, &cli->err));
    return finish(cli, transaction, deed);
}

static bergy_status run_add_partition(struct cli *cli)
{
    return alter_spec(cli, BERGY_SPEC_ADD_FIELD, NULL, "new files are also partitioned by");
}

static bergy_status run_drop_partition(struct cli *cli)
{
    return alter_spec(cli, BERGY_SPEC_DROP_FIELD, NULL, "new files are no longer partitioned by");
}

static bergy_status run_rename_partition(struct cli *cli)
{
    return alter_spec(cli, BERGY_SPEC_RENAME_FIELD, cli->operands[2], "renamed partition field");
}

static bergy_status run_cluster_by(struct cli *cli)
{
    const char *column = operand(cli, 1);
    bergy_transaction *transaction;
    TRY(begin_on(cli, cli->operands[0], &transaction));
    TRY(bergy_transaction_set_cluster_by(transaction, column, &cli->err));
    return finish(cli, transaction,
                  column != NULL ? format_text(cli, "new files are clustered by %s", column)
                                 : "new files are not clustered");
}

static bergy_status run_sort_by(struct cli *cli)
{
    const char *order = cli->operand_count > 1 ? cli->operands[1] : "";
    bergy_transaction *transaction;
    TRY(begin_on(cli, cli->operands[0], &transaction));
    TRY(bergy_transaction_set_sort_order(transaction, order, &cli->err));
    return finish(cli, transaction,
                  order[0] != '\0' ? format_text(cli, "new files are sorted by %s", order)
                                   : "new files are not sorted");
}

static bergy_status run_upgrade(struct cli *cli)
{
    const char *text = cli->operands[1];
    bergy_transaction *transaction;
    if (text[0] < '1' || text[0] > '9' || text[1] != '\0') {
        return misuse(cli, "the format version is 2 or 3, not '%s'", text);
    }
    TRY(begin_on(cli, cli->operands[0], &transaction));
    TRY(bergy_transaction_upgrade(transaction, text[0] - '0', &cli->err));
    return finish(cli, transaction, format_text(cli, "is at format version %s", text));
}

static const struct flag column_flags[] = {
    { .name = "required", NULL, "it may not be null; needs --default, or an empty table" },
    { .name = "default", "VALUE", "for old rows, and new ones that lack it (format 3)" },
    { .name = "doc", "TEXT", "its comment" },
    { 0 },
};

static const struct flag position_flags[] = {
    { .name = "first", NULL, "put it first in its struct" },
    { .name = "before", "COLUMN", "put it before this one" },
    { .name = "after", "COLUMN", "put it after this one" },
    { 0 },
};

static const struct flag proof_flags[] = {
    { .name = "allow-incompatible", NULL, "need no proof; rows without a value may not be read" },
    { 0 },
};

static const struct flag partition_flags[] = {
    { .name = "replace", "FIELD", "drop this field in the same change" },
    { 0 },
};

const struct command alter_commands[] = {
    {
        .name = "alter TABLE add-column",
        .operands = "COLUMN TYPE",
        .min_operands = 3,
        .max_operands = 3,
        .summary = "add a column",
        .details =
            "address.zip adds to the struct address, and items.sku to the structs in the list\n"
            "items. For a dot in the name itself, put the name in double quotes.",
        .examples = "bergy alter sales.orders add-column discount 'decimal(9,2)' --after amount\n"
                    "bergy alter sales.orders add-column address.zip string",
        .flags = { column_flags, position_flags, proof_flags },
        .run = run_add_column,
    },
    {
        .name = "alter TABLE rename-column",
        .operands = "COLUMN NAME",
        .min_operands = 3,
        .max_operands = 3,
        .summary = "rename a column",
        .examples = "bergy alter sales.orders rename-column amount total",
        .run = run_rename_column,
    },
    {
        .name = "alter TABLE drop-column",
        .operands = "COLUMN...",
        .min_operands = 2,
        .max_operands = ANY_NUMBER,
        .summary = "drop columns",
        .details =
            "Earlier snapshots keep them. A column added later under the same name starts empty.",
        .examples = "bergy alter sales.orders drop-column note",
        .run = run_drop_column,
    },
    {
        .name = "alter TABLE move-column",
        .operands = "COLUMN",
        .min_operands = 2,
        .max_operands = 2,
        .summary = "move a column within its struct",
        .examples = "bergy alter sales.orders move-column region --first",
        .flags = { position_flags },
        .run = run_move_column,
    },
    {
        .name = "alter TABLE set-type",
        .operands = "COLUMN TYPE",
        .min_operands = 3,
        .max_operands = 3,
        .summary = "change a column's type",
        .details =
            "Iceberg can widen int to long, float to double, a decimal to more digits, and from\n"
            "format 3 date to timestamp and unknown to anything. Any other change needs "
            "--rewrite,\n"
            "which converts every branch in one commit, and stops at a value that does not fit.",
        .examples =
            "bergy alter sales.orders set-type quantity long\n"
            "bergy alter sales.orders set-type id string --rewrite\n"
            "bergy alter sales.orders set-type amount long --rewrite --using 'round(amount)'",
        .flags = { rewrite_flags, commit_flags },
        .run = run_set_type,
    },
    {
        .name = "alter TABLE set-required",
        .operands = "COLUMN...",
        .min_operands = 2,
        .max_operands = ANY_NUMBER,
        .summary = "forbid nulls in columns",
        .details = "Checks that no branch has a null there.",
        .examples = "bergy alter sales.orders set-required id",
        .flags = { proof_flags },
        .run = run_set_required,
    },
    {
        .name = "alter TABLE set-optional",
        .operands = "COLUMN...",
        .min_operands = 2,
        .max_operands = ANY_NUMBER,
        .summary = "allow nulls in columns",
        .examples = "bergy alter sales.orders set-optional region",
        .run = run_set_optional,
    },
    {
        .name = "alter TABLE set-doc",
        .operands = "COLUMN [TEXT]",
        .min_operands = 2,
        .max_operands = 3,
        .summary = "set or remove a column's comment",
        .examples = "bergy alter sales.orders set-doc amount 'in euros'",
        .run = run_set_doc,
    },
    {
        .name = "alter TABLE set-default",
        .operands = "COLUMN [VALUE]",
        .min_operands = 2,
        .max_operands = 3,
        .summary = "set or remove the value for new rows that lack a column",
        .examples = "bergy alter sales.orders set-default region eu",
        .run = run_set_default,
    },
    {
        .name = "alter TABLE set-identifier",
        .operands = "[COLUMN...]",
        .min_operands = 1,
        .max_operands = ANY_NUMBER,
        .summary = "set or remove the key that identifies a row",
        .details = "The columns must be required. They are the default key of an upsert.",
        .examples = "bergy alter sales.orders set-identifier id",
        .run = run_set_identifier,
    },
    {
        .name = "alter TABLE add-partition",
        .operands = "FIELD...",
        .min_operands = 2,
        .max_operands = ANY_NUMBER,
        .summary = "partition new files by more fields",
        .details = "Files already written stay as they are.",
        .examples =
            "bergy alter sales.orders add-partition 'bucket(16, id) as shard'\n"
            "bergy alter sales.orders add-partition 'day(ordered_at)' --replace ordered_at_month",
        .flags = { partition_flags },
        .run = run_add_partition,
    },
    {
        .name = "alter TABLE drop-partition",
        .operands = "FIELD...",
        .min_operands = 2,
        .max_operands = ANY_NUMBER,
        .summary = "stop partitioning new files by fields",
        .details = "FIELD is a name, or a term as it was added.",
        .examples = "bergy alter sales.orders drop-partition 'month(ordered_at)'",
        .run = run_drop_partition,
    },
    {
        .name = "alter TABLE rename-partition",
        .operands = "FIELD NAME",
        .min_operands = 3,
        .max_operands = 3,
        .summary = "rename a partition field",
        .examples = "bergy alter sales.orders rename-partition ordered_at_month month",
        .run = run_rename_partition,
    },
    {
        .name = "alter TABLE sort-by",
        .operands = "[ORDER]",
        .min_operands = 1,
        .max_operands = 2,
        .summary = "set or remove the order of rows in new files",
        .examples = "bergy alter sales.orders sort-by 'region, ordered_at desc'",
        .run = run_sort_by,
    },
    {
        .name = "alter TABLE cluster-by",
        .operands = "[COLUMN]",
        .min_operands = 1,
        .max_operands = 2,
        .summary = "keep rows whose shapes are near together in new files, or stop",
        .examples = "bergy alter maps.places cluster-by geometry",
        .run = run_cluster_by,
    },
    {
        .name = "upgrade",
        .operands = "TABLE VERSION",
        .min_operands = 2,
        .max_operands = 2,
        .summary = "move a table to a later format version",
        .details =
            "There is no way back: check first that every reader of the table has that version.",
        .examples = "bergy upgrade sales.orders 3",
        .run = run_upgrade,
    },
    { 0 },
};
