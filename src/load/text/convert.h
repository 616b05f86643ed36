/*
 * Converting text to values of a given type. Errors name the column and the value.
 *
 * A column's spelling is its decimal mark and its date order. Most files have no value that depends
 * on those, and are read in one pass. The first value that does, such as 01/02/2024, fails with
 * `wants_survey` set. The reader then surveys the whole file, and tries again.
 */
#ifndef BG_TEXT_CONVERT_H
#define BG_TEXT_CONVERT_H

#include "column/column.h"
#include "load/text/binding.h"

/* What a converter did to a column without being told to. */
enum bg_note {
    BG_NOTE_POINT_ASSUMED = 1, /* Until the survey, 1.234 may be taken for a fraction. */
    BG_NOTE_NULL_WORD = 2      /* Shifted left by the word's index in bg_null_words. */
};

/* One job's state. */
struct bg_converter {
    const struct bg_text_options *options;
    bool is_surveyed;
    bool point_is_usual;
    struct bg_buf notes; /* A byte of enum bg_note for each binding. */
    bool wants_survey;
    bool wants_setting; /* The failure is not the row's fault: the caller must choose a reading. */
    struct bg_arena arena; /* For the value at hand. */
    struct bg_buf scratch;
    /* The names that the record at hand lacks; NULL where rows are not read one at a time. */
    struct bg_buf *missing;
};

/* Reads a value of a primitive type. Blank text is null, unless the type is a string or binary. */
BG_NODISCARD bergy_status bg_convert_text(struct bg_converter *converter,
                                          const struct bg_binding *binding, struct bg_str text,
                                          struct bg_value *out, bergy_error *err);

/* The same for a JSON number, which has one spelling. */
BG_NODISCARD bergy_status bg_convert_json_number(struct bg_converter *converter,
                                                 const struct bg_binding *binding,
                                                 struct bg_str text, struct bg_value *out,
                                                 bergy_error *err);

/* Fails if the field is required. */
BG_NODISCARD bergy_status bg_convert_check_null(const struct bg_binding *binding, bergy_error *err);

/* Says that the text is no value of the field's type, and returns the status. */
bergy_status bg_convert_refuse(const struct bg_binding *binding, struct bg_str text,
                               bergy_error *err);

void bg_converter_dispose(struct bg_converter *converter);

#endif
