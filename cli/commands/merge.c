/* The commands that change the values of rows. */
#include <inttypes.h>
#include <string.h>

#include "actions/change.h"
#include "actions/define.h"
#include "commands/commands.h"
#include "output/text.h"

static void free_clause(void *clause)
{
    bergy_clause_free(clause);
}

typedef bergy_status (*clause_parser)(const char *text, bergy_clause **out, bergy_error *err);

static bergy_status parse_with(struct cli *cli, clause_parser parse, const char *text,
                               const bergy_clause **out)
{
    bergy_clause *clause;
    TRY(parse(text, &clause, &cli->err));
    defer(cli, free_clause, clause);
    *out = clause;
    return BERGY_OK;
}

/* Whether the text has an equals sign outside the quotes of a name. */
static bool has_equality(const char *text)
{
    int quote = '\0';
    for (; *text != '\0' && (quote != '\0' || *text != '='); text++) {
        if (quote == '\0' ? *text == '"' || *text == '`' : *text == quote) {
            quote = quote == '\0' ? (unsigned char)*text : '\0';
        }
    }
    return *text == '=';
}

/* `--on` is `id, day`, or `t.id = s.order_id and t.day = s.day`. */
static bergy_status read_key(struct cli *cli, bergy_merge *merge)
{
    struct texts names = flag_texts(cli, "on");

    if (names.count == 1 && has_equality(names.items[0])) {
        return flag_filter(cli, "on", &merge->on);
    }
    TRY(flag_columns(cli, "on", &names));
    bergy_assignment *key = allocate(cli, names.count, sizeof *key);
    for (size_t i = 0; i < names.count; i++) {
        key[i].column = names.items[i];
    }
    merge->key = key;
    merge->key_count = names.count;
    return BERGY_OK;
}

static struct cell counts_cell(struct cli *cli, const uint64_t *counts, size_t count)
{
    const char *text = "";
    for (size_t i = 0; i < count; i++) {
        text = format_text(cli, "%s%s%" PRIu64, text, i > 0 ? "," : "", counts[i]);
    }
    return json_cell(format_text(cli, "[%s]", text));
}

static bergy_status merge_step(struct cli *cli, struct change *change)
{
    struct texts texts = flag_texts(cli, "when");
    const bergy_clause **clauses = allocate(cli, texts.count, sizeof(const bergy_clause *));
    bergy_merge *merge = allocate(cli, 1, sizeof *merge);

    merge->struct_size = sizeof *merge;
    change->merge = merge;
    for (size_t i = 0; i < texts.count; i++) {
        TRY(parse_with(cli, bergy_clause_parse, texts.items[i], &clauses[i]));
    }
    merge->clauses = clauses;
    merge->clause_count = texts.count;
    merge->clause_rows = allocate(cli, texts.count, sizeof *merge->clause_rows);
    TRY(read_key(cli, merge));
    TRY(open_rows(cli, change));
    TRY(bergy_transaction_merge(change->transaction, change->input.rows, merge, &change->options,
                                &cli->err));
    change->detail =
        (struct named_cell){ "clause_rows", counts_cell(cli, merge->clause_rows, texts.count) };
    return BERGY_OK;
}

static bergy_status run_merge(struct cli *cli)
{
    if (!flag_given(cli, "when")) {
        return misuse(cli, "'merge' needs a clause, such as --when 'matched then update set *'");
    }
    return run_change(cli, CHANGE_MERGES_ROWS, merge_step);
}

static bergy_status upsert_step(struct cli *cli, struct change *change)
{
    struct texts key;
    TRY(flag_columns(cli, "on", &key));
    TRY(open_rows(cli, change));
    return bergy_transaction_upsert(change->transaction, change->input.rows, key.items, key.count,
                                    &change->options, &cli->err);
}

static bergy_status run_upsert(struct cli *cli)
{
    TRY(flags_exclude(cli, (const char *[]){ "no-updates", "no-inserts", NULL }));
    return run_change(cli, CHANGE_READS_ROWS, upsert_step);
}

