/* A sheet lists its merged cells after its rows, so they are filled in a second pass. */
#include "load/workbook/merged.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "load/spool.h"

#define CHUNK_BYTES (256 * BG_KIB)
#define MAX_HELD_MIB 256 /* As for a record of the CSV reader. */

/* The latest merged cell of a column. */
struct column {
    uint32_t first_row, last_row;
    struct bg_buf value;
};

struct filling {
    struct bg_sheet *sheet;
    const struct bg_merged_cell *next, *end; /* Those that have not begun. */
    struct column *columns;                  /* By number, from 1. */
    uint32_t last_column;                    /* None after it has a value to give. */
    size_t held_bytes;                       /* Of the columns' values. */
    uint32_t row;
    uint32_t top_row; /* The first that holds a value. */
    struct bg_buf in, out;
    struct bg_spill text;
};

static int by_first_cell(const void *left, const void *right)
{
    const struct bg_merged_cell *a = left;
    const struct bg_merged_cell *b = right;
    return a->first_row != b->first_row ? (int)a->first_row - (int)b->first_row
                                        : (int)a->column - (int)b->column;
}

/* Takes a cell and the comma after it. */
static struct bg_str take_cell(struct bg_str *line)
{
    bool is_quoted = false;
    size_t len = 0;
    for (; len < line->len && (is_quoted || line->data[len] != ','); len++) {
        is_quoted ^= line->data[len] == '"';
        len += line->data[len] == '\\';
    }
    struct bg_str cell = bg_str_of(line->data, len);
    *line = bg_str_from(*line, BG_MIN(len + 1, line->len));
    return cell;
}

/* Some writers put the empty string in the cells that a merged one covers. */
static bool is_empty(struct bg_str cell)
{
    return cell.len == 0 || bg_str_is(cell, "\"\"");
}

static bool has_value(struct bg_str line)
{
    while (line.len > 0) {
        if (!is_empty(take_cell(&line))) {
            return true;
        }
    }
    return false;
}

static void forget_value(struct filling *filling, struct column *column)
{
    filling->held_bytes -= column->value.len;
    bg_buf_dispose(&column->value);
    column->value = (struct bg_buf){ 0 };
}

static bergy_status write_out(struct filling *filling, bergy_error *err)
{
    struct bg_buf *out = &filling->out;
    bergy_status rc;

    BG_TRY(bg_buf_status(out, err));
    BG_TRY(bg_check_unpacked(filling->sheet->packed_bytes, filling->text.size + out->len, err));
    rc = out->len > 0 ? bg_spill_append(&filling->text, bg_buf_view(out), err) : BERGY_OK;
    out->len = 0;
done:
    return rc;
}

/* Begins the merged cells whose first row this is. One that is listed twice does no harm. */
static bergy_status begin_cells(struct filling *filling, struct bg_str line, bergy_error *err)
{
    const struct bg_merged_cell *first = filling->next;
    uint32_t taken = 0;
    bergy_status rc = BERGY_OK;

    for (; filling->next < filling->end && filling->next->first_row == filling->row;
         filling->next++) {
        const struct bg_merged_cell *cell = filling->next;
        if (cell->column > filling->sheet->width ||
            (cell > first && memcmp(cell - 1, cell, sizeof *cell) == 0)) {
            continue;
        }
        struct column *column = &filling->columns[cell->column];
        if (column->last_row >= filling->row) {
            return bg_fail(err, BERGY_CORRUPT, "it is damaged: merged cells overlap in row %u",
                           filling->row);
        }
        forget_value(filling, column);
        column->first_row = cell->first_row;
        column->last_row = cell->last_row;
        for (; taken + 1 < cell->column && line.len > 0; taken++) {
            take_cell(&line);
        }
        struct bg_str value = take_cell(&line);
        taken++;
        if (!is_empty(value)) {
            bg_buf_append_str(&column->value, value);
            BG_TRY(bg_buf_status(&column->value, err));
            filling->held_bytes += value.len;
            filling->last_column = BG_MAX(filling->last_column, cell->column);
        }
    }
done:
    return rc;
}

static bool gives_value(const struct filling *filling, const struct column *column)
{
    return column->last_row >= filling->row && column->value.len > 0;
}

