/* The cell for a count of rows. */
#include "output/row_count.h"

struct cell rows_cell(struct cli *cli, const bergy_row_count *count, bool is_for_people)
{
    char number[BERGY_NUMBER_TEXT_SIZE];

    if (count->rows < 0) {
        return text_cell(is_for_people ? "not counted" : NULL);
    }
    if (count->is_exact || !is_for_people) {
        return count_cell((uint64_t)count->rows);
    }
    bergy_format_count((uint64_t)count->rows, number, sizeof number);
    return text_cell(format_text(cli, "about %s", number));
}
