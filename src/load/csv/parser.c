/* Reading CSV: records are split a block at a time, and the block is then read column by column. */
#include "base/alloc.h"
#include "base/hint.h"
#include "column/build.h"
#include "load/csv/cells.h"
#include "load/csv/clues.h"
#include "load/csv/csv.h"
#include "load/csv/layout.h"
#include "load/plan.h"

/* Keeps a block of a wide file in the cache. */
#define BLOCK_CELLS ((size_t)16384)

struct csv_parser {
    struct bg_parser base;
    const struct bg_text_options *options;
    struct csv_layout layout;
    size_t width;
    const struct bg_binding *columns;
    /* A size_t for each of the file's columns: the index of its field, or BG_KEY_ABSENT. */
    struct bg_buf partners;
    /* A byte for each of the file's columns: whether its field is a string. */
    struct bg_buf is_text;
    struct bg_buf missing; /* The columns that the file lacks, for bg_mark_missing. */
    /* A line such as `,,` is a row of nulls, and is not skipped as blank. */
    bool keeps_bare_rows;
};

struct block {
    struct csv_scanner scanner;
    struct csv_cell *cells;
    size_t rows;
};

static bool is_blank(const uint8_t *text, const struct csv_cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct bg_str cell = csv_cell_text(text, cells[i]);
        if ((cells[i].size & CSV_QUOTED) != 0 || csv_cell_was_null_mark(text, cells[i]) ||
            (cell.len > 0 && cell.data[0] > ' ') || bg_str_trim(cell).len > 0) {
            return false;
        }
    }
    return true;
}

/* Ends the error's message with the options that might give the record the right width. */
static void append_other_reading(const struct csv_layout *layout, struct bg_str record,
                                 bergy_error *err)
{
    const struct csv_dialect *dialect = &layout->dialect;
    if (!dialect->escapes_unquoted &&
        (layout->has_escaped_separator || memchr(record.data, '\\', record.len) != NULL)) {
        struct bg_hint escape = dialect->escape == 0 ? bg_hint_text(BG_HINT_ESCAPE, "\\")
                                                     : bg_hint(BG_HINT_ESCAPE_UNQUOTED);
        bg_error_append(err, "%s and %s", escape.text, bg_hint(BG_HINT_QUOTE).text);
    } else if (memchr(record.data, dialect->quote, record.len) != NULL) {
        bg_error_append(err, "%s", bg_hint_text(BG_HINT_QUOTE, "none").text);
    } else {
        bg_error_append(err, "%s and %s", bg_hint(BG_HINT_DELIMITER).text,
                        bg_hint(BG_HINT_SKIP_ROWS).text);
    }
}

static bergy_status refuse_width(const struct csv_parser *parser, struct bg_str record,
                                 size_t count, bergy_error *err)
{
    const char quoted[] = { '"', (char)parser->layout.dialect.delimiter, '"', '\0' };
    bg_error_set(err, BERGY_INVALID,
                 "the row has %zu cell%s and the %s has %zu, taking %s as the delimiter; "
                 "if the row is right, see ",
                 count, count == 1 ? "" : "s", parser->options->no_header ? "first row" : "header",
                 parser->width, quoted[1] == '\t' ? "a tab" : quoted);
    append_other_reading(&parser->layout, record, err);
    return BERGY_INVALID;
}

static void clear_nulls(const struct csv_parser *parser, const uint8_t *text,
                        struct csv_cell *cells)
{
    for (size_t i = 0; parser->options->null_count > 0 && i < parser->width; i++) {
        cells[i].size = csv_cell_is_null_text(text, cells[i], parser->options) ? 0 : cells[i].size;
    }
}

/*
 * Splits up to `max_rows` rows into the block. After a failure, the block holds the rows before the
 * bad one, and the scanner points at the fault.
 */
