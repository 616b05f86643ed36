/* Taking files off a change's lists. */
#include "table/rebase/work.h"

bergy_status bg_add_identity(struct bg_keyset *set, const struct bg_data_file *file,
                             bergy_error *err)
{
    struct bg_buf key = { 0 };
    bergy_status rc;

    bg_data_file_identity(&key, file);
    BG_TRY(bg_buf_status(&key, err));
    BG_TRY(bg_keyset_add(set, bg_buf_view(&key), NULL, err));
done:
    bg_buf_dispose(&key);
    return rc;
}

/* Adds to `out` those of the list's files that are in `set`, or those that are not. */
static bergy_status choose(const struct bg_buf *list, const struct bg_keyset *set, bool is_member,
                           struct bg_keyset *out, bergy_error *err)
{
    struct bg_change_files files = bg_change_files_of(list);
    struct bg_buf key = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < files.count; i++) {
        key.len = 0;
        bg_data_file_identity(&key, files.items[i]);
        BG_TRY(bg_buf_status(&key, err));
        if (bg_keyset_has(set, bg_buf_view(&key)) == is_member) {
            BG_TRY(bg_keyset_add(out, bg_buf_view(&key), NULL, err));
        }
    }
done:
    bg_buf_dispose(&key);
    return rc;
}

static bergy_status unlist_from(struct bg_buf *list, const struct bg_keyset *gone,
                                bool with_deletes, bergy_error *err)
{
    const struct bg_data_file **files = BG_BUF_ITEMS(list, const struct bg_data_file *);
    struct bg_buf key = { 0 };
    size_t kept = 0;

    for (size_t i = 0; i < bg_change_files_of(list).count; i++) {
        const char *target = with_deletes ? files[i]->referenced_data_file : NULL;
        key.len = 0;
        bg_data_file_identity(&key, files[i]);
        files[kept] = files[i];
        kept += !bg_keyset_has(gone, bg_buf_view(&key)) &&
                (target == NULL || !bg_keyset_has(gone, bg_str_c(target)));
    }
    list->len = kept * sizeof *files;
    bergy_status rc = bg_buf_status(&key, err);
    bg_buf_dispose(&key);
    return rc;
}

bergy_status bg_unlist(struct bg_change *change, const struct bg_keyset *files, bergy_error *err)
{
    struct bg_buf *lists[] = { &change->added, &change->removed, &change->targets };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < BG_COUNT(lists) && rc == BERGY_OK; i++) {
        rc = unlist_from(lists[i], files, true, err);
    }
    return rc;
}

bergy_status bg_unlist_stale(struct bg_rebase *rebase, bergy_error *err)
{
    struct bg_change *change = &rebase->edit.change;
    struct bg_keyset files = { 0 };
    bergy_status rc;

    BG_TRY(choose(&change->removed, &rebase->now.files, false, &files, err));
    for (size_t i = 0; i < rebase->stale_count; i++) {
        const struct bg_stale_file *stale = &rebase->stale[i];
        if (stale->now == NULL || bg_needs_new_vector(rebase, stale)) {
            BG_TRY(bg_add_identity(&files, stale->before->file, err));
        }
    }
    BG_TRY(bg_unlist(change, &files, err));
done:
    bg_keyset_dispose(&files);
    return rc;
}

/* They stay on the store until the commit ends, since later steps may stand on them. */
static bergy_status drop_unlisted(struct bg_rebase *rebase, struct bg_change_files were_added,
                                  bergy_error *err)
{
    struct bg_change_files added = bg_change_files_of(&rebase->edit.change.added);
    struct bg_keyset paths = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < added.count; i++) {
        BG_TRY(bg_keyset_add(&paths, bg_str_c(added.items[i]->path), NULL, err));
    }
    for (size_t i = 0; i < were_added.count; i++) {
        if (!bg_keyset_has(&paths, bg_str_c(were_added.items[i]->path))) {
            bg_ledger_drop_path(&rebase->edit.transaction->ledger, were_added.items[i]->path);
        }
    }
done:
    bg_keyset_dispose(&paths);
    return rc;
}

bergy_status bg_settle_lists(struct bg_rebase *rebase, bergy_error *err)
{
    struct bg_change *change = &rebase->edit.change;
    struct bg_keyset added = { 0 };
    struct bg_keyset both = { 0 };
    bergy_status rc;

    BG_TRY(choose(&change->added, &(struct bg_keyset){ 0 }, false, &added, err));
    BG_TRY(choose(&change->removed, &added, true, &both, err));
    BG_TRY(bg_unlist(change, &both, err));
    /* Only a file that the parent has counts as a target. */
    BG_TRY(unlist_from(&change->targets, &added, false, err));
    BG_TRY(drop_unlisted(rebase, rebase->were_added, err));
done:
    bg_keyset_dispose(&both);
    bg_keyset_dispose(&added);
    return rc;
}
