/* A new partition spec, sort order or format (table spec, "Partition Evolution" and "Sorting"). */
#include "base/arguments.h"
#include "schema/term.h"
#include "table/evolve/cells.h"
#include "table/evolve/evolve.h"
#include "write/spatial.h"

struct slot {
    struct bg_partition_field field;
    bool is_added, is_dropped;
};

struct spec_draft {
    const struct bg_metadata *metadata;
    bool ignore_case;
    int32_t last_id;
    struct bg_arena arena;
    struct slot *slots; /* With room for one more for each edit. */
    size_t count;
};

/* Leaves room for `more` fields. Dispose of the draft's arena also after a failure. */
static bergy_status start_spec(struct spec_draft *draft, const struct bg_metadata *metadata,
                               size_t more, bergy_error *err)
{
    *draft = (struct spec_draft){
        .metadata = metadata,
        .last_id = BG_MAX(metadata->last_partition_id, BG_FIRST_PARTITION_FIELD_ID - 1),
        .count = metadata->spec->field_count,
    };
    draft->slots = BG_ARENA_ARRAY(&draft->arena, struct slot, draft->count + more);
    for (size_t i = 0; draft->slots != NULL && i < draft->count; i++) {
        draft->slots[i].field = metadata->spec->fields[i];
    }
    return bg_allocated(draft->slots, err);
}

static bool same_term(const struct bg_partition_field *a, const struct bg_partition_field *b)
{
    return a->source_id == b->source_id && bg_transform_equal(a->transform, b->transform);
}

static bool is_time(const struct bg_partition_field *field)
{
    return field->transform.kind >= BG_YEAR && field->transform.kind <= BG_HOUR;
}

/* Leaves the name NULL unless the text gives one with `as`. */
static bergy_status read_field(struct spec_draft *draft, const char *text,
                               struct bg_partition_field *out, bergy_error *err)
{
    struct bg_words words = { bg_cursor_of(bg_str_c(text)), &draft->arena };
    bergy_status rc;

    *out = (struct bg_partition_field){ 0 };
    BG_TRY(bg_term_parse(&words, draft->metadata->schema, &out->source_id, &out->transform, err));
    if (bg_words_accept_keyword(&words, "as")) {
        BG_TRY(bg_words_name(&words, true, &out->name, err));
    }
    BG_TRY(bg_words_at_end(&words) ? BERGY_OK : bg_words_expected(&words, "the end", err));
done:
    return rc;
}

static bergy_status find_slot(struct spec_draft *draft, const char *text, struct slot **out,
                              bergy_error *err)
{
    struct bg_nearest nearest = { .name = text };
    struct bg_partition_field term;
    struct slot *end = draft->slots + draft->count;

    for (*out = draft->slots; *out < end; ++*out) {
        const char *name = (*out)->field.name;
        if (!(*out)->is_dropped &&
            (draft->ignore_case ? bg_str_is_fold(bg_str_c(name), text) : strcmp(name, text) == 0)) {
            return BERGY_OK;
        }
        bg_nearest_offer(&nearest, name);
    }
    bergy_status rc = read_field(draft, text, &term, err);
    for (*out = draft->slots; rc == BERGY_OK && *out < end; ++*out) {
        if (!(*out)->is_dropped && same_term(&(*out)->field, &term)) {
            return BERGY_OK;
        }
    }
    if (rc == BERGY_NO_MEMORY) {
        return rc;
    }
    bg_error_set(err, BERGY_INVALID, "the table is not partitioned by it");
    if (nearest.best != NULL) {
        bg_error_append(err, "; did you mean '%s'?", nearest.best);
    }
    return BERGY_INVALID;
}

static bool id_is_taken(const struct spec_draft *draft, int32_t field_id)
{
    for (size_t i = 0; i < draft->count; i++) {
        if (draft->slots[i].field.field_id == field_id && !draft->slots[i].is_dropped) {
            return true;
        }
    }
    return false;
}

/*
 * The latest field of an older spec that has the same term, whose id can be used again. Format 1
 * numbers fields by position, so there it is NULL.
 */
static const struct bg_partition_field *forerunner(const struct spec_draft *draft,
                                                   const struct bg_partition_field *field)
{
    const struct bg_metadata *metadata = draft->metadata;
    const struct bg_partition_field *found = NULL;
    for (size_t i = 0; bg_format_has(metadata->format_version, BG_PARTITION_FIELD_IDS) &&
                       i < metadata->spec_count;
         i++) {
        for (size_t j = 0; j < metadata->specs[i].field_count; j++) {
            const struct bg_partition_field *old = &metadata->specs[i].fields[j];
            found = same_term(old, field) && !id_is_taken(draft, old->field_id) ? old : found;
        }
    }
    return found;
}

