/* Reading, writing, listing and deleting files, wherever they are. Errors name the location. */
#ifndef BG_IO_H
#define BG_IO_H

#include "base/buf.h"
#include "bergy/sys/storage.h"
#include "io/disk_sync.h"
#include "io/spill.h"

/* Retains `given`, or makes a handle with no properties if that is NULL. */
BG_NODISCARD bergy_status bg_io_or_default(bergy_io *given, bergy_io **out, bergy_error *err);

/* A file open for reading. Threads may share it. It keeps its `bergy_io` alive. */
struct bg_input;

BG_NODISCARD bergy_status bg_input_open(bergy_io *io, const char *location, struct bg_input **out,
                                        bergy_error *err);

/*
 * As bg_input_open, for a file whose last `tail_bytes` are read first, and that is thought to have
 * `size_bytes`. On an object store, one request then gives both them and the true size.
 */
BG_NODISCARD bergy_status bg_input_open_tail(bergy_io *io, const char *location,
                                             uint64_t size_bytes, size_t tail_bytes,
                                             struct bg_input **out, bergy_error *err);

/* An input of what was spilled, for pipes. On success it takes over and zeroes `spill`. */
BG_NODISCARD bergy_status bg_input_from_spill(const char *name, struct bg_spill *spill,
                                              struct bg_input **out, bergy_error *err);

/* Makes the input last for one more bg_input_close, and returns it. */
struct bg_input *bg_input_retain(struct bg_input *input);

/* Whether bg_input_open has brought the whole file from an object store into memory. */
bool bg_input_is_fetched(const struct bg_input *input);

/* The true size, which manifests sometimes record wrongly. */
uint64_t bg_input_size(const struct bg_input *input);
const char *bg_input_location(const struct bg_input *input);

/* Reads exactly `len` bytes. A range that passes the end is BERGY_CORRUPT. */
BG_NODISCARD bergy_status bg_input_read(struct bg_input *input, uint64_t offset, void *out,
                                        size_t len, bergy_error *err);

/* Appends the range to `out`, checking it against the file's size before allocating. */
BG_NODISCARD bergy_status bg_input_read_into(struct bg_input *input, uint64_t offset, uint64_t len,
                                             struct bg_buf *out, bergy_error *err);
void bg_input_close(struct bg_input *input);

/* A new file, written from start to end by one thread at a time. Writes are not buffered. */
struct bg_output;

BG_NODISCARD bergy_status bg_output_create(bergy_io *io, const char *location,
                                           struct bg_output **out, bergy_error *err);

/* The same for one of many files, which may then be durable only once `later` has run. */
BG_NODISCARD bergy_status bg_output_create_among(bergy_io *io, const char *location,
                                                 struct bg_disk_sync *later, struct bg_output **out,
                                                 bergy_error *err);

/* An output that hands its bytes to a function, for pipes and terminals. `name` is for messages. */
BG_NODISCARD bergy_status bg_output_to_function(
    const char *name,
    bergy_status (*write)(void *context, const void *data, size_t len, bergy_error *err),
    void *context, struct bg_output **out, bergy_error *err);

BG_NODISCARD bergy_status bg_output_write(struct bg_output *output, struct bg_str bytes,
                                          bergy_error *err);

/* Writes a range of `input`: within the kernel between local files, and else through `scratch`. */
BG_NODISCARD bergy_status bg_output_copy(struct bg_output *output, struct bg_input *input,
                                         uint64_t offset, size_t len, struct bg_buf *scratch,
                                         bergy_error *err);
uint64_t bg_output_size(const struct bg_output *output);
const char *bg_output_location(const struct bg_output *output);

/* Makes the file durable. */
BG_NODISCARD bergy_status bg_output_finish(struct bg_output *output, bergy_error *err);

/* Frees the handle, and removes the file unless it was finished. Accepts NULL. */
void bg_output_close(struct bg_output *output);

/* Appends a whole file to `out`. BERGY_LIMIT if it is larger than `max_bytes`. */
BG_NODISCARD bergy_status bg_io_read_all(bergy_io *io, const char *location, uint64_t max_bytes,
                                         struct bg_buf *out, bergy_error *err);
BG_NODISCARD bergy_status bg_io_write_all(bergy_io *io, const char *location, struct bg_str bytes,
                                          bergy_error *err);
BG_NODISCARD bergy_status bg_io_size(bergy_io *io, const char *location, uint64_t *out,
                                     bergy_error *err);
BG_NODISCARD bergy_status bg_io_exists(bergy_io *io, const char *location, bool *out,
                                       bergy_error *err);

/*
 * Makes a small file appear whole and durable, unless one is there: BERGY_EXISTS, for all but one
 * of those that race. After BERGY_COMMIT_UNKNOWN it may be there or may yet come; after any other
 * failure it is not. The bytes must be unique, as they are how a lost answer is settled.
 */
BG_NODISCARD bergy_status bg_io_put_new(bergy_io *io, const char *location, struct bg_str bytes,
                                        bergy_error *err);

/*
 * Tries bg_io_put_new twice on a scratch file in `folder`. BERGY_UNSUPPORTED if the second
 * succeeds, as on a store that ignores the condition.
 */
BG_NODISCARD bergy_status bg_io_probe_put_new(bergy_io *io, const char *folder, bergy_error *err);

/* Writes a small file in one step, in place of any that is there. */
BG_NODISCARD bergy_status bg_io_replace(bergy_io *io, const char *location, struct bg_str bytes,
                                        bergy_error *err);

/* A file that is already absent is no error. See bg_io_only_tags for one that stays. */
BG_NODISCARD bergy_status bg_io_remove(bergy_io *io, const char *location, bergy_error *err);

/*
 * Removes files in batches or in parallel, as their storage allows. It tries them all and reports
 * the first failure. `removed` may be NULL, and tells for each whether it is gone.
 */
BG_NODISCARD bergy_status bg_io_remove_many(bergy_io *io, const char *const *locations,
                                            size_t count, bool *removed, bergy_error *err);

/* Removes a file if it can: for cleaning up, when a failure must not hide the first one. */
void bg_io_discard(bergy_io *io, const char *location);

/* Visits the files at any depth under `folder`, in any order, each spelled as `folder` is. */
BG_NODISCARD bergy_status bg_io_list(bergy_io *io, const char *folder, bergy_file_visitor visit,
                                     void *context, bergy_error *err);

/* Visits the folders directly in `folder`, each with a slash at its end. */
BG_NODISCARD bergy_status bg_io_list_folders(bergy_io *io, const char *folder,
                                             bergy_file_visitor visit, void *context,
                                             bergy_error *err);

/* Whether the location is a file, or a folder with a file at any depth. */
BG_NODISCARD bergy_status bg_io_holds_anything(bergy_io *io, const char *location, bool *out,
                                               bergy_error *err);

/* Whether bergy_io_relocate has said where the location is. */
bool bg_io_relocates(const bergy_io *io, const char *location);

/* Whether each request for the location is slow, so that many should be in flight at once. */
bool bg_io_is_remote(const bergy_io *io, const char *location);
bool bg_input_is_remote(const struct bg_input *input);

/* What has been read through the handle so far. */
struct bg_io_counts {
    uint64_t requests;
    uint64_t bytes;
};

struct bg_io_counts bg_io_read_counts(const bergy_io *io);

#endif
