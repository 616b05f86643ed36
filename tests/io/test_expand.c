/* Folders and patterns. The disk is searched and any other storage listed, with the same result. */
#include <unistd.h>

#include "io/expand.h"
#include "io/io.h"
#include "support/check.h"

static bergy_io *io;

static bergy_status expand(const char *root, const char *given, const char **out)
{
    struct bg_buf files = { 0 };
    struct bg_buf names = { 0 };
    bergy_status rc = bg_io_expand(io, bg_arena_printf(test_arena(), "%s/%s", root, given),
                                   test_arena(), &files, &test_error);

    for (size_t i = 0; i < BG_BUF_COUNT(&files, bergy_file_info); i++) {
        const char *location = BG_BUF_ITEMS(&files, bergy_file_info)[i].location;
        bg_buf_printf(&names, "%s%s", i > 0 ? " " : "", location + strlen(root) + 1);
    }
    bg_buf_dispose(&files);
    *out = test_text(&names);
    return rc;
}

static void check(const char *root)
{
    static const char *const files[] = {
        "b.csv",        "a.csv",           "\xC3\xA9.csv",     ".c.csv",
        "_d.csv",       "~$e.csv",         "f[1].txt",         "f1.txt",
        "t/_k=1/x.csv", "t/_k=1/_SUCCESS", "t/_tmp/k=2/x.csv", "t/_a=b",
        "t/.k=3/x.csv", "u/v/w/y.csv",     "u/s.csv/part-0",   "[o]/1.csv",
        "o/2.csv",
    };
    static const char *const cases[][2] = {
        { "*.csv", "_d.csv a.csv b.csv \xC3\xA9.csv" },
        { "?.csv", "a.csv b.csv \xC3\xA9.csv" },
        { "*d.c*", "_d.csv" },
        { "*.*", "a.csv b.csv f1.txt f[1].txt \xC3\xA9.csv" },
        { "**/*d.csv", "_d.csv" },
        { "t/*/*", "t/_k=1/x.csv" },
        { "[!b-z].c*", "a.csv \xC3\xA9.csv" },
        { "_*.csv", "_d.csv" },
        { "f[1].txt", "f[1].txt" },
        { "f[12].txt", "f1.txt" },
        { "f[[]*", "f[1].txt" },
        { "[o]/*.csv", "[o]/1.csv" },
        { "[op]/*.csv", "o/2.csv" },
        { "t", "t/_k=1/x.csv" },
        { "t/*", "t/_k=1/x.csv" },
        { "*/*/x.csv", "t/_k=1/x.csv" },
        { "t/**/x.csv", "t/_k=1/x.csv" },
        { "u/**", "u/s.csv/part-0 u/v/w/y.csv" },
        { "u/*.csv", "u/s.csv/part-0" },
        { "**/[ay].csv", "a.csv u/v/w/y.csv" },
        { "[abo]*/", "o/2.csv" },
    };
    const char *found;

    for (size_t i = 0; i < BG_COUNT(files); i++) {
        const char *location = bg_arena_printf(test_arena(), "%s/%s", root, files[i]);
        assert_ok(bg_io_write_all(io, location, bg_str_c("1"), &test_error));
    }
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        assert_ok(expand(root, cases[i][0], &found));
        assert_string_equal(found, cases[i][1]);
    }
    assert_fails(expand(root, "*.tsv", &found), BERGY_NOT_FOUND, "no file matches");
    assert_fails(expand(root, "absent/*", &found), BERGY_NOT_FOUND, "no file matches");
    assert_fails(expand(root, "a.csv/*", &found), BERGY_NOT_FOUND, "no file matches");

    struct bg_buf deep = { 0 };
    for (size_t i = 0; i < 64; i++) {
        bg_buf_append_text(&deep, "*/");
    }
    assert_fails(expand(root, test_text(&deep), &found), BERGY_LIMIT, "63 parts");
}

static void patterns_match_alike_on_any_storage(void **state)
{
    (void)state;
    assert_ok(bg_io_or_default(NULL, &io, &test_error));
    check(test_folder());
    check("memory:/expand");
    bergy_io_release(io);
}

static void links_lead_to_each_folder_once(void **state)
{
    static const char *const files[] = { "lk/a.csv", "lk/k=1/b.csv", "oth/c.csv", "far/d.csv" };
    static const char *const links[][2] = {
        { "lk/sub", "../oth" }, { "lk/twin", "../oth" }, { "lk/best", "k=1" },
        { "lk/k=1/up", ".." },  { "oth/on", "../far" },  { "far/back", "../lk" },
        { "lk/self", "self" },  { "lk/gone", "absent" }, { "lk/.all", ".." },
    };
    static const char all[] = "lk/a.csv lk/k=1/b.csv lk/sub/c.csv lk/sub/on/d.csv";
    static const char *const cases[][2] = {
        { "lk", all },
        { "lk/", all },
        { "lk/*", all },
        { "lk/**/*.csv", all },
        { "lk/*/*.csv", "lk/k=1/b.csv lk/sub/c.csv" },
        { "lk/**/twin/*.csv", "lk/twin/c.csv" },
        { "o*/../far/*.csv", "oth/../far/d.csv" },
    };
    const char *root = test_folder();
    const char *found;

    (void)state;
    assert_ok(bg_io_or_default(NULL, &io, &test_error));
    for (size_t i = 0; i < BG_COUNT(files); i++) {
        const char *location = bg_arena_printf(test_arena(), "%s/%s", root, files[i]);
        assert_ok(bg_io_write_all(io, location, bg_str_c("1"), &test_error));
    }
    for (size_t i = 0; i < BG_COUNT(links); i++) {
        const char *path = bg_arena_printf(test_arena(), "%s/%s", root, links[i][0]);
        assert_int_equal(symlink(links[i][1], path), 0);
    }
    for (size_t i = 0; i < BG_COUNT(cases); i++) {
        assert_ok(expand(root, cases[i][0], &found));
        assert_string_equal(found, cases[i][1]);
    }
    bergy_io_release(io);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_match_alike_on_any_storage),
        cmocka_unit_test(links_lead_to_each_folder_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
