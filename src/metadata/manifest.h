/* Manifests of formats 1 to 3, read and written (table spec, "Manifests"). */
#ifndef BG_MANIFEST_H
#define BG_MANIFEST_H

#include "io/io.h"
#include "metadata/data_file.h"
#include "schema/spec.h"

enum bg_manifest_content {
    BG_MANIFEST_DATA = 0,
    BG_MANIFEST_DELETES = 1
};

enum bg_entry_status {
    BG_ENTRY_EXISTING = 0,
    BG_ENTRY_ADDED = 1,
    BG_ENTRY_DELETED = 2 /* Only a record of history: the file is not in the snapshot. */
};

#define BG_ENTRY_STATUS_COUNT 3

/* What one partition field holds in all of a manifest's entries. */
struct bg_partition_summary {
    bool contains_null;
    bool knows_nan, contains_nan;
    bool has_lower, has_upper;
    struct bg_str lower, upper; /* In the form of bg_value_encode. */
};

/* A manifest as a manifest list records it. What it points to lives in an arena. */
struct bg_manifest {
    const char *path;
    int64_t size_bytes; /* As recorded, which may be wrong unless `is_measured`. */
    int32_t spec_id;
    enum bg_manifest_content content;
    int64_t added_snapshot_id;
    int64_t sequence_number;     /* BG_UNSET until it is committed. */
    int64_t min_sequence_number; /* BG_UNSET if that will be the commit's own. */
    /* By bg_entry_status. BG_UNSET, in old lists, means that there may be some. */
    int64_t file_counts[BG_ENTRY_STATUS_COUNT];
    int64_t row_counts[BG_ENTRY_STATUS_COUNT];
    const struct bg_partition_summary *summaries; /* By position in the spec; NULL if unknown. */
    size_t summary_count;
    struct bg_str key_metadata; /* Empty unless the manifest is encrypted. */
    int64_t first_row_id;       /* May be BG_UNSET. */
    bool is_measured;           /* By bergy, so the size and the counts of files are exact. */
};

BG_INLINE bool bg_manifest_may_have_live_files(const struct bg_manifest *manifest)
{
    return manifest->file_counts[BG_ENTRY_ADDED] != 0 ||
           manifest->file_counts[BG_ENTRY_EXISTING] != 0;
}

/*
 * An entry, after inheritance. A live file of a committed manifest always has a data sequence
 * number; its file sequence number may be BG_UNSET, since early writers kept none.
 */
struct bg_manifest_entry {
    enum bg_entry_status status;
    int64_t snapshot_id; /* The snapshot that added the file, or else deleted it. */
    struct bg_data_file file;
};

enum bg_metrics_choice {
    BG_METRICS_NONE,
    BG_METRICS_SOME, /* A record, without the size, for each of `field_ids`, known or not. */
    BG_METRICS_ALL   /* Needed to copy an entry to another manifest. */
};

struct bg_manifest_request {
    /*
     * The partition type of the manifest's spec, which values are converted to and entries borrow.
     * NULL gives every file an empty tuple. A field of unknown type that is not null holds its
     * stored bytes in `s`, which keeps distinct partitions distinct.
     */
    const struct bg_type *partition_type;
    enum bg_metrics_choice metrics;
    const int32_t *field_ids; /* In any order. */
    size_t field_id_count;
    bool with_deleted;           /* Also give the entries of status BG_ENTRY_DELETED. */
    struct bg_kept_inputs *kept; /* For a job that reads its manifests several times; or NULL. */
};

/*
 * Streams entries. One thread at a time. Keep one for each thread and open one manifest after
 * another with it: it reuses its buffers, and its decoding plan while the Avro schema is the same.
 */
struct bg_manifest_reader;

BG_NODISCARD bergy_status bg_manifest_reader_new(struct bg_manifest_reader **out, bergy_error *err);

/* Leaves any earlier manifest. Borrows only the partition type. Refuses an encrypted manifest. */
BG_NODISCARD bergy_status bg_manifest_reader_open(struct bg_manifest_reader *reader, bergy_io *io,
                                                  const struct bg_manifest *manifest,
                                                  const struct bg_manifest_request *request,
                                                  bergy_error *err);

/* Lends the next entry until the next call (see bg_data_file_copy), or gives NULL at the end. */
BG_NODISCARD bergy_status bg_manifest_reader_next(struct bg_manifest_reader *reader,
                                                  const struct bg_manifest_entry **out,
                                                  bergy_error *err);

/* A value from the open manifest's Avro header; empty if absent. Many writers leave keys out. */
struct bg_str bg_manifest_reader_header(const struct bg_manifest_reader *reader, const char *key);

/* Accepts NULL. */
void bg_manifest_reader_free(struct bg_manifest_reader *reader);

/* What its pointers lead to must outlive the writer. */
struct bg_manifest_setup {
    int32_t format_version;
    enum bg_manifest_content content;
    int64_t snapshot_id; /* The snapshot that is being made. */
    const bergy_schema *schema;
    const struct bg_spec *spec;
    const struct bg_type *partition_type;
    bergy_properties properties; /* The table's, for write.avro.compression-codec and -level. */
};

/* Writes one manifest. One thread at a time. After a failure it can only be freed. */
struct bg_manifest_writer;

BG_NODISCARD bergy_status bg_manifest_writer_new(bergy_io *io, const char *location,
                                                 const struct bg_manifest_setup *setup,
                                                 struct bg_manifest_writer **out, bergy_error *err);

/*
 * Records a file that the snapshot adds. Its file sequence number and first row id are left to be
 * inherited, and so is its data sequence number unless that is set, as by a compaction.
 *
 * All three calls refuse a file of another spec or content, or one that the format version cannot
 * describe; and, as BERGY_UNSUPPORTED, a partition value of unknown type that is not null.
 */
BG_NODISCARD bergy_status bg_manifest_write_added(struct bg_manifest_writer *writer,
                                                  const struct bg_data_file *file,
                                                  bergy_error *err);

/* Carries a file over, with its sequence numbers, first row id and the snapshot that added it. */
BG_NODISCARD bergy_status bg_manifest_write_existing(struct bg_manifest_writer *writer,
                                                     const struct bg_data_file *file,
                                                     int64_t added_snapshot_id, bergy_error *err);

/* Records that the snapshot removes a file, which keeps its numbers. */
BG_NODISCARD bergy_status bg_manifest_write_deleted(struct bg_manifest_writer *writer,
                                                    const struct bg_data_file *file,
                                                    bergy_error *err);

/* About how large the file would be if it were finished now. */
uint64_t bg_manifest_writer_size(const struct bg_manifest_writer *writer);

/*
 * Makes the file durable and describes it. The sequence number and first row id are BG_UNSET, so
 * that one manifest serves every attempt of a commit.
 */
BG_NODISCARD bergy_status bg_manifest_writer_finish(struct bg_manifest_writer *writer,
                                                    struct bg_arena *arena, struct bg_manifest *out,
                                                    bergy_error *err);

/* Removes the file unless it was finished. Accepts NULL. */
void bg_manifest_writer_free(struct bg_manifest_writer *writer);

#endif
