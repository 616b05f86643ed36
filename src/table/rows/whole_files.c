/* Adding and removing whole data files that the caller names. */
#include "base/arguments.h"
#include "base/hint.h"
#include "base/options.h"
#include "base/pool.h"
#include "io/place.h"
#include "table/evolve/evolve.h"
#include "table/merge/merge.h"
#include "table/rows/removal.h"
#include "write/import.h"

struct importing {
    struct bg_import import;
    const struct bg_import_path *paths;
    struct bg_arena *arenas; /* By worker. */
    struct bg_data_file *records;
    atomic_bool needs_mapping;
    atomic_uint_fast64_t unmarked_count;
};

static bergy_status import_one(void *context, size_t index, size_t worker, bergy_error *err)
{
    struct importing *importing = context;
    struct bg_import_notes notes = { 0 };
    bergy_status rc;

    BG_TRY(bg_stay_alive(importing->import.runtime, worker, err));
    BG_TRY(bg_import_file(&importing->import, &importing->paths[index], worker,
                          &importing->arenas[worker], &importing->records[index], &notes, err));
    BG_TRY(bg_check_no_nulls(importing->import.table->schema, &importing->records[index], err));
    atomic_fetch_add(&importing->unmarked_count, notes.has_unmarked_shapes);
    if (notes.needs_mapping) {
        atomic_store(&importing->needs_mapping, true);
    }
done:
    return rc;
}

/*
 * Refuses to import an original's file into its copy. The copy's storage would read its own file of
 * that name instead.
 */
static bergy_status refuse_moved(const struct bg_move *move, const struct bg_buf *paths,
                                 bergy_error *err)
{
    struct bg_buf moved = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; move != NULL && i < BG_BUF_COUNT(paths, struct bg_import_path); i++) {
        const char *location = BG_BUF_ITEMS(paths, struct bg_import_path)[i].location;
        if (bg_move_apply(move, location, &moved)) {
            BG_TRY(bg_fail(err, BERGY_NOT_FOUND,
                           "until %s is run, a copy looks for its original's files in its own "
                           "folder, so it cannot take in %s",
                           bg_hint(BG_HINT_RELOCATE).text, location));
        }
    }
    BG_TRY(bg_buf_status(&moved, err));
done:
    bg_buf_dispose(&moved);
    return rc;
}

static bergy_status store_mapping(struct bg_edit *edit, const struct bg_name_mapping *mapping,
                                  bergy_error *err)
{
    const char *old = bergy_properties_get(edit->metadata->properties, BG_NAME_MAPPING_PROPERTY);
    struct bg_buf text = { 0 };
    struct bg_updates update = { 0 };
    bergy_status rc;

    /*
     * If a column were renamed meanwhile, this mapping would overwrite the one that has the new
     * name.
     */
    bg_require_current_schema(&edit->transaction->guards,
                              edit->transaction->origin->state.metadata);
    bg_name_mapping_format(&text, mapping);
    bergy_property property = { BG_NAME_MAPPING_PROPERTY, bg_buf_text(&text) };
    BG_TRY(bg_buf_status(&text, err));
    if (old == NULL || strcmp(old, property.value) != 0) {
        bg_update_set_properties(&update, (bergy_properties){ &property, 1 });
        BG_TRY(bg_edit_update(edit, &update, err));
    }
done:
    bg_buf_dispose(&text);
    bg_updates_dispose(&update);
    return rc;
}

