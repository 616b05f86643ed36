/* One wording for every back end's failures, with the nearest name for one that is missing. */
#include <stdio.h>

#include "catalog/handle.h"

/* A search for a misspelling gives up here, so that an error never costs a long listing. */
#define MAX_CANDIDATES 5000

struct search {
    struct bg_nearest nearest;
    char best[256];
    size_t seen;
    bool exact;
};

static bergy_status consider(void *context, bergy_identifier name, bergy_name_kind kind,
                             bergy_error *err)
{
    struct search *search = context;

    (void)kind, (void)err;
    if (name.count == 0) {
        return BERGY_OK;
    }
    const char *candidate = bg_identifier_last(name);
    search->exact = strcmp(candidate, search->nearest.name) == 0;
    bg_nearest_offer(&search->nearest, candidate);
    if (search->nearest.best == candidate) {
        (void)snprintf(search->best, sizeof search->best, "%s", candidate);
        search->nearest.best = search->best;
    }
    return search->exact || ++search->seen == MAX_CANDIDATES ? BERGY_CANCELLED : BERGY_OK;
}

/*
 * Follows the name down from the root, and suggests a similar name for the first part that is
 * missing.
 */
static void suggest(bergy_catalog *catalog, bergy_name_kind kind, bergy_identifier name,
                    bergy_error *err)
{
    /* A name that the wrapper hides needs no suggestion: its message says why. */
    if (name.count > 0 &&
        catalog->wrapper->check_name(catalog->inner, kind, name, NULL) != BERGY_OK) {
        return;
    }
    for (size_t level = 0; level < name.count; level++) {
        struct search search = { .nearest = { .name = name.parts[level] } };
        bergy_identifier parent = { name.parts, level };
        bergy_name_kind here = level + 1 == name.count ? kind : BERGY_NAME_NAMESPACE;
        struct bg_listing listing = { here, parent, .visit = consider, .context = &search };
        bergy_error ignored;
        bergy_status rc = catalog->wrapper->list(catalog->inner, &listing, &ignored);

        if (search.exact) {
            continue;
        }
        if (search.nearest.best != NULL) {
            const char *parts[BG_MAX_NAME_PARTS];
            bg_copy((void *)parts, (const void *)name.parts, name.count * sizeof *parts);
            parts[level] = search.best;
            bg_error_append(err, "; did you mean '%s'?",
                            bg_identifier_label((bergy_identifier){ parts, name.count }).text);
        } else if (rc == BERGY_OK && here != kind) {
            parent.count++;
            bg_error_append(err, ", and no namespace '%s'", bg_identifier_label(parent).text);
        }
        return;
    }
}

bergy_status bg_catalog_word(const bergy_catalog *catalog, bergy_status status,
                             const bergy_error *cause, bergy_name_kind kind, bergy_identifier name,
                             bergy_error *err)
{
    if (status == BERGY_OK || err == NULL) {
        return status;
    }
    if (status == BERGY_NO_SUCH_NAMESPACE && kind != BERGY_NAME_NAMESPACE) {
        kind = BERGY_NAME_NAMESPACE;
        name = bg_identifier_parent(name);
    }
    const char *noun = bg_name_noun(kind);
    struct bg_name_label label = bg_identifier_label(name);

    if (bg_is_missing(status)) {
        bg_error_set(err, status, "there is no %s '%s'", noun, label.text);
    } else if (status == BERGY_EXISTS && kind == BERGY_NAME_VIEW) {
        bg_error_set(err, status, "a view or table '%s' already exists", label.text);
    } else if (status == BERGY_EXISTS) {
        bg_error_set(err, status, "%s '%s' already exists", noun, label.text);
    } else if (status == BERGY_NOT_EMPTY) {
        bg_error_set(err, status, "%s '%s' is not empty", noun, label.text);
    } else {
        bg_error_set(err, status, "catalog '%s': %s", catalog->name, cause->message);
        return status;
    }
    if (cause->message[0] != '\0') {
        bg_error_append(err, " (%s)", cause->message);
    }
    return status;
}

bergy_status bg_catalog_suggest(bergy_catalog *catalog, bergy_status status, bergy_name_kind kind,
                                bergy_identifier name, bergy_error *err)
{
    if (err == NULL || !bg_catalog_suggests(catalog) || !bg_is_missing(status)) {
        return status;
    }
    if (status == BERGY_NO_SUCH_NAMESPACE && kind != BERGY_NAME_NAMESPACE) {
        suggest(catalog, BERGY_NAME_NAMESPACE, bg_identifier_parent(name), err);
    } else {
        suggest(catalog, kind, name, err);
    }
    return status;
}

bergy_status bg_catalog_explain(bergy_catalog *catalog, bergy_status status,
                                const bergy_error *cause, bergy_name_kind kind,
                                bergy_identifier name, bergy_error *err)
{
    status = bg_catalog_word(catalog, status, cause, kind, name, err);
    return bg_catalog_suggest(catalog, status, kind, name, err);
}

void bg_catalog_suggest_table(bergy_catalog *catalog, bergy_identifier name, bergy_error *err)
{
    if (err != NULL && bg_catalog_suggests(catalog)) {
        suggest(catalog, BERGY_NAME_TABLE, name, err);
    }
}
