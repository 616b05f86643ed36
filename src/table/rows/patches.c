/* Storing patches by the block of rows that they belong to, and laying them over a batch. */
#include "table/rows/patches.h"

#include "base/pool.h"
#include "column/build.h"
#include "column/convert.h"
#include "column/replace.h"
#include "column/select.h"
#include "scan/read/columns.h"

#define MAX_BLOCK_SHIFT 16
#define NO_PATCH UINT32_MAX

/* The children of a stored patch. */
enum {
    VALUES,
    KEPT,
    POSITION
};

struct block {
    uint64_t file, number;
};

bergy_status bg_patches_init(struct bg_patches *patches, const bergy_schema *schema,
                             const struct bg_type *type, const bergy_runtime *runtime,
                             struct bg_arena *arena, bergy_error *err)
{
    const struct bg_type *parts[] = {
        [VALUES] = type,
        [KEPT] = bg_type_fixed(arena, (int32_t)bg_field_set_bytes(schema)),
        [POSITION] = bg_type_of(BERGY_KIND_LONG),
    };
    *patches = (struct bg_patches){
        .schema = schema,
        .runtime = runtime,
        .set_type = parts[KEPT],
        .store = { bg_type_tuple(parts, BG_COUNT(parts), arena), runtime->threads,
                   runtime->memory_budget_bytes / 128 },
        .grouper = { .threads = runtime->threads },
        .ever_kept = BG_ARENA_ARRAY(arena, uint8_t, bg_field_set_bytes(schema)),
        .loaded_block = BG_KEY_ABSENT,
    };
    return bg_allocated(patches->store.type != NULL ? patches->ever_kept : NULL, err);
}

/* A block is read back whole, so wide rows get small blocks. */
static unsigned choose_block_shift(const struct bg_column *first, uint64_t budget_bytes)
{
    uint64_t row_bytes = bg_column_bytes(first) / BG_MAX(first->length, 1) + 1;
    unsigned shift = MAX_BLOCK_SHIFT;
    while (shift > 0 && row_bytes << shift > budget_bytes / 32) {
        shift--;
    }
    return shift;
}

static struct block block_at(const struct bg_patches *patches, struct bg_places places, size_t row)
{
    return (struct block){ places.files[row], places.positions[row] >> patches->block_shift };
}

/* Tells the grouper the partition of each row. */
static bergy_status number_blocks(struct bg_patches *patches, const struct bg_column *found,
                                  bergy_error *err)
{
    struct bg_places places = bg_found_places(found);
    struct block last = { .file = UINT64_MAX };
    size_t partition = 0;
    bergy_status rc;

    BG_TRY(bg_buf_resize(&patches->grouper.numbers, found->length * sizeof(uint32_t), err));
    for (size_t row = 0; row < found->length; row++) {
        struct block block = block_at(patches, places, row);
        if (block.file != last.file || block.number != last.number) {
            BG_TRY(
                bg_keyset_add(&patches->blocks, bg_str_of(&block, sizeof block), &partition, err));
            last = block;
        }
        BG_BUF_ITEMS(&patches->grouper.numbers, uint32_t)[row] = (uint32_t)partition;
    }
done:
    return rc;
}

bergy_status bg_patches_add(struct bg_patches *patches, const struct bg_column *found,
                            const struct bg_column *values, const struct bg_column *kept,
                            bergy_error *err)
{
    uint64_t budget_bytes = patches->runtime->memory_budget_bytes;
    size_t set_bytes = bg_field_set_bytes(patches->schema);
    struct bg_column batch = { 0 };
    struct bg_groups groups;
    bergy_status rc;

    BG_TRY(bg_column_init(&batch, patches->store.type, err));
    BG_TRY(bg_column_borrow_child(&batch, VALUES, values, err));
    BG_TRY(bg_column_borrow_child(&batch, KEPT, kept, err));
    BG_TRY(bg_column_borrow_child(&batch, POSITION, bg_column_find(found, BG_ID_POS), err));
    batch.length = found->length;
    for (size_t row = 0; row < batch.length; row++) {
        for (size_t i = 0; i < set_bytes; i++) {
            patches->ever_kept[i] |= bg_field_set_at(kept, row)[i];
        }
    }
    if (patches->blocks.count == 0) {
        patches->block_shift = choose_block_shift(&batch, budget_bytes);
    }
    BG_TRY(number_blocks(patches, found, err));
    BG_TRY(bg_group_rows(&patches->grouper, &batch, patches->blocks.count, &groups, err));
    BG_TRY(bg_store_add(&patches->store, groups.batch, groups.spans, groups.span_count, err));
    rc = bg_store_shrink(&patches->store, budget_bytes / 16, err);
done:
    bg_column_dispose(&batch);
    return rc;
}

