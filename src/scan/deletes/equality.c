/* Sets of deleted keys. */
#include "scan/deletes/equality.h"

#include "column/keys.h"
#include "scan/read/columns.h"
#include "scan/read/file_reader.h"

#define BATCH_ROWS 8192

struct bg_key_delete_set {
    struct bg_key_deletes *owner;
    struct bg_key_delete_set *next;
    const struct bg_type *type;
    struct bg_keys keys;
    struct bg_buf sequence_numbers; /* int64_t, by key. */
    int64_t newest, oldest;
};

static bergy_status find_set(struct bg_key_deletes *deletes, const struct bg_plan *plan,
                             const struct bg_data_file *file, struct bg_key_delete_set **out,
                             bergy_error *err)
{
    size_t count = file->equality_id_count;
    for (*out = deletes->sets; *out != NULL; *out = (*out)->next) {
        if ((*out)->keys.field_count == count &&
            memcmp((*out)->keys.field_ids, file->equality_ids, count * sizeof(int32_t)) == 0) {
            return BERGY_OK;
        }
    }
    struct bg_key_delete_set *set = BG_ARENA_NEW(&deletes->arena, struct bg_key_delete_set);
    if (set == NULL) {
        return bg_no_memory(err);
    }
    *set = (struct bg_key_delete_set){
        .owner = deletes,
        .next = deletes->sets,
        .type = bg_type_nested(&deletes->arena, BERGY_KIND_STRUCT, NULL, 0),
        .keys = { .field_ids = file->equality_ids, .field_count = count },
        .newest = file->data_sequence_number,
    };
    *out = deletes->sets = set;
    return bg_struct_with_keys(plan->metadata, plan->schema, file->equality_ids, count,
                               &deletes->arena, &set->type, err);
}

static int64_t bytes_of(const struct bg_key_delete_set *set)
{
    return (int64_t)(bg_keys_memory_bytes(&set->keys) + set->sequence_numbers.len);
}

static bergy_status add_keys(void *context, const struct bg_column *batch, bergy_error *err)
{
    struct bg_key_delete_set *set = context;
    struct bg_key_deletes *deletes = set->owner;
    int64_t before = bytes_of(set);
    bergy_status rc;

    BG_TRY(bg_keys_add(&set->keys, batch, NULL, err));
    for (size_t i = BG_BUF_COUNT(&set->sequence_numbers, int64_t); i < bg_keys_count(&set->keys);
         i++) {
        bg_buf_append(&set->sequence_numbers, &set->oldest, sizeof set->oldest);
    }
    BG_TRY(bg_buf_status(&set->sequence_numbers, err));
    int64_t grown = bytes_of(set) - before;
    deletes->bytes += grown;
    deletes->is_overfull = atomic_fetch_sub(deletes->room, grown) < grown;
    rc = deletes->is_overfull ? bg_fail(err, BERGY_CANCELLED, "the keys pass the memory budget")
                              : BERGY_OK;
done:
    return rc;
}

bergy_status bg_key_deletes_add(struct bg_key_deletes *deletes, const struct bg_plan *plan,
                                const struct bg_data_file *file, bergy_error *err)
{
    struct bg_key_delete_set *set = NULL;
    struct bg_read_request request = { .batch_rows = BATCH_ROWS };
    bergy_status rc;

    BG_TRY(find_set(deletes, plan, file, &set, err));
    set->oldest = file->data_sequence_number;
    request.projection = request.filter_fields = set->type;
    BG_TRY(bg_file_visit(plan->io, plan->metadata, file, &request, add_keys, set, err));
done:
    return deletes->is_overfull ? BERGY_OK : rc;
}

static bergy_status mask_set(const struct bg_key_delete_set *set, int64_t data_sequence_number,
                             const struct bg_column *batch, struct bg_buf *scratch, uint8_t *keep,
                             bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_buf_resize(scratch, batch->length * sizeof(uint32_t), err));
    if (set->oldest > data_sequence_number) {
        BG_TRY(bg_keys_match(&set->keys, batch, scratch->data, err));
        bg_bits_and_not(keep, scratch->data, batch->length);
        return BERGY_OK;
    }
    uint32_t *numbers = BG_BUF_ITEMS(scratch, uint32_t);
    BG_TRY(bg_keys_find(&set->keys, batch, numbers, err));
    for (size_t row = 0; row < batch->length; row++) {
        if (numbers[row] != BG_NO_KEY &&
            BG_BUF_ITEMS(&set->sequence_numbers, int64_t)[numbers[row]] > data_sequence_number) {
            bg_bit_put(keep, row, false);
        }
    }
done:
    return rc;
}

bergy_status bg_key_deletes_mask(const struct bg_key_deletes *deletes, int64_t data_sequence_number,
                                 const struct bg_column *batch, uint8_t *keep, bergy_error *err)
{
    struct bg_buf scratch = { 0 };
    bergy_status rc = BERGY_OK;
    for (const struct bg_key_delete_set *set = deletes->sets; set != NULL && rc == BERGY_OK;
         set = set->next) {
        if (set->newest > data_sequence_number) {
            rc = mask_set(set, data_sequence_number, batch, &scratch, keep, err);
        }
    }
    bg_buf_dispose(&scratch);
    return rc;
}

void bg_key_deletes_dispose(struct bg_key_deletes *deletes)
{
    for (struct bg_key_delete_set *set = deletes->sets; set != NULL; set = set->next) {
        bg_keys_dispose(&set->keys);
        bg_buf_dispose(&set->sequence_numbers);
    }
    bg_arena_dispose(&deletes->arena);
    deletes->sets = NULL;
    atomic_fetch_add(deletes->room, deletes->bytes);
    deletes->bytes = 0;
}
