/*
 * Finding and recording the keys of writes.
 *
 * The property `bergy.once.keys.BRANCH` is base64 of records, newest first. A record is the key's
 * XXH64 in 8 bytes, and then the position of its snapshot in 7, both little-endian.
 */
#include "table/snapshot/once.h"

#include "base/bytes.h"
#include "base/hash.h"
#include "base/properties.h"
#include "base/utf8.h"
#include "encoding/base64.h"

#define RECORDS_PREFIX "bergy.once.keys."
#define MAX_KEYS_PROPERTY "bergy.once.max-keys"
#define DEFAULT_MAX_KEYS 10000
#define MAX_KEY_BYTES 1024
#define HASH_BYTES 8
#define RECORD_BYTES 15
#define SEQUENCED (INT64_C(1) << 55)

/* The keys that count at one snapshot. */
struct keys {
    struct bg_buf records;      /* Newest first. */
    struct bg_buf snapshot_ids; /* int64_t, for each record. */
    struct bg_keyset decided;   /* The hashes of those keys, and of the ones that were undone. */
};

static void keys_dispose(struct keys *keys)
{
    bg_buf_dispose(&keys->records);
    bg_buf_dispose(&keys->snapshot_ids);
    bg_keyset_dispose(&keys->decided);
}

/* Grows from parent to child. Format 1 has no sequence numbers, so there it is the time. */
static int64_t position_of(const struct bg_snapshot *snapshot)
{
    return snapshot->sequence_number > 0 ? SEQUENCED | snapshot->sequence_number
                                         : BG_MAX(snapshot->timestamp_ms, 0);
}

static void make_record(const char *key, int64_t position, uint8_t out[RECORD_BYTES + 1])
{
    bg_store_u64(out, bg_xxh64(bg_str_c(key)));
    bg_store_u64(out + HASH_BYTES, (uint64_t)position);
}

static int64_t position_in(const uint8_t *record)
{
    return (int64_t)(bg_load_u64(record + HASH_BYTES - 1) >> 8);
}

/* History is read backwards, so the first that is heard of a key is what counts. */
static bergy_status decide(struct keys *keys, const uint8_t *record, bool counts,
                           int64_t snapshot_id, bergy_error *err)
{
    size_t known = keys->decided.count;
    bergy_status rc = bg_keyset_add(&keys->decided, bg_str_of(record, HASH_BYTES), NULL, err);

    if (counts && keys->decided.count > known) {
        bg_buf_append(&keys->records, record, RECORD_BYTES);
        bg_buf_append(&keys->snapshot_ids, &snapshot_id, sizeof snapshot_id);
    }
    return rc;
}

static bergy_status read_summary(struct keys *keys, const struct bg_snapshot *snapshot,
                                 bergy_error *err)
{
    static const char *const names[] = { BG_ONCE_KEY, BG_ONCE_RESTORES, BG_ONCE_FORGETS };
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < BG_COUNT(names) && rc == BERGY_OK; i++) {
        const char *key = bergy_properties_get(snapshot->summary, names[i]);
        uint8_t record[RECORD_BYTES + 1];
        if (key != NULL) {
            make_record(key, position_of(snapshot), record);
            rc = decide(keys, record, strcmp(names[i], BG_ONCE_FORGETS) != 0, snapshot->id, err);
        }
    }
    return rc;
}

/* The branch whose records the property holds, or NULL if it is another kind of property. */
static const char *branch_in(bergy_property property)
{
    size_t len = strlen(RECORDS_PREFIX);
    return strncmp(property.key, RECORDS_PREFIX, len) == 0 ? property.key + len : NULL;
}

static bergy_property stored_for(const struct bg_metadata *metadata, const char *branch)
{
    for (size_t i = 0; i < metadata->properties.count; i++) {
        const char *owner = branch_in(metadata->properties.items[i]);
        if (owner != NULL && strcmp(owner, branch) == 0) {
            return metadata->properties.items[i];
        }
    }
    return (bergy_property){ NULL, "" };
}

/*
 * Takes the records of snapshots that came before `oldest`, and have expired. A later one that is
 * not in the history was rolled back, perhaps by another engine.
 */
