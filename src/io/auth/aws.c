/* The order of the chain. A link that is configured and fails ends it, as in the AWS SDKs. */
#include "io/auth/aws.h"

#include "io/auth/aws_profile.h"
#include "io/auth/aws_sources.h"
#include "io/settings.h"

#define MAX_PROFILE_HOPS 8
#define PROFILE_PROPERTIES "*.profile-name client.profile-name"
#define PROFILE_NAMES PROFILE_PROPERTIES " $AWS_PROFILE $AWS_DEFAULT_PROFILE"

static const char *setting(const struct bg_aws *aws, const char *names)
{
    return bg_setting(aws->properties, aws->service, names);
}

const char *bg_aws_domain(const char *region)
{
    return strncmp(region, "cn-", 3) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
}

bergy_status bg_aws_region(const struct bg_aws *aws, struct bg_arena *arena, const char **out,
                           bergy_error *err)
{
    const char *name = setting(aws, PROFILE_NAMES);
    bergy_properties profile;
    bergy_status rc = BERGY_OK;

    *out = setting(aws, "*.region client.region client.assume-role.region $AWS_REGION "
                        "$AWS_DEFAULT_REGION");
    if (*out == NULL) {
        BG_TRY(bg_aws_profile(name != NULL ? name : "default", arena, &profile, err));
        *out = bg_setting(profile, "", "region");
    }
done:
    return rc;
}

static bergy_status assume(const struct bg_aws *aws, struct bg_aws_role role,
                           struct bg_arena *arena, struct bg_credentials *out, bergy_error *err)
{
    bergy_status rc;

    BG_TRY(bg_aws_region(aws, arena, &role.region, err));
    role.region = role.region != NULL ? role.region : "us-east-1";
    role.sts_url = setting(aws, "bergy.sts.endpoint $AWS_ENDPOINT_URL_STS $AWS_ENDPOINT_URL");
    if (role.sts_url == NULL) {
        role.sts_url =
            bg_arena_printf(arena, "https://sts.%s.%s/", role.region, bg_aws_domain(role.region));
    }
    BG_TRY(bg_allocated(role.sts_url, err));
    rc = bg_aws_assume_role(aws->http, &role, arena, out, err);
done:
    return rc;
}

/* The three come from one place, so that a key never goes out with another's token. */
static bergy_status take_keys(bergy_properties properties, const char *service, const char *id,
                              const char *secret, const char *token, struct bg_credentials *out,
                              bergy_error *err)
{
    struct bg_credentials keys = { .id = bg_setting(properties, service, id),
                                   .secret = bg_setting(properties, service, secret),
                                   .token = bg_setting(properties, service, token) };
    if ((keys.id == NULL) != (keys.secret == NULL)) {
        const char *missing = keys.id == NULL ? id : secret;
        return bg_fail(err, BERGY_INVALID, "half of an AWS access key is set: %s%s is missing",
                       missing[0] == '*' ? service : "", missing + strspn(missing, "*$"));
    }
    if (keys.id != NULL) {
        *out = keys;
    }
    return BERGY_OK;
}

static bergy_status from_environment(struct bg_credentials *out, bergy_error *err)
{
    return take_keys((bergy_properties){ 0 }, "", "$AWS_ACCESS_KEY_ID", "$AWS_SECRET_ACCESS_KEY",
                     "$AWS_SESSION_TOKEN", out, err);
}

static bergy_status from_profile(const struct bg_aws *aws, const char *name, size_t hops,
                                 struct bg_arena *arena, struct bg_credentials *out,
                                 bergy_error *err);

static bergy_status profile_keys(bergy_properties profile, struct bg_credentials *out,
                                 bergy_error *err)
{
    return take_keys(profile, "", "aws_access_key_id", "aws_secret_access_key", "aws_session_token",
                     out, err);
}

static bergy_status profile_role(const struct bg_aws *aws, const char *name,
                                 bergy_properties profile, size_t hops, struct bg_arena *arena,
                                 struct bg_credentials *out, bergy_error *err)
{
    struct bg_aws_role role = { .arn = bg_setting(profile, "", "role_arn"),
                                .session_name = bg_setting(profile, "", "role_session_name"),
                                .external_id = bg_setting(profile, "", "external_id"),
                                .duration_seconds = bg_setting(profile, "", "duration_seconds"),
                                .token_file = bg_setting(profile, "", "web_identity_token_file") };
    const char *parent = bg_setting(profile, "", "source_profile");
    const char *source = bg_setting(profile, "", "credential_source");
    bergy_status rc;

    if (parent != NULL) {
        BG_TRY(strcmp(parent, name) == 0
                   ? profile_keys(profile, &role.caller, err)
                   : from_profile(aws, parent, hops + 1, arena, &role.caller, err));
    } else if (source != NULL && strcmp(source, "Environment") == 0) {
        BG_TRY(from_environment(&role.caller, err));
    } else if (source != NULL && strcmp(source, "EcsContainer") == 0) {
        BG_TRY(bg_aws_ask_container(aws->http, arena, &role.caller, err));
    } else if (source != NULL && strcmp(source, "Ec2InstanceMetadata") == 0) {
        BG_TRY(bg_aws_ask_instance(aws->http, arena, &role.caller, err));
    }
    if (role.caller.id == NULL && role.token_file == NULL) {
        return bg_fail(err, BERGY_INVALID,
                       "the AWS profile %s has a role_arn, and no credentials to assume it with",
                       name);
    }
    rc = assume(aws, role, arena, out, err);
done:
    return rc;
}

