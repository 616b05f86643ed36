/* The folder and the properties of a new table or view. */
#include "catalog/stage.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/properties.h"
#include "bergy/view.h"
#include "catalog/backends.h"
#include "catalog/namespace_folder.h"
#include "catalog/replace.h"
#include "io/io.h"
#include "io/location.h"
#include "io/place.h"
#include "metadata/old_versions.h"

#define MAX_SEGMENT_BYTES 255

/*
 * Adds a UUID to a folder that holds files. A renamed or dropped table leaves its files behind, and
 * cleaning up the new table must not harm them.
 */
static bergy_status make_unique(const bergy_catalog *catalog, struct bg_buf *location,
                                bergy_error *err)
{
    const char *folder = bg_buf_text(location);
    bool is_always = false;
    bool occupied = false;
    bergy_status rc;

    BG_TRY(bg_buf_status(location, err));
    BG_TRY(bg_property_bool(catalog->properties, "unique-table-location", &is_always, err));
    rc = is_always ? BERGY_OK : bg_io_holds_anything(catalog->io, folder, &occupied, err);
    if (is_always || occupied || rc == BERGY_UNSUPPORTED) {
        char uuid[BG_UUID_TEXT_SIZE];
        bg_uuid_new(uuid);
        bg_buf_printf(location, "-%s", uuid);
        rc = BERGY_OK;
    }
done:
    return rc;
}

/* Escapes make a name up to three times as long. A hash stands for what does not fit in `max`. */
static void shorten_last_segment(struct bg_buf *location, size_t max)
{
    struct bg_str name = bg_place_name(bg_buf_view(location));

    if (location->failure == BERGY_OK && name.len > max) {
        uint64_t hash = bg_xxh64(name);
        size_t kept = max - sizeof "-0123456789abcdef";
        kept -= name.data[kept - 1] == '%' ? 1 : (name.data[kept - 2] == '%' ? 2 : 0);
        location->len -= name.len - kept;
        bg_buf_printf(location, "-%016" PRIx64, hash);
    }
}

/* A namespace is one folder, however deep, so that no table's folder lies inside another's. */
bergy_status bg_catalog_namespace_home(bergy_catalog *catalog, bergy_identifier space,
                                       bergy_properties properties, struct bg_buf *out,
                                       bergy_error *err)
{
    const char *folder = bg_property_text(properties, "location", "");

    if (folder[0] != '\0') {
        return bg_namespace_folder(catalog, space, folder, out, &(bool){ false }, err);
    }
    if (catalog->site.warehouse != NULL) {
        bg_buf_append_str(out, bg_location_trim(catalog->site.warehouse));
        for (size_t i = 0; i < space.count; i++) {
            bg_buf_append_byte(out, i == 0 ? '/' : '.');
            bg_location_append_escaped(out, bg_str_c(space.parts[i]));
        }
        shorten_last_segment(out, MAX_SEGMENT_BYTES);
    }
    return bg_buf_status(out, err);
}

static bergy_status default_location(bergy_catalog *catalog, bergy_identifier name,
                                     bergy_properties namespace_properties, bool must_be_free,
                                     struct bg_buf *out, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_catalog_namespace_home(catalog, bg_identifier_parent(name), namespace_properties, out,
                                     err));
    if (out->len == 0) {
        return bg_fail(err, BERGY_INVALID,
                       "there is nowhere to put '%s': set the catalog's warehouse, or give "
                       "it or its namespace a location",
                       bg_identifier_label(name).text);
    }
    bg_buf_append_byte(out, '/');
    bg_location_append_escaped(out, bg_str_c(bg_identifier_last(name)));
    shorten_last_segment(out, MAX_SEGMENT_BYTES - BG_UUID_TEXT_SIZE);
    BG_TRY(must_be_free ? make_unique(catalog, out, err) : bg_buf_status(out, err));
done:
    return rc;
}