static bergy_status read_block(const struct csv_parser *parser, struct block *block,
                               size_t max_rows, bergy_error *err)
{
    struct csv_scanner *scanner = &block->scanner;
    csv_record_scanner scan = csv_quickest_scanner(&scanner->dialect);
    size_t width = parser->width;
    for (block->rows = 0; block->rows < max_rows && scanner->position < scanner->text.len;) {
        struct csv_cell *cells = block->cells + block->rows * width;
        struct csv_record record;
        size_t start = scanner->position;
        bergy_status rc = scan(scanner, cells, width, &record, err);
        if (rc != BERGY_OK) {
            return rc;
        }
        /* With one column, an empty line is how a null is spelled. */
        if (width > 1 && !record.has_excess &&
            is_blank(scanner->text.data, cells, BG_MIN(record.count, width)) &&
            !(parser->keeps_bare_rows && record.count == width)) {
            continue;
        }
        if (record.has_excess || record.count < parser->layout.min_cells) {
            struct bg_str text = bg_str_of(scanner->text.data + start, scanner->position - start);
            scanner->position = start;
            return refuse_width(parser, text, record.count, err);
        }
        for (size_t i = record.count; i < width; i++) {
            cells[i] = (struct csv_cell){ (uint32_t)start, 0 };
        }
        clear_nulls(parser, scanner->text.data, cells);
        block->rows++;
    }
    return BERGY_OK;
}

static size_t block_capacity(const struct csv_parser *parser)
{
    return BG_MIN(CSV_BLOCK_ROWS, BLOCK_CELLS / parser->width + 8);
}

static bergy_status start_block(const struct csv_parser *parser, struct bg_chunk *chunk,
                                struct block *block, bergy_error *err)
{
    bergy_status rc = bg_buf_resize(
        &chunk->cells, block_capacity(parser) * parser->width * sizeof(struct csv_cell), err);
    *block = (struct block){ .scanner = { bg_buf_view(&chunk->text), parser->layout.dialect,
                                          chunk->start },
                             .cells = BG_BUF_ITEMS(&chunk->cells, struct csv_cell) };
    return rc;
}

static struct csv_cells column_of(const struct csv_parser *parser, const struct block *block,
                                  size_t index)
{
    return (struct csv_cells){ block->scanner.text.data, &parser->layout.dialect,
                               block->cells + index, parser->width, block->rows };
}

static bergy_status survey(const struct bg_parser *base, struct bg_chunk *chunk,
                           struct bg_profile *profile, bergy_error *err)
{
    const struct csv_parser *parser = (const struct csv_parser *)base;
    struct block block;
    bergy_status rc;

    BG_TRY(start_block(parser, chunk, &block, err));
    for (size_t i = 0; i < parser->width; i++) {
        struct bg_profile *member = NULL;
        BG_TRY(
            bg_profile_add_member(profile, bg_keyset_key(&parser->layout.names, i), &member, err));
        member->is_unnamed = parser->layout.roles.data[i] != CSV_NAMED;
    }
    while (block.scanner.position < chunk->text.len) {
        BG_TRY(read_block(parser, &block, block_capacity(parser), err));
        for (size_t i = 0; i < parser->width; i++) {
            struct csv_cells cells = column_of(parser, &block, i);
            if (parser->layout.roles.data[i] != CSV_LEFT_OUT) {
                csv_survey_cells(&cells, parser->options, bg_profile_member(profile, i),
                                 &chunk->converter.scratch);
            }
        }
    }
done:
    chunk->stop = block.scanner.position;
    return rc;
}

/*
 * Pairs the columns of a file without a header with the table's, in order. Columns that `key=value`
 * folders supply are passed over, unless the file has a cell for every column.
 */
static bergy_status pair_by_position(struct csv_parser *parser, bergy_error *err)
{
    const struct bg_binding *columns = parser->columns;
    const struct bg_keyset *skipped =
        parser->width < columns->child_count ? parser->options->folder_columns : NULL;
    size_t paired = 0;

    for (size_t i = 0; i < columns->child_count && paired < parser->width; i++) {
        if (skipped == NULL ||
            !bg_keyset_has(skipped, bg_str_c(columns->children[i].field->name))) {
            bg_buf_append(&parser->partners, &i, sizeof i);
            paired++;
        }
    }
    if (paired < parser->width) {
        bg_error_set(err, BERGY_INVALID,
                     "the row has %zu cells, and the table only %zu columns; see ", parser->width,
                     paired);
        append_other_reading(&parser->layout, bg_str_c(""), err);
        return BERGY_INVALID;
    }
    return bg_buf_status(&parser->partners, err);
}

