/*
 * Grouping rows by partition. The transforms give each row its tuple, and a key set numbers the
 * tuples.
 */
#include "write/partitioner.h"

#include "base/alloc.h"
#include "column/transform.h"

/* Gives `tuples` a child for each field that is not void: a void one may have lost its source. */
static bergy_status transform_sources(const struct bg_spec *spec, const struct bg_column *batch,
                                      struct bg_column *tuples, bergy_error *err)
{
    for (size_t i = 0; i < spec->field_count; i++) {
        const struct bg_partition_field *field = &spec->fields[i];
        if (field->transform.kind == BG_VOID) {
            continue;
        }
        bergy_status rc =
            bg_column_transform(bg_column_find(batch, field->source_id), field->transform,
                                &tuples->children[tuples->child_count++], err);
        if (rc != BERGY_OK) {
            bg_error_prefix(err, "partition field '%s'", field->name);
            return rc;
        }
    }
    return BERGY_OK;
}

static bergy_status keep_tuple(struct bg_partitioner *partitioner, const struct bg_column *tuples,
                               size_t row, bergy_error *err)
{
    const struct bg_spec *spec = partitioner->spec;
    const struct bg_column *column = tuples->children;
    struct bg_value *tuple =
        BG_ARENA_ARRAY(&partitioner->arena, struct bg_value, spec->field_count);
    bergy_status rc;

    BG_TRY(bg_allocated(tuple, err));
    for (size_t i = 0; i < spec->field_count; i++) {
        tuple[i] = BG_NULL_VALUE;
        if (spec->fields[i].transform.kind != BG_VOID) {
            tuple[i] = bg_column_value(column, row);
            BG_TRY(bg_value_keep(column->type, &tuple[i], &partitioner->arena, err));
            column++;
        }
    }
    bg_buf_append(&partitioner->tuples, &tuple, sizeof(struct bg_value *));
    rc = bg_buf_status(&partitioner->tuples, err);
done:
    return rc;
}

static bergy_status number_rows(struct bg_partitioner *partitioner, const struct bg_column *batch,
                                bergy_error *err)
{
    struct bg_column tuples = {
        .length = batch->length,
        .children = bg_alloc(partitioner->spec->field_count, sizeof(struct bg_column)),
    };
    bergy_status rc;

    BG_TRY(bg_allocated(tuples.children, err));
    BG_TRY(transform_sources(partitioner->spec, batch, &tuples, err));
    BG_TRY(bg_buf_resize(&partitioner->grouper.numbers, batch->length * sizeof(uint32_t), err));
    uint32_t *numbers = BG_BUF_ITEMS(&partitioner->grouper.numbers, uint32_t);
    BG_TRY(bg_keys_add(&partitioner->keys, &tuples, numbers, err));
    for (size_t row = 0; bg_partitioner_count(partitioner) < bg_keys_count(&partitioner->keys);
         row++) {
        if (numbers[row] == bg_partitioner_count(partitioner)) {
            BG_TRY(keep_tuple(partitioner, &tuples, row, err));
        }
    }
done:
    for (size_t i = 0; i < tuples.child_count; i++) {
        bg_column_dispose(&tuples.children[i]);
    }
    bg_free(tuples.children);
    return rc;
}

bergy_status bg_partitioner_group(struct bg_partitioner *partitioner, const struct bg_column *batch,
                                  struct bg_groups *out, bergy_error *err)
{
    bergy_status rc = number_rows(partitioner, batch, err);
    return rc != BERGY_OK ? rc
                          : bg_group_rows(&partitioner->grouper, batch,
                                          bg_partitioner_count(partitioner), out, err);
}

void bg_partitioner_trim(struct bg_partitioner *partitioner)
{
    bg_keys_dispose(&partitioner->keys);
    bg_grouper_dispose(&partitioner->grouper);
}

void bg_partitioner_dispose(struct bg_partitioner *partitioner)
{
    bg_partitioner_trim(partitioner);
    bg_buf_dispose(&partitioner->tuples);
    bg_arena_dispose(&partitioner->arena);
}
