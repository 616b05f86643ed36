/* One run of the command: its arguments, what it has opened, and how it fails. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "bergy/bergy.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* Returns at once on failure, which is safe because `struct cli` owns what a command acquires. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        bergy_status tried = (call);                                                               \
        if (tried != BERGY_OK) {                                                                   \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

struct cli;

/* A list of flags ends with a zeroed one. */
struct flag {
    const char *name;
    const char *value; /* What help calls its value; NULL for a switch. */
    const char *help;
    char letter;
    bool repeats;
    /* If set, the words after its value are more values, for as long as they pass this test. */
    bool (*is_value)(const char *word);
};

#define MAX_FLAG_LISTS 6
#define ANY_NUMBER SIZE_MAX

/* A list of commands ends with a zeroed one. */
struct command {
    /* Such as "drop table". A word in capitals, as in "alter TABLE sort-by", is an operand. */
    const char *name;
    const char *operands;
    size_t min_operands, max_operands;
    const char *summary;
    const char *details;  /* May be NULL. */
    const char *examples; /* One to a line. */
    const struct flag *flags[MAX_FLAG_LISTS];
    bergy_status (*run)(struct cli *cli);
};

/* A list of topics ends with a zeroed one. */
struct topic {
    const char *title;
    const struct command *commands;
};

struct given_flag {
    const struct flag *flag;
    const char *value;
};

struct cli {
    const char *program; /* As the user named it. */
    const struct topic *topics;
    const struct command *command; /* NULL until the words name one. */
    const char **operands;
    size_t operand_count;
    struct given_flag *given;
    size_t given_count;
    bool json;
    bergy_runtime runtime;
    bergy_catalog *catalog; /* See open_catalog(). */
    bergy_pipe *pipe;       /* If set, the file - is its portion: see follow_input(). */
    bergy_status status;    /* How the command ended, for what is deferred. */
    bergy_error err;
    bool misused;            /* The failure in `err` is one of usage. */
    bool does_conflict_last; /* It is no lost race, so the same command would meet it again. */
    bool is_partly_done;     /* A failure may leave some of the work done, as `err` then says. */
    struct cleanup *cleanups;
};

/* These set `cli->err`, and return its status. The message may quote the one that it replaces. */
bergy_status fail(struct cli *cli, bergy_status status, const char *format, ...) PRINTF(3);
bergy_status misuse(struct cli *cli, const char *format, ...) PRINTF(2);

/* The end of a message about a wrong name: "; did you mean 'x'?", or nothing. */
const char *suggestion(struct cli *cli, const char *name, const char *const *candidates,
                       size_t count);

/* The command's own allocations are small, so the process ends if one fails. */
void *resize(void *memory, size_t count, size_t size);

/* Has `release(object)` called by cli_dispose(), latest first. */
void defer(struct cli *cli, void (*release)(void *), void *object);

/* What these return or take lasts until cli_dispose(). Memory is zeroed. */
void *allocate(struct cli *cli, size_t count, size_t size);
char *format_text(struct cli *cli, const char *format, ...) PRINTF(2);
struct ArrowArrayStream *new_stream(struct cli *cli);
void keep_table(struct cli *cli, bergy_table *table);
void keep_catalog(struct cli *cli, bergy_catalog *catalog);
void keep_schema(struct cli *cli, bergy_schema *schema);
void keep_transaction(struct cli *cli, bergy_transaction *transaction);

/* As `stream->get_schema`, with a status. The caller releases `out`. */
bergy_status stream_schema(struct cli *cli, struct ArrowArrayStream *stream,
                           struct ArrowSchema *out);

/* Releases what has been deferred since `cli->cleanups` was `mark`. */
void release_since(struct cli *cli, const struct cleanup *mark);

void cli_dispose(struct cli *cli);

#endif
