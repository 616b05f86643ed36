/* One commit of a shared writer. No lock is held here. */
#include "table/shared/group.h"

#include "base/alloc.h"
#include "column/arrow.h"
#include "column/build.h"
#include "table/evolve/untyped.h"
#include "table/rows/edit.h"

/* Many callers depend on each commit, so it tries harder than a single write does. */
#define DEFAULT_RETRIES 20
/* After a conflict, as with a change of the schema, the rows are written again so many times. */
#define MAX_RESTARTS 3
/* What a column takes besides its values. It counts, since parcels may be tiny and many. */
#define COLUMN_OVERHEAD_BYTES 512

bergy_status bg_parcel_fill(struct bg_parcel *parcel, struct bg_source *source, uint64_t max_bytes,
                            struct bg_column *excess, bergy_error *err)
{
    const struct bg_type *type = bg_type_copy(source->type, NULL, &parcel->arena);
    uint64_t bytes = 0;
    bergy_status rc;

    BG_TRY(bg_allocated(type, err));
    BG_TRY(bg_column_init(&parcel->rows, type, err));
    for (;;) {
        BG_TRY(bg_source_next(source, excess, err));
        bytes += excess->length > 0 ? bg_column_bytes(excess) : 0;
        if (excess->length == 0 || bytes > max_bytes) {
            break;
        }
        BG_TRY(bg_column_append_rows(&parcel->rows, excess, 0, excess->length, err));
    }
done:
    return rc;
}

uint64_t bg_parcel_bytes(const struct bg_parcel *parcel)
{
    return sizeof *parcel + parcel->arena.total_bytes + bg_column_bytes(&parcel->rows) +
           parcel->rows.child_count * COLUMN_OVERHEAD_BYTES;
}

void bg_parcel_empty(struct bg_parcel *parcel)
{
    bg_column_dispose(&parcel->rows);
    bg_arena_dispose(&parcel->arena);
}

/* Gives away some batches, and then those of `rest`, which may be NULL. It owns nothing. */
struct listed_source {
    struct bg_source base;
    struct bg_column *batches;
    size_t count, taken;
    struct bg_source *rest;
};

static bergy_status next_listed(struct bg_source *base, struct bg_column *batch, bergy_error *err)
{
    struct listed_source *self = (struct listed_source *)base;

    while (self->taken < self->count) {
        struct bg_column *next = &self->batches[self->taken++];
        if (next->length > 0) {
            *batch = bg_column_move(next);
            return BERGY_OK;
        }
    }
    return self->rest != NULL ? bg_source_next(self->rest, batch, err) : BERGY_OK;
}

static void close_nothing(struct bg_source *base)
{
    (void)base;
}

static bergy_status append_listed(bergy_transaction *transaction, bergy_change_options options,
                                  struct listed_source *source, bergy_change_report *report,
                                  bergy_error *err)
{
    struct ArrowArrayStream stream;

    source->base.next = next_listed;
    source->base.close = close_nothing;
    *report = (bergy_change_report)BERGY_INIT(bergy_change_report);
    options.report = report;
    bergy_status rc = bg_source_to_arrow(&source->base, BERGY_LAYOUT_DEFAULT, &stream, err);
    return rc == BERGY_OK ? bergy_transaction_append(transaction, &stream, &options, err) : rc;
}

/* Begins on the table as it is now, and makes that `*latest`. */
static bergy_status begin(const struct bg_group_target *target, bergy_table **latest,
                          bergy_transaction **out, bergy_error *err)
{
    bergy_transaction_options options = { sizeof options, .default_retries = DEFAULT_RETRIES,
                                          .runtime = target->runtime };
    bergy_table *now = NULL;
    bergy_status rc = bergy_table_refresh(*latest != NULL ? *latest : target->table, &now, err);

    if (rc != BERGY_OK) {
        return rc;
    }
    bergy_table_release(*latest);
    *latest = now;
    return bergy_transaction_begin(now, &options, out, err);
}

bergy_status bg_group_commit_alone(const struct bg_group_target *target, struct bg_parcel *parcel,
                                   struct bg_column *excess, struct bg_source *rest,
                                   bergy_error *err)
{
    struct bg_column batches[] = { bg_column_move(&parcel->rows), bg_column_move(excess) };
    struct listed_source source = { { .type = rest->type }, batches, BG_COUNT(batches), 0, rest };
    bergy_transaction *transaction = NULL;
    bergy_table *latest = NULL;
    bergy_status rc;

    BG_TRY(begin(target, &latest, &transaction, err));
    BG_TRY(append_listed(transaction, *target->options, &source, &parcel->report, err));
    BG_TRY(bergy_transaction_commit(transaction, NULL, err));
done:
    bergy_transaction_free(transaction);
    bergy_table_release(latest);
    bg_column_dispose(&batches[0]);
    bg_column_dispose(&batches[1]);
    return rc;
}

