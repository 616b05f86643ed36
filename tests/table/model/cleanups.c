/* Every deleter, in a table that may have files in common with others. */
#include "table/model/checks.h"
#include "table/model/folders.h"
#include "table/model/maintenance.h"
#include "table/model/sharing.h"

static bool is_alone(const struct resident *table)
{
    return !table->model.is_shared && !table->home->has_leftovers &&
           draw_resident(is_borrower, table) == NULL;
}

static struct resident *expire(struct resident *table)
{
    size_t before = world.counts->snapshots_expired;
    (one_in(3) ? expire_some : shed_old_files)(&table->model, world.counts);
    return world.counts->snapshots_expired > before ? table : NULL;
}

struct resident *sweep(struct resident *table)
{
    test_abandon_all();
    if (!remove_orphans(&table->model, world.counts)) {
        return NULL;
    }
    if (is_alone(table)) {
        check_no_garbage(test_latest());
    }
    return table;
}

static void set_properties(const char *text)
{
    bergy_transaction *transaction = test_begin();
    note("\n  set %s", text);
    assert_ok(
        bergy_transaction_set_properties(transaction, test_properties(text), NULL, 0, &test_error));
    test_finish(transaction);
}

/* Half of the time the table goes on pruning with each later commit. */
static struct resident *prune(struct resident *table)
{
    const char *oldest = bergy_table_metadata_location(test_latest());

    set_properties("write.metadata.delete-after-commit.enabled=true "
                   "write.metadata.previous-versions-max=1");
    set_properties(new_name("comment="));
    bool is_pruned = !file_exists(oldest);
    assert_true(is_pruned || table->model.is_shared);
    set_properties(one_in(2) ? "write.metadata.previous-versions-max=3"
                             : "write.metadata.delete-after-commit.enabled=false "
                               "write.metadata.previous-versions-max=100");
    return is_pruned ? table : NULL;
}

/* A purge leaves orphans, so only after their removal must the folder be empty. */
static struct resident *purge(struct resident *table)
{
    bergy_cleanup_options options = { sizeof options, .outside_locations = one_in(2) };

    if (count_tables() == 1) {
        return NULL;
    }
    bool must_succeed = is_alone(table);
    bool is_swept = must_succeed && one_in(2) && sweep(table) != NULL;
    note("\n  purge%s", options.outside_locations ? " anywhere" : "");
    if (was_refused(bergy_table_purge(test_latest(), &options, &test_error), !must_succeed,
                    world.counts)) {
        return NULL;
    }
    table->is_gone = true;
    assert_true(!is_swept || fingerprint(folder_of(table->home)) == 0);
    return table;
}

struct event cleanup_events[] = {
    { "expire", 5, .happen = expire },
    { "remove orphans", 4, .happen = sweep },
    { "prune", 1, .happen = prune },
    { "purge", 2, .happen = purge },
    { 0 },
};
