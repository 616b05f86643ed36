/* Applying a move to one location. */
#include "io/move.h"

#include <unistd.h>

#include "io/location.h"

static bool append_if_present(const char *folder, const char *rest, struct bg_buf *out)
{
    size_t start = out->len;
    bg_buf_printf(out, "%s%s", folder, rest);
    const char *text = bg_buf_text(out);
    const char *path = out->failure == BERGY_OK ? bg_location_local_path(text + start) : NULL;

    if (path != NULL && access(path, F_OK) != 0) {
        out->len = start;
        return false;
    }
    return true;
}

/*
 * The part of the location after `from`, or NULL. Also NULL if `to` lies inside `from` and the
 * location is already in `to`.
 */
static const char *rest_to_move(const char *location, const char *from, const char *to)
{
    const char *rest = bg_location_under(location, from);
    const char *rest_if_moved = rest != NULL ? bg_location_under(location, to) : NULL;
    return rest_if_moved != NULL && rest_if_moved >= rest ? NULL : rest;
}

bool bg_move_apply(const struct bg_move *move, const char *location, struct bg_buf *out)
{
    const char *rest = rest_to_move(location, move->from, move->to);
    if (rest != NULL) {
        bg_buf_printf(out, "%s%s", move->to, rest);
        return true;
    }
    if (move->outer_from == NULL || bg_location_under(location, move->to) != NULL) {
        return false;
    }
    rest = rest_to_move(location, move->outer_from, move->outer_to);
    return rest != NULL && append_if_present(move->outer_to, rest, out);
}

bergy_status bg_move_find(const struct bg_move *move, const char *location, struct bg_arena *arena,
                          const char **out, bergy_error *err)
{
    struct bg_buf moved = { 0 };

    *out = NULL;
    if (move == NULL || !bg_move_apply(move, location, &moved)) {
        bergy_status rc = bg_buf_status(&moved, err);
        bg_buf_dispose(&moved);
        return rc;
    }
    *out = bg_arena_take(arena, &moved);
    return bg_allocated(*out, err);
}

const struct bg_move *bg_move_copy(const struct bg_move *move, struct bg_arena *arena)
{
    struct bg_move *copy = bg_arena_copy(arena, move, sizeof *move);
    if (copy == NULL) {
        return NULL;
    }
    const char **folders[] = { &copy->from, &copy->to, &copy->outer_from, &copy->outer_to };
    for (size_t i = 0; i < BG_COUNT(folders) && *folders[i] != NULL; i++) {
        *folders[i] = bg_arena_strdup(arena, *folders[i]);
        if (*folders[i] == NULL) {
            return NULL;
        }
    }
    return copy;
}
