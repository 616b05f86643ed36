/**
 * Files of rows outside any table: Parquet, CSV, TSV, JSON Lines and GeoJSON, to and from Arrow,
 * and Excel workbooks to Arrow.
 *
 * Nothing is lost or guessed silently: a value that does not fit its column, or that can be read in
 * two ways, is BERGY_INVALID with a message that names the file, line, column and value, and the
 * setting that settles it. The command's flag for each setting is given below.
 */
#ifndef BERGY_FILES_H
#define BERGY_FILES_H

#include "bergy/io.h"
#include "bergy/schema.h"
#include "bergy/table.h"

BERGY_BEGIN_DECLS

struct bergy_merge;

/** How files were read. It and its text last only for the call that is given it. */
typedef struct bergy_read_plan {
    uint64_t struct_size;
    /** One line about whatever was inferred that is not plain, or "". Show it to the user. */
    const char *notice;
    /**
     * The settings, given or inferred, by their flags' names. The value of a switch is "". A name
     * comes more than once if its flag does, or if the files differ.
     */
    bergy_properties settings;
    uint64_t file_count;
    uint64_t row_count;
    uint64_t rejected_count; /**< The rows that went to `rejects`. */
} bergy_read_plan;

/** Zero or NULL in any field after `struct_size` selects the default. Text is copied. */
typedef struct bergy_files_read_options {
    uint64_t struct_size;
    /**
     * The schema to fit rows to, by name; copied. Default: one inferred from all of the input,
     * which takes a first pass over text files.
     */
    const bergy_schema *schema;
    /** `--input-format`: "parquet", "csv", "tsv", "jsonl", "geojson", "orc" or "xlsx". Default:
     * found. */
    const char *format;
    /** `--delimiter`: one ASCII character, or "tab". Default: detected among , ; tab and |. */
    const char *delimiter;
    /** `--encoding`: a name that iconv knows. Default: UTF-8, or as a byte order mark says. */
    const char *encoding;
    const char *date_order;   /**< `--date-order`: "dmy" or "mdy". Default: as the rows show. */
    const char *decimal_mark; /**< `--decimal-mark`: "." or ",". Default: as the rows show. */
    const char *null_text;    /**< `--null`: an unquoted cell that is null, as an empty one is. */
    uint64_t skip_rows;       /**< `--skip-rows`: lines before the header. Default: detected. */
    /** `--no-header`: columns go by position, and inferred ones are named column1, column2… */
    uint32_t no_header;
    /** `--truncate-timestamps`: drop the digits that a column cannot hold, and do not fail. */
    uint32_t truncate_timestamps;
    /** Reads the location "-". Sets `*got` to at most `len`, and to 0 only at the end. */
    bergy_status (*read)(void *context, void *buffer, size_t len, size_t *got, bergy_error *err);
    void *read_context;
    bergy_io *io; /**< Retained. Default: the local disk. */
    /** Its callback reports the first pass over the files, and not the reading of the rows. */
    const bergy_runtime *runtime;
    /**
     * `--evolve`: add to `schema` the columns that only the input has, and promote those that are
     * too narrow: for Parquet's type, or for the values of a text. Takes a first pass over text.
     */
    uint64_t widen_schema;
    /**
     * `--geometry`: the column that holds shapes, as WKT, WKB or GeoJSON; or two, as "lon,lat", to
     * make a column of points from. Default: WKT in longitude and latitude is detected.
     */
    const char *geometry;
    /** `--crs`: the system of shapes whose file names none, as "EPSG:3857". Default: OGC:CRS84. */
    const char *crs;
    const char *quote;  /**< `--quote`: one ASCII character, or "none". Default: `"`. */
    const char *escape; /**< `--escape`: one ASCII character, or "none". Default: none. */
    /** `--null`, more than once: these count as `null_text` does. */
    const char *const *null_texts;
    uint64_t null_text_count;
    uint64_t skip_after_header; /**< `--skip-after-header`: rows below it, such as of units. */
    const char *sheet;          /**< `--sheet`: a workbook's, by name or number from 1. */
    const char *records;        /**< `--records`: the array in a JSON document, as "data.items". */
    /**
     * `--columns`: the input's columns to load, each with its new name or NULL. With `no_header`,
     * plain names are given to the columns in order. Default: all.
     */
    bergy_properties columns;
    /**
     * `--rejects`: a .csv or .jsonl file that takes the bad rows, with their reasons, so that they
     * do not fail the stream. It is written when the stream ends, which fails if no row was good.
     */
    const char *rejects;
    /** Called once, when the stream has given its last row, on the thread that reads it. */
    void (*explain)(void *context, const bergy_read_plan *plan);
    void *explain_context;
    /**
     * The merge that the rows are for, with a `schema`; borrowed for the call. Columns that only
     * the input has are then given too, and those that no `*` takes get types that suit their use.
     * Required columns may be null, as in a row that is only to be deleted.
     */
    const struct bergy_merge *merge;
    uint32_t header;   /**< `--header`: the first line names the columns, and rows follow it. */
    uint32_t no_title; /**< `--skip-rows 0`: do not look for a title. */
    /** `--escape-unquoted`: `escape` counts outside quotes too. Default: with tabs or no quotes. */
    uint64_t escape_unquoted;
    uint32_t drop_leading_zeros; /**< `--drop-leading-zeros`: let 007 into a column of numbers. */
    uint32_t no_folder_columns;  /**< `--no-folder-columns`: pass over `key=value` in paths. */
    /**
     * For an upsert or a merge, with a `schema`: add the column BERGY_MISSING_COLUMN, so that the
     * table keeps its values where a file or a record lacks a column. `--missing-as-null` is 0.
     */
    uint64_t mark_missing;
    /** As in bergy_change_options, with a `schema`: the input may have these columns as well. */
    const char *const *latest_by;
    size_t latest_by_count;
    /** For an overwrite: refuse a blank input, which is most likely from a program that failed. */
    uint64_t replaces_rows;
} bergy_files_read_options;

