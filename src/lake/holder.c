/*
 * Storing definitions in holders. A holder's name encodes the defined name in characters that every
 * catalog takes: `def`, and then each part after `__`. Any byte but a lower-case letter or a digit
 * becomes `_` and two hex digits. So `db.my_t` is held by `def__db__my_5ft`.
 */
#include "lake/holder.h"

#include <strings.h>

#include "bergy/cleanup.h"
#include "bergy/view.h"
#include "lake/pinned.h"

#define PREFIX "def"
#define SEPARATOR "__"

/* What Glue, the SQL catalogs' columns and a file system all have room for. */
#define MAX_HOLDER_NAME 200

static const bergy_identifier RESERVED = { (const char *const[]){ BG_LAKE_NAMESPACE }, 1 };

struct holder_name {
    char text[MAX_HOLDER_NAME + sizeof SEPARATOR + sizeof "_00"];
    const char *parts[2];
    bergy_identifier name;
};

static bool starts_with(const bergy_catalog *catalog, const char *text, const char *start)
{
    size_t len = strlen(start);
    return (bg_catalog_folds_names(catalog) ? strncasecmp : strncmp)(text, start, len) == 0;
}

bool bg_is_reserved_name(const bergy_catalog *catalog, bergy_identifier name)
{
    return name.count > 0 && strlen(name.parts[0]) == strlen(BG_LAKE_NAMESPACE) &&
           starts_with(catalog, name.parts[0], BG_LAKE_NAMESPACE);
}

bool bg_is_holder_name(const bergy_catalog *catalog, bergy_identifier name)
{
    return name.count == 2 && bg_is_reserved_name(catalog, name) &&
           starts_with(catalog, name.parts[1], PREFIX SEPARATOR);
}

/* Returns false if the name is too long for any holder to have it. */
static bool encode(const bergy_catalog *catalog, bergy_identifier name, struct holder_name *out)
{
    bool folds = bg_catalog_folds_names(catalog);
    char *end = out->text + MAX_HOLDER_NAME;
    char *at = stpcpy(out->text, PREFIX);

    for (size_t i = 0; i < name.count && at <= end; i++) {
        at = stpcpy(at, SEPARATOR);
        for (const uint8_t *from = (const uint8_t *)name.parts[i]; *from != '\0' && at <= end;
             from++) {
            int byte = folds ? bg_to_lower(*from) : *from;
            if (bg_is_digit(byte) || (byte >= 'a' && byte <= 'z')) {
                *at++ = (char)byte;
            } else {
                *at++ = '_';
                at = bg_hex_put(at, (uint8_t)byte);
            }
        }
    }
    *at = '\0';
    out->parts[0] = BG_LAKE_NAMESPACE;
    out->parts[1] = out->text;
    out->name = (bergy_identifier){ out->parts, 2 };
    return at <= end;
}

/* Returns false unless `text` is exactly one part. `out` is as long as any holder's name. */
static bool decode_part(const char *text, char *out)
{
    if (text[0] == '\0' || strlen(text) > MAX_HOLDER_NAME) {
        return false;
    }
    while (*text != '\0') {
        if (*text != '_') {
            *out++ = *text++;
            continue;
        }
        int byte = bg_hex_byte(bg_str_c(text), 1);
        if (byte <= 0) {
            return false;
        }
        *out++ = (char)byte;
        text += 3;
    }
    *out = '\0';
    return true;
}

/*
 * If a server refuses this user the reserved namespace, it counts as having no definitions, so that
 * work on ordinary tables goes on. Any other failure is reported.
 */
static bergy_status forgive_absence(bergy_status status, const bergy_error *cause, bergy_error *err)
{
    bool is_refused =
        status == BERGY_INVALID || status == BERGY_UNSUPPORTED || status == BERGY_DENIED;
    if (status == BERGY_OK || bg_is_missing(status) || is_refused) {
        return BERGY_OK;
    }
    bg_error_copy(err, cause);
    return status;
}

