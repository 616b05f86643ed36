/* Surveying a table, and wording as advice what a round of maintenance would find due. */
#include "maintain/report/survey.h"

#include "base/arguments.h"
#include "base/options.h"
#include "maintain/compact/deleted_share.h"

static const char *counted(struct bg_survey *survey, uint64_t count, const char *noun)
{
    const char *text = bg_arena_printf(&survey->arena, "%s %s%s", bg_count_text(count).text, noun,
                                       count == 1 ? "" : "s");
    survey->advice.failure = text != NULL ? survey->advice.failure : BERGY_NO_MEMORY;
    return text != NULL ? text : "";
}

static void append_for_shell(struct bg_buf *out, const char *word)
{
    bool is_plain = word[0] != '\0';
    for (const char *c = word; *c != '\0'; c++) {
        is_plain &= bg_is_alpha(*c) || bg_is_digit(*c) || strchr("._-", *c) != NULL;
    }
    bg_buf_append_text(out, is_plain ? "" : "'");
    for (const char *c = word; *c != '\0'; c++) {
        bg_buf_append(out, *c == '\'' ? "'\\''" : c, *c == '\'' ? 4 : 1);
    }
    bg_buf_append_text(out, is_plain ? "" : "'");
}

static void append_compaction_flags(struct bg_buf *line, const bergy_compaction *plan)
{
    const struct bg_arrangement *order = &plan->arrangement;

    if (order->sort_by[0] != '\0' || bg_compaction_totals(plan).overlap > 0) {
        bg_buf_printf(line, " --strategy %s", bg_strategy_name(order->strategy));
    }
    if (order->sort_by[0] != '\0') {
        bg_buf_append_text(line, " --sort-by ");
        append_for_shell(line, order->sort_by);
    }
    bg_buf_append_text(line, " --tiered");
}

static const char *word_compaction(struct bg_survey *survey)
{
    bergy_compaction_group sum = bg_compaction_totals(survey->assessment.compaction);
    const char *files = counted(survey, sum.files, "file");
    const char *rows = sum.deleted_rows > 0 ? counted(survey, sum.deleted_rows, "deleted row") : "";

    if (sum.overlap > 0) {
        return bg_arena_printf(&survey->arena,
                               "The bounds of files overlap, so filters skip few of them; %s of %s "
                               "would be rewritten.",
                               files, bg_short_bytes_text(sum.bytes).text);
    }
    return bg_arena_printf(&survey->arena, "%s of %s would become about %s%s%s.", files,
                           bg_short_bytes_text(sum.bytes).text,
                           bg_count_text(sum.expected_files).text,
                           sum.deleted_rows > 0 ? ", without " : "", rows);
}

static const char *word_deletes(struct bg_survey *survey, const struct bg_due *due)
{
    int32_t version = survey->assessment.table->state.metadata->format_version;

    if (due->data_files == 0) {
        return bg_arena_printf(&survey->arena, "No data file needs %s.",
                               counted(survey, due->files, "delete file"));
    }
    return bg_arena_printf(&survey->arena, "Scans of %s would read one %s each, and no keys.",
                           counted(survey, due->data_files, "data file"),
                           bg_format_has(version, BG_DELETION_VECTORS) ? "deletion vector"
                                                                       : "delete file");
}

static const char *word_expiry(struct bg_survey *survey, const struct bg_due *due)
{
    const struct bg_metadata *metadata = survey->assessment.table->state.metadata;

    if (due->snapshots + due->refs == 0) {
        return bg_arena_printf(&survey->arena, "Deleting %s would free %s.",
                               counted(survey, due->files, "old metadata file"),
                               bg_short_bytes_text(due->bytes).text);
    }
    return bg_arena_printf(
        &survey->arena, "The table's retention has passed for %s of %s%s%s.",
        bg_count_text(due->snapshots).text, counted(survey, metadata->snapshot_count, "snapshot"),
        due->refs > 0 ? ", and for " : "", due->refs > 0 ? counted(survey, due->refs, "ref") : "");
}

