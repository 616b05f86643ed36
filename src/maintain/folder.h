/* What lies in a table's folder, and whether the table is alone there. */
#ifndef BG_FOLDER_H
#define BG_FOLDER_H

#include "maintain/sweep.h"

/* Adds the files at any depth under `folder`, as orphans. */
BG_NODISCARD bergy_status bg_folder_list(const struct bg_sweep *sweep, const char *folder,
                                         struct bg_file_set *listed, bergy_error *err);

/*
 * Reads the listed metadata files that `reached` lacks. It fails if one is another table's or a
 * view's, or shows that this table has a second history; the others become BERGY_ROLE_METADATA.
 * The sweep's table must have been loaded after the listing.
 */
BG_NODISCARD bergy_status bg_folder_check_alone(const struct bg_sweep *sweep,
                                                struct bg_file_set *listed,
                                                const struct bg_file_set *reached,
                                                bergy_error *err);

/* Hadoop keeps `.NAME.crc` beside a local file. Fills `out` with the place of NAME, or of itself.
 */
BG_NODISCARD bergy_status bg_folder_principal(struct bg_str place, struct bg_buf *out,
                                              bergy_error *err);

/* Whether it is a Hadoop table's hint or one of its numbered versions, which are its catalog. */
bool bg_is_version_file(struct bg_str place);

#endif
