/* Reading the values of flags as numbers, sizes, times, columns and pairs. */
#include "arguments/flags.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "arguments/times.h"

bool flag_given(const struct cli *cli, const char *name)
{
    return flag_text(cli, name) != NULL;
}

const char *flag_text(const struct cli *cli, const char *name)
{
    for (size_t i = 0; i < cli->given_count; i++) {
        if (strcmp(cli->given[i].flag->name, name) == 0) {
            return cli->given[i].value;
        }
    }
    return NULL;
}

struct texts flag_texts(struct cli *cli, const char *name)
{
    struct texts texts = { allocate(cli, cli->given_count, sizeof *texts.items), 0 };
    for (size_t i = 0; i < cli->given_count; i++) {
        if (strcmp(cli->given[i].flag->name, name) == 0) {
            texts.items[texts.count++] = cli->given[i].value;
        }
    }
    return texts;
}

bergy_status flags_exclude(struct cli *cli, const char *const *names)
{
    const char *first = NULL;
    for (; *names != NULL; names++) {
        if (!flag_given(cli, *names)) {
            continue;
        }
        if (first != NULL) {
            return misuse(cli, "--%s and --%s cannot be used together", first, *names);
        }
        first = *names;
    }
    return BERGY_OK;
}

/* Reads the integer that `text` starts with. Returns what follows it, or NULL if there is none. */
static const char *read_integer(const char *text, int64_t *out)
{
    if (!isdigit((unsigned char)text[*text == '-'])) {
        return NULL;
    }
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    return errno == 0 ? end : NULL;
}

static bool parse_integer(const char *text, int64_t *out)
{
    const char *rest = read_integer(text, out);
    return rest != NULL && *rest == '\0';
}

bergy_status flag_count(struct cli *cli, const char *name, uint64_t *out)
{
    const char *text = flag_text(cli, name);
    int64_t value;
    if (text == NULL) {
        return BERGY_OK;
    }
    if (!parse_integer(text, &value) || value < 0) {
        return misuse(cli, "--%s needs a whole number, 0 or more, not '%s'", name, text);
    }
    *out = (uint64_t)value;
    return BERGY_OK;
}

/* To the library 0 means the default, so it must not pass for a setting. */
bergy_status flag_positive_count(struct cli *cli, const char *name, uint64_t *out)
{
    TRY(flag_count(cli, name, out));
    return flag_given(cli, name) && *out == 0 ? misuse(cli, "--%s must be 1 or more", name)
                                              : BERGY_OK;
}

bergy_status flag_positive_number(struct cli *cli, const char *name, double *out)
{
    const char *text = flag_text(cli, name);
    char *end = NULL;
    if (text == NULL) {
        return BERGY_OK;
    }
    *out = strtod(text, &end);
    return *end == '\0' && *out > 0
               ? BERGY_OK
               : misuse(cli, "--%s needs a number above 0, not '%s'", name, text);
}

/* The power of two that a unit such as M, MB or MiB stands for; -1 if it is none. */
static int unit_shift(const char *unit)
{
    static const char letters[] = "KMGT";
    if (*unit == '\0' || strcasecmp(unit, "B") == 0) {
        return 0;
    }
    const char *letter = strchr(letters, toupper((unsigned char)*unit++));
    bool known = *unit == '\0' || strcasecmp(unit, "B") == 0 || strcasecmp(unit, "iB") == 0;
    return letter != NULL && known ? 10 * (int)(letter - letters + 1) : -1;
}

bergy_status flag_bytes(struct cli *cli, const char *name, uint64_t *out)
{
    const char *text = flag_text(cli, name);
    int64_t value = 0;
    if (text == NULL) {
        return BERGY_OK;
    }
    const char *unit = read_integer(text, &value);
    int shift = unit != NULL ? unit_shift(unit + (*unit == ' ')) : -1;
    if (shift < 0 || value <= 0 || value > INT64_MAX >> shift) {
        return misuse(cli, "--%s needs a size such as 512MiB or 4GiB, not '%s'", name, text);
    }
    *out = (uint64_t)value << shift;
    return BERGY_OK;
}

bergy_status flag_snapshot(struct cli *cli, const bergy_table *table, const char *name,
                           int64_t *out)
{
    const char *text = flag_text(cli, name);
    return text != NULL ? parse_snapshot(cli, table, name, text, out) : BERGY_OK;
}

bergy_status parse_snapshot(struct cli *cli, const bergy_table *table, const char *flag,
                            const char *text, int64_t *out)
{
    if (bergy_table_resolve_snapshot(table, text, out, &cli->err) != BERGY_OK) {
        return misuse(cli, "--%s needs a snapshot's id, as 'bergy log' shows, or a ref: %s", flag,
                      cli->err.message);
    }
    return BERGY_OK;
}

bergy_status flag_time_ms(struct cli *cli, const char *name, int64_t *out)
{
    const char *text = flag_text(cli, name);
    if (text != NULL &&
        ((!parse_integer(text, out) && !bergy_parse_time(text, out, NULL)) || *out <= 0)) {
        return misuse(cli,
                      "--%s needs a time after 1970, such as 2026-03-01, 2026-03-01T09:30:00+01:00 "
                      "or 1772353800000 (milliseconds), not '%s'",
                      name, text);
    }
    return BERGY_OK;
}

