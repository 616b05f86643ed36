/* Detecting a CSV file's delimiter and header, by trying each delimiter on a sample. */
#include "load/csv/dialect.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/hint.h"
#include "base/utf8.h"
#include "load/csv/sample.h"
#include "load/plan.h"
#include "load/text/lines.h"
#include "load/text/portion.h"

#define SHOWN_CHARACTERS 40

/* The file's first records, as they split with one candidate for the delimiter. */
struct trial {
    struct csv_sample sample;
    struct csv_header header;
    size_t width;
    size_t agreeing; /* How many records have as many cells as the header. */
};

struct search {
    struct bg_text_head *head;
    struct bg_str text;
    size_t start;
    const struct bg_text_options *options;
    uint8_t usual;
    bool fits_one_column; /* The usual delimiter gives each record one cell. */
    /*
     * A delimiter other than the usual one that splits all records after the first into the same
     * number of cells, or 0. If the file is read as one column, the user is told of it.
     */
    uint8_t in_every_row;
    struct trial best, other;
};

static struct csv_dialect dialect_of(const struct search *search, uint8_t delimiter)
{
    const struct bg_text_options *options = search->options;
    struct csv_dialect dialect = { .delimiter = delimiter, .quote = '"', .escape = '\\' };

    if (options->sheet_width > 0) {
        return dialect;
    }
    dialect.quote = options->quote != 0 ? options->quote : '"';
    bool has_escape = options->escape != BG_NO_CHARACTER && options->escape != dialect.quote;
    dialect.escape = has_escape ? options->escape : 0;
    dialect.escapes_unquoted =
        dialect.escape != 0 && (options->escape_unquoted || options->quote == BG_NO_CHARACTER ||
                                (options->quote == 0 && delimiter == '\t'));
    dialect.keeps_lone_returns = dialect.escapes_unquoted && search->head->text.len > 0 &&
                                 memchr(search->text.data, '\n', search->head->text.len) != NULL;
    return dialect;
}

static void read_with(const struct search *search, uint8_t delimiter, struct trial *out)
{
    const struct bg_text_options *options = search->options;
    struct csv_sample *sample = &out->sample;
    bool may_have_title =
        options->skip_rows == 0 && !options->no_title && !options->header && !options->no_header;

    sample->dialect = dialect_of(search, delimiter);
    csv_sample_collect(sample, search->text, search->start, options);
    /*
     * A quote escaped as \" can make the right delimiter look wrong, so sample again with the
     * backslash as the escape. The dialect does not keep that guess: reading the rows will fail,
     * and ask for --escape.
     */
    if (sample->has_fault && options->escape == 0 && options->sheet_width == 0 &&
        csv_has_backslash_before(search->text, sample->dialect.quote)) {
        sample->dialect.escape = '\\';
        csv_sample_collect(sample, search->text, search->start, options);
        sample->dialect.escape = 0;
    }
    out->header = may_have_title && sample->count > 0 ? csv_sample_find_header(sample)
                                                      : (struct csv_header){ 0 };
    out->width = sample->count > 0 ? sample->records[out->header.lower].count : 0;
    out->agreeing = csv_sample_count_alike(sample, out->header.lower);
}

/*
 * Whether `one` has a likelier delimiter than `best`. Several columns beat one column, and then the
 * trial wins in which more records are as wide as the header.
 */
static bool is_better(const struct trial *one, const struct trial *best)
{
    uint8_t delimiter = one->sample.dialect.delimiter;
    if (one->width < 2 || best->width < 2) {
        return one->width >= 2;
    }
    /* Lines within a quoted cell can look like a table below a title. */
    if (one->header.lower > 0 && best->header.lower == 0 && best->agreeing == best->sample.count) {
        return false;
    }
    if (one->agreeing != best->agreeing) {
        return one->agreeing > best->agreeing;
    }
    /*
     * In a tie a tab wins, as tabs are rare inside cells. Otherwise the trial with more columns
     * wins, and then a semicolon.
     */
    return best->sample.dialect.delimiter != '\t' &&
           (delimiter == '\t' || one->width > best->width ||
            (one->width == best->width && delimiter == ';'));
}

/* Takes Excel's `sep=;` line, and returns the delimiter that it names, or 0. */
static uint8_t take_sep_line(struct bg_str text, size_t *start)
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

