/* Reading a load's files one after another, as one stream of rows. */
#include "load/read.h"

#include "base/alloc.h"
#include "base/arguments.h"
#include "base/hint.h"
#include "base/options.h"
#include "column/arrow.h"
#include "expr/merge_copy.h"
#include "load/folders.h"
#include "load/infer.h"
#include "load/text/reader.h"
#include "load/typed.h"
#include "schema/schema.h"

/* The file that is being read, and all that its rows borrow. */
struct open_file {
    struct bg_source *rows;
    struct bg_text_file text;
    struct bg_text_options options;
    struct bg_keyset folder_columns;
    struct bg_arena arena;
};

struct files_source {
    struct bg_source base;
    struct bg_load load;
    bergy_files_read_options listener; /* Only its `explain` is kept. */
    /* What the files are read as. It is stricter than the stream's type about nulls. */
    const struct bg_type *file_type;
    size_t next_file;
    uint64_t bytes_before; /* The bytes of the files that are finished. */
    struct open_file file;
    bool needs_every_key; /* A row that is left out would change the table's row of its key. */
    bool replaces_rows;   /* An input of no rows would empty the table, or a part of it. */
    bool has_ended;
    bergy_error failure;
};

static bergy_status open_next_file(struct files_source *source, bergy_error *err)
{
    struct bg_listed_file *listed = bg_load_file(&source->load, source->next_file++);
    struct open_file *file = &source->file;
    const struct bg_type *type = source->file_type;
    struct bg_source *own = NULL;
    bergy_status rc;

    BG_TRY(bg_load_open_file(&source->load, listed, &file->options, &file->text, err));
    if (file->text.open_parser == NULL) {
        BG_TRY(bg_typed_open(listed->format, bg_input_retain(file->text.input),
                             file->options.threads, &own, err));
    }
    BG_TRY(bg_folders_fill(&source->load, listed, own != NULL ? own->type : NULL, &type,
                           &file->folder_columns, &file->arena, err));
    file->options.folder_columns = &file->folder_columns;
    /* A portion's rows may show a spelling that only a later portion will need. */
    bool is_surveyed_first = listed->has_decimal_comma || file->options.portion != NULL;
    return own == NULL ? bg_text_source(&file->text, type, is_surveyed_first, &file->rows, err)
                       : bg_typed_source(listed->format, own, bg_input_location(file->text.input),
                                         type, &file->options, &file->rows, err);
done:
    bg_source_close(own);
    return rc;
}

static void close_file(struct open_file *file)
{
    bg_source_close(file->rows);
    bg_input_close(file->text.input);
    bg_keyset_dispose(&file->folder_columns);
    bg_arena_dispose(&file->arena);
    *file = (struct open_file){ 0 };
}

/* With every row rejected, an overwrite would empty the table. */
static bergy_status finish_rejects(struct files_source *source, bergy_error *err)
{
    struct bg_rejects *rejects = &source->load.rejects;
    bergy_status rc = bg_rejects_finish(rejects, err);
    if (rc == BERGY_OK && rejects->count > 0 && source->needs_every_key) {
        return bg_fail(err, BERGY_INVALID,
                       "%s\nWithout the bad rows, their keys would be not matched by source, so %s "
                       "cannot leave them out.",
                       rejects->first.message, bg_hint(BG_HINT_REJECTS).text);
    }
    if (rc == BERGY_OK && rejects->count > 0 && source->base.progress.rows == 0 &&
        source->load.text.portion == NULL) {
        return bg_fail(err, BERGY_INVALID, "%s\nEvery row is bad, so %s left none to load.",
                       rejects->first.message, bg_hint(BG_HINT_REJECTS).text);
    }
    return rc;
}

static bergy_status finish(struct files_source *source, bergy_error *err)
{
    struct bg_load *load = &source->load;
    const bergy_read_plan counts = { .struct_size = sizeof counts,
                                     .file_count = bg_load_file_count(load),
                                     .row_count = source->base.progress.rows,
                                     .rejected_count = load->rejects.count };
    bergy_status rc;

    source->has_ended = true;
    /* A blank input is more likely from a program that failed than a list of no rows. */
    if (source->replaces_rows && counts.row_count == 0 && load->plan.has_blank_file) {
        return bg_fail(err, BERGY_INVALID,
                       "the input is empty, and would replace the table's rows with none; if that "
                       "is meant, give [] or a header");
    }
    BG_TRY(load->text.choice != NULL && counts.row_count > 0
               ? bg_choice_check(load->text.choice, err)
               : BERGY_OK);
    BG_TRY(load->text.rejects != NULL ? finish_rejects(source, err) : BERGY_OK);
    rc = bg_load_plan_explain(&load->plan, counts, &source->listener, err);
done:
    return rc;
}