bergy_status bg_catalog_layer_properties(const bergy_catalog *catalog, bergy_name_kind kind,
                                         struct bg_arena *arena, bergy_properties *properties,
                                         bergy_error *err)
{
    bool is_view = kind == BERGY_NAME_VIEW;
    bergy_properties settings = catalog->backend.open == bg_rest_backend.open
                                    ? bg_rest_properties(catalog->backend.context)
                                    : catalog->properties;
    static const bergy_property prunes = { BG_DELETE_AFTER_COMMIT, "true" };
    bergy_properties defaults;
    bergy_properties overrides;
    bergy_status rc;

    BG_TRY(bg_properties_under(settings, is_view ? "view-default." : "table-default.", arena,
                               &defaults, err));
    BG_TRY(bg_properties_under(settings, is_view ? "view-override." : "table-override.", arena,
                               &overrides, err));
    /* The numbered files of a Hadoop table are its catalog, so no engine is asked to prune them. */
    if (!is_view && strcmp(catalog->site.address, BG_HADOOP_ADDRESS) != 0) {
        BG_TRY(
            bg_properties_merge((bergy_properties){ &prunes, 1 }, defaults, arena, &defaults, err));
    }
    BG_TRY(bg_properties_merge(defaults, *properties, arena, properties, err));
    BG_TRY(bg_properties_merge(*properties, overrides, arena, properties, err));
done:
    return rc;
}

static bergy_status check_name_is_free(bergy_catalog *catalog, bergy_name_kind kind,
                                       bergy_identifier name, bergy_error *err)
{
    bool is_table = false;
    bool is_view = false;
    bergy_status rc;

    BG_TRY(bg_catalog_check_new_name(catalog, kind, name, err));
    BG_TRY(bergy_catalog_table_exists(bg_catalog_inner(catalog), name, &is_table, err));
    BG_TRY(bergy_catalog_view_exists(catalog, name, &is_view, err));
    if (is_table || is_view) {
        rc = bg_fail(err, BERGY_EXISTS, "%s '%s' already exists", is_view ? "view" : "table",
                     bg_identifier_label(name).text);
    } else if (name.count == 1) {
        rc = bg_fail(err, BERGY_INVALID, "a %s needs a namespace, as in 'default.%s'",
                     bg_name_noun(kind), bg_identifier_label(name).text);
    }
done:
    return rc;
}

static bergy_status ask_for_location(bergy_catalog *catalog, bergy_identifier name,
                                     struct bg_buf *out, bergy_error *err)
{
    bergy_table_reply reply = { 0 };
    bergy_error cause;
    bergy_status rc = BG_CALL(catalog, place_table, &cause, name, &reply);

    bg_reply_take_location(&reply, out);
    return bg_catalog_explain(catalog, rc, &cause, BERGY_NAME_TABLE, name, err);
}

static bergy_status choose_location(bergy_catalog *catalog, bergy_name_kind kind,
                                    bergy_identifier name, bool must_be_free,
                                    struct bg_arena *arena, const char **location, bergy_error *err)
{
    struct bg_buf chosen = { 0 };
    bergy_properties *namespace_properties = NULL;
    bergy_status rc;

    BG_TRY(check_name_is_free(catalog, kind, name, err));
    BG_TRY(bergy_catalog_namespace_properties(catalog, bg_identifier_parent(name),
                                              &namespace_properties, err));
    if (*location != NULL && (*location)[0] != '\0') {
        BG_TRY(bg_location_absolute(*location, &chosen, err));
    } else if (kind == BERGY_NAME_TABLE && catalog->backend.place_table != NULL) {
        BG_TRY(ask_for_location(catalog, name, &chosen, err));
    } else {
        BG_TRY(default_location(catalog, name, *namespace_properties, must_be_free, &chosen, err));
    }
    *location = bg_arena_take(arena, &chosen);
    BG_TRY(bg_allocated(*location, err));
done:
    bergy_free(namespace_properties);
    bg_buf_dispose(&chosen);
    return rc;
}

bergy_status bg_catalog_choose_location(bergy_catalog *catalog, bergy_name_kind kind,
                                        bergy_identifier name, struct bg_arena *arena,
                                        const char **location, bergy_error *err)
{
    return choose_location(catalog, kind, name, true, arena, location, err);
}

bergy_status bg_catalog_default_location(bergy_catalog *catalog, bergy_identifier name,
                                         struct bg_arena *arena, const char **location,
                                         bergy_error *err)
{
    return choose_location(catalog, BERGY_NAME_TABLE, name, false, arena, location, err);
}
