/* The names of namespaces and tables. */
#ifndef BG_IDENTIFIER_H
#define BG_IDENTIFIER_H

#include "base/arena.h"
#include "bergy/catalog.h"

#define BG_MAX_NAME_PARTS 64

/* The namespace of the tables that hold lake definitions, and no rows (lake/holder.h). */
#define BG_LAKE_NAMESPACE "bergy_lake"
/* In an external table's definition: the metadata file of its source. */
#define BG_LAKE_PIN_PROPERTY "bergy.lake.format.metadata_location"

/* All but the last part, and the last part, of a name that has some. */
BG_INLINE bergy_identifier bg_identifier_parent(bergy_identifier name)
{
    return (bergy_identifier){ name.parts, name.count - 1 };
}

BG_INLINE const char *bg_identifier_last(bergy_identifier name)
{
    return name.parts[name.count - 1];
}

/* Refuses too few or too many parts, and any that is NULL, empty or not UTF-8. */
BG_NODISCARD bergy_status bg_identifier_check(bergy_identifier name, size_t min_parts,
                                              bergy_error *err);

BG_NODISCARD bergy_status bg_identifier_copy(bergy_identifier name, struct bg_arena *arena,
                                             bergy_identifier *out, bergy_error *err);

/* Appends the dotted form, with quotes where they are needed. */
void bg_identifier_format(struct bg_buf *out, bergy_identifier name);

/* As the REST catalog spec has them: an array of levels, and an object with one and a name. */
void bg_namespace_to_json(struct bg_buf *out, const char *key, bergy_identifier name);
void bg_identifier_to_json(struct bg_buf *out, const char *key, bergy_identifier name);

/* The dotted form for a message, cut short if need be: `bg_identifier_label(name).text`. */
struct bg_name_label {
    char text[256];
};

struct bg_name_label bg_identifier_label(bergy_identifier name);

#endif
