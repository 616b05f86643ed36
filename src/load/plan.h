/* How a load reads its files: the settings that it was given or worked out, and what to tell. */
#ifndef BG_LOAD_PLAN_H
#define BG_LOAD_PLAN_H

#include "base/keyset.h"
#include "bergy/files.h"

/* Start zeroed. One thread at a time. A failure to add is kept, and reported with the plan. */
struct bg_load_plan {
    struct bg_keyset settings; /* Each is a name and a value, both ended by a NUL. */
    struct bg_keyset notices;
    bool has_blank_file; /* One had no text at all: not even a header, or an empty array. */
    bergy_status failure;
};

/* Records a value of the setting, whose name is its flag's. These two accept a NULL plan. */
void bg_load_plan_set(struct bg_load_plan *plan, const char *name, const char *format, ...)
    BG_PRINTF(3, 4);

/* Adds a phrase to the notice that tells the user what was inferred, unless it is there already. */
void bg_load_plan_tell(struct bg_load_plan *plan, const char *format, ...) BG_PRINTF(2, 3);

/* Adds a phrase about `count` columns, and names the first of them. */
void bg_load_plan_tell_of_columns(struct bg_load_plan *plan, const char *what, struct bg_str first,
                                  size_t count);

/* Completes `counts`, and hands it to the `explain` of the options. */
BG_NODISCARD bergy_status bg_load_plan_explain(const struct bg_load_plan *plan,
                                               bergy_read_plan counts,
                                               const bergy_files_read_options *options,
                                               bergy_error *err);
void bg_load_plan_dispose(struct bg_load_plan *plan);

#endif
