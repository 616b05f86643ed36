/* The text that a sheet becomes. Workbooks of real writers are in test_command_workbooks.py. */
#include "files.h"
#include "load/workbook/workbook.h"
#include "support/books.h"

#define TEXT(...) bg_arena_printf(test_arena(), __VA_ARGS__)

struct book {
    const char *parts[TEST_PARTS];
    struct bg_sheet_text sheet;
    const char *text;
};

static const char *sheet_of(const char *rows)
{
    return TEXT("<worksheet><dimension ref='A1'/><sheetData>%s</sheetData></worksheet>", rows);
}

static struct bg_input *open_book(const struct book *book)
{
    struct bg_str parts[TEST_PARTS] = { 0 };
    struct bg_buf bytes = { 0 };
    struct bg_spill spill = { 0 };
    struct bg_input *input = NULL;

    for (size_t i = 0; i < TEST_PARTS; i++) {
        parts[i] = book->parts[i] != NULL ? bg_str_c(book->parts[i]) : parts[i];
    }
    test_book(parts, &bytes);
    assert_ok(bg_spill_append(&spill, bg_buf_view(&bytes), &test_error));
    assert_ok(bg_input_from_spill("book.xlsx", &spill, &input, &test_error));
    bg_buf_dispose(&bytes);
    return input;
}

static bergy_status convert_with(struct book *book, struct bg_workbook_options options)
{
    struct bg_input *input = open_book(book);
    struct bg_buf text = { 0 };
    bergy_status rc = bg_workbook_read(input, &options, test_arena(), &book->sheet, &test_error);

    if (rc == BERGY_OK) {
        assert_ok(bg_input_read_into(book->sheet.input, 0, bg_input_size(book->sheet.input), &text,
                                     &test_error));
    }
    book->text = test_text(&text);
    bg_input_close(book->sheet.input);
    bg_input_close(input);
    return rc;
}

/* However it is cut, and wherever its strings are kept, a workbook must give the same. */
static bergy_status convert(struct book *book)
{
    bergy_status rc = convert_with(book, (struct bg_workbook_options){ .threads = 1 });
    const char *expected = rc == BERGY_OK ? book->text : TEXT("%s", test_error.message);

    for (size_t bytes = 7; bytes < 200; bytes = bytes * 3 / 2) {
        struct bg_workbook_options small = { NULL, 1 + bytes % 3, bytes, bytes };
        assert_int_equal(convert_with(book, small), rc);
        assert_string_equal(rc == BERGY_OK ? book->text : test_error.message, expected);
    }
    return rc;
}

static const char *text_of(struct book book)
{
    assert_ok(convert(&book));
    return book.text;
}

static bergy_status try_rows(const char *rows)
{
    return convert(&(struct book){ .parts[TEST_SHEET] = sheet_of(rows) });
}

static void lines_are_rows(void **state)
{
    struct book book = {
        .parts[TEST_SHEET] =
            sheet_of("<row r='2'><c r='B2'><v>1</v></c><c><v>2</v></c><c r='Z2' s='0'/></row>"
                     "<row/><row><c><v>3</v></c></row><row r='6'/>\n "
                     "<row><c r='E8'><v>4</v></c></row><row r='9'><c><v>5</v></c></row>"
                     "<row r='99'><c r='A99'><v/></c></row>")
    };
    (void)state;
    assert_ok(convert(&book));
    assert_string_equal(book.text, "\n,1,2\n\n3\n\n\n\n,,,,4\n5\n");
    assert_int_equal(book.sheet.width, 5);
    assert_string_equal(book.sheet.name, "S");
    assert_string_equal(text_of((struct book){ .parts[TEST_SHEET] = sheet_of("") }), "");
}

