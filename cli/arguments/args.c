/* Splitting the command line into a command, its operands and its flags. */
#include "arguments/args.h"

#include <ctype.h>
#include <string.h>

#include "arguments/flags.h"

#define MAX_CANDIDATES 256

const struct flag global_flags[] = {
    { .name = "local", "DIR", "use the embedded catalog in DIR, and no configuration" },
    { .name = "catalog", "NAME", "use this configured catalog" },
    { .name = "config", "FILE", "read this configuration file before the usual ones" },
    { .name = "type", "TYPE", "the catalog's type; by default the URI's scheme decides" },
    { .name = "uri", "URI", "the catalog's address, such as sqlite:///catalog.db" },
    { .name = "warehouse", "LOCATION", "where new tables go" },
    { .name = "set", "KEY=VALUE", "any catalog or storage property", .repeats = true },
    { .name = "relocate", "OLD=NEW", "read a table that was copied from OLD", .repeats = true },
    { .name = "json", NULL, "print results as JSON" },
    { .name = "threads", "N", "worker threads (default: one for each CPU)" },
    { .name = "memory", "SIZE", "spill writes to disk past this, such as 4GiB (default: 1GiB)" },
    { .name = "quiet", NULL, "show no progress", 'q' },
    { .name = "help", NULL, "show help", 'h' },
    { .name = "version", NULL, "show the version" },
    { 0 },
};

struct names {
    const char *items[MAX_CANDIDATES];
    size_t count;
};

static void add_name(struct names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return;
        }
    }
    if (names->count < MAX_CANDIDATES) {
        names->items[names->count++] = name;
    }
}

/* Finds a word of a command's name. Returns its length, which is 0 past the last. */
static size_t name_word(const char *name, size_t index, const char **word)
{
    for (; index > 0 && *name != '\0'; index--) {
        name += strcspn(name, " ");
        name += *name == ' ';
    }
    *word = name;
    return strcspn(name, " ");
}

static bool is_operand(const char *word)
{
    return isupper((unsigned char)*word);
}

bool command_fits(const struct cli *cli, const struct command *command)
{
    for (size_t i = 0; i < cli->operand_count; i++) {
        const char *word;
        const char *given = cli->operands[i];
        size_t len = name_word(command->name, i, &word);
        if (len > 0 && !is_operand(word) &&
            (strlen(given) != len || memcmp(given, word, len) != 0)) {
            return false;
        }
    }
    return true;
}

/* The words that may follow those so far. Sets `*whole` if they already name a command. */
static struct names next_words(struct cli *cli, const struct command **whole)
{
    struct names names = { 0 };
    for (const struct topic *topic = cli->topics; topic->title != NULL; topic++) {
        for (const struct command *command = topic->commands; command->name != NULL; command++) {
            const char *word;
            size_t len = name_word(command->name, cli->operand_count, &word);
            if (!command_fits(cli, command)) {
                continue;
            }
            if (len == 0) {
                *whole = command;
            } else {
                add_name(&names, format_text(cli, "%.*s", (int)len, word));
            }
        }
    }
    return names;
}

static const char *join(struct cli *cli, const char *const *items, size_t count, const char *gap)
{
    const char *text = "";
    for (size_t i = 0; i < count; i++) {
        text = format_text(cli, "%s%s%s", text, i > 0 ? gap : "", items[i]);
    }
    return text;
}

static bergy_status incomplete_command(struct cli *cli, const char *wrong)
{
    const struct command *none = NULL;
    struct names names = next_words(cli, &none);
    const char *near = wrong != NULL ? bergy_nearest_name(wrong, names.items, names.count) : NULL;
    if (near != NULL) {
        return misuse(cli, "there is no command '%s'; did you mean '%s'?", wrong, near);
    }
    if (cli->operand_count == 0) {
        return misuse(cli, "there is no command '%s'", wrong);
    }
    return misuse(cli, "after '%s' must come one of: %s",
                  join(cli, cli->operands, cli->operand_count, " "),
                  join(cli, names.items, names.count, ", "));
}

/*
 * Sets the command, and drops its own words from the operands: `alter db.t sort-by` leaves `db.t`.
 */
static void choose_command(struct cli *cli, const struct command *command)
{
    size_t kept = 0;
    for (size_t i = 0; i < cli->operand_count; i++) {
        const char *word;
        name_word(command->name, i, &word);
        if (is_operand(word)) {
            cli->operands[kept++] = cli->operands[i];
        }
    }
    cli->operand_count = kept;
    cli->command = command;
}

static bergy_status take_word(struct cli *cli, const char *word)
{
    if (cli->command == NULL && cli->operand_count == 0 && strcmp(word, "help") == 0) {
        const struct flag *help = global_flags;
        while (strcmp(help->name, word) != 0) {
            help++;
        }
        cli->given[cli->given_count++] = (struct given_flag){ help, "" };
        return BERGY_OK;
    }
    cli->operands[cli->operand_count++] = word;
    if (cli->command != NULL) {
        return BERGY_OK;
    }
    const struct command *whole = NULL;
    size_t longer = next_words(cli, &whole).count;
    if (whole != NULL) {
        choose_command(cli, whole);
    } else if (longer == 0) {
        cli->operand_count--;
        return incomplete_command(cli, word);
    }
    return BERGY_OK;
}

