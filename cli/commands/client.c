/* The commands about who may use a server. */
#include <string.h>

#include "actions/connect.h"
#include "arguments/flags.h"
#include "commands/commands.h"
#include "output/console.h"
#include "output/results.h"

#define WHOLE_CATALOG "*"

/* The flags, by bergy_right. */
static const char *const right_names[] = { NULL, "read", "write", "admin" };

static bergy_status read_space(struct cli *cli, const char *text, bergy_identifier *out)
{
    if (strcmp(text, WHOLE_CATALOG) == 0) {
        return BERGY_OK;
    }
    if (strpbrk(text, "*,") != NULL && strpbrk(text, "\"`") == NULL) {
        return misuse(cli,
                      "a right is in one namespace and all below it, so '%s' is no pattern or "
                      "list: repeat the flag, or quote the name",
                      text);
    }
    TRY(parse_name(cli, text, out));
    /* An unset shell variable must not stand for the whole catalog. */
    return out->count == 0 ? misuse(cli, "a namespace is empty; '*' is the whole catalog")
                           : BERGY_OK;
}

static bergy_status run_add(struct cli *cli)
{
    bergy_client_right *rights = allocate(cli, cli->given_count, sizeof *rights);
    const char *name = cli->operands[0];
    size_t count = 0;
    char *secret;

    for (uint64_t right = BERGY_RIGHT_READ; right <= BERGY_RIGHT_ADMIN; right++) {
        struct texts spaces = flag_texts(cli, right_names[right]);
        for (size_t i = 0; i < spaces.count; i++) {
            rights[count].right = right;
            TRY(read_space(cli, spaces.items[i], &rights[count++].space));
        }
    }
    if (count == 0) {
        return misuse(cli, "give the client a right, with --read, --write or --admin");
    }
    TRY(open_catalog(cli));
    TRY(bergy_catalog_add_client(cli->catalog, name, rights, count, &secret, &cli->err));
    defer(cli, bergy_free, secret);
    if (cli->json) {
        struct named_cell entries[] = { { "client", text_cell(name) },
                                        { "secret", text_cell(secret) } };
        print_record(cli, entries, COUNT(entries));
        return BERGY_OK;
    }
    output_line("%s", secret);
    console_flush();
    if (!flag_given(cli, "quiet")) {
        report_note(
            "Keep this secret of '%s': it cannot be shown again. Use it as a bearer token, or "
            "with that name as an OAuth 2 credential.",
            name);
    }
    return BERGY_OK;
}

static bergy_status run_revoke(struct cli *cli)
{
    struct named_cell entry = { "client", text_cell(cli->operands[0]) };

    TRY(open_catalog(cli));
    TRY(bergy_catalog_revoke_client(cli->catalog, cli->operands[0], &cli->err));
    print_outcome(cli, format_text(cli, "Revoked the client %s.", cli->operands[0]), &entry, 1);
    return BERGY_OK;
}

static bergy_status list_client(void *listing, const bergy_client *client, bergy_error *err)
{
    for (size_t i = 0; i < client->right_count; i++) {
        bergy_client_right right = client->rights[i];
        char *space;
        TRY(bergy_identifier_to_text(right.space, &space, err));
        struct cell cells[] = { text_cell(client->name), text_cell(right_names[right.right]),
                                text_cell(right.space.count > 0 ? space : WHOLE_CATALOG),
                                time_cell(client->created_ms) };
        bergy_status status = listing_row(listing, cells);
        bergy_free(space);
        TRY(status != BERGY_OK ? output_status(err) : BERGY_OK);
    }
    return BERGY_OK;
}

static bergy_status run_list(struct cli *cli)
{
    static const char *const names[] = { "client", "right", "namespace", "created" };

    TRY(open_catalog(cli));
    struct listing *listing = listing_new(cli, names, COUNT(names));
    TRY(bergy_catalog_list_clients(cli->catalog, list_client, listing, &cli->err));
    listing_finish(listing);
    return BERGY_OK;
}

static const struct flag right_flags[] = {
    { .name = "read", "NAMESPACE", "list, load and read its tables and views", .repeats = true },
    { .name = "write", "NAMESPACE", "also create, change, rename and drop them", .repeats = true },
    { .name = "admin", "NAMESPACE", "also create, change and drop namespaces", .repeats = true },
    { 0 },
};

const struct command client_commands[] = {
    {
        .name = "client add",
        .operands = "NAME",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "make a client of the catalog's servers, and print its secret",
        .details =
            "A right holds in a namespace and in all below it; '*' is the whole catalog. From the\n"
            "first client on, the servers of the catalog let in nobody else.",
        .examples = "bergy client add etl --write sales --read reference\n"
                    "bergy client add owner --admin '*'",
        .flags = { right_flags },
        .run = run_add,
    },
    {
        .name = "client list",
        .operands = "",
        .summary = "list the clients, with their rights",
        .examples = "bergy client list",
        .run = run_list,
    },
    {
        .name = "client revoke",
        .operands = "NAME",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "remove a client, so that its secret and its tokens stop working",
        .examples = "bergy client revoke etl",
        .run = run_revoke,
    },
    { 0 },
};
