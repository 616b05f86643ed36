/*
 * What clients ask of the server. An input chooses a caller, and holds requests. Each has a line
 * with its method and its target, a line with one header or none, and then its body.
 */
#include "fuzz.h"
#include "serve/dispatch.h"
#include "serve/routes.h"
#include "world.h"

#define END "\x1e"
#define TABLE "/v1/namespaces/db/tables/t"
#define SCHEMA "{'type':'struct','fields':[{'id':1,'name':'i','type':'int','required':false}]}"
#define MAX_REQUESTS 8
/* Only a namespace that the limited client may not see has it. */
#define WORD "6c1f0d52a9e34b77"

enum caller {
    OWNER,
    LIMITED,
    CALLERS
};

static struct bg_str take_until(struct bg_str *text, char end)
{
    const uint8_t *found = text->len > 0 ? memchr(text->data, end, text->len) : NULL;
    struct bg_str part =
        bg_str_of(text->data, found != NULL ? (size_t)(found - text->data) : text->len);

    *text = bg_str_from(*text, part.len + (found != NULL));
    return part;
}

static const char *take_text(struct bg_request *request, struct bg_str *text, char end)
{
    struct bg_str part = take_until(text, end);
    return bg_arena_copy(&request->arena, part.data, part.len);
}

static void check_answer(struct bg_request *request, bool may_tell)
{
    const struct bg_answer *answer = &request->answer;
    const struct bg_json *json = NULL;
    struct bg_buf body = { 0 };

    bg_buf_append_str(&body, answer->shared);
    bg_buf_append_str(&body, bg_buf_view(&answer->own));
    fuzz_require(answer->status >= 200 && answer->status < 600);
    if (body.len > 0 && strcmp(answer->content_type, "application/json") == 0) {
        fuzz_require(bg_json_parse(bg_buf_view(&body), &request->arena, &json, NULL) !=
                     BERGY_CORRUPT);
    }
    fuzz_require(may_tell || strstr(bg_buf_text(&body), WORD) == NULL);
    bg_buf_dispose(&body);
}

static void ask(struct bg_serve *serve, bool may_tell, const char *secret, struct bg_str text)
{
    struct bg_request request = { serve, .address = "127.0.0.1" };
    bergy_property headers[2] = { [1] = { "Authorization",
                                          bg_arena_printf(&request.arena, "Bearer %s", secret) } };

    request.method = take_text(&request, &text, ' ');
    request.target = take_text(&request, &text, '\n');
    struct bg_str header = take_until(&text, '\n');
    headers[0].key = take_text(&request, &header, ':');
    headers[0].value = take_text(&request, &header, '\n');
    request.headers = (bergy_properties){ headers, BG_COUNT(headers) };
    if (bg_request_admit(&request)) {
        bg_buf_append_str(&request.body, text);
        bg_request_run(&request);
    }
    check_answer(&request, may_tell);
    bg_request_dispose(&request);
}

/* Gives the caller's secret. */
static char *fill_catalog(enum caller caller)
{
    static const char *const hidden[] = { "hidden", "t" };
    static const char *const own[] = { "db" };
    bergy_table_definition secret_table =
        test_define((struct test_definition){ "i int", .properties = WORD "=v" });
    bergy_client_right right = { { own, caller == LIMITED }, BERGY_RIGHT_ADMIN };
    bergy_table *table = NULL;
    char *secret = NULL;

    test_create((struct test_definition){ "i int, s string, x float", .partition_by = "i" });
    test_append("[[1,\"a\",0.5],[2,\"b\",1.5]]");
    assert_ok(bergy_catalog_create_namespace(test_catalog(), (bergy_identifier){ hidden, 1 },
                                             secret_table.properties, &test_error));
    assert_ok(bergy_catalog_create_table(test_catalog(), (bergy_identifier){ hidden, 2 },
                                         &secret_table, &table, &test_error));
    assert_ok(bergy_catalog_add_client(test_catalog(), "c", &right, 1, &secret, &test_error));
    bergy_table_release(table);
    return secret;
}

