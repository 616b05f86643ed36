/* Turning a text file into batches, and surveying it first if its values need that. */
#include "load/text/reader.h"

#include "base/alloc.h"
#include "base/hint.h"
#include "base/options.h"
#include "load/plan.h"
#include "load/text/lines.h"
#include "load/text/portion.h"

/* Bounds a batch where short records fill many columns with nulls. */
#define MAX_BATCH_VALUES ((size_t)4 << 20)

static bergy_status survey_chunk(void *context, struct bg_chunk_job *job, bergy_error *err)
{
    const struct bg_parser *parser = ((struct bg_chunks *)context)->parser;
    bg_profile_dispose(&job->profile);
    bergy_status rc = parser->survey(parser, &job->chunk, &job->profile, err);
    return rc == BERGY_OK ? bg_buf_status(&job->chunk.converter.scratch, err) : rc;
}

/* `columns` is NULL if their types are not known. */
static bergy_status survey(const struct bg_text_file *file, const struct bg_binding *columns,
                           const bergy_runtime *runtime, bergy_progress *progress,
                           struct bg_profile *profile, struct bg_inference *verdict,
                           bergy_error *err)
{
    bool is_final = columns == NULL && file->options->rejects == NULL;
    struct bg_chunks chunks = { .file = *file,
                                .work = survey_chunk,
                                .context = &chunks,
                                .bad_rows = is_final ? BG_COUNT_BAD_ROWS : BG_DROP_BAD_ROWS };
    struct bg_crs_name crs = { "" };
    uint64_t bytes_before = progress->bytes;
    struct bg_chunk_job *job = NULL;
    bergy_status rc;

    BG_TRY(bg_chunks_open(&chunks, err));
    BG_TRY(bg_chunks_next(&chunks, &job, err));
    while (job != NULL) {
        rc = bg_profile_merge(profile, &job->profile, false, err);
        if (rc != BERGY_OK) {
            bg_chunks_blame(&chunks, chunks.line, err);
            goto done;
        }
        crs = job->chunk.crs.text[0] != '\0' ? job->chunk.crs : crs;
        progress->bytes = bytes_before + job->file_offset;
        BG_TRY(bg_runtime_report(runtime, progress, err));
        BG_TRY(bg_chunks_next(&chunks, &job, err));
    }
    BG_TRY(columns != NULL ? bg_binding_mute(columns, profile, err) : BERGY_OK);
    *verdict = bg_profile_settle(profile, file->options->spelling, chunks.parser->hints);
    verdict->crs = crs.text[0] != '\0' ? crs : chunks.parser->crs;
done:
    bg_chunks_dispose(&chunks);
    return rc;
}

static void plan_spellings(const struct bg_text_options *options,
                           const struct bg_inference *verdict)
{
    if (verdict->has_comma_numbers && options->spelling.mark == 0) {
        bg_load_plan_set(options->plan, "decimal-mark", ",");
        bg_load_plan_tell(options->plan, "the decimal mark is a comma");
    }
    if (verdict->has_point_fractions && options->spelling.mark == 0) {
        bg_load_plan_set(options->plan, "decimal-mark", ".");
    }
    if (verdict->has_thousands_commas && options->spelling.mark == 0) {
        bg_load_plan_tell(options->plan, "commas in numbers separate thousands");
    }
    if (verdict->has_day_first && options->spelling.order == BG_ORDER_UNKNOWN) {
        bg_load_plan_set(options->plan, "date-order", "dmy");
        bg_load_plan_tell(options->plan, "dates have the day first");
    }
    if (verdict->has_month_first && options->spelling.order == BG_ORDER_UNKNOWN) {
        bg_load_plan_set(options->plan, "date-order", "mdy");
        bg_load_plan_tell(options->plan, "dates have the month first");
    }
}

struct text_source {
    struct bg_source base;
    struct bg_chunks chunks;
    bergy_field root;
    struct bg_binding columns;
    size_t binding_count;
    bool is_surveyed;
    struct bg_buf notes; /* As a converter's, for all the rows that have been handed out. */
    struct bg_clues clues;
    bergy_error failure;
};

static bergy_status convert_chunk(void *context, struct bg_chunk_job *job, bergy_error *err)
{
    const struct text_source *source = context;
    const struct bg_parser *parser = source->chunks.parser;
    struct bg_converter *converter = &job->chunk.converter;
    size_t max_rows = BG_MIN(BG_BATCH_ROWS, MAX_BATCH_VALUES / source->binding_count + 1);
    bergy_status rc;

    converter->options = source->chunks.file.options;
    converter->is_surveyed = source->is_surveyed;
    converter->point_is_usual = parser->hints.point_is_usual;
    converter->notes.len = 0;
    bg_buf_append_repeated(&converter->notes, 0, source->binding_count);
    BG_TRY(bg_buf_status(&converter->notes, err));
    bg_column_dispose(&job->batch);
    BG_TRY(bg_column_init(&job->batch, source->base.type, err));
    rc = parser->convert(parser, &job->chunk, max_rows, &job->batch, err);
    if (converter->scratch.failure != BERGY_OK) {
        rc = bg_buf_status(&converter->scratch, err);
    }
done:
    return rc;
}

