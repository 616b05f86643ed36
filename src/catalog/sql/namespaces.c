/*
 * The SQL catalog's namespaces. One exists if it has a property, a table or a namespace below it.
 * One that would have no rows gets the property `exists=true`, which callers never see.
 */
#include "catalog/listing.h"
#include "catalog/sql/session.h"

#define MAX_ATTEMPTS 20
#define MARKER "exists"
#define OF_NAMESPACE " FROM iceberg_namespace_properties WHERE catalog_name = ? AND namespace = ?"

/*
 * Two ways to find the namespaces below one. SQLite uses its index only for a range, and a server's
 * collation may put other names in that range or leave some out.
 */
static const char *const BY_RANGE[] = {
    "SELECT DISTINCT namespace FROM iceberg_namespace_properties "
    "WHERE catalog_name = ? AND namespace > ? AND namespace < ? ORDER BY 1",
    "SELECT DISTINCT table_namespace FROM iceberg_tables "
    "WHERE catalog_name = ? AND table_namespace > ? AND table_namespace < ? ORDER BY 1",
};
static const char *const BY_PATTERN[] = {
    "SELECT DISTINCT namespace FROM iceberg_namespace_properties "
    "WHERE catalog_name = ? AND namespace LIKE ? ESCAPE '!' ORDER BY 1",
    "SELECT DISTINCT table_namespace FROM iceberg_tables "
    "WHERE catalog_name = ? AND table_namespace LIKE ? ESCAPE '!' ORDER BY 1",
};

struct children {
    struct bg_str prefix; /* The parent and a dot, or nothing for the root. */
    struct bg_str after;  /* Only children that sort behind this are wanted. */
    size_t wanted;        /* A query stops once `names` has this many. Zero is no limit. */
    struct bg_keyset names;
};

/* LIKE may ignore case, so it only narrows the search: the prefix is compared here. */
static bergy_status add_child(void *context, const char *const *row, bergy_error *err)
{
    struct children *children = context;

    if (row[0] == NULL || !bg_str_starts_with(bg_str_c(row[0]), children->prefix)) {
        return BERGY_OK;
    }
    const char *rest = row[0] + children->prefix.len;
    struct bg_str level = bg_str_of(rest, strcspn(rest, "."));
    if (bg_str_compare(level, children->after) <= 0) {
        return BERGY_OK;
    }
    bergy_status rc = bg_keyset_add(&children->names, level, NULL, err);
    return rc == BERGY_OK && children->names.count == children->wanted ? BERGY_CANCELLED : rc;
}

static const char *like_prefix(struct bg_arena *arena, struct bg_str prefix)
{
    struct bg_buf pattern = { 0 };

    for (size_t i = 0; i < prefix.len; i++) {
        bg_buf_append_text(&pattern, strchr("!%_", prefix.data[i]) != NULL ? "!" : "");
        /*
         * SQL Server gives `[` a meaning, and others `\`. No escape works everywhere, so `_` stands
         * in for them.
         */
        bg_buf_append_byte(&pattern, strchr("[\\", prefix.data[i]) != NULL ? '_' : prefix.data[i]);
    }
    bg_buf_append_byte(&pattern, '%');
    return bg_arena_take(arena, &pattern);
}

/* The byte after a dot is a slash, and no UTF-8 text starts with the byte 0xff. */
static const char *range_end(struct bg_arena *arena, const char *key)
{
    return key[0] != '\0' ? bg_arena_printf(arena, "%s/", key) : "\xff";
}

static bergy_status find_children(struct bg_sql_session *session, const char *key,
                                  struct children *children, bergy_error *err)
{
    struct bg_arena *arena = &session->arena;
    const char *prefix = bg_arena_printf(arena, "%s%s", key, key[0] != '\0' ? "." : "");
    bool by_range = session->catalog->driver == &bg_sqlite_driver;
    bergy_status rc;

    BG_TRY(bg_allocated(prefix, err));
    children->prefix = bg_str_c(prefix);
    const char *bound = by_range ? range_end(arena, key) : like_prefix(arena, children->prefix);
    const char *params[] = { session->catalog->name, by_range ? prefix : bound,
                             by_range ? bound : NULL, NULL };
    BG_TRY(bg_allocated(bound, err));
    for (size_t i = 0; i < BG_COUNT(BY_RANGE); i++) {
        BG_TRY(bg_sql_query(session, by_range ? BY_RANGE[i] : BY_PATTERN[i], params, add_child,
                            children, err));
    }
done:
    return rc;
}