bergy_status bg_patches_end(struct bg_patches *patches, bergy_error *err)
{
    bg_grouper_dispose(&patches->grouper);
    return bg_patches_have_spilled(patches) ? bg_store_shrink(&patches->store, 0, err) : BERGY_OK;
}

static bool is_ever_kept(const struct bg_patches *patches, const bergy_field *field)
{
    bool is_kept = bg_bit_get(patches->ever_kept, bg_field_bit(patches->schema, field->id));
    for (size_t i = 0; field->type->kind == BERGY_KIND_STRUCT && i < field->type->field_count;
         i++) {
        is_kept |= is_ever_kept(patches, &field->type->fields[i]);
    }
    return is_kept;
}

const struct bg_type *bg_patches_read_type(const struct bg_patches *patches,
                                           const struct bg_type *written, bool are_all_patched,
                                           struct bg_arena *arena)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, written->field_count + 1);
    size_t count = 0;

    if (fields == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < written->field_count; i++) {
        const bergy_field *field = &written->fields[i];
        if (!are_all_patched || field->id > BG_MAX_FIELD_ID || is_ever_kept(patches, field)) {
            fields[count++] = *field;
        }
    }
    fields[count++] = bg_metadata_column(BG_ID_POS);
    return bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count);
}

static bergy_status index_block(void *context, const struct bg_column *block, bergy_error *err)
{
    struct bg_patches *patches = context;
    const uint64_t *positions = BG_BUF_ITEMS(&block->children[POSITION].values, uint64_t);
    size_t size = (size_t)1 << patches->block_shift;
    bergy_status rc;

    BG_TRY(bg_buf_resize(&patches->rows_by_position, size * sizeof(uint32_t), err));
    uint32_t *rows = memset(patches->rows_by_position.data, 0xFF, patches->rows_by_position.len);
    for (size_t row = 0; row < block->length; row++) {
        rows[positions[row] & (size - 1)] = (uint32_t)row;
    }
done:
    return rc;
}

/* Sets `*has_patches` to whether the block has any, and if so loads it. */
static bergy_status load_block(struct bg_patches *patches, struct block block, bool *has_patches,
                               bergy_error *err)
{
    size_t partition = bg_keyset_find(&patches->blocks, bg_str_of(&block, sizeof block));
    *has_patches = partition != BG_KEY_ABSENT;
    if (!*has_patches || partition == patches->loaded_block) {
        return BERGY_OK;
    }
    patches->loaded_block = partition;
    return bg_store_read(&patches->store, partition, SIZE_MAX, &patches->loaded,
                         (struct bg_sink){ index_block, patches }, err);
}

/* The patches of one batch, and the rows that they are for. */
struct overlay {
    const struct bg_patches *patches;
    struct bg_column chosen;
    struct bg_buf swaps; /* struct bg_swap: from rows of `chosen` to those of the batch. */
    struct bg_column *batch;
};

/* Chooses the patches of the rows from `*row` on that lie in one block, and moves past them. */
static bergy_status choose_in_block(struct bg_patches *patches, size_t file,
                                    const struct bg_column *positions, size_t *row,
                                    struct overlay *overlay, bergy_error *err)
{
    const uint64_t *at = BG_BUF_ITEMS(&positions->values, uint64_t);
    struct block block = { file, at[*row] >> patches->block_shift };
    uint64_t first = block.number << patches->block_shift;
    struct bg_buf taken = { 0 };
    bool has_patches = false;
    bergy_status rc;