/* NULL if memory is short. */
static const char *word_reason(struct bg_survey *survey, enum bg_job_kind job,
                               const struct bg_due *due)
{
    switch (job) {
    case BG_JOB_COMPACTION:
        return word_compaction(survey);
    case BG_JOB_DELETES:
        return word_deletes(survey, due);
    case BG_JOB_MANIFESTS:
        return bg_arena_printf(&survey->arena, "Planning a scan opens up to %s, of %s on average.",
                               counted(survey, due->files, "manifest"),
                               bg_short_bytes_text(due->bytes / BG_MAX(due->files, 1)).text);
    case BG_JOB_STATISTICS:
        return "The statistics that the table asks for are missing or out of date.";
    default:
        return word_expiry(survey, due);
    }
}

static void advise(struct bg_survey *survey, enum bg_job_kind job, const struct bg_due *due)
{
    static const char *const verbs[] = { "compact run", "rewrite-deletes", "rewrite-manifests",
                                         "statistics", "expire-snapshots" };
    struct bg_buf line = { 0 };

    bg_buf_printf(&line, "bergy %s ", verbs[job]);
    append_for_shell(&line, survey->assessment.table->name.count > 0 ? survey->name : "TABLE");
    if (job == BG_JOB_COMPACTION) {
        append_compaction_flags(&line, survey->assessment.compaction);
    }
    struct bg_advice advice = { bg_arena_take(&survey->arena, &line),
                                word_reason(survey, job, due) };
    bg_buf_append(&survey->advice, &advice, sizeof advice);
    if (advice.command == NULL || advice.reason == NULL) {
        survey->advice.failure = BERGY_NO_MEMORY;
    }
}

/* The search for orphans is left out: only the search itself shows whether it was worth it. */
static bergy_status gather_advice(struct bg_survey *survey, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_policy_excuse(survey->assessment.table, &survey->excuse, err));
    for (int job = 0; survey->excuse == NULL && job < BG_JOB_ORPHANS; job++) {
        struct bg_due due;
        BG_TRY(bg_assess(&survey->assessment, (enum bg_job_kind)job, &due, err));
        if (due.is_due) {
            advise(survey, (enum bg_job_kind)job, &due);
        }
    }
    BG_TRY(bg_buf_status(&survey->advice, err));
done:
    return rc;
}

static void measure_files(struct bg_survey *survey)
{
    const struct bg_plan *plan = survey->compaction->files;
    double deleted = 0;

    for (const struct bg_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        survey->data_bytes += (uint64_t)task->file->metrics.size_bytes;
        survey->rows += (uint64_t)task->file->metrics.record_count;
        deleted += bg_task_deleted_share(task, survey->compaction->deleted_shares) *
                   (double)task->file->metrics.record_count;
    }
    survey->deleted_rows = deleted > 0 ? (uint64_t)BG_MIN(deleted + 0.5, 0x1p63) : 0;
    survey->is_estimate = plan->delete_file_count > 0;
}

static bergy_status take_count(void *context, const bergy_row_count *count, bergy_error *err)
{
    struct bg_survey *survey = context;

    (void)err;
    if (count->is_exact && (uint64_t)count->rows <= survey->rows) {
        survey->deleted_rows = survey->rows - (uint64_t)count->rows;
        survey->is_estimate = false;
    }
    return BERGY_OK;
}

static bergy_status count_rows(struct bg_survey *survey, bergy_error *err)
{
    bergy_row_count_options options = { sizeof options, .limit = 1, .visit = take_count,
                                        .context = survey, .runtime = &survey->runtime };
    return survey->is_estimate ? bergy_table_count_rows(survey->assessment.table, &options, err)
                               : BERGY_OK;
}