static bergy_status stop(void *context, const char *const *row, bergy_error *err)
{
    (void)context, (void)row, (void)err;
    return BERGY_CANCELLED;
}

/* Tells whether it holds a table, a view or a namespace. */
static bergy_status has_content(struct bg_sql_session *session, const char *key, bool *out,
                                bergy_error *err)
{
    struct children children = { .wanted = 1 };
    bergy_status rc;

    BG_TRY(bg_sql_query(
        session, "SELECT 1 FROM iceberg_tables WHERE catalog_name = ? AND table_namespace = ?",
        BG_SQL_PARAMS(session->catalog->name, key), stop, NULL, err));
    *out = session->row_count > 0;
    if (!*out) {
        BG_TRY(find_children(session, key, &children, err));
        *out = children.names.count > 0;
    }
done:
    bg_keyset_dispose(&children.names);
    return rc;
}

static bergy_status has_properties(struct bg_sql_session *session, const char *key, bool *out,
                                   bergy_error *err)
{
    bergy_status rc = bg_sql_query(session, "SELECT 1" OF_NAMESPACE,
                                   BG_SQL_PARAMS(session->catalog->name, key), stop, NULL, err);
    *out = session->row_count > 0;
    return rc;
}

bergy_status bg_sql_need_namespace(struct bg_sql_session *session, const char *key,
                                   bergy_error *err)
{
    bool found = key[0] == '\0';
    bergy_status rc = BERGY_OK;

    if (!found) {
        BG_TRY(has_properties(session, key, &found, err));
    }
    if (!found) {
        BG_TRY(has_content(session, key, &found, err));
    }
    if (!found) {
        rc = bg_sql_refuse(session, BERGY_NO_SUCH_NAMESPACE, err);
    }
done:
    return rc;
}

static bergy_status remove_property(struct bg_sql_session *session, const char *key,
                                    const char *property, bergy_error *err)
{
    return bg_sql_run(session, "DELETE" OF_NAMESPACE " AND property_key = ?",
                      BG_SQL_PARAMS(session->catalog->name, key, property), err);
}

static bergy_status insert_property(struct bg_sql_session *session, const char *key,
                                    bergy_property property, bergy_error *err)
{
    return bg_sql_run(session,
                      "INSERT INTO iceberg_namespace_properties "
                      "(catalog_name, namespace, property_key, property_value) VALUES (?, ?, ?, ?)",
                      BG_SQL_PARAMS(session->catalog->name, key, property.key, property.value),
                      err);
}

/* Sets the properties, and leaves the namespace with at least one row. */
static bergy_status set_properties(struct bg_sql_session *session, const char *key,
                                   bergy_properties properties, bergy_error *err)
{
    bool any = false;
    bergy_status rc;

    for (size_t i = 0; i < properties.count; i++) {
        BG_TRY(remove_property(session, key, properties.items[i].key, err));
        BG_TRY(insert_property(session, key, properties.items[i], err));
    }
    BG_TRY(has_properties(session, key, &any, err));
    if (!any) {
        BG_TRY(insert_property(session, key, (bergy_property){ MARKER, "true" }, err));
    }
done:
    return rc;
}

/*
 * Takes a new namespace's name. Racing creators all insert the same marker row, so the database
 * makes them wait in turn, and each then sees what the one before has made.
 */
static bergy_status claim(struct bg_sql_session *session, const char *key, bergy_error *err)
{
    bool taken = false;
    bergy_status rc = insert_property(session, key, (bergy_property){ MARKER, "true" }, err);

    BG_TRY(rc == BERGY_EXISTS ? bg_sql_refuse(session, rc, err) : rc);
    BG_TRY(remove_property(session, key, MARKER, err));
    BG_TRY(has_properties(session, key, &taken, err));
    if (taken) {
        rc = bg_sql_refuse(session, BERGY_EXISTS, err);
    }
done:
    return rc;
}

