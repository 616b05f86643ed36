/*
 * This program's syncs, and SQLite's, take the place of the C library's. Each notes what it makes
 * durable, so the disk can be built again as a power cut after any of them would have left it.
 */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/posix.h"
#include "support/tables.h"

#define COMMITS 3
#define MAX_NOTES 4096

struct entry {
    const char *name;
    ino_t inode;
    bool is_folder;
};

/* The bytes of a file, or the entries of a folder. */
struct note {
    ino_t inode;
    struct bg_buf content;
};

static struct disk {
    const char *root;
    bool is_on;
    /* Names reach the disk whether they are synced or not, and only the files' bytes are lost. */
    bool keeps_names;
    struct note notes[MAX_NOTES];
    size_t note_count;
    struct bg_buf cuts; /* size_t: the count of notes after each sync. */
    struct bg_buf held; /* int: descriptors, which keep the numbers of inodes from being reused. */
    struct bg_arena arena;
} disk;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int hold(int folder, const char *name, struct stat *info)
{
    int descriptor = openat(folder, name, O_PATH);
    assert_int_equal(fstat(descriptor, info), 0);
    bg_buf_append(&disk.held, &descriptor, sizeof descriptor);
    return descriptor;
}

static void take_note(const char *path, bool descends)
{
    struct stat info;
    struct bg_buf content = { 0 };

    hold(AT_FDCWD, path, &info);
    DIR *folder = S_ISDIR(info.st_mode) ? opendir(path) : NULL;
    for (const struct dirent *found; folder != NULL && (found = readdir(folder)) != NULL;) {
        if (found->d_name[strspn(found->d_name, ".")] != '\0') {
            struct entry entry = { bg_arena_strdup(&disk.arena, found->d_name), found->d_ino,
                                   found->d_type == DT_DIR };
            bg_buf_append(&content, &entry, sizeof entry);
            if (descends && entry.is_folder) {
                take_note(bg_arena_printf(&disk.arena, "%s/%s", path, entry.name), true);
            }
        }
    }
    if (folder != NULL) {
        closedir(folder);
    } else {
        int descriptor = open(path, O_RDONLY);
        assert_ok(bg_posix_drain(descriptor, BG_MIB, &content, &test_error));
        /* Closing it now would drop SQLite's locks. */
        bg_buf_append(&disk.held, &descriptor, sizeof descriptor);
    }
    assert_true(disk.note_count < MAX_NOTES);
    disk.notes[disk.note_count++] = (struct note){ info.st_ino, content };
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
BERGY_API int fsync(int descriptor)
{
    char path[64];

    pthread_mutex_lock(&lock);
    if (disk.is_on) {
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
        take_note(path, false);
        if (disk.keeps_names) {
            take_note(disk.root, true);
        }
        bg_buf_append(&disk.cuts, &disk.note_count, sizeof disk.note_count);
    }
    pthread_mutex_unlock(&lock);
    return 0;
}

BERGY_API int fdatasync(int descriptor)
{
    return fsync(descriptor);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Makes `path` from the first `count` notes. What was never synced is empty. */
static void rebuild(const char *path, struct entry entry, size_t count)
{
    struct bg_buf content = { 0 };

    for (size_t i = 0; i < count; i++) {
        content = disk.notes[i].inode == entry.inode ? disk.notes[i].content : content;
    }
    if (!entry.is_folder) {
        int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
        assert_ok(bg_posix_write(descriptor, 0, content.data, content.len, &test_error));
        close(descriptor);
        return;
    }
    assert_int_equal(mkdir(path, 0700), 0);
    for (size_t i = 0; i < BG_BUF_COUNT(&content, struct entry); i++) {
        struct entry child = BG_BUF_ITEMS(&content, struct entry)[i];
        rebuild(bg_arena_printf(&disk.arena, "%s/%s", path, child.name), child, count);
    }
}

static bergy_catalog *open_catalog(const char *type)
{
    bergy_catalog_options options = { sizeof options, .ignore_configuration = 1 };
    bergy_catalog *catalog = NULL;

    options.properties = test_properties(
        bg_arena_printf(test_arena(), "type=%s uri=sqlite:///%s/c.db warehouse=%s/lake", type,
                        disk.root, disk.root));
    assert_ok(bergy_catalog_open(&options, &catalog, &test_error));
    return catalog;
}

/* The nth commit leaves the one row n, in a new partition's folder. The first creates the table. */
static void commit(bergy_catalog *catalog, size_t n)
{
    bergy_table_definition definition =
        test_define((struct test_definition){ .columns = "n int", .partition_by = "n" });
    bergy_transaction *transaction = NULL;
    bergy_table *table = NULL;

    if (bergy_catalog_load_table(catalog, test_name("db.t"), &table, NULL) == BERGY_OK) {
        assert_ok(bergy_transaction_begin(table, NULL, &transaction, &test_error));
    } else {
        assert_ok(bergy_transaction_create(catalog, test_name("db.t"), &definition, NULL,
                                           &transaction, &test_error));
    }
    assert_ok(bergy_transaction_overwrite(
        transaction, test_stream("n int", bg_arena_printf(test_arena(), "[[%zu]]", n)), NULL, NULL,
        &test_error));
    assert_ok(bergy_transaction_commit(transaction, NULL, &test_error));
    bergy_transaction_free(transaction);
    bergy_table_release(table);
}

/* How many of the commits the disk shows. */
static size_t commits_found(bergy_catalog *catalog)
{
    bergy_verify_options options = { sizeof options, .deep = 1 };
    bergy_verify_report report = BERGY_INIT(bergy_verify_report);
    bergy_table *table = NULL;
    bergy_status status = bergy_catalog_load_table(catalog, test_name("db.t"), &table, &test_error);

    if (status == BERGY_NO_SUCH_TABLE || status == BERGY_NO_SUCH_NAMESPACE) {
        return 0;
    }
    assert_ok(status);
    assert_ok(bergy_table_verify(table, &options, &report, &test_error));
    assert_int_equal(report.faults, 0);
    assert_string_equal(test_scan_with(table, test_scan_options(NULL, NULL)),
                        bg_arena_printf(test_arena(), "[[%d]]", (int)report.snapshots));
    bergy_table_release(table);
    return report.snapshots;
}

static void check_cut(const char *type, ino_t root, size_t notes, size_t acknowledged)
{
    assert_int_equal(rename(disk.root, test_folder()), 0);
    rebuild(disk.root, (struct entry){ NULL, root, true }, notes);
    bergy_catalog *catalog = open_catalog(type);
    size_t found = commits_found(catalog);
    assert_in_range(found, acknowledged, acknowledged + 1);
    /* Whatever the cut left behind is not in the way. */
    if (found > 0) {
        commit(catalog, found + 1);
        assert_int_equal(commits_found(catalog), found + 1);
    }
    bergy_catalog_release(catalog);
}

static void forget_disk(void)
{
    for (size_t i = 0; i < disk.note_count; i++) {
        bg_buf_dispose(&disk.notes[i].content);
    }
    for (size_t i = 0; i < BG_BUF_COUNT(&disk.held, int); i++) {
        close(BG_BUF_ITEMS(&disk.held, int)[i]);
    }
    bg_buf_dispose(&disk.held);
    bg_buf_dispose(&disk.cuts);
    bg_arena_dispose(&disk.arena);
    disk.note_count = 0;
}

static void cut_after_each_sync(const char *type, bool keeps_names)
{
    size_t notes_at[COMMITS];
    struct stat root;

    disk.root = test_folder();
    disk.keeps_names = keeps_names;
    disk.is_on = true;
    hold(AT_FDCWD, disk.root, &root);
    bergy_catalog *catalog = open_catalog(type);
    assert_ok(bergy_catalog_create_namespace(catalog, test_name("db"), test_properties(NULL),
                                             &test_error));
    for (size_t i = 0; i < COMMITS; i++) {
        commit(catalog, i + 1);
        notes_at[i] = disk.note_count;
    }
    bergy_catalog_release(catalog);
    disk.is_on = false;
    for (size_t i = 0, acknowledged = 0; i < BG_BUF_COUNT(&disk.cuts, size_t); i++) {
        size_t notes = BG_BUF_ITEMS(&disk.cuts, size_t)[i];
        acknowledged += acknowledged < COMMITS && notes == notes_at[acknowledged];
        check_cut(type, root.st_ino, notes, acknowledged);
        assert_true(notes < disk.note_count || acknowledged == COMMITS);
    }
    assert_true(disk.cuts.len > 0);
    forget_disk();
}

static void a_commit_to_sqlite_survives(void **state)
{
    (void)state;
    cut_after_each_sync("sql", false);
    cut_after_each_sync("sql", true);
}

static void a_commit_to_a_hadoop_catalog_survives(void **state)
{
    (void)state;
    cut_after_each_sync("hadoop", false);
    cut_after_each_sync("hadoop", true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_commit_to_sqlite_survives),
        cmocka_unit_test(a_commit_to_a_hadoop_catalog_survives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
