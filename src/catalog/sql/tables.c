/* The SQL catalog's tables and views: one row each, which points at a metadata file. */
#include <stdlib.h>

#include "catalog/sql/moved.h"
#include "catalog/sql/sql.h"
#include "io/place.h"

#define IN_NAMESPACE " WHERE catalog_name = ? AND table_namespace = ?"
#define LIST "SELECT table_name FROM iceberg_tables" IN_NAMESPACE
#define LEAST_CATALOG "SELECT MIN(catalog_name) FROM iceberg_tables"
#define MAX_CATALOGS_TRIED 16
#define IS_NAMED IN_NAMESPACE " AND table_name = ?"
/* Rows from before the column was added hold null there, and are tables. */
#define IS_TABLE " AND (iceberg_type = 'TABLE' OR iceberg_type IS NULL)"
/*
 * A statement that sees only tables or only views, as the session says. Without the column
 * `iceberg_type` there are no views.
 */
#define OF_KIND(session, sql, tail)                                                                \
    ((session)->for_views                                                                          \
         ? ((session)->has_type ? sql " AND iceberg_type = 'VIEW'" tail : sql " AND 1 = 0" tail)   \
         : ((session)->has_type ? sql IS_TABLE tail : sql tail))

/* The three columns of a row's key, in the order of IS_NAMED. */
struct row_key {
    const char *catalog, *space, *table;
    bool is_view;
};

#define KEY(key) (key).catalog, (key).space, (key).table

static bergy_status make_key(const struct bg_sql_catalog *catalog, struct bg_sql_session *session,
                             bergy_identifier name, struct row_key *out, bergy_error *err)
{
    *out = (struct row_key){ catalog->name, "", bg_identifier_last(name), session->for_views };
    return bg_sql_namespace_key(session, bg_identifier_parent(name), &out->space, err);
}

struct page {
    struct bg_buf *names;
    size_t room;
};

static bergy_status add_to_page(void *context, const char *const *row, bergy_error *err)
{
    struct page *page = context;

    if (row[0] != NULL) {
        bg_buf_append(page->names, row[0], strlen(row[0]) + 1);
        page->room--;
    }
    bergy_status rc = bg_buf_status(page->names, err);
    return rc == BERGY_OK && page->room == 0 ? BERGY_CANCELLED : rc;
}

bergy_status bg_sql_read_table_names(struct bg_sql_session *session, const char *key,
                                     const char *after, size_t count, struct bg_buf *out,
                                     bergy_error *err)
{
    /* Oracle takes empty text for null, which nothing is greater than. */
    bool is_first = after[0] == '\0';
    struct bg_sql_statement statement = {
        .sql = is_first ? OF_KIND(session, LIST, " ORDER BY table_name")
                        : OF_KIND(session, LIST, " AND table_name > ? ORDER BY table_name"),
        .params = BG_SQL_PARAMS(session->catalog->name, key, is_first ? NULL : after),
        .visit = add_to_page,
        .context = &(struct page){ out, count },
        .max_rows = count,
    };

    return bg_sql_execute(session, &statement, err);
}

static bergy_status note_catalog(void *context, const char *const *row, bergy_error *err)
{
    const struct row_key *key = context;

    if (row[0] == NULL || strcmp(row[0], key->catalog) == 0) {
        bg_error_set(err, BERGY_NO_SUCH_TABLE, "it is a %s", key->is_view ? "table" : "view");
    } else {
        bg_error_set(err, BERGY_NO_SUCH_TABLE,
                     "the database has one under the catalog name '%s', and this catalog is '%s'",
                     row[0], key->catalog);
    }
    return BERGY_NO_SUCH_TABLE;
}

struct least_name {
    struct bg_arena *arena;
    const char *name;
};

static bergy_status note_least(void *context, const char *const *row, bergy_error *err)
{
    struct least_name *least = context;

    least->name = row[0] != NULL ? bg_arena_strdup(least->arena, row[0]) : NULL;
    return row[0] != NULL ? bg_allocated(least->name, err) : BERGY_OK;
}

/* Replaces `*name`, which starts as NULL, by the database's next catalog name or by NULL. */
static bergy_status next_catalog_name(struct bg_sql_session *session, const char **name,
                                      bergy_error *err)
{
    struct least_name least = { &session->arena, NULL };
    bergy_status rc = bg_sql_query(
        session, *name != NULL ? LEAST_CATALOG " WHERE catalog_name > ?" : LEAST_CATALOG,
        BG_SQL_PARAMS(*name), note_least, &least, err);

    *name = least.name;
    return rc;
}

/*
 * The commonest cause is that another program opened the same database under another name. The rows
 * are indexed by catalog name first, so each name is tried in turn, and no query reads them all.
 */
