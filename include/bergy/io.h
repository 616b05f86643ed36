/**
 * Storage. A `bergy_io` sends each location to the back end for its scheme: a bare path or `file:`
 * to the local disk, `memory:` to files that live as long as the handle, and `s3:`, `gs:`, `abfss:`
 * and their kin to the object stores of docs/storage.md.
 *
 * Locations are literal: nothing in them is percent-decoded. Set a handle up on one thread; after
 * that, any number may share it.
 */
#ifndef BERGY_IO_H
#define BERGY_IO_H

#include "bergy/common.h"

BERGY_BEGIN_DECLS

typedef struct bergy_io bergy_io;

/**
 * @param properties Storage properties; copied.
 * @param out        Owned; see bergy_io_release().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_io_new(bergy_properties properties, bergy_io **out,
                                                    bergy_error *err);

/**
 * Finds whatever is recorded under the folder `from` under the folder `to` instead, to read a table
 * that was copied from elsewhere. The longest matching `from` wins, and a bare path is `file:`.
 * Both folders are copied.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_io_relocate(bergy_io *io, const char *from,
                                                         const char *to, bergy_error *err);

/** Lends the properties, secrets included. A table's has those that its catalog gave for it. */
BERGY_API bergy_properties bergy_io_properties(const bergy_io *io);

/**
 * Looks up the key of a catalog or storage setting that a user gave. BERGY_INVALID if nothing reads
 * it, though it starts as known keys do or is close to one. The message is then a notice for that
 * user, with the nearest key. Such a setting stops no call, and a back end of your own may read it.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_setting_check_key(const char *key, bergy_error *err);

/** Adds a reference, and returns `io`. */
BERGY_API bergy_io *bergy_io_retain(bergy_io *io);

/** Drops one reference. */
BERGY_API void bergy_io_release(bergy_io *io);

/** A file that is open for reading. Threads may share it, and it keeps its storage alive. */
typedef struct bergy_input bergy_input;

/**
 * @param io  A table's files are reached through bergy_table_io(). NULL is the local disk.
 * @param out Owned; see bergy_input_close().
 * @return BERGY_NOT_FOUND if there is no such file.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_input_open(bergy_io *io, const char *location,
                                                        bergy_input **out, bergy_error *err);

/** The size that the storage reports. */
BERGY_API uint64_t bergy_input_size_bytes(const bergy_input *input);

/** Reads exactly `len` bytes. BERGY_CORRUPT if the file ends before they do. */
BERGY_API BERGY_NODISCARD bergy_status bergy_input_read(bergy_input *input, uint64_t offset,
                                                        void *out, size_t len, bergy_error *err);

BERGY_API void bergy_input_close(bergy_input *input);

/** A new file, which one thread at a time writes from start to end. It keeps its storage alive. */
typedef struct bergy_output bergy_output;

/**
 * Starts a file, and makes its folders. Give it a name that is new: the local disk answers
 * BERGY_EXISTS to one that is taken, but an object store may replace the file.
 *
 * @param io  NULL is the local disk.
 * @param out Owned, until bergy_output_finish() or bergy_output_abort().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_output_create(bergy_io *io, const char *location,
                                                           bergy_output **out, bergy_error *err);

/** Adds bytes to the end. Each call may reach the storage, so write in large pieces. */
BERGY_API BERGY_NODISCARD bergy_status bergy_output_write(bergy_output *output, const void *data,
                                                          size_t len, bergy_error *err);

/**
 * Makes the file complete and durable. It frees `output` whether or not it succeeds. If it fails,
 * as it does after a write that failed, it removes what was written.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_output_finish(bergy_output *output, bergy_error *err);

/** Removes what was written, and frees `output`. */
BERGY_API void bergy_output_abort(bergy_output *output);

/**
 * Writes a file in one step, in place of any that is there. A reader sees the old one or the new.
 *
 * @param io NULL is the local disk.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_io_replace(bergy_io *io, const char *location,
                                                        const void *data, size_t len,
                                                        bergy_error *err);

/**
 * Removes a file, without asking whether a table needs it. One that is absent is no error.
 *
 * @param io NULL is the local disk.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_io_remove(bergy_io *io, const char *location,
                                                       bergy_error *err);

/** One file of a listing, valid during the callback. */
typedef struct bergy_file_info {
    const char *location;
    uint64_t size_bytes;
    int64_t modified_ms;
} bergy_file_info;

/** Any status but BERGY_OK ends the listing and becomes its result. */
typedef bergy_status (*bergy_file_visitor)(void *context, const bergy_file_info *file,
                                           bergy_error *err);

/**
 * Visits each file at any depth under `folder`, in any order. A folder that is absent has none.
 *
 * @param io NULL is the local disk.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_io_list(bergy_io *io, const char *folder,
                                                     bergy_file_visitor visit, void *context,
                                                     bergy_error *err);

BERGY_END_DECLS

#endif
