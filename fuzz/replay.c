/* Runs each target on its seeds and on findings/<target>/. Given a folder, writes the seeds there.
 */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"
#include "io/io.h"
#include "support/avro.h"
#include "world.h"

static struct bg_buf seeds; /* struct bg_str */

static void keep_seed(struct bg_str seed)
{
    struct bg_str kept = bg_str_of(bg_arena_copy(test_arena(), seed.data, seed.len), seed.len);
    bg_buf_append(&seeds, &kept, sizeof kept);
}

static size_t make_seeds(const struct fuzz_target *target)
{
    seeds.len = 0;
    fuzz_world_reset(1);
    target->seed(keep_seed);
    assert_true(seeds.len > 0);
    return BG_BUF_COUNT(&seeds, struct bg_str);
}

/* From memory of its exact size, so that the sanitizer sees one byte too many. */
static void run_alone(const struct fuzz_target *target, struct bg_str input)
{
    void *copy = malloc(BG_MAX(input.len, 1));
    assert_non_null(copy);
    bg_copy(copy, input.data, input.len);
    fuzz_run(target, bg_str_of(copy, input.len));
    free(copy);
}

static bergy_status run_finding(void *target, const bergy_file_info *file, bergy_error *err)
{
    (void)err;
    print_message("%s\n", file->location);
    run_alone(target, test_file_bytes(file->location));
    return BERGY_OK;
}

static void replay(void **state)
{
    const struct fuzz_target *target = *state;

    for (size_t i = 0, count = make_seeds(target); i < count; i++) {
        run_alone(target, BG_BUF_ITEMS(&seeds, struct bg_str)[i]);
    }
    assert_ok(bg_io_list(test_io(),
                         bg_arena_printf(test_arena(), "%s/%s", FUZZ_FINDINGS_DIR, target->name),
                         run_finding, *state, &test_error));
}

static void write_seeds(const struct fuzz_target *target, const char *folder)
{
    for (size_t i = 0, count = make_seeds(target); i < count; i++) {
        const char *path = bg_arena_printf(test_arena(), "%s/%s/seed-%zu", folder, target->name, i);
        assert_ok(
            bg_io_replace(test_io(), path, BG_BUF_ITEMS(&seeds, struct bg_str)[i], &test_error));
    }
}

int main(int argc, char **argv)
{
    int failures = 0;

    for (size_t i = 0; fuzz_target_at(i) != NULL; i++) {
        const struct fuzz_target *target = fuzz_target_at(i);
        const struct CMUnitTest tests[] = { { target->name, replay, NULL, NULL, (void *)target } };
        if (argc > 1) {
            write_seeds(target, argv[1]);
        } else {
            failures += cmocka_run_group_tests(tests, NULL, NULL);
        }
    }
    return failures;
}
