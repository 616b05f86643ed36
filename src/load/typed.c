/* A batch is cast in runs of rows. A run that fails is halved until its bad row stands alone. */
#include "load/typed.h"

#include "base/alloc.h"
#include "bergy/arrow.h"
#include "column/cast.h"
#include "column/validate.h"
#include "format/orc/reader.h"
#include "format/parquet/reader.h"
#include "load/plan.h"
#include "load/rejects.h"
#include "load/text/binding.h"
#include "load/text/render.h"

struct typed {
    struct bg_source base;
    struct bg_source *rows;
    const struct bg_type *chosen; /* The file's columns that are loaded, under their new names. */
    struct bg_caster *caster;
    struct bg_buf missing; /* The fields that the file lacks, for bg_mark_missing. */
    struct bg_arena arena;
    struct bg_buf taken; /* For each chosen column, a size_t: which of the file's it is. */
    struct bg_column batch;
    size_t start, count; /* The run to try next. */
    uint64_t rows_before;
    struct bg_bad_rows bad;
};

static bergy_status choose(const struct bg_type *type, const struct bg_choice *choice,
                           struct bg_arena *arena, const struct bg_type **out, struct bg_buf *taken,
                           bergy_error *err)
{
    bergy_field *fields = BG_ARENA_ARRAY(arena, bergy_field, type->field_count);
    struct bg_keyset names = { 0 };
    struct bg_buf targets = { 0 };
    bergy_status rc;

    BG_TRY(bg_allocated(fields, err));
    for (size_t i = 0; choice != NULL && i < type->field_count; i++) {
        BG_TRY(bg_keyset_add(&names, bg_str_c(type->fields[i].name), NULL, err));
        BG_TRY(names.count > i ? BERGY_OK
                               : bg_fail(err, BERGY_INVALID, "two columns have the same name"));
    }
    BG_TRY(choice != NULL ? bg_choice_take_all(choice, &names, false, &targets, err) : BERGY_OK);
    for (size_t i = 0; i < type->field_count; i++) {
        bergy_field field = type->fields[i];
        field.name = choice != NULL ? BG_BUF_ITEMS(&targets, const char *)[i] : field.name;
        if (field.name != NULL) {
            fields[BG_BUF_COUNT(taken, size_t)] = field;
            bg_buf_append(taken, &i, sizeof i);
        }
    }
    BG_TRY(bg_buf_status(taken, err));
    *out = bg_type_nested(arena, BERGY_KIND_STRUCT, fields, BG_BUF_COUNT(taken, size_t));
    rc = bg_allocated(*out, err);
done:
    bg_keyset_dispose(&names);
    bg_buf_dispose(&targets);
    return rc;
}

bergy_status bg_typed_columns(const struct bg_type *type, const struct bg_choice *choice,
                              struct bg_arena *arena, const struct bg_type **out, bergy_error *err)
{
    struct bg_buf taken = { 0 };
    bergy_status rc = choose(type, choice, arena, out, &taken, err);
    bg_buf_dispose(&taken);
    return rc;
}

static bergy_status cast_run(const struct typed *self, struct bg_column *run, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_column_init(run, self->chosen, err));
    for (size_t i = 0; i < run->child_count; i++) {
        const struct bg_column *column =
            &self->batch.children[BG_BUF_ITEMS(&self->taken, size_t)[i]];
        bg_column_dispose(&run->children[i]);
        BG_TRY(bg_column_slice(column, self->start, self->count, &run->children[i], err));
    }
    run->length = self->count;
    BG_TRY(bg_caster_apply(self->caster, run, err));
    if (self->missing.len > 0) {
        bg_column_clear(&run->children[run->child_count - 1]);
        rc = bg_mark_missing(run, &self->missing, run->length, err);
    }
done:
    if (rc != BERGY_OK) {
        bg_column_dispose(run);
    }
    return rc;
}

static bergy_status read_batch(struct typed *self, bergy_error *err)
{
    bergy_status rc;

    self->rows_before += self->batch.length;
    BG_TRY(bg_source_next(self->rows, &self->batch, err));
    self->base.progress = self->rows->progress;
    self->start = 0;
    self->count = self->batch.length;
    rc = self->count > 0 ? bg_column_validate(&self->batch, err) : BERGY_OK;
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "%s", self->bad.location);
        return rc;
    }
    rc = bg_column_share(&self->batch, err);
done:
    return rc;
}

static bergy_status note_bad_row(struct typed *self, const char *reason, bergy_error *err)
{
    struct bg_buf row = { 0 };
    bergy_status rc;

    BG_TRY(bg_render_json(&row, &self->batch, self->start, err));
    BG_TRY(bg_buf_status(&row, err));
    rc = bg_bad_rows_add(&self->bad, self->rows_before + self->start + 1, bg_str_c(reason),
                         bg_buf_view(&row), err);
done:
    bg_buf_dispose(&row);
    return rc;
}

