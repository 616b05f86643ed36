/**
 * Evolution: changing a table's schema, partition spec, sort order and format. Only
 * bergy_transaction_rewrite_column() rewrites files.
 *
 * Each call is one step of a transaction, keeps nothing that it is given, and adds no step if it
 * changes nothing. A change that breaks a rule is BERGY_INVALID. If another writer changes the same
 * thing meanwhile, the commit is BERGY_CONFLICT.
 */
#ifndef BERGY_EVOLVE_H
#define BERGY_EVOLVE_H

#include "bergy/transaction.h"

BERGY_BEGIN_DECLS

/** Each names the members of bergy_schema_edit that it reads, besides `column`. */
typedef enum bergy_schema_action {
    /**
     * Adds `name` at the end of the struct `column`, or of the table if that is NULL. A list or a
     * map stands for its struct of elements or values. Reads `type`, `required`, `doc` and `value`,
     * the default, which old rows read too and which needs format 3.
     */
    BERGY_SCHEMA_ADD_COLUMN = 1,
    BERGY_SCHEMA_DROP_COLUMN = 2,
    BERGY_SCHEMA_RENAME_COLUMN = 3, /**< To `name`, within its struct. */
    BERGY_SCHEMA_SET_TYPE = 4, /**< To `type`, which must be a promotion that the spec allows. */
    /** Reads the column, on every branch, to prove that it has no null. */
    BERGY_SCHEMA_SET_REQUIRED = 5,
    BERGY_SCHEMA_SET_OPTIONAL = 6,
    BERGY_SCHEMA_SET_DOC = 7,     /**< To `doc`; NULL removes it. */
    BERGY_SCHEMA_SET_DEFAULT = 8, /**< To `value`, for rows written from now on; NULL removes it. */
    BERGY_SCHEMA_MOVE_FIRST = 9,
    BERGY_SCHEMA_MOVE_BEFORE = 10, /**< Before the column `name`, of the same struct. */
    BERGY_SCHEMA_MOVE_AFTER = 11,
    BERGY_SCHEMA_CLEAR_IDENTIFIER = 12, /**< Leaves no identifier fields. Does not read `column`. */
    BERGY_SCHEMA_ADD_IDENTIFIER = 13,
    /**
     * Makes room for rows of `schema`, matching by name at every depth: adds what is new, as
     * optional, promotes what is wider, and takes over comments. A narrower type changes nothing,
     * nor does a column that `schema` lacks. Does not read `column`.
     */
    BERGY_SCHEMA_UNION_BY_NAME = 14
} bergy_schema_action;

/**
 * Start from BERGY_INIT. Columns have dotted names, as in bergy_schema_find().
 *
 * A name is first looked for among the columns that earlier edits of the call added. Then it is
 * looked for in the schema as it was before the call, so that two renames can swap names. Last, it
 * is looked for among the names as they are now.
 */
typedef struct bergy_schema_edit {
    uint64_t struct_size;
    uint32_t action; /**< A bergy_schema_action. */
    uint32_t required;
    const char *column;
    const char *name;
    /** As in bergy_schema_parse(), such as `list<string>`, or the table spec's JSON. */
    const char *type;
    const char *doc;
    /** As text with no quotes: `7`, `2026-01-31`, `n/a`; hexadecimal for bytes. */
    const char *value;
    const bergy_schema *schema;
} bergy_schema_edit;

/** Zero selects the default, as does NULL for the whole. */
typedef struct bergy_evolve_options {
    uint64_t struct_size;
    uint32_t ignore_case;
    /** Make or add a required column without proof. Rows that have no value may not be readable. */
    uint32_t allow_incompatible;
    /** In a union: a required column stays required where `schema` has it optional. */
    uint32_t keep_required;
    /** In a union: keep the type of a column, and do not fail, where `schema` has another kind. */
    uint32_t keep_mismatched;
} bergy_evolve_options;

