/* The `bergy_io` handle: its back ends and relocations. */
#include "io/router.h"

#include "base/alloc.h"
#include "base/arguments.h"
#include "base/hint.h"
#include "base/options.h"
#include "base/properties.h"
#include "io/backends.h"
#include "io/io.h"
#include "io/location.h"

struct bg_relocation {
    const struct bg_relocation *older;
    const char *from, *to;
};

static void destroy(struct bg_ref *ref)
{
    bergy_io *io = (bergy_io *)ref;
    for (const struct bg_mount *mount = io->mounts; mount != NULL; mount = mount->older) {
        if (mount->storage.destroy != NULL) {
            mount->storage.destroy(mount->context);
        }
    }
    bg_cloud_dispose(&io->cloud);
    bg_ref_release((struct bg_ref *)io->fence);
    bergy_io_release(io->base);
    bg_arena_dispose(&io->arena);
    bg_free(io);
}

static void mount_cloud(bergy_io *io)
{
    io->cloud.properties = io->properties;
    io->cloud.base = io->base != NULL ? &io->base->cloud : NULL;
    io->cloud.traffic = &io->traffic;
    io->cloud_mount = (struct bg_mount){ .storage = bg_cloud_storage, .context = &io->cloud };
}

bergy_status bergy_io_new(bergy_properties properties, bergy_io **out, bergy_error *err)
{
    BG_REQUIRE(BG_PAIRS(properties), BG_OUT(out));
    bergy_io *io = BG_NEW(bergy_io);
    void *store = NULL;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(io, err));
    bg_ref_init(&io->ref, destroy);
    BG_TRY(
        bg_properties_merge(properties, (bergy_properties){ 0 }, &io->arena, &io->properties, err));
    mount_cloud(io);
    BG_TRY(bergy_io_mount(io, "file", &bg_local_storage, NULL, err));
    store = bg_memory_store_new();
    BG_TRY(bg_allocated(store, err));
    BG_TRY(bergy_io_mount(io, "memory", &bg_memory_storage, store, err));
    *out = io;
    return BERGY_OK;
done:
    bg_memory_storage.destroy(store);
    bergy_io_release(io);
    return rc;
}

/* A router that leaves to `base` whatever it has not mounted; NULL without memory. */
static bergy_io *derive(bergy_io *base)
{
    bergy_io *io = BG_NEW(bergy_io);

    if (io != NULL) {
        bg_ref_init(&io->ref, destroy);
        io->base = bergy_io_retain(base);
    }
    return io;
}

bergy_status bg_io_with_grant(bergy_io *base, const struct bg_grant *grant, bergy_io **out,
                              bergy_error *err)
{
    bergy_io *io = derive(base);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(io, err));
    BG_TRY(bg_properties_merge(base->properties, grant->config, &io->arena, &io->properties, err));
    io->cloud.grant = *grant;
    mount_cloud(io);
    *out = io;
    return BERGY_OK;
done:
    if (grant->destroy != NULL) {
        grant->destroy(grant->context);
    }
    bergy_io_release(io);
    return rc;
}

const struct bg_grant *bg_io_grant(const bergy_io *io)
{
    return &bg_io_bare(io)->cloud.grant;
}

bergy_status bg_io_with_move(bergy_io *base, const struct bg_move *move, bergy_io **out,
                             bergy_error *err)
{
    bergy_io *io = derive(base);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(io, err));
    io->properties = base->properties;
    io->cloud_mount = base->cloud_mount;
    io->move = bg_move_copy(move, &io->arena);
    BG_TRY(bg_allocated(io->move, err));
    *out = bergy_io_retain(io);
done:
    bergy_io_release(io);
    return rc;
}

bergy_io *bg_io_without_move(bergy_io *io)
{
    return io->move != NULL ? io->base : io;
}

bergy_io *bg_io_bare(const bergy_io *io)
{
    while (io->move != NULL || io->fence != NULL) {
        io = io->base;
    }
    return (bergy_io *)io;
}

bergy_status bg_io_with_fence(bergy_io *base, struct bg_fence *fence, bergy_io **out,
                              bergy_error *err)
{
    bergy_io *io = derive(bg_io_bare(base));
    bergy_status rc = BERGY_OK;

    *out = NULL;
    if (io == NULL) {
        return bg_no_memory(err);
    }
    io->properties = base->properties;
    io->cloud_mount = base->cloud_mount;
    io->fence = (struct bg_fence *)bg_ref_retain(&fence->ref);
    if (base->move != NULL) {
        rc = bg_io_with_move(io, base->move, out, err);
    } else {
        *out = bergy_io_retain(io);
    }
    bergy_io_release(io);
    return rc;
}

struct bg_fence *bg_io_fence(const bergy_io *io)
{
    return io->move != NULL ? io->base->fence : io->fence;
}

bergy_properties bergy_io_properties(const bergy_io *io)
{
    return io != NULL ? io->properties : (bergy_properties){ 0 };
}

bergy_status bg_io_or_default(bergy_io *given, bergy_io **out, bergy_error *err)
{
    *out = bergy_io_retain(given);
    return given != NULL ? BERGY_OK : bergy_io_new((bergy_properties){ 0 }, out, err);
}

bergy_io *bergy_io_retain(bergy_io *io)
{
    return (bergy_io *)bg_ref_retain((struct bg_ref *)io);
}

