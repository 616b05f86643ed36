/* Maintaining a catalog: from names to tables, and a round for each. */
#include <stdio.h>
#include <stdlib.h>

#include "api/catalog_exists.h"
#include "base/arguments.h"
#include "base/clock.h"
#include "bergy/view.h"
#include "catalog/wrapper.h"
#include "maintain/round/policy.h"
#include "maintain/round/round.h"

struct target {
    bergy_identifier name;
    bergy_name_kind kind;
};

/* The names are gathered first, so that no listing is held open for hours. */
struct tour {
    bergy_catalog *catalog;
    struct bg_shift shift;
    struct bg_arena arena;
    struct bg_keyset seen;
    struct bg_buf targets;    /* struct target: all but namespaces. */
    struct bg_buf namespaces; /* struct target */
};

static bergy_status add_target(void *context, bergy_identifier name, bergy_name_kind kind,
                               bergy_error *err)
{
    struct tour *tour = context;
    struct bg_buf *list = kind == BERGY_NAME_NAMESPACE ? &tour->namespaces : &tour->targets;
    struct target target = { .kind = kind };
    struct bg_buf key = { 0 };
    size_t count = tour->seen.count;
    bergy_status rc;

    bg_buf_append_byte(&key, (uint8_t)kind);
    bg_identifier_format(&key, name);
    BG_TRY(bg_buf_status(&key, err));
    BG_TRY(bg_keyset_add(&tour->seen, bg_buf_view(&key), NULL, err));
    if (tour->seen.count > count) {
        BG_TRY(bg_identifier_copy(name, &tour->arena, &target.name, err));
        bg_buf_append(list, &target, sizeof target);
        BG_TRY(bg_buf_status(list, err));
    }
done:
    bg_buf_dispose(&key);
    return rc;
}

/* Loading a name that is nothing has the message for it, with the nearest name. */
static bergy_status explain_absence(bergy_catalog *catalog, bergy_identifier name, bergy_error *err)
{
    bergy_properties *properties = NULL;
    bergy_table *table = NULL;
    bergy_status rc = name.count > 1
                          ? bergy_catalog_load_table(catalog, name, &table, err)
                          : bergy_catalog_namespace_properties(catalog, name, &properties, err);

    bergy_table_release(table);
    bergy_free(properties);
    return rc;
}

/* Whether a failure says only that the catalog can hold no such thing under that name. */
static bergy_status unless_impossible(bergy_status status)
{
    return status == BERGY_INVALID || status == BERGY_UNSUPPORTED || bg_is_missing(status)
               ? BERGY_OK
               : status;
}

static bergy_status find_kind(bergy_catalog *catalog, bergy_identifier name, bergy_name_kind *out,
                              bergy_error *err)
{
    bool exists = name.count == 0;
    bergy_status rc = BERGY_OK;

    *out = BERGY_NAME_NAMESPACE;
    if (name.count > 1) {
        bergy_catalog *stored = bg_catalog_inner(catalog);
        bool is_stored = false;
        BG_TRY(unless_impossible(bergy_catalog_table_exists(catalog, name, &exists, err)));
        BG_TRY(exists ? bergy_catalog_table_exists(stored, name, &is_stored, err) : BERGY_OK);
        *out = is_stored ? BERGY_NAME_TABLE : BERGY_NAME_DEFINITION;
    }
    if (!exists) {
        *out = BERGY_NAME_NAMESPACE;
        BG_TRY(unless_impossible(bergy_catalog_namespace_exists(catalog, name, &exists, err)));
    }
    if (!exists && name.count > 1) {
        *out = BERGY_NAME_VIEW;
        BG_TRY(unless_impossible(bergy_catalog_view_exists(catalog, name, &exists, err)));
    }
    BG_TRY(exists ? BERGY_OK : explain_absence(catalog, name, err));
done:
    return rc;
}

static bergy_status add_named(struct tour *tour, bergy_identifier name, bergy_error *err)
{
    bergy_name_kind kind;
    bergy_error failure;

    failure.status = find_kind(tour->catalog, name, &kind, &failure);
    return failure.status == BERGY_OK ? add_target(tour, name, kind, err)
                                      : bg_shift_tell_failure(&tour->shift, name, &failure, err);
}

static bergy_status list_kind(struct tour *tour, bergy_identifier parent, bergy_name_kind kind,
                              bergy_error *err)
{
    bergy_list_options options = { sizeof options, .kind = kind };
    return bergy_catalog_list(tour->catalog, parent, &options, add_target, tour, NULL, err);
}

static bergy_status list_namespace(struct tour *tour, bergy_identifier name, bergy_error *err)
{
    bergy_error failure;

    if (name.count == 0) {
        return list_kind(tour, name, BERGY_NAME_NAMESPACE, err);
    }
    if (bg_shift_is_over(&tour->shift)) {
        return bg_shift_tell_why_not(&tour->shift, name, BERGY_OUTCOME_PUT_OFF, BG_OUT_OF_TIME,
                                     err);
    }
    failure.status = list_kind(tour, name, BERGY_NAME_TABLE, &failure);
    if (failure.status == BERGY_OK) {
        failure.status = list_kind(tour, name, BERGY_NAME_NAMESPACE, &failure);
    }
    return failure.status == BERGY_OK || bg_is_missing(failure.status)
               ? BERGY_OK
               : bg_shift_tell_failure(&tour->shift, name, &failure, err);
}