void fuzz_requests(struct bg_str input)
{
    enum caller caller = (enum caller)fuzz_choose(&input, CALLERS);
    bergy_server_options options = BERGY_INIT(bergy_server_options);
    /* The fuzzer learns the word from our comparison, and an answer may quote a request. */
    bool may_tell = caller == OWNER || memmem(input.data, input.len, WORD, 4) != NULL;
    char *secret = fill_catalog(caller);
    struct bg_serve *serve = NULL;

    assert_ok(bg_serve_new(test_catalog(), &options, true, &serve, &test_error));
    bg_routes_install(serve);
    for (size_t i = 0; i < MAX_REQUESTS && input.len > 0; i++) {
        ask(serve, may_tell, secret, take_until(&input, FUZZ_ANSWER_END));
    }
    bg_serve_free(serve);
    bergy_free(secret);
    test_close_catalog(NULL);
}

static const char *const SEEDS[] = {
    "GET /v1/config\nHost:localhost\n" END "GET /health\n\n" END "GET /metrics\n\n" END
    "POST /v1/oauth/tokens\n\ngrant_type=client_credentials&client_id=c&client_secret=s",

    "POST /v1/namespaces\n\n{'namespace':['db','x'],'properties':{'location':'memory:/a'}}" END
    "GET /v1/namespaces?parent=db&pageToken=&pageSize=1\n\n" END
    "POST /v1/namespaces/db/properties\n\n{'updates':{'a':'b'},'removals':['c']}" END
    "GET /v1/namespaces/hidden\n\n" END "DELETE /v1/namespaces/db%1Fx\n\n",

    "POST /v1/namespaces/db/tables\n\n{'name':'u','stage-create':false,'schema':" SCHEMA "}" END
    "POST /v1/tables/rename\n\n{'source':{'namespace':['db'],'name':'u'},"
    "'destination':{'namespace':['db'],'name':'v'}}" END "GET /v1/namespaces/db/tables\n\n" END
    "DELETE " TABLE "?purgeRequested=true\n\n" END "POST "
    "/v1/namespaces/db/register\n\n{'name':'r','metadata-location':'memory:/a','overwrite':true}",

    "POST " TABLE
    "\nIdempotency-Key:0190c4e2-6d1b-7c3a-9f10-2b5d8e7a1c44\n{'requirements':[{'type':"
    "'assert-current-schema-id','current-schema-id':0}],'updates':[{'action':'set-properties',"
    "'updates':{'write.data.path':''}},{'action':'add-schema','schema':" SCHEMA "}]}" END "POST "
    "/v1/transactions/commit\n\n{'table-changes':[{'identifier':{'namespace':['db'],'name':'t'},"
    "'updates':[{'action':'remove-snapshot-ref','ref-name':'main'}]}]}" END "GET " TABLE
    "?snapshots=refs\nIf-None-Match:*\n" END "GET " TABLE "/bergy-twin\n\n",

    "POST " TABLE
    "/plan\n\n{'stats-fields':['s'],'select':['i'],'filter':{'type':'and','left':{'type':"
    "'not','child':{'type':'gt','term':'x','value':1}},'right':{'type':'in','term':'s','values':['"
    "a']}}}" END "POST " TABLE "/tasks\n\n{'plan-task':'a'}" END "GET " TABLE "/plan/a\n\n" END
    "POST " TABLE "/metrics\n\n{'report-type':'scan-report','metrics':{}}" END "GET " TABLE
    "/credentials?staged=s3://b/t\n\n" END "POST " TABLE
    "/sign\n\n{'method':'GET','uri':'https://s3/b','region':'r','headers':{'a':['b']}}",

    "POST /v1/namespaces/db/views\n\n{'name':'v','schema':" SCHEMA
    ",'view-version':{'version-id':1,"
    "'schema-id':0,'timestamp-ms':1,'summary':{},'default-namespace':['db'],'representations':[{'"
    "type':"
    "'sql','dialect':'spark','sql':'SELECT 1'}]}}" END "POST "
    "/v1/namespaces/db/views/v\n\n{'updates':[{'action':'set-properties','updates':{'a':'b'}}]}" END
    "GET /view?in=db&name=v\n\n" END "DELETE /v1/namespaces/db/views/v\n\n",

    "GET /?q=t\n\n" END "GET /table?in=db&name=t\n\n" END "GET /report?in=db&name=t\n\n" END
    "GET /table?in=hidden&name=t\nAuthorization:Basic YzpzZWNyZXQ=\n",
};

void fuzz_requests_seeds(fuzz_sink sink)
{
    for (size_t i = 0; i < CALLERS * BG_COUNT(SEEDS); i++) {
        fuzz_emit(sink, i % CALLERS, test_json("%s", SEEDS[i / CALLERS]));
    }
}
