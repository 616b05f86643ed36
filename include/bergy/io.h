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

/** Drops one reference. Accepts NULL. */
BERGY_API void bergy_io_release(bergy_io *io);

BERGY_END_DECLS

#endif
