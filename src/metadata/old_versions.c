/* Reading a table's properties and its log, to tell which old metadata files may go. */
#include "metadata/old_versions.h"

#include "base/properties.h"
#include "io/location.h"
#include "metadata/locate.h"

/* A value that is neither true nor false allows nothing. */
static bool allows(const struct bg_metadata *metadata, const char *key, bool value)
{
    return bg_property_bool(metadata->properties, key, &value, NULL) == BERGY_OK && value;
}

static const char *newest_file(const struct bg_metadata *metadata)
{
    size_t count = metadata->metadata_log_count;
    return metadata->file_location == NULL && count > 0 ? metadata->metadata_log[count - 1].location
                                                        : metadata->file_location;
}

bool bg_commits_prune(const struct bg_metadata *metadata)
{
    return allows(metadata, BG_DELETE_AFTER_COMMIT, false);
}

bool bg_expiry_prunes(const struct bg_metadata *metadata)
{
    const char *file = newest_file(metadata);

    /* A server that keeps no log may have other uses for the files. */
    return metadata->metadata_log_count > 0 && bg_location_name(file)[0] != 'v' &&
           allows(metadata, BG_DELETE_AFTER_COMMIT, true) && allows(metadata, "gc.enabled", true);
}

int64_t bg_lowest_logged_version(const struct bg_metadata *metadata)
{
    const char *file = metadata->file_location;
    int64_t lowest = file != NULL ? bg_metadata_file_version(file) : INT64_MAX;

    for (size_t i = 0; i < metadata->metadata_log_count; i++) {
        lowest = BG_MIN(lowest, bg_metadata_file_version(metadata->metadata_log[i].location));
    }
    return lowest;
}