/* Leaves `out` empty if the run has a bad row. */
static bergy_status try_run(struct typed *self, struct bg_column *out, bergy_error *err)
{
    bergy_error failure = { 0 };
    bg_column_dispose(out);
    bergy_status rc = cast_run(self, out, &failure);
    if (rc != BERGY_OK && rc != BERGY_INVALID) {
        return bg_error_copy(err, &failure);
    }
    if (rc == BERGY_INVALID && self->count > 1) {
        self->count /= 2;
        return BERGY_OK;
    }
    rc = rc == BERGY_INVALID ? note_bad_row(self, failure.message, err) : BERGY_OK;
    self->start += self->count;
    self->count = BG_MIN(2 * self->count, self->batch.length - self->start);
    return rc;
}

static bergy_status next_batch(struct bg_source *base, struct bg_column *out, bergy_error *err)
{
    struct typed *self = (struct typed *)base;
    uint64_t last_byte = self->base.progress.bytes + BG_MAX_COUNTED_BYTES;
    bergy_status rc = BERGY_OK;

    do {
        BG_TRY(self->count == 0 ? read_batch(self, err) : BERGY_OK);
        if (self->batch.length == 0) {
            break;
        }
        BG_TRY(try_run(self, out, err));
    } while (!bg_bad_rows_are_fatal(&self->bad)
                 ? out->length == 0
                 : self->bad.count < BG_MAX_COUNTED_ROWS && self->base.progress.bytes < last_byte);
    if (bg_bad_rows_are_fatal(&self->bad)) {
        rc = bg_bad_rows_refuse(&self->bad, self->batch.length == 0, err);
    }
done:
    if (rc != BERGY_OK || self->batch.length == 0) {
        bg_column_dispose(out);
    }
    return rc;
}

static void close_source(struct bg_source *base)
{
    struct typed *self = (struct typed *)base;
    bg_caster_free(self->caster);
    bg_buf_dispose(&self->missing);
    bg_column_dispose(&self->batch);
    bg_source_close(self->rows);
    bg_buf_dispose(&self->taken);
    bg_arena_dispose(&self->arena);
    bg_free(self);
}

static bergy_status list_missing(struct typed *self, const struct bg_text_options *options,
                                 bergy_error *err)
{
    struct bg_buf lacking = { 0 };

    bg_caster_list_lacking(self->caster, &lacking);
    for (size_t at = 0, len; lacking.failure == BERGY_OK && at < lacking.len; at += len) {
        const char *name = (const char *)lacking.data + at;
        len = strlen(name) + 1;
        if (!bg_text_options_supply(options, name) && strcmp(name, BERGY_MISSING_COLUMN) != 0) {
            bg_buf_append(&self->missing, name, len);
        }
    }
    bg_buf_dispose_into(&lacking, &self->missing);
    return bg_buf_status(&self->missing, err);
}

static bool is_chosen(const void *choice, const char *name)
{
    return choice == NULL || bg_choice_take(choice, bg_str_c(name)) != NULL;
}

/*
 * pandas may store an index as a range in the footer, and not as a column. Nothing shows whether
 * another program has reordered the rows since, so the user is told.
 */
static bergy_status check_footer(const struct bg_source *rows,
                                 const struct bg_text_options *options, bergy_error *err)
{
    const struct bg_parquet_file *file = bg_parquet_source_file(rows);
    const char *index = bg_parquet_info(file)->index.name;

    if (index != NULL && is_chosen(options->choice, index)) {
        bg_load_plan_tell(options->plan,
                          "\"%.80s\" is made from pandas' range in the footer, and is wrong if the "
                          "rows were reordered outside pandas",
                          index);
    }
    return bg_parquet_check_columns(file, is_chosen, options->choice, err);
}

bergy_status bg_typed_open(enum bg_file_kind format, struct bg_input *input, size_t threads,
                           struct bg_source **out, bergy_error *err)
{
    return (format == BG_FILE_ORC ? bg_orc_source : bg_parquet_source)(input, threads, out, err);
}

bergy_status bg_typed_source(enum bg_file_kind format, struct bg_source *rows, const char *location,
                             const struct bg_type *type, const struct bg_text_options *options,
                             struct bg_source **out, bergy_error *err)
{
    const struct bg_cast_options cast = { .truncate_timestamps = options->truncate_timestamps,
                                          .refuses_codes = !options->drop_leading_zeros,
                                          .omits_row = true,
                                          .may_lack_required = options->marks_missing };
    struct typed *self = BG_NEW(struct typed);
    bergy_status rc;

    *out = NULL;
    if (self == NULL) {
        bg_source_close(rows);
        return bg_no_memory(err);
    }
    self->base = (struct bg_source){ type, next_batch, close_source, rows->progress };
    self->rows = rows;
    self->bad.rejects = options->rejects;
    self->bad.location = location;
    self->bad.unit = "row";
    BG_TRY(format == BG_FILE_PARQUET ? check_footer(rows, options, err) : BERGY_OK);
    BG_TRY(choose(rows->type, options->choice, &self->arena, &self->chosen, &self->taken, err));
    BG_TRY(bg_caster_new(self->chosen, type, &cast, &self->caster, err));
    rc = options->marks_missing ? list_missing(self, options, err) : BERGY_OK;
done:
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "%s", location);
        close_source(&self->base);
        return rc;
    }
    *out = &self->base;
    return BERGY_OK;
}