static const struct flag *search_flags(const struct flag *flag, const char *spelling,
                                       struct names *seen)
{
    for (; flag != NULL && flag->name != NULL; flag++) {
        if (spelling[1] == '-' ? strcmp(spelling + 2, flag->name) == 0
                               : spelling[1] == flag->letter && spelling[2] == '\0') {
            return flag;
        }
        add_name(seen, flag->name);
    }
    return NULL;
}

static bergy_status find_flag(struct cli *cli, const char *spelling, const struct flag **out)
{
    struct names seen = { 0 };
    *out = search_flags(global_flags, spelling, &seen);
    for (size_t i = 0; *out == NULL && cli->command != NULL && i < MAX_FLAG_LISTS; i++) {
        *out = search_flags(cli->command->flags[i], spelling, &seen);
    }
    if (*out != NULL) {
        return BERGY_OK;
    }
    const char *near = bergy_nearest_name(spelling + strspn(spelling, "-"), seen.items, seen.count);
    const char *hint = near != NULL ? format_text(cli, "; did you mean --%s?", near) : "";
    if (cli->command == NULL) {
        return misuse(cli, "%s is not a flag that may come before the command%s", spelling, hint);
    }
    return misuse(cli, "'%s' has no flag %s%s", cli->command->name, spelling, hint);
}

/* Takes `--name`, `--name=value`, `--name value` or the same with a letter, and moves `*at`. */
static bergy_status take_flag(struct cli *cli, char ***at)
{
    const char *arg = **at;
    size_t len = strcspn(arg, "=");
    const char *value = arg[len] == '=' ? arg + len + 1 : NULL;
    const struct flag *flag;
    TRY(find_flag(cli, format_text(cli, "%.*s", (int)len, arg), &flag));
    if (flag->value == NULL) {
        if (value != NULL) {
            return misuse(cli, "--%s takes no value", flag->name);
        }
        value = "";
    } else if (value == NULL) {
        value = *++*at;
        if (value == NULL) {
            return misuse(cli, "--%s needs a value: %s", flag->name, flag->value);
        }
    }
    const char *earlier = flag_text(cli, flag->name);
    if (earlier != NULL && !flag->repeats && strcmp(earlier, value) != 0) {
        return misuse(cli, "--%s is given twice, with different values", flag->name);
    }
    cli->given[cli->given_count++] = (struct given_flag){ flag, value };
    while (flag->is_value != NULL && (*at)[1] != NULL && (*at)[1][0] != '-' &&
           flag->is_value((*at)[1])) {
        cli->given[cli->given_count++] = (struct given_flag){ flag, *++*at };
    }
    return BERGY_OK;
}

static bergy_status check_operands(struct cli *cli)
{
    const struct command *command = cli->command;
    if (command == NULL) {
        return cli->operand_count > 0 ? incomplete_command(cli, NULL) : BERGY_OK;
    }
    if (cli->operand_count < command->min_operands) {
        return misuse(cli, "too few arguments: the form is 'bergy %s %s'", command->name,
                      command->operands);
    }
    if (cli->operand_count > command->max_operands) {
        return misuse(cli, "unexpected argument '%s': the form is 'bergy %s %s'",
                      cli->operands[command->max_operands], command->name, command->operands);
    }
    return BERGY_OK;
}

// SQL whose first line is a comment. A flag has several lines only as --name=VALUE.
static bool starts_with_comment(const char *arg)
{
    if (strncmp(arg, "--", 2) != 0 || strchr(arg, '\n') == NULL) {
        return false;
    }
    const char *name = arg + 2;
    return !islower((unsigned char)*name) || name[strcspn(name, "= \t\n")] != '=';
}

static bool looks_like_flag(const char *arg)
{
    return arg[0] == '-' && arg[1] != '\0' && arg[1] != '=' && !isdigit((unsigned char)arg[1]) &&
           !starts_with_comment(arg);
}

bergy_status parse_arguments(struct cli *cli, int argc, char **argv)
{
    cli->operands = allocate(cli, (size_t)argc + 1, sizeof *cli->operands);
    cli->given = allocate(cli, (size_t)argc, sizeof *cli->given);
    bool flags_ended = false;
    for (char **at = argv + (argc > 0); *at != NULL; at++) {
        if (flags_ended || !looks_like_flag(*at)) {
            TRY(take_word(cli, *at));
        } else if (strcmp(*at, "--") == 0) {
            flags_ended = true;
        } else {
            TRY(take_flag(cli, &at));
        }
    }
    cli->json = flag_given(cli, "json");
    return flag_given(cli, "help") || flag_given(cli, "version") ? BERGY_OK : check_operands(cli);
}