static bergy_status pair_by_name(struct csv_parser *parser, bergy_error *err)
{
    bergy_status rc =
        bg_names_pair(&parser->columns->names, &parser->layout.names, &parser->partners, err);
    size_t paired = 0;
    size_t unknown = BG_KEY_ABSENT;
    for (size_t i = parser->width; rc == BERGY_OK && i-- > 0;) {
        bool has_partner = BG_BUF_ITEMS(&parser->partners, size_t)[i] != BG_KEY_ABSENT;
        paired += has_partner;
        unknown = !has_partner && parser->layout.roles.data[i] == CSV_NAMED ? i : unknown;
    }
    if (rc != BERGY_OK || unknown == BG_KEY_ABSENT) {
        return rc;
    }
    rc =
        bg_binding_refuse_name(parser->columns, bg_keyset_key(&parser->layout.names, unknown), err);
    if (paired == 0) {
        bg_error_append(err, "; if this line is not the header, see %s, %s and %s",
                        bg_hint(BG_HINT_NO_HEADER).text, bg_hint(BG_HINT_SKIP_ROWS).text,
                        bg_hint(BG_HINT_DELIMITER).text);
    }
    return rc;
}

static bergy_status bind(struct bg_parser *base, const struct bg_binding *columns, bergy_error *err)
{
    struct csv_parser *parser = (struct csv_parser *)base;
    struct bg_buf is_given = { 0 };
    bergy_status rc;

    parser->columns = columns;
    bool by_position = parser->options->no_header && parser->options->choice == NULL;
    BG_TRY(by_position ? pair_by_position(parser, err) : pair_by_name(parser, err));
    bg_buf_append_repeated(&is_given, false, columns->child_count + 1);
    BG_TRY(bg_buf_status(&is_given, err));
    bg_buf_append_repeated(&parser->is_text, false, parser->width);
    BG_TRY(bg_buf_status(&parser->is_text, err));
    /*
     * Our writer marks a row of nulls with "" in a column that has no empty value, such as a number
     * (see print.c). Only where there is no such column can `,,` be a row of nulls.
     */
    parser->keeps_bare_rows = parser->options->null_count == 0;
    for (size_t i = 0; i < parser->width; i++) {
        size_t partner = BG_BUF_ITEMS(&parser->partners, size_t)[i];
        if (partner != BG_KEY_ABSENT) {
            const bergy_field *field = columns->children[partner].field;
            is_given.data[partner] = true;
            parser->is_text.data[i] = field->type->kind == BERGY_KIND_STRING;
            if (parser->layout.roles.data[i] == CSV_UNNAMED) {
                bg_load_plan_tell(parser->options->plan, "a column without a name is \"%.80s\"",
                                  field->name);
            }
            parser->keeps_bare_rows &= !field->required && bg_csv_has_empty_value(field->type);
        }
    }
    for (size_t i = 0; i < columns->child_count; i++) {
        if (!is_given.data[i]) {
            BG_TRY(bg_binding_note_absence(&columns->children[i], &parser->missing, err));
        }
    }
done:
    bg_buf_dispose(&is_given);
    return rc;
}

static bergy_status expect_nothing(const struct csv_cells *cells, size_t index, size_t *row,
                                   bergy_error *err)
{
    for (*row = 0; *row < cells->count; (*row)++) {
        struct bg_str text = bg_str_trim(csv_cell_text(cells->text, csv_cell_at(cells, *row)));
        if (text.len > 0) {
            return bg_fail(err, BERGY_INVALID,
                           "column %zu has no name in the header, but holds \"%.*s\"", index + 1,
                           BG_STR_ARG(text));
        }
    }
    return BERGY_OK;
}

/*
 * Converts a block, column by column. After a bad cell, the later columns are still converted up to
 * its row, so that the error is about the earliest bad row.
 */
static bergy_status convert_block(const struct csv_parser *parser, struct block *block,
                                  struct bg_chunk *chunk, struct bg_column *batch, bergy_error *err)
{
    bergy_status first = BERGY_OK;
    for (size_t i = 0; i < parser->width && block->rows > 0; i++) {
        size_t partner = BG_BUF_ITEMS(&parser->partners, size_t)[i];
        struct csv_cells cells = column_of(parser, block, i);
        size_t row = 0;
        if (parser->layout.roles.data[i] == CSV_LEFT_OUT) {
            continue;
        }
        bergy_status rc =
            partner == BG_KEY_ABSENT
                ? expect_nothing(&cells, i, &row, err)
                : csv_convert_cells(&cells, &chunk->converter, &parser->columns->children[partner],
                                    &batch->children[partner], &row, err);
        if (rc != BERGY_OK) {
            first = rc;
            chunk->stop = csv_cell_at(&cells, BG_MIN(row, cells.count - 1)).start;
            block->rows = row;
        }
    }
    batch->length += block->rows;
    return first;
}

