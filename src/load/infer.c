/* The first pass of a load, which finds one type for the rows of all its files. */
#include "load/infer.h"

#include "base/hint.h"
#include "load/folders.h"
#include "load/merge_types.h"
#include "load/text/reader.h"
#include "load/typed.h"
#include "load/unify.h"
#include "load/widen.h"

#define SERIAL_DATE_DIGITS 5

/* What the files that have been looked at so far hold. */
struct inference {
    struct bg_load *load;
    const bergy_files_read_options *given;
    const bergy_runtime *runtime;
    bergy_progress progress;
    struct bg_profile texts, folders;
    /* The type of the Parquet files; NULL before the first. */
    const struct bg_type *typed;
    /* Holds only `typed`, so that it need not grow with the number of files. */
    struct bg_arena arena;
    const struct bg_type *text_type; /* NULL until all the files have been looked at. */
    uint64_t typed_rows;
    size_t text_count;
    struct bg_crs_name crs; /* The first system that a text file names. */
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

/* Takes over `input`. */
static bergy_status infer_typed(struct inference *inference, enum bg_file_kind format,
                                struct bg_input *input, bergy_error *err)
{
    struct bg_source *rows = NULL;
    const struct bg_type *type = NULL;
    bergy_status rc;

    BG_TRY(bg_typed_open(format, input, 1, &rows, err));
    BG_TRY(
        bg_typed_columns(rows->type, inference->load->text.choice, &inference->arena, &type, err));
    BG_TRY(add_type(inference, type, err));
    inference->typed_rows += rows->progress.total_rows;
done:
    bg_source_close(rows);
    return rc;
}

/*
 * Refuses a CSV file that shares no column name with the files before it. A file that has only
 * words does not show whether its first line is a header, but this suggests that it is a row.
 */
static bergy_status check_header(const struct inference *inference, const struct bg_text_file *text,
                                 enum bg_file_kind format, const struct bg_profile *profile,
                                 bergy_error *err)
{
    const struct bg_keyset *names = &profile->keys.exact;
    size_t shared = 0;

    if ((format != BG_FILE_CSV && format != BG_FILE_TSV) || text->options->header ||
        text->options->choice != NULL || inference->texts.keys.exact.count == 0) {
        return BERGY_OK;
    }
    for (size_t i = 0; i < names->count; i++) {
        shared += bg_names_find(&inference->texts.keys, bg_keyset_key(names, i)) != BG_KEY_ABSENT;
    }
    return shared > 0 || names->count == 0
               ? BERGY_OK
               : bg_fail(err, BERGY_INVALID,
                         "%s shares no column with the files before it, so their first lines may "
                         "be rows: pass %s if they are, or %s",
                         bg_input_location(text->input), bg_hint(BG_HINT_NO_HEADER).text,
                         bg_hint(BG_HINT_HEADER).text);
}

static bergy_status infer_text(struct inference *inference, struct bg_listed_file *file,
                               const struct bg_text_file *text, bergy_error *err)
{
    struct bg_profile profile = { 0 };
    struct bg_inference verdict;
    bergy_status rc;

    BG_TRY(bg_text_infer(text, inference->runtime, &inference->progress, &profile, &verdict, err));
    BG_TRY(check_header(inference, text, file->format, &profile, err));
    BG_TRY(bg_profile_merge(&inference->texts, &profile, true, err));
    file->has_decimal_comma = verdict.has_decimal_comma || verdict.has_fault;
    inference->crs = inference->crs.text[0] != '\0' ? inference->crs : verdict.crs;
    inference->text_count++;
done:
    bg_profile_dispose(&profile);
    return rc;
}

static bergy_status infer_file(struct inference *inference, struct bg_listed_file *file,
                               bergy_error *err)
{
    uint64_t bytes_after = inference->progress.bytes + file->size_bytes;
    struct bg_text_options options;
    struct bg_text_file text = { 0 };
    bergy_status rc;

    BG_TRY(bg_folders_survey(inference->load, file, &inference->folders, err));
    BG_TRY(bg_load_open_file(inference->load, file, &options, &text, err));
    options.marks_missing = false;
    rc = text.open_parser != NULL
             ? infer_text(inference, file, &text, err)
             : infer_typed(inference, file->format, bg_input_retain(text.input), err);
    inference->progress.bytes = bytes_after;
done:
    bg_input_close(text.input);
    return rc;
}

/*
 * Tells the user of columns that hold numbers or dates, but became text because of other values. A
 * column of codes such as 01234 is plainly text, and needs no notice.
 */
static void tell_of_text(const struct inference *inference)
{
    const struct bg_profile *texts = &inference->texts;
    const uint32_t values = BG_SEEN_NUMBER | BG_SEEN_DATE | BG_SEEN_NUMBER_AS_TEXT;
    struct bg_str first = { 0 };
    size_t count = 0;

    for (size_t i = 0; i < bg_profile_member_count(texts); i++) {
        uint32_t seen = bg_profile_member(texts, i)->seen;
        if ((seen & (BG_SEEN_TEXT | BG_SEEN_CODE)) == BG_SEEN_TEXT && (seen & values) != 0 &&
            count++ == 0) {
            first = bg_keyset_key(&texts->keys.exact, i);
        }
    }
    bg_load_plan_tell_of_columns(&inference->load->plan,
                                 "what looks like numbers or dates stays text", first, count);
}

static bool has_date_in_name(struct bg_str name)
{
    const struct bg_str word = bg_str_c("date");
    for (size_t i = 0; i + word.len <= name.len; i++) {
        bool starts_word = i == 0 || !bg_is_alpha(name.data[i - 1]) || name.data[i] == 'D';
        if (starts_word && bg_str_equal_fold(bg_str_of(name.data + i, word.len), word)) {
            return true;
        }
    }
    return false;
}

/* A spreadsheet saves a date whose format was lost as its number of days, such as 45322. */
static void tell_of_serial_dates(const struct inference *inference)
{
    const struct bg_profile *texts = &inference->texts;
    for (size_t i = 0; i < bg_profile_member_count(texts); i++) {
        const struct bg_profile *member = bg_profile_member(texts, i);
        struct bg_str name = bg_keyset_key(&texts->keys.exact, i);
        if ((member->seen & (BG_SEEN_FAMILIES | BG_SEEN_CODE)) == BG_SEEN_NUMBER &&
            member->by_point.whole_digits == SERIAL_DATE_DIGITS && has_date_in_name(name)) {
            bg_load_plan_tell(&inference->load->plan, "\"%.*s\" holds numbers, not dates",
                              BG_STR_ARG(name));
        }
    }
}

static bergy_status add_texts(struct inference *inference, const struct bg_type **known,
                              struct bg_arena *arena, bergy_error *err)
{
    const char *given = inference->load->shapes.crs;
    const struct bg_type *type = bg_profile_type(&inference->texts, arena);
    bergy_status rc;

