/* Telling a file's format from an option, its name or its first bytes. */
#include "load/kinds.h"

#include "base/hint.h"
#include "io/location.h"
#include "load/archive/zip.h"
#include "load/foreign.h"
#include "load/jsonl/features.h"
#include "load/text/inflate.h"
#include "os/text.h"

#define HEAD_BYTES 512
#define JSON_HEAD_BYTES (64 * BG_KIB)

static const struct {
    const char *name;
    enum bg_file_kind format;
} names[] = {
    { "parquet", BG_FILE_PARQUET },
    { "parq", BG_FILE_PARQUET },
    { "pq", BG_FILE_PARQUET },
    { "orc", BG_FILE_ORC },
    { "csv", BG_FILE_CSV },
    { "tsv", BG_FILE_TSV },
    { "tab", BG_FILE_TSV },
    { "jsonl", BG_FILE_JSONL },
    { "ndjson", BG_FILE_JSONL },
    { "json", BG_FILE_JSONL },
    { "geojson", BG_FILE_GEOJSON },
    { "geojsonl", BG_FILE_GEOJSONL },
    { "geojsons", BG_FILE_GEOJSONL },
    { "ndgeojson", BG_FILE_GEOJSONL },
    { "geoparquet", BG_FILE_PARQUET },
    { "xlsx", BG_FILE_WORKBOOK },
    { "xlsm", BG_FILE_WORKBOOK },
};

static enum bg_file_kind find(struct bg_str name)
{
    for (size_t i = 0; i < BG_COUNT(names); i++) {
        if (bg_str_is_fold(name, names[i].name)) {
            return names[i].format;
        }
    }
    return BG_FILE_UNKNOWN;
}

bergy_status bg_file_kind_parse(const char *name, const char *setting, enum bg_file_kind *out,
                                bergy_error *err)
{
    *out = name != NULL ? find(bg_str_c(name)) : BG_FILE_UNKNOWN;
    if (name != NULL && *out == BG_FILE_UNKNOWN) {
        return bg_fail(err, BERGY_INVALID, "%s is parquet, csv, tsv, jsonl, geojson%s, not \"%s\"",
                       bg_hint(setting).text,
                       strcmp(setting, BG_HINT_OUTPUT_FORMAT) == 0 ? " or geojsonl"
                                                                   : ", geojsonl, orc or xlsx",
                       name);
    }
    return BERGY_OK;
}

/* The suffix's length if the location ends in it, and else 0. */
static size_t suffix_len(const char *location, const char *suffix)
{
    size_t len = strlen(location);
    size_t wanted = strlen(suffix);
    return len > wanted && bg_str_is_fold(bg_str_c(location + len - wanted), suffix) ? wanted : 0;
}

static size_t zstd_suffix_len(const char *location)
{
    return suffix_len(location, ".zst") + suffix_len(location, ".zstd");
}

bool bg_file_is_named_gzip(const char *location)
{
    return suffix_len(location, ".gz") > 0;
}

bool bg_file_is_named_zip(const char *location)
{
    return bg_str_is_fold(bg_file_extension(location), "zip");
}

bergy_status bg_file_check_writable(const char *location, enum bg_file_kind format,
                                    bergy_error *err)
{
    if (format == BG_FILE_WORKBOOK) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "workbooks are read but not written: write CSV, which a spreadsheet opens");
    }
    if (format == BG_FILE_ORC) {
        return bg_fail(err, BERGY_UNSUPPORTED, "ORC is read but not written: write Parquet");
    }
    if (zstd_suffix_len(location) > 0) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "zstd is read but not written: end the name %s in .gz, or pipe the output "
                       "through zstd",
                       location);
    }
    return BERGY_OK;
}

struct bg_str bg_file_extension(const char *location)
{
    const char *name = bg_location_name(location);
    size_t len = strlen(name) - suffix_len(name, ".gz") - zstd_suffix_len(name);
    const char *dot = bg_os_memrchr(name, '.', len);
    return dot != NULL ? bg_str_of(dot + 1, len - (size_t)(dot + 1 - name)) : bg_str_c("");
}

enum bg_file_kind bg_file_kind_by_name(const char *location)
{
    return find(bg_file_extension(location));
}

/* Looks past byte-order marks, white space and the zeros of UTF-16 for `{"`, `{}`, `[{` or `[]`. */
static bool starts_like_json(struct bg_str head)
{
    uint8_t first[2] = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < head.len && count < sizeof first; i++) {
        if (head.data[i] > ' ' && head.data[i] < 0x80) {
            first[count++] = head.data[i];
        }
    }
    return (first[0] == '{' && (first[1] == '"' || first[1] == '}')) ||
           (first[0] == '[' && (first[1] == '{' || first[1] == ']'));
}