bergy_status flag_certain_time_ms(struct cli *cli, const char *name, int64_t *out)
{
    const char *text = flag_text(cli, name);
    char local[32];
    char utc[32];
    TRY(flag_time_ms(cli, name, out));
    if (text == NULL || !is_ambiguous_time(text, local, sizeof local)) {
        return BERGY_OK;
    }
    format_time(*out, utc, sizeof utc);
    return misuse(cli, "--%s needs an offset: write %s for local time, or %s for UTC", name, local,
                  utc);
}

bergy_status flag_duration_ms(struct cli *cli, const char *name, int64_t *out)
{
    static const char *const units[] = { "ms", "s", "m", "h", "d", "w" };
    static const int64_t unit_ms[] = { 1, 1000, 60000, 3600000, 86400000, 604800000 };
    const char *text = flag_text(cli, name);
    int64_t value = 0;
    if (text == NULL) {
        return BERGY_OK;
    }
    const char *unit = read_integer(text, &value);
    for (size_t i = 0; unit != NULL && i < COUNT(units); i++) {
        if (strcmp(unit, units[i]) == 0 && value >= 0 && value <= INT64_MAX / unit_ms[i]) {
            *out = value * unit_ms[i];
            return BERGY_OK;
        }
    }
    return misuse(cli, "--%s needs a length of time such as 90m, 72h or 7d, not '%s'", name, text);
}

/* Copies one name, less its quotes and outer spaces, up to a comma or `stop`. NULL if it is bad. */
static const char *read_column(const char *text, const char *stop, char *name)
{
    size_t len = 0;
    size_t solid = 0;
    char quote = '\0';
    for (text += strspn(text, " "); *text != '\0'; text++) {
        if (quote == '\0' && (*text == ',' || strncasecmp(text, stop, strlen(stop)) == 0)) {
            break;
        }
        if (quote == '\0' && (*text == '"' || *text == '`')) {
            quote = *text;
        } else if (*text == quote && text[1] != quote) {
            quote = '\0';
        } else {
            text += *text == quote;
            name[len++] = *text;
            solid = quote != '\0' || *text != ' ' ? len : solid;
        }
    }
    name[solid] = '\0';
    return quote == '\0' && solid > 0 ? text : NULL;
}

static bergy_status read_columns(struct cli *cli, const char *name, bool may_rename,
                                 bergy_properties *out)
{
    static const char as[] = " as ";
    struct texts lists = flag_texts(cli, name);
    size_t room = 0;
    for (size_t i = 0; i < lists.count; i++) {
        room += strlen(lists.items[i]) + 1;
    }
    char *names = allocate(cli, room, 1);
    bergy_property *columns = allocate(cli, room, sizeof *columns);
    *out = (bergy_properties){ columns, 0 };
    for (size_t i = 0; i < lists.count; i++) {
        const char *at = lists.items[i];
        do {
            at = read_column(at, may_rename ? as : ",", names);
            columns[out->count].key = names;
            names += strlen(names) + 1;
            if (at != NULL && *at == ' ') {
                at = read_column(at + strlen(as), ",", names);
                columns[out->count].value = names;
                names += strlen(names) + 1;
            }
            if (at == NULL) {
                return misuse(cli, "--%s needs column names between commas, not '%s'", name,
                              lists.items[i]);
            }
            out->count++;
        } while (*at++ == ',');
    }
    return BERGY_OK;
}

bergy_status flag_columns(struct cli *cli, const char *name, struct texts *out)
{
    bergy_properties columns;
    TRY(read_columns(cli, name, false, &columns));
    *out = (struct texts){ allocate(cli, columns.count, sizeof *out->items), columns.count };
    for (size_t i = 0; i < columns.count; i++) {
        out->items[i] = columns.items[i].key;
    }
    return BERGY_OK;
}

bergy_status flag_renamed_columns(struct cli *cli, const char *name, bergy_properties *out)
{
    return read_columns(cli, name, true, out);
}

static void release_filter(void *filter)
{
    bergy_expr_release(filter);
}

bergy_status flag_filter(struct cli *cli, const char *name, const bergy_expr **out)
{
    const char *text = flag_text(cli, name);
    bergy_expr *filter;
    if (text != NULL) {
        TRY(bergy_expr_parse(text, &filter, &cli->err));
        defer(cli, release_filter, filter);
        *out = filter;
    }
    return BERGY_OK;
}

bergy_status flag_pairs(struct cli *cli, const char *name, bergy_properties *out)
{
    return parse_pairs(cli, format_text(cli, "--%s", name), flag_texts(cli, name), out);
}

bergy_status parse_pairs(struct cli *cli, const char *what, struct texts texts,
                         bergy_properties *out)
{
    bergy_property *items = allocate(cli, texts.count, sizeof *items);
    *out = (bergy_properties){ items, 0 };
    for (size_t i = 0; i < texts.count; i++) {
        const char *text = texts.items[i];
        size_t len = strcspn(text, "=");
        if (len == 0 || text[len] == '\0') {
            /* The text is not repeated, since it may be a secret. */
            return misuse(cli, "%s needs a name, then '=', then a value", what);
        }
        items[out->count++] =
            (bergy_property){ format_text(cli, "%.*s", (int)len, text), text + len + 1 };
    }
    return BERGY_OK;
}
