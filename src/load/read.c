/* Reading files one after another as a single stream. */
#include "base/alloc.h"
#include "base/options.h"
#include "column/arrow.h"
#include "column/cast.h"
#include "format/parquet/reader.h"
#include "load/csv/csv.h"
#include "load/jsonl/jsonl.h"
#include "load/list.h"
#include "load/shapes.h"
#include "load/text/reader.h"
#include "load/unify.h"
#include "load/widen.h"
#include "schema/schema.h"

struct files_source {
    struct bg_source base;
    struct bg_file_list list;
    struct bg_text_options options;
    struct bg_shape_options shapes;
    struct bg_arena arena;
    size_t next_file;
    uint64_t bytes_before;  /* Those of the files that are finished. */
    struct bg_input *input; /* Of the text file that is being read. */
    struct bg_source *rows;
    bergy_error failure;
};

static struct bg_listed_file *file_at(const struct files_source *source, size_t index)
{
    return &BG_BUF_ITEMS(&source->list.files, struct bg_listed_file)[index];
}

static size_t file_count(const struct files_source *source)
{
    return BG_BUF_COUNT(&source->list.files, struct bg_listed_file);
}

static struct bg_text_file text_file(const struct files_source *source, enum bg_file_kind format,
                                     struct bg_input *input)
{
    static const bg_parser_opener openers[] = {
        [BG_FILE_CSV] = bg_csv_open,          [BG_FILE_TSV] = bg_tsv_open,
        [BG_FILE_JSONL] = bg_jsonl_open,      [BG_FILE_GEOJSON] = bg_geojson_open,
        [BG_FILE_GEOJSONL] = bg_geojson_open,
    };
    return (struct bg_text_file){ input, openers[format], &source->options };
}

static bergy_status open_next_file(struct files_source *source, bergy_error *err)
{
    struct bg_listed_file *file = file_at(source, source->next_file++);
    struct bg_source *own = NULL;
    struct bg_input *input = NULL;
    bergy_status rc;

    BG_TRY(bg_file_list_open(&source->list, file, &input, err));
    if (file->format != BG_FILE_PARQUET) {
        struct bg_text_file text = text_file(source, file->format, input);
        source->input = input;
        return bg_text_source(&text, source->base.type, file->has_decimal_comma, &source->rows,
                              err);
    }
    const char *origin = file->spooled != NULL ? bg_input_location(file->spooled) : file->location;
    struct bg_cast_options cast = { .origin = origin,
                                    .validates = true,
                                    .truncate_timestamps = source->options.truncate_timestamps };
    BG_TRY(bg_parquet_source(input, source->options.threads, &own, err));
    rc = bg_source_cast(own, source->base.type, &cast, &source->rows, err);
done:
    return rc;
}

static void close_file(struct files_source *source)
{
    bg_source_close(source->rows);
    bg_input_close(source->input);
    source->rows = NULL;
    source->input = NULL;
}

static bergy_status take_batch(struct files_source *source, struct bg_column *batch,
                               bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    while (batch->length == 0 && (source->rows != NULL || source->next_file < file_count(source))) {
        if (source->rows == NULL) {
            BG_TRY(open_next_file(source, err));
        }
        BG_TRY(bg_source_next(source->rows, batch, err));
        uint64_t size = file_at(source, source->next_file - 1)->size_bytes;
        uint64_t within = BG_MIN(source->rows->progress.bytes, size);
        if (batch->length == 0) {
            close_file(source);
            source->bytes_before += size;
            within = 0;
        }
        source->base.progress.bytes = source->bytes_before + within;
    }
    source->base.progress.rows += batch->length;
done:
    return rc;
}

/* A failure is final: going on with the next file would hide the rows that were lost. */
static bergy_status next_batch(struct bg_source *base, struct bg_column *batch, bergy_error *err)
{
    struct files_source *source = (struct files_source *)base;
    if (source->failure.status == BERGY_OK) {
        bergy_status rc = take_batch(source, batch, &source->failure);
        source->failure.status = rc;
    }
    return source->failure.status == BERGY_OK ? BERGY_OK : bg_error_copy(err, &source->failure);
}

static void close_source(struct bg_source *base)
{
    struct files_source *source = (struct files_source *)base;
    close_file(source);
    bg_file_list_dispose(&source->list);
    bg_arena_dispose(&source->arena);
    bg_free(source);
}

