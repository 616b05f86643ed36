/* Longitudes and latitudes in degrees, joined by the shorter arcs of great circles. */
#ifndef BG_GEO_SPHERE_H
#define BG_GEO_SPHERE_H

#include "geo/wkb.h"

/* The mean radius of the WGS 84 ellipsoid. */
#define BG_EARTH_RADIUS_M 6371008.8

/* Whether a planar box lies in the ranges of longitude and latitude, give or take rounding. */
bool bg_sphere_holds(struct bg_box box);

/*
 * The box, which may wrap, of a run's points and arcs, and of all that a polygon's shell encloses:
 * the smaller of the two sides. Empty if the run is, and the world if a coordinate is out of range.
 */
struct bg_box bg_sphere_run_box(const struct bg_wkb_run *run);

double bg_sphere_distance_m(double x1, double y1, double x2, double y2);

/* A box of all points within the distance of this one. */
struct bg_box bg_sphere_cap_box(double x, double y, double distance_m);

#endif
