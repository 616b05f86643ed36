/* Counting metadata. Files are told apart by their names, which all writers choose alike. */
#include "maintain/round/census.h"

#include "base/arguments.h"
#include "base/options.h"
#include "catalog/owner/names.h"
#include "io/io.h"
#include "io/location.h"
#include "maintain/cleanup/stale_versions.h"
#include "metadata/old_versions.h"

#define FILES_PER_REPORT 1024

struct listing {
    const bergy_runtime *runtime;
    int64_t lowest_logged;
    uint64_t listed;
    struct bg_census census;
};

static bergy_status count_file(void *context, const bergy_file_info *file, bergy_error *err)
{
    struct listing *listing = context;
    bergy_metadata_size *size = &listing->census.size;
    struct bg_str name = bg_str_c(bg_location_name(file->location));
    bool is_avro = bg_str_ends_with(name, bg_str_c(".avro"));

    if (bg_is_metadata_name(name)) {
        bool is_stale = bg_is_stale_version(file->location, listing->lowest_logged);
        size->metadata_files++;
        size->metadata_file_bytes += file->size_bytes;
        listing->census.stale_files += is_stale;
        listing->census.stale_bytes += is_stale ? file->size_bytes : 0;
    } else if (is_avro && bg_str_starts_with(name, bg_str_c("snap-"))) {
        size->manifest_lists++;
        size->manifest_list_bytes += file->size_bytes;
    } else if (is_avro) {
        size->manifests++;
        size->manifest_bytes += file->size_bytes;
    }
    return ++listing->listed % FILES_PER_REPORT == 0 ? bg_stay_alive(listing->runtime, 0, err)
                                                     : BERGY_OK;
}

bergy_status bg_census_take(const bergy_table *table, const bergy_runtime *runtime,
                            struct bg_census *out, bergy_error *err)
{
    struct listing listing = { runtime, bg_lowest_logged_version(table->state.metadata),
                               .census.size = BERGY_INIT(bergy_metadata_size) };
    struct bg_buf folder = { 0 };
    bergy_status rc;

    bg_metadata_append_folder(&folder, table->state.metadata);
    const char *location = bg_buf_text(&folder);
    BG_TRY(bg_buf_status(&folder, err));
    BG_TRY(bg_io_list(table->state.io, location, count_file, &listing, err));
    *out = listing.census;
done:
    bg_buf_dispose(&folder);
    return rc;
}

bergy_status bergy_table_measure_metadata(const bergy_table *table, const bergy_runtime *runtime,
                                          bergy_metadata_size *out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(table), BG_ARG(out));
    struct bg_census census;
    bergy_runtime resolved;
    bergy_status rc;

    BG_TRY(bg_runtime_resolve(runtime, &resolved, err));
    BG_TRY(bg_census_take(table, &resolved, &census, err));
    bg_report_copy(&census.size, out);
done:
    return rc;
}
