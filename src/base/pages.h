/* Runs of huge-page memory, for the allocator alone: everything else calls bg_block_alloc. */
#ifndef BG_PAGES_H
#define BG_PAGES_H

#include <stddef.h>

/* Rounds `*size` up. The result is page-aligned and not zeroed. */
void *bg_pages_alloc(size_t *size);
void bg_pages_free(void *block, size_t size);

#endif
