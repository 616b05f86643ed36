/* parquet.thrift's FileMetaData, ColumnIndex and OffsetIndex. The numbers are its field ids. */
#include "format/parquet/write/footer.h"

#include "format/parquet/seal.h"
#include "format/parquet/write/geo.h"

/* The characters or bytes of a bound that a chunk's statistics keep. */
#define STATISTICS_BOUND_LENGTH 1024

/* Other readers trust the statistics of strings only if they can parse this. */
#define CREATED_BY "bergy version " BERGY_VERSION

enum boundary_order {
    UNORDERED = 0,
    ASCENDING = 1,
    DESCENDING = 2
};

struct chunk_record {
    size_t metadata_end, column_index_end, offset_index_end;
};

/* A bound's plain bytes, in `space` unless it is a string. A zero covers both of its signs. */
static struct bg_str encode_bound(const struct pqw_leaf *leaf, const struct bg_value *value,
                                  bool is_max, uint8_t space[16])
{
    double zero = is_max ? 0.0 : -0.0;

    switch (leaf->form) {
    case PQW_FIXED:
    case PQW_BYTES:
        return value->s;
    case PQW_WIDE_DECIMAL:
        bg_decimal_to_bytes(value->d, space, leaf->width);
        break;
    case PQW_FLOAT:
        bg_store_f32(space, (float)(value->f == 0 ? zero : value->f));
        break;
    case PQW_DOUBLE:
        bg_store_f64(space, value->f == 0 ? zero : value->f);
        break;
    default:
        bg_store_i64(space, leaf->type->rep == BG_REP_I128 ? (int64_t)value->d : value->i);
    }
    return bg_str_of(space, BG_MAX(leaf->width, 1));
}

static bergy_status put_statistics(struct bg_thrift_writer *thrift, const struct pqw_chunk *chunk,
                                   struct bg_arena *arena, bergy_error *err)
{
    const struct pqw_leaf *leaf = chunk->leaf;
    const struct pqw_stats *whole = &chunk->totals.stats;
    struct pqw_stats stats = *whole;
    uint8_t space[16];
    bergy_status rc;

    BG_TRY(pqw_stats_shorten(&stats, leaf, STATISTICS_BOUND_LENGTH, arena, err));
    bg_thrift_put_struct(thrift, 12);
    bg_thrift_put_i64(thrift, 3, stats.null_count);
    if (stats.has_bounds) {
        bg_thrift_put_binary(thrift, 5, encode_bound(leaf, &stats.max, true, space));
        bg_thrift_put_binary(thrift, 6, encode_bound(leaf, &stats.min, false, space));
        bg_thrift_put_bool(thrift, 7, bg_value_compare(leaf->type, &stats.max, &whole->max) == 0);
        bg_thrift_put_bool(thrift, 8, bg_value_compare(leaf->type, &stats.min, &whole->min) == 0);
    }
    if (bg_type_is_float(leaf->type)) {
        bg_thrift_put_i64(thrift, 9, stats.nan_count);
    }
    bg_thrift_put_stop(thrift);
done:
    return rc;
}

static void put_encodings(struct bg_thrift_writer *thrift, const struct pqw_chunk *chunk)
{
    bg_thrift_put_list(thrift, 2, BG_THRIFT_OF_I32, chunk->coded_pages > 0 ? 3 : 2);
    bg_thrift_add_int(thrift, PQ_PLAIN);
    bg_thrift_add_int(thrift, PQ_RLE);
    if (chunk->coded_pages > 0) {
        bg_thrift_add_int(thrift, PQ_RLE_DICTIONARY);
    }
}

static void add_page_count(struct bg_thrift_writer *thrift, enum pq_page_type type,
                           enum pq_encoding encoding, size_t count)
{
    bg_thrift_add_struct(thrift);
    bg_thrift_put_i32(thrift, 1, (int32_t)type);
    bg_thrift_put_i32(thrift, 2, (int32_t)encoding);
    bg_thrift_put_i32(thrift, 3, (int32_t)count);
    bg_thrift_put_stop(thrift);
}

static void put_encoding_stats(struct bg_thrift_writer *thrift, const struct pqw_chunk *chunk)
{
    enum pq_page_type type = pqw_chunk_pages(chunk)[0].type;
    size_t plain_pages = pqw_chunk_page_count(chunk) - chunk->coded_pages;

    bg_thrift_put_list(thrift, 13, BG_THRIFT_OF_STRUCT,
                       (chunk->coded_pages > 0 ? 2U : 0U) + (plain_pages > 0));
    if (chunk->coded_pages > 0) {
        add_page_count(thrift, PQ_DICTIONARY_PAGE, PQ_PLAIN, 1);
        add_page_count(thrift, type, PQ_RLE_DICTIONARY, chunk->coded_pages);
    }
    if (plain_pages > 0) {
        add_page_count(thrift, type, PQ_PLAIN, plain_pages);
    }
}