static bergy_status fail_no_table(struct bg_sql_session *session, struct row_key *key,
                                  bergy_error *err)
{
    const char *name = NULL;
    bergy_status rc = next_catalog_name(session, &name, err);

    for (int i = 0; rc == BERGY_OK && name != NULL && i < MAX_CATALOGS_TRIED; i++) {
        BG_TRY(bg_sql_query(session, "SELECT catalog_name FROM iceberg_tables" IS_NAMED,
                            BG_SQL_PARAMS(name, key->space, key->table), note_catalog, key, err));
        BG_TRY(next_catalog_name(session, &name, err));
    }
done:
    return rc != BERGY_OK ? rc : bg_sql_refuse(session, BERGY_NO_SUCH_TABLE, err);
}

/*
 * A row's metadata location: as it is stored, and where that file is now. NULL if the row has none.
 */
struct pointer {
    struct bg_sql_session *session;
    const struct row_key *key;
    const char *stored, *found;
};

static bergy_status note_pointer(void *context, const char *const *row, bergy_error *err)
{
    struct pointer *pointer = context;
    struct bg_arena *arena = &pointer->session->arena;

    if (row[0] == NULL) {
        return BERGY_OK;
    }
    pointer->stored = bg_arena_strdup(arena, row[0]);
    return pointer->stored != NULL ? bg_sql_find_moved(pointer->session->catalog,
                                                       pointer->key->space, pointer->key->table,
                                                       pointer->stored, arena, &pointer->found, err)
                                   : bg_no_memory(err);
}

static bergy_status read_pointer(struct bg_sql_session *session, const struct row_key *key,
                                 struct pointer *out, bergy_error *err)
{
    *out = (struct pointer){ .session = session, .key = key };
    return bg_sql_query(
        session, OF_KIND(session, "SELECT metadata_location FROM iceberg_tables" IS_NAMED, ""),
        BG_SQL_PARAMS(KEY(*key)), note_pointer, out, err);
}

/* `reply` may be NULL. */
static bergy_status find_table(struct bg_sql_session *session, struct row_key *key,
                               bergy_table_reply *reply, bergy_error *err)
{
    struct pointer pointer;
    bergy_status rc = read_pointer(session, key, &pointer, err);

    if (rc == BERGY_OK && reply != NULL) {
        bergy_table_reply_set(reply, pointer.found, NULL, 0, NULL);
    }
    return rc == BERGY_OK && session->row_count == 0 ? fail_no_table(session, key, err) : rc;
}

static bergy_status load_row(void *context, bool for_views, bergy_identifier name,
                             bergy_table_reply *reply, bergy_error *err)
{
    struct bg_sql_session session = { .for_views = for_views };
    struct row_key key;
    bergy_status rc;

    BG_TRY(make_key(context, &session, name, &key, err));
    BG_TRY(bg_sql_begin(context, BG_SQL_READ, &session, err));
    BG_TRY(find_table(&session, &key, reply, err));
done:
    bg_sql_dispose(&session);
    return rc;
}

/* Tables and views share their names. PyIceberg cannot reach a table outside every namespace. */
static bergy_status need_free_name(struct bg_sql_session *session, const struct row_key *key,
                                   bergy_error *err)
{
    bergy_status rc;

    if (key->space[0] == '\0') {
        return bg_fail(err, BERGY_INVALID, "a %s needs a namespace, as in 'default.%s'",
                       key->is_view ? "view" : "table", key->table);
    }
    BG_TRY(bg_sql_need_namespace(session, key->space, err));
    BG_TRY(bg_sql_run(session, "SELECT 1 FROM iceberg_tables" IS_NAMED, BG_SQL_PARAMS(KEY(*key)),
                      err));
    if (session->row_count > 0) {
        rc = bg_sql_refuse(session, BERGY_EXISTS, err);
    }
done:
    return rc;
}

#define INSERT "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, "

static bergy_status insert_table(struct bg_sql_session *session, const struct row_key *key,
                                 const char *location, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(need_free_name(session, key, err));
    BG_TRY(bg_sql_ensure_tables(session, err));
    if (key->is_view) {
        BG_TRY(bg_sql_ensure_type(session, err));
    }
    if (session->has_type) {
        rc = bg_sql_run(session, INSERT "metadata_location, iceberg_type) VALUES (?, ?, ?, ?, ?)",
                        BG_SQL_PARAMS(KEY(*key), location, key->is_view ? "VIEW" : "TABLE"), err);
    } else {
        rc = bg_sql_run(session, INSERT "metadata_location) VALUES (?, ?, ?, ?)",
                        BG_SQL_PARAMS(KEY(*key), location), err);
    }
done:
    return rc;
}

