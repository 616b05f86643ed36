/* Arenas: many small allocations, freed together. A zeroed arena is empty. One thread at a time. */
#ifndef BG_ARENA_H
#define BG_ARENA_H

#include "base/buf.h"

struct bg_arena {
    struct bg_arena_chunk *chunks;
    uint8_t *next;
    size_t room;
    size_t total_bytes;
};

/* Each returns NULL only when memory is short, even for a size of zero. Memory is 8-aligned. */

/* Returns `count` zeroed items. */
void *bg_arena_alloc(struct bg_arena *arena, size_t count, size_t size) BG_NODISCARD;

/* Returns a copy of the bytes, followed by a NUL. */
void *bg_arena_copy(struct bg_arena *arena, const void *data, size_t len) BG_NODISCARD;

char *bg_arena_strdup(struct bg_arena *arena, const char *text) BG_NODISCARD;
char *bg_arena_printf(struct bg_arena *arena, const char *format, ...) BG_PRINTF(2, 3) BG_NODISCARD;

/* Disposes of `buf` and returns a copy of its bytes, followed by a NUL; NULL if `buf` failed. */
void *bg_arena_take(struct bg_arena *arena, struct bg_buf *buf) BG_NODISCARD;

#define BG_ARENA_NEW(arena, type) ((type *)bg_arena_alloc(arena, 1, sizeof(type)))
#define BG_ARENA_ARRAY(arena, type, count) ((type *)bg_arena_alloc(arena, count, sizeof(type)))

/* Makes `arena` the owner of all that `other` holds, and empties `other`. */
void bg_arena_adopt(struct bg_arena *arena, struct bg_arena *other);

/* Forgets every allocation, keeping one chunk for reuse. */
void bg_arena_reset(struct bg_arena *arena);

void bg_arena_dispose(struct bg_arena *arena);

#endif