static bergy_status check_assumptions(const struct text_source *source,
                                      const struct bg_binding *binding, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    if ((source->notes.data[binding->number] & BG_NOTE_POINT_ASSUMED) != 0 &&
        binding->spelling.mark != '.') {
        bg_error_set(err, BERGY_INVALID,
                     "numbers such as 1.234 were read as fractions, but later rows have commas in "
                     "their numbers: name the decimal mark with %s or %s",
                     bg_hint_text(BG_HINT_DECIMAL_MARK, ".").text,
                     bg_hint_text(BG_HINT_DECIMAL_MARK, ",").text);
        bg_binding_blame(binding, err);
        bg_error_prefix(err, "%s", bg_input_location(source->chunks.file.input));
        return BERGY_INVALID;
    }
    for (size_t i = 0; i < binding->child_count && rc == BERGY_OK; i++) {
        rc = check_assumptions(source, &binding->children[i], err);
    }
    return rc;
}

static bergy_status learn_spellings(struct text_source *source, bergy_error *err)
{
    const bergy_runtime silent = { 0 };
    bergy_progress progress = { 0 };
    struct bg_profile profile = { 0 };
    struct bg_inference verdict;
    bergy_status rc;

    bg_chunks_pause(&source->chunks);
    BG_TRY(survey(&source->chunks.file, &source->columns, &silent, &progress, &profile, &verdict,
                  err));
    BG_TRY(bg_binding_learn(&source->columns, &profile, err));
    BG_TRY(check_assumptions(source, &source->columns, err));
    plan_spellings(source->chunks.file.options, &verdict);
    bg_portion_learn(source->chunks.file.options->portion, verdict.shown);
    source->is_surveyed = true;
    if (source->chunks.bad_rows == BG_STOP_AT_BAD_ROW) {
        source->chunks.bad_rows = BG_REJECT_BAD_ROWS;
    }
    bg_chunks_redo(&source->chunks);
done:
    bg_profile_dispose(&profile);
    return rc;
}

/* Counts the columns that the note is about, and appends the first one's name. */
static size_t count_noted(const struct text_source *source, const struct bg_binding *binding,
                          unsigned note, bergy_error *name)
{
    size_t count = (source->notes.data[binding->number] & note) != 0;
    if (count > 0 && name->message[0] == '\0') {
        bg_binding_append_path(binding, name);
    }
    for (size_t i = 0; i < binding->child_count; i++) {
        count += count_noted(source, &binding->children[i], note, name);
    }
    return count;
}

static void tell_null_word(const struct text_source *source, size_t word)
{
    struct bg_load_plan *plan = source->chunks.file.options->plan;
    bergy_error name = { 0 };
    bergy_error what = { 0 };
    size_t count =
        count_noted(source, &source->columns, (unsigned)BG_NOTE_NULL_WORD << word, &name);

    bg_error_append(&what, "%s is null", bg_null_words[word]);
    bg_load_plan_tell_of_columns(plan, what.message, bg_str_c(name.message), count);
}

static bergy_status finish(const struct text_source *source, bergy_error *err)
{
    const struct bg_parser *parser = source->chunks.parser;
    uint64_t line = 0;

    for (size_t word = 0; word < BG_NULL_WORD_COUNT; word++) {
        tell_null_word(source, word);
    }
    bergy_status rc =
        parser->conclude != NULL ? parser->conclude(parser, &source->clues, &line, err) : BERGY_OK;
    if (rc != BERGY_OK) {
        bg_chunks_blame(&source->chunks, line, err);
    }
    return rc;
}

static void gather(struct text_source *source, const struct bg_chunk *chunk)
{
    for (size_t i = 0; i < source->binding_count; i++) {
        source->notes.data[i] |= chunk->converter.notes.data[i];
    }
    for (size_t i = 0; i < BG_MAX_CLUES; i++) {
        if (((chunk->clues.seen & ~source->clues.seen) >> i & 1) != 0) {
            source->clues.first[i] =
                source->chunks.line +
                bg_count_lines(bg_str_of(chunk->text.data, chunk->clues.first[i]));
        }
    }
    source->clues.seen |= chunk->clues.seen;
}

/*
 * Whether the file must be surveyed before this job is done again. A bad row calls for that too,
 * since the row may turn out to be good once the file's spellings are known.
 */
