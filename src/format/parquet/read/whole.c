/* A whole file as one source: its row groups in turn, with each batch's columns in parallel. */
#include "base/alloc.h"
#include "column/shapes.h"
#include "format/parquet/read/file.h"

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

static bergy_status encode_shapes(const struct bg_parquet_file *file, struct bg_column *batch,
                                  bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < batch->child_count; i++) {
        const struct pqr_node *node = &file->tree.root->children[i];
        if (node->shape_type != NULL) {
            BG_TRY(bg_shapes_from_coordinates(&batch->children[i], node->shape, node->shape_type,
                                              err));
        }
    }
    batch->type = file->info.source_type;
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
    BG_TRY(encode_shapes(whole->file, batch, err));
    progress->rows += batch->length;
    progress->bytes =
        (uint64_t)((bg_u128)progress->total_bytes * progress->rows / progress->total_rows);
done:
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
    const struct bg_parquet_info *info = &whole->file->info;
    struct bg_read_request request = { .projection = info->type, .threads = threads };
    BG_TRY(bg_parquet_prepare_own(whole->file, &request, &whole->read, err));
    whole->source = (struct bg_source){
        .type = info->source_type,
        .next = next_batch,
        .close = close_file,
        .progress = { .total_rows = info->row_count, .total_bytes = whole->file->size },
    };
    *out = &whole->source;
    return BERGY_OK;
done:
    close_file(&whole->source);
    return rc;
}
