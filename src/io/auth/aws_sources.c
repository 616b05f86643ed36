/*
 * Asking the services that issue AWS credentials (AWS SDKs Reference Guide, "Standardized
 * credential providers").
 */
#include "io/auth/aws_sources.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>

#include "bergy/text.h"
#include "encoding/json.h"
#include "encoding/xml.h"
#include "io/auth/fetch.h"
#include "io/http/url.h"
#include "io/posix.h"
#include "io/settings.h"

static const char *variable(const char *name)
{
    return bg_setting((bergy_properties){ 0 }, "", name);
}

static bergy_status check_answer(struct bg_credentials *out, const char *expiration,
                                 bergy_error *err)
{
    if (out->id == NULL || out->secret == NULL) {
        return bg_fail(err, BERGY_IO, "the answer holds no access key");
    }
    if (expiration != NULL && !bergy_parse_time(expiration, &out->expires_ms, NULL)) {
        return bg_fail(err, BERGY_IO, "the answer's Expiration is not a time");
    }
    return BERGY_OK;
}

static bergy_status read_json(struct bg_str text, struct bg_arena *arena,
                              struct bg_credentials *out, bergy_error *err)
{
    const struct bg_json *json = NULL;
    const char *expiration = NULL;
    bergy_status rc;

    BG_TRY(bg_json_parse(text, arena, &json, err));
    BG_TRY(bg_json_get_text(json, "AccessKeyId", BG_OPTIONAL, &out->id, err));
    BG_TRY(bg_json_get_text(json, "SecretAccessKey", BG_OPTIONAL, &out->secret, err));
    BG_TRY(bg_json_get_text(json, "Token", BG_OPTIONAL, &out->token, err));
    BG_TRY(bg_json_get_text(json, "SessionToken", BG_OPTIONAL, &out->token, err));
    BG_TRY(bg_json_get_text(json, "Expiration", BG_OPTIONAL, &expiration, err));
    rc = check_answer(out, expiration, err);
done:
    return rc;
}

/* A source's missing file or malformed answer must not pass for a fault of the table's. */
static bergy_status blame(bergy_status rc, const char *source, const char *name, bergy_error *err)
{
    if (rc != BERGY_OK) {
        bg_error_prefix(err, "cannot get AWS credentials from %s%s", source, name);
    }
    rc = bg_error_recast(err, rc, BERGY_NOT_FOUND, BERGY_IO);
    return bg_error_recast(err, rc, BERGY_CORRUPT, BERGY_IO);
}

static bergy_status sign_as_caller(void *context, struct bg_http_message *message, bergy_error *err)
{
    const struct bg_aws_role *role = context;
    return bg_sigv4_sign(message, &role->caller, role->region, "sts", err);
}

static void add_tags(struct bg_buf *form, bergy_properties tags)
{
    for (size_t i = 0; i < tags.count; i++) {
        char name[64];
        (void)snprintf(name, sizeof name, "Tags.member.%zu.Key", i + 1);
        bg_form_add(form, name, tags.items[i].key);
        (void)snprintf(name, sizeof name, "Tags.member.%zu.Value", i + 1);
        bg_form_add(form, name, tags.items[i].value);
    }
}

bergy_status bg_aws_assume_role(struct bg_http *http, const struct bg_aws_role *role,
                                struct bg_arena *arena, struct bg_credentials *out,
                                bergy_error *err)
{
    bool by_token = role->token_file != NULL;
    const struct bg_xml *xml = NULL;
    struct bg_buf form = { 0 };
    const char *text = NULL;
    bergy_status rc;

    bg_form_add(&form, "Action", by_token ? "AssumeRoleWithWebIdentity" : "AssumeRole");
    bg_form_add(&form, "Version", "2011-06-15");
    bg_form_add(&form, "RoleArn", role->arn);
    bg_form_add(&form, "RoleSessionName",
                role->session_name != NULL ? role->session_name : "bergy");
    if (role->duration_seconds != NULL) {
        bg_form_add(&form, "DurationSeconds", role->duration_seconds);
    }
    if (role->policy != NULL) {
        bg_form_add(&form, "Policy", role->policy);
    }
    add_tags(&form, role->tags);
    if (by_token) {
        BG_TRY(bg_fetch_file(role->token_file, arena, &text, err));
        bg_form_add(&form, "WebIdentityToken", text);
    } else if (role->external_id != NULL) {
        bg_form_add(&form, "ExternalId", role->external_id);
    }
    BG_TRY(bg_buf_status(&form, err));
    struct bg_http_request request = bg_form_request(role->sts_url, &form);
    request.sign = by_token ? NULL : sign_as_caller;
    request.context = (void *)role;
    BG_TRY(bg_fetch_url(http, &request, arena, &text, NULL, err));
    BG_TRY(bg_xml_parse(bg_str_c(text), arena, &xml, err));
    xml = bg_xml_child(xml, by_token ? "AssumeRoleWithWebIdentityResult" : "AssumeRoleResult");
    xml = bg_xml_child(xml, "Credentials");
    *out = (struct bg_credentials){ .id = bg_xml_text(xml, "AccessKeyId"),
                                    .secret = bg_xml_text(xml, "SecretAccessKey"),
                                    .token = bg_xml_text(xml, "SessionToken") };
    rc = check_answer(out, bg_xml_text(xml, "Expiration"), err);
done:
    bg_buf_dispose(&form);
    return blame(rc, "STS for ", role->arn, err);
}

