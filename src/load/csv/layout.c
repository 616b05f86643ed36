#include "load/csv/layout.h"

#include "load/text/dates.h"
#include "load/text/lines.h"

#define SAMPLE_RECORDS 64
#define SAMPLE_CELLS 256 /* Of each record. The rest are only counted. */

/* A record that is not blank. */
struct sampled {
    size_t start;
    size_t count, filled;
    size_t values; /* Cells that are numbers or dates, which names seldom are. */
    bool starts_with_name, follows_blank;
};

/* The first records, as they read with one delimiter. */
struct sample {
    struct csv_dialect dialect;
    struct sampled records[SAMPLE_RECORDS];
    size_t count;
    size_t header;   /* Which of them it is. */
    size_t agreeing; /* How many have as many cells as it has. */
};

static bool is_value(struct bg_str text)
{
    struct bg_figure figure;
    struct bg_date_readings readings;
    return bg_figure_read(text, '.', &figure) || bg_figure_read(text, ',', &figure) ||
           bg_date_read(text, &readings);
}

static void describe(struct sampled *record, const uint8_t *text, const struct csv_cell *cells)
{
    for (size_t i = 0; i < BG_MIN(record->count, SAMPLE_CELLS); i++) {
        struct bg_str cell = bg_str_trim(csv_cell_text(text, cells[i]));
        bool value = is_value(cell);
        record->filled += cell.len > 0 || (cells[i].size & CSV_QUOTED && record->count == 1);
        record->values += value;
        record->starts_with_name |= i == 0 && cell.len > 0 && !value;
    }
}

/* Whether each delimiter of the line has a space after it. */
static bool looks_padded(struct bg_str line, uint8_t delimiter)
{
    bool inside = false;
    size_t delimiters = 0;
    for (size_t i = 0; i + 1 < line.len && !bg_is_line_end(line.data[i]); i++) {
        inside ^= line.data[i] == '"';
        if (!inside && line.data[i] == delimiter && !bg_is_line_end(line.data[i + 1])) {
            delimiters++;
            if (line.data[i + 1] != ' ') {
                return false;
            }
        }
    }
    return delimiters > 0 && delimiter != ' ';
}

static void collect(struct sample *sample, struct bg_str text, size_t start)
{
    struct csv_scanner scanner = { text, sample->dialect, start };
    struct csv_cell cells[SAMPLE_CELLS];
    bool follows_blank = false;
    sample->count = 0;
    while (sample->count < SAMPLE_RECORDS && scanner.position < text.len) {
        struct sampled record = { .start = scanner.position, .follows_blank = follows_blank };
        struct csv_record scanned;
        if (csv_scan_record(&scanner, cells, SAMPLE_CELLS, &scanned, NULL) != BERGY_OK) {
            /* If this is the header, reading it will report the fault. */
            sample->records[sample->count] = record;
            sample->count += sample->count == 0;
            return;
        }
        record.count = scanned.count;
        describe(&record, text.data, cells);
        follows_blank = record.filled == 0 && !scanned.has_excess;
        if (!follows_blank) {
            sample->records[sample->count++] = record;
        }
    }
}

static size_t count_alike(const struct sample *sample, size_t first)
{
    size_t alike = 0;
    for (size_t i = first; i < sample->count; i++) {
        alike += sample->records[i].count == sample->records[first].count;
    }
    return alike;
}

/* Whether the records before `index` are a title, and the one at it is the header of the rest. */
static bool follows_title(const struct sample *sample, size_t index, bool is_usual)
{
    const struct sampled *header = &sample->records[index];
    size_t most_filled = 0;
    size_t with_values = 0;
    for (size_t i = index + 1; i < sample->count; i++) {
        most_filled = BG_MAX(most_filled, sample->records[i].filled);
        with_values += sample->records[i].values > 0;
    }
    if (header->filled < 2 || header->filled + 1 < most_filled ||
        count_alike(sample, index) * 2 <= sample->count - index) {
        return false;
    }
    size_t widest_title = 0;
    bool has_gap = false;
    for (size_t i = 0; i < index; i++) {
        widest_title = BG_MAX(widest_title, sample->records[i].filled);
        has_gap |= sample->records[i + 1].follows_blank;
    }
    bool is_sparse = widest_title * 2 <= header->filled;
    if (header->values > 0) {
        /* Years and months can be names too, where all else points to a title. */
        return header->follows_blank && header->starts_with_name && widest_title == 1 &&
               header->filled > 2;
    }
    if (has_gap) {
        return is_sparse ||
               (widest_title < header->filled && sample->records[0].count != header->count);
    }
    /* A header such as ",name" lacks only the name of an index. */
    bool is_title = sample->records[0].starts_with_name || header->filled > 2;
    /* A line that is neither one cell nor padded may be the header of rows with too many cells. */
    bool is_padded = sample->records[0].count == header->count;
    if (!is_sparse || !is_title || (widest_title > 1 && !is_padded)) {
        return false;
    }
    /* Pairs such as `red;blue` may be the values of a single column. */
    if (header->filled == 2 && !is_usual && !is_padded) {
        return with_values > 0 && with_values == sample->count - index - 1;
    }
    return with_values > 0 || (is_usual && widest_title == 1 && header->filled > 2);
}

