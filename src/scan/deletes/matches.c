/*
 * The keys of delete files and of data files go into the same buckets, from the newest file to the
 * oldest. So the last delete of a key that comes before a row is the earliest that applies to it. A
 * bloom filter keeps out most of the rows that no delete names.
 */
#include "scan/deletes/matches.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/options.h"
#include "column/keys.h"
#include "scan/buckets.h"
#include "scan/read/columns.h"
#include "scan/read/file_reader.h"

#define BATCH_ROWS 8192
#define SHARES 4 /* The held records, the keys being compared, the filter, and room to grow. */
#define KEYS_PER_FILTER_WORD 4

/* The deletes of one group that have the same key columns. */
struct key_set {
    const struct key_set *next;
    uint64_t number;
    const int32_t *ids;
    size_t id_count;
    const struct bg_type *type;
};

struct group {
    const struct bg_delete_group *files;
    int64_t oldest_data;
    const struct key_set *sets; /* Those of which a file has been dealt. */
};

/* A file to read. */
struct turn {
    const struct bg_data_file *file;
    size_t index; /* Of a data file's task, or of a delete file's group. */
};

struct matcher {
    const struct bg_matching *asked;
    struct bg_arena arena;
    struct bg_keyset group_numbers;
    struct bg_buf groups; /* struct group, by those. */
    struct bg_buf turns;
    uint64_t set_count, key_count;
    const struct bg_type *row_type; /* The columns of all the sets, and the position. */
    struct bg_buckets *buckets;
    struct bg_buf filter;
    /* For the file that is being read. */
    struct turn turn;
    const struct key_set *set;
    struct bg_buf columns, hashes, key;
};

static const struct bg_delete_group *group_of(const struct matcher *self, size_t task, int scope)
{
    const struct bg_delete_group *group = self->asked->tasks[task].deletes[scope];
    return self->asked->only == NULL || group == self->asked->only ? group : NULL;
}

static struct bg_str number_key(const struct bg_delete_group *group)
{
    return bg_str_of(&group->number, sizeof group->number);
}

static bergy_status add_task(struct matcher *self, size_t task, bergy_error *err)
{
    struct turn turn = { self->asked->tasks[task].file, task };
    bool has_deletes = false;
    bergy_status rc = BERGY_OK;

    for (int scope = BG_SCOPE_PARTITION_KEYS; scope < BG_SCOPE_COUNT; scope++) {
        const struct bg_delete_group *files = group_of(self, task, scope);
        size_t index = 0;
        if (files == NULL) {
            continue;
        }
        BG_TRY(bg_keyset_add(&self->group_numbers, number_key(files), &index, err));
        if (index == BG_BUF_COUNT(&self->groups, struct group)) {
            bg_buf_append(&self->groups, &(struct group){ files, INT64_MAX, NULL },
                          sizeof(struct group));
            BG_TRY(bg_buf_status(&self->groups, err));
        }
        struct group *group = BG_BUF_ITEMS(&self->groups, struct group) + index;
        group->oldest_data = BG_MIN(group->oldest_data, turn.file->data_sequence_number);
        has_deletes = true;
    }
    bg_buf_append(&self->turns, &turn, has_deletes ? sizeof turn : 0);
done:
    return rc;
}

/* A delete does not apply to data of its own sequence number, so that comes first. */
static int newest_first(const void *left, const void *right)
{
    const struct bg_data_file *a = ((const struct turn *)left)->file;
    const struct bg_data_file *b = ((const struct turn *)right)->file;

    if (a->data_sequence_number != b->data_sequence_number) {
        return a->data_sequence_number > b->data_sequence_number ? -1 : 1;
    }
    return a->content != b->content ? (int)a->content - (int)b->content : strcmp(a->path, b->path);
}

static bergy_status list_turns(struct matcher *self, bergy_error *err)
{
    bergy_status rc;

    for (size_t i = 0; i < self->asked->task_count; i++) {
        BG_TRY(add_task(self, i, err));
    }
    for (size_t i = 0; i < BG_BUF_COUNT(&self->groups, struct group); i++) {
        const struct group *group = BG_BUF_ITEMS(&self->groups, struct group) + i;
        for (size_t k = bg_delete_group_reach(group->files, group->oldest_data); k > 0; k--) {
            struct turn turn = { group->files->files[k - 1], i };
            self->key_count += (uint64_t)BG_MAX(turn.file->metrics.record_count, 0);
            bg_buf_append(&self->turns, &turn, sizeof turn);
        }
    }
    BG_TRY(bg_buf_status(&self->turns, err));
    if (self->turns.len > 0) {
        qsort(self->turns.data, BG_BUF_COUNT(&self->turns, struct turn), sizeof(struct turn),
              newest_first);
    }
done:
    return rc;
}

