/* Histories in which tables come to have files in common, and cease to. */
#ifndef MODEL_SHARING_H
#define MODEL_SHARING_H

#include "table/model/world.h"

struct event {
    const char *name;
    int weight;
    /* Gives the table to go on in, or NULL if the world left it nothing to do. */
    struct resident *(*happen)(struct resident *table);
    size_t count; /* How often it has happened, in all runs. */
};

/* Each ends with a zeroed entry. A cleanup counts only if it went ahead. */
extern struct event sharing_events[];
extern struct event cleanup_events[];

/* A new table with a few rows, in a new lake if that is NULL. */
struct resident *settle(struct lake *lake);

/* Ends whatever the table shares, as far as that costs no other table a file. */
void end_sharing(struct resident *table);

/* Removes orphans, and checks that no garbage is left where nothing excuses it. */
struct resident *sweep(struct resident *table);

/* Each turn is one of the sharing events, then some rounds and cleanups, then a look at all. */
void run_sharing_model(uint64_t seed, int turns, struct run_counts *counts);

#endif
