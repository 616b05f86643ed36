/* The errors and the memory of one run of the command. */
#include "cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cleanup {
    struct cleanup *next;
    void (*release)(void *);
    void *object;
};

static void set_error(struct cli *cli, bergy_status status, const char *format, va_list args)
{
    bergy_error err = { .status = status };
    vsnprintf(err.message, sizeof err.message, format, args);
    cli->err = err;
}

bergy_status fail(struct cli *cli, bergy_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set_error(cli, status, format, args);
    va_end(args);
    return status;
}

bergy_status misuse(struct cli *cli, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set_error(cli, BERGY_INVALID, format, args);
    va_end(args);
    cli->misused = true;
    return BERGY_INVALID;
}

static _Noreturn void out_of_memory(void)
{
    fputs("bergy: out of memory\n", stderr);
    exit(1);
}

void *resize(void *memory, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        out_of_memory();
    }
    void *resized = realloc(memory, bytes > 0 ? bytes : 1);
    if (resized == NULL) {
        out_of_memory();
    }
    return resized;
}

void defer(struct cli *cli, void (*release)(void *), void *object)
{
    struct cleanup *cleanup = resize(NULL, 1, sizeof *cleanup);
    *cleanup = (struct cleanup){ cli->cleanups, release, object };
    cli->cleanups = cleanup;
}

void *allocate(struct cli *cli, size_t count, size_t size)
{
    void *memory = resize(NULL, count, size);
    memset(memory, 0, count * size);
    defer(cli, free, memory);
    return memory;
}

char *format_text(struct cli *cli, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int len = vasprintf(&text, format, args);
    va_end(args);
    if (len < 0) {
        out_of_memory();
    }
    defer(cli, free, text);
    return text;
}

const char *suggestion(struct cli *cli, const char *name, const char *const *candidates,
                       size_t count)
{
    const char *near = bergy_nearest_name(name, candidates, count);
    return near != NULL ? format_text(cli, "; did you mean '%s'?", near) : "";
}

static void release_stream(void *object)
{
    struct ArrowArrayStream *stream = object;
    if (stream->release != NULL) {
        stream->release(stream);
    }
}

struct ArrowArrayStream *new_stream(struct cli *cli)
{
    struct ArrowArrayStream *stream = allocate(cli, 1, sizeof *stream);
    defer(cli, release_stream, stream);
    return stream;
}

bergy_status stream_schema(struct cli *cli, struct ArrowArrayStream *stream,
                           struct ArrowSchema *out)
{
    if (stream->get_schema(stream, out) != 0) {
        return fail(cli, BERGY_IO, "cannot read the columns: %s", stream->get_last_error(stream));
    }
    return BERGY_OK;
}

static void release_table(void *table)
{
    bergy_table_release(table);
}

void keep_table(struct cli *cli, bergy_table *table)
{
    defer(cli, release_table, table);
}

static void release_catalog(void *catalog)
{
    bergy_catalog_release(catalog);
}

void keep_catalog(struct cli *cli, bergy_catalog *catalog)
{
    defer(cli, release_catalog, catalog);
}

static void release_schema(void *schema)
{
    bergy_schema_free(schema);
}

void keep_schema(struct cli *cli, bergy_schema *schema)
{
    defer(cli, release_schema, schema);
}

static void release_transaction(void *transaction)
{
    bergy_transaction_free(transaction);
}

void keep_transaction(struct cli *cli, bergy_transaction *transaction)
{
    defer(cli, release_transaction, transaction);
}

void release_since(struct cli *cli, const struct cleanup *mark)
{
    while (cli->cleanups != mark) {
        struct cleanup *cleanup = cli->cleanups;
        cli->cleanups = cleanup->next;
        cleanup->release(cleanup->object);
        free(cleanup);
    }
}

void cli_dispose(struct cli *cli)
{
    release_since(cli, NULL);
}