static bool needs_survey(const struct text_source *source, const struct bg_chunk_job *job)
{
    return !source->is_surveyed && job != NULL &&
           (job->chunk.converter.wants_survey ||
            (source->chunks.bad_rows == BG_STOP_AT_BAD_ROW &&
             bg_chunk_has_bad_record(&job->chunk, job->error.status)));
}

static bergy_status take_batch(struct text_source *source, struct bg_column *batch,
                               bergy_error *err)
{
    for (;;) {
        struct bg_chunk_job *job = NULL;
        bergy_status rc = bg_chunks_next(&source->chunks, &job, err);
        if (rc != BERGY_OK && needs_survey(source, job)) {
            rc = learn_spellings(source, err);
            if (rc == BERGY_OK) {
                continue;
            }
        }
        if (rc != BERGY_OK || job == NULL) {
            return rc == BERGY_OK ? finish(source, err) : rc;
        }
        gather(source, &job->chunk);
        source->base.progress.bytes = job->file_offset;
        if (job->batch.length > 0) {
            source->base.progress.rows += job->batch.length;
            *batch = bg_column_move(&job->batch);
            return BERGY_OK;
        }
    }
}

static bergy_status next_batch(struct bg_source *base, struct bg_column *batch, bergy_error *err)
{
    struct text_source *source = (struct text_source *)base;
    if (source->failure.status == BERGY_OK) {
        bergy_status rc = take_batch(source, batch, &source->failure);
        source->failure.status = rc;
    }
    return source->failure.status == BERGY_OK ? BERGY_OK : bg_error_copy(err, &source->failure);
}

static void close_source(struct bg_source *base)
{
    struct text_source *source = (struct text_source *)base;
    bg_chunks_dispose(&source->chunks);
    bg_binding_dispose(&source->columns);
    bg_buf_dispose(&source->notes);
    bg_free(source);
}

bergy_status bg_text_source(const struct bg_text_file *file, const struct bg_type *type,
                            bool survey_first, struct bg_source **out, bergy_error *err)
{
    struct text_source *source = BG_NEW(struct text_source);
    bergy_status rc;

    *out = NULL;
    if (source == NULL) {
        return bg_no_memory(err);
    }
    source->base = (struct bg_source){ .type = type, .next = next_batch, .close = close_source };
    source->base.progress.total_bytes = bg_input_size(file->input);
    source->root =
        (bergy_field){ .id = BG_NO_FIELD_ID, .required = true, .name = "", .type = type };
    source->chunks =
        (struct bg_chunks){ .file = *file,
                            .work = convert_chunk,
                            .context = source,
                            .bad_rows = file->options->rejects != NULL ? BG_STOP_AT_BAD_ROW
                                                                       : BG_COUNT_BAD_ROWS };
    BG_TRY(bg_binding_init(&source->columns, &source->root, file->options, &source->binding_count,
                           err));
    bg_buf_append_repeated(&source->notes, 0, source->binding_count);
    BG_TRY(bg_buf_status(&source->notes, err));
    BG_TRY(bg_chunks_open(&source->chunks, err));
    rc = source->chunks.parser->bind(source->chunks.parser, &source->columns, err);
    if (rc != BERGY_OK) {
        bg_chunks_blame(&source->chunks, source->chunks.header_line, err);
    } else if (survey_first) {
        rc = learn_spellings(source, err);
    }
done:
    if (rc != BERGY_OK) {
        close_source(&source->base);
        return rc;
    }
    *out = &source->base;
    return BERGY_OK;
}

/*
 * The survey knows that some value is at fault, but not which. This converts the file, to get an
 * error that names the line and the value.
 */
static bergy_status report_fault(const struct bg_text_file *file, const struct bg_profile *profile,
                                 bergy_error *err)
{
    struct bg_arena arena = { 0 };
    struct bg_source *source = NULL;
    struct bg_column batch = { 0 };
    const struct bg_type *type = bg_profile_type(profile, &arena);
    bergy_status rc;

    BG_TRY(bg_allocated(type, err));
    BG_TRY(bg_text_source(file, type, true, &source, err));
    do {
        BG_TRY(bg_source_next(source, &batch, err));
    } while (batch.length > 0);
done:
    bg_source_close(source);
    bg_arena_dispose(&arena);
    return rc;
}

bergy_status bg_text_infer(const struct bg_text_file *file, const bergy_runtime *runtime,
                           bergy_progress *progress, struct bg_profile *profile,
                           struct bg_inference *verdict, bergy_error *err)
{
    bergy_status rc = survey(file, NULL, runtime, progress, profile, verdict, err);
    if (rc == BERGY_OK && !file->options->defers_faults) {
        plan_spellings(file->options, verdict);
    }
    bool is_faulty = rc == BERGY_OK && verdict->has_fault && !file->options->defers_faults &&
                     file->options->rejects == NULL;
    return is_faulty ? report_fault(file, profile, err) : rc;
}