static bergy_status identify(struct spec_draft *draft, struct bg_partition_field *field,
                             bergy_error *err)
{
    const struct bg_partition_field *old = forerunner(draft, field);
    struct bg_buf name = { 0 };

    if (old == NULL && draft->last_id == INT32_MAX) {
        return bg_fail(err, BERGY_LIMIT, "the table has used up its partition field ids");
    }
    field->field_id = old != NULL ? old->field_id : ++draft->last_id;
    field->name = field->name == NULL && old != NULL ? old->name : field->name;
    if (field->name == NULL) {
        /*
         * The name gets the parameter, as in `id_bucket_16`, to tell it from a like field of an
         * older spec.
         */
        bg_partition_default_name(&name, field, draft->metadata->schema);
        if (bg_transform_has_parameter(field->transform.kind)) {
            bg_buf_printf(&name, "_%d", field->transform.parameter);
        }
        field->name = bg_arena_take(&draft->arena, &name);
    }
    return bg_allocated(field->name, err);
}

static bergy_status add_field(struct spec_draft *draft, const bergy_spec_edit *edit,
                              bergy_error *err)
{
    struct bg_partition_field field;
    bergy_status rc;

    BG_TRY(read_field(draft, edit->field, &field, err));
    BG_TRY(bg_term_validate(draft->metadata->schema, field.source_id, field.transform, err));
    field.name = edit->name != NULL ? edit->name : field.name;
    for (struct slot *slot = draft->slots; slot < draft->slots + draft->count; slot++) {
        bool is_same = same_term(&slot->field, &field);
        if (is_same && slot->is_dropped) {
            slot->is_dropped = false;
            slot->field.name = field.name != NULL ? field.name : slot->field.name;
            return BERGY_OK;
        }
        if (is_same || (slot->is_added && !slot->is_dropped && is_time(&slot->field) &&
                        is_time(&field) && slot->field.source_id == field.source_id)) {
            return bg_fail(err, BERGY_INVALID, "field '%s' covers that already", slot->field.name);
        }
    }
    BG_TRY(identify(draft, &field, err));
    draft->slots[draft->count++] = (struct slot){ .field = field, .is_added = true };
done:
    return rc;
}

static bergy_status apply_edit(struct spec_draft *draft, const bergy_spec_edit *edit,
                               bergy_error *err)
{
    static const char *const verbs[] = { "add", "drop", "rename" };
    struct slot *slot = NULL;
    bergy_status rc;

    if (edit->action < BERGY_SPEC_ADD_FIELD || edit->action > BERGY_SPEC_RENAME_FIELD ||
        edit->field == NULL) {
        return bg_fail(err, BERGY_INVALID, "an edit of the spec needs an action and a field");
    }
    if (edit->action == BERGY_SPEC_ADD_FIELD) {
        BG_TRY(add_field(draft, edit, err));
        return BERGY_OK;
    }
    BG_TRY(find_slot(draft, edit->field, &slot, err));
    if (slot->is_added) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "an earlier edit has just added it"));
    }
    if (edit->action == BERGY_SPEC_DROP_FIELD) {
        slot->is_dropped = true;
    } else {
        slot->field.name = edit->name != NULL ? edit->name : "";
    }
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot %s partition field '%.200s'",
                        verbs[edit->action - BERGY_SPEC_ADD_FIELD], edit->field);
    }
    return rc;
}

static bool is_live(const struct slot *slot)
{
    return !slot->is_dropped && slot->field.transform.kind != BG_VOID;
}

static bool name_is_wanted(const struct spec_draft *draft, const char *name)
{
    for (size_t i = 0; i < draft->count; i++) {
        if (is_live(&draft->slots[i]) && strcmp(draft->slots[i].field.name, name) == 0) {
            return true;
        }
    }
    return false;
}

