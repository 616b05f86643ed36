/* What the operations that write rows have in common. */
#ifndef MODEL_WRITES_H
#define MODEL_WRITES_H

#include "table/model/generator.h"

#define MAX_INPUT_ROWS 7

/* A write in the making. It must not move, since the options point to the report. */
struct call {
    struct draft *draft;
    const struct model_schema *schema;
    struct model_write write;
    struct model_rows old;
    int omitted_id;      /* A column that the input lacks, or 0. */
    const char *padding; /* If not NULL, the text of one more column of the input, `padding`. */
    bergy_change_options options;
    bergy_change_report report;
};

/* Draws the branch. */
void start_call(struct call *call, struct draft *draft);

/* Rows with new serial numbers. */
struct model_rows draw_rows(const struct call *call, int count);

/* May leave a column out of the input, whose rows then hold what an insert would give them. */
void omit_other_than(struct call *call, const struct model_terms *key, struct model_rows input);

struct ArrowArrayStream *input_stream(const struct call *call, struct model_rows rows);

/* Both set what the write has read, and take the rows there to be removed. */
void read_scope(struct call *call, struct model_selector scope);
const bergy_expr *choose_by_filter(struct call *call);

#endif