/**
 * Reads files, in order, as one stream. A location is a file, plain or in gzip or zstd; a folder or
 * zip archive, which stands for the files in it by name, except those with a name that starts with
 * `.` or `_`; a pattern such as "logs/2025-??.csv"; or "-", which is read to its end before the
 * call returns. Folders named `key=value` give columns. JSON may also be one array of objects.
 *
 * @param out Owned: release it as Arrow says. One thread at a time. Its `release` is NULL after a
 *            failure. A bad row fails the stream when it is reached; see bergy_stream_next().
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_files_read(const char *const *locations, size_t count,
                                                        const bergy_files_read_options *options,
                                                        struct ArrowArrayStream *out,
                                                        bergy_error *err);

/** Zero or NULL in any field after `struct_size` selects the default. */
typedef struct bergy_files_write_options {
    uint64_t struct_size;
    /**
     * "parquet", "csv", "tsv", "jsonl", "geojson", or "geojsonl" for a feature on each line.
     * Default: by extension, and CSV for the location "-".
     */
    const char *format;
    const char *delimiter; /**< `--delimiter`: one ASCII character, or "tab". */
    const char *null_text; /**< `--null`: written for a null in CSV. Default: nothing. */
    uint32_t no_header;    /**< `--no-header`. */
    /** `--escape-formulas`: put ' before text that a spreadsheet would run as a formula. */
    uint32_t escape_formulas;
    /** Takes the bytes of the location "-", on the caller's thread. */
    bergy_status (*write)(void *context, const void *data, size_t len, bergy_error *err);
    void *write_context;
    bergy_io *io; /**< Default: the local disk. */
    const bergy_runtime *runtime;
} bergy_files_write_options;

/**
 * Writes every row to one file, gzipped if it is text and its name ends in `.gz`. A local file that
 * is already there is replaced only once the new one is complete, and never if it is a SQLite
 * database or a file that was written for a table. For a table's rows, call
 * bergy_table_check_output() first, which also knows the files that tables have imported.
 *
 * @param rows      Taken over and released, also on failure.
 * @param row_count Gets the number of rows written. May be NULL.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_files_write(struct ArrowArrayStream *rows,
                                                         const char *location,
                                                         const bergy_files_write_options *options,
                                                         uint64_t *row_count, bergy_error *err);

/**
 * Refuses, as BERGY_INVALID, a location where writing would replace a SQLite database or a file of
 * the table as it is now: of any snapshot, imported or not, or of its metadata. A link counts as
 * its target. It also refuses a file that another table wrote or, within the limits that
 * docs/files.md gives, imported. Manifests are read only if a file is there.
 *
 * @param io      The storage that would write it. NULL is the local disk.
 * @param runtime May be NULL.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_table_check_output(const bergy_table *table,
                                                                const char *location, bergy_io *io,
                                                                const bergy_runtime *runtime,
                                                                bergy_error *err);

/**
 * Makes a stream of the rows as a write to a table of this schema would take them: with columns
 * matched by name and cast, and failing where a value does not fit.
 *
 * @param rows   Taken over, also on failure. May be the same struct as `out`.
 * @param schema Borrowed until `out` is released.
 * @param out    Owned: release it as Arrow says.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_stream_fit(struct ArrowArrayStream *rows,
                                                        const bergy_schema *schema,
                                                        bool truncate_timestamps,
                                                        struct ArrowArrayStream *out,
                                                        bergy_error *err);

/**
 * Makes a stream with the same column names whose columns are all strings (Arrow's "u"), for
 * display: values as CSV spells them, nested ones as JSON. Nulls stay null, and control characters
 * are left as they are.
 *
 * @param rows Taken over, also on failure. May be the same struct as `out`.
 * @param out  Owned: release it as Arrow says.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_stream_as_text(struct ArrowArrayStream *rows,
                                                            struct ArrowArrayStream *out,
                                                            bergy_error *err);

BERGY_END_DECLS

#endif
