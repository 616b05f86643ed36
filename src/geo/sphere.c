/* Boxes and distances on the sphere. */
#include "geo/sphere.h"

#define RADIANS (M_PI / 180)
/* In degrees, a tenth of a millimetre: far more than rounding adds, and too little to matter. */
#define SLACK 1e-9
/* An arc whose ends are this near to opposite meridians has no course that can be computed. */
#define OPPOSITE_SLACK 1e-4
/* Sides of a ring that differ by less, in steradians, cannot be told apart. */
#define AREA_SLACK 1e-3

bool bg_sphere_holds(struct bg_box box)
{
    return box.xmin >= -180 - SLACK && box.xmax <= 180 + SLACK && box.ymin >= -90 - SLACK &&
           box.ymax <= 90 + SLACK;
}

struct vertex {
    double x, y;
    double sin_y, cos_y;
    int turns; /* Times that the way here crossed 180° eastward, less those westward. */
};

/* A walk along arcs. */
struct trace {
    struct vertex last, west, east;
    double ymin, ymax;
    bool all_longitudes;
    double area; /* Between the arcs and the equator; positive for eastward ones north of it. */
};

static double unrolled(const struct vertex *vertex)
{
    return vertex->x + 360.0 * vertex->turns;
}

/* An arc passes the latitudes of its ends if it leaves both of them poleward. */
static void add_bulge(struct trace *trace, const struct vertex *a, const struct vertex *b,
                      double dx)
{
    /* Written with differences, so that short arcs keep their digits. */
    double versine = 2 * pow(sin(dx * RADIANS / 2), 2);
    double sin_dy = sin((b->y - a->y) * RADIANS);
    double north_from_a = sin_dy + a->sin_y * b->cos_y * versine;
    double north_from_b = -sin_dy + b->sin_y * a->cos_y * versine;

    if (!(north_from_a * north_from_b > 0)) {
        return;
    }
    /* Clairaut: the cosine of the top is that of a latitude, times the sine of the course there. */
    double east = fabs(sin(dx * RADIANS)) * b->cos_y;
    double top = atan2(hypot(north_from_a, east * a->sin_y), east * a->cos_y) / RADIANS + SLACK;
    if (north_from_a > 0) {
        trace->ymax = fmax(trace->ymax, top);
    } else {
        trace->ymin = fmin(trace->ymin, -top);
    }
}

static double area_to_equator(const struct vertex *a, const struct vertex *b, double dx)
{
    double half_a = a->sin_y / (1 + a->cos_y);
    double half_b = b->sin_y / (1 + b->cos_y);
    double half_dx = dx * RADIANS / 2;
    return 2 * atan2(sin(half_dx) * (half_a + half_b), cos(half_dx) * (1 + half_a * half_b));
}

static void add_arc(struct trace *trace, struct vertex to, bool is_shell)
{
    const struct vertex *from = &trace->last;
    int crossing = (to.x - from->x < -180) - (to.x - from->x > 180);
    double dx = to.x - from->x + 360.0 * crossing;

    to.turns = from->turns + crossing;
    if (fabs(dx) > 180 - OPPOSITE_SLACK) {
        trace->all_longitudes = true;
        trace->ymax = from->y + to.y > -OPPOSITE_SLACK ? 90 : trace->ymax;
        trace->ymin = from->y + to.y < OPPOSITE_SLACK ? -90 : trace->ymin;
    }
    add_bulge(trace, from, &to, dx);
    trace->ymin = fmin(trace->ymin, to.y);
    trace->ymax = fmax(trace->ymax, to.y);
    trace->area += is_shell ? area_to_equator(from, &to, dx) : 0;
    trace->west = unrolled(&to) < unrolled(&trace->west) ? to : trace->west;
    trace->east = unrolled(&to) > unrolled(&trace->east) ? to : trace->east;
    trace->last = to;
}

/* A ring that goes round the axis has a pole on each side; any other has both on one side. */
static void add_enclosed_poles(struct trace *trace)
{
    bool north = fabs(trace->area) > 2 * M_PI - AREA_SLACK;
    bool south = north;

    if (trace->last.turns != 0) {
        double northness = trace->area * trace->last.turns;
        bool is_simple = trace->last.turns == 1 || trace->last.turns == -1;
        north = !is_simple || northness > -AREA_SLACK;
        south = !is_simple || northness < AREA_SLACK;
    }
    trace->all_longitudes |= north || south;
    trace->ymax = north ? 90 : trace->ymax;
    trace->ymin = south ? -90 : trace->ymin;
}

static struct bg_box box_of(const struct trace *trace)
{
    bool is_round =
        trace->all_longitudes || unrolled(&trace->east) - unrolled(&trace->west) >= 360 - SLACK;
    return (struct bg_box){ is_round ? -180 : trace->west.x, fmax(trace->ymin, -90),
                            is_round ? 180 : trace->east.x, fmin(trace->ymax, 90) };
}

struct bg_box bg_sphere_run_box(const struct bg_wkb_run *run)
{
    bool is_shell = run->header.shape == BG_POLYGON && run->ring == 0;
    struct trace trace = { 0 };
    struct vertex first = { 0 };
    size_t count = 0;

    for (size_t i = 0; i < run->count; i++) {
        double x = bg_wkb_coordinate(run, i, 0);
        double y = bg_wkb_coordinate(run, i, 1);
        if (isnan(x) && isnan(y)) {
            continue;
        }
        if (!bg_sphere_holds((struct bg_box){ x, y, x, y })) {
            return BG_WORLD_BOX;
        }
        struct vertex vertex = { .x = fmax(-180, fmin(x, 180)), .y = fmax(-90, fmin(y, 90)) };
        if (run->count > 1) {
            vertex.sin_y = sin(vertex.y * RADIANS);
            vertex.cos_y = cos(vertex.y * RADIANS);
        }
        if (count++ == 0) {
            first = trace.last = trace.west = trace.east = vertex;
            trace.ymin = trace.ymax = vertex.y;
        } else {
            add_arc(&trace, vertex, is_shell);
        }
    }
    if (is_shell && count > 1) {
        add_arc(&trace, first, true);
        add_enclosed_poles(&trace);
    }
    return count > 0 ? box_of(&trace) : BG_EMPTY_BOX;
}

/* The haversine formula, with its complement computed too so that it holds up to antipodes. */
double bg_sphere_distance_m(double x1, double y1, double x2, double y2)
{
    double across = cos(y1 * RADIANS) * cos(y2 * RADIANS);
    double half_dx = (x2 - x1) * RADIANS / 2;
    double near = pow(sin((y2 - y1) * RADIANS / 2), 2) + across * pow(sin(half_dx), 2);
    double far = pow(sin((y2 + y1) * RADIANS / 2), 2) + across * pow(cos(half_dx), 2);
    return 2 * atan2(sqrt(fabs(near)), sqrt(fabs(far))) * BG_EARTH_RADIUS_M;
}

struct bg_box bg_sphere_cap_box(double x, double y, double distance_m)
{
    double radius = distance_m / BG_EARTH_RADIUS_M / RADIANS + SLACK;
    struct bg_box box = { -180, fmax(y - radius, -90), 180, fmin(y + radius, 90) };

    if (fabs(y) + radius < 90 - OPPOSITE_SLACK) {
        double reach = asin(fmin(sin(radius * RADIANS) / cos(y * RADIANS), 1)) / RADIANS + SLACK;
        box.xmin = x - reach < -180 ? x - reach + 360 : x - reach;
        box.xmax = x + reach > 180 ? x + reach - 360 : x + reach;
    }
    return box;
}
