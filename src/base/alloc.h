/* The one allocator. Nothing else in the library calls malloc or mmap. */
#ifndef BG_ALLOC_H
#define BG_ALLOC_H

#include "base/compiler.h"

/* Returns `count` zeroed items, or NULL when memory is short or the size overflows. */
void *bg_alloc(size_t count, size_t size) BG_NODISCARD;

/* As realloc: new bytes are not zeroed, and `memory` survives a failure. */
void *bg_realloc(void *memory, size_t count, size_t size) BG_NODISCARD;

void bg_free(void *memory);

char *bg_strdup(const char *text) BG_NODISCARD;

#define BG_NEW(type) ((type *)bg_alloc(1, sizeof(type)))

/*
 * Blocks are for bulk data. Large ones lie on huge pages and are recycled, because filling fresh
 * small pages costs more than decoding into them. A block is not zeroed, and is 16-byte aligned.
 * `*size` is rounded up to what was really given, and that size must be passed to bg_block_free.
 */
void *bg_block_alloc(size_t *size) BG_NODISCARD;
void bg_block_free(void *block, size_t size);

/* For fault injection: while set, an allocation fails whenever `fails` returns true. */
void bg_alloc_set_fault_hook(bool (*fails)(void));

#endif