static bergy_status finish_spec(struct spec_draft *draft, struct bg_spec *out, bergy_error *err)
{
    struct bg_partition_field *fields =
        BG_ARENA_ARRAY(&draft->arena, struct bg_partition_field, draft->count);
    bergy_status rc;

    *out = (struct bg_spec){ .fields = fields };
    BG_TRY(bg_allocated(fields, err));
    for (const struct slot *slot = draft->slots; slot < draft->slots + draft->count; slot++) {
        struct bg_partition_field field = slot->field;
        if (slot->is_dropped &&
            bg_format_has(draft->metadata->format_version, BG_PARTITION_FIELD_IDS)) {
            continue;
        }
        if (slot->is_dropped) {
            field.transform = bg_transform_parse("void");
        }
        if (!is_live(slot) && name_is_wanted(draft, field.name)) {
            field.name = bg_arena_printf(&draft->arena, "%s_%d", field.name, field.field_id);
            BG_TRY(bg_allocated(field.name, err));
        }
        fields[out->field_count++] = field;
    }
    BG_TRY(bg_spec_validate(out, draft->metadata->schema, err));
done:
    return rc;
}

/* The updates were checked against the columns as they are, so those must not change meanwhile. */
static bergy_status add_layout_step(bergy_transaction *transaction,
                                    const struct bg_updates *updates, bergy_error *err)
{
    bg_require_current_schema(&transaction->guards, transaction->origin->state.metadata);
    return bg_transaction_add_updates(transaction, updates, err);
}

bergy_status bergy_transaction_update_spec(bergy_transaction *transaction,
                                           const bergy_spec_edit *edits, size_t edit_count,
                                           const bergy_evolve_options *options, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_ARRAY(edits, edit_count));
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    struct spec_draft draft = { 0 };
    bergy_evolve_options resolved;
    struct bg_savepoint start;
    struct bg_updates updates = { 0 };
    struct bg_spec spec;
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    BG_TRY(bg_options_copy(options, &resolved, sizeof resolved, err));
    BG_TRY(start_spec(&draft, metadata, edit_count, err));
    draft.ignore_case = resolved.ignore_case != 0;
    for (size_t i = 0; i < edit_count; i++) {
        bergy_spec_edit edit;
        BG_TRY(bg_options_copy_item(edits, i, &edit, sizeof edit, err));
        BG_TRY(bg_cells_provide(transaction, &edit, &draft.arena, err));
        draft.metadata = bg_transaction_metadata(transaction);
        BG_TRY(apply_edit(&draft, &edit, err));
    }
    BG_TRY(finish_spec(&draft, &spec, err));
    if (!bg_spec_same(&spec, metadata->spec)) {
        bg_update_spec(&updates, &spec);
        BG_TRY(add_layout_step(transaction, &updates, err));
    }
done:
    bg_updates_dispose(&updates);
    bg_arena_dispose(&draft.arena);
    return bg_transaction_leave(transaction, &start, rc);
}

/*
 * A partition field with another source needs another id. Format 1 would have to keep the old
 * field, and the Java library cannot write to a table whose spec has a field with no source.
 */
static bergy_status move_slots(struct spec_draft *draft, int32_t from_id, int32_t to_id,
                               bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (struct slot *slot = draft->slots; slot < draft->slots + draft->count; slot++) {
        struct bg_partition_field field = slot->field;
        if (field.source_id != from_id) {
            continue;
        }
        if (!bg_format_has(draft->metadata->format_version, BG_PARTITION_FIELD_IDS)) {
            return bg_fail(err, BERGY_INVALID,
                           "partition field '%s' uses it, and format 1 cannot replace a partition "
                           "field; upgrade the table first",
                           field.name);
        }
        field.source_id = to_id;
        slot->is_dropped = !is_live(slot);
        BG_TRY(slot->is_dropped ? BERGY_OK : identify(draft, &field, err));
        slot->field = field;
    }
done:
    return rc;
}

static bergy_status move_in_spec(const struct bg_metadata *metadata, int32_t from_id, int32_t to_id,
                                 struct bg_updates *updates, bergy_error *err)
{
    struct spec_draft draft;
    struct bg_spec spec;
    bergy_status rc;

    BG_TRY(start_spec(&draft, metadata, 0, err));
    BG_TRY(move_slots(&draft, from_id, to_id, err));
    rc = finish_spec(&draft, &spec, err);
    if (rc == BERGY_INVALID) {
        bg_error_append(err, "; change the table's partitioning first");
    }
    if (rc == BERGY_OK && !bg_spec_same(&spec, metadata->spec)) {
        bg_update_spec(updates, &spec);
    }
done:
    bg_arena_dispose(&draft.arena);
    return rc;
}