static bergy_status need_one_row(const struct bg_sql_session *session, bergy_error *err)
{
    if (session->row_count == 0) {
        return bg_fail(err, BERGY_CONFLICT, "another commit changed the table first");
    }
    if (session->row_count > 1) {
        return bg_fail(err, BERGY_CORRUPT, "iceberg_tables has %zu rows for one table",
                       session->row_count);
    }
    return BERGY_OK;
}

static bergy_status update_table(struct bg_sql_session *session, const struct row_key *key,
                                 const bergy_table_swap *swap, bergy_error *err)
{
    const char *expected = swap->expected_location;
    struct pointer pointer = { 0 };
    bergy_status rc;

    BG_TRY(session->catalog->site.folder != NULL ? read_pointer(session, key, &pointer, err)
                                                 : BERGY_OK);
    bool is_moved = pointer.found != NULL && strcmp(pointer.found, expected) == 0;
    const char *stored = is_moved ? pointer.stored : expected;
    if (strcmp(swap->metadata_location, expected) == 0) {
        /* An update that changes nothing still locks the row, which a query would not. */
        BG_TRY(
            bg_sql_run(session,
                       OF_KIND(session, "UPDATE iceberg_tables SET metadata_location = ?" IS_NAMED,
                               " AND metadata_location = ?"),
                       BG_SQL_PARAMS(stored, KEY(*key), stored), err));
    } else {
        BG_TRY(
            bg_sql_run(session,
                       OF_KIND(session,
                               "UPDATE iceberg_tables "
                               "SET metadata_location = ?, previous_metadata_location = ?" IS_NAMED,
                               " AND metadata_location = ?"),
                       BG_SQL_PARAMS(swap->metadata_location, expected, KEY(*key), stored), err));
    }
    BG_TRY(need_one_row(session, err));
done:
    return rc;
}

struct row_swap {
    struct row_key key;
    const bergy_table_swap *swap;
};

static int by_key(const void *left, const void *right)
{
    const struct row_key *a = &((const struct row_swap *)left)->key;
    const struct row_key *b = &((const struct row_swap *)right)->key;
    int order = strcmp(a->space, b->space);
    return order != 0 ? order : strcmp(a->table, b->table);
}

/* Every writer takes its rows in the same order, so that no two wait for each other. */
static bergy_status swap_rows(void *context, bool for_views, const bergy_identifier *names,
                              const bergy_table_swap *const *swaps, size_t count, bergy_error *err)
{
    struct bg_sql_session session = { .for_views = for_views };
    struct row_swap *rows = BG_ARENA_ARRAY(&session.arena, struct row_swap, count);
    const struct row_swap *row = NULL;
    bergy_status rc;

    BG_TRY(bg_allocated(rows, err));
    for (size_t i = 0; i < count; i++) {
        rows[i].swap = swaps[i];
        BG_TRY(make_key(context, &session, names[i], &rows[i].key, err));
    }
    qsort(rows, count, sizeof *rows, by_key);
    BG_TRY(bg_sql_begin(context, BG_SQL_WRITE, &session, err));
    for (row = rows; row < rows + count; row++) {
        BG_TRY(row->swap->expected_location == NULL
                   ? insert_table(&session, &row->key, row->swap->metadata_location, err)
                   : update_table(&session, &row->key, row->swap, err));
    }
    row = NULL;
    BG_TRY(bg_sql_commit(&session, err));
done:
    if (count > 1 && row != NULL) {
        bg_error_prefix(err, "table '%s.%s'%s", row->key.space, row->key.table,
                        rc == BERGY_EXISTS              ? " already exists"
                        : rc == BERGY_NO_SUCH_NAMESPACE ? " has no namespace"
                                                        : "");
    }
    bg_sql_dispose(&session);
    return rc;
}

static bergy_status rename_row(void *context, bool for_views, bergy_identifier from,
                               bergy_identifier to, bergy_error *err)
{
    struct bg_sql_session session = { .for_views = for_views };
    struct row_key old;
    struct row_key renamed;
    bergy_status rc;

    BG_TRY(make_key(context, &session, from, &old, err));
    BG_TRY(make_key(context, &session, to, &renamed, err));
    BG_TRY(bg_sql_begin(context, BG_SQL_WRITE, &session, err));
    BG_TRY(find_table(&session, &old, NULL, err));
    BG_TRY(need_free_name(&session, &renamed, err));
    BG_TRY(bg_sql_run(
        &session,
        OF_KIND(&session, "UPDATE iceberg_tables SET table_namespace = ?, table_name = ?" IS_NAMED,
                ""),
        BG_SQL_PARAMS(renamed.space, renamed.table, KEY(old)), err));
    BG_TRY(need_one_row(&session, err));
    BG_TRY(bg_sql_commit(&session, err));
done:
    bg_sql_dispose(&session);
    return rc;
}

