/* Tables as the server holds them: parsed, with their answer written, and kept between requests. */
#ifndef BG_SERVE_TABLES_H
#define BG_SERVE_TABLES_H

#include <sys/stat.h>

#include "serve/guard/folders.h"
#include "serve/request.h"

/* It never changes, and threads may share it. */
struct bg_served_table {
    struct bg_ref ref;
    struct bg_arena arena;
    bergy_table *table; /* It reaches all of the roots: see bg_request_table. */
    struct bg_folder_list own;
    struct bg_buf text; /* See bg_served_table_put. */
    uint64_t hash;      /* Of the text. */
    struct stat file;   /* Of its metadata file, if that is local. */
};

/* Gives the table as the catalog has it now, whoever changed it. */
BG_NODISCARD bergy_status bg_served_table_load(struct bg_serve *serve, bergy_identifier name,
                                               struct bg_served_table **out, bergy_error *err);

/* The same for a version that is at hand, as after a commit. */
BG_NODISCARD bergy_status bg_served_table_of(struct bg_serve *serve, const bergy_table *table,
                                             struct bg_served_table **out, bergy_error *err);

static inline void bg_served_table_release(struct bg_served_table *served)
{
    bg_ref_release((struct bg_ref *)served);
}

/* The memory that it holds. */
size_t bg_served_table_bytes(const struct bg_served_table *served);

/* Opens the object of an answer, and writes its "metadata-location" and "metadata". */
void bg_served_table_put(struct bg_buf *out, const bergy_table *table, bool only_heads);

/* Loads a table for a caller that has the right in its namespace. */
BG_NODISCARD bergy_status bg_request_load(struct bg_request *request, bergy_identifier name,
                                          bergy_right right, struct bg_served_table **out,
                                          bergy_error *err);

/* The same, as a handle that reaches no more than that caller may. */
BG_NODISCARD bergy_status bg_request_table(struct bg_request *request, bergy_identifier name,
                                           bergy_right right, bergy_table **out, bergy_error *err);

/* A handle for the server's own work on the table, which must not leak another's rows into it. */
BG_NODISCARD bergy_status bg_served_table_for_upkeep(struct bg_serve *serve,
                                                     const struct bg_served_table *served,
                                                     bergy_table **out, bergy_error *err);

#endif
