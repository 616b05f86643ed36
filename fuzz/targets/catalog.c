/* What servers say. An input chooses a kind of server and a call, and holds the answers. */
#include "encoding/thrift_binary.h"
#include "io/io.h"
#include "sample.h"
#include "world.h"

#define END "\x1e"
#define NO_CONFIG "200{}" END

enum server {
    REST,
    GLUE,
    HIVE,
    SERVERS
};

enum call {
    LIST,
    DESCRIBE,
    SCAN,
    COMMIT,
    VIEW,
    RENAME,
    LIST_FILES,
    CALLS
};

static const char *const PARTS[] = { "db", "t" };
static const bergy_identifier NAMESPACE = { PARTS, 1 };
static const bergy_identifier TABLE = { PARTS, 2 };

static bergy_status see_name(void *context, bergy_identifier name, bergy_error *err)
{
    (void)context, (void)err;
    fuzz_require(name.count > 0 && name.parts[name.count - 1] != NULL);
    return BERGY_OK;
}

static bergy_status see_file(void *context, const bergy_file_info *file, bergy_error *err)
{
    (void)err;
    /* Cleanup deletes what is listed. */
    fuzz_require(bg_str_starts_with(bg_str_c(file->location), bg_str_c(context)));
    return BERGY_OK;
}

static bergy_status use_table(bergy_catalog *catalog, enum call call, bergy_error *err)
{
    static const char *const folders[] = { "s3://b/t/", "gs://b/t/",
                                           "abfss://c@a.dfs.core.windows.net/t/" };
    bergy_scan_options options = { .struct_size = sizeof options, .runtime = &fuzz_runtime };
    struct ArrowArrayStream rows;
    bergy_table *table = NULL;
    bergy_status rc;

    BG_TRY(bergy_catalog_load_table(catalog, TABLE, &table, err));
    if (call == SCAN) {
        BG_TRY(bergy_table_scan(table, &options, &rows, err));
        fuzz_drain_stream(&rows);
    } else if (call == COMMIT) {
        rc = bergy_table_commit(
            table, NULL, "[{\"action\":\"set-properties\",\"updates\":{\"a\":\"b\"}}]", NULL, err);
    }
    for (size_t i = 0; call == LIST_FILES && i < BG_COUNT(folders); i++) {
        BG_TRY(bg_io_list(bergy_table_io(table), folders[i], see_file, (void *)folders[i], err));
    }
done:
    bergy_table_release(table);
    return rc;
}

static bergy_status make_call(bergy_catalog *catalog, enum call call, bergy_error *err)
{
    bergy_properties *properties = NULL;
    bergy_view *view = NULL;
    bergy_status rc;

    if (call == LIST) {
        BG_TRY(
            bergy_catalog_list_namespaces(catalog, (bergy_identifier){ 0 }, see_name, NULL, err));
        BG_TRY(bergy_catalog_list_tables(catalog, NAMESPACE, see_name, NULL, err));
    } else if (call == DESCRIBE) {
        BG_TRY(bergy_catalog_namespace_properties(catalog, NAMESPACE, &properties, err));
        BG_TRY(bergy_catalog_update_namespace(catalog, NAMESPACE, *properties, NULL, 0, err));
    } else if (call == VIEW) {
        BG_TRY(bergy_catalog_load_view(catalog, TABLE, &view, err));
        BG_TRY(bergy_view_update_properties(view, (bergy_properties){ 0 }, PARTS, 1, NULL, err));
    } else if (call == RENAME) {
        const char *const parts[] = { "db", "u" };
        rc = bergy_catalog_rename_table(catalog, TABLE, (bergy_identifier){ parts, 2 }, err);
    } else {
        rc = use_table(catalog, call, err);
    }
done:
    bergy_view_release(view);
    bergy_free(properties);
    return rc;
}

