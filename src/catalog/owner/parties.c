/*
 * Finding out where each party stands. Other programs drop and rename tables without touching the
 * record, so a party counts as gone only if the record says so, or its own catalog does.
 */
#include "catalog/owner/parties.h"

#include <stdio.h>

#include "catalog/config.h"
#include "catalog/handle.h"
#include "catalog/sql/sql.h"
#include "io/location.h"
#include "io/place.h"

/* A search of a SQL catalog's rows for a table whose metadata lies beside ours. */
struct row_search {
    struct bg_parties *parties;
    const char *folder;
    bool is_our_database;
    const char *found;
};

static bergy_status spell_name(struct bg_parties *parties, bergy_error *err)
{
    struct bg_buf text = { 0 };
    bg_identifier_format(&text, parties->name);
    parties->name_text = bg_arena_take(&parties->arena, &text);
    return bg_allocated(parties->name_text, err);
}

static bool is_us(const struct bg_parties *parties, const struct bg_sql_table *row)
{
    const char *space = row->space;
    bergy_identifier name = parties->name;

    for (size_t i = 0; i + 1 < name.count; i++) {
        size_t len = strlen(name.parts[i]);
        if (strncmp(space, name.parts[i], len) != 0 ||
            space[len] != (i + 2 < name.count ? '.' : '\0')) {
            return false;
        }
        space += len + 1;
    }
    return strcmp(row->name, bg_identifier_last(name)) == 0 &&
           strcmp(row->catalog, parties->catalog->name) == 0;
}

static bergy_status lies_in(struct bg_parties *parties, const char *file, const char *folder,
                            bool *out, bergy_error *err)
{
    const char *parent = bg_location_parent(file, &parties->arena);
    return parent != NULL
               ? bg_same_place(bg_io_without_move(parties->table->io), parent, folder, out, err)
               : bg_no_memory(err);
}

static bergy_status check_row(void *context, const struct bg_sql_table *row, bergy_error *err)
{
    struct row_search *row_search = context;
    bool is_here = false;
    bergy_status rc = BERGY_OK;

    if (row_search->found == NULL &&
        !(row_search->is_our_database && is_us(row_search->parties, row))) {
        BG_TRY(lies_in(row_search->parties, row->found, row_search->folder, &is_here, err));
    }
    if (is_here) {
        row_search->found =
            bg_arena_printf(&row_search->parties->arena, "%s.%s", row->space, row->name);
        BG_TRY(bg_allocated(row_search->found, err));
    }
done:
    return rc;
}

static const char *metadata_folder(struct bg_parties *parties)
{
    struct bg_buf folder = { 0 };
    bg_metadata_append_folder(&folder, parties->table->metadata);
    folder.len = bg_location_trim(bg_buf_text(&folder)).len;
    return bg_arena_take(&parties->arena, &folder);
}

/*
 * The folder's last two segments. Comparing them first saves following the links of every row in a
 * large catalog.
 */
static struct bg_str ending_of(const char *folder)
{
    const char *start = bg_location_name(folder);
    start -= start > folder;
    while (start > folder && start[-1] != '/') {
        start--;
    }
    return bg_str_c(start);
}

static bergy_status search_rows(struct bg_parties *parties, bergy_catalog *catalog,
                                const char **found, bergy_error *err)
{
    struct row_search row_search = { parties, metadata_folder(parties), catalog == parties->catalog,
                                     NULL };
    bergy_error cause = { 0 };

    if (row_search.folder == NULL) {
        return bg_no_memory(err);
    }
    cause.status = bg_sql_visit_tables(catalog->backend.context, ending_of(row_search.folder),
                                       check_row, &row_search, &cause);
    *found = row_search.found;
    return cause.status == BERGY_OK ? BERGY_OK : bg_error_copy(err, &cause);
}

/*
 * Asks another SQLite catalog. If its database is absent it stays unasked, since it may have been
 * moved or be on another machine.
 */
static bergy_status ask_database(struct bg_parties *parties, struct bg_party *party,
                                 enum bg_standing *out, bergy_error *err)
{
    bergy_catalog *other = NULL;
    const char *found = NULL;
    bergy_status rc;