/* A CSV header may start with PAR1 too, but only in Parquet does a control byte follow. */
static bool starts_like_parquet(struct bg_str head)
{
    return (bg_str_starts_with(head, bg_str_c("PAR1")) ||
            bg_str_starts_with(head, bg_str_c("PARE"))) &&
           head.len > 4 && head.data[4] < ' ' && !bg_is_space(head.data[4]);
}

/* Likewise with ORC, as in the header ORCID. Its first stream has no fixed start. */
static bool starts_like_orc(struct bg_str head)
{
    bool is_binary = false;
    for (size_t i = 0; i < BG_MIN(head.len, HEAD_BYTES); i++) {
        is_binary |= head.data[i] == 0;
    }
    return is_binary && bg_str_starts_with(head, bg_str_c("ORC"));
}

bergy_status bg_input_is_zip(struct bg_input *input, bool *out, bergy_error *err)
{
    struct bg_inflater inflater = { .input = input };
    struct bg_buf head = { 0 };
    bergy_status rc = bg_inflater_read(&inflater, 4, &head, err);

    *out = bg_is_zip(bg_buf_view(&head));
    bg_inflater_dispose(&inflater);
    bg_buf_dispose(&head);
    return rc;
}

static bergy_status detect(struct bg_input *input, size_t archive_len, enum bg_file_kind *out,
                           bergy_error *err)
{
    struct bg_inflater inflater = { .input = input };
    struct bg_buf bytes = { 0 };
    bergy_status rc;

    BG_TRY(bg_inflater_read(&inflater, HEAD_BYTES, &bytes, err));
    struct bg_str head = bg_buf_view(&bytes);
    BG_TRY(bg_refuse_foreign_content(input, head, archive_len, err));
    *out = bg_is_zip(head) ? BG_FILE_WORKBOOK : bg_file_kind_by_name(bg_input_location(input));
    *out = starts_like_parquet(head) ? BG_FILE_PARQUET : *out;
    *out = starts_like_orc(head) ? BG_FILE_ORC : *out;
    if (*out == BG_FILE_UNKNOWN) {
        *out = starts_like_json(head) ? BG_FILE_JSONL : BG_FILE_CSV;
    }
    if (*out == BG_FILE_JSONL) {
        BG_TRY(bg_inflater_read(&inflater, JSON_HEAD_BYTES, &bytes, err));
        *out = bg_features_detect(bg_buf_view(&bytes)) ? BG_FILE_GEOJSON : BG_FILE_JSONL;
    }
done:
    bg_inflater_dispose(&inflater);
    bg_buf_dispose(&bytes);
    return rc;
}

bergy_status bg_file_kind_settle(struct bg_input *input, size_t archive_len,
                                 enum bg_file_kind *format, bergy_error *err)
{
    const char *location = bg_input_location(input);
    enum bg_file_kind detected;
    bool is_zip;
    bergy_status rc;

    if (*format == BG_FILE_UNKNOWN || *format == BG_FILE_WORKBOOK || bg_file_is_typed(*format)) {
        BG_TRY(detect(input, archive_len, &detected, err));
        bool is_open =
            *format == BG_FILE_UNKNOWN || (bg_file_is_typed(*format) && bg_file_is_typed(detected));
        *format = is_open ? detected : *format;
    }
    BG_TRY(bg_input_is_zip(input, &is_zip, err));
    if (is_zip && *format != BG_FILE_WORKBOOK) {
        rc = bg_fail(err, BERGY_INVALID, "%s is a workbook or a zip archive, and not what %s says",
                     location, bg_hint(BG_HINT_INPUT_FORMAT).text);
    } else if (!is_zip && *format == BG_FILE_WORKBOOK) {
        rc = bg_fail(
            err, BERGY_INVALID,
            "%s is no workbook, as it does not start like one: name its true format with %s",
            location, bg_hint(BG_HINT_INPUT_FORMAT).text);
    }
done:
    return rc;
}

bergy_status bg_delimiter_parse(const char *text, uint8_t *out, bergy_error *err)
{
    *out = 0;
    if (text == NULL) {
        return BERGY_OK;
    }
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0) {
        text = "\t";
    }
    *out = (uint8_t)text[0];
    if (strlen(text) != 1 || *out >= 0x80 || strchr("\"\r\n", *out) != NULL) {
        return bg_fail(
            err, BERGY_INVALID,
            "%s is \"tab\" or one ASCII character other than a quote or a line end, not \"%s\"",
            bg_hint(BG_HINT_DELIMITER).text, text);
    }
    return BERGY_OK;
}