static bergy_status take_batch(struct files_source *source, struct bg_column *batch,
                               bergy_error *err)
{
    struct open_file *file = &source->file;
    bergy_status rc = BERGY_OK;

    while (batch->length == 0 && !source->has_ended) {
        if (file->rows == NULL && source->next_file == bg_load_file_count(&source->load)) {
            return finish(source, err);
        }
        BG_TRY(file->rows == NULL ? open_next_file(source, err) : BERGY_OK);
        BG_TRY(bg_source_next(file->rows, batch, err));
        uint64_t size = bg_load_file(&source->load, source->next_file - 1)->size_bytes;
        uint64_t within = BG_MIN(file->rows->progress.bytes, size);
        if (batch->length == 0) {
            close_file(file);
            source->bytes_before += size;
            within = 0;
        } else {
            /* The file's own type has the same layout, and is freed with the file. */
            batch->type = source->base.type;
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
    close_file(&source->file);
    bg_load_close(&source->load);
    bg_free(source);
}

/* Whether the input may add columns to the schema, or is the only source of them. */
static bool is_surveyed(const bergy_files_read_options *given)
{
    bool has_names = given->no_header == 0 || given->columns.count > 0;
    bool steers = given->merge != NULL || given->latest_by_count > 0;
    return given->schema == NULL || given->widen_schema != 0 || (steers && has_names);
}

static bergy_status find_type(struct files_source *source, const bergy_files_read_options *given,
                              const bergy_runtime *runtime, bergy_error *err)
{
    const struct bg_type *known = given->schema != NULL ? given->schema->type : NULL;

    if (known != NULL && !is_surveyed(given)) {
        source->base.type = bg_type_copy(known, NULL, &source->load.arena);
        return bg_allocated(source->base.type, err);
    }
    if (known != NULL && given->no_header != 0 && given->columns.count == 0) {
        return bg_fail(err, BERGY_INVALID, "%s needs a header or %s, to name the columns",
                       bg_hint(BG_HINT_WIDEN_SCHEMA).text, bg_hint(BG_HINT_COLUMNS).text);
    }
    return bg_load_infer(&source->load, given, runtime, &source->base.type,
                         &source->base.progress.total_rows, err);
}

/* NULL when memory is short. */
static const struct bg_type *with_missing_column(const struct bg_type *type, struct bg_arena *arena)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, type->field_count + 1);
    if (fields == NULL) {
        return NULL;
    }
    bg_copy(fields, type->fields, type->field_count * sizeof *fields);
    fields[type->field_count] = (bergy_field){ .id = BG_MAX_FIELD_ID,
                                               .name = BERGY_MISSING_COLUMN,
                                               .type = bg_type_of(BERGY_KIND_BINARY) };
    return bg_type_nested(arena, BERGY_KIND_STRUCT, fields, type->field_count + 1);
}

/* A required field is null in a row that lacks it, and for a merge it may be given as null too. */
static bergy_status allow_gaps(struct bg_load *load, const struct bg_type **type, bergy_error *err)
{
    *type = load->text.marks_missing ? with_missing_column(*type, &load->arena) : *type;
    *type = *type != NULL ? bg_type_relax(*type, &load->arena) : NULL;
    return bg_allocated(*type, err);
}

static bergy_status fit_type(struct files_source *source, const bergy_files_read_options *given,
                             const struct bg_type **target, bergy_error *err)
{
    struct bg_load *load = &source->load;
    const struct bg_type **type = &source->base.type;
    bergy_status rc;

    *target = is_surveyed(given) ? NULL : *type;
    BG_TRY(bg_shapes_fit(&load->shapes, is_surveyed(given), type, &load->arena, err));
    source->file_type = load->text.marks_missing ? with_missing_column(*type, &load->arena) : *type;
    BG_TRY(bg_allocated(source->file_type, err));
    if (load->text.marks_missing || given->merge != NULL) {
        BG_TRY(allow_gaps(load, type, err));
        BG_TRY(*target != NULL ? allow_gaps(load, target, err) : BERGY_OK);
        source->file_type = given->merge != NULL ? *type : source->file_type;
    }
done:
    return rc;
}