static void text_is_quoted(void **state)
{
    struct book book = {
        .parts[TEST_STRINGS] =
            "<sst><si><t>a&quot;b\\c&#10;_x000D_</t></si><si/>"
            "<si><r><rPr><b/></rPr><t xml:space='preserve'>x </t></r>\n<r><t>y</t></r>"
            "<rPh><t>sound</t></rPh></si>"
            "<si><t>_x005F_x000D_ _xD83D__xDE00_ _xD83D_ _x00e9_ _x12</t></si></sst>",
        .parts[TEST_SHEET] =
            sheet_of("<row><c t='s'><v>0</v></c><c t='s'><v>1</v></c><c t='s'><v>2</v></c></row>"
                     "<row><c t='s'><v>3</v></c></row>"
                     "<row><c t='inlineStr'><is><r><t>1</t></r><r><t>2</t></r></is></c>"
                     "<c t='inlineStr'/><c t='str'><f>A1</f><v> b</v></c><c t='str'><f/><v/></c>"
                     "<c t='e'><f>1/0</f><v>#DIV/0!</v></c><c t='b'><v>1</v></c></row>")
    };
    (void)state;
    assert_string_equal(text_of(book), "\"a\\\"b\\\\c\\n\\r\",\"\",\"x y\"\n"
                                       "\"_x000D_ \xF0\x9F\x98\x80 _xD83D_ \xC3\xA9 _x12\"\n"
                                       "\"12\",,\" b\",\"\",\"#DIV/0!\",true\n");
}

/* `format` is a code, or the id of a built-in one after `=`. */
static void check_cell(const char *properties, const char *format, const char *value,
                       const char *expected)
{
    bool is_iso = strchr(value, ':') != NULL || value[0] == 'P';
    struct book book = {
        .parts[TEST_WORKBOOK] = TEXT("<workbook><workbookPr %s/><sheets><sheet name='S' r:id='a'/>"
                                     "</sheets></workbook>",
                                     properties),
        .parts[TEST_STYLES] =
            TEXT("<styleSheet><numFmts><numFmt numFmtId='164' formatCode='%s'/></numFmts>"
                 "<cellStyleXfs><xf numFmtId='14'/></cellStyleXfs>"
                 "<cellXfs><xf/><xf numFmtId='%s'/></cellXfs></styleSheet>",
                 format, format[0] == '=' ? format + 1 : "164"),
        .parts[TEST_SHEET] =
            sheet_of(TEXT("<row><c s='1' t='%s'><v>%s</v></c></row>", is_iso ? "d" : "n", value)),
    };
    assert_ok(convert_with(&book, (struct bg_workbook_options){ 0 }));
    assert_string_equal(book.text, TEXT("%s\n", expected));
}

static void formats_give_types(void **state)
{
    static const char *const cases[][3] = {
        { "=0", "0.10000000000000001", "0.1" },
        { "=0", "0.30000000000000004", "0.30000000000000004" },
        { "=0", "1.0", "1" },
        { "=0", "-0", "0" },
        { "=0", "-1.25E+20", "-125000000000000000000" },
        { "=0", "1E+16", "10000000000000000" },
        { "=0", "9007199254740993", "9007199254740993" },
        { "=0", "9.9999999999999995E-8", "1e-07" },
        { "General", "45322", "45322" },
        { "0.00E+00", "45322", "45322" },
        { "[Red]#,##0 \"days\";d", "45322", "45322" },
        { "General\\ \\m", "2", "2" },
        { "@", "2", "2" },
        { "00000", "501", "\"00501\"" },
        { "00000", "123456", "\"123456\"" },
        { "00000\\-0000", "12345678", "\"01234-5678\"" },
        { "00000", "1.5", "1.5" },
        { "00.0", "1", "1" },
        { "=14", "45322", "2024-01-31" },
        { "=14", "45322.5", "2024-01-31T12:00:00" },
        { "=22", "45322.99999999999", "2024-02-01" },
        { "=31", "45322", "2024-01-31" },
        { "[$-409]mmmm", "45322", "2024-01-31" },
        { "YYYY\\-MM\\-DD HH:MM:SS.000", "45322.000002893518", "2024-01-31T00:00:00.250" },
        { "=14", "1", "1900-01-01" },
        { "=14", "59", "1900-02-28" },
        { "=14", "60", "\"1900-02-29\"" },
        { "=14", "61", "1900-03-01" },
        { "=14", "-1", "1899-12-29" },
        { "=14", "2958465", "9999-12-31" },
        { "=14", "2958466", "2958466" },
        { "=14", "1e300", "1e+300" },
        { "h:mm AM/PM", "0.75", "18:00:00" },
        { "=47", "0", "00:00:00" },
        { "=21", "45322", "2024-01-31T00:00:00" },
        { "=46", "1.52083333333333", "\"36:30:00\"" },
        { "[mm]:ss.0", "-0.5", "\"-12:00:00\"" },
        { "=14", "2024-01-31T00:00:00", "2024-01-31" },
        { "=22", "2024-01-31T12:29:59.99999999999681", "2024-01-31T12:30:00" },
        { "=21", "1899-12-30T12:30:00Z", "12:30:00" },
        { "=0", "12:30:00", "12:30:00" },
        { "=46", "PT36H30M0.5S", "\"36:30:00.500\"" },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        check_cell("", cases[i][0], cases[i][1], cases[i][2]);
    }
    check_cell("date1904='1'", "=14", "0", "1904-01-01");
    check_cell("date1904='true'", "=14", "43860", "2024-01-31");
    check_cell("date1904='1'", "=20", "0.5", "12:00:00");
    check_cell("dateCompatibility='0'", "=14", "60", "1900-02-28");
}