/**
 * Applies `edits` in order, making one new schema. Column properties and the name mapping follow. A
 * column that the current spec, the sort order or the identifier uses cannot be dropped.
 *
 * If an edit read the rows to prove that a column has no null, rows that another writer adds before
 * the commit are a conflict.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_update_schema(
    bergy_transaction *transaction, const bergy_schema_edit *edits, size_t edit_count,
    const bergy_evolve_options *options, bergy_error *err);

/**
 * Tries edits one at a time on a table's schema, and changes nothing. It finds what is wrong with
 * an edit in itself, such as an unknown column or a type that is no promotion. What a later edit
 * may mend, or only the rows can show, is left to bergy_transaction_update_schema().
 *
 * One thread at a time may use it.
 */
typedef struct bergy_schema_checker bergy_schema_checker;

/** It keeps `table` alive. `*out` is owned; see bergy_schema_checker_free(). */
BERGY_API BERGY_NODISCARD bergy_status bergy_schema_checker_new(const bergy_table *table,
                                                                bergy_schema_checker **out,
                                                                bergy_error *err);

/**
 * Tries `edit` after the earlier ones. Its text and its schema must outlive the checker. After a
 * failure, the checker refuses every edit.
 */
BERGY_API BERGY_NODISCARD bergy_status
bergy_schema_checker_edit(bergy_schema_checker *checker, const bergy_schema_edit *edit,
                          const bergy_evolve_options *options, bergy_error *err);

BERGY_API void bergy_schema_checker_free(bergy_schema_checker *checker);

/**
 * Gives a column any other `type`, written as in bergy_schema_edit, by writing the rows of every
 * branch again. `expression` may be NULL, to keep the values; otherwise it is from
 * bergy_expr_parse_value(), and gives them. A value that the type cannot hold exactly is
 * BERGY_INVALID, and is quoted. A promotion with no expression rewrites nothing.
 *
 * The column gets a new field id, and keeps its name, place and roles. Earlier snapshots keep the
 * old column. Any other commit to a branch meanwhile is a conflict.
 *
 * `options` may be NULL. Its key, properties and report are about main, and it may name no
 * other branch.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_rewrite_column(
    bergy_transaction *transaction, const char *column, const char *type,
    const bergy_expr *expression, const bergy_change_options *options, bergy_error *err);

typedef enum bergy_spec_action {
    BERGY_SPEC_ADD_FIELD = 1,
    BERGY_SPEC_DROP_FIELD = 2,
    BERGY_SPEC_RENAME_FIELD = 3
} bergy_spec_action;

/** Start from BERGY_INIT. */
typedef struct bergy_spec_edit {
    uint64_t struct_size;
    uint64_t action; /**< A bergy_spec_action. */
    /**
     * A term such as `day(ts)` or `bucket(16, id)`. To drop or rename, also a field's name. Adding
     * `cell(geometry, 4)` also adds the column that holds the cells.
     */
    const char *field;
    /** The new name. In adding, NULL selects the usual one, such as `ts_day`. */
    const char *name;
} bergy_spec_edit;

/**
 * Applies `edits` in order, making one new partition spec for the files written from now on. A
 * field that the table had before gets its id again. In format 1, a dropped field stays as `void`.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_update_spec(
    bergy_transaction *transaction, const bergy_spec_edit *edits, size_t edit_count,
    const bergy_evolve_options *options, bergy_error *err);

/**
 * Replaces the sort order. `sort_by` is as in bergy_table_definition, or NULL or empty for none.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_set_sort_order(
    bergy_transaction *transaction, const char *sort_by, bergy_error *err);

/**
 * Orders the rows of new files along a Hilbert curve through `column`, or NULL or empty for none.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_set_cluster_by(
    bergy_transaction *transaction, const char *column, bergy_error *err);

/** Moves the table to a later format version. There is no way back. */
BERGY_API BERGY_NODISCARD bergy_status bergy_transaction_upgrade(bergy_transaction *transaction,
                                                                 int32_t format_version,
                                                                 bergy_error *err);

BERGY_END_DECLS

#endif
