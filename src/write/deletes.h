/* Writing position deletes (table spec, "Position Delete Files" and "Deletion Vectors"). */
#ifndef BG_WRITE_DELETES_H
#define BG_WRITE_DELETES_H

#include "encoding/roaring.h"
#include "metadata/data_file.h"
#include "metadata/table_metadata.h"

/* The struct of a position-delete file's rows; NULL when memory is short. */
const struct bg_type *bg_position_delete_type(struct bg_arena *arena);

/* The rows to delete from one data file. */
struct bg_deleted_rows {
    const struct bg_data_file *file;
    /* In format 3 a file has one vector, so these must include the rows of the one it replaces. */
    const struct bg_roaring *positions;
};

/*
 * Writes for each data file a Parquet position-delete file in format 2, or a Puffin file with its
 * vector in format 3. Format 1 is BERGY_UNSUPPORTED. A data file may be listed only once.
 *
 * Gives a record in `arena` for each item that has positions, in order, under its data file's spec
 * and partition. A failure leaves no file. `runtime` may be NULL.
 */
BG_NODISCARD bergy_status bg_write_position_deletes(bergy_io *io, const struct bg_metadata *table,
                                                    const bergy_runtime *runtime,
                                                    const struct bg_deleted_rows *items,
                                                    size_t item_count, struct bg_arena *arena,
                                                    struct bg_data_file **files, size_t *count,
                                                    bergy_error *err);

#endif
