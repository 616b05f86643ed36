/* Within a stretch, a file's sequence number tells which snapshot added it. */
#include "scan/changes/stretch.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/options.h"
#include "scan/deletes/matches.h"
#include "scan/deletes/positions.h"

/* What an event takes before it holds many positions. */
#define EVENT_BYTES 256

/* What one snapshot did to one data file: it added the file, deleted rows from it, or both. */
struct event {
    int64_t sequence_number;
    size_t task;
    struct bg_roaring named; /* By its deletes. Earlier ones may have named some of them too. */
};

struct bg_stretch {
    struct bg_plan *plan; /* Of the last snapshot, with the tasks that the stretch touched. */
    int64_t first_number;
    struct bg_roaring *dead; /* For each task: the rows deleted before the next event. */
    struct bg_keyset event_keys, paths;
    struct bg_buf events;
    size_t next_event;
    bool is_short_of_memory;
    const struct bg_delete_group *group; /* That of `deletes`, which is being read. */
    const struct bg_data_file *deletes;
};

/* How far the stretch goes. A summary is only a hint here, of what is worth the work. */
struct extent {
    size_t snapshots, with_deletes, data_files;
};

static bergy_status measure(const struct bg_plan *scan, struct bg_history history,
                            const bergy_runtime *runtime, struct extent *out, bergy_error *err)
{
    uint64_t room = runtime->memory_budget_bytes / 4 / EVENT_BYTES;
    bergy_status rc = BERGY_OK;

    *out = (struct extent){ 0 };
    if (history.count < 2 || bg_summary_count(history.snapshots[0], "added-delete-files", 0) <= 0) {
        return BERGY_OK;
    }
    for (; out->snapshots < history.count; out->snapshots++) {
        const struct bg_snapshot *snapshot = history.snapshots[out->snapshots];
        struct bg_additions added;
        BG_TRY(bg_delta_find_additions(scan, snapshot, runtime, &added, err));
        int64_t files = bg_summary_count(snapshot, "total-data-files", -1);
        uint64_t events =
            added.data_files +
            (files >= 0 ? BG_MIN(added.delete_rows, (uint64_t)files) : added.delete_rows);
        if (!added.are_all || events > room) {
            break;
        }
        room -= events;
        out->with_deletes += added.delete_rows > 0;
        out->data_files += added.data_files;
    }
done:
    return rc;
}

static bool is_touched(const struct bg_stretch *self, const struct bg_task *task)
{
    bool found = task->file->data_sequence_number >= self->first_number;

    for (int scope = 0; scope < BG_SCOPE_COUNT; scope++) {
        found |= task->deletes[scope] != NULL &&
                 task->deletes[scope]->files[0]->data_sequence_number >= self->first_number;
    }
    return found;
}

/* `*is_plain` is false if a file is listed twice, or an older one has the stretch's numbers. */
static bergy_status plan_last(struct bg_stretch *self, const struct bg_plan *scan,
                              const struct bg_snapshot *last, size_t added_files,
                              const bergy_runtime *runtime, bool *is_plain, bergy_error *err)
{
    size_t count = 0;
    bergy_status rc;

    BG_TRY(bg_delta_plan_new(scan, &self->plan, err));
    struct bg_plan *plan = self->plan;
    plan->snapshot = last;
    BG_TRY(bg_plan_fill(plan, runtime, err));
    for (size_t i = 0; i < plan->task_count; i++) {
        struct bg_task task = plan->tasks[i];
        if (is_touched(self, &task)) {
            BG_TRY(bg_keyset_add(&self->paths, bg_str_c(task.file->path), NULL, err));
            added_files -= task.file->data_sequence_number >= self->first_number;
            plan->tasks[count++] = task;
        }
    }
    plan->task_count = count;
    *is_plain = added_files == 0 && self->paths.count == count;
    self->dead = BG_ARENA_ARRAY(&plan->arena, struct bg_roaring, count);
    BG_TRY(bg_allocated(self->dead, err));
done:
    return rc;
}

/* Where the rows go that a delete of this number names. NULL if memory is short. */
static struct bg_roaring *rows_for(struct bg_stretch *self, size_t task, int64_t sequence_number)
{
    int64_t key[] = { sequence_number, (int64_t)task };
    size_t index = 0;

