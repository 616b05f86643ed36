/*
 * Random operations, each done both to a transaction and to the model.
 *
 * To add one, write a function that draws its arguments from the draft's model, calls the library,
 * and passes what should have happened to record(); then list it in a table of operations.
 */
#ifndef MODEL_GENERATOR_H
#define MODEL_GENERATOR_H

#include "table/model/model.h"

#define MAX_STEPS 4

/* One step's change to a model. It is applied again, to the latest model, at the commit. */
struct effect {
    void (*apply)(struct model *model, const struct effect *effect);
    bool is_blind; /* No write by another to a branch conflicts with it. */
    struct model_write write;
    struct model after; /* For a change of metadata: the draft's model, as the step left it. */
    enum model_ref ref;
};

/* An open transaction, and its view of the table. */
struct draft {
    bergy_transaction *transaction;
    struct model model;
    const struct effect *effects[MAX_STEPS];
    size_t effect_count;
    bool is_cramped; /* Its memory budget is tiny. */
    bool is_rival;   /* An older draft is open, and will commit after it. */
    bool pins_ref;   /* It has put a ref where it was, which conflicts with another's moving it. */
};

struct operation {
    const char *name;
    int weight;
    /* May do nothing, where the model leaves it nothing to do. */
    void (*step)(struct draft *draft);
};

/* Each ends with a zeroed entry. */
extern const struct operation write_operations[];
extern const struct operation merge_operations[];
extern const struct operation evolve_operations[];
extern const struct operation ref_operations[];

/* A number from 0 to `count - 1`. */
int draw(int count);
bool one_in(int count);
enum model_ref draw_branch(void);

/* A live column other than `serial`. There always is one. */
int draw_column(const struct model_schema *schema);
struct model_selector draw_filter(const struct model_schema *schema);
const char *filter_text(const struct model_selector *filter, const struct model_schema *schema);
const char *rank_text(bergy_kind kind, int rank);
const char *kind_name(bergy_kind kind);

/* Adds to the account of the run, which is printed if it fails. */
void note(const char *format, ...) BG_PRINTF(1, 2);

/* Applies the effect to the draft, and keeps a copy for the commit. */
void record(struct draft *draft, struct effect effect);

/* Checks the report against the write, and records that. */
void record_write(struct draft *draft, struct model_write write, const bergy_change_report *report);

/* A serial number that no row has had. */
int next_serial(void);

/* Whether the open draft moves a ref, perhaps to rows that a rival's proof has not seen. */
extern bool is_ref_moving;

/* How the runs went, so that a test can tell that they were not idle. */
struct run_counts {
    size_t commits, snapshots, races_won, races_lost;
    size_t rewrites, stale_compactions_won, stale_compactions_lost, snapshots_expired;
    size_t cleanups_refused;
};

/* What is done to the table that tables.h has for its subject. */
struct run {
    struct model *model;
    struct run_counts *counts;
    bool may_expire; /* Before its end. */
    bool only_wrote; /* Whether the rivals of the open draft have changed nothing but rows. */
};

void begin_run(uint64_t seed);

/* Fills a zeroed model. */
void create_table(struct model *model);

/* A transaction or a race, at times after some maintenance. */
void play_round(struct run *run);

/* For steps of the caller's choosing. The second returns false if the commit met a conflict. */
struct draft begin_draft(const struct run *run);
bool commit_draft(struct run *run, const struct draft *draft, bool must_succeed);

/* Two such steps on main: one row in a file of its own, and taking that file into another table. */
struct model_rows append_one_row(struct draft *draft);
void import_file(struct draft *draft, const char *path, struct model_rows rows);

/* Ends a run that has passed. */
void finish_run(void);

/* One table's whole history, in memory. */
void run_model(uint64_t seed, int rounds, struct run_counts *counts);

/* A cmocka teardown: prints the account of a run that did not end, and frees it. */
int end_run(void **state);

#endif
