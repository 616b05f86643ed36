/** The record that a table keeps of a data or delete file. It is always lent by something else. */
#ifndef BERGY_DATA_FILE_H
#define BERGY_DATA_FILE_H

#include "bergy/table.h"

BERGY_BEGIN_DECLS

typedef struct bergy_data_file bergy_data_file;

typedef enum bergy_content {
    BERGY_CONTENT_DATA = 0,
    BERGY_CONTENT_POSITION_DELETES = 1, /**< A deletion vector, if the format is Puffin. */
    BERGY_CONTENT_EQUALITY_DELETES = 2
} bergy_content;

/** For a table whose folder was copied or moved, this is where the file is now. */
BERGY_API const char *bergy_data_file_path(const bergy_data_file *file);
BERGY_API bergy_content bergy_data_file_content(const bergy_data_file *file);

/** "parquet", "avro", "orc" or "puffin". */
BERGY_API const char *bergy_data_file_format(const bergy_data_file *file);

/** Its rows, counting those that other files delete. */
BERGY_API int64_t bergy_data_file_record_count(const bergy_data_file *file);
BERGY_API int64_t bergy_data_file_size_bytes(const bergy_data_file *file);
BERGY_API int32_t bergy_data_file_spec_id(const bergy_data_file *file);

/** Its data sequence number: 0 in format 1, and -1 before it is committed. */
BERGY_API int64_t bergy_data_file_sequence_number(const bergy_data_file *file);

/** Gives its partition in `table` for people, as `ts_day=2024-01-31/region=eu`; bergy_free(). */
BERGY_API BERGY_NODISCARD bergy_status bergy_data_file_partition_text(const bergy_data_file *file,
                                                                      const bergy_table *table,
                                                                      char **out, bergy_error *err);

BERGY_END_DECLS

#endif
