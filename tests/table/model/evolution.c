/* The operations that change the schema, the layout, the format and the properties. */
#include "table/model/generator.h"

static void apply_schema(struct model *model, const struct effect *effect)
{
    model->schema = effect->after.schema;
    for (int branch = MAIN; branch < TAG; branch++) {
        struct model_snapshot head = { .rows = rows_of(model->refs[branch]) };
        assert_true(fits_schema(model, &head));
    }
}

static void apply_spec(struct model *model, const struct effect *effect)
{
    model->spec = effect->after.spec;
}

static void apply_order(struct model *model, const struct effect *effect)
{
    model->sort_id = effect->after.sort_id;
}

static void apply_format(struct model *model, const struct effect *effect)
{
    model->format_version = effect->after.format_version;
}

static void apply_isolation(struct model *model, const struct effect *effect)
{
    model->is_serializable = effect->after.is_serializable;
}

static bergy_status edit_schema(struct draft *draft, bergy_schema_edit edit,
                                const struct model *after)
{
    edit.struct_size = sizeof edit;
    note(" %s", edit.column != NULL ? edit.column : edit.name);
    bergy_status status =
        bergy_transaction_update_schema(draft->transaction, &edit, 1, NULL, &test_error);
    if (status == BERGY_OK) {
        record(draft, (struct effect){ .apply = apply_schema, .after = *after });
    }
    return status;
}

/* A dropped column's name comes up again. NULL if it is in use. */
static const char *draw_name(const struct model_schema *schema)
{
    static const char *const names[] = { "k", "s", "d", "p", "q", "r" };
    const char *name = names[draw(BG_COUNT(names))];
    for (int i = 0; i < schema->width; i++) {
        if (strcmp(schema->columns[schema->order[i]].name, name) == 0) {
            return NULL;
        }
    }
    return name;
}

static bool is_partitioned_by(const struct model *model, int id)
{
    bool found = false;
    for (int i = 0; i < model->spec.count; i++) {
        found |= model->spec.items[i].id == id;
    }
    return found;
}

static void add_column(struct draft *draft)
{
    static const bergy_kind kinds[] = { BERGY_KIND_INT, BERGY_KIND_FLOAT, BERGY_KIND_STRING,
                                        BERGY_KIND_DATE };
    struct model after = draft->model;
    struct model_column column = { .name = draw_name(&after.schema) };

    if (column.name == NULL || after.schema.last_id + 1 == MAX_FIELDS) {
        return;
    }
    column.kind = kinds[draw(BG_COUNT(kinds))];
    column.initial_default = after.format_version >= 3 && one_in(2) ? draw(RANKS) : NULL_RANK;
    column.write_default = column.initial_default;
    column.required = column.initial_default != NULL_RANK && one_in(2);
    after.schema.columns[++after.schema.last_id] = column;
    after.schema.order[after.schema.width++] = after.schema.last_id;
    assert_ok(
        edit_schema(draft,
                    (bergy_schema_edit){ .action = BERGY_SCHEMA_ADD_COLUMN,
                                         .required = column.required,
                                         .name = column.name,
                                         .type = kind_name(column.kind),
                                         .value = rank_text(column.kind, column.write_default) },
                    &after));
}

static void take_out(struct model_schema *schema, int id)
{
    int kept = 0;
    for (int i = 0; i < schema->width; i++) {
        schema->order[kept] = schema->order[i];
        kept += schema->order[i] != id;
    }
    schema->width = kept;
}

static void drop_column(struct draft *draft)
{
    struct model after = draft->model;
    int id = draw_column(&after.schema);
    bergy_schema_edit edit = { .action = BERGY_SCHEMA_DROP_COLUMN,
                               .column = after.schema.columns[id].name };
    if (after.schema.width <= 3) {
        return;
    }
    take_out(&after.schema, id);
    after.schema.columns[id].name = NULL;
    if (is_partitioned_by(&after, id) || after.sort_id == id) {
        assert_fails(edit_schema(draft, edit, &after), BERGY_INVALID, "uses it");
    } else {
        assert_ok(edit_schema(draft, edit, &after));
    }
}

