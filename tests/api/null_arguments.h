/*
 * The objects and the checks for the calls that tests/python/test_null_arguments.py generates.
 *
 * The tables that the calls change are in memory, and each call that should succeed runs in a child
 * process. So every call finds the objects as they were made.
 */
#ifndef TEST_NULL_ARGUMENTS_H
#define TEST_NULL_ARGUMENTS_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bergy/bergy.h"
#include "bergy/sys/catalog.h"
#include "bergy/sys/storage.h"

#define NAME(...)                                                                                  \
    ((bergy_identifier){ (const char *[]){ __VA_ARGS__ },                                          \
                         sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(char *) })
#define OPTIONS(type, ...) (&(type){ sizeof(type), __VA_ARGS__ })
#define MAX_ARGUMENTS 4

static bergy_error err;
static int failures;

/* Each of these is named after its type, which is how the generator finds it. */
static bergy_catalog *catalog;
static bergy_io *io;
static bergy_input *input;
static bergy_output *output;
static bergy_schema *schema;
static struct ArrowSchema arrow_schema;
static bergy_table *table;
static bergy_view *view;
static bergy_lake_entry *lake_entry;
static bergy_transaction *transaction;
static bergy_expr *expr;
static bergy_filter *filter;
static bergy_plan *plan;
static bergy_compaction *compaction;
static bergy_data_files *data_files;
static bergy_table_reply *table_reply;
static bergy_manifests *manifests;
static bergy_manifest_entries *manifest_entries;

static bergy_pipe *text_pipe;
static bergy_expr *no_rows;
static bergy_transaction *committed;
static int64_t side_snapshot_id;
static char *exported_files, *rewritten_group;

/* These are on the local disk, for the calls where a NULL `io` stands for that. */
static bergy_table *disk_table;
static bergy_view *disk_view;
static bergy_plan *disk_plan;
static char *exported_plan, *exported_table, *exported_group;
static const char exported_grant[] = "{\"bergy\":\"grant\",\"version\":1,\"has-login\":false,"
                                     "\"catalog\":{\"uri\":\"http://127.0.0.1:1\"}}";
static const char exported_copy_task[] = "{\"bergy\":\"copy\",\"version\":1,\"files\":[]}";

/* What the present call has been given, to look at afterwards. */
static struct given {
    struct ArrowArrayStream streams[MAX_ARGUMENTS];
    _Alignas(16) unsigned char outputs[MAX_ARGUMENTS][256];
    size_t output_sizes[MAX_ARGUMENTS];
    size_t stream_count, output_count;
} given;

static void must(bergy_status status)
{
    if (status != BERGY_OK) {
        printf("FAILED to make the objects: %s\n", err.message);
        exit(1);
    }
}

static void expect(bool holds, const char *label, const char *fault)
{
    if (!holds) {
        printf("FAILED %s: %s (%s)\n", label, fault, err.message);
        failures++;
    }
}

/* The last label that was printed tells which call crashed. */
static void begin(const char *label)
{
    for (size_t i = 0; i < given.stream_count; i++) {
        if (given.streams[i].release != NULL) {
            given.streams[i].release(&given.streams[i]);
        }
    }
    given.stream_count = given.output_count = 0;
    err = (bergy_error){ 0 };
    puts(label);
    fflush(stdout);
}

static struct ArrowArrayStream *new_stream(void)
{
    struct ArrowArrayStream *stream = &given.streams[given.stream_count++];
    must(bergy_files_read((const char *[]){ "rows.csv" }, 1,
                          OPTIONS(bergy_files_read_options, .schema = schema), stream, &err));
    return stream;
}

static struct ArrowArrayStream *one_column(void)
{
    struct ArrowArrayStream *stream = &given.streams[given.stream_count++];
    must(bergy_files_read((const char *[]){ "column.csv" }, 1, NULL, stream, &err));
    return stream;
}

/* A checker that has refused an edit takes no more. Each lasts until the next is made. */
static bergy_schema_checker *new_checker(void)
{
    static bergy_schema_checker *checker;

    bergy_schema_checker_free(checker);
    must(bergy_schema_checker_new(table, &checker, &err));
    return checker;
}