bergy_status bg_holder_find(bergy_catalog *catalog, bergy_identifier name, bergy_table **out,
                            bergy_error *err)
{
    struct holder_name holder;
    bergy_error cause;
    bergy_status rc = bg_identifier_check(name, 1, err);

    *out = NULL;
    if (rc != BERGY_OK || name.count < 2 || !encode(catalog, name, &holder)) {
        return rc;
    }
    return forgive_absence(bg_table_find(bg_catalog_inner(catalog), holder.name, out, &cause),
                           &cause, err);
}

bergy_status bg_holder_exists(bergy_catalog *catalog, bergy_identifier name, bool *out,
                              bergy_error *err)
{
    struct holder_name holder;
    bergy_error cause;
    bergy_status rc = bg_identifier_check(name, 1, err);

    *out = false;
    if (rc != BERGY_OK || name.count < 2 || !encode(catalog, name, &holder)) {
        return rc;
    }
    rc = bergy_catalog_table_exists(bg_catalog_inner(catalog), holder.name, out, &cause);
    return forgive_absence(rc, &cause, err);
}

static bergy_status fail_taken(const char *noun, bergy_identifier name, bergy_error *err)
{
    return bg_fail(err, BERGY_EXISTS, "%s '%s' already exists", noun,
                   bg_identifier_label(name).text);
}

static bergy_status check_not_taken(bergy_catalog *inner, bergy_identifier name, bergy_error *err)
{
    bool is_table = false;
    bool is_view = false;
    bergy_status rc;

    BG_TRY(bergy_catalog_table_exists(inner, name, &is_table, err));
    BG_TRY(is_table ? BERGY_OK : bergy_catalog_view_exists(inner, name, &is_view, err));
    if (is_table || is_view) {
        rc = fail_taken(is_view ? "view" : "table", name, err);
    }
done:
    return rc;
}

bergy_status bg_holder_check_name(bergy_catalog *catalog, bergy_identifier name, bergy_error *err)
{
    bergy_properties *properties = NULL;
    struct holder_name holder;
    bergy_status rc;

    if (name.count < 2) {
        return bg_fail(err, BERGY_INVALID, "a table needs a namespace, as in 'default.%s'",
                       bg_identifier_label(name).text);
    }
    if (!encode(catalog, name, &holder)) {
        return bg_fail(err, BERGY_LIMIT, "the name '%s' is too long for a definition",
                       bg_identifier_label(name).text);
    }
    BG_TRY(
        bergy_catalog_namespace_properties(catalog, bg_identifier_parent(name), &properties, err));
    BG_TRY(check_not_taken(bg_catalog_inner(catalog), name, err));
done:
    bergy_free(properties);
    return rc;
}

static bergy_status provide_namespace(bergy_catalog *catalog, bergy_error *err)
{
    bool exists;
    bergy_status rc = bergy_catalog_namespace_exists(catalog, RESERVED, &exists, err);
    if (rc == BERGY_OK && !exists) {
        rc = bergy_catalog_create_namespace(catalog, RESERVED, (bergy_properties){ 0 }, err);
    }
    return rc == BERGY_EXISTS ? BERGY_OK : rc;
}

bergy_status bg_holder_add(bergy_catalog *catalog, bergy_identifier name,
                           bergy_properties properties, const bergy_table *pinned, bergy_error *err)
{
    bergy_table_definition definition = { sizeof definition, .properties = properties };
    bergy_catalog *inner = bg_catalog_inner(catalog);
    struct holder_name holder;
    bergy_schema *schema = NULL;
    bergy_table *made = NULL;
    bergy_error taken;
    bergy_status rc;

    encode(catalog, name, &holder);
    BG_TRY(bergy_schema_parse("a_definition_for_bergy_with_no_rows string", &schema, err));
    definition.schema = schema;
    BG_TRY(provide_namespace(inner, err));
    rc = bergy_catalog_create_table(inner, holder.name, &definition, &made, err);
    BG_TRY(rc == BERGY_EXISTS ? fail_taken("table", name, err) : rc);
    /* Check again: a table or a view may have taken the name before the holder existed. */
    if (check_not_taken(inner, name, &taken) == BERGY_EXISTS) {
        BG_TRY(bg_holder_remove(made, err));
        BG_TRY(bg_error_copy(err, &taken));
    }
    rc = pinned != NULL ? bg_pinned_save(made, pinned, err) : BERGY_OK;
    if (rc != BERGY_OK && bg_holder_remove(made, NULL) != BERGY_OK) {
        bg_error_append(err, "; the table was defined all the same, so refresh it");
    }
done:
    bergy_table_release(made);
    bergy_schema_free(schema);
    return rc;
}