static bergy_status convert(const struct bg_parser *base, struct bg_chunk *chunk, size_t max_rows,
                            struct bg_column *batch, bergy_error *err)
{
    const struct csv_parser *parser = (const struct csv_parser *)base;
    struct block block;
    bergy_status rc;

    BG_TRY(start_block(parser, chunk, &block, err));
    while (block.scanner.position < chunk->text.len && batch->length < max_rows) {
        bergy_status scanned = read_block(
            parser, &block, BG_MIN(block_capacity(parser), max_rows - batch->length), err);
        chunk->stop = block.scanner.position;
        BG_TRY(convert_block(parser, &block, chunk, batch, err));
        BG_TRY(scanned);
    }
    if (parser->options->marks_missing) {
        BG_TRY(bg_mark_missing(batch, &parser->missing, batch->length, err));
    }
    for (size_t i = 0; i < batch->child_count; i++) {
        if (batch->children[i].length < batch->length) {
            BG_TRY(bg_column_append_default(&batch->children[i], &batch->type->fields[i],
                                            BG_WRITE_DEFAULT, batch->length, err));
        }
    }
    if (block.scanner.position == chunk->text.len) {
        csv_find_clues(&parser->layout, parser->options, parser->is_text.data, block.cells, chunk);
    }
done:
    return rc;
}

static size_t cut(const struct bg_parser *base, struct bg_str text)
{
    return csv_last_record_end(text, ((const struct csv_parser *)base)->layout.dialect);
}

static bool next_record(const struct bg_parser *base, struct bg_str text, size_t *start,
                        size_t *end)
{
    struct csv_scanner scanner = { text, ((const struct csv_parser *)base)->layout.dialect,
                                   *start };
    struct csv_record record;
    bool is_whole =
        *start < text.len && csv_scan_record(&scanner, NULL, 0, &record, NULL) == BERGY_OK;
    *end = scanner.position;
    return is_whole;
}

static bergy_status conclude(const struct bg_parser *base, const struct bg_clues *clues,
                             uint64_t *line, bergy_error *err)
{
    const struct csv_parser *parser = (const struct csv_parser *)base;
    return csv_judge_clues(&parser->layout, parser->options, clues, line, err);
}

static void close_parser(struct bg_parser *base)
{
    struct csv_parser *parser = (struct csv_parser *)base;
    csv_layout_dispose(&parser->layout);
    bg_buf_dispose(&parser->partners);
    bg_buf_dispose(&parser->is_text);
    bg_buf_dispose(&parser->missing);
    bg_free(parser);
}

static bergy_status open_parser(struct bg_text_head *head, const struct bg_text_options *options,
                                uint8_t usual, struct bg_parser **out, bergy_error *err)
{
    struct csv_parser *parser = BG_NEW(struct csv_parser);
    if (parser == NULL) {
        return bg_no_memory(err);
    }
    parser->base = (struct bg_parser){ .cut = cut,
                                       .next_record = next_record,
                                       .survey = survey,
                                       .bind = bind,
                                       .convert = convert,
                                       .conclude = conclude,
                                       .close = close_parser };
    parser->options = options;
    *out = &parser->base;
    bergy_status rc = csv_layout_find(head, options, usual, &parser->layout, err);
    parser->width = parser->layout.names.count;
    parser->base.header_offset = parser->layout.header_offset;
    parser->base.hints.point_is_usual = parser->layout.dialect.delimiter != ';';
    parser->base.hints.commas_are_lists = parser->layout.dialect.delimiter == ',';
    return rc;
}

bergy_status bg_csv_open(struct bg_text_head *head, const struct bg_text_options *options,
                         struct bg_parser **out, bergy_error *err)
{
    return open_parser(head, options, ',', out, err);
}

bergy_status bg_tsv_open(struct bg_text_head *head, const struct bg_text_options *options,
                         struct bg_parser **out, bergy_error *err)
{
    return open_parser(head, options, '\t', out, err);
}
