/*
 * Beginning, reading and ending loans. A loan ends only when the borrower or a claim ends it. A
 * borrower that cannot be found may have moved, or may be about to be registered again.
 */
#include "catalog/owner/lending.h"

#include "base/clock.h"
#include "catalog/owner/intent.h"
#include "catalog/owner/names.h"
#include "io/io.h"
#include "io/location.h"
#include "io/place.h"

enum folder_kind {
    PLAIN_FOLDER,
    DATA_PATH,
    TABLE_FOLDER
};

struct metadata_search {
    size_t folder_len;
    enum folder_kind *kind;
};

/* A file further down is that of a table in a namespace, or of a table, that is named `metadata`.
 */
static bergy_status stop_at_metadata(void *context, const bergy_file_info *file, bergy_error *err)
{
    const struct metadata_search *search = context;
    struct bg_str location = bg_str_c(file->location);

    if (bg_place_parent(location).len > search->folder_len ||
        (!bg_is_metadata_name(location) && !bg_is_dropped_file(location))) {
        return BERGY_OK;
    }
    *search->kind = TABLE_FOLDER;
    return bg_fail(err, BERGY_CANCELLED, "the folder is a table's");
}

/*
 * Tells whether a folder is a table's. One that we may not read counts as plain, since we could
 * neither delete from it nor write in its record. Outside the folders that a server has granted,
 * the refusal comes as a failure to get credentials.
 */
static bergy_status classify(struct bg_folder_search *search, const char *folder,
                             enum folder_kind *out, bergy_error *err)
{
    const char *metadata = bg_arena_printf(&search->arena, "%s/metadata", folder);
    struct bg_record record = { 0 };
    bergy_status rc;

    *out = PLAIN_FOLDER;
    BG_TRY(bg_allocated(metadata, err));
    BG_TRY(bg_record_read(search->io, folder, &search->arena, &record, err));
    for (size_t i = 0; i < record.count; i++) {
        enum bg_party_role role = record.parties[i].role;
        enum folder_kind kind = role == BG_PARTY_WRITER ? DATA_PATH : TABLE_FOLDER;
        *out = role == BG_PARTY_BORROWER ? *out : BG_MAX(*out, kind);
    }
    if (*out == PLAIN_FOLDER) {
        rc = bg_io_list(search->io, metadata, stop_at_metadata,
                        &(struct metadata_search){ strlen(metadata), out }, err);
    }
done:
    if (rc == BERGY_IO && !search->must_know && bg_io_is_remote(search->io, folder)) {
        return BERGY_OK;
    }
    return rc == BERGY_CANCELLED || rc == BERGY_DENIED || rc == BERGY_UNSUPPORTED ? BERGY_OK : rc;
}

static bergy_status kind_of(struct bg_folder_search *search, struct bg_str folder,
                            enum folder_kind *out, bergy_error *err)
{
    size_t index = bg_keyset_find(&search->folders, folder);
    bergy_status rc;

    if (index != BG_KEY_ABSENT) {
        *out = BG_BUF_ITEMS(&search->kinds, enum folder_kind)[index];
        return BERGY_OK;
    }
    const char *text = bg_arena_copy(&search->arena, folder.data, folder.len);
    BG_TRY(bg_allocated(text, err));
    BG_TRY(classify(search, text, out, err));
    bg_buf_append(&search->kinds, out, sizeof *out);
    BG_TRY(bg_buf_status(&search->kinds, err));
    BG_TRY(bg_keyset_add(&search->folders, folder, NULL, err));
done:
    return rc;
}

/*
 * Walks up from `place`. It skips folders such as `day=5`, which are many and are never a table's.
 */
static bergy_status find_above(struct bg_folder_search *search, struct bg_str place,
                               bool or_data_path, struct bg_str *out, bergy_error *err)
{
    for (*out = place; out->len > 0 && out->data[out->len - 1] != '/';
         *out = bg_place_parent(*out)) {
        struct bg_str name = bg_place_name(*out);
        enum folder_kind kind = PLAIN_FOLDER;
        bool looks = search->skips_none || memchr(name.data, '=', name.len) == NULL;
        bergy_status rc = looks ? kind_of(search, *out, &kind, err) : BERGY_OK;
        if (rc != BERGY_OK || kind >= (or_data_path ? DATA_PATH : TABLE_FOLDER)) {
            return rc;
        }
    }
    out->len = 0;
    return BERGY_OK;
}

