/* Turning the values of `key=value` folders into columns of a load. */
#include "load/folders.h"

#include "base/hint.h"
#include "load/partitions.h"
#include "schema/value.h"

/* Leaves out the folders that the caller has not chosen, and gives the others their new names. */
static bergy_status list_columns(const struct bg_load *load, const struct bg_listed_file *file,
                                 struct bg_arena *arena, struct bg_buf *out, bergy_error *err)
{
    const struct bg_choice *choice = load->text.choice;
    const struct bg_header_names *table = load->text.table_columns;
    bergy_status rc = load->has_folder_columns
                          ? bg_folder_columns(file->location, file->given, arena, out, err)
                          : BERGY_OK;
    struct bg_folder_column *columns = BG_BUF_ITEMS(out, struct bg_folder_column);
    size_t kept = 0;

    for (size_t i = 0; rc == BERGY_OK && i < BG_BUF_COUNT(out, struct bg_folder_column); i++) {
        struct bg_folder_column column = columns[i];
        if (choice != NULL) {
            column.name = bg_choice_take(choice, bg_str_c(column.name));
        } else if (column.was_typed && table != NULL &&
                   bg_names_find(table, bg_str_c(column.name)) == BG_KEY_ABSENT) {
            column.name = NULL;
        }
        columns[kept] = column;
        kept += column.name != NULL;
    }
    out->len = kept * sizeof *columns;
    return rc;
}

/* Programs name these folders, so their decimal mark is a point, whatever the files use. */
static struct bg_text_options folder_options(const struct bg_load *load)
{
    struct bg_text_options options = load->text;
    options.spelling.mark = '.';
    return options;
}

/* `v=1.1` and `v=1.10` are two partitions, which a number would make one. */
static bool must_stay_text(const struct bg_profile *profile, const char *value)
{
    const char *digits = value + (value[0] == '-');
    bool is_plain =
        digits[strspn(digits, "0123456789")] == '\0' || bg_is_null_word(bg_str_c(value));
    return (profile->seen & BG_SEEN_TOTAL) != 0 ||
           ((profile->seen & BG_SEEN_NUMBER) != 0 && !is_plain);
}

bergy_status bg_folders_survey(const struct bg_load *load, const struct bg_listed_file *file,
                               struct bg_profile *profile, bergy_error *err)
{
    const struct bg_text_options options = folder_options(load);
    struct bg_arena arena = { 0 };
    struct bg_buf columns = { 0 };
    struct bg_buf scratch = { 0 };
    bergy_status rc;

    BG_TRY(list_columns(load, file, &arena, &columns, err));
    for (size_t i = 0; i < BG_BUF_COUNT(&columns, struct bg_folder_column); i++) {
        struct bg_folder_column column = BG_BUF_ITEMS(&columns, struct bg_folder_column)[i];
        struct bg_profile *member = NULL;
        BG_TRY(bg_profile_add_member(profile, bg_str_c(column.name), &member, err));
        if (column.value != NULL) {
            bg_profile_add_cell(member, bg_str_c(column.value), &options, &scratch);
            member->seen |= must_stay_text(member, column.value) ? BG_SEEN_CODE : 0;
        }
    }
    rc = bg_buf_status(&scratch, err);
done:
    bg_arena_dispose(&arena);
    bg_buf_dispose(&columns);
    bg_buf_dispose(&scratch);
    return rc;
}

static bergy_status read_value(const struct bg_load *load, const char *text, bergy_field *field,
                               struct bg_arena *arena, bergy_error *err)
{
    const struct bg_text_options options = folder_options(load);
    const struct bg_binding root = { .field = field };
    const struct bg_binding binding = { field, &root, .spelling = options.spelling };
    struct bg_converter converter = { .options = &options, .is_surveyed = true };
    struct bg_value value = BG_NULL_VALUE;
    struct bg_buf json = { 0 };
    bergy_status rc;

    field->write_default = NULL;
    BG_TRY(bg_buf_resize(&converter.notes, 1, err));
    converter.notes.data[0] = 0;
    if (text == NULL) {
        BG_TRY(bg_convert_check_null(&binding, err));
    } else if (!bg_type_is_primitive(field->type)) {
        BG_TRY(bg_convert_refuse(&binding, bg_str_c(text), err));
    } else {
        BG_TRY(bg_convert_text(&converter, &binding, bg_str_c(text), &value, err));
    }
    if (!value.is_null) {
        bg_value_to_json(&json, NULL, field->type, &value);
        BG_TRY(bg_buf_status(&json, err));
        rc = bg_json_parse(bg_buf_view(&json), arena, &field->write_default, err);
    }
done:
    bg_converter_dispose(&converter);
    bg_buf_dispose(&json);
    return rc;
}

static bergy_status fill_column(struct bg_load *load, struct bg_folder_column column,
                                const struct bg_header_names *known, bergy_field *fields,
                                struct bg_keyset *names, struct bg_arena *arena, bergy_error *err)
{
    size_t index = bg_names_find(known, bg_str_c(column.name));
    if (index == BG_KEY_ABSENT) {
        return bg_fail(
            err, BERGY_INVALID,
            "the table has no column \"%s\"; add it (%s), or pass over folders' names with %s",
            column.name, bg_hint(BG_HINT_UPDATE_SCHEMA).text,
            bg_hint(BG_HINT_NO_FOLDER_COLUMNS).text);
    }
    bg_load_plan_tell(&load->plan, "\"%.80s\" comes from the folders' names", fields[index].name);
    bergy_status rc = bg_keyset_add(names, bg_str_c(fields[index].name), NULL, err);
    return rc == BERGY_OK ? read_value(load, column.value, &fields[index], arena, err) : rc;
}

bergy_status bg_folders_fill(struct bg_load *load, const struct bg_listed_file *file,
                             const struct bg_type *own, const struct bg_type **type,
                             struct bg_keyset *names, struct bg_arena *arena, bergy_error *err)
{
    size_t count = (*type)->field_count;
    struct bg_header_names known = { 0 };
    struct bg_buf columns = { 0 };
    bergy_status rc;

    BG_TRY(list_columns(load, file, arena, &columns, err));
    if (columns.len == 0) {
        goto done;
    }
    bergy_field *fields = bg_arena_copy(arena, (*type)->fields, count * sizeof *fields);
    BG_TRY(bg_allocated(fields, err));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bg_names_add(&known, bg_str_c(fields[i].name), NULL, err));
    }
    for (size_t i = 0; i < BG_BUF_COUNT(&columns, struct bg_folder_column); i++) {
        struct bg_folder_column column = BG_BUF_ITEMS(&columns, struct bg_folder_column)[i];
        bool is_own =
            own != NULL && bg_type_child_by_name(own, bg_str_c(column.name), true) != NULL;
        rc = is_own ? BERGY_OK : fill_column(load, column, &known, fields, names, arena, err);
        if (rc != BERGY_OK) {
            bg_error_prefix(err, "the folder of %s", file->location);
            goto done;
        }
    }
    *type = bg_type_nested(arena, BERGY_KIND_STRUCT, fields, count);
    rc = bg_allocated(*type, err);
done:
    bg_names_dispose(&known);
    bg_buf_dispose(&columns);
    return rc;
}