static void choose_delimiter(struct search *search)
{
    const struct bg_text_options *options = search->options;
    uint8_t given = options->sheet_width > 0 ? ',' : take_sep_line(search->text, &search->start);
    const struct csv_sample *other = &search->other.sample;

    given = options->delimiter != 0 && options->sheet_width == 0 ? options->delimiter : given;
    read_with(search, given != 0 ? given : search->usual, &search->best);
    search->fits_one_column =
        search->best.width == 1 && search->best.agreeing == search->best.sample.count;
    for (const uint8_t *c = (const uint8_t *)",\t;|"; given == 0 && *c != '\0'; c++) {
        if (*c == search->usual || *c == options->quote || *c == options->escape ||
            memchr(search->text.data, *c, search->text.len) == NULL) {
            continue;
        }
        read_with(search, *c, &search->other);
        if (other->count > 1 && other->records[1].count > 1 &&
            csv_sample_count_alike(other, 1) == other->count - 1) {
            search->in_every_row = *c;
        }
        if (is_better(&search->other, &search->best)) {
            search->best = search->other;
        }
    }
}

static uint64_t line_of(const struct search *search, size_t record)
{
    size_t start = search->best.sample.records[record].start;
    return search->head->line + bg_count_lines(bg_str_of(search->text.data, start));
}

/* Makes the next error name the line of this record. */
static void blame(const struct search *search, size_t record)
{
    search->head->stop = search->best.sample.records[record].start;
}

/* Whether each delimiter of the line has a space after it. */
static bool looks_padded(struct bg_str line, struct csv_dialect dialect)
{
    bool inside = false;
    size_t delimiters = 0;
    for (size_t i = 0; i + 1 < line.len && !bg_is_line_end(line.data[i]); i++) {
        inside ^= line.data[i] == dialect.quote;
        if (!inside && line.data[i] == dialect.delimiter && !bg_is_line_end(line.data[i + 1])) {
            delimiters++;
            if (line.data[i + 1] != ' ') {
                return false;
            }
        }
    }
    return delimiters > 0 && dialect.delimiter != ' ';
}

/*
 * Whether the file may have one column whose values hold the delimiter. Under a first line
 * `colours`, the line `red;blue` may be a value, or a header below a title. So may `Doe, J`.
 */
static bool may_be_one_column(const struct search *search)
{
    const struct csv_sample *sample = &search->best.sample;
    const struct csv_sampled *header = &sample->records[search->best.header.lower];
    uint8_t delimiter = sample->dialect.delimiter;

    if (search->options->delimiter != 0 || sample->records[0].count > 1 || header->count == 1 ||
        header->follows_blank || header->known > 0 || delimiter == '\t') {
        return false;
    }
    return search->fits_one_column ||
           looks_padded(bg_str_from(search->text, header->start), sample->dialect);
}

/*
 * The option that makes `line` the header. Line 1 needs `no_title`, since a `skip_rows` of 0 means
 * that a title is searched for.
 */
static struct bg_hint hint_header_line(uint64_t line)
{
    return line > 1 ? bg_hint_number(BG_HINT_SKIP_ROWS, line - 1) : bg_hint(BG_HINT_NO_TITLE);
}

/* Refuses the file if it is not clear whether its first lines are a title. */
static bergy_status check_title(const struct search *search, bergy_error *err)
{
    const struct trial *best = &search->best;
    uint8_t delimiter = best->sample.dialect.delimiter;
    uint64_t upper = line_of(search, best->header.upper);
    uint64_t lower = line_of(search, best->header.lower);

    blame(search, best->header.upper);
    if (upper != lower) {
        return bg_fail(
            err, BERGY_INVALID,
            "this line may be the header, or part of a title above the header in line %" PRIu64
            ": pass %s if it is the header, or %s if it is a title",
            lower, hint_header_line(upper).text, hint_header_line(lower).text);
    }
    if (may_be_one_column(search)) {
        const char *absent = search->usual == '\t' || delimiter == ',' ? "tab" : ",";
        const char found[] = { (char)delimiter, '\0' };
        blame(search, 0);
        return bg_fail(err, BERGY_INVALID,
                       "this line may name the only column, or be a title above columns that "
                       "\"%s\" divides: pass %s for one column, or %s",
                       found, bg_hint_text(BG_HINT_DELIMITER, absent).text,
                       bg_hint_text(BG_HINT_DELIMITER, found).text);
    }
    return BERGY_OK;
}

/* Refuses the file if its header looks like a row, or its first row like a second header. */
static bergy_status check_header(const struct search *search, bergy_error *err)
{
    const struct bg_text_options *options = search->options;
    const struct csv_sample *sample = &search->best.sample;
    size_t header = search->best.header.lower;

    if (csv_sample_is_like_row(sample, header)) {
        blame(search, header);
        return bg_fail(err, BERGY_INVALID,
                       "it holds numbers or dates, so it may be a row: pass %s if it is, or %s if "
                       "it names the columns",
                       bg_hint(BG_HINT_NO_HEADER).text, bg_hint(BG_HINT_HEADER).text);
    }
    /*
     * A line of units, such as `kg,cm`, would make inference choose strings. An existing table
     * needs no such check: its numeric columns refuse the units, and its strings may hold anything.
     */
    if (options->table_columns == NULL && options->skip_after_header == 0 &&
        csv_sample_has_second_header(sample, header)) {
        blame(search, header + 1);
        return bg_fail(err, BERGY_INVALID,
                       "it is unlike the rows below, as units or a second header are: pass %s to "
                       "leave it out, or %s to load it as a row",
                       bg_hint_number(BG_HINT_SKIP_AFTER_HEADER, 1).text,
                       bg_hint(BG_HINT_HEADER).text);
    }
    return BERGY_OK;
}

