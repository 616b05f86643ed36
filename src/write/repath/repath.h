/*
 * A repath gives a table other paths, for a relocation or a copy. For every snapshot it writes new
 * manifest lists, manifests, position-delete files and Puffin files of vectors, and it makes the
 * metadata that names them. It changes no file, moves no file and commits nothing.
 */
#ifndef BG_REPATH_H
#define BG_REPATH_H

#include "metadata/manifest.h"
#include "metadata/table_metadata.h"

/* Appends a file's new location and returns true, or returns false if it stays. Any thread. */
typedef bool (*bg_path_map)(const void *context, const char *location, struct bg_buf *out);

/* All that it points to must outlive the work. */
struct bg_repath_request {
    /*
     * Its location and properties are already those of the result, and say where the new files go.
     * It is not retained, so it may be a shallow copy.
     */
    const struct bg_metadata *table;
    bergy_io *from, *to;
    const bergy_runtime *runtime; /* Resolved. */
    bg_path_map map;
    const void *map_context;
    /*
     * Whether manifests and the other files that hold paths exist at their new locations too. One
     * whose contents need no change is then kept.
     */
    bool has_moved_whole;
    /* NULL, or the result of an earlier run, whose files are used again if they are still right. */
    const struct bg_metadata *earlier;
};

struct bg_repath;

/* Reads the manifest lists, and writes nothing. */
BG_NODISCARD bergy_status bg_repath_new(const struct bg_repath_request *request,
                                        struct bg_repath **out, bergy_error *err);

/* How many threads move files between two storages, of which one may be remote. */
size_t bg_transfer_threads(const bergy_runtime *runtime, bool is_remote);

typedef bergy_status (*bg_repath_visitor)(void *context, const struct bg_manifest_entry *entry,
                                          bergy_error *err);

/*
 * Visits the data and equality-delete files that any snapshot needs: those that are never written
 * again. A file comes once for each manifest that has it, on any thread but on one at a time.
 */
BG_NODISCARD bergy_status bg_repath_visit_plain_files(struct bg_repath *repath,
                                                      bg_repath_visitor visit, void *context,
                                                      bergy_error *err);

/* Writes the durable files, and gives metadata that has no file and no move. Call it once. */
BG_NODISCARD bergy_status bg_repath_run(struct bg_repath *repath, struct bg_metadata **out,
                                        bergy_error *err);

/* After the run: how many files it wrote, and whether one of them stands in for `location`. */
uint64_t bg_repath_files_written(const struct bg_repath *repath);
bool bg_repath_has_replaced(const struct bg_repath *repath, const char *location);

/* Deletes what was written, unless the commit's `outcome` means that it may be in use. */
void bg_repath_end(struct bg_repath *repath, bergy_status outcome);

#endif
