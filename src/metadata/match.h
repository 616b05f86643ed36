/* What the statistics in manifest lists and manifests prove about one leaf of a filter. */
#ifndef BG_METADATA_MATCH_H
#define BG_METADATA_MATCH_H

#include "expr/filter.h"
#include "metadata/manifest.h"

/* Judges a leaf over a field of `partition_type`, the manifest's, by the partition summaries. */
enum bg_match bg_manifest_match(const struct bg_manifest *manifest,
                                const struct bg_type *partition_type, const struct bg_filter *leaf);

/*
 * Judges a leaf that was bound to `schema` by the file's column metrics. For an equality delete
 * file, ask only about its equality columns: the others say nothing of the rows that it deletes.
 */
enum bg_match bg_data_file_match(const struct bg_data_file *file, const bergy_schema *schema,
                                 const struct bg_filter *leaf);

#endif
