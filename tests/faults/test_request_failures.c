/*
 * A request to the server meets a lack of memory at its first allocation, then at its second, and
 * so on. A client deletes its files after a refusal, so a change that landed must never get one.
 */
#include <limits.h>

#include "base/clock.h"
#include "serve/dispatch.h"
#include "serve/routes.h"
#include "support/fragile.h"
#include "table/commit/transaction.h"

#define SPACE "/v1/namespaces/db"
#define SCHEMA "{'type':'struct','fields':[{'id':1,'name':'i','type':'int','required':false}]}"
#define SET_PROPERTY "'updates':[{'action':'set-properties','updates':{'k':'landed'}}]"

struct scenario {
    const char *name, *method, *target;
    const char *body; /* NULL for that of overtaken_commit. */
    /* A request whose answer holds `sign` just if the change has landed. NULL for a read. */
    const char *probe, *sign;
};

/* An overwrite, whose file is compacted before it is sent. */
static struct bg_str overtaken_commit(void)
{
    bergy_compaction_options options = { sizeof options, .rewrite_all = 1 };
    bergy_change_options named = { sizeof named,
                                   .snapshot_properties = test_properties("k=landed") };
    struct bg_requirements requirements = { 0 };
    bergy_compaction *plan = NULL;
    struct bg_buf body = { 0 };

    test_append("[[2]]");
    bergy_transaction *write = test_begin();
    assert_ok(bergy_transaction_overwrite(write, test_stream_for(write, "[[3]]"),
                                          test_filter("i = 1"), &named, &test_error));
    bg_require_for_updates(&requirements, bg_transaction_base(write), &write->updates);
    bg_json_begin_object(&body, NULL);
    bg_requirements_to_json(&body, "requirements", &requirements);
    bg_updates_to_json(&body, "updates", &write->updates, bg_transaction_base(write));
    bg_json_end_object(&body);
    bg_requirements_dispose(&requirements);
    assert_ok(bergy_compaction_plan(test_latest(), &options, &plan, &test_error));
    assert_ok(bergy_compaction_run(plan, NULL, NULL, &test_error));
    bergy_compaction_free(plan);
    return bg_str_c(bg_arena_take(test_arena(), &body));
}

static struct bg_request ask(struct bg_serve *serve, const char *secret, const char *method,
                             const char *target, struct bg_str body, long allocations,
                             bool *was_met)
{
    bergy_property headers[] = {
        { "Authorization", bg_arena_printf(test_arena(), "Bearer %s", secret) },
        { "Idempotency-Key", "0190c4e2-6d1b-7c3a-9f10-2b5d8e7a1c44" },
    };
    struct bg_request request = { serve, method, target, "127.0.0.1",
                                  .headers = { headers, BG_COUNT(headers) } };

    bg_buf_append_str(&request.body, body);
    test_fragile_arm(TEST_NO_MEMORY, allocations, false);
    if (bg_request_admit(&request)) {
        bg_request_run(&request);
    }
    *was_met = test_fragile_disarm();
    return request;
}

static bool has_landed(struct bg_serve *serve, const char *secret, const struct scenario *scenario)
{
    struct bg_request probe =
        ask(serve, secret, "GET", scenario->probe, bg_str_c(""), LONG_MAX, &(bool){ false });
    struct bg_buf text = { 0 };

    bg_buf_append_str(&text, probe.answer.shared);
    bg_buf_append_str(&text, bg_buf_view(&probe.answer.own));
    bool has_sign = strstr(bg_buf_text(&text), scenario->sign) != NULL;
    bg_buf_dispose(&text);
    bg_request_dispose(&probe);
    return has_sign;
}

/* Returns whether the request met the fault. */
static bool attempt(const struct scenario *scenario, long allocations)
{
    bool is_overtaken = scenario->body == NULL;
    bergy_server_options options = { sizeof options, .maintain = is_overtaken };
    bergy_client_right right = { test_name("db"), BERGY_RIGHT_ADMIN };
    struct bg_serve *serve = NULL;
    char *secret = NULL;
    bool was_met = false;

    test_create((struct test_definition){ .columns = "i int" });
    test_append("[[1]]");
    assert_ok(bergy_catalog_add_client(test_catalog(), "c", &right, 1, &secret, &test_error));
    assert_ok(bg_serve_new(test_catalog(), &options, true, &serve, &test_error));
    bg_routes_install(serve);
    struct bg_str body = is_overtaken ? overtaken_commit() : test_json("%s", scenario->body);
    struct bg_request request =
        ask(serve, secret, scenario->method, scenario->target, body, allocations, &was_met);
    int status = request.answer.status;
    bool is_true = status < 300 || (was_met && (status >= 500 || (status == 409 && is_overtaken)));
    if (is_true && scenario->probe != NULL) {
        bool is_unknown =
            status == 500 && strcmp(request.answer.error_type, "CommitStateUnknownException") == 0;
        is_true = is_unknown || has_landed(serve, secret, scenario) == (status < 300);
    }
    if (is_overtaken && status < 300) {
        assert_string_equal(test_scan("i", NULL), "[[2],[3]]");
    }
    if (!is_true) {
        fail_msg("after %ld allocations: %d %s", allocations, status,
                 bg_buf_text(&request.remarks));
    }
    bg_request_dispose(&request);
    bg_serve_free(serve);
    bergy_free(secret);
    test_close_catalog(NULL);
    return was_met;
}

static void survives(void **state)
{
    const struct scenario *scenario = *state;
    long allocations = 0;

    while (attempt(scenario, allocations)) {
        /* A rebase makes thousands, and each try needs a compaction first. */
        allocations += scenario->body != NULL ? 1 : 11;
    }
    assert_true(allocations >= 10);
}

/* Adding a client waits until every server knows it, which here takes no time. */
static _Atomic int64_t time_ms = INT64_C(1700000000000);

static int64_t now_ms(void)
{
    return time_ms++;
}

static void sleep_ms(int64_t duration_ms)
{
    time_ms += duration_ms;
}

int main(void)
{
    static struct scenario scenarios[] = {
        { "commit", "POST", SPACE "/tables/t", "{" SET_PROPERTY "}", SPACE "/tables/t", "landed" },
        { "transaction", "POST", "/v1/transactions/commit",
          "{'table-changes':[{'identifier':{'namespace':['db'],'name':'t'}," SET_PROPERTY "}]}",
          SPACE "/tables/t", "landed" },
        { "overtaken", "POST", SPACE "/tables/t", NULL, SPACE "/tables/t", "landed" },
        { "create", "POST", SPACE "/tables", "{'name':'landed','schema':" SCHEMA "}",
          SPACE "/tables", "landed" },
        { "rename", "POST", "/v1/tables/rename",
          "{'source':{'namespace':['db'],'name':'t'},'destination':{'namespace':['db'],'name':'"
          "landed'}}",
          SPACE "/tables", "landed" },
        { "load", "GET", SPACE "/tables/t", .body = "" },
        { "plan", "POST", SPACE "/tables/t/plan",
          .body = "{'filter':{'type':'eq','term':'i','value':1}}" },
        { "page", "GET", "/table?in=db&name=t", .body = "" },
    };
    struct CMUnitTest tests[BG_COUNT(scenarios)];

    bg_clock_set(&(struct bg_clock){ now_ms, sleep_ms });
    for (size_t i = 0; i < BG_COUNT(scenarios); i++) {
        tests[i] = (struct CMUnitTest){ scenarios[i].name, survives, NULL, test_close_catalog,
                                        &scenarios[i] };
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
