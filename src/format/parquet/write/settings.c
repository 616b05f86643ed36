/* Reading the `write.parquet.*` properties. */
#include "format/parquet/write/settings.h"

#include "base/properties.h"
#include "format/parquet/writer.h"
#include "schema/storable.h"

#define PREFIX "write.parquet."

/* Far enough below the 2 GiB that a page's header can state. */
#define MAX_PAGE_BYTES ((int64_t)BG_GIB)
#define MAX_BLOOM_BYTES ((int64_t)(128 * BG_MIB))

/* Sizes above `ceiling` mean "no limit", so they are lowered and not refused. */
static bergy_status read_size(bergy_properties properties, const char *key, int64_t fallback,
                              int64_t ceiling, size_t *out, bergy_error *err)
{
    int64_t value = fallback;
    bergy_status rc = bg_property_int(properties, key, 1, INT64_MAX, &value, err);
    *out = (size_t)BG_MIN(value, ceiling);
    return rc;
}

static bergy_status read_limits(struct pq_settings *settings, bergy_properties properties,
                                bergy_error *err)
{
    const int64_t mib = (int64_t)BG_MIB;
    bergy_status rc;

    BG_TRY(read_size(properties, PREFIX "row-group-size-bytes", 128 * mib, INT64_MAX,
                     &settings->row_group_bytes, err));
    BG_TRY(read_size(properties, PREFIX "row-group-limit", 1 << 20, INT32_MAX,
                     &settings->row_group_rows, err));
    BG_TRY(read_size(properties, PREFIX "page-size-bytes", mib, MAX_PAGE_BYTES,
                     &settings->page_bytes, err));
    BG_TRY(read_size(properties, PREFIX "page-row-limit", 20000, INT32_MAX, &settings->page_rows,
                     err));
    BG_TRY(read_size(properties, PREFIX "dict-size-bytes", 2 * mib, MAX_PAGE_BYTES,
                     &settings->dictionary_bytes, err));
    BG_TRY(read_size(properties, PREFIX "bloom-filter-max-bytes", mib, MAX_BLOOM_BYTES,
                     &settings->bloom_max_bytes, err));
    BG_TRY(bg_property_bool(properties, PREFIX "row-group-size-track-uncompressed",
                            &settings->row_group_bytes_are_uncompressed, err));
    settings->shrink_blooms = true;
    BG_TRY(bg_property_bool(properties, PREFIX "bloom-filter-adaptive-enabled",
                            &settings->shrink_blooms, err));
done:
    return rc;
}

static bergy_status read_codec(struct pq_settings *settings, bergy_properties properties,
                               bergy_error *err)
{
    /* "lz4" is the raw form, as in pyarrow: the Hadoop framing is deprecated. */
    static const struct {
        const char *name;
        enum bg_codec codec;
        enum pq_codec id;
        int32_t min_level, max_level, level;
    } codecs[] = {
        { "zstd", BG_CODEC_ZSTD, PQ_ZSTD, -131072, 22, 1 },
        { "gzip", BG_CODEC_GZIP, PQ_GZIP, -1, 9, -1 },
        { "brotli", BG_CODEC_BROTLI, PQ_BROTLI, -1, 11, -1 },
        { "snappy", BG_CODEC_SNAPPY, PQ_SNAPPY, 0, 0, -1 },
        { "lz4", BG_CODEC_LZ4_RAW, PQ_LZ4_RAW, 0, 0, -1 },
        { "lz4_raw", BG_CODEC_LZ4_RAW, PQ_LZ4_RAW, 0, 0, -1 },
        { "uncompressed", BG_CODEC_NONE, PQ_UNCOMPRESSED, 0, 0, -1 },
        { "none", BG_CODEC_NONE, PQ_UNCOMPRESSED, 0, 0, -1 },
    };
    struct bg_str name = bg_str_c(bg_property_text(properties, PREFIX "compression-codec", "zstd"));

    for (size_t i = 0; i < BG_COUNT(codecs); i++) {
        if (!bg_str_is_fold(name, codecs[i].name)) {
            continue;
        }
        int64_t level = codecs[i].level;
        bergy_status rc = BERGY_OK;
        if (codecs[i].max_level > 0) {
            rc = bg_property_int(properties, PREFIX "compression-level", codecs[i].min_level,
                                 codecs[i].max_level, &level, err);
        }
        settings->codec = codecs[i].codec;
        settings->codec_id = codecs[i].id;
        settings->level = level < 0 && codecs[i].id != PQ_ZSTD ? BG_LEVEL_DEFAULT : (int32_t)level;
        return rc;
    }
    return bg_fail(err, BERGY_INVALID,
                   "property " PREFIX "compression-codec is '%.*s', but must be zstd, snappy, "
                   "gzip, lz4, brotli or uncompressed",
                   BG_STR_ARG(name));
}

static bergy_status read_page_version(struct pq_settings *settings, bergy_properties properties,
                                      bergy_error *err)
{
    struct bg_str text = bg_str_c(bg_property_text(properties, PREFIX "page-version", "v1"));

    settings->v2_pages = bg_str_is_fold(text, "v2") || bg_str_is(text, "2");
    if (settings->v2_pages || bg_str_is_fold(text, "v1") || bg_str_is(text, "1")) {
        return BERGY_OK;
    }
    return bg_fail(err, BERGY_INVALID,
                   "property " PREFIX "page-version is '%.*s', but must be v1 or v2",
                   BG_STR_ARG(text));
}

