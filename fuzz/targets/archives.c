/* What lies between a name and its rows: patterns, zstd, zip archives and workbooks. */
#include <fnmatch.h>

#include "encoding/compress.h"
#include "fuzz.h"
#include "io/glob.h"
#include "load/workbook/workbook.h"
#include "support/books.h"
#include "text.h"

#define DETECTED 8 /* The choice of fuzz_read_text that names no format. */

/* Takes what comes before the next NUL. */
static struct bg_str take_field(struct bg_str *input)
{
    const uint8_t *end = input->len > 0 ? memchr(input->data, 0, input->len) : NULL;
    struct bg_str field =
        bg_str_of(input->data, end != NULL ? (size_t)(end - input->data) : input->len);
    *input = bg_str_from(*input, field.len + (end != NULL));
    return field;
}

void fuzz_archive(struct bg_str input)
{
    fuzz_read_text(input, "csv", "xlsx");
}

void fuzz_archive_seeds(fuzz_sink sink)
{
    struct bg_str rows = bg_str_c("i,s\n1,a\n2,b\n");
    struct bg_buf packed[4] = { 0 };
    struct bg_codecs codecs = { 0 };

    assert_ok(bg_compress(&codecs, BG_CODEC_ZSTD, 1, rows, &packed[0], &test_error));
    assert_ok(bg_compress(&codecs, BG_CODEC_ZSTD, 1, rows, &packed[0], &test_error));
    test_book(
        (struct bg_str[TEST_PARTS]){
            [TEST_SHEET] =
                bg_str_c("<w><sheetData><row><c t='str'><v>i</v></c></row></sheetData></w>") },
        &packed[1]);
    struct test_member members[] = { { "k=1/a.csv", rows },
                                     { "./k=2\\b.csv.zst", bg_buf_view(&packed[0]) },
                                     { "k=3/", bg_str_c("") },
                                     { "__MACOSX/._a", rows },
                                     { "a'.shp", rows } };
    test_zip(members, BG_COUNT(members) - 1, &packed[2]);
    test_zip(members, BG_COUNT(members), &packed[3]);
    for (size_t i = 0; i < BG_COUNT(packed); i++) {
        fuzz_emit(sink, DETECTED, bg_buf_view(&packed[i]));
    }
    for (size_t i = 0; i < BG_COUNT(packed); i++) {
        bg_buf_dispose(&packed[i]);
    }
    bg_codecs_dispose(&codecs);
}

static bool convert(struct bg_input *input, struct bg_workbook_options options, struct bg_buf *out)
{
    struct bg_arena arena = { 0 };
    struct bg_sheet_text text;
    bergy_error err = { 0 };
    bool is_read = fuzz_ok(bg_workbook_read(input, &options, &arena, &text, &err), &err);

    if (is_read) {
        assert_ok(bg_input_read_into(text.input, 0, bg_input_size(text.input), out, &test_error));
        bg_buf_append(out, &text.width, sizeof text.width);
    }
    bg_input_close(text.input);
    bg_arena_dispose(&arena);
    return is_read;
}

/* The input is the parts, so that no CRC is in the way. Small pieces must give what one gives. */
void fuzz_workbook(struct bg_str input)
{
    size_t piece_bytes = 32 + fuzz_choose(&input, 256);
    struct bg_str parts[TEST_PARTS] = { 0 };
    struct bg_buf book = { 0 };
    struct bg_buf whole = { 0 };
    struct bg_buf cut = { 0 };

    for (size_t i = 0; i < TEST_PARTS && input.len > 0; i++) {
        parts[i] = take_field(&input);
    }
    test_book(parts, &book);
    struct bg_input *file = fuzz_open(bg_buf_view(&book));
    fuzz_require(convert(file, (struct bg_workbook_options){ .threads = 1 }, &whole) ==
                 convert(file, (struct bg_workbook_options){ NULL, 2, piece_bytes, 32 }, &cut));
    fuzz_require(whole.data == NULL || cut.data == NULL ||
                 bg_str_equal(bg_buf_view(&whole), bg_buf_view(&cut)));
    bg_input_close(file);
    bg_buf_dispose(&book);
    bg_buf_dispose(&whole);
    bg_buf_dispose(&cut);
}

