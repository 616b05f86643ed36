/* What the targets share. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

#include "column/arrow.h"
#include "io/backends.h"
#include "io/io.h"
#include "load/jsonl/jsonl.h"
#include "world.h"

/* A few bytes can stand for billions of rows, which take time but no new path. */
#define MAX_BATCHES 4
#define MAX_PRINTED_ROWS 64
#define MAX_PRINTED_BYTES BG_MIB

const bergy_runtime fuzz_runtime = { .struct_size = sizeof(bergy_runtime), .threads = 1 };

const struct fuzz_target *fuzz_target_at(size_t index)
{
#define FUZZ_ENTRY(name) { #name, fuzz_##name, fuzz_##name##_seeds },
    static const struct fuzz_target targets[] = { FUZZ_TARGETS(FUZZ_ENTRY) };
    return index < BG_COUNT(targets) ? &targets[index] : NULL;
}

void fuzz_run(const struct fuzz_target *target, struct bg_str input)
{
    fuzz_world_reset(1);
    target->run(input);
}

void fuzz_check(bool holds, const char *what, const char *file, int line)
{
    if (!holds) {
        (void)fprintf(stderr, "%s:%d: %s does not hold\n", file, line, what);
        abort();
    }
}

bool fuzz_ok(bergy_status status, const bergy_error *err)
{
    fuzz_require(status == BERGY_OK || (err->status == status && err->message[0] != '\0'));
    return status == BERGY_OK;
}

size_t fuzz_choose(struct bg_str *input, size_t count)
{
    if (input->len == 0) {
        return 0;
    }
    size_t choice = input->data[0] % count;
    *input = bg_str_from(*input, 1);
    return choice;
}

void fuzz_emit(fuzz_sink sink, size_t choice, struct bg_str rest)
{
    struct bg_buf seed = { 0 };
    bg_buf_append_byte(&seed, (uint8_t)choice);
    bg_buf_append_str(&seed, rest);
    sink(bg_buf_view(&seed));
    bg_buf_dispose(&seed);
}

bergy_io *fuzz_io(void)
{
    bergy_io *io = NULL;
    assert_ok(bergy_io_new((bergy_properties){ 0 }, &io, &test_error));
    assert_ok(bergy_io_mount(io, "file", &bg_memory_storage, bg_memory_store_new(), &test_error));
    return io;
}

struct bg_input *fuzz_open(struct bg_str bytes)
{
    bergy_io *io = fuzz_io();
    struct bg_input *input = NULL;
    assert_ok(bg_io_write_all(io, "memory:/input", bytes, &test_error));
    assert_ok(bg_input_open(io, "memory:/input", &input, &test_error));
    bergy_io_release(io);
    return input;
}

static void print_batch(const struct bg_column *batch)
{
    size_t rows = BG_MIN(batch->length, MAX_PRINTED_ROWS);
    struct bg_buf text = { 0 };
    bergy_error err = { 0 };

    if (bg_column_bytes(batch) <= MAX_PRINTED_BYTES) {
        fuzz_ok(bg_jsonl_print_rows(NULL, batch, 0, rows, &text, &err), &err);
    }
    bg_buf_dispose(&text);
}

void fuzz_drain(struct bg_source *source)
{
    struct bg_column batch = { 0 };
    bergy_error err = { 0 };

    for (size_t i = 0; source != NULL && i < MAX_BATCHES; i++) {
        if (!fuzz_ok(bg_source_next(source, &batch, &err), &err) || batch.length == 0) {
            break;
        }
        print_batch(&batch);
    }
    bg_column_dispose(&batch);
    bg_source_close(source);
}

void fuzz_drain_stream(struct ArrowArrayStream *stream)
{
    struct bg_source *source = NULL;
    bergy_error err = { 0 };

    if (fuzz_ok(bg_source_from_arrow(stream, 1, &source, &err), &err)) {
        fuzz_drain(source);
    }
}