    BG_TRY(load_block(patches, block, &has_patches, err));
    const uint32_t *rows = BG_BUF_ITEMS(&patches->rows_by_position, uint32_t);
    for (; *row < positions->length && at[*row] >> patches->block_shift == block.number; ++*row) {
        if (has_patches && rows[at[*row] - first] != NO_PATCH) {
            struct bg_swap swap = { (uint32_t)*row,
                                    (uint32_t)BG_BUF_COUNT(&overlay->swaps, struct bg_swap) };
            bg_buf_append(&overlay->swaps, &swap, sizeof swap);
            bg_buf_append(&taken, &rows[at[*row] - first], sizeof *rows);
        }
    }
    BG_TRY(bg_buf_status(&overlay->swaps, err));
    BG_TRY(bg_buf_status(&taken, err));
    if (taken.len > 0) {
        rc = bg_column_take(&overlay->chosen, &patches->loaded, BG_BUF_ITEMS(&taken, uint32_t),
                            BG_BUF_COUNT(&taken, uint32_t), err);
    }
done:
    bg_buf_dispose(&taken);
    return rc;
}

static bergy_status overlay_field(const struct overlay *overlay, const bergy_field *field,
                                  struct bg_column *column, const struct bg_column *values,
                                  const struct bg_buf *offered, bergy_error *err)
{
    size_t bit = bg_field_bit(overlay->patches->schema, field->id);
    struct bg_buf taken = { 0 };
    bergy_status rc;

    for (size_t i = 0; i < BG_BUF_COUNT(offered, struct bg_swap); i++) {
        struct bg_swap swap = BG_BUF_ITEMS(offered, struct bg_swap)[i];
        if (!bg_bit_get(bg_field_set_at(&overlay->chosen.children[KEPT], swap.from), bit)) {
            bg_buf_append(&taken, &swap, sizeof swap);
        }
    }
    BG_TRY(bg_buf_status(&taken, err));
    const struct bg_swap *swaps = BG_BUF_ITEMS(&taken, struct bg_swap);
    size_t count = BG_BUF_COUNT(&taken, struct bg_swap);
    if (count > 0 && field->type->kind == BERGY_KIND_STRUCT) {
        for (size_t i = 0; i < column->child_count; i++) {
            BG_TRY(overlay_field(overlay, &field->type->fields[i], &column->children[i],
                                 &values->children[i], &taken, err));
        }
        rc = bg_column_replace_nulls(column, values, swaps, count, err);
    } else if (count > 0) {
        rc = bg_column_replace(column, values, swaps, count, err);
    }
done:
    bg_buf_dispose(&taken);
    return rc;
}

static bergy_status overlay_column(void *context, size_t index, size_t worker, bergy_error *err)
{
    struct overlay *overlay = context;
    struct bg_column *all_values = &overlay->chosen.children[VALUES];
    const bergy_field *field = &all_values->type->fields[index];
    struct bg_column *column = (struct bg_column *)bg_column_find(overlay->batch, field->id);

    (void)worker;
    /* A column that was not read has a new value in every row. */
    if (column->length == 0) {
        return bg_column_append_rows(column, &all_values->children[index], 0, all_values->length,
                                     err);
    }
    return overlay_field(overlay, field, column, &all_values->children[index], &overlay->swaps,
                         err);
}

/* An updated row keeps its id, and inherits this commit's sequence number as a new row does. */
static bergy_status clear_sequence_numbers(const struct overlay *overlay, bergy_error *err)
{
    struct bg_column *numbers =
        (struct bg_column *)bg_column_find(overlay->batch, BG_ID_LAST_UPDATED_SEQUENCE_NUMBER);
    const struct bg_column nulls = { .length = overlay->chosen.length,
                                     .null_count = overlay->chosen.length };
    return numbers == NULL ? BERGY_OK
                           : bg_column_replace_nulls(numbers, &nulls,
                                                     BG_BUF_ITEMS(&overlay->swaps, struct bg_swap),
                                                     overlay->chosen.length, err);
}