static bergy_status move_in_order(const struct bg_metadata *metadata, int32_t from_id,
                                  int32_t to_id, struct bg_updates *updates, bergy_error *err)
{
    struct bg_arena arena = { 0 };
    struct bg_sort_order order = *metadata->sort_order;
    struct bg_sort_field *fields = BG_ARENA_ARRAY(&arena, struct bg_sort_field, order.field_count);
    bergy_status rc;

    BG_TRY(bg_allocated(fields, err));
    for (size_t i = 0; i < order.field_count; i++) {
        fields[i] = order.fields[i];
        fields[i].source_id = fields[i].source_id == from_id ? to_id : fields[i].source_id;
    }
    order.fields = fields;
    BG_TRY(bg_sort_order_validate(&order, metadata->schema, err));
    if (!bg_sort_order_same(&order, metadata->sort_order)) {
        bg_update_sort_order(updates, &order);
    }
done:
    if (rc == BERGY_INVALID) {
        bg_error_append(err, "; change the table's sort order first");
    }
    bg_arena_dispose(&arena);
    return rc;
}

bergy_status bg_layout_move_source(const struct bg_metadata *metadata, const bergy_schema *schema,
                                   int32_t from_id, int32_t to_id, struct bg_updates *updates,
                                   bergy_error *err)
{
    struct bg_metadata next = *metadata; /* It only borrows. */

    next.schema = schema;
    bergy_status rc = move_in_spec(&next, from_id, to_id, updates, err);
    return rc == BERGY_OK ? move_in_order(&next, from_id, to_id, updates, err) : rc;
}

static bergy_status read_order(const char *text, const bergy_schema *schema, struct bg_arena *arena,
                               struct bg_sort_order *out, bergy_error *err)
{
    const struct bg_json *json = NULL;
    bergy_status rc;

    if (!bg_str_starts_with(bg_str_trim(bg_str_c(text)), bg_str_c("{"))) {
        return bg_sort_order_parse(text, schema, arena, out, err);
    }
    BG_TRY(bg_json_parse(bg_str_c(text), arena, &json, err));
    BG_TRY(bg_sort_order_from_json(json, arena, out, err));
done:
    return bg_error_recast(err, rc, BERGY_CORRUPT, BERGY_INVALID);
}

bergy_status bergy_transaction_set_sort_order(bergy_transaction *transaction, const char *sort_by,
                                              bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction));
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    struct bg_arena arena = { 0 };
    struct bg_updates updates = { 0 };
    struct bg_sort_order order;
    struct bg_savepoint start;
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    BG_TRY(read_order(sort_by != NULL ? sort_by : "", metadata->schema, &arena, &order, err));
    if (!bg_sort_order_same(&order, metadata->sort_order)) {
        bg_update_sort_order(&updates, &order);
        BG_TRY(add_layout_step(transaction, &updates, err));
    }
done:
    bg_updates_dispose(&updates);
    bg_arena_dispose(&arena);
    return bg_transaction_leave(transaction, &start, rc);
}

bergy_status bergy_transaction_set_cluster_by(bergy_transaction *transaction, const char *column,
                                              bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction));
    static const char *const key = BG_CLUSTER_PROPERTY;
    const struct bg_metadata *metadata = bg_transaction_metadata(transaction);
    bool is_set = column != NULL && column[0] != '\0';
    struct bg_arena arena = { 0 };
    bergy_property property = { 0 };
    bergy_status rc;

    BG_TRY(is_set ? bg_cluster_property(metadata->schema, column, &arena, &property, err)
                  : BERGY_OK);
    rc = bergy_transaction_set_properties(transaction, (bergy_properties){ &property, is_set },
                                          &key, !is_set, err);
done:
    bg_arena_dispose(&arena);
    return rc;
}

bergy_status bergy_transaction_upgrade(bergy_transaction *transaction, int32_t format_version,
                                       bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction));
    struct bg_updates updates = { 0 };
    struct bg_savepoint start;
    bergy_status rc;

    BG_TRY(bg_transaction_enter(transaction, &start, err));
    if (format_version != bg_transaction_metadata(transaction)->format_version) {
        bg_updates_add(&updates,
                       (struct bg_update){ BG_UPGRADE_FORMAT_VERSION, .id = format_version });
        BG_TRY(bg_transaction_add_updates(transaction, &updates, err));
    }
done:
    bg_updates_dispose(&updates);
    return bg_transaction_leave(transaction, &start, rc);
}
