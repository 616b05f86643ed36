/* How each field that is asked for comes out of one file (table spec, "Column Projection"). */
#ifndef BG_ORC_PLAN_H
#define BG_ORC_PLAN_H

#include "format/orc/file.h"
#include "format/read.h"

enum orc_source {
    ORC_FROM_STREAMS,
    ORC_FROM_CHILDREN, /* A struct that the file lacks, but that holds a constant. */
    ORC_FROM_POSITION,
    ORC_FROM_CONSTANT,
    ORC_FROM_DEFAULT
};

struct orc_field {
    enum orc_source source;
    const bergy_field *field;
    const struct orc_column *column; /* Set only if it comes from streams. */
    const struct bg_value *constant;
    struct orc_field *children;
    size_t child_count;
};

/* What the rows are for. A table's are taken as other engines take them. */
enum orc_purpose {
    ORC_FOR_TABLE,
    ORC_FOR_METRICS, /* Even a required field may be absent. */
    ORC_FOR_IMPORT,  /* A value that a table would read as another is refused. */
    ORC_FOR_LOAD     /* Ids are those of the file's own type, and Julian days are converted. */
};

struct orc_plan {
    const struct orc_file *file;
    enum orc_purpose purpose;
    struct orc_field root;
    size_t field_count;
};

/* Of the request it uses the name mapping and the constants. */
BG_NODISCARD bergy_status orc_plan_build(const struct orc_file *file,
                                         const struct bg_read_request *request,
                                         enum orc_purpose purpose, const struct bg_type *type,
                                         struct bg_arena *arena, const struct orc_plan **out,
                                         bergy_error *err);

/* The field with this id that comes from streams, through structs alone; NULL if there is none. */
const struct orc_field *orc_plan_find(const struct orc_field *group, int32_t field_id);

#endif