static bergy_status note_keys_needed(struct files_source *source, const bergy_merge *given,
                                     bergy_error *err)
{
    bergy_merge merge;
    bergy_status rc = bg_merge_copy(given, &source->load.arena, &merge, err);

    for (size_t i = 0; rc == BERGY_OK && i < merge.clause_count; i++) {
        source->needs_every_key |= merge.clauses[i]->when == BERGY_WHEN_NOT_MATCHED_BY_SOURCE;
    }
    return rc;
}

/* Takes over `source`, also on failure. */
static bergy_status export_rows(struct files_source *source, const struct bg_type *target,
                                struct ArrowArrayStream *out, bergy_error *err)
{
    struct bg_source *rows = &source->base;
    bergy_status rc = source->load.shapes.x != NULL
                          ? bg_points_source(rows, &source->load.shapes, target, &rows, err)
                          : BERGY_OK;
    return rc == BERGY_OK ? bg_source_to_arrow(rows, BERGY_LAYOUT_DEFAULT, out, err) : rc;
}

/* Reads the portion if there is one, and else the locations. */
static bergy_status open_files(const char *const *locations, size_t count,
                               struct bg_portion *portion, const bergy_files_read_options *given,
                               struct ArrowArrayStream *out, bergy_error *err)
{
    struct files_source *source = BG_NEW(struct files_source);
    const struct bg_type *target = NULL;
    bergy_runtime runtime;
    bergy_status rc;

    if (source == NULL) {
        return bg_no_memory(err);
    }
    struct bg_load *load = &source->load;
    source->base = (struct bg_source){ .next = next_batch, .close = close_source };
    source->listener.explain = given->explain;
    source->listener.explain_context = given->explain_context;
    BG_TRY(bg_runtime_resolve(given->runtime, &runtime, err));
    BG_TRY(portion != NULL ? bg_load_open_portion(load, portion, given, runtime.threads, err)
                           : bg_load_open(load, locations, count, given, runtime.threads, err));
    source->base.progress.total_bytes = load->list.total_bytes;
    BG_TRY(given->merge != NULL ? note_keys_needed(source, given->merge, err) : BERGY_OK);
    source->replaces_rows = given->replaces_rows != 0 || source->needs_every_key;
    BG_TRY(find_type(source, given, &runtime, err));
    BG_TRY(fit_type(source, given, &target, err));
    BG_TRY(open_next_file(source, err));
    return export_rows(source, target, out, err);
done:
    close_source(&source->base);
    return rc;
}

bergy_status bg_read_options_copy(const bergy_files_read_options *options,
                                  bergy_files_read_options *out, bergy_error *err)
{
    bergy_files_read_options given;
    bergy_status rc;

    BG_TRY(bg_options_copy(options, &given, sizeof given, err));
    BG_TRY(BG_CHECK(BG_LIST(given.null_texts, given.null_text_count),
                    BG_LIST(given.latest_by, given.latest_by_count),
                    BG_ARRAY(given.columns.items, given.columns.count)));
    *out = given;
done:
    return rc;
}

bergy_status bg_portion_read(struct bg_portion *portion, const bergy_files_read_options *given,
                             struct ArrowArrayStream *out, bergy_error *err)
{
    return open_files(NULL, 0, portion, given, out, err);
}

bergy_status bergy_files_read(const char *const *locations, size_t count,
                              const bergy_files_read_options *options, struct ArrowArrayStream *out,
                              bergy_error *err)
{
    BG_REQUIRE(BG_LIST(locations, count), BG_OUT(out));
    bergy_files_read_options given;
    bergy_status rc = bg_read_options_copy(options, &given, err);

    *out = (struct ArrowArrayStream){ 0 };
    return rc == BERGY_OK ? open_files(locations, count, NULL, &given, out, err) : rc;
}
