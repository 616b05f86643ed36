/* Checking and copying a load's options, and choosing the parser for each file. */
#include "load/load.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/hint.h"
#include "io/location.h"
#include "load/csv/csv.h"
#include "load/jsonl/jsonl.h"
#include "load/spool.h"
#include "schema/schema.h"

/* Copies the text to the load's arena. NULL stays NULL. */
static bergy_status keep(struct bg_load *load, const char *text, const char **out, bergy_error *err)
{
    *out = text != NULL ? bg_arena_strdup(&load->arena, text) : NULL;
    return text != NULL ? bg_allocated(*out, err) : BERGY_OK;
}

static bergy_status read_spelling(const bergy_files_read_options *options, struct bg_spelling *out,
                                  bergy_error *err)
{
    const char *order = options->date_order;
    const char *mark = options->decimal_mark;
    if (order != NULL) {
        out->order = bg_str_is_fold(bg_str_c(order), "dmy") ? BG_DAY_FIRST : BG_MONTH_FIRST;
        if (out->order == BG_MONTH_FIRST && !bg_str_is_fold(bg_str_c(order), "mdy")) {
            return bg_fail(err, BERGY_INVALID, "%s is dmy or mdy, not \"%s\"",
                           bg_hint(BG_HINT_DATE_ORDER).text, order);
        }
    }
    if (mark != NULL && strcmp(mark, ".") != 0 && strcmp(mark, ",") != 0) {
        return bg_fail(err, BERGY_INVALID, "%s is . or , and not \"%s\"",
                       bg_hint(BG_HINT_DECIMAL_MARK).text, mark);
    }
    out->mark = mark != NULL ? (uint8_t)mark[0] : 0;
    return BERGY_OK;
}

static bergy_status read_character(const char *option, const char *text, uint8_t delimiter,
                                   uint8_t *out, bergy_error *err)
{
    if (text == NULL || text[0] == '\0' || bg_str_is_fold(bg_str_c(text), "none")) {
        *out = text == NULL ? 0 : BG_NO_CHARACTER;
        return BERGY_OK;
    }
    *out = (uint8_t)text[0];
    if (text[1] != '\0' || *out <= ' ' || *out >= 0x7F || bg_is_alpha(*out) || bg_is_digit(*out) ||
        *out == (delimiter != 0 ? delimiter : ',')) {
        return bg_fail(err, BERGY_INVALID,
                       "%s is \"none\" or one ASCII sign other than the delimiter, not \"%s\"",
                       bg_hint(option).text, text);
    }
    return BERGY_OK;
}

static bergy_status read_nulls(struct bg_load *load, const bergy_files_read_options *options,
                               bergy_error *err)
{
    struct bg_str *nulls =
        BG_ARENA_ARRAY(&load->arena, struct bg_str, options->null_text_count + 1);
    bergy_status rc;

    BG_TRY(bg_allocated(nulls, err));
    load->text.nulls = nulls;
    for (size_t i = 0; i <= options->null_text_count; i++) {
        const char *text = i == 0 ? options->null_text : options->null_texts[i - 1];
        BG_TRY(keep(load, text, &text, err));
        if (text != NULL && text[0] != '\0') {
            nulls[load->text.null_count++] = bg_str_c(text);
            bg_load_plan_set(&load->plan, "null", "%s", text);
        }
    }
done:
    return rc;
}

static bergy_status read_dialect(struct bg_load *load, const bergy_files_read_options *options,
                                 bergy_error *err)
{
    struct bg_text_options *text = &load->text;
    bergy_status rc;

    BG_TRY(bg_delimiter_parse(options->delimiter, &text->delimiter, err));
    BG_TRY(read_character(BG_HINT_QUOTE, options->quote, text->delimiter, &text->quote, err));
    BG_TRY(read_character(BG_HINT_ESCAPE, options->escape, text->delimiter, &text->escape, err));
    if (text->escape_unquoted && text->escape == 0) {
        text->escape = '\\';
    }
    if (text->no_header && (text->header || text->skip_after_header > 0)) {
        return bg_fail(err, BERGY_INVALID, "%s and %s cannot be used together",
                       bg_hint(BG_HINT_NO_HEADER).text,
                       bg_hint(text->header ? BG_HINT_HEADER : BG_HINT_SKIP_AFTER_HEADER).text);
    }
    BG_TRY(read_spelling(options, &text->spelling, err));
    BG_TRY(keep(load, options->encoding, &text->encoding, err));
    rc = read_nulls(load, options, err);
done:
    return rc;
}