bergy_status bg_folder_find_table(struct bg_folder_search *search, const char *location,
                                  bool or_data_path, const char **out, bergy_error *err)
{
    struct bg_buf place = { 0 };
    struct bg_str folder;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_real_place_of(search->io, location, &place, err));
    BG_TRY(find_above(search, bg_buf_view(&place), or_data_path, &folder, err));
    if (folder.len > 0) {
        *out = bg_arena_copy(&search->arena, folder.data, folder.len);
        BG_TRY(bg_allocated(*out, err));
    }
done:
    bg_buf_dispose(&place);
    return rc;
}

void bg_folder_search_dispose(struct bg_folder_search *search)
{
    bg_arena_dispose(&search->arena);
    bg_keyset_dispose(&search->folders);
    bg_buf_dispose(&search->kinds);
}

struct borrowing {
    struct bg_folder_search search;
    struct bg_buf home, place;
    struct bg_keyset lenders;
    struct bg_buf files; /* For each lender, a struct bg_buf of `const char *`. */
};

static bergy_status note_file(struct borrowing *state, const char *location, bergy_error *err)
{
    struct bg_str lender;
    size_t index = 0;
    bergy_status rc;

    BG_TRY(bg_real_place_of(state->search.io, location, &state->place, err));
    struct bg_str place = bg_buf_view(&state->place);
    BG_TRY(find_above(&state->search, bg_place_parent(place), true, &lender, err));
    if (lender.len == 0 || bg_str_equal(lender, bg_buf_view(&state->home))) {
        return BERGY_OK;
    }
    BG_TRY(bg_keyset_add(&state->lenders, lender, &index, err));
    if (index == BG_BUF_COUNT(&state->files, struct bg_buf)) {
        bg_buf_append(&state->files, &(struct bg_buf){ 0 }, sizeof(struct bg_buf));
    }
    const char *rest =
        bg_arena_copy(&state->search.arena, place.data + lender.len, place.len - lender.len);
    BG_TRY(bg_buf_status(&state->files, err));
    BG_TRY(bg_allocated(rest, err));
    bg_buf_append(BG_BUF_ITEMS(&state->files, struct bg_buf) + index, (const void *)&rest,
                  sizeof rest);
done:
    return rc;
}

/*
 * Withdraws the loan if a cleanup is deleting one of its files. A cleanup declares its files before
 * it looks for loans, so either it has seen this loan or we see its intent.
 */
static bergy_status check_spared(bergy_io *io, const struct bg_party *loan, bergy_error *err)
{
    struct bg_keyset names = { 0 };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < loan->file_count; i++) {
        BG_TRY(bg_keyset_add(&names, bg_str_c(bg_location_name(loan->files[i])), NULL, err));
    }
    BG_TRY(bg_intents_check_spared(io, loan->folder, &names, err));
done:
    if (rc != BERGY_OK) {
        bg_io_discard(io, loan->location);
    }
    bg_keyset_dispose(&names);
    return rc;
}

static bergy_status add_loan(struct borrowing *state, size_t index, struct bg_party party,
                             bergy_error *err)
{
    const struct bg_buf *files = BG_BUF_ITEMS(&state->files, struct bg_buf) + index;
    struct bg_str folder = bg_keyset_key(&state->lenders, index);
    bergy_status rc;

    party.folder = bg_arena_copy(&state->search.arena, folder.data, folder.len);
    party.files = BG_BUF_ITEMS(files, const char *);
    party.file_count = BG_BUF_COUNT(files, const char *);
    BG_TRY(bg_allocated(party.folder, err));
    BG_TRY(bg_buf_status(files, err));
    rc = bg_record_put(state->search.io, &party, &state->search.arena, err);
    if (rc == BERGY_DENIED || rc == BERGY_UNSUPPORTED) {
        bg_error_prefix(err,
                        "the table at %s could delete these files of its own, and cannot be told "
                        "that they are in use; append them instead",
                        party.folder);
    }
    BG_TRY(rc);
    BG_TRY(check_spared(state->search.io, &party, err));
done:
    return rc;
}

bergy_status bg_loans_begin(struct bg_parties *borrower, const char *const *locations, size_t count,
                            bergy_error *err)
{
    struct borrowing state = { .search.io = borrower->table->io };
    struct bg_party party;
    bergy_status rc;

    BG_TRY(bg_parties_describe_us(borrower, BG_PARTY_BORROWER, &party, err));
    party.claimed_ms = bg_now_ms();
    BG_TRY(bg_real_place_of(state.search.io, party.home, &state.home, err));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(note_file(&state, locations[i], err));
    }
    for (size_t i = 0; i < state.lenders.count; i++) {
        BG_TRY(add_loan(&state, i, party, err));
    }