/* What the files that have been looked at so far hold. */
struct inference {
    const bergy_runtime *runtime;
    bergy_progress progress;
    struct bg_profile texts;
    const struct bg_type *typed; /* Of the Parquet files; NULL before the first. */
    struct bg_arena arena;       /* Its alone, so that many files do not make it grow. */
    uint64_t typed_rows;
    size_t text_count;
    struct bg_crs_name crs; /* The first that a text names. */
};

static bergy_status add_type(struct inference *inference, const struct bg_type *type,
                             bergy_error *err)
{
    struct bg_arena next = { 0 };
    bergy_status rc = BERGY_OK;
    if (inference->typed != NULL) {
        BG_TRY(bg_type_unify(inference->typed, type, &inference->arena, &type, err));
    }
    inference->typed = bg_type_copy(type, NULL, &next);
    bg_arena_dispose(&inference->arena);
    inference->arena = next;
    rc = bg_allocated(inference->typed, err);
done:
    return rc;
}

static bergy_status infer_file(struct files_source *source, struct bg_listed_file *file,
                               struct inference *inference, bergy_error *err)
{
    struct bg_parquet_file *parquet = NULL;
    struct bg_input *input = NULL;
    struct bg_profile profile = { 0 };
    bergy_status rc;

    BG_TRY(bg_file_list_open(&source->list, file, &input, err));
    if (file->format == BG_FILE_PARQUET) {
        rc = bg_parquet_open(input, &parquet, err);
        input = NULL;
        BG_TRY(rc);
        BG_TRY(add_type(inference, bg_parquet_info(parquet)->source_type, err));
        inference->typed_rows += bg_parquet_info(parquet)->row_count;
        inference->progress.bytes += file->size_bytes;
    } else {
        struct bg_text_file text = text_file(source, file->format, input);
        struct bg_verdict verdict;
        BG_TRY(bg_text_infer(&text, inference->runtime, &inference->progress, &profile, &verdict,
                             err));
        BG_TRY(bg_profile_merge(&inference->texts, &profile, true, err));
        file->has_decimal_comma = verdict.has_decimal_comma || verdict.has_fault;
        inference->crs = inference->crs.text[0] != '\0' ? inference->crs : verdict.crs;
        inference->text_count++;
    }
done:
    bg_profile_dispose(&profile);
    bg_parquet_close(parquet);
    bg_input_close(input);
    return rc;
}

/* Starts from `known`, unless that is NULL. */
static bergy_status infer_type(struct files_source *source, const struct bg_type *known,
                               const bergy_runtime *runtime, bergy_error *err)
{
    struct inference inference = { .runtime = runtime,
                                   .progress.total_bytes = source->list.total_bytes };
    struct bg_arena arena = { 0 };
    int32_t last_id = 0;
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < file_count(source); i++) {
        BG_TRY(infer_file(source, file_at(source, i), &inference, err));
    }
    if (known != NULL && inference.typed != NULL) {
        BG_TRY(bg_type_widen(known, inference.typed, NULL, &arena, &known, err));
    }
    if (inference.text_count > 0) {
        const struct bg_type *type = bg_profile_type(&inference.texts, &arena);
        const char *crs = source->shapes.crs != NULL ? source->shapes.crs : inference.crs.text;
        BG_TRY(bg_allocated(type, err));
        BG_TRY(bg_shapes_set_crs(&type, crs, &arena, err));
        BG_TRY(known != NULL ? bg_type_widen(known, type, &inference.texts, &arena, &known, err)
                             : add_type(&inference, type, err));
    } else {
        source->base.progress.total_rows = inference.typed_rows;
    }
    inference.typed = known != NULL ? known : inference.typed;
    if (inference.typed == NULL || inference.typed->field_count == 0) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "%s is empty: there are no columns to infer",
                       file_at(source, 0)->location));
    }
    source->base.type = bg_type_copy(inference.typed, &last_id, &source->arena);
done:
    bg_profile_dispose(&inference.texts);
    bg_arena_dispose(&inference.arena);
    bg_arena_dispose(&arena);
    return rc;
}

