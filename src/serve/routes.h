/* Everything that the server answers. */
#ifndef BG_SERVE_ROUTES_H
#define BG_SERVE_ROUTES_H

#include "serve/state.h"

/* Gives a new server its routes. */
void bg_routes_install(struct bg_serve *serve);

#endif
