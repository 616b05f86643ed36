/* Walking a chunk's pages: skipping them, loading them, and moving within one. */
#include "format/parquet/read/decode/leaf.h"

#include "column/narrow.h"
#include "column/views.h"
#include "format/parquet/read/decode/encodings.h"
#include "format/parquet/read/decode/levels.h"
#include "format/parquet/read/footer/stats.h"

#define MAX_CODE_BITS 32

bergy_status pqr_leaf_init(struct pqr_leaf *leaf, const struct bg_parquet_file *file, size_t group,
                           const struct pqr_conversion *conversion, enum pqr_leaf_mode mode,
                           size_t siblings, bergy_error *err)
{
    leaf->conversion = conversion;
    leaf->node = conversion->leaf;
    leaf->chunk = &file->footer.groups[group].chunks[leaf->node->column];
    leaf->mode = mode;
    leaf->row_count = file->info.groups[group].row_count;
    pqr_leaf_rewind(leaf);
    if (leaf->chunk->physical != leaf->node->element->physical ||
        (leaf->node->repetition == 0 && (uint64_t)leaf->chunk->value_count != leaf->row_count)) {
        return bg_fail(err, BERGY_CORRUPT,
                       "its type or its number of values contradicts the footer");
    }
    return pqr_pages_init(&leaf->pages, file, leaf->chunk, siblings, err);
}

void pqr_leaf_dispose(struct pqr_leaf *leaf)
{
    bg_buf_dispose(&leaf->pages.window.bytes);
    bg_buf_dispose(&leaf->body);
    bg_buf_dispose(&leaf->plain);
    bg_buf_dispose(&leaf->validity);
    bg_buf_dispose(&leaf->repetitions);
    bg_buf_dispose(&leaf->definitions);
    bg_column_dispose(&leaf->dictionary.column);
    bg_buf_dispose(&leaf->dictionary.views);
    bg_buf_dispose(&leaf->dictionary.narrow);
}

static void start_at(struct pqr_leaf *leaf, struct pqr_location location)
{
    leaf->next_offset = location.offset;
    leaf->at = (struct pqr_position){ .row = location.first_row };
    leaf->page_end_row = location.first_row;
    leaf->entry_count = 0;
    leaf->last_definition = 0;
    leaf->is_loaded = false;
}

void pqr_leaf_rewind(struct pqr_leaf *leaf)
{
    start_at(leaf, (struct pqr_location){ (uint64_t)leaf->chunk->pages.offset, 0 });
    leaf->entries_passed = 0;
}

/* The last page that starts at or before the row. */
static const struct pqr_location *locate(const struct pqr_locations *locations, uint64_t row)
{
    const struct pqr_location *first = locations->pages;
    for (size_t count = locations->count; count > 1; count -= count / 2) {
        first += first[count / 2].first_row <= row ? count / 2 : 0;
    }
    return first;
}

void pqr_leaf_set_horizon(struct pqr_leaf *leaf, uint64_t row)
{
    if (leaf->locations.count > 0) {
        leaf->pages.wanted_end = locate(&leaf->locations, row - 1)[1].offset;
    }
}

static void measure_dictionary(struct pqr_dictionary *dictionary)
{
    const int32_t *offsets = bg_column_offsets(&dictionary->column);
    int32_t shortest = INT32_MAX;
    int32_t longest = 0;
    for (size_t i = 0; i < dictionary->column.length; i++) {
        shortest = BG_MIN(shortest, offsets[i + 1] - offsets[i]);
        longest = BG_MAX(longest, offsets[i + 1] - offsets[i]);
    }
    dictionary->shortest = (size_t)shortest;
    dictionary->longest = (size_t)longest;
}

static bergy_status decode_dictionary(struct pqr_leaf *leaf, struct bg_str bytes, size_t count,
                                      struct pqr_scratch *scratch, bergy_error *err)
{
    struct bg_column *column = &leaf->dictionary.column;
    struct pqr_values values;
    bergy_status rc;