static bergy_status read_spelling(const bergy_files_read_options *options, struct bg_spelling *out,
                                  bergy_error *err)
{
    const char *order = options->date_order;
    const char *mark = options->decimal_mark;
    if (order != NULL) {
        out->order = bg_str_is_fold(bg_str_c(order), "dmy") ? BG_DAY_FIRST : BG_MONTH_FIRST;
        if (out->order == BG_MONTH_FIRST && !bg_str_is_fold(bg_str_c(order), "mdy")) {
            return bg_fail(err, BERGY_INVALID, "--date-order is dmy or mdy, not \"%s\"", order);
        }
    }
    if (mark != NULL && strcmp(mark, ".") != 0 && strcmp(mark, ",") != 0) {
        return bg_fail(err, BERGY_INVALID, "--decimal-mark is . or , and not \"%s\"", mark);
    }
    out->mark = mark != NULL ? (uint8_t)mark[0] : 0;
    return BERGY_OK;
}

static bergy_status take_options(struct files_source *source,
                                 const bergy_files_read_options *options, size_t threads,
                                 bergy_error *err)
{
    struct bg_text_options *text = &source->options;
    const char *null_text =
        bg_arena_strdup(&source->arena, options->null_text != NULL ? options->null_text : "");
    bergy_status rc;

    BG_TRY(bg_allocated(null_text, err));
    *text = (struct bg_text_options){ .null_text = bg_str_c(null_text),
                                      .no_header = options->no_header != 0,
                                      .truncate_timestamps = options->truncate_timestamps != 0,
                                      .skip_rows = options->skip_rows,
                                      .threads = threads };
    if (options->encoding != NULL) {
        text->encoding = bg_arena_strdup(&source->arena, options->encoding);
        BG_TRY(bg_allocated(text->encoding, err));
    }
    BG_TRY(bg_shape_options_read(options, &source->arena, &source->shapes, err));
    text->crs = source->shapes.crs_name;
    text->shape_column = source->shapes.column;
    BG_TRY(bg_delimiter_parse(options->delimiter, &text->delimiter, err));
    BG_TRY(read_spelling(options, &text->spelling, err));
    rc = bg_io_or_default(options->io, &source->list.io, err);
done:
    return rc;
}

/* Takes over `source`, also on failure. */
static bergy_status export_rows(struct files_source *source, const struct bg_type *target,
                                struct ArrowArrayStream *out, bergy_error *err)
{
    struct bg_source *rows = &source->base;
    bergy_status rc = source->shapes.x != NULL
                          ? bg_points_source(rows, &source->shapes, target, &rows, err)
                          : BERGY_OK;
    return rc == BERGY_OK ? bg_source_to_arrow(rows, BERGY_LAYOUT_DEFAULT, out, err) : rc;
}

bergy_status bergy_files_read(const char *const *locations, size_t count,
                              const bergy_files_read_options *options, struct ArrowArrayStream *out,
                              bergy_error *err)
{
    struct files_source *source = BG_NEW(struct files_source);
    bergy_files_read_options given;
    bergy_runtime runtime;
    bergy_status rc;

    *out = (struct ArrowArrayStream){ 0 };
    if (source == NULL) {
        return bg_no_memory(err);
    }
    source->base = (struct bg_source){ .next = next_batch, .close = close_source };
    BG_TRY(count > 0 ? BERGY_OK : bg_fail(err, BERGY_INVALID, "there is no file to read"));
    BG_TRY(bg_options_copy(options, &given, sizeof given, err));
    BG_TRY(bg_runtime_resolve(given.runtime, &runtime, err));
    BG_TRY(take_options(source, &given, runtime.threads, err));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bg_file_list_add(&source->list, locations[i], &given, err));
    }
    source->base.progress.total_bytes = source->list.total_bytes;
    if (given.schema != NULL && given.widen_schema == 0) {
        source->base.type = bg_type_copy(given.schema->type, NULL, &source->arena);
    } else if (given.schema != NULL && given.no_header != 0) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "--evolve needs a header, to name the columns"));
    } else {
        source->options.defers_faults = given.schema != NULL;
        BG_TRY(infer_type(source, given.schema != NULL ? given.schema->type : NULL, &runtime, err));
    }
    BG_TRY(bg_allocated(source->base.type, err));
    const struct bg_type *target =
        given.schema != NULL && given.widen_schema == 0 ? source->base.type : NULL;
    BG_TRY(bg_shapes_fit(&source->shapes, target == NULL, &source->base.type, &source->arena, err));
    BG_TRY(open_next_file(source, err));
    return export_rows(source, target, out, err);
done:
    close_source(&source->base);
    return rc;
}