static void plan_character(struct bg_load_plan *plan, const char *name, uint8_t character)
{
    if (character == '\t' || character == 0 || character == BG_NO_CHARACTER) {
        bg_load_plan_set(plan, name, "%s", character == '\t' ? "tab" : "none");
    } else {
        bg_load_plan_set(plan, name, "%c", character);
    }
}

static void plan_dialect(const struct search *search, struct csv_dialect dialect)
{
    struct bg_load_plan *plan = search->options->plan;

    plan_character(plan, "delimiter", dialect.delimiter);
    plan_character(plan, "quote", dialect.quote);
    plan_character(plan, "escape", dialect.escape);
    if (dialect.escapes_unquoted) {
        bg_load_plan_set(plan, "escape-unquoted", "%s", "");
    }
    if (search->options->delimiter == 0 && dialect.delimiter != search->usual) {
        const char quoted[] = { '"', (char)dialect.delimiter, '"', '\0' };
        bg_load_plan_tell(plan, "the delimiter is %s", quoted[1] == '\t' ? "a tab" : quoted);
    }
    if (search->best.width == 1 && search->in_every_row != 0) {
        bg_load_plan_tell(plan, "there is one column, though each row holds \"%c\"",
                          search->in_every_row);
    }
    if (dialect.is_padded) {
        bg_load_plan_tell(plan, "spaces after the delimiter are dropped");
    }
}

static void plan_header(const struct search *search)
{
    const struct bg_text_options *options = search->options;
    const struct trial *best = &search->best;
    uint64_t skipped = best->sample.count > 0 && !options->no_header
                           ? line_of(search, best->header.lower) - 1
                           : options->skip_rows;

    bg_load_plan_set(options->plan, "skip-rows", "%" PRIu64, skipped);
    bg_load_plan_set(options->plan, options->no_header ? "no-header" : "header", "%s", "");
    if (best->header.lower > 0) {
        struct bg_str title = bg_str_from(search->text, best->sample.records[0].start);
        title = bg_str_trim(bg_str_of(title.data, bg_skip_line(title, 0)));
        bg_load_plan_tell(options->plan, "skipped a title of %" PRIu64 " line%s (%.*s)", skipped,
                          skipped == 1 ? "" : "s",
                          BG_STR_ARG(bg_utf8_truncate(title, SHOWN_CHARACTERS)));
    }
}

/* Whether more lines would leave the header as it is, and as it is judged. */
static bool is_header_sure(const struct search *search)
{
    const struct bg_text_options *options = search->options;
    const struct csv_sample *sample = &search->best.sample;

    if (sample->count == 0 || options->header || options->no_header) {
        return sample->count > 0;
    }
    const struct csv_sampled *header = &sample->records[search->best.header.lower];
    bool names_table = options->table_columns != NULL && header->known > 0 &&
                       header->known >= BG_MIN(header->count, 2);
    return names_table || csv_sample_is_enough(sample, search->best.header.lower);
}

static bergy_status settle(struct search *search, struct csv_start *out, bergy_error *err)
{
    const struct bg_text_options *options = search->options;
    const struct trial *best = &search->best;
    bergy_status rc = BERGY_OK;

    choose_delimiter(search);
    if (options->portion != NULL) {
        options->portion->is_header_unsure = !is_header_sure(search);
    }
    *out = (struct csv_start){ best->sample.dialect, search->start, best->width };
    if (best->sample.count > 0 && !options->no_header) {
        BG_TRY(check_title(search, err));
        BG_TRY(options->header ? BERGY_OK : check_header(search, err));
        out->offset = best->sample.records[best->header.lower].start;
        out->width = BG_MAX(out->width, 1);
        out->dialect.is_padded = looks_padded(bg_str_from(search->text, out->offset), out->dialect);
    }
    if (options->sheet_width == 0) {
        plan_dialect(search, out->dialect);
    }
    plan_header(search);
done:
    return rc;
}

bergy_status csv_start_find(struct bg_text_head *head, struct bg_str text,
                            const struct bg_text_options *options, uint8_t usual,
                            struct csv_start *out, bergy_error *err)
{
    struct search *search = BG_NEW(struct search);
    if (search == NULL) {
        return bg_no_memory(err);
    }
    search->head = head;
    search->text = text;
    search->options = options;
    search->usual = usual;
    bergy_status rc = settle(search, out, err);
    bg_free(search);
    return rc;
}
