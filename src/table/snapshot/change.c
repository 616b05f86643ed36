/* The lists of a change. */
#include "table/snapshot/change.h"

bergy_status bg_change_list(struct bg_change *change, struct bg_buf *list,
                            const struct bg_data_file *file, bergy_error *err)
{
    struct bg_data_file *copy = BG_ARENA_NEW(&change->arena, struct bg_data_file);
    bergy_status rc;

    BG_TRY(bg_allocated(copy, err));
    BG_TRY(bg_data_file_copy(file, list == &change->added, &change->arena, copy, err));
    bg_buf_append(list, &copy, sizeof copy);
    BG_TRY(bg_buf_status(list, err));
done:
    return rc;
}

size_t bg_change_files_data_count(struct bg_change_files list)
{
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        count += list.items[i]->content == BG_CONTENT_DATA;
    }
    return count;
}

bool bg_change_needs_rows(const struct bg_change *change)
{
    return change->refuses_new_deletes ||
           bg_change_files_data_count(bg_change_files_of(&change->added)) > 0;
}

bergy_status bg_change_set_basis(struct bg_change *change, const struct bg_snapshot *snapshot,
                                 bergy_error *err)
{
    if (change->rebase == BG_REBASE_NEVER || snapshot == NULL || snapshot->manifest_list == NULL) {
        change->rebase = BG_REBASE_NEVER;
        return BERGY_OK;
    }
    change->basis.manifest_list = bg_arena_strdup(&change->arena, snapshot->manifest_list);
    return bg_allocated(change->basis.manifest_list, err);
}

void bg_data_file_identity(struct bg_buf *out, const struct bg_data_file *file)
{
    bg_buf_append_text(out, file->path);
    if (file->format == BG_FORMAT_PUFFIN) {
        bg_buf_append_byte(out, 0);
        bg_buf_append(out, &file->content_offset, sizeof file->content_offset);
    }
}

void bg_manifest_identity(struct bg_buf *out, const struct bg_manifest *manifest)
{
    bg_buf_append_text(out, manifest->path);
    bg_buf_append(out, &manifest->sequence_number, sizeof manifest->sequence_number);
    bg_buf_append(out, &manifest->first_row_id, sizeof manifest->first_row_id);
}

void bg_change_dispose(struct bg_change *change)
{
    for (size_t i = 0; i < BG_BUF_COUNT(&change->tables, struct bg_metadata *); i++) {
        bg_metadata_release(BG_BUF_ITEMS(&change->tables, struct bg_metadata *)[i]);
    }
    bg_buf_dispose(&change->tables);
    bg_keyset_dispose(&change->replaced_manifests);
    bg_buf_dispose(&change->added);
    bg_buf_dispose(&change->imported);
    bg_buf_dispose(&change->removed);
    bg_buf_dispose(&change->targets);
    bg_keyset_dispose(&change->partitions);
    bg_arena_dispose(&change->arena);
}
