/* Recording the settings that a load used, and the notice about those that it inferred. */
#include "load/plan.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

/* Thousands of files may each have a title of their own. */
#define MAX_SETTINGS 256
#define MAX_NOTICES 12
#define MAX_PHRASE_BYTES 1024

static void add(struct bg_load_plan *plan, struct bg_keyset *set, const char *name,
                const char *format, va_list arguments) BG_PRINTF(4, 0);

static void add(struct bg_load_plan *plan, struct bg_keyset *set, const char *name,
                const char *format, va_list arguments)
{
    char text[MAX_PHRASE_BYTES];
    size_t start = name != NULL ? strlen(name) + 1 : 0;

    bg_copy(text, name, start);
    (void)vsnprintf(text + start, sizeof text - start, format, arguments);
    size_t len = start + bg_utf8_valid_prefix(bg_str_c(text + start));
    text[len] = '\0';
    if (plan->failure == BERGY_OK) {
        plan->failure = bg_keyset_add(set, bg_str_of(text, len + 1), NULL, NULL);
    }
}

void bg_load_plan_set(struct bg_load_plan *plan, const char *name, const char *format, ...)
{
    if (plan != NULL && plan->settings.count < MAX_SETTINGS) {
        va_list arguments;
        va_start(arguments, format);
        add(plan, &plan->settings, name, format, arguments);
        va_end(arguments);
    }
}

void bg_load_plan_tell(struct bg_load_plan *plan, const char *format, ...)
{
    if (plan != NULL && plan->notices.count <= MAX_NOTICES) {
        va_list arguments;
        va_start(arguments, format);
        add(plan, &plan->notices, NULL, format, arguments);
        va_end(arguments);
    }
}

void bg_load_plan_tell_of_columns(struct bg_load_plan *plan, const char *what, struct bg_str first,
                                  size_t count)
{
    if (count == 1) {
        bg_load_plan_tell(plan, "%s in \"%.*s\"", what, BG_STR_ARG(first));
    } else if (count > 1) {
        bg_load_plan_tell(plan, "%s in \"%.*s\" and %zu more", what, BG_STR_ARG(first), count - 1);
    }
}

bergy_status bg_load_plan_explain(const struct bg_load_plan *plan, bergy_read_plan counts,
                                  const bergy_files_read_options *options, bergy_error *err)
{
    bergy_property settings[MAX_SETTINGS];
    struct bg_buf notice = { 0 };
    bergy_status rc;

    BG_TRY(plan->failure == BERGY_OK ? BERGY_OK : bg_no_memory(err));
    for (size_t i = 0; i < plan->settings.count; i++) {
        const char *name = (const char *)bg_keyset_key(&plan->settings, i).data;
        settings[i] = (bergy_property){ name, name + strlen(name) + 1 };
    }
    for (size_t i = 0; i < plan->notices.count; i++) {
        const char *phrase = (const char *)bg_keyset_key(&plan->notices, i).data;
        bg_buf_printf(&notice, "%s%s", i > 0 ? "; " : "", i < MAX_NOTICES ? phrase : "and more");
    }
    counts.settings = (bergy_properties){ settings, plan->settings.count };
    counts.notice = bg_buf_text(&notice);
    BG_TRY(bg_buf_status(&notice, err));
    if (options->explain != NULL) {
        options->explain(options->explain_context, &counts);
    }
done:
    bg_buf_dispose(&notice);
    return rc;
}

void bg_load_plan_dispose(struct bg_load_plan *plan)
{
    bg_keyset_dispose(&plan->settings);
    bg_keyset_dispose(&plan->notices);
}
