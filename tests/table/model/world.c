#include "table/model/world.h"

#include "io/location.h"
#include "table/model/checks.h"
#include "table/model/folders.h"

struct world world;

const char *new_name(const char *prefix)
{
    return bg_arena_printf(&model_arena, "%s%d", prefix, ++world.last_number);
}

struct lake *add_lake(void)
{
    assert_true(world.lake_count < MAX_PLACES);
    world.lakes[world.lake_count].folder = path_in(world.root, new_name("lake"));
    return &world.lakes[world.lake_count++];
}

struct home *add_home(struct home home)
{
    assert_true(world.home_count < MAX_PLACES);
    world.homes[world.home_count] = home;
    return &world.homes[world.home_count++];
}

struct resident *add_resident(struct resident resident)
{
    assert_true(world.resident_count < MAX_PLACES);
    resident.model = fork_model(&resident.model);
    world.residents[world.resident_count] = resident;
    return &world.residents[world.resident_count++];
}

const char *folder_of(const struct home *home)
{
    return path_in(home->lake->folder, home->path);
}

const char *metadata_path(const struct resident *resident)
{
    return path_in(path_in(folder_of(resident->home), "metadata"), resident->file);
}

uint64_t bit_of(const struct home *home)
{
    return UINT64_C(1) << (home - world.homes);
}

uint64_t homes_in(const struct lake *lake)
{
    uint64_t homes = 0;
    for (int i = 0; i < world.home_count; i++) {
        homes |= world.homes[i].lake == lake ? bit_of(&world.homes[i]) : 0;
    }
    return homes;
}

uint64_t homes_used_by(const struct resident *resident)
{
    return bit_of(resident->home) | resident->lenders;
}

bool next_resident(struct resident **at)
{
    const struct resident *end = world.residents + world.resident_count;
    *at = *at != NULL ? *at + 1 : world.residents;
    while (*at < end && (*at)->is_gone) {
        ++*at;
    }
    return *at < end;
}

int count_tables(void)
{
    int count = 0;
    for (struct resident *each = NULL; next_resident(&each);) {
        count += each->name != NULL;
    }
    return count;
}

struct resident *draw_resident(bool (*test)(const struct resident *other,
                                            const struct resident *table),
                               const struct resident *table)
{
    struct resident *chosen = NULL;
    int count = 0;
    for (struct resident *other = NULL; next_resident(&other);) {
        chosen = test(other, table) && one_in(++count) ? other : chosen;
    }
    return chosen;
}

bool is_any_table(const struct resident *other, const struct resident *table)
{
    (void)table;
    return other->name != NULL;
}

bool is_other_name(const struct resident *other, const struct resident *table)
{
    return other != table && other->name != NULL && other->home == table->home;
}

bool is_borrower(const struct resident *other, const struct resident *table)
{
    return (other->lenders & bit_of(table->home)) != 0;
}

/* Release the result. */
static bergy_table *open_file(const struct resident *resident)
{
    bergy_table *table = NULL;
    assert_ok(bergy_table_open(NULL, metadata_path(resident), &table, &test_error));
    return table;
}

static bool has_had(const bergy_table *table, const char *file)
{
    const struct bg_metadata *metadata = table->state.metadata;
    bool found = strcmp(bg_location_name(metadata->file_location), file) == 0;
    for (size_t i = 0; i < metadata->metadata_log_count; i++) {
        found |= strcmp(bg_location_name(metadata->metadata_log[i].location), file) == 0;
    }
    return found;
}

bool has_other_history(const struct resident *other, const struct resident *table)
{
    if (other->home != table->home || strcmp(other->file, table->file) == 0) {
        return false;
    }
    bergy_table *opened = open_file(table);
    bool is_logged = has_had(opened, other->file);
    bergy_table_release(opened);
    return !is_logged;
}

const char *label(const struct resident *resident)
{
    return bg_arena_printf(&model_arena, "%s of %s",
                           resident->name != NULL ? resident->name : resident->file,
                           bg_location_name(resident->lake->folder));
}

struct run enter(struct resident *table)
{
    note("\nin %s", label(table));
    test_use_folder(table->lake->folder, table->name);
    table->model.is_shared =
        table->home->is_in_doubt || draw_resident(is_other_name, table) != NULL;
    return (struct run){ .model = &table->model, .counts = world.counts };
}

void catch_up(struct resident *table)
{
    const bergy_table *latest = test_latest();

    table->file =
        bg_arena_strdup(&model_arena, bg_location_name(bergy_table_metadata_location(latest)));
}

struct seals seal_all_but(const struct resident *table)
{
    struct seals seals = { 0 };
    for (int i = 0; i < world.lake_count; i++) {
        const struct lake *lake = &world.lakes[i];
        if (lake != table->lake && (homes_in(lake) & homes_used_by(table)) == 0) {
            seals.lakes[i] = fingerprint(lake->folder);
        }
    }
    for (int i = 0; i < world.home_count; i++) {
        const struct home *home = &world.homes[i];
        if (seals.lakes[home->lake - world.lakes] == 0 &&
            (bit_of(home) & homes_used_by(table)) == 0) {
            seals.homes[i] = fingerprint(folder_of(home));
        }
    }
    return seals;
}

void check_seals(const struct seals *seals, const struct resident *table)
{
    struct seals now = seal_all_but(table);
    for (int i = 0; i < MAX_PLACES; i++) {
        if (now.lakes[i] != seals->lakes[i]) {
            fail_msg("%s has changed", world.lakes[i].folder);
        }
        if (now.homes[i] != seals->homes[i]) {
            fail_msg("%s has changed", folder_of(&world.homes[i]));
        }
    }
}

void check_residents(void)
{
    for (struct resident *each = NULL; next_resident(&each);) {
        note("\n  read %s", label(each));
        if (each->name != NULL) {
            test_use_folder(each->lake->folder, each->name);
            check_snapshots(test_latest(), &each->model);
        } else {
            bergy_table *table = open_file(each);
            check_snapshots(table, &each->model);
            bergy_table_release(table);
        }
    }
}
