/* The columns that `key=value` folders give to the rows of a load's files. */
#ifndef BG_LOAD_FOLDERS_H
#define BG_LOAD_FOLDERS_H

#include "load/load.h"

/* Notes the file's folders in a profile whose keys are their columns. */
BG_NODISCARD bergy_status bg_folders_survey(const struct bg_load *load,
                                            const struct bg_listed_file *file,
                                            struct bg_profile *profile, bergy_error *err);

/*
 * Makes a struct with the fields of `type`, in which those that the file's folders name have their
 * values as defaults, and adds those names to `names`. A column of the file itself so comes first.
 * `own` has those columns if they are known already, and their folders are then not read at all.
 */
BG_NODISCARD bergy_status bg_folders_fill(struct bg_load *load, const struct bg_listed_file *file,
                                          const struct bg_type *own, const struct bg_type **type,
                                          struct bg_keyset *names, struct bg_arena *arena,
                                          bergy_error *err);

#endif