void fuzz_catalog(struct bg_str input)
{
    static const bergy_property servers[SERVERS][5] = {
        { { "type", "rest" }, { "uri", "http://catalog.invalid" } },
        { { "type", "glue" },
          { "glue.endpoint", "http://catalog.invalid" },
          { "glue.region", "r" },
          { "glue.access-key-id", "a" },
          { "glue.secret-access-key", "b" } },
        { { "type", "hive" }, { "uri", "thrift://catalog.invalid" } },
    };
    size_t choice = fuzz_choose(&input, SERVERS * CALLS);
    bergy_catalog_options options = { sizeof options, .ignore_configuration = 1 };
    bergy_catalog *catalog = NULL;
    bergy_error err = { 0 };

    options.properties =
        (bergy_properties){ servers[choice / CALLS], choice / CALLS == GLUE ? 5 : 2 };
    options.io = fuzz_sample_io(fuzz_sample(1), "", bg_str_c(""));
    fuzz_world_answer(input);
    if (fuzz_ok(bergy_catalog_open(&options, &catalog, &err), &err)) {
        fuzz_ok(make_call(catalog, (enum call)(choice % CALLS), &err), &err);
    }
    bergy_catalog_release(catalog);
    bergy_io_release(options.io);
}

static void emit(fuzz_sink sink, enum server server, enum call call, struct bg_str answers)
{
    fuzz_emit(sink, server * CALLS + call, answers);
}

/* A LoadTableResult of a table with no history, with further members. */
static const char *loaded(const char *members)
{
    struct bg_buf metadata = { 0 };

    bg_metadata_to_json(&metadata, test_new_metadata(2, "i int", ""));
    return (const char *)test_json("200{'metadata-location':'memory:/m.json','metadata':%s%s}" END,
                                   test_text(&metadata), members)
        .data;
}

static void emit_rest(fuzz_sink sink)
{
    const char *keys =
        ",'config':{'gcs.oauth2.token':'t','adls.token':'t','s3.region':'r'},"
        "'storage-credentials':[{'prefix':'s3://b','config':{'s3.access-key-id':'a',"
        "'s3.secret-access-key':'b','s3.session-token-expires-at-ms':'9000000000000'}}]";

    emit(sink, REST, LIST,
         test_json("200{'defaults':{'credential':'a:b'},'overrides':{'prefix':'p'}}" END
                   "200{'access_token':'t','token_type':'bearer','expires_in':60}" END
                   "200{'namespaces':[['db']],'next-page-token':'1'}" END "200{}" END
                   "200{'identifiers':[{'namespace':['db'],'name':'t'}]}"));
    emit(sink, REST, DESCRIBE, test_json(NO_CONFIG "200{'properties':{'a':'b'}}" END "200{}"));
    emit(sink, REST, COMMIT, test_json(NO_CONFIG "%s%s", loaded(""), loaded("")));
    emit(sink, REST, RENAME,
         test_json(NO_CONFIG "409{'error':{'type':'AlreadyExistsException','message':'m'}}"));
    emit(sink, REST, VIEW, test_json(NO_CONFIG "200{'metadata':%s}", fuzz_view_json()));
    emit(sink, REST, SCAN,
         test_json("200{'endpoints':['GET /v1/{prefix}/namespaces/{namespace}/tables/{table}',"
                   "'POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/plan']}" END
                   "200{'config':{'scan-planning-mode':'server'},'metadata':%.*s}" END
                   "200{'status':'completed','delete-files':[],'file-scan-tasks':[{'data-file':{"
                   "'content':'data','file-path':'a','file-format':'parquet','spec-id':0,"
                   "'partition':[0,'2024-01-31'],'file-size-in-bytes':9,'record-count':1},"
                   "'delete-file-references':[]}],'plan-tasks':[]}",
                   BG_STR_ARG(fuzz_sample(1)->metadata)));
    emit(sink, REST, LIST_FILES,
         test_json(NO_CONFIG
                   "%s200<ListBucketResult><Contents><Key>t/a</Key><Size>1</Size><LastModified>"
                   "2024-01-31T00:00:00Z</LastModified></Contents></ListBucketResult>" END
                   "200{'items':[{'name':'t/a','size':'1','updated':'2024-01-31T00:00:00Z'}]}" END
                   "200<EnumerationResults><Blobs><Blob><Name>t/a</Name><Properties><Last-Modified>"
                   "Wed, 31 Jan 2024 00:00:00 GMT</Last-Modified><Content-Length>1</Content-Length>"
                   "</Properties></Blob></Blobs><NextMarker/></EnumerationResults>",
                   loaded(keys)));
}

