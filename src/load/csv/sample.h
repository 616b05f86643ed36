/* A file's first records as they read in one dialect, and which of them is the header. */
#ifndef BG_CSV_SAMPLE_H
#define BG_CSV_SAMPLE_H

#include "load/csv/scan.h"
#include "load/text/options.h"

#define CSV_SAMPLE_RECORDS 64
#define CSV_SAMPLE_CELLS 256 /* Cells past this many in a record are only counted. */

/* What is known of one record of the sample. Blank records are left out. */
struct csv_sampled {
    size_t start;
    /* How many cells it has, and how many of them are not empty. */
    size_t count, filled;
    /* How many cells name a column of the table, or one in the option `columns`. */
    size_t known;
    bool follows_blank;
    /* In a workbook: the first cell equals the one above it, as when the two are merged. */
    bool repeats_above;
    uint8_t kinds[CSV_SAMPLE_CELLS];
};

struct csv_sample {
    struct csv_dialect dialect;
    struct csv_sampled records[CSV_SAMPLE_RECORDS];
    size_t count;
    bool has_fault; /* The sample ended at a record that could not be split. */
};

/*
 * Samples the records from the offset `start` on, in `sample->dialect`. `text` must meet the rules
 * of csv_scanner.
 */
void csv_sample_collect(struct csv_sample *sample, struct bg_str text, size_t start,
                        const struct bg_text_options *options);

/* Counts the records from `first` on that have as many cells as `first` has, itself included. */
size_t csv_sample_count_alike(const struct csv_sample *sample, size_t first);

/*
 * Where the header is, as indexes into a sample. The two are equal if that is certain. Otherwise
 * either may be the header, and `upper` is the earlier one.
 */
struct csv_header {
    size_t upper, lower;
};

/*
 * Finds the header, which may stand below a title:
 *
 *     Sales in 2024
 *     region,total
 *     north,12
 *
 * The header is the first record, unless a later one is plainly a header and the records above that
 * could be neither a header nor a table. A record is plainly a header if it names the table's
 * columns, has a word over a column of numbers or dates, or follows a blank line.
 */
struct csv_header csv_sample_find_header(const struct csv_sample *sample);

/*
 * Whether the record holds numbers or dates as a row would. Years that name columns do not count:
 * `country,2023,2024` over `Peru,1.5,1.7` is a header.
 */
bool csv_sample_is_like_row(const struct csv_sample *sample, size_t index);

/* Whether the record below `header` seems to describe the columns too, as `kg,cm` does. */
bool csv_sample_has_second_header(const struct csv_sample *sample, size_t header);

/*
 * Whether the records are enough to judge `header` by, in a text of which more is to come. If they
 * are not, it may yet turn out to be a title, or to stand above a second header.
 */
bool csv_sample_is_enough(const struct csv_sample *sample, size_t header);

#endif
