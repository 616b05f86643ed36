/* What bergy's own calls ask of a view, spelt as a list of updates for bg_view_apply. */
#ifndef BG_VIEW_CHANGE_H
#define BG_VIEW_CHANGE_H

#include "metadata/view_update.h"

/* Zero in any field leaves that part alone. */
struct bg_view_change {
    const char *first; /* ViewUpdates with commas between them, to come before the rest. */
    const bergy_view_version *version; /* To make current. Its ids and its time are ignored. */
    const int32_t *version_id;         /* Or one that the view has. */
    bergy_properties properties;
    const char *const *removals;
    size_t removal_count;
    const char *location;
};

/* Appends a JSON array and a NUL. BERGY_INVALID for text that is NULL or not UTF-8. */
BG_NODISCARD bergy_status bg_view_change_to_updates(struct bg_buf *out,
                                                    const struct bg_view_change *change,
                                                    bergy_error *err);

#endif
