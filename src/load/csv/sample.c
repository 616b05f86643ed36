/* Telling a header from a title and from rows, by what the cells of each record hold. */
#include "load/csv/sample.h"

#include "load/choice.h"
#include "load/text/dates.h"
#include "load/text/numbers.h"

/* How many rows it takes to tell a table from the lines of a title. */
#define CONVINCING_ROWS 5

/*
 * What a cell holds. The order matters: the kinds from NULL_MARK on count as values, and those from
 * YEAR on as periods.
 */
enum kind {
    EMPTY,
    PLACEHOLDER, /* Such as "NA" or "Total", which say nothing about their column. */
    WORD,
    NULL_MARK, /* \N says nothing about its column either, but is never a name. */
    NUMBER,
    YEAR,
    DATE
};

static bool is_year(struct bg_str text)
{
    int64_t year = 0;
    return text.len == 4 && bg_parse_int(text, &year) && year >= 1800 && year <= 2200;
}

static enum kind kind_of(struct bg_str text, bool is_text_cell)
{
    struct bg_written_number number;
    struct bg_date_readings readings;

    if (text.len == 0) {
        return EMPTY;
    }
    if (bg_is_null_word(text) || bg_is_total_label(text)) {
        return text.data[0] == '\\' ? NULL_MARK : PLACEHOLDER;
    }
    if (is_text_cell) {
        return WORD;
    }
    if (bg_written_number_read(text, '.', &number) || bg_written_number_read(text, ',', &number) ||
        bg_is_non_finite(text) || bg_str_is_fold(text, "true") || bg_str_is_fold(text, "false")) {
        return is_year(text) ? YEAR : NUMBER;
    }
    return bg_date_read(text, &readings) ? DATE : WORD;
}

static bool is_known(struct bg_str name, const struct bg_text_options *options)
{
    const struct bg_header_names *names =
        options->choice != NULL ? &options->choice->sources : options->table_columns;
    return names != NULL && name.len > 0 && bg_names_find(names, name) != BG_KEY_ABSENT;
}

static void describe(struct csv_sampled *record, const uint8_t *text, const struct csv_cell *cells,
                     const struct bg_text_options *options)
{
    for (size_t i = 0; i < BG_MIN(record->count, CSV_SAMPLE_CELLS); i++) {
        struct bg_str cell = bg_str_trim(csv_cell_text(text, cells[i]));
        cell = csv_cell_was_null_mark(text, cells[i]) ? bg_str_c("\\N") : cell;
        bool is_quoted = (cells[i].size & CSV_QUOTED) != 0;
        bool is_null = csv_cell_is_null_text(text, cells[i], options);
        enum kind kind = kind_of(cell, is_quoted && options->sheet_width > 0);
        record->kinds[i] = (uint8_t)(is_null && kind == WORD ? PLACEHOLDER : kind);
        record->filled += cell.len > 0 || (is_quoted && record->count == 1);
        record->known += is_known(cell, options);
    }
}

void csv_sample_collect(struct csv_sample *sample, struct bg_str text, size_t start,
                        const struct bg_text_options *options)
{
    struct csv_scanner scanner = { text, sample->dialect, start };
    struct csv_cell cells[CSV_SAMPLE_CELLS];
    struct bg_str above = { 0 };
    bool follows_blank = false;

    sample->count = 0;
    sample->has_fault = false;
    while (sample->count < CSV_SAMPLE_RECORDS && scanner.position < text.len) {
        struct csv_sampled *record = &sample->records[sample->count];
        struct csv_record scanned;
        *record = (struct csv_sampled){ .start = scanner.position, .follows_blank = follows_blank };
        if (csv_scan_record(&scanner, cells, CSV_SAMPLE_CELLS, &scanned, NULL) != BERGY_OK) {
            /* If this is the header, reading it will report the fault. */
            sample->count += sample->count == 0;
            sample->has_fault = true;
            return;
        }
        record->count = scanned.count;
        describe(record, text.data, cells, options);
        record->count = BG_MAX(record->count, options->sheet_width);
        struct bg_str first = csv_cell_text(text.data, cells[0]);
        record->repeats_above =
            options->sheet_width > 1 && first.len > 0 && bg_str_equal(first, above);
        above = first;
        follows_blank = record->filled == 0 && !scanned.has_excess;
        sample->count += !follows_blank;
    }
}

size_t csv_sample_count_alike(const struct csv_sample *sample, size_t first)
{
    size_t alike = 0;
    for (size_t i = first; i < sample->count; i++) {
        alike += sample->records[i].count == sample->records[first].count;
    }
    return alike;
}

