/* The operations that make, move and remove branches and tags, and that pick and revert. */
#include <inttypes.h>

#include "table/model/generator.h"

static void apply_ref(struct model *model, const struct effect *effect)
{
    const struct model_snapshot *target = effect->after.refs[effect->ref];
    model->refs[effect->ref] = target != NULL ? find_snapshot(model, target->id) : NULL;
}

static void record_move(struct draft *draft, enum model_ref ref, const struct model_snapshot *to)
{
    struct effect effect = { .apply = apply_ref, .after = draft->model, .ref = ref };
    draft->pins_ref |= to != NULL && draft->model.refs[ref] == to;
    if (draft->model.refs[ref] != to) {
        effect.after.refs[ref] = to;
        is_ref_moving |= !draft->is_rival;
        record(draft, effect);
    }
}

/* A recent one that a branch could be read at, or NULL. */
static const struct model_snapshot *draw_snapshot(const struct model *model)
{
    const struct model_snapshot *snapshot = model->newest;
    while (snapshot != NULL && snapshot->older != NULL && !one_in(3)) {
        snapshot = snapshot->older;
    }
    if (snapshot == NULL || !fits_schema(model, snapshot)) {
        return NULL;
    }
    note(" %" PRId64, snapshot->id);
    return snapshot;
}

static void set_ref(struct draft *draft)
{
    enum model_ref name = (enum model_ref)draw(REF_COUNT);
    const struct model_snapshot *target = draw_snapshot(&draft->model);
    bergy_ref ref = { sizeof ref, ref_names[name], .is_tag = name == TAG };
    if (target != NULL) {
        note(" as %s", ref.name);
        ref.snapshot_id = target->id;
        assert_ok(bergy_transaction_set_ref(draft->transaction, &ref, true, &test_error));
        record_move(draft, name, target);
    }
}

static void remove_ref(struct draft *draft)
{
    enum model_ref name = (enum model_ref)(DEV + draw(REF_COUNT - DEV));
    note(" %s", ref_names[name]);
    assert_fails(
        bergy_transaction_remove_ref(draft->transaction, ref_names[name], name == TAG, &test_error),
        draft->model.refs[name] != NULL ? BERGY_OK : BERGY_NOT_FOUND, NULL);
    record_move(draft, name, NULL);
}

static void roll_back(struct draft *draft)
{
    enum model_ref branch = draw_branch();
    const struct model_snapshot *target = draw_snapshot(&draft->model);
    if (target == NULL || draft->model.refs[branch] == NULL) {
        return;
    }
    note(" on %s", ref_names[branch]);
    bergy_status status =
        bergy_transaction_rollback(draft->transaction, ref_names[branch], target->id, &test_error);
    if (is_ancestor(target, draft->model.refs[branch])) {
        assert_ok(status);
        record_move(draft, branch, target);
    } else {
        assert_fails(status, BERGY_INVALID, "not an ancestor");
    }
}

static void fast_forward(struct draft *draft)
{
    enum model_ref branch = draw_branch();
    enum model_ref to = (enum model_ref)draw(REF_COUNT);
    const struct model_snapshot *target = draft->model.refs[to];
    if (target == NULL || to == branch || !fits_schema(&draft->model, target)) {
        return;
    }
    note(" %s to %s", ref_names[branch], ref_names[to]);
    bergy_status status = bergy_transaction_fast_forward(draft->transaction, ref_names[branch],
                                                         ref_names[to], &test_error);
    if (is_ancestor(draft->model.refs[branch], target)) {
        assert_ok(status);
        record_move(draft, branch, target);
    } else {
        assert_fails(status, BERGY_INVALID, "commits that");
    }
}

static int64_t original_id(const struct model_snapshot *snapshot)
{
    return snapshot->write->picked_id != 0 ? snapshot->write->picked_id : snapshot->id;
}

static bool has_pick_of(const struct model_snapshot *head, const struct model_snapshot *source)
{
    while (head != NULL && original_id(head) != original_id(source)) {
        head = head->parent;
    }
    return head != NULL;
}