    bg_column_dispose(column);
    BG_TRY(pqr_values_start_plain(leaf->conversion, bytes, count, &values, err));
    BG_TRY(bg_column_init(column, leaf->conversion->target, err));
    if (leaf->conversion->kind == PQ_AS_STORED && bytes.data == leaf->body.data) {
        /* The decompressed page already has the column's layout, so its buffer is taken over. */
        column->values = leaf->body;
        column->values.len = count * leaf->conversion->stored_width;
        column->length = count;
        leaf->body = (struct bg_buf){ 0 };
    }
    while (column->length < count) {
        size_t take = BG_MIN(count - column->length, PQ_BLOCK);
        struct pqr_block block = { .stored = take,
                                   .taken = take,
                                   .slots = take,
                                   .expected = count - column->length,
                                   .byte_limit = BG_MAX_OFFSET };
        BG_TRY(pqr_values_append(&values, &block, scratch, column, err));
    }
    if (leaf->conversion->kind == PQ_AS_BYTES) {
        measure_dictionary(&leaf->dictionary);
    }
    if (leaf->makes_views && count > 0) {
        BG_TRY(bg_buf_resize(&leaf->dictionary.views, count * BG_VIEW_BYTES, err));
        bg_views_write(column->values.data, bg_column_offsets(column), count, BG_VIEW_WORDS,
                       leaf->dictionary.views.data);
    }
    if (leaf->is_narrow && leaf->conversion->kind == PQ_AS_DECIMAL && count > 0) {
        BG_TRY(bg_buf_resize(&leaf->dictionary.narrow, count * sizeof(int64_t), err));
        bg_narrow_decimals(column->values.data, count, leaf->dictionary.narrow.data);
    }
    leaf->has_dictionary = true;
done:
    return rc;
}

bergy_status pqr_leaf_load_dictionary(struct pqr_leaf *leaf, struct pqr_scratch *scratch,
                                      bergy_error *err)
{
    uint64_t wanted_end = leaf->pages.wanted_end;
    struct pqr_page_header header;
    struct bg_str levels;
    struct bg_str body;
    bergy_status rc;

    if (leaf->has_dictionary) {
        return BERGY_OK;
    }
    if (leaf->locations.count > 0) {
        leaf->pages.wanted_end = leaf->locations.pages[0].offset;
    }
    BG_TRY(pqr_pages_header(&leaf->pages, (uint64_t)leaf->chunk->pages.offset, &header, err));
    if (header.type != PQ_DICTIONARY_PAGE ||
        (header.encoding != PQ_PLAIN && header.encoding != PQ_PLAIN_DICTIONARY)) {
        BG_TRY(bg_fail(err, BERGY_CORRUPT, "its dictionary page is missing"));
    }
    BG_TRY(
        pqr_pages_body(&leaf->pages, &header, &scratch->codecs, &leaf->body, &levels, &body, err));
    rc = decode_dictionary(leaf, body, (size_t)header.value_count, scratch, err);
done:
    leaf->pages.wanted_end = wanted_end;
    return rc;
}

/* Moves to the next page that has entries. */
static bergy_status next_header(struct pqr_leaf *leaf, bergy_error *err)
{
    struct pqr_page_header *header = &leaf->header;
    bergy_status rc;

    do {
        BG_TRY(pqr_pages_header(&leaf->pages, leaf->next_offset, header, err));
        leaf->next_offset = header->body_offset + (uint64_t)header->stored_size;
    } while ((header->type != PQ_DATA_PAGE && header->type != PQ_DATA_PAGE_V2) ||
             header->value_count == 0);
    leaf->is_loaded = false;
    leaf->entry_count = (size_t)header->value_count;
    leaf->at.entry = 0;
    leaf->entries_passed += header->value_count;
    if (leaf->node->repetition == 0) {
        leaf->at.row = leaf->page_end_row;
        leaf->page_end_row += leaf->entry_count;
    }
    if (leaf->entries_passed > leaf->chunk->value_count || leaf->page_end_row > leaf->row_count) {
        return bg_fail(err, BERGY_CORRUPT, "its pages hold more values than the footer says");
    }
    if (leaf->test != NULL) {
        struct bg_stats stats =
            pqr_stats_of(leaf->conversion, &header->statistics, header->value_count);
        leaf->verdict = pqr_match_stats(leaf->test, &stats);
    }
done:
    return rc;
}