static void take_sample(struct sample *sample, struct bg_str text, size_t start, bool has_title,
                        bool is_usual)
{
    collect(sample, text, start);
    sample->header = 0;
    for (size_t i = 1; has_title && i < sample->count && sample->header == 0; i++) {
        sample->header = follows_title(sample, i, is_usual) ? i : 0;
    }
    sample->agreeing = sample->count > 0 ? count_alike(sample, sample->header) : 0;
}

static size_t width_of(const struct sample *sample)
{
    return sample->count > 0 ? sample->records[sample->header].count : 0;
}

static bool is_better(const struct sample *sample, const struct sample *best)
{
    if (width_of(sample) < 2 || width_of(best) < 2) {
        return width_of(sample) >= 2;
    }
    /* Lines within a quoted cell can look like a table below a title. */
    if (sample->header > 0 && best->header == 0 && best->agreeing == best->count) {
        return false;
    }
    if (sample->agreeing != best->agreeing) {
        return sample->agreeing > best->agreeing;
    }
    /* Commas are common inside cells, and tabs are not. */
    return best->dialect.delimiter != '\t' &&
           (sample->dialect.delimiter == '\t' || width_of(sample) > width_of(best) ||
            (width_of(sample) == width_of(best) && sample->dialect.delimiter == ';'));
}

/* Takes Excel's `sep=;` line, and returns the delimiter that it names, or 0. */
static uint8_t take_hint(struct bg_str text, size_t *start)
{
    size_t at = bg_str_starts_with(text, bg_str_c("\""));
    if (text.len < at + 6 || !bg_str_is_fold(bg_str_of(text.data + at, 4), "sep=")) {
        return 0;
    }
    uint8_t delimiter = text.data[at + 4];
    uint8_t after = text.data[at + 5];
    if (delimiter >= 0x80 || delimiter == '"' || bg_is_line_end(delimiter) ||
        !(bg_is_line_end(after) || after == delimiter || after == '"')) {
        return 0;
    }
    *start = bg_skip_line(text, 0);
    return delimiter;
}

static void choose_sample(struct bg_str text, size_t start, uint8_t given, uint8_t usual,
                          bool has_title, struct sample *best)
{
    best->dialect = (struct csv_dialect){ .delimiter = given != 0 ? given : usual };
    take_sample(best, text, start, has_title, true);
    for (const char *other = ",\t;|"; given == 0 && *other != '\0'; other++) {
        if ((uint8_t)*other != usual && memchr(text.data, *other, text.len) != NULL) {
            struct sample sample = { .dialect.delimiter = (uint8_t)*other };
            take_sample(&sample, text, start, has_title, false);
            *best = is_better(&sample, best) ? sample : *best;
        }
    }
}

static bergy_status add_name(struct csv_layout *layout, struct bg_buf *name, bergy_error *err)
{
    size_t number = layout->names.count + 1;
    if (name->len == 0) {
        bg_buf_printf(name, "column%zu", number);
    }
    /* Starting later repeats from the column's own number keeps this linear. */
    size_t len = name->len;
    for (size_t suffix = 2;
         name->failure == BERGY_OK && bg_keyset_has(&layout->names, bg_buf_view(name));
         suffix = BG_MAX(suffix + 1, number)) {
        name->len = len;
        bg_buf_printf(name, "_%zu", suffix);
    }
    bergy_status rc = bg_buf_status(name, err);
    return rc == BERGY_OK ? bg_keyset_add(&layout->names, bg_buf_view(name), NULL, err) : rc;
}

static bergy_status read_name(struct bg_text_head *head, const uint8_t *text, struct csv_cell cell,
                              struct bg_buf *name, bergy_error *err)
{
    struct bg_charset_finding finding;
    bergy_status rc;

