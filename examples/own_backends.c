/*
 * A store and a catalog of your own, for docs/backends.md. The store keeps files in memory under
 * the scheme `toy:`, and the catalog keeps the pointer of one table.
 */
#include <bergy/bergy.h>
#include <bergy/sys/catalog.h>
#include <bergy/sys/storage.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct file {
    struct file *next;
    char *location, *bytes;
    size_t len;
};

/* Methods are called from many threads at once. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct file *files;
static char pointer[1024];

static bergy_status fail(bergy_error *err, bergy_status status, const char *cause)
{
    snprintf(err->message, sizeof err->message, "%s", cause);
    return status;
}

static bergy_status open_file(void *context, const char *location, void **handle,
                              uint64_t *size_bytes, bergy_error *err)
{
    (void)context;
    pthread_mutex_lock(&lock);
    struct file *file = files;
    pthread_mutex_unlock(&lock);
    while (file != NULL && strcmp(file->location, location) != 0) {
        file = file->next;
    }
    if (file == NULL) {
        return fail(err, BERGY_NOT_FOUND, "no such file");
    }
    *handle = file;
    *size_bytes = file->len;
    return BERGY_OK;
}

static bergy_status read_file(void *context, void *handle, uint64_t offset, void *out, size_t len,
                              bergy_error *err)
{
    (void)context, (void)err;
    memcpy(out, ((struct file *)handle)->bytes + offset, len);
    return BERGY_OK;
}

static void close_file(void *context, void *handle)
{
    (void)context, (void)handle;
}

static void abort_file(void *context, void *handle)
{
    struct file *file = handle;
    (void)context;
    free(file->location);
    free(file->bytes);
    free(file);
}

static bergy_status create_file(void *context, const char *location, void **handle,
                                bergy_error *err)
{
    struct file *file = calloc(1, sizeof *file);
    (void)context;
    if (file == NULL || (file->location = strdup(location)) == NULL) {
        free(file);
        return fail(err, BERGY_NO_MEMORY, "out of memory");
    }
    *handle = file;
    return BERGY_OK;
}

static bergy_status write_file(void *context, void *handle, const void *data, size_t len,
                               bergy_error *err)
{
    struct file *file = handle;
    char *bytes = realloc(file->bytes, file->len + len + 1);
    (void)context;
    if (bytes == NULL) {
        return fail(err, BERGY_NO_MEMORY, "out of memory");
    }
    memcpy(bytes + file->len, data, len);
    file->bytes = bytes;
    file->len += len;
    return BERGY_OK;
}

/* Only now can a reader find the file. A real store must also have made it durable. */
static bergy_status finish_file(void *context, void *handle, bergy_error *err)
{
    struct file *file = handle;
    (void)context, (void)err;
    pthread_mutex_lock(&lock);
    file->next = files;
    files = file;
    pthread_mutex_unlock(&lock);
    return BERGY_OK;
}

static bergy_status list_files(void *context, const char *folder, bergy_file_visitor visit,
                               void *visit_context, bergy_error *err)
{
    bergy_status status = BERGY_OK;
    (void)context;
    pthread_mutex_lock(&lock);
    const struct file *file = files;
    pthread_mutex_unlock(&lock);
    for (; file != NULL && status == BERGY_OK; file = file->next) {
        if (strncmp(file->location, folder, strlen(folder)) == 0) {
            status = visit(visit_context, &(bergy_file_info){ file->location, file->len, 0 }, err);
        }
    }
    return status;
}

static bergy_status load_namespace(void *context, bergy_identifier name,
                                   bergy_property_visitor visit, void *visit_context,
                                   bergy_error *err)
{
    (void)context, (void)visit, (void)visit_context, (void)err;
    return name.count == 1 && strcmp(name.parts[0], "db") == 0 ? BERGY_OK : BERGY_NO_SUCH_NAMESPACE;
}

