/* What must hold of a table for a commit to land: the REST catalog spec's TableRequirement. */
#ifndef BG_METADATA_UPDATE_REQUIREMENT_H
#define BG_METADATA_UPDATE_REQUIREMENT_H

#include "metadata/update/update.h"

/* A zeroed list is empty. If memory is short it remembers that, and using it fails. */
struct bg_requirements {
    struct bg_buf items;
    struct bg_arena arena;
};

/* Adds those of a JSON array, whose brackets may be left out. BERGY_INVALID if one is malformed. */
BG_NODISCARD bergy_status bg_requirements_add_json(struct bg_requirements *list, struct bg_str text,
                                                   bergy_error *err);

/*
 * Adds those that `updates`, made against `base`, need: that the table is still absent (if `base`
 * is NULL) or is the same table, and that each ref, id and counter that they move is where it was.
 */
void bg_require_for_updates(struct bg_requirements *list, const struct bg_metadata *base,
                            const struct bg_updates *updates);

/* Each adds that something stays as it is in `table`. A ref that is absent must stay absent. */
void bg_require_ref(struct bg_requirements *list, const struct bg_metadata *table,
                    const char *name);
void bg_require_current_schema(struct bg_requirements *list, const struct bg_metadata *table);
void bg_require_default_spec(struct bg_requirements *list, const struct bg_metadata *table);

/* Adds those of `more`, which must outlive the list. */
void bg_requirements_extend(struct bg_requirements *list, const struct bg_requirements *more);

/* Whether the list holds `assert-create`. */
bool bg_requirements_create(const struct bg_requirements *list);

/* `table` is NULL if there is none. BERGY_CONFLICT names the requirement that does not hold. */
BG_NODISCARD bergy_status bg_requirements_check(const struct bg_requirements *list,
                                                const struct bg_metadata *table, bergy_error *err);

/* The type of the first that does not hold, such as "assert-create"; NULL if all do. */
const char *bg_requirements_first_failed(const struct bg_requirements *list,
                                         const struct bg_metadata *table);

/* Whether the list requires the ref to be at that snapshot, and all else that it requires holds. */
bool bg_requirements_fail_on_ref_alone(const struct bg_requirements *list,
                                       const struct bg_metadata *table, const char *name,
                                       int64_t snapshot_id);

/* From now on the list requires the ref to be where it is in `table`. */
void bg_requirements_follow_ref(struct bg_requirements *list, const struct bg_metadata *table,
                                const char *name);

void bg_requirements_to_json(struct bg_buf *out, const char *key,
                             const struct bg_requirements *list);
void bg_requirements_dispose(struct bg_requirements *list);

#endif
