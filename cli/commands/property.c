/* The commands about the properties of a table or a namespace. */
#include "actions/connect.h"
#include "arguments/flags.h"
#include "commands/commands.h"
#include "output/console.h"
#include "output/results.h"

struct owner {
    const bergy_table *table; /* NULL for a namespace. */
    bergy_identifier space;
    bergy_properties properties;
};

static bergy_status open_owner(struct cli *cli, struct owner *owner)
{
    *owner = (struct owner){ 0 };
    if (flag_given(cli, "namespace")) {
        TRY(parse_name(cli, cli->operands[0], &owner->space));
    } else {
        TRY(open_table_or_namespace(cli, cli->operands[0], &owner->table, &owner->space));
    }
    if (owner->table != NULL) {
        owner->properties = bergy_table_properties(owner->table);
        return BERGY_OK;
    }
    bergy_properties *properties;
    TRY(bergy_catalog_namespace_properties(cli->catalog, owner->space, &properties, &cli->err));
    defer(cli, bergy_free, properties);
    owner->properties = *properties;
    return BERGY_OK;
}

static bergy_status require_key(struct cli *cli, bergy_properties properties, const char *key)
{
    if (bergy_properties_get(properties, key) != NULL) {
        return BERGY_OK;
    }
    const char **keys = allocate(cli, properties.count, sizeof *keys);
    for (size_t i = 0; i < properties.count; i++) {
        keys[i] = properties.items[i].key;
    }
    return fail(cli, BERGY_NOT_FOUND, "%s has no property '%s'%s", cli->operands[0], key,
                suggestion(cli, key, keys, properties.count));
}

static bergy_status run_get(struct cli *cli)
{
    static const char *const names[] = { "key", "value" };
    struct owner owner;
    TRY(open_owner(cli, &owner));
    if (cli->operand_count > 1) {
        TRY(require_key(cli, owner.properties, cli->operands[1]));
        print_cell(cli, text_cell(bergy_properties_get(owner.properties, cli->operands[1])));
    } else if (cli->json) {
        print_cell(cli, properties_cell(owner.properties));
    } else {
        struct listing *listing = listing_new(cli, names, COUNT(names));
        for (size_t i = 0; i < owner.properties.count; i++) {
            bergy_property item = owner.properties.items[i];
            TRY(listing_row(listing,
                            (struct cell[]){ text_cell(item.key), text_cell(item.value) }));
        }
        listing_finish(listing);
    }
    return BERGY_OK;
}

static void report_table_properties(struct cli *cli, bergy_properties updates)
{
    static const char family[] = "bergy.maint";

    for (size_t i = 0; i < updates.count && !flag_given(cli, "quiet"); i++) {
        if (strncmp(updates.items[i].key, family, sizeof family - 1) == 0) {
            report_note(
                "warning: %s works only on a table, and 'bergy maintain' refuses the tables "
                "under a namespace that has it",
                updates.items[i].key);
        }
    }
}

static bergy_status update(struct cli *cli, bergy_properties updates, struct texts removals)
{
    struct owner owner;
    TRY(open_owner(cli, &owner));
    for (size_t i = 0; i < removals.count; i++) {
        TRY(require_key(cli, owner.properties, removals.items[i]));
    }
    if (owner.table == NULL) {
        report_table_properties(cli, updates);
        TRY(bergy_catalog_update_namespace(cli->catalog, owner.space, updates, removals.items,
                                           removals.count, &cli->err));
    } else {
        bergy_transaction *transaction;
        report_misspelt_properties(cli, updates);
        TRY(load_table(cli, cli->operands[0], &owner.table));
        TRY(begin_transaction(cli, owner.table, &transaction));
        TRY(bergy_transaction_set_properties(transaction, updates, removals.items, removals.count,
                                             &cli->err));
        TRY(commit_transaction(cli, transaction));
    }
    size_t count = updates.count + removals.count;
    struct named_cell entries[] = {
        { owner.table != NULL ? "table" : "namespace", text_cell(cli->operands[0]) },
        { "set", count_cell(updates.count) },
        { "removed", count_cell(removals.count) },
    };
    print_outcome(cli,
                  format_text(cli, "%s: %s %zu %s", cli->operands[0],
                              updates.count > 0 ? "set" : "removed", count,
                              count == 1 ? "property" : "properties"),
                  entries, COUNT(entries));
    return BERGY_OK;
}

static struct texts later_operands(const struct cli *cli)
{
    return (struct texts){ cli->operands + 1, cli->operand_count - 1 };
}

static bergy_status run_set(struct cli *cli)
{
    bergy_properties updates;
    TRY(parse_pairs(cli, "each property", later_operands(cli), &updates));
    return update(cli, updates, (struct texts){ 0 });
}

static bergy_status run_remove(struct cli *cli)
{
    return update(cli, (bergy_properties){ 0 }, later_operands(cli));
}

static const struct flag owner_flags[] = {
    { .name = "namespace", NULL, "NAME is the namespace, though a table has that name too" },
    { 0 },
};

const struct command property_commands[] = {
    {
        .name = "properties get",
        .operands = "NAME [KEY]",
        .min_operands = 1,
        .max_operands = 2,
        .summary = "show the properties of a table or a namespace, or one value",
        .examples = "bergy properties get sales.orders\nbergy properties get sales owner",
        .flags = { owner_flags },
        .run = run_get,
    },
    {
        .name = "properties set",
        .operands = "NAME KEY=VALUE...",
        .min_operands = 2,
        .max_operands = ANY_NUMBER,
        .summary = "set properties",
        .examples = "bergy properties set sales.orders write.delete.mode=merge-on-read",
        .flags = { owner_flags },
        .run = run_set,
    },
    {
        .name = "properties remove",
        .operands = "NAME KEY...",
        .min_operands = 2,
        .max_operands = ANY_NUMBER,
        .summary = "remove properties",
        .examples = "bergy properties remove sales.orders write.delete.mode",
        .flags = { owner_flags },
        .run = run_remove,
    },
    { 0 },
};