done:
    for (size_t i = 0; i < BG_BUF_COUNT(&state.files, struct bg_buf); i++) {
        bg_buf_dispose(BG_BUF_ITEMS(&state.files, struct bg_buf) + i);
    }
    bg_buf_dispose(&state.files);
    bg_buf_dispose(&state.home);
    bg_buf_dispose(&state.place);
    bg_keyset_dispose(&state.lenders);
    bg_folder_search_dispose(&state.search);
    return rc;
}

static bergy_status list_places(const struct bg_party *loan, struct bg_buf *folder,
                                struct bg_keyset *out, bergy_error *err)
{
    size_t len = folder->len;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < loan->file_count; i++) {
        bg_buf_append_text(folder, loan->files[i]);
        BG_TRY(bg_buf_status(folder, err));
        BG_TRY(bg_keyset_add(out, bg_buf_view(folder), NULL, err));
        folder->len = len;
    }
done:
    return rc;
}

bergy_status bg_loans_visit(bergy_io *io, const char *folder, const char *home,
                            bg_loan_visitor visit, void *context, bergy_error *err)
{
    struct bg_arena arena = { 0 };
    struct bg_buf place = { 0 };
    struct bg_keyset places = { 0 };
    struct bg_record record;
    bergy_status rc;

    BG_TRY(bg_record_read(io, folder, &arena, &record, err));
    BG_TRY(bg_real_place_of(io, folder, &place, err));
    for (struct bg_party *loan = record.parties; loan < record.parties + record.count; loan++) {
        bool is_here = false;
        bool is_ours = false;
        if (loan->role == BG_PARTY_BORROWER) {
            BG_TRY(bg_party_follow(loan, io, folder, &arena, &is_here, err));
        }
        if (is_here) {
            BG_TRY(bg_same_place(io, loan->home, home, &is_ours, err));
            BG_TRY(list_places(loan, &place, &places, err));
            BG_TRY(visit(context, loan, is_ours, &places, err));
            bg_keyset_dispose(&places);
            places = (struct bg_keyset){ 0 };
        }
    }
done:
    bg_keyset_dispose(&places);
    bg_buf_dispose(&place);
    bg_arena_dispose(&arena);
    return rc;
}

struct ending {
    bergy_io *io;
    const struct bg_keyset *needed;
};

static bergy_status end_loan(void *context, const struct bg_party *loan, bool is_ours,
                             const struct bg_keyset *places, bergy_error *err)
{
    const struct ending *ending = context;
    bool is_over = is_ours;

    for (size_t i = 0; i < places->count && is_over; i++) {
        is_over = !bg_keyset_has(ending->needed, bg_keyset_key(places, i));
    }
    return is_over ? bg_record_remove(ending->io, loan->location, err) : BERGY_OK;
}

void bg_loans_end(bergy_io *io, const char *folder, const char *home,
                  const struct bg_keyset *needed)
{
    bergy_status ignored =
        bg_loans_visit(io, folder, home, end_loan, &(struct ending){ io, needed }, NULL);
    (void)ignored;
}

struct reading {
    int64_t claimed_ms;
    struct bg_keyset *places;
    struct bg_party_label *borrower;
};

/*
 * Our own loans count too: in a data path that tables share, a file that we borrowed is another
 * table's.
 */
static bergy_status read_loan(void *context, const struct bg_party *loan, bool is_ours,
                              const struct bg_keyset *places, bergy_error *err)
{
    const struct reading *reading = context;
    bergy_status rc = BERGY_OK;

    if (!is_ours && loan->claimed_ms < reading->claimed_ms) {
        return BERGY_OK;
    }
    if (!is_ours) {
        *reading->borrower = bg_party_label(loan);
    }
    for (size_t i = 0; i < places->count && rc == BERGY_OK; i++) {
        rc = bg_keyset_add(reading->places, bg_keyset_key(places, i), NULL, err);
    }
    return rc;
}

bergy_status bg_loans_read(bergy_io *io, const char *folder, const char *home, int64_t claimed_ms,
                           struct bg_keyset *places, struct bg_party_label *borrower,
                           bergy_error *err)
{
    return bg_loans_visit(io, folder, home, read_loan,
                          &(struct reading){ claimed_ms, places, borrower }, err);
}
