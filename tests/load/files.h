/* Files made from text, and what bergy_files_read makes of them. */
#ifndef TEST_FILES_H
#define TEST_FILES_H

#include <stdio.h>

#include "bergy/files.h"
#include "column/arrow.h"
#include "schema/type_text.h"
#include "support/rows.h"

static inline const char *path_of(const char *name)
{
    return bg_arena_printf(test_arena(), "%s/%s", test_folder(), name);
}

static inline const char *save_as(const char *path, struct bg_str bytes)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes.data, 1, bytes.len, file), bytes.len);
    assert_int_equal(fclose(file), 0);
    return path;
}

static inline const char *save(const char *name, const char *text)
{
    return save_as(path_of(name), bg_str_c(text));
}

static inline bergy_files_read_options typed(const char *columns)
{
    bergy_files_read_options options = BERGY_INIT(bergy_files_read_options);
    options.schema = columns != NULL ? test_schema(columns) : NULL;
    return options;
}

/* The rows, after "name type, …: " if the schema was inferred. */
static inline const char *read_files(const char *const *paths, size_t count,
                                     bergy_files_read_options options)
{
    struct ArrowArrayStream stream;
    struct bg_source *source = NULL;
    struct bg_buf text = { 0 };
    assert_ok(bergy_files_read(paths, count, &options, &stream, &test_error));
    assert_ok(bg_source_from_arrow(&stream, 1, &source, &test_error));
    for (size_t i = 0; options.schema == NULL && i < source->type->field_count; i++) {
        bg_buf_printf(&text, "%s ", source->type->fields[i].name);
        bg_type_format(&text, source->type->fields[i].type);
        bg_buf_append_text(&text, i + 1 < source->type->field_count ? ", " : ": ");
    }
    bg_buf_append_text(&text, test_drain(source));
    return test_text(&text);
}

static inline const char *read_file(const char *path, bergy_files_read_options options)
{
    return read_files(&path, 1, options);
}

static inline bergy_status try_file(const char *path, bergy_files_read_options options)
{
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    bergy_status rc = bergy_files_read(&path, 1, &options, &stream, &test_error);
    if (rc != BERGY_OK) {
        return rc;
    }
    while ((rc = bergy_stream_next(&stream, &batch, &test_error)) == BERGY_OK &&
           batch.release != NULL) {
        batch.release(&batch);
    }
    stream.release(&stream);
    return rc;
}

#endif