    *out = BG_STANDS_UNASKED;
    BG_TRY(bg_catalog_peek(parties->catalog, party->catalog, &other, err));
    if (other != NULL) {
        BG_TRY(search_rows(parties, other, &found, err));
        *out = found != NULL ? BG_STANDS_PRESENT : BG_STANDS_GONE;
        party->table = found != NULL ? found : party->table;
    }
done:
    parties->was_refused |= rc == BERGY_DENIED;
    bergy_catalog_release(other);
    return rc == BERGY_NO_MEMORY ? rc : BERGY_OK;
}

static bool has_our_uuid(const struct bg_parties *parties, const struct bg_party *party)
{
    const char *uuid = parties->table->metadata->uuid;
    return uuid == NULL || party->uuid[0] == '\0' || bg_str_is_fold(bg_str_c(uuid), party->uuid);
}

/*
 * Asks our own catalog about another of its names. If that name is gone the party stays unasked,
 * since the table may have been renamed.
 */
static bergy_status ask_by_name(struct bg_parties *parties, const struct bg_party *party,
                                enum bg_standing *out, bergy_error *err)
{
    struct bg_table_state other = { 0 };
    bergy_identifier *name = NULL;
    bool is_here = false;
    bergy_status rc;

    *out = BG_STANDS_UNASKED;
    BG_TRY(bergy_identifier_parse(party->table, &name, err));
    BG_TRY(bg_catalog_find(parties->catalog, *name, &other, err));
    BG_TRY(bg_same_place(other.io, other.metadata->location, parties->table->metadata->location,
                         &is_here, err));
    *out = is_here ? BG_STANDS_PRESENT : BG_STANDS_UNASKED;
done:
    bg_table_state_dispose(&other);
    bergy_free(name);
    return bg_is_inconclusive(rc) ? rc : BERGY_OK;
}

static bergy_status is_our_catalog(const struct bg_parties *parties, const struct bg_party *party,
                                   bool *out, bergy_error *err)
{
    const struct bg_site *site = &parties->catalog->site;

    *out = strcmp(party->catalog, bg_site_recorded_address(site)) == 0;
    return !*out && site->folder != NULL && bg_location_scheme(party->catalog).len > 0
               ? bg_same_place(parties->catalog->io, party->catalog, site->address, out, err)
               : BERGY_OK;
}

static bool has_our_name(const struct bg_parties *parties, const struct bg_party *party)
{
    struct bg_str name = bg_str_c(party->table);

    return strcmp(party->catalog, BG_HADOOP_ADDRESS) == 0 || bg_str_is(name, parties->name_text) ||
           (bg_catalog_folds_names(parties->catalog) && bg_str_is_fold(name, parties->name_text));
}

/*
 * In a SQL catalog one party stands for the whole database, whatever its table's name, because all
 * the rows are searched.
 */
static bergy_status judge_owner(struct bg_parties *parties, struct bg_party *party,
                                enum bg_standing *out, bergy_error *err)
{
    bool is_ours = false;
    bergy_status rc = is_our_catalog(parties, party, &is_ours, err);

    if (rc != BERGY_OK) {
        return rc;
    }
    if (is_ours && (bg_catalog_is_sql(parties->catalog) || has_our_name(parties, party))) {
        *out = has_our_uuid(parties, party) ? BG_STANDS_FOR_US : BG_STANDS_GONE;
        return BERGY_OK;
    }
    if (is_ours) {
        return ask_by_name(parties, party, out, err);
    }
    *out = BG_STANDS_UNASKED;
    return bg_location_under(party->catalog, "file://") != NULL
               ? ask_database(parties, party, out, err)
               : BERGY_OK;
}

/*
 * Recognises a renamed table. If no party stands for us, we are the owner in our own catalog that
 * has our UUID and whose name is gone.
 */
static void find_former_name(struct bg_parties *parties)
{
    for (size_t i = 0; i < parties->record.count; i++) {
        const struct bg_party *party = &parties->record.parties[i];
        if (party->role == BG_PARTY_OWNER && parties->standings[i] == BG_STANDS_UNASKED &&
            strcmp(party->catalog, bg_site_recorded_address(&parties->catalog->site)) == 0 &&
            has_our_uuid(parties, party) &&
            bg_parties_first(parties, BG_PARTY_OWNER, BG_STANDS_FOR_US) == NULL) {
            parties->standings[i] = BG_STANDS_FOR_US;
        }
    }
}