/* One try at committing some parcels. */
struct attempt {
    const struct bg_group_target *target;
    struct bg_parcel *first;
    size_t count;
    bergy_transaction *transaction;
    struct bg_column *fitted; /* For each parcel. Empty if its rows do not fit the table. */
    bergy_change_report report;
    bool failed_to_write;
};

static const struct bg_type *table_type(const struct attempt *attempt)
{
    return bg_transaction_metadata(attempt->transaction)->schema->type;
}

/* The cast works on a view, so the parcel can be fitted again to a later schema. */
static bergy_status fit_parcel(struct attempt *attempt, const struct bg_parcel *parcel,
                               struct bg_column *out, bergy_error *err)
{
    struct bg_cast_options options = bg_rows_cast_options(attempt->target->options);
    const struct bg_column *rows = &parcel->rows;
    struct bg_caster *caster = NULL;
    struct bg_savepoint start;
    bergy_status rc;

    bg_column_dispose(out);
    BG_TRY(bg_transaction_enter(attempt->transaction, &start, err));
    BG_TRY(bg_promote_untyped(attempt->transaction, rows->type, err));
    BG_TRY(bg_caster_new(rows->type, table_type(attempt), &options, &caster, err));
    if (rows->length > 0) {
        BG_TRY(bg_column_slice(rows, 0, rows->length, out, err));
        BG_TRY(bg_caster_apply(caster, out, err));
    }
done:
    bg_caster_free(caster);
    return bg_transaction_leave(attempt->transaction, &start, rc);
}

/* A parcel may give an `unknown` column its type. Those before it must then be fitted again. */
static void fit_parcels(struct attempt *attempt)
{
    const struct bg_type *type = NULL;

    while (type != table_type(attempt)) {
        struct bg_parcel *parcel = attempt->first;
        type = table_type(attempt);
        for (size_t i = 0; i < attempt->count; i++, parcel = parcel->next) {
            parcel->outcome.status =
                fit_parcel(attempt, parcel, &attempt->fitted[i], &parcel->outcome);
        }
    }
}

static bool blames_rows(bergy_status status)
{
    return status == BERGY_INVALID || status == BERGY_LIMIT || status == BERGY_UNSUPPORTED ||
           status == BERGY_CORRUPT;
}

static bergy_status run_attempt(struct attempt *attempt, bergy_table **latest, bergy_error *err)
{
    struct listed_source source = { .count = attempt->count };
    bergy_table *after = NULL;
    bergy_status rc;

    attempt->fitted = source.batches = bg_alloc(attempt->count, sizeof *attempt->fitted);
    BG_TRY(bg_allocated(attempt->fitted, err));
    BG_TRY(begin(attempt->target, latest, &attempt->transaction, err));
    fit_parcels(attempt);
    source.base.type = table_type(attempt);
    rc = append_listed(attempt->transaction, *attempt->target->options, &source, &attempt->report,
                       err);
    attempt->failed_to_write = rc != BERGY_OK;
    BG_TRY(rc);
    BG_TRY(bergy_transaction_commit(attempt->transaction, &after, err));
    bergy_table_release(*latest);
    *latest = after;
done:
    for (size_t i = 0; attempt->fitted != NULL && i < attempt->count; i++) {
        bg_column_dispose(&attempt->fitted[i]);
    }
    bg_free(attempt->fitted);
    bergy_transaction_free(attempt->transaction);
    return rc;
}

/* A parcel that did not fit was not in the commit, and keeps its own failure. */
static void tell_parcels(const struct attempt *attempt, const bergy_error *outcome)
{
    struct bg_parcel *parcel = attempt->first;

    for (size_t i = 0; i < attempt->count; i++, parcel = parcel->next) {
        if (parcel->outcome.status == BERGY_OK) {
            parcel->outcome = *outcome;
            parcel->report = attempt->report;
            parcel->report.rows_inserted = parcel->rows.length;
        }
    }
}

/* Returns the parcel that follows them. */
static struct bg_parcel *clear_outcomes(struct bg_parcel *parcel, size_t count)
{
    for (; count > 0; count--, parcel = parcel->next) {
        parcel->outcome.status = BERGY_OK;
    }
    return parcel;
}

void bg_group_commit(const struct bg_group_target *target, struct bg_parcel *first, size_t count,
                     bergy_table **latest)
{
    bergy_error outcome = { .status = BERGY_CONFLICT };
    struct attempt attempt = { 0 };

    for (int restarts = 0; outcome.status == BERGY_CONFLICT && restarts <= MAX_RESTARTS;
         restarts++) {
        clear_outcomes(first, count);
        attempt = (struct attempt){ .target = target, .first = first, .count = count };
        outcome.status = run_attempt(&attempt, latest, &outcome);
    }
    /* Some faults, such as a value that has no partition, show only as the files are written. */
    if (attempt.failed_to_write && blames_rows(outcome.status) && count > 1) {
        struct bg_parcel *middle = clear_outcomes(first, count / 2);
        bg_group_commit(target, first, count / 2, latest);
        bg_group_commit(target, middle, count - count / 2, latest);
    } else {
        tell_parcels(&attempt, &outcome);
    }
}