void bergy_io_release(bergy_io *io)
{
    bg_ref_release((struct bg_ref *)io);
}

bergy_status bergy_io_mount(bergy_io *io, const char *scheme, const bergy_storage *storage,
                            void *context, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(io), BG_ARG(scheme), BG_ARG(storage));
    struct bg_mount *mount = BG_ARENA_NEW(&io->arena, struct bg_mount);
    bergy_status rc;

    BG_TRY(bg_allocated(mount, err));
    *mount = (struct bg_mount){ io->mounts, bg_arena_strdup(&io->arena, scheme), { 0 }, context };
    BG_TRY(bg_allocated(mount->scheme, err));
    BG_TRY(bg_options_copy(storage, &mount->storage, sizeof mount->storage, err));
    const bergy_storage *methods = &mount->storage;
    if ((methods->open != NULL && (methods->read == NULL || methods->close == NULL)) ||
        (methods->create != NULL &&
         (methods->write == NULL || methods->finish == NULL || methods->abort == NULL))) {
        return bg_fail(err, BERGY_INVALID,
                       "storage that opens files must read and close them, and storage that "
                       "creates files must write, finish and abort them");
    }
    io->mounts = mount;
done:
    return rc;
}

bergy_status bergy_io_relocate(bergy_io *io, const char *from, const char *to, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(io), BG_ARG(from), BG_ARG(to));
    if (from[0] == '\0' || to[0] == '\0') {
        return bg_fail(err, BERGY_INVALID, "a relocation needs an old and a new folder");
    }
    struct bg_relocation *relocation = BG_ARENA_NEW(&io->arena, struct bg_relocation);
    from = bg_arena_copy(&io->arena, from, bg_location_trim(from).len);
    to = bg_arena_copy(&io->arena, to, bg_location_trim(to).len);
    if (relocation == NULL || from == NULL || to == NULL) {
        return bg_no_memory(err);
    }
    *relocation = (struct bg_relocation){ io->relocations, from, to };
    io->relocations = relocation;
    return BERGY_OK;
}

/* NULL if none covers the location; else `*rest` is what follows its `from`. */
static const struct bg_relocation *find_relocation(const bergy_io *io, const char *location,
                                                   const char **rest)
{
    const struct bg_relocation *best = NULL;
    for (; io != NULL; io = io->base) {
        for (const struct bg_relocation *at = io->relocations; at != NULL; at = at->older) {
            const char *after = bg_location_under(location, at->from);
            if (after != NULL && (best == NULL || after > *rest)) {
                best = at;
                *rest = after;
            }
        }
    }
    return best;
}

bool bg_io_relocates(const bergy_io *io, const char *location)
{
    return find_relocation(io, location, &(const char *){ NULL }) != NULL;
}

/* A relocation that the user has set wins over a move that was detected. */
static void append_actual(const bergy_io *io, const char *location, struct bg_buf *out)
{
    const char *rest = NULL;
    const struct bg_relocation *relocation = find_relocation(io, location, &rest);

    if (relocation != NULL) {
        bg_buf_printf(out, "%s%s", relocation->to, rest);
    } else if (io->move == NULL || !bg_move_apply(io->move, location, out)) {
        bg_buf_append_text(out, location);
    }
}

/* NULL if none serves the scheme. */
static const struct bg_mount *find_mount(const bergy_io *io, struct bg_str scheme)
{
    scheme = scheme.len > 0 ? scheme : bg_str_c("file");
    for (const bergy_io *owner = io; owner != NULL; owner = owner->base) {
        for (const struct bg_mount *mount = owner->mounts; mount != NULL; mount = mount->older) {
            if (bg_str_is_fold(scheme, mount->scheme)) {
                return mount;
            }
        }
    }
    return bg_cloud_serves(scheme) ? &io->cloud_mount : NULL;
}

bool bg_io_is_remote(const bergy_io *io, const char *location)
{
    const struct bg_relocation *relocation = find_relocation(io, location, &(const char *){ NULL });

    if (relocation != NULL) {
        location = relocation->to;
    } else if (io->move != NULL && bg_location_under(location, io->move->from) != NULL) {
        location = io->move->to;
    }
    const struct bg_mount *mount = find_mount(io, bg_location_scheme(location));
    return mount != NULL && mount->storage.open_ahead != NULL;
}

bergy_status bg_io_route(const bergy_io *io, const char *location, const struct bg_mount **mount,
                         struct bg_buf *actual, bergy_error *err)
{
    append_actual(io, location, actual);
    struct bg_str scheme = bg_location_scheme(bg_buf_text(actual));
    if (actual->failure != BERGY_OK) {
        return bg_no_memory(err);
    }
    *mount = find_mount(io, scheme);
    if (*mount != NULL) {
        return BERGY_OK;
    }
    bool is_hdfs = bg_str_is_fold(scheme, "hdfs") || bg_str_is_fold(scheme, "viewfs");
    return bg_fail(err, BERGY_UNSUPPORTED,
                   "%sthere is no storage for %.*s: locations; to read a copy of the files, "
                   "relocate them (%s)",
                   is_hdfs ? "HDFS is not supported, so " : "", BG_STR_ARG(scheme),
                   bg_hint(BG_HINT_IO_RELOCATE).text);
}