static bool is_the_table(bergy_identifier name)
{
    return name.count == 2 && strcmp(name.parts[0], "db") == 0 && strcmp(name.parts[1], "t") == 0;
}

static bergy_status load_table(void *context, bergy_identifier name, bergy_table_reply *reply,
                               bergy_error *err)
{
    (void)context, (void)err;
    pthread_mutex_lock(&lock);
    bool exists = is_the_table(name) && pointer[0] != '\0';
    if (exists) {
        bergy_table_reply_set(reply, pointer, NULL, 0, NULL);
    }
    pthread_mutex_unlock(&lock);
    return exists ? BERGY_OK : BERGY_NO_SUCH_TABLE;
}

/* Compare and swap. The library does the rest of a commit, and its retries. */
static bergy_status swap_table(void *context, bergy_identifier name, const bergy_table_swap *swap,
                               bergy_error *err)
{
    const char *expected = swap->expected_location != NULL ? swap->expected_location : "";
    bergy_status status = BERGY_OK;
    (void)context;
    if (!is_the_table(name) || strlen(swap->metadata_location) >= sizeof pointer) {
        return fail(err, BERGY_UNSUPPORTED, "this catalog holds only db.t, at a short location");
    }
    pthread_mutex_lock(&lock);
    if (strcmp(pointer, expected) == 0) {
        snprintf(pointer, sizeof pointer, "%s", swap->metadata_location);
    } else {
        status = expected[0] != '\0' ? fail(err, BERGY_CONFLICT, "it has moved") : BERGY_EXISTS;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static const bergy_storage storage = { .struct_size = sizeof storage,
                                       .open = open_file,
                                       .read = read_file,
                                       .close = close_file,
                                       .create = create_file,
                                       .write = write_file,
                                       .finish = finish_file,
                                       .abort = abort_file,
                                       .list = list_files };

static const bergy_catalog_backend backend = { .struct_size = sizeof backend,
                                               .types = "toy",
                                               .load_namespace = load_namespace,
                                               .load_table = load_table,
                                               .swap_table = swap_table };

static bergy_error error;

static void check(bergy_status status)
{
    if (status != BERGY_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static bergy_catalog *open_catalog(void)
{
    const bergy_property settings[] = { { "type", "toy" }, { "warehouse", "toy:/lake" } };
    const bergy_catalog_backend *backends[] = { &backend };
    bergy_catalog_options options = BERGY_INIT(bergy_catalog_options);
    bergy_catalog *catalog;

    options.properties = (bergy_properties){ settings, 2 };
    options.ignore_configuration = 1;
    options.backends = backends;
    options.backend_count = 1;
    check(bergy_io_new(options.properties, &options.io, &error));
    check(bergy_io_mount(options.io, "toy", &storage, NULL, &error));
    check(bergy_catalog_open(&options, &catalog, &error));
    bergy_io_release(options.io);
    return catalog;
}

/* Copies a file of one column, `id`, to another by way of the table. */
int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: own_backends INPUT_FILE OUTPUT_FILE\n");
        return 2;
    }
    bergy_catalog *catalog = open_catalog();
    bergy_identifier name = { (const char *[]){ "db", "t" }, 2 };
    bergy_table_definition definition = BERGY_INIT(bergy_table_definition);
    bergy_table *empty, *filled;
    bergy_schema *schema;
    struct ArrowArrayStream rows;

    check(bergy_schema_parse("id long", &schema, &error));
    definition.schema = schema;
    check(bergy_catalog_create_table(catalog, name, &definition, &empty, &error));
    check(bergy_files_read((const char *[]){ argv[1] }, 1, NULL, &rows, &error));
    check(bergy_table_append(empty, &rows, NULL, NULL, &filled, &error));
    check(bergy_table_scan(filled, NULL, &rows, &error));
    check(bergy_files_write(&rows, argv[2], NULL, NULL, &error));

    bergy_schema_free(schema);
    bergy_table_release(empty);
    bergy_table_release(filled);
    bergy_catalog_release(catalog);
    return 0;
}
