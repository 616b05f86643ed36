/*
 * Sets of row keys. Rows are hashed a column at a time and tested against a bloom filter. Only
 * those that pass are encoded as bytes and looked up, so a probe in which few rows match costs
 * little more than reading the key columns.
 */
#include "column/keys.h"

#include "base/hash.h"

#define CHUNK_ROWS 1024
#define KEYS_PER_FILTER_WORD 6 /* At most; with three bits each, 2% of absent rows pass. */
#define MIN_FILTER_WORDS 64
#define LOOKUPS_AT_ONCE 32
#define RECENT_SLOTS 1024
#define NULL_WORD UINT64_C(0x6A09E667F3BCC908)

/* The key columns of one batch, and room to spell keys. */
struct rows {
    struct bg_buf columns; /* const struct bg_column * */
    size_t column_count;
    struct bg_buf key;
};

BG_INLINE const struct bg_column *column_at(const struct rows *rows, size_t index)
{
    return BG_BUF_ITEMS(&rows->columns, const struct bg_column *)[index];
}

static bergy_status rows_init(struct rows *rows, const struct bg_keys *keys,
                              const struct bg_column *batch, bergy_error *err)
{
    rows->column_count = keys->field_count > 0 ? keys->field_count : batch->child_count;
    for (size_t i = 0; i < rows->column_count; i++) {
        const struct bg_column *column =
            keys->field_count > 0 ? bg_column_find(batch, keys->field_ids[i]) : &batch->children[i];
        if (column == NULL) {
            return bg_fail(err, BERGY_INVALID, "the rows lack the key field with id %d",
                           keys->field_ids[i]);
        }
        bg_buf_append(&rows->columns, &column, sizeof(const struct bg_column *));
    }
    return bg_buf_status(&rows->columns, err);
}

static void rows_dispose(struct rows *rows)
{
    bg_buf_dispose(&rows->columns);
    bg_buf_dispose(&rows->key);
}

BG_INLINE uint64_t float_word(double value)
{
    return __builtin_isnan(value) ? UINT64_C(0x7FF8000000000000) : bg_load_u64(&value);
}

/* A boolean or number in the form that promotion leaves unchanged; a decimal's low half. */
BG_INLINE uint64_t word_at(const uint8_t *values, enum bg_rep rep, size_t row)
{
    switch (rep) {
    case BG_REP_BOOL:
        return bg_bit_get(values, row);
    case BG_REP_I32:
        return (uint64_t)(int64_t)bg_load_i32(values + row * 4);
    case BG_REP_F32:
        return float_word(bg_load_f32(values + row * 4));
    case BG_REP_F64:
        return float_word(bg_load_f64(values + row * 8));
    case BG_REP_I128:
        return bg_load_u64(values + row * 16);
    default:
        return bg_load_u64(values + row * 8);
    }
}

BG_INLINE struct bg_str fixed_at(const struct bg_column *column, size_t row)
{
    size_t width = (size_t)column->type->width;
    return bg_str_of(column->values.data + row * width, width);
}

/* A value starts with a number that is 0 only for null, and that tells where the value ends. */
void bg_key_spell(struct bg_buf *key, const struct bg_column *column, size_t row)
{
    enum bg_rep rep = column->type->rep;
    if (bg_column_is_null(column, row)) {
        bg_buf_append_byte(key, 0);
    } else if (rep <= BG_REP_F64) {
        uint8_t *to = bg_buf_extend(key, 9);
        if (to != NULL) {
            to[0] = 1;
            bg_store_u64(to + 1, word_at(column->values.data, rep, row));
        }
    } else if (rep <= BG_REP_BYTES) {
        struct bg_str bytes =
            rep == BG_REP_BYTES ? bg_column_str(column, row) : fixed_at(column, row);
        bg_buf_append_varint(key, bytes.len + 1);
        bg_buf_append_str(key, bytes);
    } else {
        size_t start = rep == BG_REP_STRUCT ? row : (size_t)bg_column_offsets(column)[row];
        size_t end = rep == BG_REP_STRUCT ? row + 1 : (size_t)bg_column_offsets(column)[row + 1];
        bg_buf_append_varint(key, end - start + 1);
        for (size_t at = start; at < end; at++) {
            for (size_t i = 0; i < column->child_count; i++) {
                bg_key_spell(key, &column->children[i], at);
            }
        }
    }
}