static bool is_coded(int32_t encoding)
{
    return encoding == PQ_PLAIN_DICTIONARY || encoding == PQ_RLE_DICTIONARY;
}

static bergy_status load_values(struct pqr_leaf *leaf, struct bg_str body, bergy_error *err)
{
    size_t count = pqr_leaf_count_values(leaf, leaf->entry_count);
    int32_t encoding = leaf->header.encoding;
    bergy_status rc;

    if (count > 0 && is_coded(encoding)) {
        if (body.len == 0 || body.data[0] > MAX_CODE_BITS) {
            return bg_fail(err, BERGY_CORRUPT, "a page's dictionary codes are damaged");
        }
        leaf->at.values =
            (struct pqr_values){ .conversion = leaf->conversion,
                                 .dictionary = &leaf->dictionary,
                                 .codes = pqr_rle_of(bg_str_from(body, 1), body.data[0]) };
        return BERGY_OK;
    }
    if (count > 0 && encoding != PQ_PLAIN) {
        BG_TRY(pqr_decode_to_plain(leaf->conversion, encoding, body, count, &leaf->plain, err));
        body = bg_buf_view(&leaf->plain);
    }
    rc = pqr_values_start_plain(leaf->conversion, body, count, &leaf->at.values, err);
done:
    return rc;
}

static bergy_status load_page(struct pqr_leaf *leaf, struct pqr_scratch *scratch, bergy_error *err)
{
    bool wants_values = leaf->mode != PQ_LEVELS_ONLY;
    struct bg_str levels;
    struct bg_str body;
    bergy_status rc;

    if (wants_values && is_coded(leaf->header.encoding)) {
        BG_TRY(pqr_leaf_load_dictionary(leaf, scratch, err));
    }
    BG_TRY(pqr_pages_body(&leaf->pages, &leaf->header, &scratch->codecs, &leaf->body, &levels,
                          &body, err));
    BG_TRY(pqr_load_levels(leaf, levels, &body, err));
    if (wants_values) {
        BG_TRY(load_values(leaf, body, err));
    }
    leaf->is_loaded = true;
done:
    return rc;
}

static size_t count_equal(const uint8_t *levels, size_t count, uint8_t value)
{
    size_t total = 0;
    /* Sums in a byte vectorise best, so each stretch is too short to overflow one. */
    for (size_t done = 0; done < count; done += 224) {
        uint8_t sum = 0;
        for (size_t i = done; i < BG_MIN(done + 224, count); i++) {
            sum = (uint8_t)(sum + (levels[i] == value));
        }
        total += sum;
    }
    return total;
}

size_t pqr_leaf_count_values(const struct pqr_leaf *leaf, size_t entries)
{
    if (leaf->mode != PQ_FLAT) {
        return count_equal(leaf->definitions.data + leaf->at.entry, entries,
                           leaf->node->definition);
    }
    return leaf->has_nulls ? bg_bits_count(leaf->validity.data, leaf->at.entry, entries) : entries;
}

size_t pqr_leaf_entries_before(const struct pqr_leaf *leaf, uint64_t row, size_t *rows)
{
    const uint8_t *repetitions = leaf->repetitions.data + leaf->at.entry;
    size_t most = BG_MIN(leaf->entry_count - leaf->at.entry, PQ_BLOCK);
    size_t wanted = row - leaf->at.row;

    *rows = count_equal(repetitions, most, 0);
    if (*rows <= wanted) {
        return most;
    }
    size_t entries = 0;
    for (size_t begun = 0; (begun += repetitions[entries] == 0) <= wanted;) {
        entries++;
    }
    *rows = wanted;
    return entries;
}