static bergy_status gather(struct tour *tour, const bergy_identifier *names, size_t count,
                           bergy_error *err)
{
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < BG_MAX(count, 1); i++) {
        BG_TRY(add_named(tour, count > 0 ? names[i] : (bergy_identifier){ 0 }, err));
    }
    for (size_t i = 0; i < BG_BUF_COUNT(&tour->namespaces, struct target); i++) {
        BG_TRY(bg_shift_check(&tour->shift, err));
        BG_TRY(list_namespace(tour, BG_BUF_ITEMS(&tour->namespaces, struct target)[i].name, err));
    }
done:
    return rc;
}

static int compare_names(const void *left, const void *right)
{
    bergy_identifier a = ((const struct target *)left)->name;
    bergy_identifier b = ((const struct target *)right)->name;
    int order = 0;

    for (size_t i = 0; order == 0 && i < BG_MIN(a.count, b.count); i++) {
        order = strcmp(a.parts[i], b.parts[i]);
    }
    return order != 0 ? order : (a.count > b.count) - (a.count < b.count);
}

static void shuffle(struct target *targets, size_t count)
{
    for (size_t i = count; i > 1; i--) {
        struct target *chosen = &targets[bg_random_u64() % i];
        struct target last = targets[i - 1];
        targets[i - 1] = *chosen;
        *chosen = last;
    }
}

/* A definition is never followed: its source may be out of reach, and is not ours to keep. */
static bergy_status visit_target(struct tour *tour, struct target target, bergy_error *err)
{
    struct bg_shift *shift = &tour->shift;
    bergy_table *table = NULL;
    bergy_error failure;
    bergy_status rc;

    if (target.kind != BERGY_NAME_TABLE) {
        return bg_shift_tell_why_not(
            shift, target.name, BERGY_OUTCOME_PASSED_OVER,
            target.kind == BERGY_NAME_VIEW ? "it is a view" : BG_KEPT_ELSEWHERE, err);
    }
    if (bg_shift_is_over(shift)) {
        return bg_shift_tell_why_not(shift, target.name, BERGY_OUTCOME_PUT_OFF, BG_OUT_OF_TIME,
                                     err);
    }
    failure.status = bergy_catalog_load_table(tour->catalog, target.name, &table, &failure);
    if (failure.status == BERGY_OK) {
        rc = bg_round_run(shift, table, NULL, err);
    } else if (bg_is_missing(failure.status)) {
        rc = bg_shift_tell_why_not(shift, target.name, BERGY_OUTCOME_PASSED_OVER, failure.message,
                                   err);
    } else {
        rc = bg_shift_tell_failure(shift, target.name, &failure, err);
    }
    bergy_table_release(table);
    return rc;
}

static bergy_status check_names(const bergy_identifier *names, size_t count, bergy_error *err)
{
    bergy_status rc = BERGY_OK;
    char label[32];

    for (size_t i = 0; i < count && rc == BERGY_OK; i++) {
        (void)snprintf(label, sizeof label, "names[%zu]", i);
        rc = BG_CHECK({ BG_ARGUMENT_NAME, label, (const void *)names[i].parts, names[i].count, 0 });
    }
    return rc;
}

bergy_status bergy_catalog_maintain(bergy_catalog *catalog, const bergy_identifier *names,
                                    size_t name_count, const bergy_maintain_options *options,
                                    bergy_error *err)
{
    BG_REQUIRE(BG_ARG(catalog), BG_ARRAY(names, name_count));
    struct tour tour = { .catalog = catalog };
    bergy_status rc;

    BG_TRY(check_names(names, name_count, err));
    BG_TRY(bg_shift_begin(&tour.shift, options, err));
    BG_TRY(bg_check_catalog_exists(catalog, err));
    BG_TRY(gather(&tour, names, name_count, err));
    struct target *targets = BG_BUF_ITEMS(&tour.targets, struct target);
    size_t count = BG_BUF_COUNT(&tour.targets, struct target);
    if (tour.shift.options.time_limit_ms > 0) {
        shuffle(targets, count);
    } else if (count > 0) {
        qsort(targets, count, sizeof *targets, compare_names);
    }
    for (size_t i = 0; i < count; i++) {
        BG_TRY(bg_shift_check(&tour.shift, err));
        BG_TRY(visit_target(&tour, targets[i], err));
    }
    BG_TRY(bg_shift_result(&tour.shift, err));
done:
    bg_buf_dispose(&tour.targets);
    bg_buf_dispose(&tour.namespaces);
    bg_keyset_dispose(&tour.seen);
    bg_arena_dispose(&tour.arena);
    return rc;
}
