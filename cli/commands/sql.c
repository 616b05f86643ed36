/* The command that runs a query. */
#include <inttypes.h>
#include <string.h>

#include "actions/connect.h"
#include "actions/query.h"
#include "commands/commands.h"
#include "output/console.h"
#include "output/results.h"
#include "output/rows.h"

static const struct flag sql_flags[] = {
    { .name = "namespace", "NAME", "where a table's name of one part is looked for" },
    { .name = "dialect", "DIALECT", "also run views that are written in DIALECT", .repeats = true },
    { 0 },
};

static bergy_status read_query(struct cli *cli, const char **out)
{
    struct text text = { 0 };
    char block[4096];
    bergy_status status = BERGY_OK;

    *out = cli->operands[0];
    if (strcmp(*out, "-") != 0) {
        return BERGY_OK;
    }
    for (size_t got = 1; status == BERGY_OK && got > 0;) {
        status = console_read(NULL, block, sizeof block, &got, &cli->err);
        text_add(&text, block, status == BERGY_OK ? got : 0);
    }
    *out = format_text(cli, "%.*s", (int)text.len, text.len > 0 ? text.data : "");
    if (status == BERGY_OK && strlen(*out) != text.len) {
        status = fail(cli, BERGY_INVALID, "the query holds a NUL: save it as UTF-8, not UTF-16");
    }
    text_dispose(&text);
    return status;
}

struct request {
    bergy_property *items;
    size_t count;
};

static void add(struct request *request, const char *name, const char *value)
{
    if (value != NULL) {
        request->items[request->count++] = (bergy_property){ name, value };
    }
}

/* The catalog goes as it was opened here, so that both programs surely mean the same one. */
static bergy_properties make_request(struct cli *cli, const char *query)
{
    bergy_properties settings = bergy_catalog_properties(cli->catalog);
    struct texts dialects = flag_texts(cli, "dialect");
    const bergy_property plain[] = {
        { "protocol", "1" },
        { "query", query },
        { "catalog", bergy_catalog_name(cli->catalog) },
        { "namespace", flag_text(cli, "namespace") },
        { "output", output_file(cli) },
        { "count", flag_text(cli, "count") },
        { "threads", format_text(cli, "%" PRIu64, cli->runtime.threads) },
        { "memory", format_text(cli, "%" PRIu64, cli->runtime.memory_budget_bytes) },
    };
    size_t most = COUNT(plain) + dialects.count + settings.count;
    struct request request = { allocate(cli, most, sizeof *request.items), 0 };

    for (size_t i = 0; i < COUNT(plain); i++) {
        add(&request, plain[i].key, plain[i].value);
    }
    for (size_t i = 0; i < dialects.count; i++) {
        add(&request, "dialect", dialects.items[i]);
    }
    for (size_t i = 0; i < settings.count; i++) {
        add(&request, format_text(cli, "set.%s", settings.items[i].key), settings.items[i].value);
    }
    return (bergy_properties){ request.items, request.count };
}

/* bergy-sql has checked the output file against the query's tables. */
static bergy_status print_rows(struct cli *cli, struct ArrowArrayStream *rows)
{
    return write_or_count(cli, NULL, rows);
}

static bergy_status run_sql(struct cli *cli)
{
    const char *query;
    TRY(check_output_flags(cli));
    if (flag_given(cli, "relocate")) {
        return misuse(cli, "--relocate does not apply to SQL");
    }
    TRY(read_query(cli, &query));
    TRY(open_catalog(cli));
    return run_query(cli, make_request(cli, query), print_rows);
}

const struct command sql_commands[] = {
    {
        .name = "sql",
        .operands = "QUERY",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "run a query over tables and views, in DuckDB",
        .details = "It needs bergy's Python package, duckdb and pyarrow.\n"
                   "The QUERY - is read from standard input. Rows are written as by scan.\n"
                   "--memory is DuckDB's limit, and by default most of the machine's.",
        .examples = "bergy sql 'SELECT region, sum(total) FROM sales.orders GROUP BY 1'\n"
                    "bergy sql - --namespace sales -o report.parquet <report.sql",
        .flags = { sql_flags, output_flags },
        .run = run_sql,
    },
    { 0 },
};
