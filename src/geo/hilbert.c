/* The curve as a machine of four states, run four levels at a time. */
#include "geo/hilbert.h"

#include <pthread.h>

#include "geo/wkb.h"

#define AXIS_BITS 48
#define FRACTION_BITS 20
/* Puts all longitudes and latitudes in one square of the curve, which then never leaves them. */
#define ORIGIN (0x1p27 + 256)

/* How a square's curve lies, against that of the whole. */
enum {
    SWAPPED = 1,
    MIRRORED = 2
};

/* From a state and four bits each of X and Y, to the next state and eight bits of the position. */
static uint16_t steps[4 << 8];
static pthread_once_t steps_once = PTHREAD_ONCE_INIT;

/* The quarter, from 0 to 3, that the curve passes at this corner. Moves to that quarter's state. */
static unsigned descend(unsigned *state, unsigned x, unsigned y)
{
    static const unsigned turns[] = { SWAPPED, 0, 0, SWAPPED | MIRRORED };
    unsigned mirror = (*state & MIRRORED) != 0;
    unsigned right = ((*state & SWAPPED) != 0 ? y : x) ^ mirror;
    unsigned up = ((*state & SWAPPED) != 0 ? x : y) ^ mirror;
    unsigned quarter = right != 0 ? 3 - up : up;

    *state ^= turns[quarter];
    return quarter;
}

static void fill_steps(void)
{
    for (unsigned i = 0; i < BG_COUNT(steps); i++) {
        unsigned state = i >> 8;
        unsigned position = 0;
        for (unsigned bit = 4; bit-- > 0;) {
            position = position << 2 | descend(&state, i >> (4 + bit) & 1, i >> bit & 1);
        }
        steps[i] = (uint16_t)(state << 8 | position);
    }
}

static uint64_t on_axis(double value)
{
    const double last = (double)((UINT64_C(1) << AXIS_BITS) - 1);
    return value > 0 ? (uint64_t)BG_MIN(value, last) : 0;
}

/* Writes the big-endian position of a point whose coordinates run from 0 to 2^AXIS_BITS. */
static void locate(double x, double y, uint8_t key[BG_HILBERT_KEY_BYTES])
{
    uint64_t column = on_axis(x);
    uint64_t row = on_axis(y);
    unsigned step = 0;

    pthread_once(&steps_once, fill_steps);
    for (unsigned i = 0; i < BG_HILBERT_KEY_BYTES; i++) {
        unsigned shift = AXIS_BITS - 4 * (i + 1);
        step = steps[(step & 0x300) | (column >> shift & 15) << 4 | (row >> shift & 15)];
        key[i] = (uint8_t)step;
    }
}

static bool find_centre(struct bg_str wkb, double *x, double *y)
{
    struct bg_box box;
    if (bg_wkb_envelope(wkb, &box) != NULL || bg_box_is_empty(box)) {
        return false;
    }
    *x = box.xmin / 2 + box.xmax / 2;
    *y = box.ymin / 2 + box.ymax / 2;
    return true;
}

void bg_hilbert_key(struct bg_str wkb, uint8_t key[BG_HILBERT_KEY_BYTES])
{
    double x, y;
    if (find_centre(wkb, &x, &y)) {
        locate((x + ORIGIN) * (1 << FRACTION_BITS), (y + ORIGIN) * (1 << FRACTION_BITS), key);
    } else {
        memset(key, 0xFF, BG_HILBERT_KEY_BYTES);
    }
}

int64_t bg_hilbert_cell(struct bg_str wkb, struct bg_box extent, int32_t level)
{
    const double side = (double)(UINT64_C(1) << AXIS_BITS);
    uint8_t key[BG_HILBERT_KEY_BYTES];
    double x, y;

    if (!find_centre(wkb, &x, &y)) {
        return -1;
    }
    locate((x - extent.xmin) / (extent.xmax - extent.xmin) * side,
           (y - extent.ymin) / (extent.ymax - extent.ymin) * side, key);
    return (int64_t)(bg_load_u64_be(key) >> 2 >> (62 - 2 * level));
}
