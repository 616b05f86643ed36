/* Opening a file: finding its footer, and checking what the rest of the reader relies on. */
#include "format/parquet/read/file.h"

#include "base/alloc.h"
#include "format/parquet/read/footer/geo.h"
#include "format/parquet/seal.h"
#include "format/window.h"

#define MAGIC_BYTES 4
#define TRAILER_BYTES 8 /* The footer's length, and the magic. */
#define ENCRYPTED_MAGIC "PARE"
#define LOCAL_TAIL_BYTES (30 * BG_KIB)
#define MAX_FOOTER_BYTES (512 * BG_MIB)
#define MAX_ROWS (INT64_C(1) << 48)

bergy_status pqr_file_read(const struct bg_parquet_file *file, uint64_t offset, uint64_t len,
                           struct bg_buf *out, bergy_error *err)
{
    return bg_read_range(file->input, bg_buf_view(&file->tail), offset, len, out, err);
}

bool pqr_file_holds(const struct bg_parquet_file *file, struct pqr_extent extent)
{
    return extent.offset >= MAGIC_BYTES && (uint64_t)extent.offset <= file->size &&
           extent.length >= 0 && (uint64_t)extent.length <= file->size - (uint64_t)extent.offset;
}

bergy_status pqr_fail_checksum(const char *part, uint64_t offset, bergy_error *err)
{
    return bg_fail(err, BERGY_CORRUPT, "the %s at byte %zu fails its checksum", part,
                   (size_t)offset);
}

static bergy_status refuse_encryption(bergy_error *err)
{
    return bg_fail(err, BERGY_UNSUPPORTED, "encrypted Parquet files are not supported");
}

static bergy_status read_tail(struct bg_parquet_file *file, uint64_t len, bergy_error *err)
{
    file->tail.len = 0;
    return bg_input_read_into(file->input, file->size - len, len, &file->tail, err);
}

static bergy_status read_footer(struct bg_parquet_file *file, struct bg_str *out, bergy_error *err)
{
    size_t guess = file->is_remote ? BG_PARQUET_TAIL_BYTES : LOCAL_TAIL_BYTES;
    bergy_status rc;

    if (file->size < MAGIC_BYTES + TRAILER_BYTES) {
        return bg_fail(err, BERGY_CORRUPT, "not a Parquet file: it has only %zu bytes",
                       (size_t)file->size);
    }
    BG_TRY(read_tail(file, BG_MIN(file->size, guess), err));
    if (bg_str_ends_with(bg_buf_view(&file->tail), bg_str_c(ENCRYPTED_MAGIC))) {
        return refuse_encryption(err);
    }
    if (!bg_str_ends_with(bg_buf_view(&file->tail), bg_str_c(PQ_MAGIC))) {
        return bg_fail(err, BERGY_CORRUPT,
                       "not a Parquet file, or one that was cut short: it does not end in PAR1");
    }
    size_t len = bg_load_u32(file->tail.data + file->tail.len - TRAILER_BYTES);
    if (len > file->size - MAGIC_BYTES - TRAILER_BYTES) {
        return bg_fail(err, BERGY_CORRUPT, "the footer claims to be longer than the file");
    }
    if (len > MAX_FOOTER_BYTES) {
        return bg_fail(err, BERGY_LIMIT, "the footer passes the limit of 512 MiB");
    }
    if (len + TRAILER_BYTES > file->tail.len) {
        BG_TRY(read_tail(file, len + TRAILER_BYTES, err));
    }
    *out = bg_str_of(file->tail.data + file->tail.len - TRAILER_BYTES - len, len);
    file->is_sealed = pq_footer_is_sealed(*out);
    if (file->is_sealed && !pq_seal_holds(*out)) {
        rc = pqr_fail_checksum("footer", file->size - TRAILER_BYTES - len, err);
    }
done:
    return rc;
}

static bergy_status describe_group(const struct bg_parquet_file *file, size_t index,
                                   struct bg_parquet_group *out, bergy_error *err)
{
    const struct pqr_row_group *group = &file->footer.groups[index];
    if (group->row_count < 0 || group->row_count > MAX_ROWS - (int64_t)out->first_row ||
        group->chunk_count != file->tree.column_count) {
        return bg_fail(err, BERGY_CORRUPT, "row group %zu has a wrong number of rows or columns",
                       index);
    }
    out->row_count = (uint64_t)group->row_count;
    for (size_t i = 0; i < group->chunk_count; i++) {
        const struct pqr_chunk *chunk = &group->chunks[i];
        if (chunk->is_external) {
            return bg_fail(err, BERGY_UNSUPPORTED, "its columns are kept in other files");
        }
        if (!pqr_file_holds(file, chunk->pages)) {
            if (group->row_count == 0) {
                continue;
            }
            return bg_fail(err, BERGY_CORRUPT, "a column of row group %zu lies outside the file",
                           index);
        }
        if (chunk->value_count < group->row_count) {
            return bg_fail(err, BERGY_CORRUPT,
                           "a column of row group %zu has fewer values than the group has rows",
                           index);
        }
        if (out->offset == 0 || (uint64_t)chunk->pages.offset < out->offset) {
            out->offset = (uint64_t)chunk->pages.offset;
        }
        out->size_bytes += (uint64_t)chunk->pages.length;
    }
    return BERGY_OK;
}

static bergy_status describe(struct bg_parquet_file *file, bergy_error *err)
{
    size_t count = file->footer.group_count;
    struct bg_parquet_group *groups = BG_ARENA_ARRAY(&file->arena, struct bg_parquet_group, count);
    bergy_status rc;

    BG_TRY(bg_allocated(groups, err));
    file->info = (struct bg_parquet_info){ .type = file->tree.root->field->type,
                                           .has_shape_types = file->tree.has_shape_types,
                                           .has_field_ids = file->tree.has_field_ids,
                                           .group_count = count,
                                           .groups = groups,
                                           .key_values = file->footer.key_values };
    for (size_t i = 0; i < count; i++) {
        groups[i].first_row = file->info.row_count;
        BG_TRY(describe_group(file, i, &groups[i], err));
        file->info.row_count += groups[i].row_count;
    }
done:
    return rc;
}

bergy_status bg_parquet_open(struct bg_input *input, struct bg_parquet_file **out, bergy_error *err)
{
    struct bg_parquet_file *file = BG_NEW(struct bg_parquet_file);
    struct bg_str footer = { 0 };
    bergy_status rc;

    *out = NULL;
    if (file == NULL) {
        bg_input_close(input);
        return bg_no_memory(err);
    }
    file->input = input;
    file->size = bg_input_size(input);
    file->is_remote = bg_input_is_remote(input);
    BG_TRY(read_footer(file, &footer, err));
    BG_TRY(pqr_parse_footer(footer, &file->arena, &file->footer, err));
    if (file->footer.is_encrypted) {
        BG_TRY(refuse_encryption(err));
    }
    BG_TRY(pqr_tree_build(&file->footer, &file->arena, &file->tree, err));
    BG_TRY(pqr_geo_describe(&file->footer, &file->tree, &file->arena, err));
    BG_TRY(describe(file, err));
    *out = file;
    return BERGY_OK;
done:
    bg_blame_stored(file->input, rc, err);
    bg_parquet_close(file);
    return rc;
}

void bg_parquet_close(struct bg_parquet_file *file)
{
    if (file != NULL) {
        bg_input_close(file->input);
        bg_buf_dispose(&file->tail);
        bg_arena_dispose(&file->arena);
        bg_free(file);
    }
}

const struct bg_parquet_info *bg_parquet_info(const struct bg_parquet_file *file)
{
    return &file->info;
}
