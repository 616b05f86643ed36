/* Relocating the tables of a folder that was copied or moved, before any client can ask for them.
 */
#ifndef BG_SERVE_COPIES_H
#define BG_SERVE_COPIES_H

#include "serve/state.h"

/* A table for which it fails is tried again at each load, which then tells why. */
void bg_serve_relocate_copies(struct bg_serve *serve);

#endif
