/* Adding rows: in a transaction, in one call, or as files for a later commit. */
#include "base/alloc.h"
#include "base/arguments.h"
#include "base/options.h"
#include "column/arrow.h"
#include "table/rows/data_files.h"
#include "table/rows/edit.h"

bergy_status bergy_transaction_append(bergy_transaction *transaction, struct ArrowArrayStream *rows,
                                      const bergy_change_options *options, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transaction), BG_STREAM(rows));
    struct bg_edit edit;
    bergy_status rc;

    BG_TRY(bg_edit_begin(&edit, transaction, options, err));
    BG_TRY(bg_edit_evolve(&edit, rows, NULL, err));
    BG_TRY(bg_edit_insert(&edit, rows, err));
done:
    bg_rows_release(rows);
    return bg_edit_end(&edit, rc, err);
}

bergy_status bergy_table_append(const bergy_table *table, struct ArrowArrayStream *rows,
                                const bergy_change_options *options, const bergy_runtime *runtime,
                                bergy_table **out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_STREAM(rows), BG_MAYBE_OUT(out));
    bergy_transaction_options settings = { .struct_size = sizeof settings, .runtime = runtime };
    bergy_transaction *transaction = NULL;
    bergy_table *after = NULL;
    bergy_change_options given;
    bergy_status rc;

    if (out != NULL) {
        *out = NULL;
    }
    BG_TRY(bergy_transaction_begin(table, &settings, &transaction, err));
    BG_TRY(bergy_transaction_append(transaction, rows, options, err));
    BG_TRY(bergy_transaction_commit(transaction, &after, err));
    BG_TRY(bg_options_copy(options, &given, sizeof given, err));
    if (bergy_transaction_was_repeat(transaction) && given.report != NULL) {
        BG_TRY(bergy_table_find_once(after, given.branch, given.once, given.report, err));
    }
done:
    bg_table_give(&after, rc == BERGY_OK ? out : NULL);
    bergy_table_release(after);
    bg_rows_release(rows);
    bergy_transaction_free(transaction);
    return rc;
}

bergy_data_files *bg_data_files_new(const struct bg_metadata *metadata)
{
    bergy_data_files *files = BG_NEW(bergy_data_files);
    if (files != NULL) {
        files->metadata = bg_metadata_retain(metadata);
    }
    return files;
}

bergy_status bergy_data_files_write(const bergy_table *table, struct ArrowArrayStream *rows,
                                    const bergy_change_options *options,
                                    const bergy_runtime *runtime, bergy_data_files **out,
                                    bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_STREAM(rows), BG_OUT(out));
    const struct bg_metadata *metadata = table->state.metadata;
    struct bg_writer_options layout = bg_table_writer_options(metadata, metadata->schema->type);
    bergy_data_files *files = bg_data_files_new(metadata);
    bergy_change_options resolved;
    bergy_runtime resources;
    struct bg_source *source = NULL;
    struct bg_writer *writer = NULL;
    uint64_t row_count = 0;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(files, err));
    BG_TRY(table->is_sealed ? bg_table_check_writable(table, err) : BERGY_OK);
    BG_TRY(bg_options_copy(options, &resolved, sizeof resolved, err));
    BG_TRY(BG_CHECK(BG_PAIRS(resolved.snapshot_properties)));
    BG_TRY(bg_runtime_resolve(runtime, &resources, err));
    BG_TRY(bg_source_from_arrow(rows, resources.threads, &source, err));
    BG_TRY(bg_rows_fit(&source, layout.type, &resolved, err));
    BG_TRY(bg_writer_open(table->state.io, metadata, &resources, &layout, &writer, err));
    BG_TRY(bg_rows_pump(source, writer, &resources, &row_count, err));
    BG_TRY(bg_writer_finish(writer, &files->arena, &files->items, &files->count, err));
    *out = files;
    files = NULL;
done:
    bg_writer_close(writer);
    bg_source_close(source);
    bg_rows_release(rows);
    bergy_data_files_free(files);
    return rc;
}

const bergy_data_file *bergy_data_files_at(const bergy_data_files *files, size_t index)
{
    return files != NULL && index < files->count ? bg_data_file_handle(&files->items[index]) : NULL;
}

void bergy_data_files_free(bergy_data_files *files)
{
    if (files != NULL) {
        bg_arena_dispose(&files->arena);
        bg_metadata_release(files->metadata);
        bg_free(files);
    }
}