static bergy_status try_create(void *context, bergy_identifier name, bergy_properties properties,
                               bergy_error *err)
{
    struct bg_sql_session session = { 0 };
    const char *key = NULL;
    bergy_status rc;

    BG_TRY(bg_sql_namespace_key(&session, name, &key, err));
    BG_TRY(bg_sql_begin(context, BG_SQL_CREATE, &session, err));
    rc = bg_sql_need_namespace(&session, key, err);
    if (rc != BERGY_NO_SUCH_NAMESPACE) {
        rc = rc == BERGY_OK ? bg_sql_refuse(&session, BERGY_EXISTS, err) : rc;
        goto done;
    }
    BG_TRY(bg_sql_ensure_tables(&session, err));
    BG_TRY(claim(&session, key, err));
    BG_TRY(set_properties(&session, key, properties, err));
    BG_TRY(bg_sql_commit(&session, err));
done:
    bg_sql_dispose(&session);
    return rc;
}

bergy_status bg_sql_create_namespace(void *context, bergy_identifier name,
                                     bergy_properties properties, bergy_error *err)
{
    bergy_status rc = BERGY_CONFLICT;

    for (int attempt = 0; attempt < MAX_ATTEMPTS && rc == BERGY_CONFLICT; attempt++) {
        rc = try_create(context, name, properties, err);
    }
    return rc;
}

/* Begins a transaction on a namespace that must exist. */
static bergy_status begin_in(void *context, enum bg_sql_access access, bergy_identifier name,
                             struct bg_sql_session *session, const char **key, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_sql_namespace_key(session, name, key, err));
    BG_TRY(bg_sql_begin(context, access, session, err));
    BG_TRY(bg_sql_need_namespace(session, *key, err));
done:
    return rc;
}

struct property_listing {
    bergy_property_visitor visit;
    void *context;
};

static bergy_status visit_property(void *context, const char *const *row, bergy_error *err)
{
    const struct property_listing *listing = context;

    if (row[0] == NULL ||
        (strcmp(row[0], MARKER) == 0 && row[1] != NULL && strcmp(row[1], "true") == 0)) {
        return BERGY_OK;
    }
    return listing->visit(listing->context,
                          (bergy_property){ row[0], row[1] != NULL ? row[1] : "" }, err);
}

bergy_status bg_sql_load_namespace(void *context, bergy_identifier name,
                                   bergy_property_visitor visit, void *visit_context,
                                   bergy_error *err)
{
    struct property_listing listing = { visit, visit_context };
    struct bg_sql_session session = { 0 };
    const char *key = NULL;
    bergy_status rc;

    BG_TRY(begin_in(context, BG_SQL_READ, name, &session, &key, err));
    BG_TRY(bg_sql_query(&session, "SELECT property_key, property_value" OF_NAMESPACE " ORDER BY 1",
                        BG_SQL_PARAMS(session.catalog->name, key), visit_property, &listing, err));
done:
    bg_sql_dispose(&session);
    return rc;
}

static bergy_status try_update(void *context, bergy_identifier name, bergy_properties updates,
                               const char *const *removals, size_t removal_count, bergy_error *err)
{
    struct bg_sql_session session = { 0 };
    const char *key = NULL;
    bergy_status rc;

    BG_TRY(begin_in(context, BG_SQL_WRITE, name, &session, &key, err));
    BG_TRY(bg_sql_ensure_tables(&session, err));
    for (size_t i = 0; i < removal_count; i++) {
        BG_TRY(remove_property(&session, key, removals[i], err));
    }
    BG_TRY(set_properties(&session, key, updates, err));
    BG_TRY(bg_sql_commit(&session, err));
done:
    bg_sql_dispose(&session);
    return rc;
}

bergy_status bg_sql_update_namespace(void *context, bergy_identifier name, bergy_properties updates,
                                     const char *const *removals, size_t removal_count,
                                     bergy_error *err)
{
    bergy_status rc = BERGY_CONFLICT;

    for (int attempt = 0; attempt < MAX_ATTEMPTS && rc == BERGY_CONFLICT; attempt++) {
        rc = try_update(context, name, updates, removals, removal_count, err);
        /* A key is taken only if another writer has just set the same property. */
        rc = bg_error_recast(err, rc, BERGY_EXISTS, BERGY_CONFLICT);
    }
    return rc;
}