static bergy_status lay_over(struct overlay *overlay, bergy_error *err)
{
    const struct bg_patches *patches = overlay->patches;
    size_t threads = bg_threads_for_rows(patches->runtime->threads, overlay->batch->length);
    size_t bad_row = BG_NO_ROW;
    bergy_status rc;

    BG_TRY(bg_parallel_for(overlay->chosen.children[VALUES].child_count, threads, overlay_column,
                           overlay, err));
    BG_TRY(clear_sequence_numbers(overlay, err));
    /* A struct that was null may have been given only some of its fields. */
    rc = bg_check_required(patches->schema, overlay->batch, NULL, &bad_row, err);
done:
    return rc;
}

/* Moves the columns that were read to their places among those that are written. */
static bergy_status spread_columns(struct bg_column *read, const struct bg_type *written,
                                   struct bg_column *out, bergy_error *err)
{
    bergy_status rc = bg_column_init(out, written, err);
    for (size_t i = 0, from = 0; rc == BERGY_OK && i < written->field_count; i++) {
        if (read->type->fields[from].id == written->fields[i].id) {
            bg_column_dispose(&out->children[i]);
            out->children[i] = bg_column_move(&read->children[from++]);
        }
    }
    out->length = rc == BERGY_OK ? read->length : 0;
    return rc;
}

bergy_status bg_patches_apply(struct bg_patches *patches, size_t file,
                              const struct bg_type *written, struct bg_column *batch,
                              bergy_error *err)
{
    struct bg_column read = bg_column_move(batch);
    struct overlay overlay = { patches, .batch = batch };
    bergy_status rc;

    BG_TRY(bg_column_init(&overlay.chosen, patches->store.type, err));
    for (size_t row = 0; row < read.length;) {
        BG_TRY(choose_in_block(patches, file, &read.children[read.child_count - 1], &row, &overlay,
                               err));
    }
    BG_TRY(spread_columns(&read, written, batch, err));
    rc = overlay.chosen.length > 0 ? lay_over(&overlay, err) : BERGY_OK;
done:
    bg_column_dispose(&read);
    bg_column_dispose(&overlay.chosen);
    bg_buf_dispose(&overlay.swaps);
    return rc;
}

/* The first row in which the child is null, though its struct is not and it is not kept. */
static size_t find_gap(const struct bg_column *parent, size_t index, const struct bg_column *kept,
                       size_t bit)
{
    const struct bg_column *child = &parent->children[index];
    for (size_t row = 0; child->null_count > parent->null_count && row < child->length; row++) {
        if (bg_column_is_null(child, row) && !bg_column_is_null(parent, row) &&
            (kept == NULL || !bg_bit_get(bg_field_set_at(kept, row), bit))) {
            return row;
        }
    }
    return BG_NO_ROW;
}

static bergy_status refuse_null(const bergy_schema *schema, int32_t field_id, bergy_error *err)
{
    struct bg_buf name = { 0 };
    bg_schema_format_name(&name, schema, field_id);
    bg_error_set(err, BERGY_INVALID, "column '%.*s': the value is null, but the column is required",
                 BG_STR_ARG(bg_buf_view(&name)));
    bg_buf_dispose(&name);
    return BERGY_INVALID;
}

bergy_status bg_check_required(const bergy_schema *schema, const struct bg_column *batch,
                               const struct bg_column *kept, size_t *bad_row, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < batch->child_count && rc == BERGY_OK; i++) {
        const bergy_field *field = bergy_schema_find_id(schema, batch->type->fields[i].id);
        if (field != NULL && field->required) {
            *bad_row = find_gap(batch, i, kept, bg_field_bit(schema, field->id));
            rc = *bad_row != BG_NO_ROW ? refuse_null(schema, field->id, err) : BERGY_OK;
        }
        if (rc == BERGY_OK && field != NULL && field->type->kind == BERGY_KIND_STRUCT) {
            rc = bg_check_required(schema, &batch->children[i], kept, bad_row, err);
        }
    }
    return rc;
}

void bg_patches_dispose(struct bg_patches *patches)
{
    bg_store_dispose(&patches->store);
    bg_grouper_dispose(&patches->grouper);
    bg_keyset_dispose(&patches->blocks);
    bg_column_dispose(&patches->loaded);
    bg_buf_dispose(&patches->rows_by_position);
}