bergy_status bg_aws_ask_process(const char *command, struct bg_arena *arena,
                                struct bg_credentials *out, bergy_error *err)
{
    FILE *output = popen(command, "re");
    struct bg_buf text = { 0 };
    bergy_status rc;

    BG_TRY(output != NULL ? BERGY_OK : bg_posix_fail(errno, err));
    rc = bg_posix_drain(fileno(output), BG_MIB, &text, err);
    /* The status is -1, and unknown, in a program that ignores SIGCHLD. */
    if (pclose(output) > 0 && rc == BERGY_OK) {
        rc = bg_fail(err, BERGY_IO, "the command failed");
    }
    rc = rc == BERGY_OK ? read_json(bg_buf_view(&text), arena, out, err) : rc;
done:
    bg_buf_dispose(&text);
    return blame(rc, "the profile's credential_process", "", err);
}

/* Without TLS, the token may go only to this machine or to the ECS and EKS agents. */
static bool is_safe_for_token(const char *url)
{
    static const char *const agents[] = { "localhost", "[::1]", "169.254.170.2", "169.254.170.23",
                                          "[fd00:ec2::23]" };
    struct bg_url parts = bg_url_split(url);
    char host[64];
    uint8_t address[4];
    (void)snprintf(host, sizeof host, "%.*s", BG_STR_ARG(parts.host));
    char *port = strchr(host + (host[0] == '[' ? strcspn(host, "]") : 0), ':');
    if (port != NULL) {
        *port = '\0';
    }
    bool is_safe = bg_str_is_fold(parts.scheme, "https") ||
                   (inet_pton(AF_INET, host, address) == 1 && address[0] == 127);
    for (size_t i = 0; i < BG_COUNT(agents); i++) {
        is_safe |= strcmp(host, agents[i]) == 0;
    }
    return is_safe;
}

static bergy_status ask_locally(struct bg_http *http, const char *method, const char *url,
                                bergy_property header, struct bg_arena *arena, const char **out,
                                int *status, bergy_error *err)
{
    struct bg_http_request request = { .method = method,
                                       .url = url,
                                       .headers = { &header, header.value != NULL },
                                       .is_repeatable = true,
                                       .is_link_local = true };
    return url != NULL ? bg_fetch_url(http, &request, arena, out, status, err) : bg_no_memory(err);
}

bergy_status bg_aws_ask_container(struct bg_http *http, struct bg_arena *arena,
                                  struct bg_credentials *out, bergy_error *err)
{
    const char *path = variable("$AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *url = variable("$AWS_CONTAINER_CREDENTIALS_FULL_URI");
    const char *token_file = variable("$AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    bergy_property header = { "Authorization", variable("$AWS_CONTAINER_AUTHORIZATION_TOKEN") };
    const char *text = NULL;
    bergy_status rc;

    if (path == NULL && url == NULL) {
        return BERGY_OK;
    }
    url = path != NULL ? bg_arena_printf(arena, "http://169.254.170.2%s", path) : url;
    BG_TRY(bg_allocated(url, err));
    if (!is_safe_for_token(url)) {
        BG_TRY(bg_fail(err, BERGY_INVALID,
                       "AWS_CONTAINER_CREDENTIALS_FULL_URI must use https, or name this machine"));
    }
    BG_TRY(token_file != NULL ? bg_fetch_file(token_file, arena, &header.value, err) : BERGY_OK);
    BG_TRY(ask_locally(http, "GET", url, header, arena, &text, NULL, err));
    rc = read_json(bg_str_c(text), arena, out, err);
done:
    return blame(rc, "the container's agent", "", err);
}

bergy_status bg_aws_ask_instance(struct bg_http *http, struct bg_arena *arena,
                                 struct bg_credentials *out, bergy_error *err)
{
    static const char roles[] = "/latest/meta-data/iam/security-credentials/";
    const char *disabled = variable("$AWS_EC2_METADATA_DISABLED");
    const char *base = variable("$AWS_EC2_METADATA_SERVICE_ENDPOINT");
    bergy_property life = { "X-aws-ec2-metadata-token-ttl-seconds", "60" };
    bergy_property token = { "X-aws-ec2-metadata-token", NULL };
    const char *text = NULL;
    int status = 0;
    bergy_status rc;

    if (disabled != NULL && bg_str_is_fold(bg_str_c(disabled), "true")) {
        return BERGY_OK;
    }
    base = base != NULL ? base : "http://169.254.169.254";
    int len = (int)strlen(base) - (base[strlen(base) - 1] == '/');
    /* Without a token, which cannot cross into some containers, the first version may yet work. */
    rc = ask_locally(http, "PUT", bg_arena_printf(arena, "%.*s/latest/api/token", len, base), life,
                     arena, &token.value, NULL, err);
    BG_TRY(rc == BERGY_IO ? BERGY_OK : rc);
    rc = ask_locally(http, "GET", bg_arena_printf(arena, "%.*s%s", len, base, roles), token, arena,
                     &text, &status, err);
    if (rc == BERGY_IO && (token.value == NULL || status == 404)) {
        return BERGY_OK;
    }
    BG_TRY(rc);
    const char *url =
        bg_arena_printf(arena, "%.*s%s%.*s", len, base, roles, (int)strcspn(text, "\r\n"), text);
    BG_TRY(ask_locally(http, "GET", url, token, arena, &text, NULL, err));
    rc = read_json(bg_str_c(text), arena, out, err);
done:
    return blame(rc, "the instance's metadata service", "", err);
}
