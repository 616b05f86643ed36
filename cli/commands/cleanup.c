/* The commands that delete the files which a table no longer needs. */
#include <string.h>
#include <time.h>

#include "actions/cleanup.h"
#include "actions/connect.h"
#include "arguments/flags.h"
#include "commands/commands.h"
#include "output/console.h"
#include "output/results.h"

#define DAY_MS 86400000

static int64_t now_ms(void)
{
    struct timespec now = { 0 };
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

/* An age, or a date and time. A bare number is refused: 7 would be a moment in 1970. */
static bergy_status read_cutoff(struct cli *cli, int64_t *out)
{
    const char *text = flag_text(cli, "older-than");
    int64_t age_ms = 0;
    if (text == NULL || (text[0] != '\0' && strchr(text + 1, '-') != NULL)) {
        return flag_certain_time_ms(cli, "older-than", out);
    }
    TRY(flag_duration_ms(cli, "older-than", &age_ms));
    int64_t now = now_ms();
    *out = age_ms < now ? now - age_ms : 1;
    return BERGY_OK;
}

static bergy_status expire(const struct sweep *sweep, const bergy_table *table,
                           const bergy_cleanup_options *options, bergy_error *err)
{
    return bergy_table_expire_snapshots(table, sweep->options, options, NULL, err);
}

static bergy_status run_expire(struct cli *cli)
{
    struct texts texts = flag_texts(cli, "snapshot");
    int64_t *ids = allocate(cli, texts.count + 1, sizeof *ids);
    bergy_expiry_options options = { sizeof options, .snapshot_ids = ids,
                                     .snapshot_id_count = texts.count,
                                     .keep_files = flag_given(cli, "keep-files") };
    const bergy_table *table = NULL;
    TRY(texts.count > 0 ? load_table(cli, cli->operands[0], &table) : BERGY_OK);
    for (size_t i = 0; i < texts.count; i++) {
        TRY(parse_snapshot(cli, table, "snapshot", texts.items[i], &ids[i]));
    }
    TRY(read_cutoff(cli, &options.older_than_ms));
    TRY(flag_positive_count(cli, "retain-last", &options.retain_last));
    return run_sweep(cli, &(struct sweep){ expire, &options, .expires = true });
}

static bergy_status read_mismatch_mode(struct cli *cli, uint64_t *out)
{
    static const char *const modes[] = { "error", "ignore", "delete" };
    const char *name = flag_text(cli, "prefix-mismatch");
    for (size_t i = 0; name != NULL && i < COUNT(modes); i++) {
        if (strcmp(name, modes[i]) == 0) {
            *out = i;
            return BERGY_OK;
        }
    }
    return name == NULL
               ? BERGY_OK
               : misuse(cli, "--prefix-mismatch needs error, ignore or delete, not '%s'", name);
}

static bergy_status remove_orphans(const struct sweep *sweep, const bergy_table *table,
                                   const bergy_cleanup_options *options, bergy_error *err)
{
    return bergy_table_remove_orphans(table, sweep->options, options, err);
}

static bergy_status run_clean_orphans(struct cli *cli)
{
    bergy_orphan_options options = { sizeof options, .location = flag_text(cli, "location") };
    struct sweep sweep = { .call = remove_orphans, .options = &options };
    TRY(read_cutoff(cli, &options.older_than_ms));
    TRY(read_mismatch_mode(cli, &options.prefix_mismatch));
    TRY(flag_pairs(cli, "equal-schemes", &options.equal_schemes));
    TRY(flag_pairs(cli, "equal-authorities", &options.equal_authorities));
    if (options.older_than_ms > now_ms() - DAY_MS) {
        sweep.warning = "Files this young may belong to a write that is still going on. ";
    }
    return run_sweep(cli, &sweep);
}

static bergy_status run_claim(struct cli *cli)
{
    const char *name = cli->operands[0];
    const bergy_table *table = NULL;
    TRY(load_table(cli, name, &table));
    const char *location = bergy_table_location(table);
    TRY(confirm(cli, format_text(cli,
                                 "Is %s the only table that uses the files in %s? Its cleanups "
                                 "will delete what any other needs.",
                                 name, location)));
    TRY(bergy_table_claim(table, &cli->err));
    struct named_cell entries[] = { { "table", text_cell(name) },
                                    { "location", text_cell(location) } };
    print_outcome(cli, format_text(cli, "%s is now the only owner of %s", name, location), entries,
                  COUNT(entries));
    return BERGY_OK;
}

static const struct flag claim_flags[] = {
    { .name = "yes", NULL, "do not ask first", 'y' },
    { 0 },
};

static const struct flag expiry_flags[] = {
    { .name = "older-than", "AGE", "such as 7d, or a time (default: the table's setting, or 5d)" },
    { .name = "retain-last", "N", "keep so many on each branch, however old (default: 1)" },
    { .name = "snapshot", "ID", "expire this one, whatever its age", .repeats = true },
    { .name = "keep-files", NULL, "change the metadata, and delete no file" },
    { 0 },
};

static const struct flag orphan_flags[] = {
    { .name = "older-than", "AGE", "longer than any write takes, or a time (default: 72h)" },
    { .name = "location", "FOLDER", "search only here (default: the table's location)" },
    { .name = "prefix-mismatch",
      "MODE",
      "if only scheme or host differs: error, ignore or delete" },
    { .name = "equal-schemes", "A,B=C", "take the schemes A and B for C", .repeats = true },
    { .name = "equal-authorities", "A,B=C", "the same for hosts and buckets", .repeats = true },
    { 0 },
};

const struct command cleanup_commands[] = {
    {
        .name = "expire-snapshots",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "drop old snapshots, and the files that only they need",
        .details =
            "A snapshot expires if it is both older than --older-than and not among the last\n"
            "--retain-last. To go by count alone, add --older-than 0s. Tags keep theirs.",
        .examples = "bergy expire-snapshots sales.orders --older-than 7d --retain-last 10 --yes\n"
                    "bergy expire-snapshots sales.orders --snapshot 4781930245117265017 --dry-run",
        .flags = { expiry_flags, cleanup_flags, danger_flags },
        .run = run_expire,
    },
    {
        .name = "clean-orphan-files",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "delete the files in a table's folder that it does not use",
        .details =
            "The files of a write in flight look like orphans: only their age protects them.",
        .examples = "bergy clean-orphan-files sales.orders --dry-run\n"
                    "bergy clean-orphan-files sales.orders --older-than 7d --yes",
        .flags = { orphan_flags, cleanup_flags, danger_flags },
        .run = run_clean_orphans,
    },
    {
        .name = "claim",
        .operands = "TABLE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "say that no other table uses the files in this one's folder",
        .details = "Cleanup stops while a table shares its files, as after it is registered in a\n"
                   "second catalog. Dropping the other table ends that. Claim the files where it\n"
                   "was dropped by another program, or its catalog is gone. A claim also gives up\n"
                   "the files of commits that a restored catalog has forgotten.",
        .examples = "bergy claim sales.orders --yes",
        .flags = { claim_flags },
        .run = run_claim,
    },
    { 0 },
};
