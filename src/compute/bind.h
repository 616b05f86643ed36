/* Binding a condition for a filter, which may only read rows. Private to src/compute. */
#ifndef BG_COMPUTE_BIND_H
#define BG_COMPUTE_BIND_H

#include "compute/formula.h"

struct bg_binder {
    struct bg_builder builder;
    const struct bg_names *names;
    bool removes_rows; /* Refuse a naive timestamp beside a column with a zone. */
};

BG_NODISCARD bergy_status bg_bind_condition(const struct bg_binder *binder, const bergy_expr *expr,
                                            const struct bg_formula **out);

#endif
