/*
 * Thrift's strict binary protocol, as trees. A value that is read, changed and written again keeps
 * the fields that we know nothing of.
 */
#ifndef BG_THRIFT_BINARY_H
#define BG_THRIFT_BINARY_H

#include "base/arena.h"

enum bg_wire_type {
    BG_WIRE_BOOL = 2,
    BG_WIRE_BYTE = 3,
    BG_WIRE_DOUBLE = 4,
    BG_WIRE_I16 = 6,
    BG_WIRE_I32 = 8,
    BG_WIRE_I64 = 10,
    BG_WIRE_STRING = 11,
    BG_WIRE_STRUCT = 12,
    BG_WIRE_MAP = 13,
    BG_WIRE_SET = 14,
    BG_WIRE_LIST = 15
};

struct bg_wire {
    uint8_t type, key_type, item_type;
    int16_t id;                          /* As a field of a struct. */
    int64_t number;                      /* A double's bits. */
    struct bg_str text;                  /* Followed by a NUL. */
    struct bg_wire *first, *last, *next; /* A map's are each key and then its value. */
};

/* Where values are made. Failure is sticky, and every function takes NULL for a value. */
struct bg_wire_tree {
    struct bg_arena arena;
    bool has_failed;
};

/* Adds an item to a list, or with no `list` makes a value that stands alone. */
struct bg_wire *bg_wire_add(struct bg_wire_tree *tree, struct bg_wire *list,
                            enum bg_wire_type type);

/* Each gives a struct a field, in place of any with that id. NULL text removes it. */
struct bg_wire *bg_wire_set(struct bg_wire_tree *tree, struct bg_wire *parent, int id,
                            enum bg_wire_type type);
void bg_wire_set_number(struct bg_wire_tree *tree, struct bg_wire *parent, int id,
                        enum bg_wire_type type, int64_t number);
void bg_wire_set_text(struct bg_wire_tree *tree, struct bg_wire *parent, int id, const char *text);
struct bg_wire *bg_wire_set_list(struct bg_wire_tree *tree, struct bg_wire *parent, int id,
                                 enum bg_wire_type item_type);

/* The same, for a field that is `value` or shares what `value` holds. */
struct bg_wire *bg_wire_graft(struct bg_wire_tree *tree, struct bg_wire *parent, int id,
                              const struct bg_wire *value);

/* The field, which is made if it is absent: a struct, or a map of strings. */
struct bg_wire *bg_wire_need(struct bg_wire_tree *tree, struct bg_wire *parent, int id,
                             enum bg_wire_type type);

void bg_wire_add_text(struct bg_wire_tree *tree, struct bg_wire *list, const char *text);

/* Sets a key of a map of strings. A NULL value removes it. */
void bg_wire_put(struct bg_wire_tree *tree, struct bg_wire *map, const char *key,
                 const char *value);

/* These give NULL for what is absent or of another type. */
struct bg_wire *bg_wire_get(const struct bg_wire *parent, int id, enum bg_wire_type type);
const char *bg_wire_text(const struct bg_wire *parent, int id);
const char *bg_wire_lookup(const struct bg_wire *map, const char *key);

void bg_wire_write_call(struct bg_buf *out, const char *method, const struct bg_wire *arguments);

struct bg_wire_input {
    /* Reads exactly `len` bytes. */
    bergy_status (*read)(void *context, void *out, size_t len, bergy_error *err);
    void *context;
};

/*
 * Reads the answer to `method`: its result struct, or with `*is_exception` an application's
 * exception. BERGY_CORRUPT if it is malformed, and BERGY_LIMIT past 256 MiB.
 */
BG_NODISCARD bergy_status bg_wire_read_reply(struct bg_wire_input input, const char *method,
                                             struct bg_wire_tree *tree, struct bg_wire **out,
                                             bool *is_exception, bergy_error *err);

#endif