    if (sequence_number < self->first_number) {
        return &self->dead[task];
    }
    self->is_short_of_memory |=
        bg_keyset_add(&self->event_keys, bg_str_of(key, sizeof key), &index, NULL) != BERGY_OK;
    if (!self->is_short_of_memory && index == BG_BUF_COUNT(&self->events, struct event)) {
        struct event event = { .sequence_number = sequence_number, .task = task };
        bg_buf_append(&self->events, &event, sizeof event);
        self->is_short_of_memory = self->events.failure != BERGY_OK;
    }
    return self->is_short_of_memory ? NULL
                                    : &BG_BUF_ITEMS(&self->events, struct event)[index].named;
}

static bergy_status note_match(void *context, size_t task, uint64_t position,
                               int64_t sequence_number, bergy_error *err)
{
    struct bg_roaring *rows = rows_for(context, task, sequence_number);
    return rows != NULL ? bg_roaring_add(rows, position, err) : bg_no_memory(err);
}

static struct bg_roaring *rows_at_path(void *context, struct bg_str path)
{
    struct bg_stretch *self = context;
    size_t index = bg_keyset_find(&self->paths, path);

    if (index == BG_KEY_ABSENT) {
        return NULL;
    }
    const struct bg_task *task = &self->plan->tasks[index];
    bool applies = (task->deletes[BG_SCOPE_FILE] == self->group ||
                    task->deletes[BG_SCOPE_PARTITION_POSITIONS] == self->group) &&
                   bg_delete_reaches(self->deletes, task->file->data_sequence_number);
    return applies ? rows_for(self, index, self->deletes->data_sequence_number) : NULL;
}

static bergy_status read_group(struct bg_stretch *self, const struct bg_delete_group *group,
                               const bergy_runtime *runtime, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    self->group = group;
    for (size_t i = 0; i < group->count; i++) {
        self->deletes = group->files[i];
        BG_TRY(bg_stay_alive(runtime, 0, err));
        BG_TRY(bg_read_positions(self->plan->io, self->deletes, rows_at_path, self, err));
    }
done:
    return rc;
}

/* Notes the files that were added, and the rows that were deleted by position. */
static bergy_status note_files(struct bg_stretch *self, const bergy_runtime *runtime,
                               bergy_error *err)
{
    struct bg_plan *plan = self->plan;
    bool *is_read = BG_ARENA_ARRAY(&plan->arena, bool, plan->delete_group_count);
    bergy_status rc;

    BG_TRY(bg_allocated(is_read, err));
    for (size_t i = 0; i < plan->task_count; i++) {
        BG_TRY(bg_allocated(rows_for(self, i, plan->tasks[i].file->data_sequence_number), err));
        for (int scope = BG_SCOPE_FILE; scope <= BG_SCOPE_PARTITION_POSITIONS; scope++) {
            const struct bg_delete_group *group = plan->tasks[i].deletes[scope];
            if (group != NULL && !is_read[group->number]) {
                is_read[group->number] = true;
                BG_TRY(read_group(self, group, runtime, err));
            }
        }
    }
    rc = self->is_short_of_memory ? bg_no_memory(err) : BERGY_OK;
done:
    return rc;
}

static int in_order(const void *left, const void *right)
{
    const struct event *a = left;
    const struct event *b = right;

    if (a->sequence_number != b->sequence_number) {
        return a->sequence_number < b->sequence_number ? -1 : 1;
    }
    return (a->task > b->task) - (a->task < b->task);
}

static bergy_status find_events(struct bg_stretch *self, const bergy_runtime *runtime,
                                bergy_error *err)
{
    struct bg_matching matching = { .plan = self->plan,
                                    .tasks = self->plan->tasks,
                                    .task_count = self->plan->task_count,
                                    .budget_bytes = (size_t)(runtime->memory_budget_bytes / 2),
                                    .runtime = runtime,
                                    .visit = note_match,
                                    .context = self };
    bergy_status rc;

    BG_TRY(note_files(self, runtime, err));
    BG_TRY(bg_match_key_deletes(&matching, err));
    bg_keyset_dispose(&self->event_keys);
    if (self->events.len > 0) {
        qsort(self->events.data, BG_BUF_COUNT(&self->events, struct event), sizeof(struct event),
              in_order);
    }
done:
    return rc;
}