/* A writer cannot be used after a fork, so each process opens its own. */
static bergy_writer *own_writer(void)
{
    static bergy_writer *writer;
    static pid_t process;

    if (process != getpid()) {
        process = getpid();
        must(bergy_writer_open(table, NULL, &writer, &err));
    }
    return writer;
}

/* It is for no rows, so that the table stays as it is. */
static bergy_ticket *new_ticket(void)
{
    bergy_writer *writer = NULL;
    bergy_ticket *ticket = NULL;
    struct ArrowArrayStream rows;

    must(bergy_table_scan(table, OPTIONS(bergy_scan_options, .filter = no_rows), &rows, &err));
    must(bergy_writer_open(table, NULL, &writer, &err));
    must(bergy_writer_submit(writer, &rows, NULL, &ticket, &err));
    bergy_writer_free(writer);
    return ticket;
}

static void *dirty_output(size_t size)
{
    given.output_sizes[given.output_count] = size;
    return memset(given.outputs[given.output_count++], 0xff, sizeof given.outputs[0]);
}

static const char *new_file(void)
{
    static char name[32];
    snprintf(name, sizeof name, "%d.csv", (int)getpid());
    return name;
}

static void check_refusal(const char *label, const char *name, bool takes_streams,
                          bergy_status status)
{
    static const unsigned char zeros[sizeof given.outputs[0]];

    expect(status == BERGY_INVALID && err.status == status, label, "it was not BERGY_INVALID");
    expect(status == BERGY_OK || strcasestr(err.message, name) != NULL, label, "it is not named");
    for (size_t i = 0; i < given.output_count; i++) {
        expect(status == BERGY_OK || memcmp(given.outputs[i], zeros, given.output_sizes[i]) == 0,
               label, "an output was not cleared");
    }
    for (size_t i = 0; i < given.stream_count; i++) {
        expect((given.streams[i].release == NULL) == takes_streams, label,
               takes_streams ? "a stream was not released" : "a stream was released");
    }
}

/* Returns true in a new child process, and false in the parent once that child has ended. */
static bool is_child(const char *label)
{
    int status = 0;
    pid_t child = fork();
    if (child != 0) {
        expect(waitpid(child, &status, 0) == child && status == 0, label, "it did not succeed");
    }
    return child == 0;
}

static void end_child(const char *label, bergy_status status)
{
    expect(status == BERGY_OK, label, bergy_status_name(status));
    fflush(stdout);
    _exit(status);
}

/* It stands for a visitor of any type, since it reads no argument. */
static bergy_status visit_nothing(void)
{
    return BERGY_OK;
}

static void append_to(const char *branch, bergy_table **subject)
{
    bergy_table *before = *subject;
    begin("appending");
    must(bergy_table_append(before, new_stream(), OPTIONS(bergy_change_options, .branch = branch),
                            NULL, subject, &err));
    bergy_table_release(before);
}

static void fill(bergy_catalog *into, bergy_table **new_table, bergy_view **new_view)
{
    must(bergy_catalog_create_namespace(into, NAME("db"), (bergy_properties){ 0 }, &err));
    must(bergy_catalog_create_table(into, NAME("db", "t"),
                                    OPTIONS(bergy_table_definition, schema, "name", "id"),
                                    new_table, &err));
    append_to("main", new_table);
    must(bergy_catalog_create_view(
        into, NAME("db", "v"),
        OPTIONS(bergy_view_definition, schema, &(bergy_view_query){ "spark", "SELECT 1" }, 1),
        new_view, &err));
}

static bergy_compaction *plan_compaction(const bergy_table *subject, char **group)
{
    bergy_compaction *made = NULL;
    must(bergy_compaction_plan(subject, OPTIONS(bergy_compaction_options, .rewrite_all = 1), &made,
                               &err));
    must(bergy_compaction_export(made, 0, group, &err));
    return made;
}

static void make_objects_on_disk(void)
{
    bergy_catalog *disk = NULL;

    must(bergy_catalog_open(OPTIONS(bergy_catalog_options, .local_folder = "."), &disk, &err));
    fill(disk, &disk_table, &disk_view);
    bergy_catalog_release(disk);
    must(bergy_table_plan(disk_table, NULL, &disk_plan, &err));
    must(bergy_plan_export(disk_plan, NULL, 0, &exported_plan, &err));
    must(bergy_table_export(disk_table, &exported_table, &err));
    bergy_compaction_free(plan_compaction(disk_table, &exported_group));
}