static bergy_status judge(struct bg_parties *parties, struct bg_party *party, enum bg_standing *out,
                          bergy_error *err)
{
    bool is_here = false;
    bergy_status rc;

    /* What the record says of the folder's past is true of a copy of the folder too. */
    if (party->role != BG_PARTY_BORROWER && party->uuid[0] != '\0' &&
        has_our_uuid(parties, party)) {
        parties->start = BG_MAX(parties->start, party->start);
        parties->claimed_ms = BG_MAX(parties->claimed_ms, party->claimed_ms);
        parties->has_dropped_name |= party->role == BG_PARTY_FORMER;
        if (party->role != BG_PARTY_FORMER) {
            parties->recorded_ms = BG_MAX(parties->recorded_ms, BG_MAX(party->modified_ms, 1));
        }
    }
    rc = bg_party_follow(party, bg_io_without_move(parties->table->io),
                         parties->table->metadata->location, &parties->arena, &is_here, err);
    /* A server's fence hides its own database, which is there all the same. */
    if (rc == BERGY_DENIED && strcmp(party->catalog, parties->catalog->site.address) == 0) {
        is_here = true;
        rc = BERGY_OK;
    }
    BG_TRY(rc);
    if (!is_here) {
        *out = BG_STANDS_ELSEWHERE;
    } else if (party->role == BG_PARTY_OWNER) {
        BG_TRY(judge_owner(parties, party, out, err));
    } else {
        *out = party->role == BG_PARTY_BORROWER ? BG_STANDS_UNASKED : BG_STANDS_GONE;
    }
done:
    return rc;
}

bergy_status bg_parties_read(struct bg_parties *parties, bergy_error *err)
{
    struct bg_record *record = &parties->record;
    bergy_status rc;

    BG_TRY(spell_name(parties, err));
    BG_TRY(bg_record_read(bg_io_without_move(parties->table->io),
                          parties->table->metadata->location, &parties->arena, record, err));
    parties->standings = BG_ARENA_ARRAY(&parties->arena, enum bg_standing, record->count);
    BG_TRY(bg_allocated(parties->standings, err));
    for (size_t i = 0; i < record->count; i++) {
        BG_TRY(judge(parties, &record->parties[i], &parties->standings[i], err));
    }
    find_former_name(parties);
done:
    return rc;
}

bergy_status bg_parties_find(struct bg_parties *parties, bergy_error *err)
{
    bergy_status rc = bg_parties_read(parties, err);
    return rc == BERGY_OK && bg_catalog_is_sql(parties->catalog)
               ? search_rows(parties, parties->catalog, &parties->other_table, err)
               : rc;
}

const struct bg_party *bg_parties_first(const struct bg_parties *parties, enum bg_party_role role,
                                        enum bg_standing standing)
{
    for (size_t i = 0; i < parties->record.count; i++) {
        if (parties->record.parties[i].role == role && parties->standings[i] == standing) {
            return &parties->record.parties[i];
        }
    }
    return NULL;
}

bool bg_parties_are_recorded(const struct bg_parties *parties)
{
    bool found = false;
    for (size_t i = 0; i < parties->record.count; i++) {
        const struct bg_party *party = &parties->record.parties[i];
        found |= (party->role == BG_PARTY_OWNER || party->role == BG_PARTY_FORMER) &&
                 parties->standings[i] != BG_STANDS_ELSEWHERE && has_our_uuid(parties, party);
    }
    return found;
}

static bergy_status ask_embedded(struct bg_parties *parties, struct bg_party *out,
                                 enum bg_standing *standing, bergy_error *err)
{
    static const char warehouse[] = "/" BG_EMBEDDED_WAREHOUSE "/";
    const char *path = bg_location_local_path(parties->table->metadata->location);
    bool is_ours = false;
    bergy_status rc = BERGY_OK;