void fuzz_workbook_seeds(fuzz_sink sink)
{
    const char *const parts[TEST_PARTS] = {
        "<?xml version='1.0' encoding='UTF-8'?><w><sheetData>"
        "<row r='1'><c r='A1' t='s'><v>0</v></c><c t='s'><v>1</v></c></row><row r='2'/><!-- <row> "
        "-->"
        "<row r='4'><c s='1'><v>45322.5</v></c><c s='2'><v>501</v></c><c "
        "s='3'><v>-1.5</v></c></row>"
        "<row><c r='C5' t='b'><v>1</v></c><c "
        "t='e'><f>1/0</f><v>#N/A</v></c><c><v>1.5E+20</v></c></row>"
        "<row r='6'><c t='d'><v>2024-01-31T12:00:00.5Z</v></c><c t='d'><v>PT1H2M3S</v></c></row>"
        "<row r='7'><c t='inlineStr'><is><t><![CDATA[<row ]]></t></is></c></row></sheetData>"
        "<autoFilter/><mergeCells><mergeCell ref='A1:A2'/><mergeCell ref='C5:C9'/>"
        "<mergeCell ref='B1:B7'/><mergeCell ref='D1:E2'/></mergeCells><hyperlinks/></w>",
        "<sst><si><t>a\"_x000D_</t></si><si><r><t>_xD83D__xDE00_</t></r><rPh><t>b</t></rPh></si></"
        "sst>",
        "<s><numFmts><numFmt numFmtId='164' formatCode='000\\-00'/>"
        "<numFmt numFmtId='165' formatCode='[$-409][h]:mm:ss.0\"x\"_);General'/></numFmts>"
        "<cellXfs><xf/><xf numFmtId='14'/><xf numFmtId='164'/><xf numFmtId='165'/></cellXfs></s>",
        "<workbook><workbookPr date1904='0' dateCompatibility='1'/><sheets><sheet name='S' "
        "r:id='a'/>"
        "<sheet name='T' state='hidden' r:id='a'/></sheets><calcPr fullCalcOnLoad='1'/></workbook>",
        test_default_parts[TEST_RELATIONSHIPS],
    };
    struct bg_buf seed = { 0 };

    for (size_t i = 0; i < TEST_PARTS; i++) {
        bg_buf_append(&seed, parts[i], strlen(parts[i]) + 1);
        fuzz_emit(sink, 40 * i, bg_buf_view(&seed));
    }
    bg_buf_dispose(&seed);
}

/* The input is a pattern and a path. Where the C library has the same rules, it must agree. */
void fuzz_glob(struct bg_str input)
{
    struct bg_arena arena = { 0 };
    struct bg_str first = take_field(&input);
    struct bg_str second = take_field(&input);
    const char *pattern = bg_arena_copy(&arena, first.data, first.len);
    const char *path = bg_arena_copy(&arena, second.data, second.len);
    struct bg_glob glob;
    bergy_error err = { 0 };

    if (fuzz_ok(bg_glob_parse(pattern, &glob, &err), &err)) {
        bool matches = bg_glob_matches(&glob, path);
        if (first.len > 0 && strspn(pattern, "abc*?[]!") == first.len && second.len > 0 &&
            strspn(path, "abc[]!") == second.len && strcmp(pattern, path) != 0) {
            fuzz_require(matches == (fnmatch(pattern, path, 0) == 0));
        }
    }
    bg_arena_dispose(&arena);
}

void fuzz_glob_seeds(fuzz_sink sink)
{
    static const char nested[] = "a/**/_k=[0-9]/*.c?v\0a/b/_k=1/\xC3\xA9.csv";
    static const char plain[] = "*[!a]?b*\0abcbb";
    sink(bg_str_of(nested, sizeof nested - 1));
    sink(bg_str_of(plain, sizeof plain - 1));
}