/* Appends the row's key to `rows->key`, and returns its length. */
static size_t spell_row(struct rows *rows, size_t row)
{
    size_t start = rows->key.len;
    for (size_t i = 0; i < rows->column_count; i++) {
        bg_key_spell(&rows->key, column_at(rows, i), row);
    }
    return rows->key.len - start;
}

BG_INLINE void load_words(const uint8_t *values, enum bg_rep rep, size_t start, size_t count,
                          uint64_t *words)
{
    for (size_t i = 0; i < count; i++) {
        words[i] = word_at(values, rep, start + i);
    }
}

/* A word that equal values share. For a list or map it is the length, which a filter can afford. */
static void digest_values(const struct bg_column *column, size_t start, size_t count,
                          uint64_t *words)
{
    enum bg_rep rep = column->type->rep;
    const int32_t *offsets = bg_column_offsets(column);
    if (rep == BG_REP_I32) {
        load_words(column->values.data, BG_REP_I32, start, count, words);
    } else if (rep == BG_REP_I64) {
        load_words(column->values.data, BG_REP_I64, start, count, words);
    } else if (rep == BG_REP_FIXED || rep == BG_REP_BYTES) {
        for (size_t i = 0; i < count; i++) {
            words[i] = bg_hash_bytes(rep == BG_REP_FIXED ? fixed_at(column, start + i)
                                                         : bg_column_str(column, start + i));
        }
    } else if (rep == BG_REP_LIST || rep == BG_REP_MAP) {
        for (size_t i = 0; i < count; i++) {
            words[i] = (uint64_t)(offsets[start + i + 1] - offsets[start + i]);
        }
    } else if (rep != BG_REP_NONE) {
        load_words(column->values.data, rep, start, count, words);
    }
    for (size_t i = 0; column->null_count > 0 && i < count; i++) {
        if (bg_column_is_null(column, start + i)) {
            words[i] = NULL_WORD;
        }
    }
}

/* `words` is scratch space. */
static void hash_column(const struct bg_column *column, size_t start, size_t count, uint64_t *words,
                        uint64_t *hashes)
{
    if (column->type->rep == BG_REP_STRUCT) {
        for (size_t i = 0; i < column->child_count; i++) {
            hash_column(&column->children[i], start, count, words, hashes);
        }
        return;
    }
    digest_values(column, start, count, words);
    for (size_t i = 0; i < count; i++) {
        hashes[i] = bg_hash_combine(hashes[i], words[i]);
    }
}

static void hash_rows(const struct rows *rows, size_t start, size_t count, uint64_t *hashes)
{
    uint64_t words[CHUNK_ROWS] = { 0 };
    memset(hashes, 0, count * sizeof *hashes);
    for (size_t i = 0; i < rows->column_count; i++) {
        hash_column(column_at(rows, i), start, count, words, hashes);
    }
}

bergy_status bg_keys_hash(const struct bg_column *batch, struct bg_buf *out, bergy_error *err)
{
    struct rows rows = { 0 };
    bergy_status rc;

    BG_TRY(rows_init(&rows, &(struct bg_keys){ 0 }, batch, err));
    BG_TRY(bg_buf_resize(out, batch->length * sizeof(uint64_t), err));
    for (size_t start = 0; start < batch->length; start += CHUNK_ROWS) {
        hash_rows(&rows, start, BG_MIN(batch->length - start, CHUNK_ROWS),
                  BG_BUF_ITEMS(out, uint64_t) + start);
    }
done:
    rows_dispose(&rows);
    return rc;
}

/* Enters the keys from `first` on, or all of them into a larger filter. */
static bergy_status update_filter(struct bg_keys *keys, size_t first, bergy_error *err)
{
    const uint64_t *hashes = BG_BUF_ITEMS(&keys->hashes, uint64_t);
    size_t words = BG_MAX(BG_BUF_COUNT(&keys->filter, uint64_t), MIN_FILTER_WORDS);
    bergy_status rc;

    BG_TRY(bg_buf_status(&keys->hashes, err));
    while (words * KEYS_PER_FILTER_WORD < keys->set.count) {
        words *= 2;
    }
    if (words != BG_BUF_COUNT(&keys->filter, uint64_t)) {
        bg_buf_dispose(&keys->filter);
        bg_buf_append_repeated(&keys->filter, 0, words * sizeof(uint64_t));
        BG_TRY(bg_buf_status(&keys->filter, err));
        first = 0;
    }
    for (size_t i = first; i < keys->set.count; i++) {
        *bg_bloom_word(&keys->filter, hashes[i]) |= bg_bloom_bits(hashes[i]);
    }
done:
    return rc;
}

