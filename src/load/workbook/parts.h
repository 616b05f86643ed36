/* The parts of a package (ECMA-376 part 2): finding one, and reading it on several threads. */
#ifndef BG_WORKBOOK_PARTS_H
#define BG_WORKBOOK_PARTS_H

#include "base/keyset.h"
#include "load/archive/zip.h"
#include "load/workbook/xml.h"

#define BG_MAX_PART_NAME_BYTES 1024

/* Set the first three, and zero the rest. */
struct bg_package {
    size_t threads;
    size_t piece_bytes;
    uint64_t packed_bytes;
    struct bg_zip *zip;
    uint64_t unpacked_bytes;
    struct bg_keyset names; /* In lower case, numbered as the members are. */
};

/* Dispose of the package even after a failure. */
BG_NODISCARD bergy_status bg_package_open(struct bg_package *package, struct bg_input *input,
                                          bergy_error *err);

/* Accepts NULL. */
bool bg_package_has(const struct bg_package *package, const char *part);

/* Sends the part's events to `kind`, and checks its CRC. */
BG_NODISCARD bergy_status bg_package_read(struct bg_package *package, const char *part,
                                          const struct bg_part_kind *kind, void *context,
                                          bergy_error *err);

/* The same, but it unpacks no more once the reader has enough. */
BG_NODISCARD bergy_status bg_package_peek(struct bg_package *package, const char *part,
                                          const struct bg_part_kind *kind, void *context,
                                          bergy_error *err);
void bg_package_dispose(struct bg_package *package);

#endif
