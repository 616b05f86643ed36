/* Boxes in X and Y, which hold their edges. */
#ifndef BG_GEO_BOX_H
#define BG_GEO_BOX_H

#include <math.h>

#include "base/compiler.h"

/* With xmin above xmax it wraps: it holds each X that is at least xmin or at most xmax. */
struct bg_box {
    double xmin, ymin, xmax, ymax;
};

#define BG_EMPTY_BOX ((struct bg_box){ INFINITY, INFINITY, -INFINITY, -INFINITY })
#define BG_WORLD_BOX ((struct bg_box){ -180, -90, 180, 90 })

BG_INLINE bool bg_box_is_empty(struct bg_box box)
{
    return box.ymin > box.ymax || (box.xmin == INFINITY && box.xmax == -INFINITY);
}

/* Whether what a file gives as bounds is a box at all. */
BG_INLINE bool bg_box_is_bounds(struct bg_box box)
{
    return box.ymin <= box.ymax && !isnan(box.xmin) && !isnan(box.xmax) && !bg_box_is_empty(box);
}

BG_INLINE bool bg_box_wraps(struct bg_box box)
{
    return box.xmin > box.xmax;
}

/* Grows a box that does not wrap. A NaN is skipped, and its partner is not. */
BG_INLINE void bg_box_add(struct bg_box *box, double x, double y)
{
    box->xmin = x < box->xmin ? x : box->xmin;
    box->xmax = x > box->xmax ? x : box->xmax;
    box->ymin = y < box->ymin ? y : box->ymin;
    box->ymax = y > box->ymax ? y : box->ymax;
}

BG_INLINE bool bg_box_holds(struct bg_box box, double x, double y)
{
    bool after = x >= box.xmin;
    bool before = x <= box.xmax;
    return (bg_box_wraps(box) ? after | before : after & before) & (y >= box.ymin) &
           (y <= box.ymax);
}

/* Neither may be empty. */
BG_INLINE bool bg_box_intersects(struct bg_box a, struct bg_box b)
{
    int conditions = (a.xmin <= b.xmax) + (b.xmin <= a.xmax) + bg_box_wraps(a) + bg_box_wraps(b);
    return conditions >= 2 && a.ymin <= b.ymax && b.ymin <= a.ymax;
}

/* The same for longitudes, of which -180 and 180 are one. */
BG_INLINE bool bg_box_intersects_on_sphere(struct bg_box a, struct bg_box b)
{
    bool meet_at_180 = (a.xmax >= 180 && b.xmin <= -180) || (b.xmax >= 180 && a.xmin <= -180);
    return bg_box_intersects(a, b) || (meet_at_180 && a.ymin <= b.ymax && b.ymin <= a.ymax);
}

#endif
