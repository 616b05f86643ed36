/* Small objects come from malloc; bulk blocks from huge pages. */
#include "base/alloc.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"
#include "bergy/common.h"

#ifdef BG_SANITIZED
/* Sanitizers see overruns and leaks only in memory that came from malloc. */
#define PAGED_FROM_BYTES SIZE_MAX
#else
#define PAGED_FROM_BYTES (32 * BG_KIB)
#endif

#define MAX_ALLOCATION_BYTES ((size_t)PTRDIFF_MAX / 2)

static bool (*_Atomic fault_hook)(void);

void bg_alloc_set_fault_hook(bool (*fails)(void))
{
    atomic_store(&fault_hook, fails);
}

static bool may_allocate(size_t count, size_t size, size_t *bytes)
{
    bool (*fails)(void) = atomic_load_explicit(&fault_hook, memory_order_relaxed);
    if (__builtin_mul_overflow(count, size, bytes) || *bytes > MAX_ALLOCATION_BYTES) {
        return false;
    }
    /* NULL must always mean failure, which malloc(0) does not promise. */
    *bytes = BG_MAX(*bytes, 1);
    return fails == NULL || !fails();
}

void *bg_alloc(size_t count, size_t size)
{
    size_t bytes;
    return may_allocate(count, size, &bytes) ? calloc(1, bytes) : NULL;
}

void *bg_realloc(void *memory, size_t count, size_t size)
{
    size_t bytes;
    return may_allocate(count, size, &bytes) ? realloc(memory, bytes) : NULL;
}

void bg_free(void *memory)
{
    free(memory);
}

void bergy_free(void *memory)
{
    bg_free(memory);
}

char *bg_strdup(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = bg_realloc(NULL, size, 1);
    return copy != NULL ? memcpy(copy, text, size) : NULL;
}

void *bg_block_alloc(size_t *size)
{
    if (!may_allocate(*size, 1, size)) {
        return NULL;
    }
    return *size < PAGED_FROM_BYTES ? malloc(*size) : bg_pages_alloc(size);
}

void bg_block_free(void *block, size_t size)
{
    if (size < PAGED_FROM_BYTES) {
        free(block);
    } else if (block != NULL) {
        bg_pages_free(block, size);
    }
}