/* `paths` holds a struct bg_import_path for each. */
static bergy_status import_paths(struct bg_edit *edit, const struct bg_buf *paths, bergy_error *err)
{
    const struct bg_metadata *table = edit->metadata;
    struct bg_arena *arena = &edit->change.arena;
    struct importing importing = { .import = { .io = edit->io,
                                               .table = table,
                                               .runtime = edit->runtime,
                                               .trusts_rows = edit->options.no_row_check != 0,
                                               .drops_leading_zeros =
                                                   edit->options.drop_leading_zeros != 0 },
                                   .paths = BG_BUF_ITEMS(paths, struct bg_import_path) };
    struct bg_import *import = &importing.import;
    size_t threads = edit->runtime->threads;
    bergy_status rc;

    size_t count = BG_BUF_COUNT(paths, struct bg_import_path);
    import->threads_for_file = threads / count;
    BG_TRY(bg_metadata_name_mapping(table, &import->mapping, err));
    BG_TRY(bg_metrics_modes_new(table->schema, table->sort_order, table->properties, arena,
                                &import->modes, err));
    import->mapping = bg_name_mapping_update(import->mapping, table->schema->type, arena);
    importing.arenas = BG_ARENA_ARRAY(arena, struct bg_arena, threads);
    importing.records = BG_ARENA_ARRAY(arena, struct bg_data_file, count);
    if (import->mapping == NULL || importing.arenas == NULL || importing.records == NULL) {
        BG_TRY(bg_no_memory(err));
    }
    BG_TRY(bg_parallel_for(count, threads, import_one, &importing, err));
    for (size_t i = 0; i < count; i++) {
        const struct bg_data_file *record = &importing.records[i];
        if (record->metrics.record_count > 0) {
            bg_buf_append(&edit->change.added, &record, sizeof record);
            bg_buf_append(&edit->change.imported, &record, sizeof record);
        }
    }
    BG_TRY(bg_buf_status(&edit->change.imported, err));
    BG_TRY(bg_buf_status(&edit->change.added, err));
    edit->report.files_with_unmarked_shapes = importing.unmarked_count;
    BG_TRY(importing.needs_mapping ? store_mapping(edit, import->mapping, err) : BERGY_OK);
done:
    for (size_t i = 0; importing.arenas != NULL && i < threads; i++) {
        bg_arena_adopt(arena, &importing.arenas[i]);
    }
    return rc;
}

static bool is_same_table(const struct bg_metadata *one, const struct bg_metadata *other)
{
    return strcmp(one->location, other->location) == 0 &&
           (one->uuid == NULL || other->uuid == NULL ||
            bg_str_is_fold(bg_str_c(one->uuid), other->uuid));
}

/*
 * Field ids and partitions mean something else in each table, so another table's record is only
 * good for its path: the file is then imported like any other, which checks that it fits.
 */
static bergy_status add_record(struct bg_edit *edit, const struct bg_data_file *given,
                               struct bg_buf *paths, bergy_error *err)
{
    const struct bg_metadata *maker = given->partition_type->table;
    struct bg_data_file file = *given;
    struct bg_buf moved = { 0 };

    if (maker != NULL && maker->move != NULL && bg_move_apply(maker->move, file.path, &moved)) {
        file.path = bg_arena_take(&edit->change.arena, &moved);
    }
    bg_buf_dispose_into(&moved, paths);
    if (file.path == NULL) {
        return bg_no_memory(err);
    }
    if (file.content == BG_CONTENT_DATA && maker != NULL && !is_same_table(maker, edit->metadata)) {
        bg_buf_append(paths, &(struct bg_import_path){ file.path, file.path },
                      sizeof(struct bg_import_path));
        return BERGY_OK;
    }
    file.partition_type = bg_metadata_partition_type(edit->metadata, file.spec_id);
    bool fits = file.content == BG_CONTENT_DATA && file.partition_type != NULL &&
                file.partition_type->field_count == given->partition_type->field_count;
    for (size_t i = 0; fits && i < file.partition_type->field_count; i++) {
        const bergy_field *from = &given->partition_type->fields[i];
        const bergy_field *to = &file.partition_type->fields[i];
        fits =
            from->id == to->id && bg_type_can_promote(from->type, to->type, BG_MIN_FORMAT_VERSION);
    }
    if (!fits) {
        return bg_fail(err, BERGY_INVALID, "%s is not a data file of this table's partition specs",
                       file.path);
    }
    file.data_sequence_number = file.file_sequence_number = file.first_row_id = BG_UNSET;
    bergy_status rc = bg_check_no_nulls(edit->metadata->schema, &file, err);
    return rc == BERGY_OK ? bg_change_list(&edit->change, &edit->change.added, &file, err) : rc;
}

/*
 * A path may be live only once, so a path that one call names twice is refused, even if the check
 * against the table is off.
 */
static bergy_status check_added(struct bg_edit *edit, bergy_error *err)
{
    struct bg_change_files added = bg_change_files_of(&edit->change.added);
    struct bg_keyset paths = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < added.count; i++) {
        BG_TRY(bg_keyset_add(&paths, bg_str_c(added.items[i]->path), NULL, err));
        if (paths.count == i) {
            BG_TRY(bg_fail(err, BERGY_EXISTS, "%s is named twice", added.items[i]->path));
        }
        edit->report.rows_inserted += (uint64_t)added.items[i]->metrics.record_count;
    }
