#include "table/model/checks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/properties.h"
#include "catalog/owner/record.h"
#include "column/arrow.h"
#include "column/build.h"
#include "io/io.h"
#include "io/location.h"
#include "table/model/generator.h"

static struct bg_keyset known_files, stray_files;

/* Takes over the stream. Dispose of the result. */
static struct bg_column read_all(struct ArrowArrayStream *stream)
{
    struct bg_source *source = NULL;
    struct bg_column batch = { 0 };
    struct bg_column all;

    assert_ok(bg_source_from_arrow(stream, 1, &source, &test_error));
    assert_ok(bg_column_init(&all, bg_type_copy(source->type, NULL, &model_arena), &test_error));
    assert_ok(bg_source_next(source, &batch, &test_error));
    while (batch.length > 0) {
        assert_ok(bg_column_append_rows(&all, &batch, 0, batch.length, &test_error));
        assert_ok(bg_source_next(source, &batch, &test_error));
    }
    bg_column_dispose(&batch);
    bg_source_close(source);
    return all;
}

static struct bg_column scan(const bergy_table *table, bergy_scan_options options)
{
    struct ArrowArrayStream stream;
    assert_ok(bergy_table_scan(table, &options, &stream, &test_error));
    return read_all(&stream);
}

static struct bg_column inspect(const bergy_table *table, const char *kind,
                                bergy_scan_options options)
{
    struct ArrowArrayStream stream;
    assert_ok(bergy_table_inspect(table, kind, NULL, &options, &stream, &test_error));
    return read_all(&stream);
}

static struct bg_value cell(const struct bg_column *batch, const char *name, size_t row)
{
    const bergy_field *field = bg_type_child_by_name(batch->type, bg_str_c(name), false);
    assert_non_null(field);
    return bg_column_value(&batch->children[field - batch->type->fields], row);
}

static int64_t number(const struct bg_column *batch, const char *name, size_t row)
{
    struct bg_value value = cell(batch, name, row);
    return value.is_null ? -1 : value.i;
}

static void check_columns(const struct bg_column *batch, const struct model_schema *schema)
{
    for (int i = 0; i < schema->width; i++) {
        const struct model_column *column = &schema->columns[schema->order[i]];
        assert_string_equal(batch->type->fields[i].name, column->name);
        assert_int_equal(batch->type->fields[i].type->kind, column->kind);
    }
    assert_true(batch->child_count == (size_t)schema->width ||
                batch->type->fields[schema->width].name[0] == '_');
}

/* Checks that rows `first` to `end` of the batch are the expected ones, in any order. */
static void check_range(const struct bg_column *batch, size_t first, size_t end,
                        struct model_rows expected, const struct model_schema *schema)
{
    bool *is_seen = BG_ARENA_ARRAY(&model_arena, bool, expected.count);
    for (size_t at = first; at < end; at++) {
        int serial = (int)number(batch, "serial", at);
        const struct model_row *row = find_row(expected, serial);
        if (row == NULL || is_seen[row - expected.items]) {
            fail_msg("row %d should not be there, or not twice", serial);
            return;
        }
        is_seen[row - expected.items] = true;
        for (int i = 0; i < schema->width; i++) {
            struct bg_value value = bg_column_value(&batch->children[i], at);
            int id = schema->order[i];
            if (id != SERIAL_ID) {
                assert_int_equal(rank_of_value(schema->columns[id].kind, &value),
                                 rank_in(schema, row, id));
            }
        }
    }
    assert_int_equal(end - first, expected.count);
}

static void check_scan(const bergy_table *table, bergy_scan_options options,
                       struct model_rows expected, const struct model_schema *schema)
{
    struct ArrowArrayStream stream;
    bergy_plan *plan = NULL;
    uint64_t count = 0;

    assert_ok(bergy_table_plan(table, &options, &plan, &test_error));
    assert_ok(bergy_plan_read(plan, NULL, 0, &stream, &test_error));
    assert_ok(bergy_plan_count(plan, &count, &test_error));
    bergy_plan_free(plan);
    struct bg_column batch = read_all(&stream);
    check_columns(&batch, schema);
    check_range(&batch, 0, batch.length, expected, schema);
    assert_int_equal(count, expected.count);
    bg_column_dispose(&batch);
}

static void check_refs(const bergy_table *table, const struct model *model)
{
    const struct bg_metadata *metadata = table->state.metadata;
    assert_int_equal(metadata->format_version, model->format_version);
    for (int name = MAIN; name < REF_COUNT; name++) {
        const struct bg_snapshot_ref *ref = bg_metadata_ref(metadata, ref_names[name]);
        assert_int_equal(ref != NULL ? ref->snapshot_id : 0,
                         model->refs[name] != NULL ? model->refs[name]->id : 0);
    }
}

