/**
 * MERGE and UPDATE, as steps of a transaction. docs/merging.md has the rules, and
 * docs/expressions.md the language of conditions and values.
 */
#ifndef BERGY_MERGE_H
#define BERGY_MERGE_H

#include "bergy/transaction.h"

BERGY_BEGIN_DECLS

/** The rows that a clause is for. */
typedef enum bergy_when {
    BERGY_WHEN_MATCHED = 1,              /**< A row of the table and one of the input, by key. */
    BERGY_WHEN_NOT_MATCHED = 2,          /**< A row of the input whose key the table lacks. */
    BERGY_WHEN_NOT_MATCHED_BY_SOURCE = 3 /**< A row of the table whose key the input lacks. */
} bergy_when;

typedef enum bergy_then {
    BERGY_THEN_UPDATE = 1,
    BERGY_THEN_DELETE = 2,
    BERGY_THEN_INSERT = 3, /**< Only for BERGY_WHEN_NOT_MATCHED, which cannot update or delete. */
    BERGY_THEN_NOTHING = 4 /**< Keeps the rows from the clauses after it. */
} bergy_then;

typedef struct bergy_assignment {
    const char *column;      /**< Of the table, with dots if it is nested: `address.city`. */
    const bergy_expr *value; /**< From bergy_expr_parse_value(). */
} bergy_assignment;

/** One WHEN clause. Start from BERGY_INIT, or parse one. */
typedef struct bergy_clause {
    uint64_t struct_size;
    bergy_when when;
    bergy_then then;
    const bergy_expr *condition; /**< NULL holds for every row. */
    /** With none, an update or an insert takes the input's columns by name, as `*` does. */
    const bergy_assignment *assignments;
    size_t assignment_count;
    /** The columns that `*` leaves out. */
    const char *const *except;
    size_t except_count;
} bergy_clause;

/**
 * Reads a clause of SQL's MERGE, such as `matched and s.op = 'D' then delete`.
 *
 * @param out Owned; see bergy_clause_free().
 * @return BERGY_INVALID for malformed text, with the position and the text around it.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_clause_parse(const char *text, bergy_clause **out,
                                                          bergy_error *err);

/**
 * Reads what follows UPDATE's SET, such as `total = total * 1.1, note = NULL`.
 *
 * @param out A clause that updates every matched row so. Owned; see bergy_clause_free().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_clause_parse_assignments(const char *text,
                                                                      bergy_clause **out,
                                                                      bergy_error *err);

/** Frees a clause that was parsed, with all that it points to. */
BERGY_API void bergy_clause_free(bergy_clause *clause);

/** Start from BERGY_INIT. */
typedef struct bergy_merge {
    uint64_t struct_size;
    /**
     * The table's key columns. Each `value` is worked out from the input, and NULL stands for the
     * input's column of the same name. With none, and no `on`, the key is the identifier fields.
     */
    const bergy_assignment *key;
    size_t key_count;
    /** More of the key, as SQL has it: `t.id = s.order_id AND t.is_current = true`. May be NULL. */
    const bergy_expr *on;
    /** Each row takes the first of its kind whose condition is true. */
    const bergy_clause *const *clauses;
    size_t clause_count;
    /** What expressions call the table and the input. Default: "t" and "s". */
    const char *table_alias, *input_alias;
    /** If not NULL, gets for each clause the number of rows that took it. */
    uint64_t *clause_rows;
} bergy_merge;

/**
 * Applies the clauses in one snapshot, as `write.merge.mode` and `write.merge.isolation-level` say.
 * As in SQL, a key that holds a null matches no row. Input past the memory budget spills to disk.
 *
 * @return BERGY_INVALID if two rows of the input would change one row of the table, unless the
 *         options have `latest_by`.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_merge(bergy_transaction *transaction,
                                                               struct ArrowArrayStream *rows,
                                                               const bergy_merge *merge,
                                                               const bergy_change_options *options,
                                                               bergy_error *err);

/**
 * Sets columns of the rows that a scan with `filter` returns, as `write.update.mode` and
 * `write.update.isolation-level` say. Each value is worked out from the row as it was.
 *
 * @param filter May be NULL, for every row.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_update_rows(
    bergy_transaction *transaction, const bergy_assignment *assignments, size_t count,
    const bergy_expr *filter, const bergy_change_options *options, bergy_error *err);

BERGY_END_DECLS

#endif