/* The state of one bg_keys_add. Rows are hashed only in chunks that bring a new key. */
struct adder {
    struct bg_keys *keys;
    struct rows rows;
    size_t length;
    size_t hashed_end;
    uint64_t hashes[CHUNK_ROWS];
};

static bergy_status add_spelled(struct adder *adder, size_t row, struct bg_str key,
                                uint32_t *number, bergy_error *err)
{
    struct bg_keys *keys = adder->keys;
    size_t known = keys->set.count;
    size_t index;
    bergy_status rc;

    BG_TRY(bg_keyset_add(&keys->set, key, &index, err));
    if (index == known) {
        if (row >= adder->hashed_end) {
            size_t start = row - row % CHUNK_ROWS;
            adder->hashed_end = BG_MIN(start + CHUNK_ROWS, adder->length);
            hash_rows(&adder->rows, start, adder->hashed_end - start, adder->hashes);
        }
        bg_buf_append(&keys->hashes, &adder->hashes[row % CHUNK_ROWS], sizeof(uint64_t));
    }
    *number = (uint32_t)index;
done:
    return rc;
}

/* Adds up to LOOKUPS_AT_ONCE rows. `numbers` gets one for each. */
static bergy_status add_rows(struct adder *adder, size_t start, size_t count, uint32_t *numbers,
                             bergy_error *err)
{
    struct bg_buf *spelled = &adder->rows.key;
    size_t lens[LOOKUPS_AT_ONCE];
    bergy_status rc;

    BG_TRY(bg_buf_resize(spelled, 0, err));
    for (size_t i = 0; i < count; i++) {
        lens[i] = spell_row(&adder->rows, start + i);
    }
    BG_TRY(bg_buf_status(spelled, err));
    for (size_t i = 0, at = 0; count > 1 && i < count; at += lens[i++]) {
        bg_keyset_expect(&adder->keys->set, bg_str_of(spelled->data + at, lens[i]));
    }
    for (size_t i = 0, at = 0; i < count; at += lens[i++]) {
        BG_TRY(add_spelled(adder, start + i, bg_str_of(spelled->data + at, lens[i]), &numbers[i],
                           err));
    }
done:
    return rc;
}

/* Months, days and buckets lie close together, so their low bits index a cache of numbers. */
BG_INLINE bergy_status add_integers(struct adder *adder, enum bg_rep rep, uint32_t *numbers,
                                    bergy_error *err)
{
    const struct bg_column column = *column_at(&adder->rows, 0);
    struct {
        uint64_t word;
        uint32_t number;
    } recent[RECENT_SLOTS];
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < RECENT_SLOTS; i++) {
        recent[i].word = i + 1; /* A word that cannot belong in this slot, so it starts empty. */
        recent[i].number = BG_NO_KEY;
    }
    for (size_t row = 0; row < column.length; row++) {
        uint64_t word = word_at(column.values.data, rep, row);
        size_t slot = word % RECENT_SLOTS;
        if (bg_column_is_null(&column, row)) {
            BG_TRY(add_rows(adder, row, 1, &numbers[row], err));
            continue;
        }
        if (recent[slot].word != word) {
            recent[slot].word = word;
            BG_TRY(add_rows(adder, row, 1, &recent[slot].number, err));
        }
        numbers[row] = recent[slot].number;
    }
done:
    return rc;
}

bergy_status bg_keys_add(struct bg_keys *keys, const struct bg_column *batch, uint32_t *numbers,
                         bergy_error *err)
{
    struct adder adder = { .keys = keys, .length = batch->length };
    size_t known = keys->set.count;
    bergy_status rc;

    BG_TRY(rows_init(&adder.rows, keys, batch, err));
    bool single = adder.rows.column_count == 1 && numbers != NULL;
    enum bg_rep rep = single ? column_at(&adder.rows, 0)->type->rep : BG_REP_NONE;
    if (rep == BG_REP_I32) {
        BG_TRY(add_integers(&adder, BG_REP_I32, numbers, err));
    } else if (rep == BG_REP_I64) {
        BG_TRY(add_integers(&adder, BG_REP_I64, numbers, err));
    } else {
        for (size_t row = 0; row < batch->length; row += LOOKUPS_AT_ONCE) {
            uint32_t unwanted[LOOKUPS_AT_ONCE];
            BG_TRY(add_rows(&adder, row, BG_MIN(batch->length - row, LOOKUPS_AT_ONCE),
                            numbers != NULL ? &numbers[row] : unwanted, err));
        }
    }
    rc = update_filter(keys, known, err);
done:
    rows_dispose(&adder.rows);
    return rc;
}