static bergy_status measure_metadata(struct bg_survey *survey, bergy_error *err)
{
    survey->metadata = (bergy_metadata_size)BERGY_INIT(bergy_metadata_size);
    bergy_status rc = bergy_table_measure_metadata(survey->assessment.table, &survey->runtime,
                                                   &survey->metadata, err);
    return rc == BERGY_UNSUPPORTED || rc == BERGY_DENIED ? BERGY_OK : rc;
}

static bergy_status find_name(struct bg_survey *survey, const bergy_table *table, bergy_error *err)
{
    char *text = NULL;
    bergy_status rc;

    if (table->name.count == 0) {
        survey->name =
            table->opened_from != NULL ? table->opened_from : table->state.metadata->location;
        return BERGY_OK;
    }
    BG_TRY(bergy_identifier_to_text(table->name, &text, err));
    survey->name = bg_arena_strdup(&survey->arena, text);
    BG_TRY(bg_allocated(survey->name, err));
done:
    bergy_free(text);
    return rc;
}

static bergy_status begin(struct bg_survey *survey, const bergy_table *table,
                          const bergy_runtime *runtime, bergy_error *err)
{
    bergy_status rc;

    survey->assessment =
        (struct bg_assessment){ .table = table, .runtime = &survey->runtime, .is_forecast = true };
    BG_TRY(bg_runtime_resolve(runtime, &survey->runtime, err));
    BG_TRY(find_name(survey, table, err));
done:
    return rc;
}

/* A mistake in the properties of maintenance spoils only the advice. */
static bergy_status try_for_advice(struct bg_survey *survey, bergy_error *err)
{
    bergy_error failure;

    failure.status = gather_advice(survey, &failure);
    if (failure.status == BERGY_INVALID) {
        survey->advice.len = 0;
        survey->mistake = bg_arena_strdup(&survey->arena, failure.message);
        return bg_allocated(survey->mistake, err);
    }
    return failure.status == BERGY_OK ? BERGY_OK : bg_error_copy(err, &failure);
}

bergy_status bg_survey_table(struct bg_survey *survey, const bergy_table *table,
                             const bergy_runtime *runtime, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(begin(survey, table, runtime, err));
    BG_TRY(try_for_advice(survey, err));
    BG_TRY(bg_assessment_read_files(&survey->assessment, err));
    BG_TRY(bg_assessment_read_manifests(&survey->assessment, err));
    survey->compaction = survey->assessment.compaction;
    survey->manifests = survey->assessment.manifests;
    measure_files(survey);
    BG_TRY(count_rows(survey, err));
    BG_TRY(measure_metadata(survey, err));
done:
    return rc;
}

void bg_survey_dispose(struct bg_survey *survey)
{
    bg_assessment_dispose(&survey->assessment);
    bg_buf_dispose(&survey->advice);
    bg_arena_dispose(&survey->arena);
}

bergy_status bergy_table_advise(const bergy_table *table, const bergy_runtime *runtime,
                                bergy_advice_visitor visit, void *context, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_ARG(visit));
    struct bg_survey survey = { 0 };
    bergy_error failure = { .message = "a callback failed" };

    failure.status = begin(&survey, table, runtime, &failure);
    if (failure.status == BERGY_OK) {
        failure.status = gather_advice(&survey, &failure);
    }
    for (size_t i = 0;
         failure.status == BERGY_OK && i < BG_BUF_COUNT(&survey.advice, struct bg_advice); i++) {
        const struct bg_advice *advice = BG_BUF_ITEMS(&survey.advice, struct bg_advice) + i;
        failure.status = visit(context, advice->command, advice->reason, &failure);
    }
    bg_survey_dispose(&survey);
    return failure.status != BERGY_OK ? bg_error_copy(err, &failure) : BERGY_OK;
}

bergy_status bergy_table_check_maintained(const bergy_table *table, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table));
    const char *excuse = NULL;
    bergy_status rc = bg_policy_excuse(table, &excuse, err);

    return rc == BERGY_OK && excuse != NULL ? bg_fail(err, BERGY_INVALID, "%s", excuse) : rc;
}
