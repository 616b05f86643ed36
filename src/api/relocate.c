/* The public calls that relocate. A lake definition is relocated as the table that holds it. */
#include "table/commit/relocate.h"
#include "api/catalog_exists.h"
#include "base/arguments.h"
#include "base/options.h"
#include "base/properties.h"
#include "catalog/copies.h"
#include "catalog/namespace_folder.h"
#include "table/table.h"

static bergy_status tell(const bergy_relocate_options *options, bergy_identifier name,
                         const struct bg_relocated *done, bergy_error *err)
{
    const struct bg_move *move = done->before.metadata->move;
    bergy_error cause = { 0 };

    if (move == NULL || options->visit == NULL) {
        return BERGY_OK;
    }
    bergy_relocation report = {
        sizeof report, name, move->from, move->to, done->files_written, NULL
    };
    cause.status = options->visit(options->context, &report, &cause);
    return cause.status == BERGY_OK ? BERGY_OK : bg_error_copy(err, &cause);
}

bergy_status bergy_table_relocate(const bergy_table *table, const bergy_relocate_options *options,
                                  bergy_table **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_MAYBE_OUT(out));
    bergy_relocate_options given;
    struct bg_relocated relocated = { 0 };
    bergy_table *result = NULL;
    bergy_status rc;

    bg_table_give(&result, out);
    BG_TRY(bg_options_copy(options, &given, sizeof given, err));
    BG_TRY(table->catalog == NULL || table->is_sealed ? bg_table_check_writable(table, err)
                                                      : BERGY_OK);
    BG_TRY(bg_table_new_version(table, &result, err));
    BG_TRY(bg_relocate_latest(table->catalog, table->name, table->state.metadata, &given,
                              &relocated, err));
    BG_TRY(tell(&given, bg_table_shown_name(table), &relocated, err));
    result->state = relocated.after;
    relocated.after = (struct bg_table_state){ 0 };
    bg_table_give(&result, out);
done:
    bergy_table_release(result);
    bg_table_state_dispose(&relocated.before);
    bg_table_state_dispose(&relocated.after);
    return rc;
}

struct walk {
    bergy_catalog *catalog;
    bergy_relocate_options options;
    /* Only the caller's visitor can end the walk; a table's failure cannot. */
    bergy_status visited;
    bergy_error first_failure;
};

static bergy_status pass_on(void *context, const bergy_relocation *relocation, bergy_error *err)
{
    struct walk *walk = context;

    if (walk->options.visit != NULL) {
        walk->visited = walk->options.visit(walk->options.context, relocation, err);
    }
    return walk->visited;
}

/* Takes how one name fared, and decides whether the walk goes on. */
static bergy_status go_on(struct walk *walk, bergy_identifier name, bergy_status status,
                          const bergy_error *failure, bergy_error *err)
{
    if (status == BERGY_OK || bg_is_missing(status)) { /* It was dropped meanwhile. */
        return BERGY_OK;
    }
    if (status == BERGY_CANCELLED || walk->visited != BERGY_OK) {
        return bg_error_copy(err, failure);
    }
    if (walk->first_failure.status == BERGY_OK) {
        walk->first_failure = *failure;
    }
    return pass_on(walk, &(bergy_relocation){ sizeof(bergy_relocation), name, .failure = failure },
                   err);
}

static bergy_status relocate_table(void *context, bergy_identifier name, bergy_error *err)
{
    struct walk *walk = context;
    bergy_relocate_options options = walk->options;
    bergy_table *table = NULL;
    bergy_error failure;
    bergy_status rc = bg_table_find(walk->catalog, name, &table, &failure);

    options.visit = pass_on;
    options.context = walk;
    if (rc == BERGY_OK && table->state.metadata->move != NULL) {
        rc = bergy_table_relocate(table, &options, NULL, &failure);
    }
    bergy_table_release(table);
    return go_on(walk, name, rc, &failure, err);
}

static bergy_status tell_folders(struct walk *walk, bergy_identifier name, const char *from,
                                 const char *to, bergy_error *err)
{
    return pass_on(walk, &(bergy_relocation){ sizeof(bergy_relocation), name, from, to, 0, NULL },
                   err);
}

/* A view names no other file, so any commit to it records its true location. */
static bergy_status relocate_view(void *context, bergy_identifier name, bergy_error *err)
{
    struct walk *walk = context;
    bergy_view *view = NULL;
    bergy_error failure;
    bergy_status rc;

    BG_TRY(bergy_catalog_load_view(walk->catalog, name, &view, &failure));
    if (bg_view_moved_from(view) != NULL) {
        BG_TRY(walk->options.dry_run ? BERGY_OK
                                     : bergy_view_update_properties(view, (bergy_properties){ 0 },
                                                                    NULL, 0, NULL, &failure));
        BG_TRY(tell_folders(walk, name, bg_view_moved_from(view), bergy_view_location(view),
                            &failure));
    }
done:
    bergy_view_release(view);
    return go_on(walk, name, rc, &failure, err);
}

static bergy_status relocate_folder(struct walk *walk, bergy_identifier name, bergy_error *err)
{
    bergy_properties *properties = NULL;
    struct bg_buf folder = { 0 };
    bool has_moved = false;
    bergy_error failure;
    bergy_status rc;

    BG_TRY(bergy_catalog_namespace_properties(walk->catalog, name, &properties, &failure));
    const char *old = bg_property_text(*properties, "location", "");
    BG_TRY(old[0] != '\0'
               ? bg_namespace_folder(walk->catalog, name, old, &folder, &has_moved, &failure)
               : BERGY_OK);
    bergy_property moved = { "location", bg_buf_text(&folder) };
    if (has_moved && !walk->options.dry_run) {
        BG_TRY(bergy_catalog_update_namespace(walk->catalog, name, (bergy_properties){ &moved, 1 },
                                              NULL, 0, &failure));
    }
    BG_TRY(has_moved ? tell_folders(walk, name, old, moved.value, &failure) : BERGY_OK);
done:
    bg_buf_dispose(&folder);
    bergy_free(properties);
    return go_on(walk, name, rc, &failure, err);
}

static bergy_status relocate_namespace(void *context, bergy_identifier name, bergy_error *err)
{
    struct walk *walk = context;
    bergy_status rc;

    if (name.count > 0) {
        BG_TRY(relocate_folder(walk, name, err));
        BG_TRY(bergy_catalog_list_tables(walk->catalog, name, relocate_table, walk, err));
        rc = bergy_catalog_list_views(walk->catalog, name, relocate_view, walk, err);
        BG_TRY(rc == BERGY_UNSUPPORTED ? BERGY_OK : rc);
    }
    BG_TRY(bergy_catalog_list_namespaces(walk->catalog, name, relocate_namespace, walk, err));
done:
    return rc;
}

bergy_status bergy_catalog_relocate(bergy_catalog *catalog, const bergy_relocate_options *options,
                                    bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog));
    struct walk walk = { .catalog = bg_catalog_inner(catalog) };
    bergy_status rc;

    BG_TRY(bg_options_copy(options, &walk.options, sizeof walk.options, err));
    BG_TRY(bg_check_catalog_exists(catalog, err));
    BG_TRY(relocate_namespace(&walk, (bergy_identifier){ 0 }, err));
    if (walk.first_failure.status != BERGY_OK) {
        rc = bg_error_copy(err, &walk.first_failure);
    }
done:
    return rc;
}
