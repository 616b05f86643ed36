/*
 * A report's HTML page while it is written. It has no script and loads nothing, and each section
 * has a size limit, however large the table. A failure is kept in `out`.
 */
#ifndef BG_REPORT_PAGE_H
#define BG_REPORT_PAGE_H

#include "maintain/report/survey.h"

struct bg_page {
    struct bg_buf out;
    struct bg_arena arena;
    const struct bg_survey *survey;
    const struct bg_metadata *metadata;
    const struct bg_plan *files;
};

#define BG_PUT(page, ...) bg_buf_printf(&(page)->out, __VA_ARGS__)

/* These open and close the document. `more_style` is CSS of our own. */
void bg_page_begin(struct bg_page *page, const char *title, const char *more_style);
void bg_page_end(struct bg_page *page);

/* All text from the table goes through these, escaped. The last two cut it after some characters.
 */
void bg_page_text(struct bg_page *page, const char *text);
void bg_page_clipped(struct bg_page *page, const char *text, size_t characters);
void bg_page_clipped_bytes(struct bg_page *page, struct bg_str text, size_t characters);

/* "2026-03-01 08:30", in UTC. */
void bg_page_time(struct bg_page *page, int64_t timestamp_ms);

/* "12.5%" */
void bg_page_share(struct bg_page *page, uint64_t part, uint64_t whole);

/* Zeroed items; NULL, with the page failed, when memory is short. */
void *bg_page_alloc(struct bg_page *page, size_t count, size_t size);

/* Where `part` of `whole` lies along `length` pixels. Whole numbers do not depend on the locale. */
BG_INLINE int bg_scaled(double part, double whole, int length)
{
    return whole > 0 && part > 0 ? (int)(BG_MIN(part / whole, 1) * length + 0.5) : 0;
}

/* In report.c: the heading of the page's table, and all the sections of its report. */
void bg_page_table_title(struct bg_page *page, const char *name);
BG_NODISCARD bergy_status bg_page_report(struct bg_page *page, const struct bg_survey *survey,
                                         bergy_error *err);

/* The sections, each in the file of its name. */
void bg_page_graph(struct bg_page *page);
void bg_page_growth(struct bg_page *page);
void bg_page_sizes(struct bg_page *page);
void bg_page_partitions(struct bg_page *page);
BG_NODISCARD bergy_status bg_page_maps(struct bg_page *page, bergy_error *err);

#endif
