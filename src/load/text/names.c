/* Matching column names exactly, or else whatever their case and separators. */
#include "load/text/names.h"

#include "base/utf8.h"

/* A name longer than this matches only exactly. */
#define MAX_LOOSE_BYTES 256
#define NO_BREAK_SPACE 0xA0

struct loose_key {
    uint8_t bytes[MAX_LOOSE_BYTES + 4];
    size_t len;
};

static bool make_loose(struct bg_str name, struct loose_key *key)
{
    key->len = 0;
    while (name.len > 0) {
        uint32_t c;
        size_t len = bg_utf8_decode(name, &c);
        if (len == 0 || key->len > MAX_LOOSE_BYTES) {
            return false;
        }
        if (c != ' ' && c != '_' && c != '-' && c != NO_BREAK_SPACE) {
            key->len += bg_utf8_encode(bg_fold_case(c), key->bytes + key->len);
        }
        name = bg_str_from(name, len);
    }
    return key->len > 0;
}

bergy_status bg_names_add(struct bg_header_names *names, struct bg_str name, size_t *index,
                          bergy_error *err)
{
    size_t number = names->exact.count;
    size_t slot = 0;
    struct loose_key key;
    bergy_status rc = bg_keyset_add(&names->exact, name, index, err);
    if (rc != BERGY_OK || names->exact.count == number || !make_loose(name, &key)) {
        return rc;
    }
    BG_TRY(bg_keyset_add(&names->loose, bg_str_of(key.bytes, key.len), &slot, err));
    if (slot < BG_BUF_COUNT(&names->owners, size_t)) {
        BG_BUF_ITEMS(&names->owners, size_t)[slot] = BG_KEY_ABSENT;
    } else {
        bg_buf_append(&names->owners, &number, sizeof number);
    }
    rc = bg_buf_status(&names->owners, err);
done:
    return rc;
}

size_t bg_names_find(const struct bg_header_names *names, struct bg_str name)
{
    size_t index = bg_keyset_find(&names->exact, name);
    struct loose_key key;
    if (index != BG_KEY_ABSENT || !make_loose(name, &key)) {
        return index;
    }
    size_t slot = bg_keyset_find(&names->loose, bg_str_of(key.bytes, key.len));
    return slot != BG_KEY_ABSENT ? BG_BUF_ITEMS(&names->owners, size_t)[slot] : BG_KEY_ABSENT;
}

bergy_status bg_names_pair(const struct bg_header_names *names, const struct bg_keyset *others,
                           struct bg_buf *out, bergy_error *err)
{
    struct bg_buf taken = { 0 };
    bergy_status rc;

    bg_buf_append_repeated(&taken, false, names->exact.count + 1);
    BG_TRY(bg_buf_status(&taken, err));
    BG_TRY(bg_buf_resize(out, others->count * sizeof(size_t), err));
    size_t *partners = BG_BUF_ITEMS(out, size_t);
    for (size_t i = 0; i < others->count; i++) {
        partners[i] = bg_keyset_find(&names->exact, bg_keyset_key(others, i));
        if (partners[i] != BG_KEY_ABSENT) {
            taken.data[partners[i]] = true;
        }
    }
    for (size_t i = 0; i < others->count; i++) {
        size_t like = bg_names_find(names, bg_keyset_key(others, i));
        if (like != BG_KEY_ABSENT && !taken.data[like]) {
            taken.data[like] = true;
            partners[i] = like;
        }
    }
done:
    bg_buf_dispose(&taken);
    return rc;
}

void bg_names_dispose(struct bg_header_names *names)
{
    bg_keyset_dispose(&names->exact);
    bg_keyset_dispose(&names->loose);
    bg_buf_dispose(&names->owners);
}