/* In a sheet of one column an empty line is a row too, unless it is part of the header. */
static bool is_row(struct filling *filling, struct bg_str line)
{
    if (has_value(line)) {
        filling->top_row = filling->top_row > 0 ? filling->top_row : filling->row;
        return true;
    }
    return filling->sheet->width == 1 && filling->columns[1].first_row > filling->top_row;
}

static bergy_status fill_line(struct filling *filling, struct bg_str line, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(begin_cells(filling, line, err));
    while (filling->last_column > 0 &&
           !gives_value(filling, &filling->columns[filling->last_column])) {
        forget_value(filling, &filling->columns[filling->last_column--]);
    }
    uint32_t count = is_row(filling, line) ? filling->last_column : 0;
    for (uint32_t number = 1; number <= count; number++) {
        const struct column *column = &filling->columns[number];
        struct bg_str cell = take_cell(&line);
        bool is_filled = is_empty(cell) && gives_value(filling, column);
        filling->sheet->is_filled |= is_filled;
        bg_buf_append_str(&filling->out, is_filled ? bg_buf_view(&column->value) : cell);
        if (number < count || line.len > 0) {
            bg_buf_append_byte(&filling->out, ',');
        }
    }
    bg_buf_append_str(&filling->out, line);
    bg_buf_append_byte(&filling->out, '\n');
    rc = filling->out.len > CHUNK_BYTES ? write_out(filling, err) : BERGY_OK;
done:
    return rc;
}

/* Reads on from `offset`, fills the lines that are then whole, and keeps the rest. */
static bergy_status fill_chunk(struct filling *filling, uint64_t offset, bergy_error *err)
{
    const struct bg_spill *text = &filling->sheet->text;
    struct bg_buf *in = &filling->in;
    size_t len = BG_MIN(CHUNK_BYTES, text->size - offset);
    size_t start = 0;
    bergy_status rc;

    if (in->len + filling->held_bytes > MAX_HELD_MIB * BG_MIB) {
        return bg_fail(err, BERGY_LIMIT,
                       "row %u, with its merged cells, passes the limit of %d MiB",
                       filling->row + 1, MAX_HELD_MIB);
    }
    BG_TRY(bg_buf_resize(in, in->len + len, err));
    BG_TRY(bg_spill_read(text, offset, in->data + in->len - len, len, err));
    for (size_t at = in->len - len; at < in->len; at++) {
        if (in->data[at] == '\n') {
            filling->row++;
            BG_TRY(fill_line(filling, bg_str_of(in->data + start, at - start), err));
            start = at + 1;
        }
    }
    if (start > 0) {
        in->len -= start;
        memmove(in->data, in->data + start, in->len);
    }
done:
    return rc;
}

bergy_status bg_sheet_fill_merged(struct bg_sheet *sheet, bergy_error *err)
{
    struct bg_merged_cell *cells = BG_BUF_ITEMS(&sheet->merged, struct bg_merged_cell);
    size_t count = BG_BUF_COUNT(&sheet->merged, struct bg_merged_cell);
    bergy_status rc;

    if (count == 0) {
        return BERGY_OK;
    }
    struct filling filling = { .sheet = sheet,
                               .next = cells,
                               .end = cells + count,
                               .columns = bg_alloc(sheet->width + 1, sizeof(struct column)) };
    BG_TRY(bg_allocated(filling.columns, err));
    qsort(cells, count, sizeof *cells, by_first_cell);
    for (uint64_t offset = 0; offset < sheet->text.size; offset += CHUNK_BYTES) {
        BG_TRY(fill_chunk(&filling, offset, err));
    }
    BG_TRY(write_out(&filling, err));
    bg_spill_dispose(&sheet->text);
    sheet->text = filling.text;
    filling.text = (struct bg_spill){ 0 };
done:
    for (size_t i = 0; filling.columns != NULL && i <= sheet->width; i++) {
        bg_buf_dispose(&filling.columns[i].value);
    }
    bg_free(filling.columns);
    bg_buf_dispose(&filling.in);
    bg_buf_dispose(&filling.out);
    bg_spill_dispose(&filling.text);
    return rc;
}
