/* The format is that of "Shared config and credentials files" in the AWS SDKs Reference Guide. */
#include "io/auth/aws_profile.h"

#include "io/auth/fetch.h"
#include "io/settings.h"

static bool is_section_of(struct bg_str line, const char *name, bool is_config)
{
    const uint8_t *end = memchr(line.data, ']', line.len);
    if (end == NULL) {
        return false;
    }
    struct bg_str title = bg_str_trim(bg_str_of(line.data + 1, (size_t)(end - line.data) - 1));
    if (is_config && bg_str_starts_with(title, bg_str_c("profile "))) {
        return bg_str_is(bg_str_trim(bg_str_from(title, strlen("profile "))), name);
    }
    return bg_str_is(title, name) && (!is_config || strcmp(name, "default") == 0);
}

static void add_setting(struct bg_str line, struct bg_arena *arena, struct bg_buf *settings)
{
    const uint8_t *equals = memchr(line.data, '=', line.len);
    if (equals == NULL) {
        return;
    }
    size_t key_len = (size_t)(equals - line.data);
    struct bg_str key = bg_str_trim(bg_str_of(line.data, key_len));
    struct bg_str value = bg_str_trim(bg_str_from(line, key_len + 1));
    char *lower = bg_arena_copy(arena, key.data, key.len);
    bergy_property setting = { lower, bg_arena_copy(arena, value.data, value.len) };
    if (lower == NULL || setting.value == NULL) {
        settings->failure = BERGY_NO_MEMORY;
        return;
    }
    for (char *at = lower; *at != '\0'; at++) {
        *at = (char)bg_to_lower(*at);
    }
    bg_buf_append(settings, &setting, sizeof setting);
}

static void parse(const char *text, const char *name, bool is_config, struct bg_arena *arena,
                  struct bg_buf *settings)
{
    bool is_inside = false;
    bool is_nesting = false; /* After `s3 =`, whose indented lines are not the profile's. */
    for (const char *at = text; *at != '\0'; at += strspn(at, "\n")) {
        struct bg_str whole = bg_str_of(at, strcspn(at, "\n"));
        struct bg_str line = bg_str_trim(whole);
        at += whole.len;
        if (line.len == 0 || line.data[0] == '#' || line.data[0] == ';' ||
            (is_nesting && line.data != whole.data)) {
            continue;
        }
        is_nesting = memchr(line.data, '=', line.len) == line.data + line.len - 1;
        if (line.data[0] == '[') {
            is_inside = is_section_of(line, name, is_config);
        } else if (is_inside) {
            add_setting(line, arena, settings);
        }
    }
}

static bergy_status read_file(const char *name, bool is_config, struct bg_arena *arena,
                              struct bg_buf *settings, bergy_error *err)
{
    bergy_properties none = { 0 };
    const char *home = bg_setting(none, "", "$HOME");
    const char *path =
        bg_setting(none, "", is_config ? "$AWS_CONFIG_FILE" : "$AWS_SHARED_CREDENTIALS_FILE");
    const char *text = NULL;
    bergy_status rc;

    if (path == NULL && home == NULL) {
        return BERGY_OK;
    }
    if (path == NULL) {
        path = bg_arena_printf(arena, "%s/.aws/%s", home, is_config ? "config" : "credentials");
    }
    BG_TRY(bg_allocated(path, err));
    BG_TRY(bg_fetch_file(path, arena, &text, err));
    parse(text, name, is_config, arena, settings);
done:
    return rc == BERGY_NOT_FOUND ? BERGY_OK : rc;
}

bergy_status bg_aws_profile(const char *name, struct bg_arena *arena, bergy_properties *out,
                            bergy_error *err)
{
    struct bg_buf settings = { 0 };
    bergy_status rc;

    /* The later file wins, as the last of a repeated key does. */
    BG_TRY(read_file(name, true, arena, &settings, err));
    BG_TRY(read_file(name, false, arena, &settings, err));
    out->count = BG_BUF_COUNT(&settings, bergy_property);
    out->items = bg_arena_take(arena, &settings);
    rc = bg_allocated(out->items, err);
done:
    bg_buf_dispose(&settings);
    return rc;
}