static void any_spelling_of_the_xml_will_do(void **state)
{
    const char *row = "<x:row><x:c t='str'><x:v>\xE9<![CDATA[ <x:row r='1'>]]></x:v></x:c></x:row>"
                      "<!-- <x:row r='7'><x:c><x:v>1</x:v></x:c></x:row> <x:row> -->";
    struct book book = {
        .parts[TEST_SHEET] =
            TEXT("<?xml version='1.0' encoding='ISO-8859-1'?><x:worksheet xmlns:x='http://purl."
                 "oclc.org/ooxml/spreadsheetml/main'><x:a><x:row/><x:row/></x:a><x:sheetData>"
                 "<x:row r='1'/><x:row r='2'/>%s<x:row r='4'/>%s</x:sheetData></x:worksheet>",
                 row, row)
    };
    (void)state;
    assert_string_equal(text_of(book),
                        "\n\n\"\xC3\xA9 <x:row r='1'>\"\n\n\"\xC3\xA9 <x:row r='1'>\"\n");
}

static void faults_name_their_place(void **state)
{
    (void)state;
    assert_fails(try_rows("<row r='1'/><row r='2'/><row r='7'><c r='AB7'><f>1</f></c></row>"),
                 BERGY_INVALID, "book.xlsx: sheet \"S\": cell AB7 has a formula that was never");
    assert_fails(try_rows("<row><c><f>1</f><v/></c></row>"), BERGY_INVALID,
                 "cell A1 has a formula");
    assert_fails(try_rows("<row><c t='s'><v>0</v></c></row>"), BERGY_CORRUPT, "a string that");
    assert_fails(try_rows("<row><c s='1'><v>0</v></c></row>"), BERGY_CORRUPT, "a style that");
    assert_fails(try_rows("<row><c><v>1,5</v></c></row>"), BERGY_CORRUPT, "no value of its type");
    assert_fails(try_rows("<row><c t='x'/></row>"), BERGY_CORRUPT, "unknown type");
    assert_fails(try_rows("<row r='1'/><row r='3'/><row r='5'/><row r='4'/>"), BERGY_CORRUPT,
                 "row 4 or a cell of it is out of order");
    assert_fails(try_rows("<row><c r='B1'/><c r='B1'/></row>"), BERGY_CORRUPT, "out of order");
    assert_fails(try_rows("<row r='1048577'/>"), BERGY_LIMIT, "1048576 rows");
    assert_fails(try_rows("<row><c r='XFE1'/></row>"), BERGY_LIMIT, "16384 columns");
    assert_fails(
        convert(&(struct book){ .parts[TEST_SHEET] = "<worksheet><sheetData><row/><row/>" }),
        BERGY_CORRUPT, "its XML is damaged");
    assert_fails(convert(&(struct book){ .parts[TEST_STRINGS] =
                                             "<!DOCTYPE sst [<!ENTITY a 'b'>]><sst>&a;</sst>" }),
                 BERGY_CORRUPT, "document type");
}