static bergy_status skip_entries(struct pqr_leaf *leaf, size_t entries, size_t rows,
                                 bergy_error *err)
{
    size_t values = pqr_leaf_count_values(leaf, entries);
    leaf->at.entry += entries;
    leaf->at.row += rows;
    return leaf->mode == PQ_LEVELS_ONLY ? BERGY_OK : pqr_values_skip(&leaf->at.values, values, err);
}

/* Goes straight to the row's page, if the offset index has it and it is still ahead. */
static const struct pqr_location *jump(struct pqr_leaf *leaf, uint64_t row)
{
    const struct pqr_location *page =
        leaf->locations.count > 0 ? locate(&leaf->locations, row) : NULL;
    if (page == NULL || page->offset < leaf->next_offset) {
        return NULL;
    }
    start_at(leaf, *page);
    return page;
}

bergy_status pqr_leaf_find_page(struct pqr_leaf *leaf, uint64_t row, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    while (row >= leaf->page_end_row) {
        const struct pqr_location *page = jump(leaf, row);
        BG_TRY(next_header(leaf, err));
        if (page != NULL && page[1].first_row != leaf->page_end_row) {
            return bg_fail(err, BERGY_CORRUPT, "its offset index contradicts its pages");
        }
    }
done:
    return rc;
}

static bergy_status seek_repeated(struct pqr_leaf *leaf, uint64_t row, struct pqr_scratch *scratch,
                                  bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    jump(leaf, row);
    for (size_t entries = 1, rows; entries > 0;) {
        if (leaf->at.entry == leaf->entry_count) {
            BG_TRY(next_header(leaf, err));
            BG_TRY(load_page(leaf, scratch, err));
        }
        if (leaf->at.row > row) {
            return bg_fail(err, BERGY_CORRUPT, "its offset index contradicts its pages");
        }
        if (leaf->at.row == row && leaf->repetitions.data[leaf->at.entry] == 0) {
            break;
        }
        entries = pqr_leaf_entries_before(leaf, row, &rows);
        BG_TRY(skip_entries(leaf, entries, rows, err));
    }
done:
    return rc;
}

bergy_status pqr_leaf_seek(struct pqr_leaf *leaf, uint64_t row, struct pqr_scratch *scratch,
                           bergy_error *err)
{
    bergy_status rc;

    if (leaf->node->repetition > 0) {
        return seek_repeated(leaf, row, scratch, err);
    }
    BG_TRY(pqr_leaf_find_page(leaf, row, err));
    if (!leaf->is_loaded) {
        BG_TRY(load_page(leaf, scratch, err));
    }
    if (row > leaf->at.row) {
        rc = skip_entries(leaf, row - leaf->at.row, row - leaf->at.row, err);
    }
done:
    return rc;
}

bergy_status pqr_leaf_at_row_start(struct pqr_leaf *leaf, struct pqr_scratch *scratch, bool *out,
                                   bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    *out = true;
    if (leaf->node->repetition == 0) {
        return BERGY_OK;
    }
    if (leaf->at.entry == leaf->entry_count) {
        /*
         * Only an offset index promises that no row spans pages; version 2 writers have broken it.
         */
        if (leaf->locations.count > 0 || leaf->entries_passed == leaf->chunk->value_count) {
            return BERGY_OK;
        }
        BG_TRY(next_header(leaf, err));
        BG_TRY(load_page(leaf, scratch, err));
    }
    *out = leaf->repetitions.data[leaf->at.entry] == 0;
    if (*out && leaf->at.row == leaf->row_count) {
        rc = bg_fail(err, BERGY_CORRUPT, "its pages hold more rows than the footer says");
    }
done:
    return rc;
}