void check_heads(const bergy_table *table, const struct model *model)
{
    int chosen = draw(REF_COUNT);
    check_refs(table, model);
    for (int name = MAIN; name < REF_COUNT; name++) {
        const struct model_snapshot *head = model->refs[name];
        if (name != MAIN && (head == NULL || name != chosen)) {
            continue;
        }
        const struct model_schema *schema = name == TAG ? &head->schema : &model->schema;
        struct model_selector filter = draw_filter(schema);
        bool is_whole = one_in(3);
        bergy_scan_options options =
            test_scan_options(NULL, is_whole ? NULL : filter_text(&filter, schema));
        options.ref = ref_names[name];
        check_scan(table, options,
                   is_whole ? rows_of(head) : rows_selected(rows_of(head), &filter, schema),
                   schema);
    }
}

/* What was handed out before a commit. Ids that the commit itself gave may change within it. */
struct horizon {
    int64_t next_row_id, last_sequence_number;
};

static bool is_settled(const struct model_row *row, struct horizon horizon)
{
    return row->row_id >= 0 && row->row_id < horizon.next_row_id;
}

/* The row of the parent that `row` is, or takes the place of. NULL if it is new. */
static const struct model_row *forebear_of(const struct model_snapshot *snapshot,
                                           const struct model_row *row)
{
    struct model_rows old = rows_of(snapshot->parent);
    const struct model_row *same = find_row(old, row->serial);
    return same == NULL && snapshot->write->keeps_row_ids ? find_row(old, row->forebear) : same;
}

/* Whether a row that a revert or a pick has brought has the id that it had where it came from. */
static bool has_copied_id(const struct model_snapshot *snapshot, const struct model_row *row)
{
    const struct model_snapshot *origin = snapshot;
    while (origin != NULL && origin->id != snapshot->write->copied_id) {
        origin = origin->older;
    }
    const struct model_row *old = find_row(rows_of(origin), row->serial);
    return old != NULL && old->row_id == row->row_id;
}

static void check_lineage(const struct model_snapshot *snapshot, const struct bg_snapshot *stored,
                          struct model_row *row, struct horizon horizon)
{
    const struct model_row *old = forebear_of(snapshot, row);
    bool is_fresh = row->row_id >= stored->first_row_id &&
                    row->row_id < stored->first_row_id + stored->added_rows;
    bool is_right = old == NULL ? is_fresh || has_copied_id(snapshot, row)
                                : (old->row_id >= 0 && old->row_id == row->row_id) ||
                                      (is_fresh && !is_settled(old, horizon));

    if (!is_right) {
        fail_msg("row %d has the id %" PRId64, row->serial, row->row_id);
    }
    if (old == NULL || old->serial != row->serial) {
        assert_int_equal(row->updated_at, stored->sequence_number);
    } else if (is_settled(old, horizon) && old->updated_at <= horizon.last_sequence_number) {
        assert_int_equal(row->updated_at, old->updated_at);
    } else {
        assert_in_range(row->updated_at, 0, stored->sequence_number);
    }
}

/* The first reading gives the model the rows' lineage, and later ones must agree. */
static void read_snapshot(const bergy_table *table, const struct model_snapshot *snapshot)
{
    bergy_scan_options options = test_scan_options("*,_row_id,_last_updated_sequence_number", NULL);
    options.snapshot_id = snapshot->id;
    struct bg_column batch = scan(table, options);

    check_columns(&batch, &snapshot->schema);
    check_range(&batch, 0, batch.length, snapshot->rows, &snapshot->schema);
    for (size_t at = 0; at < batch.length; at++) {
        struct model_row *row =
            (struct model_row *)find_row(snapshot->rows, (int)number(&batch, "serial", at));
        if (!snapshot->is_checked) {
            row->row_id = number(&batch, "_row_id", at);
            row->updated_at = number(&batch, "_last_updated_sequence_number", at);
        }
        assert_int_equal(number(&batch, "_row_id", at), row->row_id);
        assert_int_equal(number(&batch, "_last_updated_sequence_number", at), row->updated_at);
    }
    bg_column_dispose(&batch);
}

static void check_row_ids(const struct model_snapshot *snapshot, const struct bg_snapshot *stored,
                          struct horizon horizon)
{
    struct model_rows rows = snapshot->rows;
    for (size_t i = 0; i < rows.count; i++) {
        if (snapshot->format_version < 3) {
            assert_int_equal(rows.items[i].row_id, -1);
            continue;
        }
        assert_true(stored->first_row_id >= horizon.next_row_id);
        check_lineage(snapshot, stored, &rows.items[i], horizon);
        for (size_t j = 0; j < i; j++) {
            assert_int_not_equal(rows.items[j].row_id, rows.items[i].row_id);
        }
    }
}