    if (*known == NULL) {
        tell_of_text(inference);
        tell_of_serial_dates(inference);
    }
    BG_TRY(bg_allocated(type, err));
    BG_TRY(bg_shapes_set_crs(&type, given != NULL ? given : inference->crs.text, arena, err));
    inference->text_type = type;
    rc = *known != NULL ? bg_type_widen(*known, type, &inference->texts, arena, known, err)
                        : add_type(inference, type, err);
done:
    return rc;
}

/* Adds the columns that only folders have. An ambiguous date, such as 01-02-2024, stays text. */
static bergy_status add_folders(struct inference *inference, const struct bg_type **type,
                                struct bg_arena *arena, bergy_error *err)
{
    struct bg_profile *folders = &inference->folders;
    struct bg_spelling spelling = { inference->load->text.spelling.order, '.' };

    for (size_t i = 0; i < bg_profile_member_count(folders); i++) {
        uint32_t *seen = &bg_profile_member(folders, i)->seen;
        bool is_open = (*seen & BG_SEEN_DATE) != 0 && (*seen & BG_SEEN_AMBIGUOUS) != 0;
        *seen |= is_open && spelling.order == BG_ORDER_UNKNOWN ? BG_SEEN_CODE : 0;
    }
    bg_profile_settle(folders, spelling, (struct bg_mark_hints){ 0 });
    const struct bg_type *found = bg_profile_type(folders, arena);
    return found != NULL ? bg_type_widen(*type, found, folders, arena, type, err)
                         : bg_no_memory(err);
}

/* Text beside Parquet shows neither's types whole, so the table's are kept then. */
static bergy_status fit_to_merge(const struct inference *inference, const struct bg_type **type,
                                 struct bg_arena *arena, bergy_error *err)
{
    const bergy_files_read_options *given = inference->given;
    struct bg_input_seen findings = { inference->text_type, &inference->texts };