static void rename_column(struct draft *draft)
{
    struct model after = draft->model;
    struct model_column *column = &after.schema.columns[draw_column(&after.schema)];
    bergy_schema_edit edit = { .action = BERGY_SCHEMA_RENAME_COLUMN, .column = column->name };
    edit.name = draw_name(&after.schema);
    column->name = edit.name;
    if (edit.name != NULL) {
        assert_ok(edit_schema(draft, edit, &after));
    }
}

static void move_column(struct draft *draft)
{
    struct model after = draft->model;
    int id = draw_column(&after.schema);
    if (after.schema.order[0] == id) {
        return;
    }
    take_out(&after.schema, id);
    for (int i = after.schema.width++; i > 0; i--) {
        after.schema.order[i] = after.schema.order[i - 1];
    }
    after.schema.order[0] = id;
    assert_ok(edit_schema(draft,
                          (bergy_schema_edit){ .action = BERGY_SCHEMA_MOVE_FIRST,
                                               .column = after.schema.columns[id].name },
                          &after));
}

static void promote_column(struct draft *draft)
{
    static const bergy_kind wider[] = { [BERGY_KIND_INT] = BERGY_KIND_LONG,
                                        [BERGY_KIND_FLOAT] = BERGY_KIND_DOUBLE,
                                        [BERGY_KIND_DATE] = BERGY_KIND_TIMESTAMP,
                                        [BERGY_KIND_STRING] = BERGY_KIND_UNKNOWN };
    struct model after = draft->model;
    struct model_column *column = &after.schema.columns[draw_column(&after.schema)];

    column->kind = wider[column->kind];
    if (column->kind == BERGY_KIND_UNKNOWN) {
        return;
    }
    bergy_status status = edit_schema(draft,
                                      (bergy_schema_edit){ .action = BERGY_SCHEMA_SET_TYPE,
                                                           .column = column->name,
                                                           .type = kind_name(column->kind) },
                                      &after);
    if (column->kind == BERGY_KIND_TIMESTAMP && after.format_version < 3) {
        assert_fails(status, BERGY_INVALID, NULL);
    } else if (column->kind == BERGY_KIND_TIMESTAMP && status != BERGY_OK) {
        assert_fails(status, BERGY_INVALID, "partition field");
    } else {
        assert_ok(status);
    }
}

static void change_default(struct draft *draft)
{
    struct model after = draft->model;
    struct model_column *column = &after.schema.columns[draw_column(&after.schema)];
    int rank = draw(RANKS);
    if (after.format_version >= 3 && rank != column->write_default) {
        column->write_default = rank;
        assert_ok(edit_schema(draft,
                              (bergy_schema_edit){ .action = BERGY_SCHEMA_SET_DEFAULT,
                                                   .column = column->name,
                                                   .value = rank_text(column->kind, rank) },
                              &after));
    }
}

/* A null that has been deleted may still be in a file, and so may be refused. */
static void change_required(struct draft *draft)
{
    struct model after = draft->model;
    struct model_column *column = &after.schema.columns[draw_column(&after.schema)];
    bool never_had_null = true;

    column->required = !column->required;
    if (column->required && draft->is_rival && is_ref_moving) {
        return;
    }
    for (int branch = MAIN; branch < TAG; branch++) {
        never_had_null &= fits_schema(&after, after.refs[branch]);
    }
    bergy_status status =
        edit_schema(draft,
                    (bergy_schema_edit){ .action = column->required ? BERGY_SCHEMA_SET_REQUIRED
                                                                    : BERGY_SCHEMA_SET_OPTIONAL,
                                         .column = column->name },
                    &after);
    if (status != BERGY_OK) {
        assert_false(never_had_null);
        assert_fails(status, BERGY_INVALID, "cannot be required");
    }
}

static const char *term_text(const struct model_schema *schema, struct model_term term)
{
    static const char *const openings[] = { "identity(", "truncate(4, ", "bucket(3, ", "month(" };
    return bg_arena_printf(&model_arena, "%s%s)", openings[term.transform],
                           schema->columns[term.id].name);
}