static void check_totals(const bergy_table *table, const struct bg_snapshot *stored)
{
    static const char *const keys[] = { "total-records", "total-position-deletes",
                                        "total-equality-deletes", "total-data-files",
                                        "total-delete-files" };
    bergy_scan_options options = test_scan_options("content,record_count", NULL);
    options.snapshot_id = stored->id;
    struct bg_column files = inspect(table, "files", options);
    int64_t totals[BG_COUNT(keys)] = { 0 };

    for (size_t at = 0; at < files.length; at++) {
        int64_t content = number(&files, "content", at);
        totals[content] += number(&files, "record_count", at);
        totals[content == BERGY_CONTENT_DATA ? 3 : 4]++;
    }
    for (size_t i = 0; i < BG_COUNT(keys); i++) {
        assert_int_equal(strtoll(bg_property_text(stored->summary, keys[i], "-1"), NULL, 10),
                         totals[i]);
    }
    bg_column_dispose(&files);
}

/* Checks the feed's rows for the snapshots after `from`, from `*at` on, and moves that past them.
 */
static void check_feed(const struct bg_column *feed, size_t *at, const struct model_snapshot *from,
                       const struct model_snapshot *to, const struct model_selector *filter,
                       const struct model_schema *schema)
{
    if (to == from) {
        return;
    }
    check_feed(feed, at, from, to->parent, filter, schema);
    const struct model_rows sides[] = { rows_of(to->parent), to->rows };
    for (int side = 0; side < 2; side++) {
        size_t first = *at;
        while (*at < feed->length && number(feed, "_commit_snapshot_id", *at) == to->id &&
               bg_str_is(cell(feed, "_change_type", *at).s, side == 0 ? "DELETE" : "INSERT")) {
            ++*at;
        }
        check_range(feed, first, *at,
                    rows_selected(rows_without(sides[side], sides[!side]), filter, schema), schema);
    }
}

static void check_changes(const bergy_table *table, const struct model_snapshot *from,
                          const struct model_snapshot *to, const struct model_schema *schema,
                          int64_t snapshot_id)
{
    struct model_selector filter = draw_filter(schema);
    filter.kind = one_in(4) ? filter.kind : SELECT_ALL;
    bergy_scan_options options =
        test_scan_options(NULL, filter.kind != SELECT_ALL ? filter_text(&filter, schema) : NULL);
    struct ArrowArrayStream stream;
    size_t at = 0;

    options.snapshot_id = snapshot_id;
    assert_ok(
        bergy_table_changes(table, from != NULL ? from->id : 0, &options, &stream, &test_error));
    struct bg_column feed = read_all(&stream);
    check_columns(&feed, schema);
    check_feed(&feed, &at, from, to, &filter, schema);
    assert_int_equal(at, feed.length);
    bg_column_dispose(&feed);
}

static size_t check_new_snapshots(const bergy_table *table, struct model_snapshot *snapshot,
                                  struct horizon horizon)
{
    if (snapshot == NULL || snapshot->is_checked) {
        return 0;
    }
    size_t count = 1 + check_new_snapshots(table, snapshot->older, horizon);
    const struct bg_snapshot *stored = bg_metadata_snapshot(table->state.metadata, snapshot->id);
    assert_non_null(stored);
    assert_int_equal(stored->parent_id,
                     snapshot->parent != NULL ? snapshot->parent->id : BERGY_NO_SNAPSHOT);
    read_snapshot(table, snapshot);
    check_row_ids(snapshot, stored, horizon);
    check_totals(table, stored);
    check_changes(table, snapshot->parent, snapshot, &snapshot->schema, snapshot->id);
    snapshot->is_checked = true;
    return count;
}

size_t check_commit(const bergy_table *before, const bergy_table *after, struct model *model)
{
    const struct bg_metadata *old = before->state.metadata;
    const struct bg_metadata *now = after->state.metadata;
    size_t count = check_new_snapshots(
        after, model->newest, (struct horizon){ old->next_row_id, old->last_sequence_number });

    assert_int_equal(now->snapshot_count, old->snapshot_count + count);
    assert_in_range(now->snapshot_log_count, 0, old->snapshot_log_count + 1);
    check_heads(after, model);
    return count;
}

