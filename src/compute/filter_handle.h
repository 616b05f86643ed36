/* A public `bergy_filter` is a bound filter under another name. */
#ifndef BG_FILTER_HANDLE_H
#define BG_FILTER_HANDLE_H

#include "bergy/filter.h"
#include "expr/filter.h"

static inline const bergy_filter *bg_filter_handle(const struct bg_filter *filter)
{
    return (const bergy_filter *)filter;
}

#endif