done:
    bg_keyset_dispose(&paths);
    return rc;
}

/*
 * Paths are compared as places, so any spelling will do. A copy's file is named by where it now is.
 */
static bergy_status remove_paths(struct bg_edit *edit, const bergy_file_swap *swap,
                                 bergy_error *err)
{
    const struct bg_place_rules rules = { .io = edit->io };
    struct bg_keyset live = { 0 };
    struct bg_keyset seen = { 0 };
    struct bg_buf place = { 0 };
    struct bg_buf tasks = { 0 };
    struct bg_plan *plan = NULL;
    bergy_status rc;

    BG_TRY(bg_edit_plan(edit, &bg_filter_true, &plan, err));
    for (size_t i = 0; i < swap->remove_count; i++) {
        BG_TRY(bg_place_of(&rules, swap->remove[i], &place, err));
        BG_TRY(bg_keyset_add(&seen, bg_buf_view(&place), NULL, err));
    }
    for (const struct bg_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        BG_TRY(bg_place_of(&rules, task->file->path, &place, err));
        if (bg_keyset_has(&seen, bg_buf_view(&place))) {
            BG_TRY(bg_keyset_add(&live, bg_buf_view(&place), NULL, err));
            bg_buf_append(&tasks, task, sizeof *task);
        }
    }
    for (size_t i = 0; i < swap->remove_count; i++) {
        BG_TRY(bg_place_of(&rules, swap->remove[i], &place, err));
        if (!bg_keyset_has(&live, bg_buf_view(&place))) {
            BG_TRY(bg_fail(err, BERGY_NOT_FOUND, "the table has no data file %s", swap->remove[i]));
        }
    }
    BG_TRY(bg_buf_status(&tasks, err));
    BG_TRY(bg_edit_remove_rows(edit, plan, BG_BUF_ITEMS(&tasks, struct bg_task),
                               BG_BUF_COUNT(&tasks, struct bg_task), NULL, err));
done:
    bg_plan_release(plan);
    bg_buf_dispose(&tasks);
    bg_buf_dispose(&place);
    bg_keyset_dispose(&seen);
    bg_keyset_dispose(&live);
    return rc;
}

static bergy_status remove_rows(struct bg_edit *edit, const bergy_file_swap *swap, bergy_error *err)
{
    const struct bg_filter *bound = NULL;
    bergy_status rc;

    if (swap->remove_count > 0) {
        return bg_fail(err, BERGY_INVALID, "remove either files or the rows of a filter, not both");
    }
    BG_TRY(bg_edit_prepare_delete(edit, swap->remove_rows, &bound, err));
    BG_TRY(bg_edit_remove_matching(edit, bound, err));
done:
    return rc;
}

bergy_status bergy_transaction_swap_files(bergy_transaction *transaction,
                                          const bergy_file_swap *swap,
                                          const bergy_change_options *options, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_ARG(swap));
    bergy_file_swap lists;
    struct bg_edit edit;
    struct bg_buf paths = { 0 };
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, options, err));
    BG_TRY(bg_options_copy(swap, &lists, sizeof lists, err));
    BG_TRY(BG_CHECK(BG_LIST(lists.remove, lists.remove_count),
                    BG_LIST(lists.add_paths, lists.add_path_count),
                    BG_LIST(lists.add_files, lists.add_file_count)));
    edit.change.refuses_duplicates = !edit.options.no_duplicate_check;
    BG_TRY(lists.remove_count > 0 ? remove_paths(&edit, &lists, err) : BERGY_OK);
    BG_TRY(bg_import_list(bg_io_without_move(edit.io), lists.add_paths, lists.add_path_count,
                          &edit.change.arena, &paths, err));
    BG_TRY(refuse_moved(edit.metadata->move, &paths, err));
    for (size_t i = 0; i < lists.add_file_count; i++) {
        BG_TRY(add_record(&edit, bg_data_file_of(lists.add_files[i]), &paths, err));
    }
    BG_TRY(bg_buf_status(&paths, err));
    BG_TRY(paths.len > 0 ? import_paths(&edit, &paths, err) : BERGY_OK);
    BG_TRY(check_added(&edit, err));
    BG_TRY(lists.remove_rows != NULL ? remove_rows(&edit, &lists, err) : BERGY_OK);
    edit.change.rebase = BG_REBASE_NEVER;
done:
    bg_buf_dispose(&paths);
    return bg_edit_end(&edit, rc, err);
}