static bergy_status read_columns(struct bg_load *load, const bergy_files_read_options *options,
                                 bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    if (options->columns.count > 0) {
        load->text.choice = &load->choice;
        BG_TRY(bg_choice_init(&load->choice, options->columns, &load->arena, err));
    }
    if (options->schema != NULL) {
        const struct bg_type *type = options->schema->type;
        load->text.table_columns = &load->table_columns;
        for (size_t i = 0; i < type->field_count; i++) {
            BG_TRY(bg_names_add(&load->table_columns, bg_str_c(type->fields[i].name), NULL, err));
        }
    }
done:
    return rc;
}

static void plan_given(struct bg_load_plan *plan, const bergy_files_read_options *options)
{
    const bergy_property given[] = { { "date-order", options->date_order },
                                     { "decimal-mark", options->decimal_mark },
                                     { "records", options->records } };
    for (size_t i = 0; i < BG_COUNT(given); i++) {
        if (given[i].value != NULL) {
            bg_load_plan_set(plan, given[i].key, "%s", given[i].value);
        }
    }
    if (options->skip_after_header > 0) {
        bg_load_plan_set(plan, "skip-after-header", "%" PRIu64, options->skip_after_header);
    }
}

static bergy_status read_options(struct bg_load *load, const bergy_files_read_options *options,
                                 size_t threads, bergy_error *err)
{
    struct bg_text_options *text = &load->text;
    bergy_status rc;

    *text =
        (struct bg_text_options){ .escape_unquoted = options->escape_unquoted != 0,
                                  .header = options->header != 0,
                                  .no_header = options->no_header != 0,
                                  .no_title = options->no_title != 0,
                                  .truncate_timestamps = options->truncate_timestamps != 0,
                                  .drop_leading_zeros = options->drop_leading_zeros != 0,
                                  .skips_tombstones = options->merge != NULL,
                                  .marks_missing = options->mark_missing && options->schema != NULL,
                                  .skip_rows = options->skip_rows,
                                  .skip_after_header = options->skip_after_header,
                                  .plan = &load->plan,
                                  .threads = threads };
    load->has_folder_columns = options->no_folder_columns == 0;
    BG_TRY(read_dialect(load, options, err));
    BG_TRY(read_columns(load, options, err));
    BG_TRY(keep(load, options->records, &text->records, err));
    BG_TRY(keep(load, options->sheet, &load->list.sheet, err));
    BG_TRY(bg_shape_options_read(options, &load->arena, &load->shapes, err));
    text->crs = load->shapes.crs_name;
    text->shape_column = load->shapes.column;
    plan_given(&load->plan, options);
done:
    return rc;
}

static bool is_same_file(const char *one, const char *other)
{
    const char *paths[] = { bg_location_local_path(one), bg_location_local_path(other) };
    struct stat infos[2];

    if (paths[0] == NULL || paths[1] == NULL) {
        return strcmp(one, other) == 0;
    }
    return stat(paths[0], &infos[0]) == 0 && stat(paths[1], &infos[1]) == 0 &&
           infos[0].st_dev == infos[1].st_dev && infos[0].st_ino == infos[1].st_ino;
}

static bergy_status open_rejects(struct bg_load *load, const char *location, bergy_error *err)
{
    for (size_t i = 0; i < bg_load_file_count(load); i++) {
        const struct bg_listed_file *file = bg_load_file(load, i);
        if (is_same_file(location, file->location) || is_same_file(location, file->given)) {
            return bg_fail(err, BERGY_INVALID, "%s would replace %s, which is part of the input",
                           bg_hint(BG_HINT_REJECTS).text, location);
        }
    }
    load->text.rejects = &load->rejects;
    return bg_rejects_open(&load->rejects, location, load->list.io, err);
}

bergy_status bg_load_open(struct bg_load *load, const char *const *locations, size_t count,
                          const bergy_files_read_options *options, size_t threads, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(count > 0 ? BERGY_OK : bg_fail(err, BERGY_INVALID, "there is no file to read"));
    BG_TRY(read_options(load, options, threads, err));
    BG_TRY(bg_io_or_default(options->io, &load->list.io, err));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bg_file_list_add(&load->list, locations[i], options, err));
    }
    rc = options->rejects != NULL ? open_rejects(load, options->rejects, err) : BERGY_OK;
done:
    return rc;
}