bergy_status bg_holder_remove(const bergy_table *holder, bergy_error *err)
{
    /* Whatever another client may have put in a holder, only its metadata is ours to delete. */
    bool is_purged = holder->state.metadata->snapshot_count == 0 &&
                     bergy_table_purge(holder, NULL, NULL) == BERGY_OK;
    bergy_status rc =
        is_purged ? BERGY_OK : bg_catalog_drop_table(holder->catalog, holder->name, err);

    if (rc == BERGY_OK) {
        bg_pinned_discard(holder);
    }
    return bg_is_missing(rc) ? BERGY_OK : rc;
}

bergy_status bg_holder_rename(bergy_catalog *catalog, bergy_identifier from, bergy_identifier to,
                              bergy_error *err)
{
    struct holder_name holders[2];
    bergy_status rc = bg_holder_check_name(catalog, to, err);

    if (rc != BERGY_OK) {
        return rc;
    }
    encode(catalog, from, &holders[0]);
    encode(catalog, to, &holders[1]);
    return bergy_catalog_rename_table(bg_catalog_inner(catalog), holders[0].name, holders[1].name,
                                      err);
}

struct filter {
    const struct bg_listing *listing;
    struct holder_name parent;
    bergy_status visited;
};

/* The holders for all namespaces lie together, so this picks out those for one. */
static bergy_status visit_holder(void *context, bergy_identifier holder, bergy_name_kind kind,
                                 bergy_error *err)
{
    struct filter *filter = context;
    const char *text = bg_identifier_last(holder);
    size_t len = strlen(filter->parent.text);
    char last[MAX_HOLDER_NAME + 1];

    (void)kind;
    if (strncmp(text, filter->parent.text, len) != 0 ||
        strncmp(text + len, SEPARATOR, strlen(SEPARATOR)) != 0 ||
        !decode_part(text + len + strlen(SEPARATOR), last)) {
        return BERGY_OK;
    }
    filter->visited = bg_listing_visit(filter->listing, last, BERGY_NAME_DEFINITION, err);
    return filter->visited;
}

bergy_status bg_holder_list(bergy_catalog *catalog, const struct bg_listing *listing,
                            bergy_error *err)
{
    struct filter filter = { .listing = listing };
    struct bg_listing holders = { BERGY_NAME_TABLE,
                                  RESERVED,
                                  .after_kind = BERGY_NAME_TABLE,
                                  .wanted = listing->wanted,
                                  .visit = visit_holder,
                                  .context = &filter };
    bergy_identifier parent = listing->parent;
    struct holder_name start;
    bergy_error cause;

    if (parent.count == 0 || !encode(catalog, parent, &filter.parent)) {
        return BERGY_OK;
    }
    if (listing->after != NULL) {
        const char *parts[BG_MAX_NAME_PARTS + 1];
        bg_copy((void *)parts, (const void *)parent.parts, parent.count * sizeof *parts);
        parts[parent.count] = listing->after;
        encode(catalog, (bergy_identifier){ parts, parent.count + 1 }, &start);
        holders.after = start.text;
    }
    bergy_status rc = bg_catalog_list(bg_catalog_inner(catalog), &holders, &cause);
    return filter.visited != BERGY_OK ? bg_error_copy(err, &cause)
                                      : forgive_absence(rc, &cause, err);
}
