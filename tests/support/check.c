#include "support/check.h"

#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"

bergy_error test_error;

static struct bg_arena arena;
static char scratch_root[4096];

void check_status(bergy_status actual, bergy_status expected, const char *words, const char *file,
                  int line)
{
    if (actual != expected || (words != NULL && strstr(test_error.message, words) == NULL)) {
        print_error("wanted status %d with \"%s\", got %d with \"%s\"\n", expected,
                    words != NULL ? words : "", actual,
                    actual != BERGY_OK ? test_error.message : "");
        _fail(file, line);
        abort();
    }
}

struct bg_arena *test_arena(void)
{
    return &arena;
}

const char *test_text(struct bg_buf *buf)
{
    const char *text = bg_arena_take(&arena, buf);
    assert_non_null(text);
    return text;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch_root(void)
{
    nftw(scratch_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *test_folder(void)
{
    if (scratch_root[0] == '\0') {
        const char *parent = getenv("TMPDIR");
        (void)snprintf(scratch_root, sizeof scratch_root, "%s/bergy-test-XXXXXX",
                       parent != NULL ? parent : "/tmp");
        assert_non_null(mkdtemp(scratch_root));
        assert_int_equal(atexit(remove_scratch_root), 0);
    }
    char *folder = bg_arena_printf(&arena, "%s/XXXXXX", scratch_root);
    assert_non_null(mkdtemp(folder));
    return folder;
}

const char *test_corpus_path(const char *relative)
{
    if (access(TEST_CORPUS_DIR, R_OK) != 0) {
        if (getenv("CI") != NULL) {
            fail_msg("the corpus is absent from %s", TEST_CORPUS_DIR);
        }
        print_message("skipped: the corpus is absent from %s\n", TEST_CORPUS_DIR);
        skip();
    }
    return bg_arena_printf(&arena, "%s/%s", TEST_CORPUS_DIR, relative);
}

const char *test_source_path(const char *relative)
{
    return bg_arena_printf(test_arena(), "%s/%s", TEST_SOURCE_DIR, relative);
}

uint64_t test_random(uint64_t *state)
{
    uint64_t z = *state += UINT64_C(0x9E3779B97F4A7C15);
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return z ^ z >> 31;
}

static atomic_long allocations_until_fault;

static bool allocation_fails(void)
{
    return atomic_fetch_sub(&allocations_until_fault, 1) == 0;
}

void test_each_allocation_fault(bergy_status (*attempt)(void *context), void *context)
{
    for (long n = 0;; n++) {
        atomic_store(&allocations_until_fault, n);
        bg_alloc_set_fault_hook(allocation_fails);
        bergy_status status = attempt(context);
        bg_alloc_set_fault_hook(NULL);
        if (status != BERGY_NO_MEMORY) {
            assert_ok(status);
        }
        if (atomic_load(&allocations_until_fault) >= 0) {
            assert_ok(status);
            return;
        }
    }
}