    for (const char *at = path != NULL && path[0] == '/' ? strstr(path, warehouse) : NULL;
         at != NULL && *standing == BG_STANDS_UNASKED; at = strstr(at + 1, warehouse)) {
        out->catalog = bg_arena_printf(&parties->arena, "file://%.*s/" BG_EMBEDDED_DATABASE,
                                       (int)(at - path), path);
        BG_TRY(bg_allocated(out->catalog, err));
        BG_TRY(is_our_catalog(parties, out, &is_ours, err));
        *standing = BG_STANDS_FOR_US;
        BG_TRY(is_ours ? BERGY_OK : ask_database(parties, out, standing, err));
    }
done:
    return rc;
}

struct origin {
    struct bg_parties *parties;
    const char *database;
};

/*
 * Finds the database that ours was copied from, by the old path in a row whose file was copied too.
 */
static bergy_status note_origin(void *context, const struct bg_sql_table *row, bergy_error *err)
{
    struct origin *origin = context;
    const struct bg_site *site = &origin->parties->catalog->site;
    const char *rest =
        row->found != row->stored ? bg_location_under(row->found, site->folder) : NULL;

    if (rest == NULL || origin->database != NULL) {
        return BERGY_OK;
    }
    const char *path = bg_location_local_path(row->stored);
    origin->database =
        bg_arena_printf(&origin->parties->arena, "file://%.*s/%s",
                        (int)(strlen(path) - strlen(rest)), path, bg_location_name(site->address));
    return bg_allocated(origin->database, err);
}

static bergy_status ask_original(struct bg_parties *parties, struct bg_party *out,
                                 enum bg_standing *standing, bergy_error *err)
{
    const char *folder = parties->catalog->site.folder;
    struct origin origin = { parties, NULL };
    bergy_error cause = { 0 };

    if (folder == NULL || bg_location_under(parties->table->metadata->location, folder) != NULL) {
        return BERGY_OK;
    }
    cause.status = bg_sql_visit_tables(parties->catalog->backend.context, bg_str_c(""), note_origin,
                                       &origin, &cause);
    if (cause.status != BERGY_OK || origin.database == NULL) {
        return cause.status == BERGY_OK ? BERGY_OK : bg_error_copy(err, &cause);
    }
    out->catalog = origin.database;
    return ask_database(parties, out, standing, err);
}

bergy_status bg_parties_ask_neighbour(struct bg_parties *parties, struct bg_party *out,
                                      enum bg_standing *standing, bergy_error *err)
{
    enum bg_standing original = BG_STANDS_UNASKED;
    bergy_status rc;

    *standing = BG_STANDS_UNASKED;
    BG_TRY(bg_parties_describe_us(parties, BG_PARTY_OWNER, out, err));
    out->catalog_name = out->table = "";
    BG_TRY(ask_embedded(parties, out, standing, err));
    BG_TRY(*standing != BG_STANDS_PRESENT ? ask_original(parties, out, &original, err) : BERGY_OK);
    *standing = original == BG_STANDS_PRESENT ? original : *standing;
    out->catalog = *standing == BG_STANDS_PRESENT ? out->catalog : "";
done:
    return rc;
}

bergy_status bg_parties_describe_us(struct bg_parties *parties, enum bg_party_role role,
                                    struct bg_party *out, bergy_error *err)
{
    const struct bg_metadata *metadata = parties->table->metadata;
    bergy_status rc = spell_name(parties, err);

    *out = (struct bg_party){
        .role = role,
        .catalog = bg_site_recorded_address(&parties->catalog->site),
        .catalog_name = parties->catalog->site.name,
        .table = parties->name_text,
        .uuid = metadata->uuid != NULL ? metadata->uuid : "",
        .folder = metadata->location,
        .home = metadata->location,
        .start = parties->start,
        .claimed_ms = parties->claimed_ms,
    };
    return rc;
}

struct bg_party_label bg_party_label(const struct bg_party *party)
{
    struct bg_party_label label = { "the table in the catalog that it was registered from" };
    const char *path = bg_location_local_path(party->catalog);

    if (strcmp(party->catalog, BG_HADOOP_ADDRESS) == 0) {
        (void)snprintf(label.text, sizeof label.text, "'%s' in the Hadoop catalog around %s",
                       party->table, party->home);
    } else if (party->catalog[0] != '\0') {
        (void)snprintf(label.text, sizeof label.text, "'%s' in the catalog %s", party->table,
                       path != NULL ? path : party->catalog);
    }
    return label;
}
