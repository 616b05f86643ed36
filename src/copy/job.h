/* One run of a copy, and its steps. For this folder alone. */
#ifndef BG_COPY_JOB_H
#define BG_COPY_JOB_H

#include "bergy/copy.h"
#include "catalog/catalog.h"
#include "catalog/owner/intent.h"
#include "table/copy_stamp.h"
#include "write/repath/repath.h"

/* The source's imported files: those that are not named as Iceberg's writers name files. */
struct bg_copy_imports {
    struct bg_keyset paths;
    struct bg_keyset additions; /* The number of a path, and a snapshot that added it. */
    struct bg_buf sums;         /* uint64_t, for each path: the sum of those snapshots' ids. */
};

struct bg_copy_job {
    bergy_copy_options options;
    bergy_runtime runtime;
    struct bg_arena arena;
    const struct bg_table_state *source;
    const char *source_id; /* Its UUID, or else its location. */
    bergy_catalog *catalog;
    bergy_identifier name;
    struct bg_table_state target; /* Owned. It has no metadata unless the copy exists. */
    const char *location;         /* NULL only in a dry run, whose namespace is yet to be made. */
    const char *uuid;
    struct bg_copy_imports imports;
    struct bg_intent intent;
    bergy_copy_report report;
};

/* location.c: where a new copy goes. */

/* Sets the location, the UUID and the storage. It finds the folder of a run that was cut short. */
BG_NODISCARD bergy_status bg_copy_choose_location(struct bg_copy_job *job, bergy_error *err);

/* Leaves a note in the folder that says whose files these are, until the catalog has the table. */
BG_NODISCARD bergy_status bg_copy_leave_note(struct bg_copy_job *job, bergy_error *err);
void bg_copy_remove_note(struct bg_copy_job *job);

/*
 * stamp.c: the stamp is the properties by which a copy knows its source, and can tell that nothing
 * else has changed it.
 */

/* Refuses a target that is not this source's copy, or that would lose something. */
BG_NODISCARD bergy_status bg_copy_check_stamp(const struct bg_copy_job *job, bergy_error *err);

/* Gives the stamp for a copy that will be as `copy` is. */
BG_NODISCARD bergy_status bg_copy_stamp(struct bg_copy_job *job, const struct bg_metadata *copy,
                                        bergy_properties *out, bergy_error *err);

/* Whether the target has that stamp already. */
bool bg_copy_has_stamp(const struct bg_copy_job *job, bergy_properties stamp);

/* state.c: what is copied. */

/* The source, or the one state of it that the options name. `*out` is owned. */
BG_NODISCARD bergy_status bg_copy_choose_state(const struct bg_copy_job *job,
                                               struct bg_metadata **out, bergy_error *err);

/* names.c: what files are called in the copy. */

/*
 * Notes a live entry of an imported file. `*is_new` is false if another entry has already shown
 * that the same snapshot added the same path.
 */
BG_NODISCARD bergy_status bg_copy_note_import(struct bg_copy_job *job,
                                              const struct bg_manifest_entry *entry, bool *is_new,
                                              bergy_error *err);
void bg_copy_imports_dispose(struct bg_copy_imports *imports);

/* A bg_path_map, whose context is the job. It knows an import once all its entries are noted. */
bool bg_copy_map_path(const void *context, const char *location, struct bg_buf *out);

/* files.c: the files that go as they are. */

/*
 * Sends the files that the target lacks, and counts them in the report. It also keeps cleanups from
 * deleting them until the job's intent is withdrawn, unless the target `is_current` and so has them
 * all.
 */
BG_NODISCARD bergy_status bg_copy_files(struct bg_copy_job *job, const struct bg_metadata *state,
                                        struct bg_repath *repath, bool is_current,
                                        bergy_error *err);

/* create.c: a new copy's first version. */

/* Refuses, before any file is sent, a table that its catalog is known not to be able to take. */
BG_NODISCARD bergy_status bg_copy_check_creation(struct bg_copy_job *job,
                                                 const struct bg_metadata *copy, bergy_error *err);

BG_NODISCARD bergy_status bg_copy_create(struct bg_copy_job *job, const struct bg_metadata *wanted,
                                         struct bg_table_state *out, bergy_error *err);

/* updates.c: for a catalog that takes only updates. */

/* Appends the updates that make `now` like `wanted`, but for the stamp. */
BG_NODISCARD bergy_status bg_copy_updates(const struct bg_metadata *now,
                                          const struct bg_metadata *wanted, struct bg_updates *out,
                                          bergy_error *err);

/* The format version that the snapshot was made in. */
int32_t bg_copy_version_of(const struct bg_snapshot *snapshot);

/* Whether `made`, which those led to, numbers schemas, specs and orders as `wanted` does. */
bool bg_copy_numbers_alike(const struct bg_metadata *made, const struct bg_metadata *wanted);

/* Appends a UUID that depends on the two texts alone. */
void bg_copy_derive_uuid(struct bg_buf *out, const char *one, const char *other);

/* Commits the updates to the copy as the job found it, or creates it if there was none. */
BG_NODISCARD bergy_status bg_copy_commit(struct bg_copy_job *job, struct bg_updates *updates,
                                         struct bg_table_state *out, bergy_error *err);

#endif
