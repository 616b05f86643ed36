/* Arenas as lists of chunks that double in size. */
#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"

#ifdef BG_SANITIZED
/* A chunk for each allocation lets sanitizers see overruns, and fault tests reach every call. */
#define MIN_CHUNK_BYTES 0
#define MAX_CHUNK_BYTES 0
#else
#define MIN_CHUNK_BYTES (2 * BG_KIB)
#define MAX_CHUNK_BYTES (512 * BG_KIB)
#endif

struct bg_arena_chunk {
    struct bg_arena_chunk *older;
    size_t size;
};

static void start_chunk(struct bg_arena *arena, struct bg_arena_chunk *chunk)
{
    arena->chunks = chunk;
    arena->next = (uint8_t *)(chunk + 1);
    arena->room = chunk->size - sizeof *chunk;
    arena->total_bytes += chunk->size;
}

static bool add_chunk(struct bg_arena *arena, size_t needed)
{
    size_t usual = arena->total_bytes + MIN_CHUNK_BYTES;
    usual = usual > MAX_CHUNK_BYTES ? MAX_CHUNK_BYTES : usual;
    size_t size = BG_MAX(needed + sizeof(struct bg_arena_chunk), usual);
    struct bg_arena_chunk *chunk = bg_block_alloc(&size);
    if (chunk == NULL) {
        return false;
    }
    *chunk = (struct bg_arena_chunk){ arena->chunks, size };
    start_chunk(arena, chunk);
    return true;
}

static void *take_bytes(struct bg_arena *arena, size_t len)
{
    if (len > BG_BUF_MAX_BYTES) {
        return NULL;
    }
    len = (len + 7) / 8 * 8;
    if ((arena->chunks == NULL || len > arena->room) && !add_chunk(arena, len)) {
        return NULL;
    }
    arena->next += len;
    arena->room -= len;
    return arena->next - len;
}

void *bg_arena_alloc(struct bg_arena *arena, size_t count, size_t size)
{
    size_t len;
    void *memory = __builtin_mul_overflow(count, size, &len) ? NULL : take_bytes(arena, len);
    return memory != NULL ? memset(memory, 0, len) : NULL;
}

void *bg_arena_copy(struct bg_arena *arena, const void *data, size_t len)
{
    char *copy = len < SIZE_MAX ? take_bytes(arena, len + 1) : NULL;
    if (copy != NULL) {
        bg_copy(copy, data, len);
        copy[len] = '\0';
    }
    return copy;
}

char *bg_arena_strdup(struct bg_arena *arena, const char *text)
{
    return bg_arena_copy(arena, text, strlen(text));
}

char *bg_arena_printf(struct bg_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int len = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = len >= 0 ? take_bytes(arena, (size_t)len + 1) : NULL;
    if (text != NULL) {
        va_start(arguments, format);
        (void)vsnprintf(text, (size_t)len + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

void *bg_arena_take(struct bg_arena *arena, struct bg_buf *buf)
{
    void *copy = buf->failure == BERGY_OK ? bg_arena_copy(arena, buf->data, buf->len) : NULL;
    bg_buf_dispose(buf);
    return copy;
}

void bg_arena_adopt(struct bg_arena *arena, struct bg_arena *other)
{
    if (arena->chunks == NULL) {
        *arena = *other;
    } else if (other->chunks != NULL) {
        struct bg_arena_chunk *oldest = other->chunks;
        while (oldest->older != NULL) {
            oldest = oldest->older;
        }
        oldest->older = arena->chunks->older;
        arena->chunks->older = other->chunks;
        arena->total_bytes += other->total_bytes;
    }
    *other = (struct bg_arena){ 0 };
}

static void free_chunks(struct bg_arena_chunk *chunk)
{
    while (chunk != NULL) {
        struct bg_arena_chunk *older = chunk->older;
        bg_block_free(chunk, chunk->size);
        chunk = older;
    }
}

void bg_arena_reset(struct bg_arena *arena)
{
    if (arena->chunks != NULL) {
        free_chunks(arena->chunks->older);
        arena->chunks->older = NULL;
        arena->total_bytes = 0;
        start_chunk(arena, arena->chunks);
    }
}

void bg_arena_dispose(struct bg_arena *arena)
{
    free_chunks(arena->chunks);
    *arena = (struct bg_arena){ 0 };
}