/* The rows are 1,"a,\"",2 and ,,3 and an empty one and ,"",4 and 5. */
static const char *merged_sheet(const char *ranges)
{
    struct bg_buf cells = { 0 };
    for (const char *at = ranges; *at != '\0'; at += strspn(at, " ")) {
        int len = (int)strcspn(at, " ");
        bg_buf_printf(&cells, "<mergeCell ref='%.*s'/>", len, at);
        at += len;
    }
    return TEXT("<w><sheetData><row><c><v>1</v></c><c t='str'><v>a,\"</v></c><c><v>2</v></c></row>"
                "<row><c r='C2'><v>3</v></c></row><row/>"
                "<row><c r='B4' t='str'><v/></c><c><v>4</v></c></row><row><c><v>5</v></c></row>"
                "</sheetData><autoFilter/><mergeCells>%s</mergeCells></w>",
                test_text(&cells));
}

static void merged_cells_fill_their_rows(void **state)
{
    static const char plain[] = ",,3\n\n,\"\",4\n5\n";
    static const char *const cases[][2] = {
        { "A1:A2", "1,,3\n\n,\"\",4\n5\n" },
        { "C4:C1048576 A4:A1 A1:A4", "1,,3\n\n1,\"\",4\n5,,4\n" },
        { "B1:B5 C2:C5", ",\"a,\\\"\",3\n\n,\"a,\\\"\",4\n5,\"a,\\\"\",3\n" },
        { "A1:B2 A4:C4", plain },
        { "A2:A4 C2:C3 XFD1:XFD9 A7:A9", plain },
        { "A1 A1: : A0:A2 1:2 A:A A1:A99999999999 ZZZZZZZZ1:ZZZZZZZZ2", plain },
    };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        struct book book = { .parts[TEST_SHEET] = merged_sheet(cases[i][0]) };
        assert_ok(convert(&book));
        assert_string_equal(book.text, TEXT("1,\"a,\\\"\",2\n%s", cases[i][1]));
        assert_int_equal(book.sheet.is_filled, cases[i][1] != plain);
    }
    assert_fails(convert(&(struct book){ .parts[TEST_SHEET] = merged_sheet("A1:A4 A2:A5") }),
                 BERGY_CORRUPT, "merged cells overlap in row 2");
}

static bergy_status attempt(void *context)
{
    struct bg_workbook_options options = { .piece_bytes = 64, .strings_bytes = 16 };
    struct bg_arena arena = { 0 };
    struct bg_sheet_text text;
    bergy_status rc = bg_workbook_read(context, &options, &arena, &text, &test_error);

    if (rc == BERGY_OK) {
        assert_int_equal(bg_input_size(text.input), strlen("\"shared\",1.5\n\n\"inline\",1.5\n"));
    }
    bg_input_close(text.input);
    bg_arena_dispose(&arena);
    return rc;
}

static void memory_may_run_out(void **state)
{
    struct book book = {
        .parts[TEST_STRINGS] = "<sst><si><t>shared</t></si></sst>",
        .parts[TEST_SHEET] =
            "<w><sheetData><row><c t='s'><v>0</v></c><c><v>1.50</v></c></row><row/>"
            "<row><c t='inlineStr'><is><t>inline</t></is></c></row></sheetData>"
            "<mergeCells><mergeCell ref='B1:B3'/></mergeCells></w>",
    };
    struct bg_input *input = open_book(&book);
    (void)state;
    test_each_allocation_fault(attempt, input);
    bg_input_close(input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_rows),
        cmocka_unit_test(text_is_quoted),
        cmocka_unit_test(formats_give_types),
        cmocka_unit_test(any_spelling_of_the_xml_will_do),
        cmocka_unit_test(faults_name_their_place),
        cmocka_unit_test(merged_cells_fill_their_rows),
        cmocka_unit_test(memory_may_run_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