static size_t count_below(const struct csv_sample *sample, size_t index, size_t column,
                          enum kind kind)
{
    size_t count = 0;
    for (size_t i = index + 1; i < sample->count; i++) {
        count += sample->records[i].kinds[column] == kind;
    }
    return count;
}

static size_t values_below(const struct csv_sample *sample, size_t index, size_t column)
{
    return count_below(sample, index, column, NUMBER) + count_below(sample, index, column, YEAR) +
           count_below(sample, index, column, DATE);
}

/* How the cells of one record compare with those below them. A value is a number or a date. */
struct comparison {
    size_t values; /* How many of its cells are values. */
    /* How many of those are years or dates in a column that mostly holds something else. */
    size_t periods;
    /* How many values stand below its words, in columns that have no other word. */
    size_t under_words;
};

static struct comparison compare_with_below(const struct csv_sample *sample, size_t index)
{
    const struct csv_sampled *record = &sample->records[index];
    struct comparison comparison = { 0 };

    for (size_t i = 0; i < BG_MIN(record->count, CSV_SAMPLE_CELLS); i++) {
        enum kind kind = record->kinds[i];
        size_t words = count_below(sample, index, i, WORD);
        size_t values = values_below(sample, index, i);
        comparison.values += kind >= NULL_MARK;
        comparison.periods +=
            kind >= YEAR && 2 * count_below(sample, index, i, kind) < BG_MAX(values + words, 1);
        comparison.under_words += kind == WORD && words == 0 ? values : 0;
    }
    return comparison;
}

bool csv_sample_is_like_row(const struct csv_sample *sample, size_t index)
{
    struct comparison comparison = compare_with_below(sample, index);
    bool names_periods = comparison.periods == comparison.values && index + 1 < sample->count &&
                         (comparison.periods > 1 || comparison.under_words > 0);
    return comparison.values > 0 && !names_periods && sample->records[index].known == 0;
}

static bool has_words_over_values(const struct csv_sample *sample, size_t index)
{
    struct comparison comparison = compare_with_below(sample, index);
    return comparison.values == 0 && comparison.under_words > 1;
}

bool csv_sample_has_second_header(const struct csv_sample *sample, size_t header)
{
    if (header + 1 >= sample->count) {
        return false;
    }
    /* pandas writes a pivot table with an empty corner, and a line for each level of names. */
    struct comparison next = compare_with_below(sample, header + 1);
    bool is_pivot = sample->records[header].kinds[0] == EMPTY && header + 2 < sample->count &&
                    next.periods > 1 && next.periods == next.values;
    return is_pivot || sample->records[header + 1].repeats_above ||
           has_words_over_values(sample, header + 1);
}

/* Whether the record and the next could be a title's: `Sales,,`, or `Account,Ann` and `Year,2024`.
 */
static bool may_begin_title(const struct csv_sample *sample, size_t index)
{
    const struct csv_sampled *record = &sample->records[index];
    return record->filled < record->count || record->count == 1 ||
           (record->count == 2 && record[1].kinds[0] < NULL_MARK);
}

/* How many records follow this one before the first of another width. */
static size_t count_fitting_below(const struct csv_sample *sample, size_t index)
{
    size_t end = index + 1;
    while (end < sample->count && sample->records[end].count == sample->records[index].count) {
        end++;
    }
    return end - index - 1;
}

bool csv_sample_is_enough(const struct csv_sample *sample, size_t header)
{
    if (sample->count == CSV_SAMPLE_RECORDS || header + 1 >= sample->count) {
        return sample->count == CSV_SAMPLE_RECORDS;
    }
    size_t rows = count_fitting_below(sample, header);
    bool has_plain_start =
        !may_begin_title(sample, header) && compare_with_below(sample, header + 1).values > 0;
    size_t needed = has_plain_start ? 1 : CONVINCING_ROWS;

    /* Only numbers and dates tell rows from names. Among words alone, any line may be a header. */
    return rows >= needed &&
           (compare_with_below(sample, header).under_words >= needed ||
            compare_with_below(sample, header + 1).under_words >= CONVINCING_ROWS ||
            (rows >= CONVINCING_ROWS && csv_sample_is_like_row(sample, header)));
}

/*
 * The first record that fills the table's width. That width is the commonest number of cells, and
 * of the records that have it, this is the first with the fewest empty ones.
 */