static bergy_status read_stored(struct keys *keys, bergy_property stored,
                                const struct bg_snapshot *oldest, bergy_error *err)
{
    struct bg_buf bytes = { 0 };
    bool is_base64 = bg_base64_decode(&bytes, bg_str_c(stored.value));
    bergy_status rc;

    BG_TRY(bg_buf_status(&bytes, err));
    if (!is_base64 || bytes.len % RECORD_BYTES != 0) {
        BG_TRY(bg_fail(err, BERGY_CORRUPT,
                       "the table property %s is damaged; removing it forgets the keys of writes "
                       "whose snapshots have expired",
                       stored.key));
    }
    for (size_t at = 0; at < bytes.len; at += RECORD_BYTES) {
        if (position_in(bytes.data + at) <= position_of(oldest)) {
            BG_TRY(decide(keys, bytes.data + at, true, BG_NO_SNAPSHOT, err));
        }
    }
done:
    bg_buf_dispose(&bytes);
    return rc;
}

/*
 * Whether nothing came before the snapshot, as after a table is replaced. PyIceberg's expiry erases
 * the ids of parents, so it must also have added all of its files, and removed none.
 */
static bool starts_history(const struct bg_snapshot *snapshot)
{
    bergy_properties summary = snapshot->summary;
    return snapshot->parent_id == BG_NO_SNAPSHOT &&
           bergy_properties_get(summary, "deleted-data-files") == NULL &&
           strcmp(bg_property_text(summary, "total-data-files", ""),
                  bg_property_text(summary, "added-data-files", "0")) == 0;
}

/* `source` is the branch whose records cover the part of the history that has expired. */
static bergy_status gather(const struct bg_metadata *metadata, const char *source,
                           const struct bg_snapshot *head, struct keys *keys, bergy_error *err)
{
    const struct bg_snapshot *oldest = NULL;
    bergy_status rc;

    for (const struct bg_snapshot *at = head; at != NULL;
         at = bg_metadata_snapshot(metadata, at->parent_id)) {
        BG_TRY(read_summary(keys, at, err));
        oldest = at;
    }
    if (oldest != NULL && !starts_history(oldest)) {
        BG_TRY(read_stored(keys, stored_for(metadata, source), oldest, err));
    }
    BG_TRY(bg_buf_status(&keys->records, err));
    BG_TRY(bg_buf_status(&keys->snapshot_ids, err));
done:
    return rc;
}

bergy_status bg_once_find(const struct bg_metadata *metadata, const char *branch, const char *key,
                          struct bg_once_use *out, bergy_error *err)
{
    const struct bg_snapshot_ref *ref = bg_metadata_ref(metadata, branch);
    const struct bg_snapshot *head =
        ref != NULL ? bg_metadata_snapshot(metadata, ref->snapshot_id) : metadata->snapshot;
    uint8_t record[RECORD_BYTES + 1];
    struct keys keys = { 0 };

    *out = (struct bg_once_use){ false, BG_NO_SNAPSHOT };
    /* An empty key is most likely a variable that a script did not set. */
    if (key[0] == '\0' || strlen(key) > MAX_KEY_BYTES || !bg_utf8_is_valid(bg_str_c(key))) {
        return bg_fail(err, BERGY_INVALID, "the key of a write must be 1 to %d bytes of UTF-8",
                       MAX_KEY_BYTES);
    }
    make_record(key, 0, record);
    bergy_status rc = gather(metadata, ref != NULL ? branch : BG_MAIN_BRANCH, head, &keys, err);
    for (size_t i = 0; rc == BERGY_OK && i < keys.records.len / RECORD_BYTES; i++) {
        if (memcmp(keys.records.data + i * RECORD_BYTES, record, HASH_BYTES) == 0) {
            *out = (struct bg_once_use){ true, BG_BUF_ITEMS(&keys.snapshot_ids, int64_t)[i] };
        }
    }
    keys_dispose(&keys);
    return rc;
}

bool bg_once_is_in(bergy_properties summary)
{
    return bergy_properties_get(summary, BG_ONCE_KEY) != NULL ||
           bergy_properties_get(summary, BG_ONCE_FORGETS) != NULL ||
           bergy_properties_get(summary, BG_ONCE_RESTORES) != NULL;
}

bool bg_once_has_records(const struct bg_metadata *metadata)
{
    bool found = false;
    for (size_t i = 0; i < metadata->properties.count; i++) {
        found |= branch_in(metadata->properties.items[i]) != NULL;
    }
    return found;
}

