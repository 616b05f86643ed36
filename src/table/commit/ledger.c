/* The ledger is a set of paths, with each file's kind and use beside it. */
#include "table/commit/ledger.h"

#include "base/invariant.h"
#include "io/io.h"

struct mark {
    enum bg_ledger_kind kind;
    bool is_used, is_gone;
    uint32_t attempt;
};

static struct bg_str with_nul(const char *path)
{
    return bg_str_of(path, strlen(path) + 1);
}

static struct mark *mark_at(const struct bg_ledger *ledger, size_t index)
{
    BG_ASSERT(ledger->paths.count == BG_BUF_COUNT(&ledger->marks, struct mark));
    BG_ASSERT(index < ledger->paths.count);
    return BG_BUF_ITEMS(&ledger->marks, struct mark) + index;
}

bergy_status bg_ledger_add(struct bg_ledger *ledger, const char *path, enum bg_ledger_kind kind,
                           bergy_error *err)
{
    if (!bg_buf_reserve(&ledger->marks, sizeof(struct mark))) {
        ledger->marks.failure = BERGY_OK;
        return bg_no_memory(err);
    }
    size_t index = 0;
    bergy_status rc = bg_keyset_add(&ledger->paths, with_nul(path), &index, err);
    if (ledger->paths.count > BG_BUF_COUNT(&ledger->marks, struct mark)) {
        bg_buf_append(&ledger->marks, &(struct mark){ .kind = kind }, sizeof(struct mark));
    }
    /* A file has one kind, and the name of one that was deleted is never used again. */
    BG_ASSERT(rc != BERGY_OK ||
              (mark_at(ledger, index)->kind == kind && !mark_at(ledger, index)->is_gone));
    return rc;
}

void bg_ledger_use(struct bg_ledger *ledger, const char *path)
{
    size_t index = bg_keyset_find(&ledger->paths, with_nul(path));
    if (index != BG_KEY_ABSENT) {
        struct mark *mark = mark_at(ledger, index);
        /* No snapshot may name a file that we have deleted. */
        BG_ASSERT(!mark->is_gone);
        mark->is_used = true;
        mark->attempt = ledger->attempt;
    }
}

const char *bg_ledger_used_metadata(const struct bg_ledger *ledger, size_t index)
{
    const struct mark *mark = mark_at(ledger, index);
    return mark->kind == BG_LEDGER_METADATA && mark->is_used && !mark->is_gone &&
                   mark->attempt == ledger->attempt
               ? (const char *)bg_keyset_key(&ledger->paths, index).data
               : NULL;
}

void bg_ledger_drop(struct bg_ledger *ledger, size_t index)
{
    struct mark *mark = mark_at(ledger, index);
    mark->kind = BG_LEDGER_METADATA;
    mark->is_used = false;
}

void bg_ledger_drop_path(struct bg_ledger *ledger, const char *path)
{
    size_t index = bg_keyset_find(&ledger->paths, with_nul(path));
    if (index != BG_KEY_ABSENT) {
        bg_ledger_drop(ledger, index);
    }
}

static void discard(struct bg_ledger *ledger, bergy_io *io, size_t index)
{
    struct mark *mark = mark_at(ledger, index);
    if (!mark->is_gone) {
        bg_io_discard(io, (const char *)bg_keyset_key(&ledger->paths, index).data);
        mark->is_gone = true;
    }
}

void bg_ledger_discard_from(struct bg_ledger *ledger, bergy_io *io, size_t count)
{
    for (size_t i = count; i < ledger->paths.count; i++) {
        discard(ledger, io, i);
    }
}

bool bg_ledger_will_keep(const struct bg_ledger *ledger, const char *path)
{
    size_t index = bg_keyset_find(&ledger->paths, with_nul(path));
    return index == BG_KEY_ABSENT || bg_ledger_used_metadata(ledger, index) != NULL ||
           (mark_at(ledger, index)->kind == BG_LEDGER_DATA && !mark_at(ledger, index)->is_gone);
}

void bg_ledger_discard_unused(struct bg_ledger *ledger, bergy_io *io)
{
    for (size_t i = 0; i < ledger->paths.count; i++) {
        const struct mark *mark = mark_at(ledger, i);
        if (mark->kind == BG_LEDGER_METADATA && bg_ledger_used_metadata(ledger, i) == NULL) {
            discard(ledger, io, i);
        }
    }
}

void bg_ledger_dispose(struct bg_ledger *ledger)
{
    bg_keyset_dispose(&ledger->paths);
    bg_buf_dispose(&ledger->marks);
}
