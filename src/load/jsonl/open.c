/* Working out from a file's start how it holds its JSON records, and where the first one is. */
#include "base/hint.h"
#include "load/jsonl/features.h"
#include "load/jsonl/framing.h"
#include "load/jsonl/jsonl.h"
#include "load/jsonl/parser.h"
#include "load/jsonl/records.h"
#include "load/plan.h"
#include "load/text/lines.h"

/* Lines are quicker to find than braces, and confine a fault to its own record. */
static enum framing find_framing(struct bg_str head)
{
    head = bg_str_trim(head);
    if (head.len == 0 || head.data[0] != '{') {
        return head.len > 0 && head.data[0] == '[' ? IN_ARRAY : BY_LINE;
    }
    struct bg_str line = bg_str_trim(bg_str_of(head.data, bg_skip_line(head, 0)));
    return bg_json_object_end(line, 0) == line.len ? BY_LINE : BY_BRACES;
}

static bergy_status enter_collection(struct json_parser *parser, struct bg_text_head *head,
                                     size_t offset, bergy_error *err)
{
    parser->framing = IN_COLLECTION;
    head->stop = offset;
    bg_buf_append(&parser->before, head->text.data, offset);
    return bg_buf_status(&parser->before, err);
}

/* Sets `hint` to the option that loads the array of a file that is one object, if it has one. */
static void suggest_records(const struct bg_text_head *head, struct bg_hint *hint)
{
    struct bg_str text = bg_str_trim(head->text);
    size_t end = bg_json_object_end(text, 0);
    struct bg_buf path = { 0 };

    if (bg_str_starts_with(text, bg_str_c("{")) && end == (head->is_whole_file ? text.len : 0)) {
        bg_records_suggest(text, &path);
    }
    if (path.len > 0) {
        *hint = bg_hint_text(BG_HINT_RECORDS, bg_buf_text(&path));
    }
    bg_buf_dispose(&path);
}

static bergy_status find_records(struct json_parser *parser, struct bg_text_head *head,
                                 bergy_error *err)
{
    const char *path = parser->options->records;
    size_t offset = path != NULL ? bg_records_find(head->text, path) : 0;
    struct bg_hint hint = { 0 };

    if (offset > 0) {
        return enter_collection(parser, head, offset, err);
    }
    suggest_records(head, &hint);
    if (path != NULL) {
        return bg_fail(err, BERGY_INVALID, "%s: no array \"%s\" begins in the %s%s%s",
                       bg_hint(BG_HINT_RECORDS).text, path,
                       head->is_whole_file ? "document" : "document's first MiB",
                       hint.text[0] != '\0' ? "; try " : "", hint.text);
    }
    if (hint.text[0] != '\0' && parser->options->portion == NULL) {
        bg_load_plan_tell(parser->options->plan,
                          "the document is one row, and %s would load the rows of its array",
                          hint.text);
    }
    return BERGY_OK;
}

static struct json_parser *new_parser(const struct bg_text_head *head,
                                      const struct bg_text_options *options)
{
    if (options->plan != NULL && bg_str_trim(head->text).len == 0) {
        options->plan->has_blank_file = true;
    }
    return json_parser_new(find_framing(head->text), options);
}

bergy_status bg_jsonl_open(struct bg_text_head *head, const struct bg_text_options *options,
                           struct bg_parser **out, bergy_error *err)
{
    struct json_parser *parser = new_parser(head, options);
    *out = (struct bg_parser *)parser;
    return parser != NULL ? find_records(parser, head, err) : bg_no_memory(err);
}

static bergy_status read_collection_head(struct json_parser *parser, bergy_error *err)
{
    struct bg_arena arena = { 0 };
    const struct bg_json *document = NULL;
    bergy_status rc;

    BG_TRY(bg_records_parse_rest(bg_buf_view(&parser->before), bg_str_c("]}"), &arena, &document,
                                 err));
    rc = bg_features_read_crs(document, &parser->base.crs, err);
done:
    bg_arena_dispose(&arena);
    return rc;
}

bergy_status bg_geojson_open(struct bg_text_head *head, const struct bg_text_options *options,
                             struct bg_parser **out, bergy_error *err)
{
    struct json_parser *parser = new_parser(head, options);
    size_t offset = bg_records_find(head->text, "features");
    bergy_status rc;

    *out = (struct bg_parser *)parser;
    BG_TRY(bg_allocated(parser, err));
    parser->has_features = true;
    if (options->records != NULL) {
        return find_records(parser, head, err);
    }
    if (offset > 0) {
        BG_TRY(enter_collection(parser, head, offset, err));
        rc = read_collection_head(parser, err);
    } else if (parser->framing == BY_LINE) {
        parser->framing = BY_BRACES;
    }
done:
    return rc;
}