static bergy_status write_column_metadata(struct bg_buf *out, const struct pqw_chunk *chunk,
                                          int64_t offset, int64_t bloom_offset,
                                          struct bg_arena *arena, bergy_error *err)
{
    struct bg_thrift_writer thrift = { .out = out };
    const struct pqw_leaf *leaf = chunk->leaf;
    bergy_status rc = BERGY_OK;

    bg_thrift_add_struct(&thrift);
    bg_thrift_put_i32(&thrift, 1, (int32_t)leaf->physical);
    put_encodings(&thrift, chunk);
    bg_thrift_put_list(&thrift, 3, BG_THRIFT_OF_BINARY, leaf->path_length);
    for (size_t i = 0; i < leaf->path_length; i++) {
        bg_thrift_add_binary(&thrift, bg_str_c(leaf->path[i]));
    }
    bg_thrift_put_i32(&thrift, 4, (int32_t)chunk->settings->codec_id);
    bg_thrift_put_i64(&thrift, 5, chunk->totals.stats.count);
    bg_thrift_put_i64(&thrift, 6, (int64_t)chunk->uncompressed_bytes);
    bg_thrift_put_i64(&thrift, 7, (int64_t)chunk->stored_bytes);
    bg_thrift_put_i64(&thrift, 9, offset + (int64_t)chunk->dictionary_page.bytes.len);
    if (chunk->coded_pages > 0) {
        bg_thrift_put_i64(&thrift, 11, offset);
    }
    if (leaf->write_statistics) {
        BG_TRY(put_statistics(&thrift, chunk, arena, err));
    }
    put_encoding_stats(&thrift, chunk);
    if (leaf->write_bloom) {
        bg_thrift_put_i64(&thrift, 14, bloom_offset);
        bg_thrift_put_i32(&thrift, 15, (int32_t)chunk->bloom.len);
    }
    if (leaf->write_statistics && bg_type_is_geo(leaf->type)) {
        pqw_put_geo_statistics(&thrift, leaf, &chunk->totals.stats.extent);
    }
    bg_thrift_put_stop(&thrift);
done:
    return rc;
}

/* The index must bound every page that has a value, which a page of NaNs rules out. */
static bool can_index(const struct pqw_chunk *chunk)
{
    bool can = chunk->leaf->write_statistics && pqw_leaf_is_ordered(chunk->leaf);

    for (size_t i = 0; can && i < pqw_chunk_page_count(chunk); i++) {
        const struct pqw_stats *stats = &pqw_chunk_pages(chunk)[i].stats;
        can = stats->has_bounds || stats->null_count == stats->count;
    }
    return can;
}

static enum boundary_order order_of_pages(const struct pqw_chunk *chunk)
{
    const struct pqw_stats *previous = NULL;
    bool rises = false;
    bool falls = false;

    for (size_t i = 0; i < pqw_chunk_page_count(chunk); i++) {
        const struct pqw_stats *stats = &pqw_chunk_pages(chunk)[i].stats;
        if (stats->has_bounds && previous != NULL) {
            int min = bg_value_compare(chunk->leaf->type, &stats->min, &previous->min);
            int max = bg_value_compare(chunk->leaf->type, &stats->max, &previous->max);
            rises = rises || min > 0 || max > 0;
            falls = falls || min < 0 || max < 0;
        }
        previous = stats->has_bounds ? stats : previous;
    }
    if (!falls) {
        return ASCENDING;
    }
    return rises ? UNORDERED : DESCENDING;
}

static void put_page_bounds(struct bg_thrift_writer *thrift, const struct pqw_chunk *chunk,
                            bool is_max)
{
    bg_thrift_put_list(thrift, is_max ? 3 : 2, BG_THRIFT_OF_BINARY, pqw_chunk_page_count(chunk));
    for (size_t i = 0; i < pqw_chunk_page_count(chunk); i++) {
        const struct pqw_stats *stats = &pqw_chunk_pages(chunk)[i].stats;
        const struct bg_value *bound = is_max ? &stats->max : &stats->min;
        uint8_t space[16];
        bg_thrift_add_binary(thrift, stats->has_bounds
                                         ? encode_bound(chunk->leaf, bound, is_max, space)
                                         : bg_str_c(""));
    }
}