static struct model_term draw_term(const struct model_schema *schema)
{
    struct model_term term = { draw_column(schema), IDENTITY };
    bergy_kind kind = schema->columns[term.id].kind;
    if (kind == BERGY_KIND_INT || kind == BERGY_KIND_LONG) {
        term.transform = (enum model_transform)draw(MONTH);
    } else if ((kind == BERGY_KIND_DATE || kind == BERGY_KIND_TIMESTAMP) && !one_in(4)) {
        term.transform = MONTH;
    }
    return term;
}

static void change_spec(struct draft *draft)
{
    struct model after = draft->model;
    struct model_terms *spec = &after.spec;
    struct model_term term = draw_term(&after.schema);
    bergy_spec_edit edit = BERGY_INIT(bergy_spec_edit);

    if (is_partitioned_by(&after, term.id) || draw(MAX_TERMS) < spec->count) {
        struct model_term *dropped = &spec->items[draw(spec->count)];
        edit.action = BERGY_SPEC_DROP_FIELD;
        term = *dropped;
        *dropped = spec->items[--spec->count];
    } else {
        edit.action = BERGY_SPEC_ADD_FIELD;
        edit.name = bg_arena_printf(&model_arena, "part_%d", next_serial());
        spec->items[spec->count++] = term;
    }
    edit.field = term_text(&after.schema, term);
    note(" %s %s", edit.name != NULL ? "add" : "drop", edit.field);
    assert_ok(bergy_transaction_update_spec(draft->transaction, &edit, 1, NULL, &test_error));
    record(draft, (struct effect){ .apply = apply_spec, .after = after });
}

static void change_order(struct draft *draft)
{
    struct model after = draft->model;
    after.sort_id = after.sort_id != 0 ? 0 : draw_column(&after.schema);
    const char *order = after.schema.columns[after.sort_id].name;
    assert_ok(bergy_transaction_set_sort_order(draft->transaction, order, &test_error));
    record(draft, (struct effect){ .apply = apply_order, .after = after });
}

static void upgrade(struct draft *draft)
{
    struct model after = draft->model;
    if (after.format_version < 3) {
        after.format_version += 1 + draw(3 - after.format_version);
        note(" to %d", after.format_version);
        assert_ok(bergy_transaction_upgrade(draft->transaction, after.format_version, &test_error));
        record(draft, (struct effect){ .apply = apply_format, .after = after });
    }
}

static void change_properties(struct draft *draft)
{
    static const char *const modes[] = { "merge-on-read", "merge-on-read", "copy-on-write" };
    struct model after = draft->model;
    after.is_serializable = one_in(2);
    const char *level = after.is_serializable ? "serializable" : "snapshot";
    const char *delete_mode = modes[draw(BG_COUNT(modes))];
    const char *merge_mode = modes[draw(BG_COUNT(modes))];
    const char *granularity = one_in(2) ? "file" : "partition";
    const char *text = bg_arena_printf(
        &model_arena,
        "write.delete.isolation-level=%s write.merge.isolation-level=%s write.delete.mode=%s "
        "write.merge.mode=%s write.delete.granularity=%s write.metadata.metrics.default=%s "
        "write.update.isolation-level=%s write.update.mode=%s",
        level, level, delete_mode, merge_mode, granularity, one_in(5) ? "none" : "full", level,
        modes[draw(BG_COUNT(modes))]);

    note(" %s", text);
    assert_ok(bergy_transaction_set_properties(draft->transaction, test_properties(text), NULL, 0,
                                               &test_error));
    record(draft, (struct effect){ .apply = apply_isolation, .after = after, .is_blind = true });
}

const struct operation evolve_operations[] = {
    { "add column", 4, add_column },
    { "drop column", 2, drop_column },
    { "rename column", 1, rename_column },
    { "move column", 1, move_column },
    { "promote column", 3, promote_column },
    { "change default", 1, change_default },
    { "change required", 2, change_required },
    { "change spec", 5, change_spec },
    { "change order", 1, change_order },
    { "upgrade", 2, upgrade },
    { "change properties", 6, change_properties },
    { 0 },
};
