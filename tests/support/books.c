#include "support/books.h"

#include "encoding/compress.h"

static void put(struct bg_buf *out, uint64_t value, size_t len)
{
    bg_buf_append(out, &value, len);
}

/* What a member's own header and its entry in the directory share. */
static void put_header(struct bg_buf *out, const struct test_member *member)
{
    put(out, 20, 2);
    put(out, 0, 8); /* No flags, stored, and no time. */
    put(out, bg_crc32(0, member->bytes), 4);
    put(out, member->bytes.len, 4);
    put(out, member->bytes.len, 4);
    put(out, strlen(member->name), 4);
}

void test_zip(const struct test_member *members, size_t count, struct bg_buf *out)
{
    struct bg_buf directory = { 0 };

    for (size_t i = 0; i < count; i++) {
        bg_buf_append(&directory, "PK\1\2\24\0", 6);
        put_header(&directory, &members[i]);
        bg_buf_append_repeated(&directory, 0, 10);
        put(&directory, out->len, 4);
        bg_buf_append_text(&directory, members[i].name);
        bg_buf_append_text(out, "PK\3\4");
        put_header(out, &members[i]);
        bg_buf_append_text(out, members[i].name);
        bg_buf_append_str(out, members[i].bytes);
    }
    size_t start = out->len;
    bg_buf_append(out, bg_buf_text(&directory), directory.len);
    bg_buf_append(out, "PK\5\6\0\0\0\0", 8);
    put(out, count, 2);
    put(out, count, 2);
    put(out, directory.len, 4);
    put(out, start, 6);
    bg_buf_dispose(&directory);
}

const char *const test_default_parts[TEST_PARTS] = {
    [TEST_SHEET] = "<worksheet/>",
    [TEST_STRINGS] = "<sst/>",
    [TEST_STYLES] = "<styleSheet/>",
    [TEST_WORKBOOK] = "<workbook><sheets><sheet name='S' r:id='a'/></sheets></workbook>",
    [TEST_RELATIONSHIPS] = ("<Relationships><Relationship Id='a' Type='/worksheet' Target='s.xml'/>"
                            "<Relationship Id='b' Type='/sharedStrings' Target='../xl/T.xml'/>"
                            "<Relationship Id='c' Type='/styles' Target='/xl/y.xml'/>"
                            "</Relationships>"),
};

void test_book(const struct bg_str parts[TEST_PARTS], struct bg_buf *out)
{
    struct test_member members[] = {
        [TEST_SHEET] = { .name = "xl/s.xml" },
        [TEST_STRINGS] = { .name = "xl/t.xml" },
        [TEST_STYLES] = { .name = "xl/y.xml" },
        [TEST_WORKBOOK] = { .name = "xl/b.xml" },
        [TEST_RELATIONSHIPS] = { .name = "xl/_rels/b.xml.rels" },
        { "[Content_Types].xml", bg_str_c("<Types/>") },
        { "_rels/.rels", bg_str_c("<Relationships><Relationship Id='a' Type='/officeDocument' "
                                  "Target='xl/b.xml'/></Relationships>") },
    };
    for (size_t i = 0; i < TEST_PARTS; i++) {
        members[i].bytes = parts[i].data != NULL ? parts[i] : bg_str_c(test_default_parts[i]);
    }
    test_zip(members, BG_COUNT(members), out);
}