bergy_status bg_sql_drop_namespace(void *context, bergy_identifier name, bergy_error *err)
{
    struct bg_sql_session session = { 0 };
    const char *key = NULL;
    bool in_use = false;
    bergy_status rc;

    BG_TRY(begin_in(context, BG_SQL_WRITE, name, &session, &key, err));
    BG_TRY(has_content(&session, key, &in_use, err));
    if (in_use) {
        BG_TRY(bg_sql_refuse(&session, BERGY_NOT_EMPTY, err));
    }
    BG_TRY(bg_sql_run(&session, "DELETE" OF_NAMESPACE, BG_SQL_PARAMS(session.catalog->name, key),
                      err));
    BG_TRY(bg_sql_commit(&session, err));
done:
    bg_sql_dispose(&session);
    return rc;
}

bergy_status bg_sql_list_namespaces(void *context, bergy_identifier parent,
                                    bergy_name_visitor visit, void *visit_context, bergy_error *err)
{
    struct bg_sql_session session = { 0 };
    struct children children = { 0 };
    const char *parts[BG_MAX_NAME_PARTS + 1];
    const char *key = NULL;
    bergy_status rc;

    BG_TRY(begin_in(context, BG_SQL_READ, parent, &session, &key, err));
    BG_TRY(find_children(&session, key, &children, err));
    bg_sql_release(&session);
    bg_copy((void *)parts, (const void *)parent.parts, parent.count * sizeof *parts);
    for (size_t i = 0; i < children.names.count; i++) {
        struct bg_str level = bg_keyset_key(&children.names, i);
        parts[parent.count] = bg_arena_copy(&session.arena, level.data, level.len);
        BG_TRY(bg_allocated(parts[parent.count], err));
        BG_TRY(visit(visit_context, (bergy_identifier){ parts, parent.count + 1 }, err));
    }
done:
    bg_keyset_dispose(&children.names);
    bg_sql_dispose(&session);
    return rc;
}

/*
 * Adds the children that a query which stopped early has missed. The child `a` may have only the
 * row `a.x`, which sorts after `a-1` and `a-2`. A query that stopped at `a-1` has then not seen
 * `a`. Only a prefix of the last name can be missed in this way.
 */
static bergy_status add_passed_children(struct bg_sql_session *session, struct children *children,
                                        bergy_error *err)
{
    struct bg_str last = bg_keyset_key(&children->names, children->names.count - 1);
    const char *text = bg_arena_copy(&session->arena, last.data, last.len);
    bergy_status rc;

    BG_TRY(bg_allocated(text, err));
    for (size_t len = 1; len < last.len; len++) {
        struct bg_str level = bg_str_of(text, len);
        if ((uint8_t)text[len] > '.' || bg_str_compare(level, children->after) <= 0) {
            continue;
        }
        const char *key = bg_arena_printf(&session->arena, "%s%.*s",
                                          (const char *)children->prefix.data, (int)len, text);
        bool exists = false;
        BG_TRY(bg_allocated(key, err));
        BG_TRY(has_content(session, key, &exists, err));
        BG_TRY(exists ? bg_keyset_add(&children->names, level, NULL, err) : BERGY_OK);
    }
done:
    return rc;
}

bergy_status bg_sql_read_namespace_names(struct bg_sql_session *session, const char *key,
                                         const char *after, size_t count, struct bg_buf *out,
                                         bergy_error *err)
{
    struct bg_arena *arena = &session->arena;
    const char *prefix = key[0] != '\0' ? bg_arena_printf(arena, "%s.", key) : "";
    const char *end = range_end(arena, key);
    const char *start = prefix != NULL ? bg_arena_printf(arena, "%s%s", prefix, after) : NULL;
    struct children children = { .after = bg_str_c(after) };
    const char **names = NULL;
    bergy_status rc;

    BG_TRY(bg_allocated(end != NULL ? start : NULL, err));
    children.prefix = bg_str_c(prefix);
    for (size_t i = 0; i < BG_COUNT(BY_RANGE); i++) {
        children.wanted = children.names.count + count;
        BG_TRY(bg_sql_query(session, BY_RANGE[i], BG_SQL_PARAMS(session->catalog->name, start, end),
                            add_child, &children, err));
        if (children.names.count == children.wanted) {
            BG_TRY(add_passed_children(session, &children, err));
        }
    }
    BG_TRY(bg_names_sort(&children.names, arena, &names, err));
    for (size_t i = 0; i < BG_MIN(count, children.names.count); i++) {
        bg_buf_append(out, names[i], strlen(names[i]) + 1);
    }
    BG_TRY(bg_buf_status(out, err));
done:
    bg_keyset_dispose(&children.names);
    return rc;
}
