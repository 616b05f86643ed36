/*
 * From a status to an HTTP code, a type and a message. The commonest messages start with the words
 * of the Java library's server, since programs and Apache's compatibility kit look for those.
 */
#include "serve/errors.h"

#include <stdio.h>

#include "base/utf8.h"
#include "bergy/view.h"

static const struct {
    int code;
    const char *type;
} KINDS[] = {
    [BERGY_INVALID] = { 400, "BadRequestException" },
    [BERGY_NO_MEMORY] = { 503, "ServiceUnavailableException" },
    [BERGY_IO] = { 500, "InternalServerError" },
    [BERGY_CORRUPT] = { 500, "InternalServerError" },
    [BERGY_UNSUPPORTED] = { 406, "UnsupportedOperationException" },
    [BERGY_LIMIT] = { 400, "BadRequestException" },
    /* Not 404, which clients take to mean that the table is absent. */
    [BERGY_NOT_FOUND] = { 400, "BadRequestException" },
    [BERGY_NO_SUCH_NAMESPACE] = { 404, "NoSuchNamespaceException" },
    [BERGY_NO_SUCH_TABLE] = { 404, "NoSuchTableException" },
    [BERGY_EXISTS] = { 409, "AlreadyExistsException" },
    [BERGY_NOT_EMPTY] = { 409, "NamespaceNotEmptyException" },
    [BERGY_CONFLICT] = { 409, "CommitFailedException" },
    [BERGY_COMMIT_UNKNOWN] = { 500, "CommitStateUnknownException" },
    [BERGY_CANCELLED] = { 503, "ServiceUnavailableException" },
    [BERGY_DENIED] = { 403, "ForbiddenException" },
};

struct bg_name_label bg_plain_name(bergy_identifier name)
{
    struct bg_name_label label = { "" };

    for (size_t i = 0; i < name.count; i++) {
        size_t len = strlen(label.text);
        (void)snprintf(label.text + len, sizeof label.text - len, "%s%s", i > 0 ? "." : "",
                       name.parts[i]);
    }
    return label;
}

bool bg_is_taken_by_view(const struct bg_request *request, bergy_identifier name)
{
    bool is_view = false;
    return bergy_catalog_view_exists(request->serve->catalog, name, &is_view, NULL) == BERGY_OK &&
           is_view;
}

static void word_taken(const struct bg_request *request, bool wants_view, bergy_error *err)
{
    struct bg_name_label name = bg_plain_name(request->name);

    if (request->name.count == request->space.count) {
        bg_error_set(err, BERGY_EXISTS, "Namespace already exists: %s", name.text);
        return;
    }
    bool is_view = bg_is_taken_by_view(request, request->name);
    bg_error_set(err, BERGY_EXISTS, "%s %salready exists: %s", is_view ? "View" : "Table",
                 is_view == wants_view ? "" : "with same name ", name.text);
}

static void word_invalid(struct bg_answer *answer, bergy_error *err)
{
    char dialect[64];

    if (sscanf(err->message, "there are two queries in the dialect '%63[^']'", dialect) == 1) {
        answer->error_type = "IllegalArgumentException";
        bg_error_set(err, BERGY_INVALID,
                     "Invalid view version: Cannot add multiple queries for dialect %s", dialect);
    }
}

void bg_error_classify(struct bg_request *request, bergy_status status, bergy_error *err)
{
    struct bg_answer *answer = &request->answer;
    bool is_view = request->route != NULL && (request->route->flags & BG_ROUTE_VIEW) != 0;

    if (answer->error_type != NULL) {
        return;
    }
    status = (size_t)status < BG_COUNT(KINDS) ? status : BERGY_IO;
    answer->status = KINDS[status].code;
    answer->error_type = KINDS[status].type;
    if (status == BERGY_NO_SUCH_NAMESPACE) {
        bg_error_set(err, status, "Namespace does not exist: %s",
                     bg_plain_name(request->space).text);
    } else if (status == BERGY_NO_SUCH_TABLE) {
        answer->error_type = is_view ? "NoSuchViewException" : answer->error_type;
        bg_error_set(err, status, "%s does not exist: %s", is_view ? "View" : "Table",
                     bg_plain_name(request->name).text);
    } else if (status == BERGY_EXISTS) {
        word_taken(request, is_view, err);
    } else if (status == BERGY_CONFLICT) {
        bg_error_prefix(err, "Cannot commit");
    } else if (status == BERGY_INVALID) {
        word_invalid(answer, err);
    }
}

void bg_error_put(struct bg_request *request, const char *message)
{
    struct bg_buf *out = &request->answer.own;

    bg_json_begin_object(out, NULL);
    bg_json_begin_object(out, "error");
    /* A long message may have been cut inside a character. */
    bg_json_put_str(out, "message", bg_str_of(message, bg_utf8_valid_prefix(bg_str_c(message))));
    bg_json_put_text(out, "type", request->answer.error_type);
    bg_json_put_int(out, "code", request->answer.status);
    bg_json_end_object(out);
    bg_json_end_object(out);
}