bergy_status bg_load_open_portion(struct bg_load *load, struct bg_portion *portion,
                                  const bergy_files_read_options *options, size_t threads,
                                  bergy_error *err)
{
    struct bg_listed_file file = { .location = BG_STANDARD_INPUT,
                                   .given = BG_STANDARD_INPUT,
                                   .size_bytes = portion->text.len,
                                   .format = portion->format };
    bergy_status rc;

    BG_TRY(read_options(load, options, threads, err));
    load->text.portion = portion;
    load->text.encoding = NULL;
    bg_spelling_fill(&load->text.spelling, portion->spelling);
    BG_TRY(bg_spool_bytes(file.location, portion->text, &file.spooled, err));
    bg_buf_append(&load->list.files, &file, sizeof file);
    BG_TRY(bg_buf_status(&load->list.files, err));
    file.spooled = NULL;
    load->list.total_bytes = file.size_bytes;
    if (options->rejects != NULL) {
        load->rejects.held = &portion->rejects;
        BG_TRY(open_rejects(load, options->rejects, err));
        portion->rejects_header = load->rejects.header;
    }
done:
    bg_input_close(file.spooled);
    return rc;
}

void bg_load_close(struct bg_load *load)
{
    bg_rejects_close(&load->rejects);
    bg_file_list_dispose(&load->list);
    bg_choice_dispose(&load->choice);
    bg_names_dispose(&load->table_columns);
    bg_load_plan_dispose(&load->plan);
    bg_arena_dispose(&load->arena);
}

static const struct {
    const char *name;
    bg_parser_opener open_parser;
} formats[] = {
    [BG_FILE_PARQUET] = { "parquet", NULL },
    [BG_FILE_ORC] = { "orc", NULL },
    [BG_FILE_CSV] = { "csv", bg_csv_open },
    [BG_FILE_TSV] = { "tsv", bg_tsv_open },
    [BG_FILE_JSONL] = { "jsonl", bg_jsonl_open },
    [BG_FILE_GEOJSON] = { "geojson", bg_geojson_open },
    [BG_FILE_GEOJSONL] = { "geojson", bg_geojson_open },
    [BG_FILE_WORKBOOK] = { "xlsx", bg_csv_open },
};

/* Sets the options for a sheet, which we have turned into text whose spelling we know. */
static void describe_sheet(const struct bg_listed_file *file, bool is_named,
                           struct bg_text_options *options)
{
    options->sheet_width = BG_MAX(file->sheet_width, 1);
    options->spelling.mark = '.';
    options->encoding = "UTF-8";
    bg_load_plan_set(options->plan, "sheet", "%s", file->sheet_name);
    if (!is_named && file->sheet_count > 1) {
        bg_load_plan_tell(options->plan, "read the sheet \"%s\", of %zu", file->sheet_name,
                          file->sheet_count);
    }
    if (file->sheet_is_filled) {
        bg_load_plan_tell(options->plan, "merged cells give their value to each of their rows");
    }
}

static bergy_status check_options(const struct bg_load *load, const struct bg_listed_file *file,
                                  bergy_error *err)
{
    bool is_json = file->format == BG_FILE_JSONL || file->format == BG_FILE_GEOJSON;
    const char *unused = load->list.sheet != NULL && file->format != BG_FILE_WORKBOOK
                             ? BG_HINT_SHEET
                         : load->text.records != NULL && !is_json ? BG_HINT_RECORDS
                                                                  : NULL;
    return unused == NULL
               ? BERGY_OK
               : bg_fail(err, BERGY_INVALID, "%s is %s, so %s does not apply to it", file->location,
                         formats[file->format].name, bg_hint(unused).text);
}

bergy_status bg_load_open_file(struct bg_load *load, struct bg_listed_file *file,
                               struct bg_text_options *options, struct bg_text_file *out,
                               bergy_error *err)
{
    bergy_status rc;

    *options = load->text;
    *out = (struct bg_text_file){ .options = options };
    BG_TRY(bg_file_list_open(&load->list, file, &out->input, err));
    BG_TRY(bg_load_file_count(load) == 1 ? check_options(load, file, err) : BERGY_OK);
    out->open_parser = formats[file->format].open_parser;
    bg_load_plan_set(&load->plan, "input-format", "%s", formats[file->format].name);
    if (file->format == BG_FILE_WORKBOOK) {
        describe_sheet(file, load->list.sheet != NULL, options);
    }
done:
    return rc;
}