static bergy_status drop_row(void *context, bool for_views, bergy_identifier name, bergy_error *err)
{
    struct bg_sql_session session = { .for_views = for_views };
    struct row_key key;
    bergy_status rc;

    BG_TRY(make_key(context, &session, name, &key, err));
    BG_TRY(bg_sql_begin(context, BG_SQL_WRITE, &session, err));
    BG_TRY(bg_sql_run(&session, OF_KIND(&session, "DELETE FROM iceberg_tables" IS_NAMED, ""),
                      BG_SQL_PARAMS(KEY(key)), err));
    if (session.row_count == 0) {
        BG_TRY(fail_no_table(&session, &key, err));
    }
    BG_TRY(bg_sql_commit(&session, err));
done:
    bg_sql_dispose(&session);
    return rc;
}

struct table_search {
    const struct bg_sql_catalog *catalog;
    struct bg_str ending;
    bg_sql_table_visitor visit;
    void *context;
    struct bg_arena *arena;
};

static bergy_status visit_row(void *context, const char *const *row, bergy_error *err)
{
    const struct table_search *table_search = context;
    struct bg_sql_table table = { row[0], row[1], row[2], row[3], NULL };

    if (row[0] == NULL || row[1] == NULL || row[2] == NULL || row[3] == NULL ||
        !bg_str_ends_with(bg_place_parent(bg_str_c(row[3])), table_search->ending)) {
        return BERGY_OK;
    }
    bergy_status rc = bg_sql_find_moved(table_search->catalog, table.space, table.name, row[3],
                                        table_search->arena, &table.found, err);
    return rc == BERGY_OK ? table_search->visit(table_search->context, &table, err) : rc;
}

/*
 * A pattern for LIKE that leaves most rows in the database. Databases differ in which characters
 * are special, so all that could be are matched by a wildcard.
 */
static const char *pattern_for(struct bg_str ending, struct bg_arena *arena)
{
    char *pattern = bg_arena_printf(arena, "%%%.*s%%", (int)ending.len, (const char *)ending.data);

    for (char *at = pattern; at != NULL && *at != '\0'; at++) {
        if (*at == '\\' || *at == '[' || (uint8_t)*at > '~') {
            *at = '%';
        }
    }
    return pattern;
}

bergy_status bg_sql_visit_tables(void *catalog, struct bg_str ending, bg_sql_table_visitor visit,
                                 void *context, bergy_error *err)
{
    struct bg_sql_session session = { 0 };
    struct table_search table_search = { catalog, ending, visit, context, &session.arena };
    const char *pattern = pattern_for(ending, &session.arena);
    bergy_status rc;

    BG_TRY(bg_allocated(pattern, err));
    BG_TRY(bg_sql_begin(catalog, BG_SQL_READ, &session, err));
    BG_TRY(
        bg_sql_query(&session,
                     OF_KIND(&session,
                             "SELECT catalog_name, table_namespace, table_name, "
                             "metadata_location FROM iceberg_tables WHERE metadata_location LIKE ?",
                             ""),
                     BG_SQL_PARAMS(pattern), visit_row, &table_search, err));
done:
    bg_sql_dispose(&session);
    return rc;
}

bergy_status bg_sql_load_table(void *context, bergy_identifier name, bergy_table_reply *reply,
                               bergy_error *err)
{
    return load_row(context, false, name, reply, err);
}

bergy_status bg_sql_load_view(void *context, bergy_identifier name, bergy_table_reply *reply,
                              bergy_error *err)
{
    return load_row(context, true, name, reply, err);
}

bergy_status bg_sql_swap_table(void *context, bergy_identifier name, const bergy_table_swap *swap,
                               bergy_error *err)
{
    return swap_rows(context, false, &name, &swap, 1, err);
}

bergy_status bg_sql_swap_tables(void *context, const bergy_identifier *names,
                                const bergy_table_swap *const *swaps, size_t count,
                                bergy_error *err)
{
    return swap_rows(context, false, names, swaps, count, err);
}

bergy_status bg_sql_swap_view(void *context, bergy_identifier name, const bergy_table_swap *swap,
                              bergy_error *err)
{
    return swap_rows(context, true, &name, &swap, 1, err);
}

bergy_status bg_sql_rename_table(void *context, bergy_identifier from, bergy_identifier to,
                                 bergy_error *err)
{
    return rename_row(context, false, from, to, err);
}

bergy_status bg_sql_rename_view(void *context, bergy_identifier from, bergy_identifier to,
                                bergy_error *err)
{
    return rename_row(context, true, from, to, err);
}

bergy_status bg_sql_drop_table(void *context, bergy_identifier name, bergy_error *err)
{
    return drop_row(context, false, name, err);
}

bergy_status bg_sql_drop_view(void *context, bergy_identifier name, bergy_error *err)
{
    return drop_row(context, true, name, err);
}