static bergy_status size_filter(struct matcher *self, size_t max_bytes, bergy_error *err)
{
    size_t words = 1;

    while (words * KEYS_PER_FILTER_WORD < self->key_count &&
           words * 2 * sizeof(uint64_t) <= max_bytes) {
        words *= 2;
    }
    bg_buf_append_repeated(&self->filter, 0, words * sizeof(uint64_t));
    return bg_buf_status(&self->filter, err);
}

/* `out` borrows the set's columns from the batch, and is not to be disposed of. */
static bergy_status pick_columns(struct matcher *self, const struct key_set *set,
                                 const struct bg_column *batch, struct bg_column *out,
                                 bergy_error *err)
{
    self->columns.len = 0;
    for (size_t i = 0; i < set->id_count; i++) {
        const struct bg_column *column = bg_column_find(batch, set->ids[i]);
        if (column == NULL) {
            return bg_fail(err, BERGY_INVALID, "the rows lack the key field with id %d",
                           set->ids[i]);
        }
        bg_buf_append(&self->columns, column, sizeof *column);
    }
    *out = (struct bg_column){ .length = batch->length,
                               .children = BG_BUF_ITEMS(&self->columns, struct bg_column),
                               .child_count = set->id_count };
    return bg_buf_status(&self->columns, err);
}

static bergy_status deal_row(struct matcher *self, const struct key_set *set,
                             const struct bg_column *keys, size_t row,
                             struct bg_keyed_record record, bergy_error *err)
{
    self->key.len = 0;
    bg_buf_append_varint(&self->key, set->number);
    for (size_t i = 0; i < keys->child_count; i++) {
        bg_key_spell(&self->key, &keys->children[i], row);
    }
    bergy_status rc = bg_buf_status(&self->key, err);
    return rc == BERGY_OK ? bg_buckets_add(self->buckets, record, bg_buf_view(&self->key), err)
                          : rc;
}

/* `positions` is NULL for a batch of deletes. */
static bergy_status deal_keys(struct matcher *self, const struct key_set *set,
                              const struct bg_column *batch, const struct bg_column *positions,
                              bergy_error *err)
{
    struct bg_keyed_record record = { .number = (uint64_t)self->turn.file->data_sequence_number };
    struct bg_column keys = { 0 };
    bergy_status rc;

    BG_TRY(pick_columns(self, set, batch, &keys, err));
    BG_TRY(bg_keys_hash(&keys, &self->hashes, err));
    for (size_t row = 0; row < batch->length; row++) {
        uint64_t hash = bg_hash_combine(BG_BUF_ITEMS(&self->hashes, uint64_t)[row], set->number);
        uint64_t *word = bg_bloom_word(&self->filter, hash);
        if (positions == NULL) {
            *word |= bg_bloom_bits(hash);
        } else if ((bg_bloom_bits(hash) & ~*word) == 0) {
            record =
                (struct bg_keyed_record){ .number = BG_BUF_ITEMS(&positions->values, uint64_t)[row],
                                          .tag = self->turn.index & INT32_MAX,
                                          .is_probe = true };
        } else {
            continue;
        }
        BG_TRY(deal_row(self, set, &keys, row, record, err));
    }
done:
    return rc;
}

static bergy_status stay_alive(const struct matcher *self, bergy_error *err)
{
    return self->asked->runtime != NULL ? bg_stay_alive(self->asked->runtime, 0, err) : BERGY_OK;
}

static bergy_status deal_deletes(void *context, const struct bg_column *batch, bergy_error *err)
{
    struct matcher *self = context;
    bergy_status rc = stay_alive(self, err);
    return rc == BERGY_OK ? deal_keys(self, self->set, batch, NULL, err) : rc;
}

static bergy_status deal_rows(void *context, const struct bg_column *batch, bergy_error *err)
{
    struct matcher *self = context;
    const struct bg_column *positions = bg_column_find(batch, BG_ID_POS);
    bergy_status rc;

    BG_TRY(stay_alive(self, err));
    for (int scope = BG_SCOPE_PARTITION_KEYS; scope < BG_SCOPE_COUNT; scope++) {
        const struct bg_delete_group *files = group_of(self, self->turn.index, scope);
        const struct key_set *set = NULL;
        if (files != NULL) {
            size_t index = bg_keyset_find(&self->group_numbers, number_key(files));
            set = BG_BUF_ITEMS(&self->groups, struct group)[index].sets;
        }
        for (; set != NULL; set = set->next) {
            BG_TRY(deal_keys(self, set, batch, positions, err));
        }
    }
done:
    return rc;
}