static bergy_status update_step(struct cli *cli, struct change *change)
{
    const bergy_clause *set;
    TRY(parse_with(cli, bergy_clause_parse_assignments, cli->operands[1], &set));
    return bergy_transaction_update_rows(change->transaction, set->assignments,
                                         set->assignment_count, change->filter, &change->options,
                                         &cli->err);
}

static bergy_status run_update(struct cli *cli)
{
    return run_change(cli, CHANGE_READS_NOTHING, update_step);
}

/* Several clauses may follow one --when. No file is likely to be named like one. */
static bool is_clause(const char *word)
{
    return strcasestr(word, "matched ") != NULL && strcasestr(word, " then ") != NULL;
}

#define KEY_FLAGS                                                                                  \
    { .name = "on", "COL,COL", "the key (default: the table's primary key)", .repeats = true },    \
        { .name = "latest-by",                                                                     \
          "COL",                                                                                   \
          "of the input's rows with one key, take the greatest",                                   \
          .repeats = true },                                                                       \
        { .name = "missing-as-null", NULL, "erase the values of columns that the input lacks" },   \
    {                                                                                              \
        .name = "ignore-case", NULL, "match column names in any letter case"                       \
    }

static const struct flag upsert_flags[] = {
    KEY_FLAGS,
    { .name = "no-updates", NULL, "only add the rows whose key is new" },
    { .name = "no-inserts", NULL, "only update the rows whose key is there" },
    { 0 },
};

static const struct flag merge_flags[] = {
    { .name = "when",
      "CLAUSE",
      "what to do with which rows",
      .repeats = true,
      .is_value = is_clause },
    KEY_FLAGS,
    { 0 },
};

static const struct flag update_flags[] = {
    { .name = "where", "FILTER", "the rows to update (default: all)" },
    { .name = "ignore-case", NULL, "match column names in any letter case" },
    { 0 },
};

const struct command merge_commands[] = {
    {
        .name = "upsert",
        .operands = "TABLE FILE...",
        .min_operands = 2,
        .max_operands = ANY_NUMBER,
        .summary = "update rows by their key, and add the others",
        .details =
            ABOUT_FILES "\nAn updated row keeps its values in the columns that the input lacks.",
        .examples = "bergy upsert sales.orders corrections.csv --on id",
        .flags = { upsert_flags, may_create_flags, definition_flags, commit_flags, load_flags,
                   input_flags },
        .run = run_upsert,
    },
    {
        .name = "merge",
        .operands = "TABLE FILE... --when CLAUSE...",
        .min_operands = 2,
        .max_operands = ANY_NUMBER,
        .summary = "insert, update and delete rows as a batch of changes says",
        .details =
            "A CLAUSE is that of SQL's MERGE. In it, t is the table and s the input:\n"
            "  matched [and CONDITION] then update set COL = VALUE, ... | update set * | delete\n"
            "  not matched [and CONDITION] then insert (COL, ...) values (VALUE, ...) | insert *\n"
            "  not matched by source [and CONDITION] then update set COL = VALUE, ... | delete\n"
            "Each row takes the first clause that holds for it. Where the input names its key\n"
            "otherwise, say --on 't.id = s.order_id'.\n\n" ABOUT_FILES,
        .examples = "bergy merge sales.orders gone.csv --on id --when 'matched then delete'\n"
                    "bergy merge sales.orders new.csv --on id --when 'not matched and total > 0 "
                    "then insert *'",
        .flags = { merge_flags, commit_flags, load_flags, input_flags },
        .run = run_merge,
    },
    {
        .name = "update",
        .operands = "TABLE 'COL = VALUE, ...'",
        .min_operands = 2,
        .max_operands = 2,
        .summary = "set columns to new values, where a filter holds",
        .details = "A VALUE is an SQL expression. Each is worked out from the row as it was.",
        .examples = "bergy update sales.orders 'total = total * 1.1, note = NULL' --where \"region "
                    "= 'eu'\"",
        .flags = { update_flags, commit_flags },
        .run = run_update,
    },
    { 0 },
};
