/* Listing under a caller's rights. */
#include "serve/walk.h"

#include "catalog/catalog.h"

struct walk {
    bergy_catalog *catalog;
    const struct bg_caller *caller;
    bergy_list_visitor visit;
    void *context;
    bool is_deep;
};

static bergy_status walk_space(struct walk *walk, bergy_identifier space, bergy_error *err);

static bergy_status visit_name(void *context, bergy_identifier name, bergy_name_kind kind,
                               bergy_error *err)
{
    struct walk *walk = context;
    bergy_status rc;

    if (kind == BERGY_NAME_NAMESPACE && !bg_caller_sees(walk->caller, name)) {
        return BERGY_OK;
    }
    BG_TRY(walk->visit(walk->context, name, kind, err));
    if (kind == BERGY_NAME_NAMESPACE && walk->is_deep) {
        /* It may have been dropped meanwhile. */
        rc = walk_space(walk, name, err);
        rc = bg_is_missing(rc) ? BERGY_OK : rc;
    }
done:
    return rc;
}

/* A page that holds every name gives them in order. */
static bergy_status list(struct walk *walk, bergy_identifier space, bergy_name_kind kind,
                         bergy_error *err)
{
    bergy_list_options options = { sizeof options, kind, .page_size = INT32_MAX - 1 };
    bergy_status rc =
        bergy_catalog_list(walk->catalog, space, &options, visit_name, walk, NULL, err);

    return rc == BERGY_UNSUPPORTED ? BERGY_OK : rc;
}

static bergy_status walk_space(struct walk *walk, bergy_identifier space, bergy_error *err)
{
    bergy_status rc;

    if (space.count > 0 && bg_caller_may(walk->caller, BERGY_RIGHT_READ, space)) {
        BG_TRY(list(walk, space, BERGY_NAME_TABLE, err));
        BG_TRY(list(walk, space, BERGY_NAME_VIEW, err));
    }
    BG_TRY(list(walk, space, BERGY_NAME_NAMESPACE, err));
done:
    return rc;
}

bergy_status bg_walk_namespace(bergy_catalog *catalog, const struct bg_caller *caller,
                               bergy_identifier space, bergy_list_visitor visit, void *context,
                               bergy_error *err)
{
    return walk_space(&(struct walk){ catalog, caller, visit, context, false }, space, err);
}

bergy_status bg_walk_catalog(bergy_catalog *catalog, const struct bg_caller *caller,
                             bergy_list_visitor visit, void *context, bergy_error *err)
{
    return walk_space(&(struct walk){ catalog, caller, visit, context, true },
                      (bergy_identifier){ 0 }, err);
}