    if (inference->typed != NULL) {
        findings =
            (struct bg_input_seen){ inference->text_count == 0 ? inference->typed : NULL, NULL };
    }
    return given->merge != NULL || given->latest_by_count > 0
               ? bg_type_for_merge(type, findings, given, &inference->load->plan, arena, err)
               : BERGY_OK;
}

static bergy_status combine(struct inference *inference, const struct bg_type *known,
                            struct bg_arena *arena, const struct bg_type **out, bergy_error *err)
{
    const struct bg_choice *choice = inference->load->text.choice;
    bergy_status rc;

    BG_TRY(choice != NULL ? bg_choice_check(choice, err) : BERGY_OK);
    if (known != NULL && inference->typed != NULL) {
        BG_TRY(bg_type_widen(known, inference->typed, NULL, arena, &known, err));
    }
    BG_TRY(inference->text_count > 0 ? add_texts(inference, &known, arena, err) : BERGY_OK);
    *out = known != NULL ? known : inference->typed;
    if (*out != NULL && bg_profile_member_count(&inference->folders) > 0) {
        BG_TRY(add_folders(inference, out, arena, err));
    }
    BG_TRY(known != NULL ? fit_to_merge(inference, out, arena, err) : BERGY_OK);
    if (*out == NULL || (*out)->field_count == 0) {
        return bg_fail(err, BERGY_INVALID, "%s is empty: there are no columns to infer",
                       bg_load_file(inference->load, 0)->location);
    }
    if (known == NULL && choice != NULL) {
        *out = bg_choice_order(choice, *out, arena);
    }
    rc = bg_allocated(*out, err);
done:
    return rc;
}

bergy_status bg_load_infer(struct bg_load *load, const bergy_files_read_options *given,
                           const bergy_runtime *runtime, const struct bg_type **out,
                           uint64_t *total_rows, bergy_error *err)
{
    const struct bg_type *known = given->schema != NULL ? given->schema->type : NULL;
    struct inference inference = { load, given, runtime,
                                   .progress.total_bytes = load->list.total_bytes };
    struct bg_arena arena = { 0 };
    int32_t last_id = 0;
    bergy_status rc;

    load->text.defers_faults = known != NULL;
    for (size_t i = 0; i < bg_load_file_count(load); i++) {
        BG_TRY(infer_file(&inference, bg_load_file(load, i), err));
    }
    BG_TRY(combine(&inference, known, &arena, out, err));
    *total_rows = inference.text_count == 0 ? inference.typed_rows : 0;
    *out = bg_type_copy(*out, &last_id, &load->arena);
    rc = bg_allocated(*out, err);
done:
    bg_profile_dispose(&inference.texts);
    bg_profile_dispose(&inference.folders);
    bg_arena_dispose(&inference.arena);
    bg_arena_dispose(&arena);
    return rc;
}
