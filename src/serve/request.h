/* One request and its answer, apart from how they travel. It belongs to one thread. */
#ifndef BG_SERVE_REQUEST_H
#define BG_SERVE_REQUEST_H

#include "catalog/identifier.h"
#include "encoding/json.h"
#include "serve/state.h"

/* For reading a request with calls that were made for files: a fault in it is the caller's. */
#define BG_TRY_ASKED(call) BG_TRY(bg_error_recast(err, (call), BERGY_CORRUPT, BERGY_INVALID))

struct bg_answer {
    int status;               /* 200 if a handler leaves it 0, or 204 if it has no body. */
    const char *content_type; /* JSON if a handler leaves it NULL. */
    const char *error_type;   /* Set by bg_refuse. */
    struct bg_buf headers;    /* bergy_property */
    /* The body is `shared` and then `own`. The first is borrowed from `keeper`. */
    struct bg_str shared;
    struct bg_ref *keeper;
    struct bg_buf own;
};

/* Set the members down to `body`, whose texts must outlast the request, and zero the rest. */
struct bg_request {
    struct bg_serve *serve;
    const char *method;
    const char *target; /* The path and the query, still escaped. */
    const char *address;
    bergy_properties headers;
    struct bg_buf body;

    struct bg_arena arena;
    int64_t began_us;
    const struct bg_route *route; /* NULL if the path has none. */
    struct bg_str query;
    bergy_identifier space; /* What the path names. */
    /* The table or view that the request is about, or else the namespace. It is for messages too.
     */
    bergy_identifier name;
    const char *plan_id;
    struct bg_caller caller;
    const struct bg_json *json; /* The body, for a route that takes JSON. */
    struct bg_buf remarks;      /* For the log. */
    struct bg_answer answer;
};

void bg_request_dispose(struct bg_request *request);

/* NULL if it is absent. */
const char *bg_request_header(const struct bg_request *request, const char *name);

/* Gives a parameter of a query or a form, unescaped, in the arena. Leaves `*out` if it is absent.
 */
BG_NODISCARD bergy_status bg_request_parameter(struct bg_request *request, struct bg_str query,
                                               const char *name, const char **out,
                                               bergy_error *err);

/* Undoes percent-encoding, into the arena. BERGY_INVALID unless the result is UTF-8. */
BG_NODISCARD bergy_status bg_request_unescape(struct bg_request *request, struct bg_str text,
                                              bool plus_is_space, const char **out,
                                              bergy_error *err);

/* Splits unescaped text at the spec's separator. Empty text is the root. */
BG_NODISCARD bergy_status bg_request_split_space(struct bg_request *request, const char *text,
                                                 bergy_identifier *out, bergy_error *err);

/* Makes the name of something in a namespace, in the arena. */
BG_NODISCARD bergy_status bg_request_join(struct bg_request *request, bergy_identifier space,
                                          const char *last, bergy_identifier *out,
                                          bergy_error *err);

/* These read the spec's Namespace and TableIdentifier from a member of `object`. */
BG_NODISCARD bergy_status bg_request_read_space(struct bg_request *request,
                                                const struct bg_json *object, const char *key,
                                                bergy_identifier *out, bergy_error *err);
BG_NODISCARD bergy_status bg_request_read_name(struct bg_request *request,
                                               const struct bg_json *object, const char *key,
                                               bergy_identifier *out, bergy_error *err);

/* Sets the request's name from its path's namespace and the member "name" of its body. */
BG_NODISCARD bergy_status bg_request_take_name(struct bg_request *request, bergy_error *err);

/* Gives the text of a member that is an array or an object, in the arena; NULL if it is absent. */
BG_NODISCARD bergy_status bg_request_member_text(struct bg_request *request,
                                                 const struct bg_json *object, const char *key,
                                                 enum bg_presence presence, enum bg_json_kind kind,
                                                 const char **out, bergy_error *err);

/* `value` must outlast the request, and hold no line break. NULL stands for a lack of memory. */
void bg_answer_add_header(struct bg_request *request, const char *name, const char *value);

/* Fails with this HTTP status and this type of the spec's ErrorModel, whatever the cause. */
#define bg_refuse(request, code, type, err, ...)                                                   \
    ((request)->answer.status = (code), (request)->answer.error_type = (type),                     \
     bg_fail(err, BERGY_INVALID, __VA_ARGS__))

/* BERGY_DENIED unless the caller has the right in that namespace. */
BG_NODISCARD bergy_status bg_request_need(const struct bg_request *request, bergy_right right,
                                          bergy_identifier space, bergy_error *err);

#endif
