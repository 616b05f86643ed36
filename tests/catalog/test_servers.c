/* What can be known of database servers without one: their addresses. */
#include "catalog/sql/odbc_string.h"
#include "support/check.h"

static void assert_connects(const char *uri, const char *expected)
{
    struct bg_arena arena = { 0 };
    struct bg_sql_address address;
    struct bg_buf text = { 0 };

    assert_ok(bg_sql_address_parse(uri, (bergy_properties){ 0 }, &arena, &address, &test_error));
    assert_ok(bg_odbc_string(&address, "D", &text, &test_error));
    assert_string_equal(bg_buf_text(&text), expected);
    bg_buf_dispose(&text);
    bg_arena_dispose(&arena);
}

static void sql_server_is_spelt_as_its_driver_wants(void **state)
{
    (void)state;
    assert_connects("mssql+pyodbc://me:p%40ss;}@h:1444/db?driver=ODBC+Driver+18",
                    "Driver=ODBC Driver 18;Server=h,1444;Database=db;UID=me;PWD={p@ss;}}};");
    assert_connects("jdbc:sqlserver://h;databaseName=db;user=me;password={a;b};encrypt=true",
                    "Driver=D;Server=h;Database=db;UID=me;PWD={a;b};encrypt=yes;");
    assert_connects("mssql+pyodbc://me:pw@source", "DSN=source;UID=me;PWD=pw;");
}

static void oracle_is_spelt_as_its_driver_wants(void **state)
{
    (void)state;
    assert_connects("jdbc:oracle:thin:me/pw@//h:1522/service",
                    "Driver=D;DBQ=//h:1522/service;UID=me;PWD=pw;");
    assert_connects("jdbc:oracle:thin:@h:1522:sid",
                    "Driver=D;DBQ=(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=h)(PORT=1522))"
                    "(CONNECT_DATA=(SID=sid)));");
    assert_connects("oracle+oracledb://me:pw@h/?service_name=s",
                    "Driver=D;DBQ=(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=h)(PORT=1521))"
                    "(CONNECT_DATA=(SERVICE_NAME=s)));UID=me;PWD=pw;");
}

static void a_safeguard_is_never_passed_over(void **state)
{
    struct bg_arena arena = { 0 };
    struct bg_sql_address address;
    struct bg_buf text = { 0 };

    (void)state;
    assert_ok(bg_sql_address_parse("jdbc:sqlserver://h;trustStore=/x", (bergy_properties){ 0 },
                                   &arena, &address, &test_error));
    assert_int_equal(bg_odbc_string(&address, "D", &text, &test_error), BERGY_UNSUPPORTED);
    bg_buf_dispose(&text);
    bg_arena_dispose(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sql_server_is_spelt_as_its_driver_wants),
        cmocka_unit_test(oracle_is_spelt_as_its_driver_wants),
        cmocka_unit_test(a_safeguard_is_never_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