static void emit_glue(fuzz_sink sink)
{
    struct bg_str table = test_json(
        "{'Name':'t','VersionId':'1','StorageDescriptor':{'Columns':[{'Name':'i','Comment':'c'}]},"
        "'Parameters':{'table_type':'ICEBERG','metadata_location':'%s'}}",
        fuzz_sample(1)->metadata_location);
    struct bg_buf answers = { 0 };

    emit(sink, GLUE, LIST,
         test_json("200{'DatabaseList':[{'Name':'db'}]}" END "200{'TableList':[%.*s]}",
                   BG_STR_ARG(table)));
    emit(sink, GLUE, DESCRIBE, test_json("200{'Database':{'Description':'d','Parameters':{}}}"));
    for (size_t i = 0; i < 4; i++) {
        bg_buf_printf(&answers, "200{\"Table\":%.*s}" END, BG_STR_ARG(table));
    }
    emit(sink, GLUE, COMMIT, bg_buf_view(&answers));
    emit(sink, GLUE, RENAME, bg_buf_view(&answers));
    emit(sink, GLUE, SCAN, test_json("400{'__type':'EntityNotFoundException','Message':'m'}"));
    bg_buf_dispose(&answers);
}

static void emit_hive(fuzz_sink sink)
{
    struct bg_wire_tree tree = { 0 };
    struct bg_wire *got = bg_wire_add(&tree, NULL, BG_WIRE_STRUCT);
    struct bg_wire *locked = bg_wire_add(&tree, NULL, BG_WIRE_STRUCT);
    struct bg_wire *names = bg_wire_add(&tree, NULL, BG_WIRE_STRUCT);
    struct bg_wire *lock = bg_wire_need(&tree, locked, 0, BG_WIRE_STRUCT);
    struct bg_wire *table =
        bg_wire_need(&tree, bg_wire_need(&tree, got, 0, BG_WIRE_STRUCT), 1, BG_WIRE_STRUCT);
    struct bg_wire *parameters = bg_wire_need(&tree, table, 9, BG_WIRE_MAP);
    struct bg_buf answers = { 0 };

    bg_wire_put(&tree, parameters, "table_type", "ICEBERG");
    bg_wire_put(&tree, parameters, "metadata_location", fuzz_sample(1)->metadata_location);
    bg_wire_set_number(&tree, lock, 1, BG_WIRE_I64, 1);
    bg_wire_set_number(&tree, lock, 2, BG_WIRE_I32, 1);
    bg_wire_add_text(&tree, bg_wire_set_list(&tree, names, 0, BG_WIRE_STRING), "db");
    fuzz_append_reply(&answers, "get_all_databases", names);
    fuzz_append_reply(&answers, "get_all_tables", names);
    fuzz_append_reply(&answers, "get_table_objects_by_name_req", got);
    emit(sink, HIVE, LIST, bg_buf_view(&answers));
    answers.len = 0;
    fuzz_append_reply(&answers, "get_database", got);
    emit(sink, HIVE, DESCRIBE, bg_buf_view(&answers));
    for (size_t loads = 0; loads < 3; loads++) {
        answers.len = 0;
        for (size_t i = 0; i < loads; i++) {
            fuzz_append_reply(&answers, "get_table_req", got);
        }
        fuzz_append_reply(&answers, "lock", locked);
        fuzz_append_reply(&answers, "get_table_req", got);
        fuzz_append_reply(&answers, "alter_table_with_environment_context", names);
        emit(sink, HIVE, COMMIT, bg_buf_view(&answers));
        emit(sink, HIVE, RENAME, bg_buf_view(&answers));
    }
    bg_buf_dispose(&answers);
    bg_arena_dispose(&tree.arena);
}

void fuzz_catalog_seeds(fuzz_sink sink)
{
    emit_rest(sink);
    emit_glue(sink);
    emit_hive(sink);
}
