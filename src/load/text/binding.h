/* A field that text is read into, with what is known of how one file spells its values. */
#ifndef BG_TEXT_BINDING_H
#define BG_TEXT_BINDING_H

#include "column/column.h"
#include "load/text/profile.h"

struct bg_binding {
    const bergy_field *field;
    const struct bg_binding *parent; /* NULL for the struct of columns. */
    size_t number;                   /* Its index among all the bindings of the tree. */
    bool is_optional;                /* The file may leave the field out. */
    bool is_marked;                  /* If it does, BERGY_MISSING_COLUMN names the field. */
    struct bg_spelling spelling;
    struct bg_header_names names; /* Of a struct's children. */
    struct bg_binding *children;
    size_t child_count;
};

/* Borrows `field`, and adds the bindings made to `*count`. Dispose of it even after a failure. */
BG_NODISCARD bergy_status bg_binding_init(struct bg_binding *binding, const bergy_field *field,
                                          const struct bg_text_options *options, size_t *count,
                                          bergy_error *err);

/*
 * Marks the columns that will be read as strings, so that their values do not count as evidence of
 * the file's decimal mark or date order. Call it before bg_profile_settle.
 */
BG_NODISCARD bergy_status bg_binding_mute(const struct bg_binding *binding,
                                          struct bg_profile *profile, bergy_error *err);

/* Takes over the spellings of a settled profile. */
BG_NODISCARD bergy_status bg_binding_learn(struct bg_binding *binding,
                                           const struct bg_profile *profile, bergy_error *err);

/*
 * Takes note that the input lacks the field: fails unless it is optional, and adds it to `missing`
 * if it is marked. `missing` is NULL where nothing can be marked, which then fails too.
 */
BG_NODISCARD bergy_status bg_binding_note_absence(const struct bg_binding *binding,
                                                  struct bg_buf *missing, bergy_error *err);

/* Adds `count` rows that lack the fields in `missing` to the batch's BERGY_MISSING_COLUMN. */
BG_NODISCARD bergy_status bg_mark_missing(struct bg_column *batch, const struct bg_buf *missing,
                                          size_t count, bergy_error *err);

/* Appends "address.city" to the message. */
void bg_binding_append_path(const struct bg_binding *binding, bergy_error *path);

/* Puts `column "address.city"` before the message. */
void bg_binding_blame(const struct bg_binding *binding, bergy_error *err);

/* Says that the struct has no child of this name, and suggests the nearest. Returns the status. */
bergy_status bg_binding_refuse_name(const struct bg_binding *binding, struct bg_str name,
                                    bergy_error *err);

void bg_binding_dispose(struct bg_binding *binding);

#endif
