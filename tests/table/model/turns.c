/* Taking turns at sharing, writing and cleaning, and looking at every table after each. */
#include "table/model/sharing.h"

/* Returns as the event does. */
static struct resident *try_event(struct event *events, struct resident *table)
{
    struct event *chosen = events;
    int total = 0;

    for (struct event *at = events; at->name != NULL; at++) {
        total += at->weight;
        chosen = draw(total) < at->weight ? at : chosen;
    }
    note("\n%s?", chosen->name);
    struct resident *next = chosen->happen(table);
    chosen->count += next != NULL;
    return next;
}

static struct resident *share(struct resident *table)
{
    struct resident *next = NULL;
    while (next == NULL) {
        note("\nwith %s", label(table));
        test_close_catalog(NULL);
        next = try_event(sharing_events, table);
        table = draw_resident(is_any_table, NULL);
    }
    return next;
}

static void work_in(struct resident *table)
{
    struct seals seals = seal_all_but(table);
    struct run run = enter(table);

    run.may_expire = true;
    for (int left = draw(3); left > 0; left--) {
        play_round(&run);
    }
    for (int left = draw(3); left > 0 && !table->is_gone; left--) {
        catch_up(table);
        try_event(cleanup_events, table);
    }
    if (!table->is_gone) {
        catch_up(table);
    }
    check_residents();
    check_seals(&seals, table);
}

void run_sharing_model(uint64_t seed, int turns, struct run_counts *counts)
{
    world = (struct world){ .root = test_folder(), .counts = counts };
    begin_run(seed);
    struct resident *table = settle(NULL);
    for (int turn = 0; turn < turns; turn++) {
        table = share(table->is_gone || one_in(3) ? draw_resident(is_any_table, NULL) : table);
        work_in(table);
    }
    note("\nend all sharing");
    for (struct resident *each = NULL; next_resident(&each);) {
        if (each->name != NULL) {
            end_sharing(each);
            enter(each);
            sweep(each);
        }
    }
    check_residents();
    finish_run();
}
