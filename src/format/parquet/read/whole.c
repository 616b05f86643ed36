/* A whole file as one source: its row groups in turn, with each batch's columns in parallel. */
#include "base/alloc.h"
#include "column/build.h"
#include "column/shapes.h"
#include "format/parquet/read/footer/source_type.h"
#include "format/parquet/read/request.h"

struct whole_file {
    struct bg_source source;
    struct bg_parquet_file *file;
    struct bg_parquet_read *read;
    struct bg_source *group;
    size_t next_group;
};

static void close_file(struct bg_source *source)
{
    struct whole_file *whole = (struct whole_file *)source;
    bg_source_close(whole->group);
    bg_parquet_read_free(whole->read);
    bg_parquet_close(whole->file);
    bg_free(whole);
}

static bergy_status add_index(const struct bg_range_index *index, uint64_t first_row,
                              struct bg_column *batch, bergy_error *err)
{
    struct bg_column *children =
        bg_realloc(batch->children, batch->child_count + 1, sizeof *children);
    bergy_status rc;

    BG_TRY(bg_allocated(children, err));
    batch->children = children;
    struct bg_column *column = &children[batch->child_count++];
    *column = (struct bg_column){ 0 };
    BG_TRY(bg_column_init(column, bg_type_of(BERGY_KIND_LONG), err));
    for (uint64_t row = first_row; row < first_row + batch->length; row++) {
        struct bg_value value = { .i = (int64_t)(index->start + (bg_i128)row * index->step) };
        BG_TRY(bg_column_append(column, &value, err));
    }
done:
    return rc;
}

/* From the decoded type to the source's. */
static bergy_status finish_batch(const struct whole_file *whole, struct bg_column *batch,
                                 bergy_error *err)
{
    const struct bg_parquet_file *file = whole->file;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < batch->child_count; i++) {
        const struct pqr_node *node = &file->tree.root->children[i];
        if (node->shape_type != NULL) {
            BG_TRY(bg_shapes_from_coordinates(&batch->children[i], node->shape, node->shape_type,
                                              err));
        }
    }
    if (file->info.index.name != NULL) {
        BG_TRY(add_index(&file->info.index, whole->source.progress.rows, batch, err));
    }
    batch->type = whole->source.type;
done:
    if (rc != BERGY_OK) {
        bg_column_dispose(batch);
    }
    return rc;
}

static bergy_status next_batch(struct bg_source *source, struct bg_column *batch, bergy_error *err)
{
    struct whole_file *whole = (struct whole_file *)source;
    bergy_progress *progress = &source->progress;
    bergy_status rc = BERGY_OK;

    for (;;) {
        if (whole->group != NULL) {
            BG_TRY(bg_source_next(whole->group, batch, err));
        }
        if (batch->length > 0) {
            break;
        }
        bg_source_close(whole->group);
        whole->group = NULL;
        if (whole->next_group == whole->file->info.group_count) {
            return BERGY_OK;
        }
        BG_TRY(bg_parquet_read_group(whole->read, whole->next_group++, &whole->group, err));
    }
    BG_TRY(finish_batch(whole, batch, err));
    progress->rows += batch->length;
    progress->bytes =
        (uint64_t)((bg_u128)progress->total_bytes * progress->rows / progress->total_rows);
done:
    return rc;
}

static bergy_status decode_all(const struct bg_parquet_read *read, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; rc == BERGY_OK && i < read->file->info.group_count; i++) {
        struct bg_source *group = NULL;
        rc = bg_parquet_read_group(read, i, &group, err);
        rc = rc == BERGY_OK ? bg_source_visit(group, NULL, NULL, err) : rc;
        bg_source_close(group);
    }
    return rc;
}

/*
 * No one type holds every INT96: nanoseconds end in 2262, and Spark's files often have the year
 * 9999. So a column gets nanoseconds only if it cannot be read whole as microseconds.
 */
static bergy_status find_nanos(struct bg_parquet_file *file, struct pqr_node *node,
                               bergy_error *err)
{
    struct bg_parquet_read *read = NULL;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; bg_type_is_nested(node->field->type) && i < node->child_count; i++) {
        BG_TRY(find_nanos(file, &node->children[i], err));
    }
    if (pqr_node_is_leaf(node) && node->element->physical == PQ_INT96) {
        struct bg_read_request request = {
            .projection = bg_type_select(file->info.type, &node->field->id, 1, &file->arena),
            .is_import = true,
        };
        BG_TRY(bg_allocated(request.projection, err));
        BG_TRY(bg_parquet_prepare_own(file, &request, &read, err));
        rc = decode_all(read, err);
        node->has_nanos = rc == BERGY_INVALID;
        rc = node->has_nanos ? BERGY_OK : rc;
    }
done:
    bg_parquet_read_free(read);
    return rc;
}

bergy_status bg_parquet_source(struct bg_input *input, size_t threads, struct bg_source **out,
                               bergy_error *err)
{
    struct whole_file *whole = BG_NEW(struct whole_file);
    bergy_status rc;

    *out = NULL;
    if (whole == NULL) {
        bg_input_close(input);
        return bg_no_memory(err);
    }
    BG_TRY(bg_parquet_open(input, &whole->file, err));
    struct bg_parquet_file *file = whole->file;
    BG_TRY(bg_parquet_describe(file, err));
    BG_TRY(find_nanos(file, file->tree.root, err));
    struct bg_read_request request = { .projection = pqr_decoded_type(file, &file->arena),
                                       .threads = threads };
    const struct bg_type *type = pqr_source_type(file, &file->arena);
    BG_TRY(bg_allocated(type != NULL ? request.projection : NULL, err));
    BG_TRY(bg_parquet_prepare_own(file, &request, &whole->read, err));
    whole->source = (struct bg_source){
        .type = type,
        .next = next_batch,
        .close = close_file,
        .progress = { .total_rows = file->info.row_count, .total_bytes = file->size },
    };
    *out = &whole->source;
    return BERGY_OK;
done:
    close_file(&whole->source);
    return rc;
}

const struct bg_parquet_file *bg_parquet_source_file(const struct bg_source *source)
{
    return ((const struct whole_file *)source)->file;
}