static size_t first_full(const struct csv_sample *sample)
{
    const struct csv_sampled *records = sample->records;
    size_t widest = 0;
    size_t most_alike = 0;

    for (size_t i = 0; i < sample->count; i++) {
        size_t alike = records[i].count > 1 ? csv_sample_count_alike(sample, i) : 0;
        if (alike > 0 && alike >= most_alike) {
            most_alike = alike;
            widest = i;
        }
    }
    size_t full = widest;
    for (size_t i = widest; i < sample->count; i++) {
        bool is_fuller = records[i].filled > records[full].filled;
        full = records[i].count == records[widest].count && is_fuller ? i : full;
    }
    /* pandas leaves the index unnamed, so a header such as ",name" may fill one cell fewer. */
    for (size_t i = widest; i < full; i++) {
        if (records[i].count == records[full].count && records[i].kinds[0] == EMPTY &&
            records[full].kinds[0] != EMPTY && records[i].filled + 1 == records[full].filled) {
            return i;
        }
    }
    return full;
}

static bool could_be_header(const struct csv_sample *sample, size_t index)
{
    const struct csv_sampled *record = &sample->records[index];
    bool has_index = record->count == 2 && record->kinds[0] == EMPTY;
    return (record->filled > 1 || has_index) && !csv_sample_is_like_row(sample, index);
}

/* The first record from `first` on that could be the header, or else `end`. */
static size_t first_candidate(const struct csv_sample *sample, size_t first, size_t end)
{
    while (first < end && !could_be_header(sample, first)) {
        first++;
    }
    return first;
}

static bool is_plainly_header(const struct csv_sample *sample, size_t index)
{
    struct comparison comparison = compare_with_below(sample, index);
    bool is_set_off =
        sample->records[index].follows_blank && first_candidate(sample, 0, index) == index;
    return could_be_header(sample, index) &&
           (comparison.under_words > 0 || comparison.periods > 0 || is_set_off);
}

/*
 * The last record that may be the header. It is the first full record, unless a blank line and a
 * plain header follow: lines such as `Author,Ann` above a table can be as wide as the table.
 */
static size_t last_candidate(const struct csv_sample *sample)
{
    size_t full = first_full(sample);
    for (size_t i = full + 1; i < sample->count; i++) {
        if (sample->records[i].follows_blank && could_be_header(sample, i) &&
            has_words_over_values(sample, i)) {
            return i;
        }
    }
    return full;
}

/*
 * Of the records up to `last`, the first that has two known column names, or else the first that
 * has one. Returns `last + 1` if no record has any.
 */
static size_t find_by_names(const struct csv_sample *sample, size_t last)
{
    size_t found = last + 1;
    for (size_t i = last + 1; i-- > 0;) {
        size_t known = BG_MIN(sample->records[i].known, 2);
        found = known > 0 && (found > last || known >= BG_MIN(sample->records[found].known, 2))
                    ? i
                    : found;
    }
    return found;
}

/*
 * Takes the records above `header` for a title. If they may instead be a table of their own, or
 * hold the real header, the result names both candidates, so that the caller refuses the file.
 */
static struct csv_header below_title(const struct csv_sample *sample, size_t header)
{
    size_t rows = 0;
    for (size_t i = 0; i < header; i++) {
        const struct csv_sampled *record = &sample->records[i];
        rows += record->filled > 1 || compare_with_below(sample, i).values > 0;
        if (rows > 1 ||
            (record->filled >= sample->records[header].filled && could_be_header(sample, i))) {
            size_t upper = first_candidate(sample, 0, header);
            return (struct csv_header){ upper < header ? upper : 0, header };
        }
    }
    return (struct csv_header){ header, header };
}

struct csv_header csv_sample_find_header(const struct csv_sample *sample)
{
    const struct csv_sampled *records = sample->records;
    size_t last = last_candidate(sample);
    size_t named = find_by_names(sample, last);
    size_t block = last; /* The first record after the last blank line above `last`. */

    if (last == 0 || named <= last) {
        named = last == 0 ? 0 : named;
        return (struct csv_header){ named, named };
    }
    while (block > 0 && !records[block].follows_blank) {
        block--;
    }
    size_t near = first_candidate(sample, block, last);
    if (is_plainly_header(sample, last)) {
        return near < last ? (struct csv_header){ near, last } : below_title(sample, last);
    }
    if (near < last && is_plainly_header(sample, near)) {
        return below_title(sample, near);
    }
    /* A first line such as `Sales,,` may be a title, or a header that names only one column. */
    bool may_be_title = records[0].count > 1 && records[0].filled == 1 && near > 0;
    return (struct csv_header){ 0, may_be_title ? near : 0 };
}