bergy_status bg_stretch_open(const struct bg_plan *scan, struct bg_history history,
                             const bergy_runtime *runtime, struct bg_stretch **out, size_t *count,
                             bergy_error *err)
{
    struct bg_stretch *self = NULL;
    struct extent extent;
    bool is_plain = false;
    bergy_status rc;

    *out = NULL;
    BG_TRY(measure(scan, history, runtime, &extent, err));
    *count = BG_MAX(extent.snapshots, 1);
    if (extent.with_deletes < 2) {
        return BERGY_OK;
    }
    self = BG_NEW(struct bg_stretch);
    BG_TRY(bg_allocated(self, err));
    self->first_number = history.snapshots[0]->sequence_number;
    BG_TRY(plan_last(self, scan, history.snapshots[*count - 1], extent.data_files, runtime,
                     &is_plain, err));
    if (is_plain) {
        BG_TRY(find_events(self, runtime, err));
        *out = self;
        self = NULL;
    }
done:
    bg_stretch_free(self);
    return rc;
}

static bergy_status make_side(const struct bg_stretch *self, size_t room,
                              struct bg_delta_side *side, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_delta_plan_new(self->plan, &side->plan, err));
    side->plan->tasks = BG_ARENA_ARRAY(&side->plan->arena, struct bg_task, room);
    BG_TRY(bg_allocated(side->plan->tasks, err));
    side->rows = BG_ARENA_ARRAY(&side->plan->arena, struct bg_roaring, room);
    BG_TRY(bg_allocated(side->rows, err));
done:
    return rc;
}

static bergy_status play(struct bg_stretch *self, struct event *event, struct bg_delta *delta,
                         bergy_error *err)
{
    const struct bg_task *task = &self->plan->tasks[event->task];
    struct bg_roaring *dead = &self->dead[event->task];
    bool is_new = task->file->data_sequence_number == event->sequence_number;
    struct bg_delta_side *side = &delta->sides[is_new ? BG_AFTER : BG_BEFORE];
    size_t index = side->plan->task_count++;
    bergy_status rc;

    side->plan->tasks[index] = (struct bg_task){ .file = task->file, .residual = task->residual };
    if (!is_new) {
        bg_delta_restrict(side, index);
        BG_TRY(bg_roaring_difference(&event->named, dead, &side->rows[index], err));
    } else if (bg_roaring_next(&event->named, 0) != BG_ROARING_END) {
        side->plan->tasks[index].excluded = dead;
    }
    BG_TRY(bg_roaring_union(dead, &event->named, err));
    bg_roaring_dispose(&event->named);
done:
    return rc;
}

bergy_status bg_stretch_delta(struct bg_stretch *stretch, const struct bg_snapshot *snapshot,
                              struct bg_delta *delta, bergy_error *err)
{
    struct event *events = BG_BUF_ITEMS(&stretch->events, struct event);
    size_t end = stretch->next_event;
    bergy_status rc;

    while (end < BG_BUF_COUNT(&stretch->events, struct event) &&
           events[end].sequence_number <= snapshot->sequence_number) {
        end++;
    }
    for (int side = 0; side < BG_SIDE_COUNT; side++) {
        BG_TRY(make_side(stretch, end - stretch->next_event, &delta->sides[side], err));
    }
    while (stretch->next_event < end) {
        BG_TRY(play(stretch, &events[stretch->next_event++], delta, err));
    }
done:
    return rc;
}

void bg_stretch_free(struct bg_stretch *stretch)
{
    if (stretch == NULL) {
        return;
    }
    for (size_t i = 0; stretch->dead != NULL && i < stretch->plan->task_count; i++) {
        bg_roaring_dispose(&stretch->dead[i]);
    }
    for (size_t i = 0; i < BG_BUF_COUNT(&stretch->events, struct event); i++) {
        bg_roaring_dispose(&BG_BUF_ITEMS(&stretch->events, struct event)[i].named);
    }
    bg_buf_dispose(&stretch->events);
    bg_keyset_dispose(&stretch->event_keys);
    bg_keyset_dispose(&stretch->paths);
    bg_plan_release(stretch->plan);
    bg_free(stretch);
}
