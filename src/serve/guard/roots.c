/* Making the roots, and testing places against them. */
#include "serve/guard/roots.h"

#include "base/alloc.h"
#include "base/hint.h"
#include "catalog/catalog.h"
#include "io/location.h"
#include "io/place.h"

bergy_status bg_served_folder_of(const char *location, struct bg_arena *arena,
                                 struct bg_served_folder *out, bergy_error *err)
{
    struct bg_buf place = { 0 };
    bergy_status rc = bg_fence_place(location, &place, err);

    out->location = bg_arena_copy(arena, location, bg_location_trim(location).len);
    out->place.len = place.len;
    out->place.data = bg_arena_take(arena, &place);
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot use %s", location);
        return rc;
    }
    return bg_allocated(out->location != NULL ? out->place.data : NULL, err);
}

static bergy_status admit(struct bg_fence *fence, struct bg_str place, enum bg_io_use use,
                          bergy_error *err)
{
    const struct bg_roots *roots = (const struct bg_roots *)fence;

    (void)use;
    for (size_t i = 0; i < roots->count; i++) {
        if (bg_place_is_within(place, roots->items[i].place)) {
            return BERGY_OK;
        }
    }
    return bg_fail(err, BERGY_DENIED,
                   "it lies outside the warehouse, and the server was not started with %s for it",
                   bg_hint(BG_HINT_ALLOW_LOCATION).text);
}

static void destroy(struct bg_ref *ref)
{
    struct bg_roots *roots = (struct bg_roots *)ref;

    bg_arena_dispose(&roots->arena);
    bg_free(roots);
}

static bergy_status add(struct bg_roots *roots, const char *location, bergy_error *err)
{
    struct bg_buf absolute = { 0 };
    bergy_status rc;

    /* As a path it would be the current folder, which an unset variable must not open. */
    if (location[0] == '\0') {
        return bg_fail(err, BERGY_INVALID, "an allowed location is empty");
    }
    BG_TRY(bg_location_absolute(location, &absolute, err));
    const char *text = bg_buf_text(&absolute);
    BG_TRY(bg_buf_status(&absolute, err));
    BG_TRY(bg_served_folder_of(text, &roots->arena, &roots->items[roots->count++], err));
done:
    bg_buf_dispose(&absolute);
    return rc;
}

/* For a REST catalog the warehouse is often a name, which must not be taken for a folder. */
static bergy_status add_warehouse(struct bg_roots *roots, const bergy_catalog *catalog,
                                  bergy_error *err)
{
    const char *given = bergy_properties_get(bergy_catalog_properties(catalog), "warehouse");
    const char *warehouse = bg_catalog_site(catalog)->warehouse;
    bergy_status rc;

    if (warehouse == NULL ||
        (bg_catalog_creates_tables(catalog) && (given == NULL || bg_location_is_relative(given)))) {
        return BERGY_OK;
    }
    BG_TRY(add(roots, warehouse, err));
    roots->warehouse = roots->items[0];
    const char *reserved =
        bg_arena_printf(&roots->arena, "%s/" BG_LAKE_NAMESPACE, roots->warehouse.location);
    BG_TRY(bg_allocated(reserved, err));
    BG_TRY(bg_served_folder_of(reserved, &roots->arena, &roots->reserved, err));
done:
    return rc;
}

bergy_status bg_roots_new(const bergy_catalog *catalog, const char *const *allowed,
                          size_t allowed_count, struct bg_roots **out, bergy_error *err)
{
    struct bg_roots *roots = BG_NEW(struct bg_roots);
    bergy_status rc;

    *out = NULL;
    if (roots == NULL) {
        return bg_no_memory(err);
    }
    bg_ref_init(&roots->fence.ref, destroy);
    roots->fence.admit = admit;
    roots->items = BG_ARENA_ARRAY(&roots->arena, struct bg_served_folder, allowed_count + 1);
    BG_TRY(bg_allocated(roots->items, err));
    BG_TRY(add_warehouse(roots, catalog, err));
    for (size_t i = 0; i < allowed_count; i++) {
        BG_TRY(add(roots, allowed[i], err));
    }
    if (roots->count == 0) {
        BG_TRY(bg_fail(err, BERGY_INVALID,
                       "the catalog has no warehouse folder, so no table could be served: set one, "
                       "or say where the tables lie with %s",
                       bg_hint(BG_HINT_ALLOW_LOCATION).text));
    }
    *out = (struct bg_roots *)bg_ref_retain(&roots->fence.ref);
done:
    bg_ref_release(&roots->fence.ref);
    return rc;
}

bool bg_roots_in_warehouse(const struct bg_roots *roots, struct bg_str place)
{
    return roots->warehouse.location != NULL && bg_place_is_within(place, roots->warehouse.place);
}

bergy_status bg_roots_check_folder(struct bg_roots *roots, struct bg_served_folder folder,
                                   bergy_error *err)
{
    bergy_status rc = admit(&roots->fence, folder.place, BG_IO_CHANGES, err);

    if (rc == BERGY_OK && roots->warehouse.location != NULL) {
        if (bg_place_is_within(roots->warehouse.place, folder.place)) {
            rc = bg_fail(err, BERGY_DENIED, "it holds the whole warehouse");
        } else if (bg_place_is_within(folder.place, roots->reserved.place)) {
            rc = bg_fail(err, BERGY_DENIED, "it is reserved");
        }
    }
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot use %s", folder.location);
    }
    return rc;
}