static bool has_in_history(const struct bg_metadata *metadata, const char *branch, int64_t id)
{
    const struct bg_snapshot_ref *ref = bg_metadata_ref(metadata, branch);
    return ref != NULL && !ref->is_tag && bg_metadata_is_ancestor(metadata, id, ref->snapshot_id);
}

/*
 * The branch whose history `head` shares, by preference the one that is being moved. A snapshot
 * that expiry has cut off from every branch, such as an old tag's, is taken to be one of main's.
 */
static const char *find_source(const struct bg_metadata *metadata, const char *branch,
                               const struct bg_snapshot *head)
{
    int64_t id = bg_metadata_snapshot(metadata, head->id) != NULL ? head->id : head->parent_id;

    if (has_in_history(metadata, branch, id)) {
        return branch;
    }
    for (size_t i = 0; i < metadata->properties.count; i++) {
        const char *other = branch_in(metadata->properties.items[i]);
        if (other != NULL && has_in_history(metadata, other, id)) {
            return other;
        }
    }
    return BG_MAIN_BRANCH;
}

static void remove_stored(const struct bg_metadata *metadata, const char *branch,
                          struct bg_updates *updates)
{
    bergy_property stored = stored_for(metadata, branch);
    if (stored.key != NULL) {
        bg_update_remove_properties(updates, &stored.key, 1);
    }
}

static bergy_status store(const struct bg_metadata *metadata, const char *branch,
                          struct bg_str records, struct bg_updates *updates, bergy_error *err)
{
    struct bg_buf name = { 0 };
    struct bg_buf value = { 0 };
    int64_t max_keys = DEFAULT_MAX_KEYS;
    bergy_status rc;

    BG_TRY(bg_property_int(metadata->properties, MAX_KEYS_PROPERTY, 1, INT32_MAX, &max_keys, err));
    records.len = BG_MIN(records.len, (size_t)max_keys * RECORD_BYTES);
    bg_buf_append_text(&name, RECORDS_PREFIX);
    bg_buf_append_text(&name, branch);
    bg_base64_encode(&value, records);
    bergy_property property = { bg_buf_text(&name), bg_buf_text(&value) };
    BG_TRY(bg_buf_status(&name, err));
    BG_TRY(bg_buf_status(&value, err));
    if (strcmp(property.value, stored_for(metadata, branch).value) != 0) {
        bg_update_set_properties(updates, (bergy_properties){ &property, 1 });
    }
done:
    bg_buf_dispose(&name);
    bg_buf_dispose(&value);
    return rc;
}

static bergy_status record_branch(const struct bg_metadata *metadata, const char *branch,
                                  const struct bg_snapshot *head, struct bg_updates *updates,
                                  bergy_error *err)
{
    struct keys keys = { 0 };
    bergy_status rc = gather(metadata, find_source(metadata, branch, head), head, &keys, err);

    if (rc == BERGY_OK && keys.records.len > 0) {
        rc = store(metadata, branch, bg_buf_view(&keys.records), updates, err);
    } else if (rc == BERGY_OK) {
        remove_stored(metadata, branch, updates);
    }
    keys_dispose(&keys);
    return rc;
}

bergy_status bg_once_record(const struct bg_metadata *metadata, const char *branch,
                            const struct bg_snapshot *head, struct bg_updates *updates,
                            bergy_error *err)
{
    /* Other engines remove branches without their records. */
    for (size_t i = 0; i < metadata->properties.count; i++) {
        const char *other = branch_in(metadata->properties.items[i]);
        if (other != NULL && strcmp(other, branch) != 0 &&
            bg_metadata_ref(metadata, other) == NULL) {
            remove_stored(metadata, other, updates);
        }
    }
    return record_branch(metadata, branch, head, updates, err);
}

bergy_status bg_once_follow_refs(const struct bg_metadata *metadata, struct bg_updates *updates,
                                 bergy_error *err)
{
    size_t count = bg_updates_count(updates);
    bergy_status rc = BERGY_OK;

    for (size_t i = 0; i < count && rc == BERGY_OK; i++) {
        struct bg_update update = *bg_updates_at(updates, i);
        if (update.action == BG_REMOVE_REF) {
            remove_stored(metadata, update.text, updates);
        } else if (update.action == BG_SET_REF && !update.ref->is_tag) {
            const struct bg_snapshot *head =
                bg_metadata_snapshot(metadata, update.ref->snapshot_id);
            rc = head != NULL ? record_branch(metadata, update.ref->name, head, updates, err) : rc;
        }
    }
    return rc;
}
