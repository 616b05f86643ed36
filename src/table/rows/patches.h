/*
 * The new values of updated rows. They are set aside, spilling past the budget, until their files
 * are read, and are then laid over the old rows. So an update reads a column only once, and keeps
 * the order of the rows.
 *
 * Each patch has a set of the fields that it leaves as they are. That is a bitmap with a bit for
 * each entry of the table's schema, and a struct's bit stands for all that it holds.
 */
#ifndef BG_TABLE_ROWS_PATCHES_H
#define BG_TABLE_ROWS_PATCHES_H

#include "base/keyset.h"
#include "schema/schema.h"
#include "write/grouper.h"

/* The children of a batch of rows that were found in the table. */
enum {
    BG_FOUND_COLUMNS, /* With BG_ID_POS among them. */
    BG_FOUND_FILE
};

struct bg_places {
    const uint64_t *files, *positions;
};

static inline struct bg_places bg_found_places(const struct bg_column *found)
{
    return (struct bg_places){ BG_BUF_ITEMS(&found->children[BG_FOUND_FILE].values, uint64_t),
                               BG_BUF_ITEMS(&bg_column_find(found, BG_ID_POS)->values, uint64_t) };
}

/* A field's bit in a set of fields. */
static inline size_t bg_field_bit(const bergy_schema *schema, int32_t field_id)
{
    return (size_t)(bg_schema_entry(schema, field_id) - schema->entries);
}

/* The bytes of such a set. */
static inline size_t bg_field_set_bytes(const bergy_schema *schema)
{
    return schema->entry_count / 8 + 1;
}

/* A row of a column of such sets. */
static inline uint8_t *bg_field_set_at(const struct bg_column *sets, size_t row)
{
    return sets->values.data + row * (size_t)sets->type->width;
}

/* Start zeroed. */
struct bg_patches {
    const bergy_schema *schema;
    const bergy_runtime *runtime;
    const struct bg_type *set_type; /* Of a column of sets of fields. */
    struct bg_store store;
    struct bg_grouper grouper;
    uint8_t *ever_kept; /* The union of the patches' sets. */

    /* The store has a partition for each block of 2^`block_shift` positions of a file. */
    unsigned block_shift;
    struct bg_keyset blocks;
    /* The block that was read last, and for each of its positions a row of it, or none. */
    size_t loaded_block;
    struct bg_column loaded;
    struct bg_buf rows_by_position;
};

/* `type` has some of the table's top-level columns. The rest is borrowed too. */
BG_NODISCARD bergy_status bg_patches_init(struct bg_patches *patches, const bergy_schema *schema,
                                          const struct bg_type *type, const bergy_runtime *runtime,
                                          struct bg_arena *arena, bergy_error *err);

/* Adds a patch for each row of `found`. */
BG_NODISCARD bergy_status bg_patches_add(struct bg_patches *patches, const struct bg_column *found,
                                         const struct bg_column *values,
                                         const struct bg_column *kept, bergy_error *err);

static inline bool bg_patches_have_spilled(const struct bg_patches *patches)
{
    return patches->store.spill.size > 0;
}

/* Call it after the last patch. If some have spilled the rest follow, to make room for a writer. */
BG_NODISCARD bergy_status bg_patches_end(struct bg_patches *patches, bergy_error *err);

/*
 * What to read of the old rows, to write them as `written`. If `are_all_patched`, the columns that
 * no patch keeps are left out. NULL when memory is short.
 */
const struct bg_type *bg_patches_read_type(const struct bg_patches *patches,
                                           const struct bg_type *written, bool are_all_patched,
                                           struct bg_arena *arena);

/* Replaces a batch of that type, from one file, by its patched rows in the type `written`. */
BG_NODISCARD bergy_status bg_patches_apply(struct bg_patches *patches, size_t file,
                                           const struct bg_type *written, struct bg_column *batch,
                                           bergy_error *err);

/*
 * Fails if `batch`, which has some of the table's columns, has a null in a required field, and puts
 * the row in `*bad_row`. Fields in the row's set in `kept`, which may be NULL, do not count.
 */
BG_NODISCARD bergy_status bg_check_required(const bergy_schema *schema,
                                            const struct bg_column *batch,
                                            const struct bg_column *kept, size_t *bad_row,
                                            bergy_error *err);

void bg_patches_dispose(struct bg_patches *patches);

#endif