    csv_append_cell(name, text, cell);
    BG_TRY(bg_buf_status(name, err));
    BG_TRY(bg_charset_mend(name, !head->encoding_is_known, &finding, err));
    BG_TRY(bg_charset_agree(&head->charset, finding.charset, err));
    struct bg_str trimmed = bg_str_trim(bg_buf_view(name));
    if (trimmed.len > 0 && memchr(trimmed.data, 0, trimmed.len) != NULL) {
        return bg_fail(err, BERGY_INVALID,
                       "the header holds a zero byte: if this is a text file, name its encoding "
                       "with --encoding");
    }
    if (trimmed.len > 0) {
        memmove(name->data, trimmed.data, trimmed.len);
    }
    name->len = trimmed.len;
done:
    return rc;
}

static bergy_status read_header(struct bg_text_head *head, struct bg_str text,
                                struct csv_layout *layout, bergy_error *err)
{
    struct csv_scanner scanner = { text, layout->dialect, head->stop };
    struct bg_buf cells = { 0 };
    struct bg_buf name = { 0 };
    struct csv_record record;
    bergy_status rc;

    BG_TRY(csv_scan_record(&scanner, NULL, 0, &record, err));
    size_t width = record.count;
    if (width > BG_TEXT_MAX_COLUMNS || (scanner.position == text.len && !head->is_whole_file)) {
        return bg_fail(err, BERGY_LIMIT,
                       "the header passes the limit of %zu columns or of the file's first MiB",
                       BG_TEXT_MAX_COLUMNS);
    }
    scanner.position = head->stop;
    BG_TRY(bg_buf_resize(&cells, width * sizeof(struct csv_cell), err));
    BG_TRY(csv_scan_record(&scanner, BG_BUF_ITEMS(&cells, struct csv_cell), width, &record, err));
    for (size_t i = 0; i < width; i++) {
        name.len = 0;
        BG_TRY(read_name(head, text.data, BG_BUF_ITEMS(&cells, struct csv_cell)[i], &name, err));
        bg_buf_append_byte(&layout->is_unnamed, name.len == 0);
        layout->min_cells = name.len > 0 ? i + 1 : layout->min_cells;
        BG_TRY(add_name(layout, &name, err));
    }
    head->stop = BG_MIN(scanner.position, head->text.len);
done:
    bg_buf_dispose(&cells);
    bg_buf_dispose(&name);
    return rc;
}

static bergy_status make_up_names(size_t width, struct csv_layout *layout, bergy_error *err)
{
    struct bg_buf name = { 0 };
    bergy_status rc = BERGY_OK;
    if (width > BG_TEXT_MAX_COLUMNS) {
        return bg_fail(err, BERGY_LIMIT, "the row passes the limit of %zu columns",
                       BG_TEXT_MAX_COLUMNS);
    }
    for (size_t i = 0; i < width && rc == BERGY_OK; i++) {
        name.len = 0;
        rc = add_name(layout, &name, err);
    }
    bg_buf_append_repeated(&layout->is_unnamed, false, width);
    layout->min_cells = width;
    bg_buf_dispose(&name);
    return rc;
}

bergy_status csv_layout_find(struct bg_text_head *head, const struct bg_text_options *options,
                             uint8_t usual, struct csv_layout *layout, bergy_error *err)
{
    struct bg_buf copy = { 0 };
    struct sample sample;
    bergy_status rc;

    /* The scanner needs a line end after the last byte. */
    uint8_t *bytes = bg_buf_extend(&copy, head->text.len + 1);
    BG_TRY(bg_allocated(bytes, err));
    bg_copy(bytes, head->text.data, head->text.len);
    bytes[head->text.len] = '\n';
    struct bg_str text = bg_str_of(bytes, copy.len);
    size_t start = 0;
    uint8_t hint = take_hint(text, &start);
    bool has_title = options->skip_rows == 0 && !options->no_header;
    choose_sample(text, start, options->delimiter != 0 ? options->delimiter : hint, usual,
                  has_title, &sample);
    layout->dialect = sample.dialect;
    head->stop = BG_MIN(start, head->text.len);
    if (options->no_header) {
        BG_TRY(make_up_names(BG_MAX(width_of(&sample), 1), layout, err));
    } else if (sample.count == 0) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "the file is empty: it has not even a header"));
    } else {
        head->stop = layout->header_offset = sample.records[sample.header].start;
        layout->dialect.is_padded =
            looks_padded(bg_str_from(text, head->stop), layout->dialect.delimiter);
        BG_TRY(read_header(head, text, layout, err));
    }
    rc = bg_buf_status(&layout->is_unnamed, err);
done:
    bg_buf_dispose(&copy);
    return rc;
}

void csv_layout_dispose(struct csv_layout *layout)
{
    bg_keyset_dispose(&layout->names);
    bg_buf_dispose(&layout->is_unnamed);
}
