#include "text.h"

#include "io/io.h"
#include "sample.h"

enum choice {
    OTHER_FORMAT = 1,
    WITH_SCHEMA = 2,
    WIDENED = 4,
    DETECTED = 8,
    NO_HEADER = 16,
    ESCAPED = 32, /* Or, in JSON, within a document. */
    REJECTS = 64,
    CHOSEN = 128,
    CHOICES = 256
};

void fuzz_read_text(struct bg_str input, const char *format, const char *other_format)
{
    static const bergy_property columns[] = { { "day", "d" }, { "s", NULL } };
    size_t choice = fuzz_choose(&input, CHOICES);
    const char *location = choice & WIDENED ? "memory:/small=1/input" : "memory:/input";
    bergy_files_read_options options = BERGY_INIT(bergy_files_read_options);
    struct ArrowArrayStream rows;
    bergy_error err = { 0 };

    format = choice & OTHER_FORMAT ? other_format : format;
    options.format = choice & DETECTED ? NULL : format;
    options.schema = choice & WITH_SCHEMA ? fuzz_schema() : NULL;
    options.widen_schema = (choice & WIDENED) != 0;
    options.no_header = (choice & NO_HEADER) != 0;
    if ((choice & ESCAPED) != 0) {
        options.escape = "\\";
        options.records = strstr(format, "json") != NULL ? "data.rows" : NULL;
    }
    options.rejects = choice & REJECTS ? "memory:/rejects.csv" : NULL;
    options.columns = (bergy_properties){ columns, choice & CHOSEN ? BG_COUNT(columns) : 0 };
    options.runtime = &fuzz_runtime;
    options.io = fuzz_io();
    assert_ok(bg_io_write_all(options.io, location, input, &test_error));
    if (fuzz_ok(bergy_files_read(&location, 1, &options, &rows, &err), &err)) {
        fuzz_drain_stream(&rows);
    }
    bergy_io_release(options.io);
}

void fuzz_text_seeds(fuzz_sink sink, const char *format, const char *other_format)
{
    fuzz_emit(sink, ESCAPED | REJECTS,
              bg_str_c("{\"data\":{\"rows\":[{\"s\":1},{\"day\":]}]},\"n\":2}"));
    for (size_t choice = 0; choice < DETECTED; choice++) {
        fuzz_emit(sink, choice,
                  fuzz_written(test_stream_of(fuzz_rows(2, choice + 2)),
                               choice & OTHER_FORMAT ? other_format : format));
    }
}

void fuzz_csv(struct bg_str input)
{
    fuzz_read_text(input, "csv", "tsv");
}

void fuzz_csv_seeds(fuzz_sink sink)
{
    static const char *const typed[] = {
        "\xEF\xBB\xBFsep=;\r\nday;small;s\r\n31.01.2024;1.234,50;\"a\"\"\r\nb\"\r\n",
        "A report\n\nday,d,b\n1/13/2024 3:04 PM,\"$1,200.50\",yes\n2 Jan 2024,(5%),N/A\n",
        "lon|lat|g\n1.5|2|POINT (1 2)\nZürich|€|\n",
        "day\ts\n1\t\"a\\\"\"\n\\N\tb\\t\\\nc\n3\n",
        "Title,\nday,s\n-,kg\n1,\"x,\\\\\"\nNA,007\n",
    };

    fuzz_text_seeds(sink, "csv", "tsv");
    for (size_t i = 0; i < BG_COUNT(typed); i++) {
        fuzz_emit(sink, 0, bg_str_c(typed[i]));
        fuzz_emit(sink, WITH_SCHEMA, bg_str_c(typed[i]));
        fuzz_emit(sink, ESCAPED | REJECTS | CHOSEN, bg_str_c(typed[i]));
    }
    fuzz_emit(sink, 0, bg_str_of("\xFF\xFEi\0,\0s\0\n\0\x31\0,\0\x3D\xD8\0\xDE", 18));
}