static bergy_status from_profile(const struct bg_aws *aws, const char *name, size_t hops,
                                 struct bg_arena *arena, struct bg_credentials *out,
                                 bergy_error *err)
{
    bergy_properties profile;
    bergy_status rc;

    BG_TRY(bg_aws_profile(name, arena, &profile, err));
    if (profile.count == 0 && strcmp(name, "default") != 0) {
        return bg_fail(err, BERGY_INVALID, "there is no AWS profile named %s", name);
    }
    if (hops > MAX_PROFILE_HOPS) {
        return bg_fail(err, BERGY_INVALID, "the source_profile of %s leads in a circle", name);
    }
    /* A profile that another names as its source lends its own keys, if it has any. */
    bool lends_keys = hops > 0 && bg_setting(profile, "", "aws_access_key_id") != NULL;
    if (!lends_keys && bg_setting(profile, "", "role_arn") != NULL) {
        return profile_role(aws, name, profile, hops, arena, out, err);
    }
    BG_TRY(profile_keys(profile, out, err));
    const char *command = bg_setting(profile, "", "credential_process");
    if (out->id == NULL && command != NULL) {
        return bg_aws_ask_process(command, arena, out, err);
    }
    if (out->id == NULL && bg_setting(profile, "", "sso_session sso_start_url") != NULL) {
        return bg_fail(err, BERGY_UNSUPPORTED,
                       "the AWS profile %s uses single sign-on; use one whose credential_process "
                       "is `aws configure export-credentials --profile %s`",
                       name, name);
    }
done:
    return rc;
}

static bergy_status from_properties(const struct bg_aws *aws, struct bg_credentials *out,
                                    bergy_error *err)
{
    bergy_status rc;

    BG_TRY(take_keys(aws->properties, aws->service, "*.access-key-id", "*.secret-access-key",
                     "*.session-token", out, err));
    if (out->id != NULL) {
        return bg_setting_int(aws->properties, aws->service, "*.session-token-expires-at-ms", 0,
                              INT64_MAX, &out->expires_ms, err);
    }
    rc = take_keys(aws->properties, "", "client.access-key-id", "client.secret-access-key",
                   "client.session-token", out, err);
done:
    return rc;
}

static bergy_status from_chain(const struct bg_aws *aws, struct bg_arena *arena,
                               struct bg_credentials *out, bergy_error *err)
{
    struct bg_aws_role web = { .arn = setting(aws, "$AWS_ROLE_ARN"),
                               .session_name = setting(aws, "$AWS_ROLE_SESSION_NAME"),
                               .token_file = setting(aws, "$AWS_WEB_IDENTITY_TOKEN_FILE") };
    const char *profile = setting(aws, PROFILE_NAMES);
    bergy_status rc;

    BG_TRY(from_properties(aws, out, err));
    if (out->id == NULL && setting(aws, PROFILE_PROPERTIES) == NULL) {
        BG_TRY(from_environment(out, err));
    }
    if (out->id == NULL) {
        BG_TRY(from_profile(aws, profile != NULL ? profile : "default", 0, arena, out, err));
    }
    if (out->id == NULL && web.arn != NULL && web.token_file != NULL) {
        BG_TRY(assume(aws, web, arena, out, err));
    }
    BG_TRY(out->id == NULL ? bg_aws_ask_container(aws->http, arena, out, err) : BERGY_OK);
    BG_TRY(out->id == NULL ? bg_aws_ask_instance(aws->http, arena, out, err) : BERGY_OK);
    if (out->id == NULL) {
        return bg_fail(err, BERGY_IO,
                       "found no AWS credentials in the environment, a profile, web identity, the "
                       "container or the instance; set %s.access-key-id and %s.secret-access-key%s",
                       aws->service, aws->service,
                       strcmp(aws->service, "s3") == 0
                           ? ", or s3.anonymous=true for a public bucket, or read a copy of the "
                             "files with --relocate OLD=NEW"
                           : "");
    }
done:
    return rc;
}

bergy_status bg_aws_find_credentials(void *aws, struct bg_arena *arena, struct bg_credentials *out,
                                     bergy_error *err)
{
    struct bg_aws_role role = {
        .arn = setting(aws, "*.role-arn client.role-arn client.assume-role.arn"),
        .session_name = setting(aws, "*.role-session-name client.role-session-name "
                                     "client.assume-role.session-name"),
        .external_id = setting(aws, "client.assume-role.external-id"),
        .duration_seconds = setting(aws, "client.assume-role.timeout-sec"),
    };
    bergy_status rc = from_chain(aws, arena, &role.caller, err);
    *out = role.caller;
    return rc == BERGY_OK && role.arn != NULL ? assume(aws, role, arena, out, err) : rc;
}

bergy_status bg_aws_sign(struct bg_aws *aws, const char *region, const char *signing_name,
                         struct bg_http_message *message, uint64_t *serial, bergy_error *err)
{
    struct bg_credentials credentials;
    bergy_status rc;

    BG_TRY(bg_lease_get(&aws->lease, bg_aws_find_credentials, aws, &message->arena, &credentials,
                        err));
    if (serial != NULL) {
        *serial = credentials.serial;
    }
    rc = bg_sigv4_sign(message, &credentials, region, signing_name, err);
done:
    return rc;
}