/* Sets `set` for the delete file whose turn it is. */
static bergy_status find_set(struct matcher *self, bergy_error *err)
{
    const struct bg_plan *plan = self->asked->plan;
    struct group *group = BG_BUF_ITEMS(&self->groups, struct group) + self->turn.index;
    const int32_t *ids = self->turn.file->equality_ids;
    size_t count = self->turn.file->equality_id_count;
    bergy_status rc;

    for (self->set = group->sets; self->set != NULL; self->set = self->set->next) {
        if (self->set->id_count == count && memcmp(self->set->ids, ids, count * sizeof *ids) == 0) {
            return BERGY_OK;
        }
    }
    struct key_set *set = BG_ARENA_NEW(&self->arena, struct key_set);
    BG_TRY(bg_allocated(set, err));
    *set = (struct key_set){ group->sets, self->set_count++, ids, count, &bg_no_columns };
    self->set = group->sets = set;
    BG_TRY(bg_struct_with_keys(plan->metadata, plan->schema, ids, count, &self->arena, &set->type,
                               err));
    self->row_type = bg_struct_union(self->row_type, set->type, &self->arena);
    BG_TRY(bg_allocated(self->row_type, err));
done:
    return rc;
}

static bergy_status read_deletes(struct matcher *self, bergy_error *err)
{
    const struct bg_plan *plan = self->asked->plan;
    struct bg_read_request request = { .batch_rows = BATCH_ROWS };
    bergy_status rc;

    BG_TRY(find_set(self, err));
    request.projection = request.filter_fields = self->set->type;
    BG_TRY(bg_file_visit(plan->io, plan->metadata, self->turn.file, &request, deal_deletes, self,
                         err));
done:
    return rc;
}

static bergy_status read_rows(struct matcher *self, bergy_error *err)
{
    const struct bg_plan *plan = self->asked->plan;
    const struct bg_task *task = &self->asked->tasks[self->turn.index];
    struct bg_arena arena = { 0 };
    struct bg_read_request request;
    struct bg_file_reader reader = { 0 };
    bergy_status rc;

    BG_TRY(bg_task_request(plan, task, &arena, &request, err));
    request.projection = self->row_type;
    request.batch_rows = BATCH_ROWS;
    BG_TRY(bg_file_reader_open(&reader, plan->io, plan->metadata, task->file, &request, err));
    bg_file_reader_narrow(&reader, task->first_part, task->end_part);
    BG_TRY(bg_file_reader_visit(&reader, self->asked->checks_rows, deal_rows, self, err));
done:
    bg_file_reader_close(&reader);
    bg_arena_dispose(&arena);
    return rc;
}

static bergy_status meet(void *context, struct bg_keyed_record record, int64_t *earliest,
                         bergy_error *err)
{
    const struct bg_matching *asked = ((const struct matcher *)context)->asked;

    if (record.is_probe) {
        return asked->visit(asked->context, record.tag, record.number, *earliest, err);
    }
    *earliest = (int64_t)record.number;
    return BERGY_OK;
}

bergy_status bg_match_key_deletes(const struct bg_matching *matching, bergy_error *err)
{
    struct matcher self = { .asked = matching };
    struct bg_bucket_passes passes = { .first = meet,
                                       .context = &self,
                                       .runtime = matching->runtime };
    bergy_status rc;

    self.row_type =
        bg_struct_with_metadata(&bg_no_columns, &(int32_t){ BG_ID_POS }, 1, &self.arena);
    BG_TRY(bg_allocated(self.row_type, err));
    BG_TRY(list_turns(&self, err));
    BG_TRY(size_filter(&self, matching->budget_bytes / SHARES, err));
    BG_TRY(bg_buckets_new(matching->budget_bytes / SHARES, &self.buckets, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&self.turns, struct turn); i++) {
        self.turn = BG_BUF_ITEMS(&self.turns, struct turn)[i];
        BG_TRY(self.turn.file->content == BG_CONTENT_DATA ? read_rows(&self, err)
                                                          : read_deletes(&self, err));
    }
    BG_TRY(bg_buckets_visit(self.buckets, &passes, err));
done:
    bg_buckets_free(self.buckets);
    bg_keyset_dispose(&self.group_numbers);
    bg_buf_dispose(&self.groups);
    bg_buf_dispose(&self.turns);
    bg_buf_dispose(&self.filter);
    bg_buf_dispose(&self.columns);
    bg_buf_dispose(&self.hashes);
    bg_buf_dispose(&self.key);
    bg_arena_dispose(&self.arena);
    return rc;
}
