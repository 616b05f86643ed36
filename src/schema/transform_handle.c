/* The public calls that transform single values. */
#include "base/arguments.h"
#include "bergy/transform.h"
#include "schema/transform.h"
#include "schema/value_handle.h"

bool bergy_transform_accepts(const char *transform, bergy_kind kind)
{
    if (transform == NULL || (unsigned)kind > BERGY_KIND_MAP) {
        return false;
    }
    return bg_transform_accepts(bg_transform_parse(transform), &(struct bg_type){ .kind = kind });
}

bergy_status bergy_transform_apply(const char *transform, const bergy_value *value,
                                   bergy_value *out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transform), BG_ARG(value), BG_OUT(out));
    BG_REQUIRE(BG_ARRAY(value->data, value->len), BG_OUT(out));
    struct bg_transform parsed = bg_transform_parse(transform);
    struct bg_type type;
    struct bg_value source, result;
    bergy_status rc;

    BG_TRY(bg_value_of_handle(value, &type, &source, err));
    BG_TRY(bg_transform_check(parsed, &type, err));
    if (!bg_transform_apply(parsed, &type, &source, &result)) {
        BG_TRY(bg_fail(err, BERGY_INVALID, "the result of %s is out of range", transform));
    }
    *out = bg_value_handle(bg_transform_result(parsed, &type), &result);
done:
    if (rc != BERGY_OK) {
        *out = (bergy_value){ 0 };
    }
    return rc;
}

bergy_status bergy_transform_result_text(const char *transform, const bergy_value *result,
                                         char **out, size_t *len, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(transform), BG_ARG(result), BG_OUT(out), BG_MAYBE_OUT(len));
    BG_REQUIRE(BG_ARRAY(result->data, result->len), BG_OUT(out), BG_MAYBE_OUT(len));
    struct bg_transform parsed = bg_transform_parse(transform);
    bool counts = parsed.kind == BG_YEAR || parsed.kind == BG_MONTH || parsed.kind == BG_HOUR;
    struct bg_buf text = { 0 };
    struct bg_type type;
    struct bg_value value;
    bergy_status rc;

    *out = NULL;
    BG_TRY(bg_value_of_handle(result, &type, &value, err));
    if (counts && type.kind != BERGY_KIND_INT && !value.is_null) {
        return bg_fail(err, BERGY_INVALID, "the result of %s is an int", transform);
    }
    bg_transform_format(&text, parsed, &type, &value);
    if (len != NULL) {
        *len = text.len;
    }
    rc = bg_buf_finish_text(&text, out, err);
done:
    return rc;
}

bergy_status bergy_value_hash(const bergy_value *value, int32_t *out, bergy_error *err)
{
    BG_REQUIRE(BG_ARG(value), BG_OUT(out));
    BG_REQUIRE(BG_ARRAY(value->data, value->len), BG_OUT(out));
    struct bg_type type;
    struct bg_value source;
    bergy_status rc;

    *out = 0;
    BG_TRY(bg_value_of_handle(value, &type, &source, err));
    BG_TRY(bg_transform_check((struct bg_transform){ BG_BUCKET, 1, "bucket" }, &type, err));
    if (source.is_null) {
        return bg_fail(err, BERGY_INVALID, "a null has no hash");
    }
    *out = (int32_t)bg_bucket_hash(&type, &source);
done:
    return rc;
}
