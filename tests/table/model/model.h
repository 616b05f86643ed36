/*
 * A table as plain rows in memory, which knows nothing of files. A `struct model` is a value: a
 * copy shares its snapshots, and goes its own way.
 *
 * A cell holds a rank, from 0, which stands for a value of the column's type. Ranks and values have
 * the same order, and a promotion changes no rank.
 */
#ifndef MODEL_H
#define MODEL_H

#include "support/tables.h"

#define MAX_FIELDS 12 /* Field ids are below this. */
#define SERIAL_ID 1   /* The column `serial` tells each version of a row from all others. */
#define MAX_TERMS 3
#define RANKS 12
#define NULL_RANK (-1)
#define ABSENT_RANK (-2) /* The table had no such column when the row was written. */

enum model_ref {
    MAIN,
    DEV,
    FIX,
    TAG, /* Those before it are branches. */
    REF_COUNT
};

extern const char *const ref_names[REF_COUNT];

struct model_column {
    const char *name; /* NULL once it is dropped. */
    bergy_kind kind;
    bool required;
    int initial_default, write_default;
};

struct model_schema {
    struct model_column columns[MAX_FIELDS]; /* By id. */
    int order[MAX_FIELDS];                   /* The ids of the live columns. */
    int width, last_id;
};

enum model_transform {
    IDENTITY,
    TRUNCATE,
    BUCKET,
    MONTH
};

/* A partition spec, or a key. */
struct model_terms {
    struct model_term {
        int id;
        enum model_transform transform;
    } items[MAX_TERMS];
    int count;
};

struct model_row {
    int serial;
    int forebear; /* The serial number of the row that this one is an update of, or 0. */
    int16_t ranks[MAX_FIELDS];
    int64_t row_id, updated_at; /* As the table first showed them; -1 for null. */
};

/* In the order of their serial numbers. */
struct model_rows {
    struct model_row *items;
    size_t count;
};

enum model_test {
    IS_LESS,
    IS_AT_LEAST,
    IS_EQUAL,
    IS_UNEQUAL,
    IS_NULL,
    IS_NOT_NULL,
    TEST_COUNT
};

/* Says which rows an operation is about. */
struct model_selector {
    enum {
        SELECT_NONE,
        SELECT_ALL,
        SELECT_BOTH,   /* Those that pass both tests, */
        SELECT_EITHER, /* or one. */
        SELECT_ALIKE   /* Those that agree with a sample on all the terms. */
    } kind;
    struct model_predicate {
        int id, rank;
        enum model_test test;
    } tests[2];
    struct model_terms terms;
    struct model_rows samples;
};

/* What a write did where it was planned, which it must also do wherever it lands. */
struct model_write {
    enum model_ref branch;
    int64_t snapshot_id; /* BERGY_NO_SNAPSHOT if it changed nothing. */
    const struct model_snapshot *planned_on;
    struct model_rows removed, added;
    struct model_selector scope;           /* What it read. */
    struct model_selector unmatched_scope; /* What a merge's clauses by source read as well. */
    bool deletes_blindly;                  /* It removes whatever is in scope when it lands. */
    bool is_serializable;                  /* Rows that others add to the scope are a conflict. */
    bool replaces_rows;                    /* It is a conflict if others remove one that it does. */
    bool keeps_row_ids;                    /* An added row has the id of its forebear. */
    int64_t picked_id;                     /* The snapshot that it is a pick of, or 0. */
    int64_t copied_id; /* The snapshot that the added rows come from with their ids, or 0. */
};

struct model_snapshot {
    int64_t id;
    const struct model_snapshot *parent;
    struct model_snapshot *older; /* The one made before it, on any branch. */
    struct model_schema schema;
    int format_version;
    struct model_rows rows;
    const struct model_write *write;
    bool is_checked; /* Its rows' lineage has been read. */
};

struct model {
    int format_version;
    struct model_schema schema;
    struct model_terms spec;
    int sort_id; /* 0 for none. */
    bool is_serializable;
    const struct model_snapshot *refs[REF_COUNT];
    struct model_snapshot *newest;
    bool has_gaps;  /* Snapshots have expired, and their children have lost their parents. */
    bool is_shared; /* Another may use its folder, so a cleanup may be refused. */
};

/* Holds all that the model makes, until the run ends. */
extern struct bg_arena model_arena;

struct bg_value value_of_rank(bergy_kind kind, int rank);
int rank_of_value(bergy_kind kind, const struct bg_value *value);

/* With defaults filled in. */
int rank_in(const struct model_schema *schema, const struct model_row *row, int id);

bool selects(const struct model_selector *selector, const struct model_schema *schema,
             const struct model_row *row);

/* Accepts NULL, which has no rows. */
struct model_rows rows_of(const struct model_snapshot *snapshot);
struct model_rows new_rows(size_t capacity);
struct model_rows rows_selected(struct model_rows rows, const struct model_selector *selector,
                                const struct model_schema *schema);
struct model_rows rows_without(struct model_rows rows, struct model_rows others);

/* Both give NULL if there is none. */
const struct model_row *find_row(struct model_rows rows, int serial);
const struct model_snapshot *find_snapshot(const struct model *model, int64_t id);

/* One with snapshots of its own, which an expiry in the other leaves alone. */
struct model fork_model(const struct model *model);

/* A snapshot is its own ancestor, and NULL is everyone's. */
bool is_ancestor(const struct model_snapshot *ancestor, const struct model_snapshot *snapshot);

/* What a write to the branch builds on. */
const struct model_snapshot *head_of(const struct model *model, enum model_ref branch);

/* Whether they have every value that the schema requires. */
bool rows_fit(const struct model_schema *schema, struct model_rows rows);

/* Whether neither it nor an ancestor lacks a value that the table now requires. */
bool fits_schema(const struct model *model, const struct model_snapshot *snapshot);

/* Why the write may not land on the model, or NULL if it may. */
const char *anomaly_of(const struct model *model, const struct model_write *write);

/* Keeps `write`. */
void apply_write(struct model *model, const struct model_write *write);

#endif
