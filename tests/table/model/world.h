/* Several tables on disk, each with its own model, and what they truly have in common. */
#ifndef MODEL_WORLD_H
#define MODEL_WORLD_H

#include "table/model/generator.h"

#define MAX_PLACES 64 /* Of lakes, of homes and of residents, in a whole run. */

/* A folder with a SQLite catalog and its warehouse. */
struct lake {
    const char *folder;
};

/* A table's folder. A claim clears its marks. */
struct home {
    struct lake *lake;
    const char *path;   /* Within the lake's folder. */
    bool is_in_doubt;   /* Nothing there tells that another has left, so cleanup may be refused. */
    bool has_leftovers; /* Of one that has left, which cleanup may spare, and a purge stop at. */
    bool has_stray_borrower; /* Its name is gone but its folder is not, so a claim may fail. */
};

/* A table; or with no name, the last state of one whose catalog was then restored. */
struct resident {
    struct lake *lake; /* That of its catalog. */
    const char *name;
    struct home *home;
    struct model model;
    uint64_t lenders; /* A bit for each home that it has imported from. */
    bool is_gone;
    const char *file; /* The name of its metadata file, as last seen. */
};

struct world {
    const char *root;
    struct lake lakes[MAX_PLACES];
    struct home homes[MAX_PLACES];
    struct resident residents[MAX_PLACES];
    int lake_count, home_count, resident_count, last_number;
    struct run_counts *counts;
};

extern struct world world;

/* Steps from NULL through those that are not gone. */
bool next_resident(struct resident **at);

/* The prefix, and a number that no name has had. */
const char *new_name(const char *prefix);

/* A lake's folder is not made. */
struct lake *add_lake(void);
struct home *add_home(struct home home);

/* Forks the model. */
struct resident *add_resident(struct resident resident);

const char *label(const struct resident *resident);
const char *folder_of(const struct home *home);
const char *metadata_path(const struct resident *resident);
uint64_t bit_of(const struct home *home);

/* The homes in the lake's folder, and those that the resident has files in. */
uint64_t homes_in(const struct lake *lake);
uint64_t homes_used_by(const struct resident *resident);

int count_tables(void);

/* One that passes `test`, or NULL. */
struct resident *draw_resident(bool (*test)(const struct resident *other,
                                            const struct resident *table),
                               const struct resident *table);
bool is_any_table(const struct resident *other, const struct resident *table);
bool is_other_name(const struct resident *other, const struct resident *table);
bool is_borrower(const struct resident *other, const struct resident *table);

/* Whether the other lives in the table's home, and has commits that the table's log lacks. */
bool has_other_history(const struct resident *other, const struct resident *table);

/* Makes the table the subject of tables.h, and frees all handles and transactions. */
struct run enter(struct resident *table);

/* Notes the subject's metadata file. */
void catch_up(struct resident *table);

/* The fingerprints of the folders that work on the table has no business in; 0 for the others. */
struct seals {
    uint64_t lakes[MAX_PLACES], homes[MAX_PLACES];
};

struct seals seal_all_but(const struct resident *table);
void check_seals(const struct seals *seals, const struct resident *table);

/* Reads every snapshot of every resident. */
void check_residents(void);

#endif