/* Lists the rows of the chunk that may be in the set. No branch waits for the filter's memory. */
static size_t find_candidates(const struct bg_keys *keys, const struct rows *rows, size_t start,
                              size_t count, uint16_t *candidates)
{
    uint64_t hashes[CHUNK_ROWS];
    struct bg_buf filter = keys->filter;
    size_t passed = 0;
    hash_rows(rows, start, count, hashes);
    for (size_t i = 0; i < count; i++) {
        hashes[i] = bg_bloom_bits(hashes[i]) & ~*bg_bloom_word(&filter, hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        candidates[passed] = (uint16_t)i;
        passed += hashes[i] == 0;
    }
    return passed;
}

/* Where a probe puts what it finds. Either may be NULL. Absent rows are left untouched. */
struct results {
    uint32_t *numbers;
    uint8_t *found;
};

static bergy_status look_up(const struct bg_keys *keys, struct rows *rows, size_t start,
                            const uint16_t *candidates, size_t count, struct results results,
                            bergy_error *err)
{
    struct bg_str spelled[LOOKUPS_AT_ONCE] = { 0 };
    size_t indices[LOOKUPS_AT_ONCE];
    bergy_status rc;

    BG_TRY(bg_buf_resize(&rows->key, 0, err));
    for (size_t i = 0; i < count; i++) {
        spelled[i].len = spell_row(rows, start + candidates[i]);
    }
    BG_TRY(bg_buf_status(&rows->key, err));
    for (size_t i = 0, at = 0; i < count; at += spelled[i++].len) {
        spelled[i].data = rows->key.data + at;
    }
    bg_keyset_find_many(&keys->set, spelled, count, indices);
    for (size_t i = 0; i < count; i++) {
        if (indices[i] != BG_KEY_ABSENT && results.numbers != NULL) {
            results.numbers[start + candidates[i]] = (uint32_t)indices[i];
        }
        if (indices[i] != BG_KEY_ABSENT && results.found != NULL) {
            bg_bit_put(results.found, start + candidates[i], true);
        }
    }
done:
    return rc;
}

static bergy_status probe(const struct bg_keys *keys, const struct bg_column *batch,
                          struct results results, bergy_error *err)
{
    struct rows rows = { 0 };
    uint16_t candidates[CHUNK_ROWS] = { 0 };
    bergy_status rc;

    BG_TRY(rows_init(&rows, keys, batch, err));
    if (batch->length >= keys->filter.len / BG_LINE_BYTES) {
        bg_warm(keys->filter.data, keys->filter.len);
    }
    for (size_t start = 0; keys->set.count > 0 && start < batch->length; start += CHUNK_ROWS) {
        size_t count = BG_MIN(batch->length - start, CHUNK_ROWS);
        size_t passed = find_candidates(keys, &rows, start, count, candidates);
        for (size_t i = 0; i < passed; i += LOOKUPS_AT_ONCE) {
            BG_TRY(look_up(keys, &rows, start, candidates + i, BG_MIN(passed - i, LOOKUPS_AT_ONCE),
                           results, err));
        }
    }
done:
    rows_dispose(&rows);
    return rc;
}

bergy_status bg_keys_find(const struct bg_keys *keys, const struct bg_column *batch,
                          uint32_t *numbers, bergy_error *err)
{
    for (size_t row = 0; row < batch->length; row++) {
        numbers[row] = BG_NO_KEY;
    }
    return probe(keys, batch, (struct results){ .numbers = numbers }, err);
}

bergy_status bg_keys_match(const struct bg_keys *keys, const struct bg_column *batch,
                           uint8_t *found, bergy_error *err)
{
    for (size_t row = 0; row < batch->length; row += 64) {
        bg_store_u64(found + row / 8, 0);
    }
    return probe(keys, batch, (struct results){ .found = found }, err);
}

void bg_keys_dispose(struct bg_keys *keys)
{
    bg_keyset_dispose(&keys->set);
    bg_buf_dispose(&keys->hashes);
    bg_buf_dispose(&keys->filter);
}