static void make_catalog(void)
{
    bergy_property settings[] = { { "uri", "memory:" }, { "warehouse", "memory:/warehouse" } };
    bergy_property source = { "metadata_location", bergy_table_metadata_location(disk_table) };
    bergy_table *external = NULL;

    must(bergy_catalog_open(
        OPTIONS(bergy_catalog_options, .properties = { settings, 2 }, .ignore_configuration = 1),
        &catalog, &err));
    io = bergy_catalog_io(catalog);
    fill(catalog, &table, &view);
    append_to("side", &table);
    side_snapshot_id = bergy_snapshot_id(bergy_table_snapshot_at(table, 1));
    must(bergy_catalog_create_namespace(catalog, NAME("empty"), (bergy_properties){ 0 }, &err));
    char *secret = NULL;
    must(bergy_catalog_add_client(
        catalog, "known", &(bergy_client_right){ NAME("db"), BERGY_RIGHT_READ }, 1, &secret, &err));
    bergy_free(secret);
    must(bergy_lake_create(
        catalog, NAME("db", "external"),
        OPTIONS(bergy_lake_definition, BERGY_LAKE_EXTERNAL, .format_properties = { &source, 1 }),
        &external, &err));
    bergy_table_release(external);
    must(bergy_lake_describe(catalog, NAME("db", "external"), &lake_entry, &err));
}

static void make_handles(void)
{
    char *group = NULL;

    must(bergy_schema_to_arrow(schema, BERGY_LAYOUT_DEFAULT, &arrow_schema, &err));
    must(bergy_input_open(io, "rows.csv", &input, &err));
    must(bergy_output_create(io, "memory:/output", &output, &err));
    must(bergy_expr_parse("id = 1", &expr, &err));
    must(bergy_pipe_new(&text_pipe, &err));
    must(bergy_pipe_feed(text_pipe, "id\n1\n2\n3\n4\n5\n", 13, &err));
    must(bergy_pipe_cut(text_pipe, NULL, false, &err));
    must(bergy_expr_parse("false", &no_rows, &err));
    must(bergy_expr_bind(expr, schema, false, &filter, &err));
    must(bergy_table_plan(table, OPTIONS(bergy_scan_options, .with_metrics = 1), &plan, &err));
    must(bergy_table_manifests(table, bergy_snapshot_id(bergy_plan_snapshot(plan)), &manifests,
                               &err));
    must(bergy_manifests_read(manifests, 0, &manifest_entries, &err));
    must(bergy_data_files_write(table, new_stream(), NULL, NULL, &data_files, &err));
    must(bergy_data_files_export(data_files, &exported_files, &err));
    compaction = plan_compaction(table, &group);
    must(bergy_compaction_rewrite(group, io, NULL, &rewritten_group, &err));
    bergy_free(group);
    must(bergy_transaction_begin(table, NULL, &transaction, &err));
    must(bergy_transaction_begin(table, NULL, &committed, &err));
    must(bergy_transaction_commit(committed, NULL, &err));
}

static void make_calls(void);

/* A reply exists only while a method of a back end runs, so the calls are made from one. */
static bergy_status load_table(void *context, bergy_identifier name, bergy_table_reply *reply,
                               bergy_error *cause)
{
    if (table_reply == NULL) {
        table_reply = reply;
        make_calls();
        begin("every call was made");
    }
    return BERGY_CANCELLED;
}

int main(void)
{
    const bergy_catalog_backend *backend =
        OPTIONS(bergy_catalog_backend, "test", .load_table = load_table);
    bergy_catalog *host = NULL;
    bergy_table *none = NULL;

    must(bergy_schema_parse("id long not null, name string", &schema, &err));
    make_objects_on_disk();
    make_catalog();
    make_handles();
    must(bergy_catalog_open(OPTIONS(bergy_catalog_options, .ignore_configuration = 1,
                                    .properties = { &(bergy_property){ "type", "test" }, 1 },
                                    .backends = &backend, .backend_count = 1),
                            &host, &err));
    bergy_status status = bergy_catalog_load_table(host, NAME("db", "t"), &none, &err);
    bergy_catalog_release(host);
    return failures > 0 || status != BERGY_CANCELLED;
}

#endif
