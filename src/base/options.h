/* Taking in the public option structs, whose size depends on the caller's headers. */
#ifndef BG_OPTIONS_H
#define BG_OPTIONS_H

#include <string.h>

#include "base/error.h"

/*
 * Copies `given` (NULL for the defaults) to `out` and zeroes what an older caller lacks. Refuses a
 * newer caller's fields unless they are zero, since ignoring them would change the meaning.
 */
BG_NODISCARD bergy_status bg_options_copy(const void *given, void *out, size_t out_size,
                                          bergy_error *err);

/*
 * The other way: fills as much of a caller's struct as its `struct_size`, which stays, has room
 * for.
 */
void bg_report_copy(const void *report, void *out);

/* As bg_options_copy, and fills in the thread count and the budget. */
BG_NODISCARD bergy_status bg_runtime_resolve(const bergy_runtime *given, bergy_runtime *out,
                                             bergy_error *err);

/* The same resolved runtime, for work that shares the memory budget with other work. */
static inline bergy_runtime bg_runtime_half(const bergy_runtime *runtime)
{
    bergy_runtime half = *runtime;
    half.memory_budget_bytes = runtime->memory_budget_bytes / 2 + 1;
    return half;
}

/* Tells the callback, if there is one; BERGY_CANCELLED if it says stop. Caller's thread only. */
BG_NODISCARD bergy_status bg_runtime_report(const bergy_runtime *runtime,
                                            const bergy_progress *progress, bergy_error *err);

/* As bg_options_copy, for an item of an array whose stride is its first item's `struct_size`. */
BG_NODISCARD static inline bergy_status bg_options_copy_item(const void *items, size_t index,
                                                             void *out, size_t out_size,
                                                             bergy_error *err)
{
    uint64_t stride = 0;
    memcpy(&stride, items, sizeof stride);
    return bg_options_copy((const uint8_t *)items + index * stride, out, out_size, err);
}

/* Lets the caller cancel a parallel loop, from the worker that is the caller's thread. */
static inline bergy_status bg_stay_alive(const bergy_runtime *runtime, size_t worker,
                                         bergy_error *err)
{
    return worker == 0 ? bg_runtime_report(runtime, &(bergy_progress){ 0 }, err) : BERGY_OK;
}

#endif
