/*
 * The inner fence: a table's own folders. A table's manifests may name any file, so work for a
 * caller who has no right to every table reaches only these.
 */
#ifndef BG_SERVE_FOLDERS_H
#define BG_SERVE_FOLDERS_H

#include "serve/state.h"
#include "table/table.h"

/* A property whose key starts so names a folder that the table has left, and still has files in. */
#define BG_EARLIER_FOLDER "bergy.earlier-folder."

static inline bool bg_is_earlier_folder_key(const char *key)
{
    return strncmp(key, BG_EARLIER_FOLDER, strlen(BG_EARLIER_FOLDER)) == 0;
}

/* Whether it is such a key, or one of BG_FOLDER_PROPERTIES. */
bool bg_key_names_folder(const char *key);

/* A zeroed list is empty. It borrows its texts, and a failure is kept in `items`. */
struct bg_folder_list {
    struct bg_buf items; /* struct bg_served_folder */
};

BG_INLINE size_t bg_folder_count(const struct bg_folder_list *list)
{
    return BG_BUF_COUNT(&list->items, struct bg_served_folder);
}

BG_INLINE struct bg_served_folder bg_folder_at(const struct bg_folder_list *list, size_t index)
{
    return BG_BUF_ITEMS(&list->items, struct bg_served_folder)[index];
}

bool bg_folders_cover(const struct bg_folder_list *list, struct bg_str place);

/* Passes over a folder that the list covers already. */
void bg_folders_add(struct bg_folder_list *list, struct bg_served_folder folder);

/*
 * Finds those of the table's location, data path, metadata path and earlier folders that are its
 * alone. There are none if its metadata file lies in none of them. The texts live in `arena`.
 */
BG_NODISCARD bergy_status bg_folders_of_table(const struct bg_serve *serve,
                                              const bergy_table *table, struct bg_arena *arena,
                                              struct bg_folder_list *out, bergy_error *err);

/* Writes the new name of a renamed table into the records of its folders, which prove them its own.
 */
BG_NODISCARD bergy_status bg_folders_rename(const bergy_table *table,
                                            const struct bg_folder_list *own, bergy_identifier to,
                                            bergy_error *err);

/*
 * A handle on the catalog that reaches these folders, of which it keeps copies. Besides, it can
 * read files that lie in an allowed location and in no table's folder, as imported ones do.
 */
BG_NODISCARD bergy_status bg_folders_confine(const struct bg_serve *serve,
                                             const struct bg_folder_list *folders,
                                             bergy_catalog **out, bergy_error *err);

/* The same table, as if it had been loaded through `confined`. */
BG_NODISCARD bergy_status bg_table_confine(const bergy_table *table, bergy_catalog *confined,
                                           bergy_table **out, bergy_error *err);

#endif