static void write_column_index(struct bg_buf *out, const struct pqw_chunk *chunk)
{
    struct bg_thrift_writer thrift = { .out = out };
    const struct pqw_page *pages = pqw_chunk_pages(chunk);
    size_t count = pqw_chunk_page_count(chunk);
    size_t start = out->len;

    bg_thrift_add_struct(&thrift);
    bg_thrift_put_list(&thrift, 1, BG_THRIFT_OF_BOOL, count);
    for (size_t i = 0; i < count; i++) {
        bg_thrift_add_bool(&thrift, !pages[i].stats.has_bounds);
    }
    put_page_bounds(&thrift, chunk, false);
    put_page_bounds(&thrift, chunk, true);
    bg_thrift_put_i32(&thrift, 4, (int32_t)order_of_pages(chunk));
    bg_thrift_put_list(&thrift, 5, BG_THRIFT_OF_I64, count);
    for (size_t i = 0; i < count; i++) {
        bg_thrift_add_int(&thrift, pages[i].stats.null_count);
    }
    if (bg_type_is_float(chunk->leaf->type)) {
        bg_thrift_put_list(&thrift, 8, BG_THRIFT_OF_I64, count);
        for (size_t i = 0; i < count; i++) {
            bg_thrift_add_int(&thrift, pages[i].stats.nan_count);
        }
    }
    pq_seal_struct(&thrift, start);
}

static void write_offset_index(struct bg_buf *out, const struct pqw_chunk *chunk, int64_t offset)
{
    struct bg_thrift_writer thrift = { .out = out };
    size_t start = out->len;
    int64_t row = 0;

    offset += (int64_t)chunk->dictionary_page.bytes.len;
    bg_thrift_add_struct(&thrift);
    bg_thrift_put_list(&thrift, 1, BG_THRIFT_OF_STRUCT, pqw_chunk_page_count(chunk));
    for (size_t i = 0; i < pqw_chunk_page_count(chunk); i++) {
        const struct pqw_page *page = &pqw_chunk_pages(chunk)[i];
        bg_thrift_add_struct(&thrift);
        bg_thrift_put_i64(&thrift, 1, offset);
        bg_thrift_put_i32(&thrift, 2, (int32_t)page->bytes.len);
        bg_thrift_put_i64(&thrift, 3, row);
        bg_thrift_put_stop(&thrift);
        offset += (int64_t)page->bytes.len;
        row += (int64_t)page->rows;
    }
    pq_seal_struct(&thrift, start);
}

bergy_status pqw_footer_add_group(struct pqw_footer *footer, const struct pq_settings *settings,
                                  const struct pqw_chunk *chunks, size_t rows, uint64_t offset,
                                  struct bg_arena *arena, bergy_error *err)
{
    struct pqw_group_record group = { .offset = (int64_t)offset, .rows = (int64_t)rows };
    bergy_status rc;

    for (size_t i = 0; i < settings->layout.leaf_count; i++) {
        group.stored_bytes += (int64_t)chunks[i].stored_bytes;
        group.uncompressed_bytes += (int64_t)chunks[i].uncompressed_bytes;
    }
    int64_t chunk_offset = group.offset;
    int64_t bloom_offset = group.offset + group.stored_bytes;
    for (size_t i = 0; i < settings->layout.leaf_count; i++) {
        bloom_offset += (int64_t)pq_bloom_seal_bytes(chunks[i].bloom.len);
        BG_TRY(write_column_metadata(&footer->column_metadata, &chunks[i], chunk_offset,
                                     bloom_offset, arena, err));
        if (can_index(&chunks[i])) {
            write_column_index(&footer->column_indexes, &chunks[i]);
        }
        write_offset_index(&footer->offset_indexes, &chunks[i], chunk_offset);
        struct chunk_record record = { footer->column_metadata.len, footer->column_indexes.len,
                                       footer->offset_indexes.len };
        bg_buf_append(&footer->chunks, &record, sizeof record);
        chunk_offset += (int64_t)chunks[i].stored_bytes;
        bloom_offset += (int64_t)chunks[i].bloom.len;
    }
    bg_buf_append(&footer->groups, &group, sizeof group);
    BG_TRY(bg_buf_status(&footer->groups, err));
    BG_TRY(bg_buf_status(&footer->chunks, err));
    BG_TRY(bg_buf_status(&footer->column_metadata, err));
    BG_TRY(bg_buf_status(&footer->column_indexes, err));
    BG_TRY(bg_buf_status(&footer->offset_indexes, err));
done:
    return rc;
}

/* The column indexes start at `offset`, and the offset indexes follow them. */
static void add_column_chunk(struct bg_thrift_writer *thrift, const struct pqw_footer *footer,
                             size_t index, uint64_t offset)
{
    const struct chunk_record *records = BG_BUF_ITEMS(&footer->chunks, struct chunk_record);
    struct chunk_record before = index > 0 ? records[index - 1] : (struct chunk_record){ 0 };
    struct chunk_record after = records[index];

    bg_thrift_add_struct(thrift);
    bg_thrift_put_i64(thrift, 2, 0);
    bg_thrift_put_encoded_struct(thrift, 3,
                                 bg_str_of(footer->column_metadata.data + before.metadata_end,
                                           after.metadata_end - before.metadata_end));
    bg_thrift_put_i64(thrift, 4,
                      (int64_t)(offset + footer->column_indexes.len + before.offset_index_end));
    bg_thrift_put_i32(thrift, 5, (int32_t)(after.offset_index_end - before.offset_index_end));
    if (after.column_index_end > before.column_index_end) {
        bg_thrift_put_i64(thrift, 6, (int64_t)(offset + before.column_index_end));
        bg_thrift_put_i32(thrift, 7, (int32_t)(after.column_index_end - before.column_index_end));
    }
    bg_thrift_put_stop(thrift);
}

