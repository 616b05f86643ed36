/* The outer fence: the warehouse and the allowed locations. The server reaches nothing else. */
#ifndef BG_SERVE_ROOTS_H
#define BG_SERVE_ROOTS_H

#include "base/arena.h"
#include "bergy/catalog.h"
#include "io/fence.h"

struct bg_served_folder {
    const char *location; /* As it was given, with no slash at its end. */
    struct bg_str place;  /* See bg_fence_place. */
};

/* Both parts live in the arena. */
BG_NODISCARD bergy_status bg_served_folder_of(const char *location, struct bg_arena *arena,
                                              struct bg_served_folder *out, bergy_error *err);

/* It never changes. */
struct bg_roots {
    struct bg_fence fence;
    struct bg_arena arena;
    /* These two are zeroed if the catalog has no warehouse, or only a name for one. */
    struct bg_served_folder warehouse;
    struct bg_served_folder reserved; /* The folder of the reserved namespace. */
    struct bg_served_folder *items;   /* The warehouse is among them. */
    size_t count;
};

BG_NODISCARD bergy_status bg_roots_new(const bergy_catalog *catalog, const char *const *allowed,
                                       size_t allowed_count, struct bg_roots **out,
                                       bergy_error *err);

bool bg_roots_in_warehouse(const struct bg_roots *roots, struct bg_str place);

/* BERGY_DENIED unless a table may lie there: in a root, not around the warehouse, not reserved. */
BG_NODISCARD bergy_status bg_roots_check_folder(struct bg_roots *roots,
                                                struct bg_served_folder folder, bergy_error *err);

#endif