/* The write that takes the rows of one snapshot to those of another. */
static struct model_write write_between(const struct model_snapshot *from,
                                        const struct model_snapshot *to, enum model_ref branch)
{
    return (struct model_write){ .branch = branch,
                                 .added = rows_without(rows_of(to), rows_of(from)),
                                 .removed = rows_without(rows_of(from), rows_of(to)),
                                 .replaces_rows = true,
                                 .copied_id = to != NULL ? to->id : 0 };
}

static bool shares_rows(struct model_rows rows, const struct model_snapshot *snapshot)
{
    return rows_without(rows, rows_of(snapshot)).count < rows.count;
}

static bool applies_to(const struct model_write *write, const struct model_snapshot *head)
{
    return rows_without(write->removed, rows_of(head)).count == 0 &&
           !shares_rows(write->added, head);
}

/* A plain append can always be picked, once. Of anything else, what is accepted must be right. */
static void cherry_pick(struct draft *draft)
{
    enum model_ref branch = draw_branch();
    const struct model_snapshot *head = head_of(&draft->model, branch);
    const struct model_snapshot *source = draw_snapshot(&draft->model);
    bergy_change_report report = BERGY_INIT(bergy_change_report);
    bergy_change_options options = { sizeof options, ref_names[branch], .report = &report };

    /* Across a gap the table cannot tell that a snapshot was picked before. */
    if (source == NULL || draft->model.has_gaps) {
        return;
    }
    struct model_write write = write_between(source->parent, source, branch);
    /* An append is picked without a look at the rows, and the model has no row twice. */
    if (source->write->copied_id == 0 && !has_pick_of(head, source) &&
        shares_rows(write.added, head)) {
        return;
    }
    note(" on %s", options.branch);
    bergy_status status =
        bergy_transaction_cherry_pick(draft->transaction, source->id, &options, &test_error);
    if (has_pick_of(head, source)) {
        assert_fails(status, BERGY_EXISTS, "already");
    } else if (source->parent == head) {
        assert_ok(status);
        record_move(draft, branch, source);
    } else if (status == BERGY_OK) {
        assert_true(applies_to(&write, head));
        write.picked_id = original_id(source);
        record_write(draft, write, &report);
    } else {
        assert_true(source->write->scope.kind != SELECT_NONE || source->write->replaces_rows);
        assert_true(status == BERGY_INVALID || status == BERGY_CONFLICT);
    }
}

/* It must succeed exactly if the rows that it is about are as the snapshot left them. */
static void revert(struct draft *draft)
{
    enum model_ref branch = draw_branch();
    const struct model_snapshot *head = head_of(&draft->model, branch);
    const struct model_snapshot *source = head;
    bergy_change_report report = BERGY_INIT(bergy_change_report);
    bergy_change_options options = { sizeof options, ref_names[branch], .report = &report };

    while (source != NULL && source->parent != NULL && !one_in(3)) {
        source = source->parent;
    }
    if (source == NULL || draft->model.has_gaps || !fits_schema(&draft->model, head)) {
        return;
    }
    note(" %" PRId64 " on %s", source->id, options.branch);
    struct model_write write = write_between(source, source->parent, branch);
    bergy_status status =
        bergy_transaction_revert(draft->transaction, source->id, &options, &test_error);
    if (applies_to(&write, head) && status != BERGY_EXISTS) {
        assert_ok(status);
        record_write(draft, write, &report);
    } else {
        assert_fails(status, status == BERGY_EXISTS ? status : BERGY_CONFLICT,
                     status == BERGY_EXISTS ? "reverted it already" : "has since");
    }
}

const struct operation ref_operations[] = {
    { "set ref", 3, set_ref },
    { "remove ref", 2, remove_ref },
    { "roll back", 2, roll_back },
    { "fast-forward", 3, fast_forward },
    { "cherry-pick", 5, cherry_pick },
    { "revert", 6, revert },
    { 0 },
};