/* The rows that appends have added up to `snapshot`. */
static struct model_rows appended_rows(const bergy_table *table,
                                       const struct model_snapshot *snapshot)
{
    struct model appended = { 0 };
    for (; snapshot != NULL; snapshot = snapshot->parent) {
        struct model_write *write = BG_ARENA_NEW(&model_arena, struct model_write);
        const char *operation =
            bg_metadata_snapshot(table->state.metadata, snapshot->id)->operation;
        if (strcmp(operation, "append") == 0) {
            assert_int_equal(rows_without(rows_of(snapshot->parent), snapshot->rows).count, 0);
            write->added = snapshot->write->added;
            apply_write(&appended, write);
        }
    }
    return rows_of(appended.newest);
}

void allow_stray_file(const char *path)
{
    assert_ok(bg_keyset_add(&stray_files, bg_str_c(path), NULL, &test_error));
}

void forget_stray_files(void)
{
    bg_keyset_dispose(&stray_files);
}

static const char *whole_location(const char *location)
{
    return location;
}

/* `key` gives the part of a location that files are told by. */
struct account {
    const char *(*key)(const char *location);
    size_t found;
};

static void allow_listed_files(const bergy_table *table, const char *kind, const char *column,
                               const struct account *account)
{
    struct bg_column files = inspect(table, kind, test_scan_options(column, NULL));
    for (size_t at = 0; at < files.length; at++) {
        struct bg_str path = cell(&files, column, at).s;
        const char *key = account->key(bg_arena_copy(&model_arena, path.data, path.len));
        assert_ok(bg_keyset_add(&known_files, bg_str_c(key), NULL, &test_error));
    }
    bg_column_dispose(&files);
}

static bergy_status check_file(void *context, const bergy_file_info *file, bergy_error *err)
{
    struct account *account = context;
    bool is_known = bg_keyset_has(&known_files, bg_str_c(account->key(file->location)));
    account->found += is_known;
    return is_known || bg_is_record_file(file->location) ||
                   bg_keyset_has(&stray_files, bg_str_c(file->location))
               ? BERGY_OK
               : bg_fail(err, BERGY_INVALID, "%s was left behind", file->location);
}

/* Checks that the table reaches each file in its folder. Returns whether it reaches only those. */
static bool account_for_files(const bergy_table *table, struct account account)
{
    allow_listed_files(table, "all_files", "file_path", &account);
    allow_listed_files(table, "all_manifests", "path", &account);
    allow_listed_files(table, "snapshots", "manifest_list", &account);
    allow_listed_files(table, "metadata_log_entries", "file", &account);
    assert_ok(bg_io_list(bergy_table_io(table), bergy_table_location(table), check_file, &account,
                         &test_error));
    bool are_all_there = account.found == known_files.count;
    bg_keyset_dispose(&known_files);
    return are_all_there;
}

void check_files(const bergy_table *table)
{
    assert_true(account_for_files(table, (struct account){ .key = whole_location }));
}

void check_no_garbage(const bergy_table *table)
{
    forget_stray_files();
    account_for_files(table, (struct account){ .key = bg_location_name });
}

void check_snapshots(const bergy_table *table, const struct model *model)
{
    size_t count = 0;
    check_refs(table, model);
    for (const struct model_snapshot *at = model->newest; at != NULL; at = at->older) {
        read_snapshot(table, at);
        count++;
    }
    assert_int_equal(table->state.metadata->snapshot_count, count);
}

void check_history(const bergy_table *table, const struct model *model)
{
    bergy_scan_options options = test_scan_options(NULL, NULL);
    check_snapshots(table, model);
    if (!model->has_gaps) {
        check_changes(table, NULL, model->refs[MAIN], &model->schema, 0);
        options.appended_after = BERGY_NO_SNAPSHOT;
        check_scan(table, options, appended_rows(table, model->refs[MAIN]), &model->schema);
    }
    check_files(table);
}

struct model_rows rows_of_file(const bergy_table *table, const char *branch, struct model_rows rows,
                               int serial, const char **path)
{
    bergy_scan_options options = test_scan_options("serial,_file", NULL);
    options.ref = branch;
    struct bg_column batch = scan(table, options);
    struct bg_str *files = BG_ARENA_ARRAY(&model_arena, struct bg_str, rows.count);
    struct model_rows found = new_rows(rows.count);

    for (size_t at = 0; at < batch.length; at++) {
        const struct model_row *row = find_row(rows, (int)number(&batch, "serial", at));
        assert_non_null(row);
        files[row - rows.items] = cell(&batch, "_file", at).s;
    }
    struct bg_str chosen = files[find_row(rows, serial) - rows.items];
    for (size_t i = 0; i < rows.count; i++) {
        if (bg_str_equal(files[i], chosen)) {
            found.items[found.count++] = rows.items[i];
        }
    }
    *path = bg_arena_printf(&model_arena, "%.*s", (int)chosen.len, (const char *)chosen.data);
    bg_column_dispose(&batch);
    return found;
}