/* Applies `key` to the leaf if it is one of the per-column properties. */
static bergy_status read_column_property(struct pqw_leaf *leaf, bergy_properties properties,
                                         const char *key, struct bg_str kind, bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    if (bg_str_is(kind, PREFIX "dict-encoding-enabled")) {
        rc = bg_property_bool(properties, key, &leaf->use_dictionary, err);
    } else if (bg_str_is(kind, PREFIX "stats-enabled")) {
        rc = bg_property_bool(properties, key, &leaf->write_statistics, err);
    } else if (bg_str_is(kind, PREFIX "bloom-filter-enabled")) {
        rc = bg_property_bool(properties, key, &leaf->write_bloom, err);
    } else if (bg_str_is(kind, PREFIX "bloom-filter-ndv")) {
        rc = bg_property_int(properties, key, 1, INT64_MAX, &leaf->bloom_ndv, err);
    } else if (bg_str_is(kind, PREFIX "bloom-filter-fpp")) {
        rc = bg_property_double(properties, key, &leaf->bloom_fpp, err);
        if (rc == BERGY_OK && !(leaf->bloom_fpp > 0 && leaf->bloom_fpp < 1)) {
            rc = bg_fail(err, BERGY_INVALID, "property %s is '%s', but must lie between 0 and 1",
                         key, bergy_properties_get(properties, key));
        }
    }
    return rc;
}

/* A property for a column that the schema lacks is ignored: the column may have been dropped. */
static bergy_status read_column_properties(struct pq_settings *settings,
                                           bergy_properties properties, bergy_error *err)
{
    static const char infix[] = ".column.";
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < properties.count; i++) {
        const char *key = properties.items[i].key;
        const char *found = strstr(key, infix);
        const bergy_field *field =
            found != NULL ? bergy_schema_find(settings->schema, found + strlen(infix), false)
                          : NULL;
        for (size_t j = 0; field != NULL && j < settings->layout.leaf_count; j++) {
            struct pqw_leaf *leaf = &settings->layout.leaves[j];
            if (leaf->field_id == field->id) {
                BG_TRY(read_column_property(leaf, properties, key,
                                            bg_str_of(key, (size_t)(found - key)), err));
            }
        }
    }
done:
    return rc;
}

static bergy_status configure_leaves(struct pq_settings *settings, bergy_properties properties,
                                     bergy_error *err)
{
    struct pqw_leaf *leaves = settings->layout.leaves;
    bool dictionaries = true;
    bergy_status rc;

    BG_TRY(bg_property_bool(properties, "parquet.enable.dictionary", &dictionaries, err));
    for (size_t i = 0; i < settings->layout.leaf_count; i++) {
        /* The Java library writes UUIDs plain, so its vectorised readers expect that. */
        leaves[i].use_dictionary = dictionaries && leaves[i].type->kind != BERGY_KIND_UUID;
        leaves[i].write_statistics = true;
        leaves[i].bloom_fpp = 0.01;
    }
    BG_TRY(read_column_properties(settings, properties, err));
    for (size_t i = 0; i < settings->layout.leaf_count; i++) {
        if (leaves[i].form == PQW_NULL || leaves[i].form == PQW_BOOL) {
            leaves[i].use_dictionary = leaves[i].write_bloom = false;
        }
    }
done:
    return rc;
}

static bergy_status gather_key_values(struct pq_settings *settings, bergy_properties extra,
                                      struct bg_arena *arena, bergy_error *err)
{
    struct bg_buf json = { 0 };
    bergy_status rc;

    bg_schema_to_json(&json, NULL, settings->schema);
    bergy_property schema = { "iceberg.schema", bg_buf_text(&json) };
    BG_TRY(bg_buf_status(&json, err));
    BG_TRY(bg_properties_merge((bergy_properties){ &schema, 1 }, extra, arena,
                               &settings->key_values, err));
done:
    bg_buf_dispose(&json);
    return rc;
}

static bergy_status new_settings(const bergy_schema *schema, bool stores_unknown,
                                 bergy_properties properties, bergy_properties key_values,
                                 struct bg_arena *arena, const struct pq_settings **out,
                                 bergy_error *err)
{
    struct pq_settings *settings = BG_ARENA_NEW(arena, struct pq_settings);
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_allocated(settings, err));
    settings->schema = schema;
    settings->is_bare = stores_unknown;
    BG_TRY(bg_schema_check_types(schema, err));
    BG_TRY(read_limits(settings, properties, err));
    BG_TRY(read_codec(settings, properties, err));
    BG_TRY(read_page_version(settings, properties, err));
    BG_TRY(pqw_layout_build(schema, stores_unknown, arena, &settings->layout, err));
    BG_TRY(configure_leaves(settings, properties, err));
    BG_TRY(gather_key_values(settings, key_values, arena, err));
    *out = settings;
done:
    return rc;
}

bergy_status pq_settings_new(const bergy_schema *schema, bergy_properties properties,
                             bergy_properties key_values, struct bg_arena *arena,
                             const struct pq_settings **out, bergy_error *err)
{
    return new_settings(schema, false, properties, key_values, arena, out, err);
}

bergy_status pq_settings_new_bare(const bergy_schema *schema, struct bg_arena *arena,
                                  const struct pq_settings **out, bergy_error *err)
{
    const bergy_properties none = { 0 };
    return new_settings(schema, true, none, none, arena, out, err);
}