static void put_row_groups(struct bg_thrift_writer *thrift, const struct pqw_footer *footer,
                           size_t leaf_count, uint64_t offset)
{
    const struct pqw_group_record *groups = BG_BUF_ITEMS(&footer->groups, struct pqw_group_record);
    size_t count = BG_BUF_COUNT(&footer->groups, struct pqw_group_record);
    int64_t rows = 0;

    for (size_t i = 0; i < count; i++) {
        rows += groups[i].rows;
    }
    bg_thrift_put_i64(thrift, 3, rows);
    bg_thrift_put_list(thrift, 4, BG_THRIFT_OF_STRUCT, count);
    for (size_t i = 0; i < count; i++) {
        bg_thrift_add_struct(thrift);
        bg_thrift_put_list(thrift, 1, BG_THRIFT_OF_STRUCT, leaf_count);
        for (size_t leaf = 0; leaf < leaf_count; leaf++) {
            add_column_chunk(thrift, footer, i * leaf_count + leaf, offset);
        }
        bg_thrift_put_i64(thrift, 2, groups[i].uncompressed_bytes);
        bg_thrift_put_i64(thrift, 3, groups[i].rows);
        bg_thrift_put_i64(thrift, 5, groups[i].offset);
        bg_thrift_put_i64(thrift, 6, groups[i].stored_bytes);
        bg_thrift_put_stop(thrift);
    }
}

static void put_key_values(struct bg_thrift_writer *thrift, bergy_properties key_values)
{
    bg_thrift_put_list(thrift, 5, BG_THRIFT_OF_STRUCT, key_values.count);
    for (size_t i = 0; i < key_values.count; i++) {
        bg_thrift_add_struct(thrift);
        bg_thrift_put_binary(thrift, 1, bg_str_c(key_values.items[i].key));
        bg_thrift_put_binary(thrift, 2, bg_str_c(key_values.items[i].value));
        bg_thrift_put_stop(thrift);
    }
}

static void put_column_orders(struct bg_thrift_writer *thrift, size_t leaf_count)
{
    bg_thrift_put_list(thrift, 7, BG_THRIFT_OF_STRUCT, leaf_count);
    for (size_t i = 0; i < leaf_count; i++) {
        bg_thrift_add_struct(thrift);
        bg_thrift_put_empty_struct(thrift, 1);
        bg_thrift_put_stop(thrift);
    }
}

bergy_status pqw_footer_write(const struct pqw_footer *footer, const struct pq_settings *settings,
                              bergy_properties key_values, uint64_t offset, struct bg_buf *out,
                              bergy_error *err)
{
    struct bg_thrift_writer thrift = { .out = out };
    const struct pqw_layout *layout = &settings->layout;

    bg_buf_append_str(out, bg_buf_view(&footer->column_indexes));
    bg_buf_append_str(out, bg_buf_view(&footer->offset_indexes));

    size_t start = out->len;
    bg_thrift_add_struct(&thrift);
    bg_thrift_put_i32(&thrift, 1, 1);
    bg_thrift_put_list(&thrift, 2, BG_THRIFT_OF_STRUCT, layout->element_count);
    bg_buf_append_str(out, layout->elements);
    put_row_groups(&thrift, footer, layout->leaf_count, offset);
    put_key_values(&thrift, key_values);
    bg_thrift_put_binary(&thrift, 6, bg_str_c(CREATED_BY));
    put_column_orders(&thrift, layout->leaf_count);
    pq_seal_footer(&thrift, start);

    if (out->len > INT32_MAX) {
        return bg_fail(err, BERGY_LIMIT, "the footer would pass Parquet's limit of 2 GiB");
    }
    uint32_t length = (uint32_t)(out->len - start);
    bg_buf_append(out, &length, sizeof length);
    bg_buf_append_text(out, PQ_MAGIC);
    return bg_buf_status(out, err);
}

void pqw_footer_dispose(struct pqw_footer *footer)
{
    bg_buf_dispose(&footer->groups);
    bg_buf_dispose(&footer->chunks);
    bg_buf_dispose(&footer->column_metadata);
    bg_buf_dispose(&footer->column_indexes);
    bg_buf_dispose(&footer->offset_indexes);
}
