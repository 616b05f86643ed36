/* This program's own system calls take the place of the C library's, and note what was synced. */
#include <errno.h>
#include <ftw.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "support/written.h"
#include "write/writer.h"

#define PARTITIONS 150

static struct disk {
    long type;
    const char *kernel;
    int failure;
    const char *folder;
    size_t synced_singly, synced_together, filled;
} disk;

static int count_if_filled(const char *path, const struct stat *info, int kind)
{
    (void)path;
    disk.filled += kind == FTW_F && info->st_size > 0;
    return 0;
}

static size_t count_files(void)
{
    disk.filled = 0;
    assert_int_equal(ftw(disk.folder, count_if_filled, 8), 0);
    return disk.filled;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int fdatasync(int descriptor)
{
    disk.synced_singly += descriptor >= 0;
    return 0;
}

int syncfs(int descriptor)
{
    disk.synced_together = descriptor >= 0 ? count_files() : 0;
    errno = disk.failure;
    return disk.failure != 0 ? -1 : 0;
}

int fstatfs(int descriptor, struct statfs *out)
{
    *out = (struct statfs){ .f_type = disk.type };
    return descriptor >= 0 ? 0 : -1;
}

int uname(struct utsname *out)
{
    snprintf(out->release, sizeof out->release, "%s", disk.kernel != NULL ? disk.kernel : "6.1");
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static bergy_status write_to(struct disk given)
{
    disk = given;
    disk.folder = test_folder();
    struct test_table *table = test_table_new((struct test_table_text){
        .columns = "x int", .spec = "x", .properties = { { "write.data.path", disk.folder } } });
    bergy_runtime runtime = { .struct_size = sizeof runtime, .threads = 1 };
    struct bg_buf text = { 0 };
    struct bg_writer *writer = NULL;
    struct bg_data_file *files;
    size_t count;

    for (size_t i = 0; i < PARTITIONS; i++) {
        bg_buf_printf(&text, "%s[%zu]%s", i == 0 ? "[" : "", i, i + 1 < PARTITIONS ? "," : "]");
    }
    struct bg_column rows = test_batch(table->metadata->schema->type, test_text(&text));
    assert_ok(bg_writer_open(table->io, table->metadata, &runtime, NULL, &writer, &test_error));
    assert_ok(bg_writer_push(writer, &rows, &test_error));
    bergy_status rc = bg_writer_finish(writer, test_arena(), &files, &count, &test_error);
    bg_writer_close(writer);
    test_table_free(table);
    return rc;
}

static void many_files_share_one_sync_after_the_last(void **state)
{
    (void)state;
    assert_ok(write_to((struct disk){ .type = XFS_SUPER_MAGIC, .kernel = "5.17.0" }));
    assert_int_equal(disk.synced_singly, 64);
    assert_int_equal(disk.synced_together, PARTITIONS);
}

static void each_is_synced_where_that_cannot_be_trusted(void **state)
{
    const struct disk disks[] = { { .type = NFS_SUPER_MAGIC },
                                  { .type = EXT4_SUPER_MAGIC, .kernel = "5.15.0-91" } };
    (void)state;
    for (size_t i = 0; i < BG_COUNT(disks); i++) {
        assert_ok(write_to(disks[i]));
        assert_int_equal(disk.synced_singly, PARTITIONS);
        assert_int_equal(disk.synced_together, 0);
    }
}

static void a_failed_sync_fails_the_write(void **state)
{
    (void)state;
    assert_fails(write_to((struct disk){ .type = EXT4_SUPER_MAGIC, .failure = EIO }), BERGY_IO,
                 "cannot sync the disk");
    assert_int_equal(count_files(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_files_share_one_sync_after_the_last),
        cmocka_unit_test(each_is_synced_where_that_cannot_be_trusted),
        cmocka_unit_test(a_failed_sync_fails_the_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
