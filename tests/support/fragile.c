#include "support/fragile.h"

#include <stdatomic.h>
#include <stdio.h>

#include "base/alloc.h"
#include "io/backends.h"
#include "io/io.h"

#define WAREHOUSE "fragile:/lake"

struct saved_file {
    const char *location;
    struct bg_str bytes;
};

static void *store;
static char pointer[512], saved_pointer[512];
static struct bg_buf saved; /* struct saved_file */

static enum test_fault fault;
static bool is_armed, persists;
static atomic_long countdown;

static bool is_due(void)
{
    long left = atomic_fetch_sub(&countdown, 1);
    return left == 0 || (left < 0 && persists);
}

static bergy_status call(bergy_error *err)
{
    return is_armed && fault != TEST_NO_MEMORY && is_due() ? bg_fail(err, BERGY_IO, "it broke")
                                                           : BERGY_OK;
}

#define UNLESS_FAILED(method, ...)                                                                 \
    ((void)context,                                                                                \
     call(err) != BERGY_OK ? BERGY_IO : bg_memory_storage.method(store, __VA_ARGS__, err))

static bergy_status open_file(void *context, const char *location, void **file, uint64_t *size,
                              bergy_error *err)
{
    return UNLESS_FAILED(open, location, file, size);
}

static bergy_status read_file(void *context, void *file, uint64_t offset, void *out, size_t len,
                              bergy_error *err)
{
    return UNLESS_FAILED(read, file, offset, out, len);
}

static bergy_status create_file(void *context, const char *location, void **file, bergy_error *err)
{
    return UNLESS_FAILED(create, location, file);
}

static bergy_status write_file(void *context, void *file, const void *data, size_t len,
                               bergy_error *err)
{
    return UNLESS_FAILED(write, file, data, len);
}

static bergy_status finish_file(void *context, void *file, bergy_error *err)
{
    return UNLESS_FAILED(finish, file);
}

static bergy_status remove_file(void *context, const char *location, bergy_error *err)
{
    return UNLESS_FAILED(remove, location);
}

static bergy_status list_files(void *context, const char *folder, bergy_file_visitor visit,
                               void *visit_context, bergy_error *err)
{
    return UNLESS_FAILED(list, folder, visit, visit_context);
}

static bergy_status load_namespace(void *context, bergy_identifier name,
                                   bergy_property_visitor visit, void *visit_context,
                                   bergy_error *err)
{
    (void)context, (void)name, (void)visit, (void)visit_context;
    return call(err);
}

static bergy_status load_table(void *context, bergy_identifier name, bergy_table_reply *reply,
                               bergy_error *err)
{
    bergy_status rc = call(err);

    (void)context;
    if (rc == BERGY_OK && (pointer[0] == '\0' || strcmp(name.parts[0], "db") != 0)) {
        return BERGY_NO_SUCH_TABLE;
    }
    if (rc == BERGY_OK) {
        bergy_table_reply_set(reply, pointer, NULL, 0, NULL);
    }
    return rc;
}

static bergy_status swap_table(void *context, bergy_identifier name, const bergy_table_swap *swap,
                               bergy_error *err)
{
    bergy_status rc = call(err);

    (void)context, (void)name;
    assert_string_equal(swap->expected_location != NULL ? swap->expected_location : "", pointer);
    if (rc == BERGY_OK || fault == TEST_REPLY_LOST) {
        (void)snprintf(pointer, sizeof pointer, "%s", swap->metadata_location);
    }
    return rc != BERGY_OK && fault == TEST_REPLY_LOST ? BERGY_COMMIT_UNKNOWN : rc;
}

static void renew_store(void)
{
    bg_memory_storage.destroy(store);
    store = bg_memory_store_new();
    assert_non_null(store);
}

bergy_catalog *test_fragile_open(void)
{
    const bergy_storage storage = { .struct_size = sizeof storage,
                                    .open = open_file,
                                    .read = read_file,
                                    .close = bg_memory_storage.close,
                                    .create = create_file,
                                    .write = write_file,
                                    .finish = finish_file,
                                    .abort = bg_memory_storage.abort,
                                    .remove = remove_file,
                                    .list = list_files };
    const bergy_catalog_backend backend = { .struct_size = sizeof backend,
                                            .types = "fragile",
                                            .load_namespace = load_namespace,
                                            .load_table = load_table,
                                            .swap_table = swap_table };
    bergy_catalog_options options = { .struct_size = sizeof options,
                                      .properties =
                                          test_properties("type=fragile warehouse=" WAREHOUSE),
                                      .ignore_configuration = 1,
                                      .backends = &(const bergy_catalog_backend *){ &backend },
                                      .backend_count = 1 };
    bergy_catalog *catalog = NULL;

    renew_store();
    pointer[0] = '\0';
    assert_ok(bergy_io_new((bergy_properties){ 0 }, &options.io, &test_error));
    assert_ok(bergy_io_mount(options.io, "fragile", &storage, NULL, &test_error));
    assert_ok(bergy_catalog_open(&options, &catalog, &test_error));
    bergy_io_release(options.io);
    return catalog;
}

static bergy_status save_file(void *context, const bergy_file_info *info, bergy_error *err)
{
    uint8_t *bytes = bg_arena_alloc(test_arena(), info->size_bytes, 1);
    struct saved_file copy = { bg_arena_strdup(test_arena(), info->location),
                               bg_str_of(bytes, info->size_bytes) };
    uint64_t size = 0;
    void *file = NULL;

    assert_ok(open_file(context, info->location, &file, &size, err));
    assert_ok(read_file(context, file, 0, bytes, size, err));
    bg_memory_storage.close(store, file);
    bg_buf_append(&saved, &copy, sizeof copy);
    return BERGY_OK;
}

void test_fragile_save(void)
{
    saved.len = 0;
    assert_ok(list_files(NULL, WAREHOUSE "/", save_file, NULL, &test_error));
    memcpy(saved_pointer, pointer, sizeof pointer);
}

void test_fragile_restore(void)
{
    renew_store();
    for (size_t i = 0; i < BG_BUF_COUNT(&saved, struct saved_file); i++) {
        const struct saved_file *copy = &BG_BUF_ITEMS(&saved, struct saved_file)[i];
        void *file = NULL;
        assert_ok(create_file(NULL, copy->location, &file, &test_error));
        assert_ok(write_file(NULL, file, copy->bytes.data, copy->bytes.len, &test_error));
        assert_ok(finish_file(NULL, file, &test_error));
    }
    memcpy(pointer, saved_pointer, sizeof pointer);
}

bool test_fragile_has_moved(void)
{
    return strcmp(pointer, saved_pointer) != 0;
}

static bergy_status count_file(void *context, const bergy_file_info *info, bergy_error *err)
{
    (void)info, (void)err;
    ++*(long *)context;
    return BERGY_OK;
}

long test_fragile_files_added(void)
{
    long count = -(long)BG_BUF_COUNT(&saved, struct saved_file);
    assert_ok(list_files(NULL, WAREHOUSE "/", count_file, &count, &test_error));
    return count;
}

void test_fragile_arm(enum test_fault kind, long count, bool is_persistent)
{
    fault = kind;
    persists = is_persistent;
    countdown = count;
    is_armed = true;
    bg_alloc_set_fault_hook(kind == TEST_NO_MEMORY ? is_due : NULL);
}

bool test_fragile_disarm(void)
{
    bg_alloc_set_fault_hook(NULL);
    is_armed = false;
    return countdown < 0;
}
