/**
 * Reading text that never ends, such as a pipe of CSV or JSON Lines, one portion at a time.
 *
 * Feed it bytes as they come, cut a portion of whole records whenever it is time to commit, and
 * read that as bergy_files_read() reads a file. The encoding, the dialect and the header are found
 * once, from the start, and lines are counted from there. One thread at a time.
 */
#ifndef BERGY_PIPE_H
#define BERGY_PIPE_H

#include "bergy/files.h"

BERGY_BEGIN_DECLS

typedef struct bergy_pipe bergy_pipe;

/** Start from BERGY_INIT. Its texts last until the next call that changes the pipe. */
typedef struct bergy_portion {
    uint64_t struct_size;
    uint64_t bytes;      /**< 0 if no record is whole yet. */
    uint64_t first_line; /**< Counting from 1. */
    uint64_t end_line;   /**< The first line after it. */
    /** What has come after it, unless that is only white space. */
    uint64_t waiting_bytes;
    /**
     * With the option `rejects`, once the portion has been read: the lines for that file, and what
     * goes before its first. The library does not write the file. Neither is NULL.
     */
    const char *rejects_header, *rejects;
    uint64_t rejects_bytes;
    /** If the cut left whole lines behind, says what they wait for. Otherwise NULL. */
    const char *hold_up;
} bergy_portion;

/** @param out Owned; see bergy_pipe_free(). */
BERGY_API BERGY_NODISCARD bergy_status bergy_pipe_new(bergy_pipe **out, bergy_error *err);

/** Keeps a copy of the bytes, which may end anywhere. */
BERGY_API BERGY_NODISCARD bergy_status bergy_pipe_feed(bergy_pipe *pipe, const void *data,
                                                       size_t len, bergy_error *err);

/**
 * Drops the last portion, and makes the next of all the records that are whole. The first portion
 * of CSV is empty until the lines show which of them is the header, or the options say so.
 *
 * @param options Only those count that say how the text is written. Give the same each time.
 * @param is_end  No more will come, so the last record needs no line end.
 * @return BERGY_UNSUPPORTED for input that is compressed, is no text, or is one JSON document.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_pipe_cut(bergy_pipe *pipe,
                                                      const bergy_files_read_options *options,
                                                      bool is_end, bergy_error *err);

/**
 * Makes the last portion of an input that was broken off. A last line that is half written is left
 * waiting. All the others are in the portion, so reading it fails if they end within a record.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_pipe_cut_short(bergy_pipe *pipe,
                                                            const bergy_files_read_options *options,
                                                            bergy_error *err);

/**
 * Reads the portion, which can be done any number of times. A date order or a decimal mark that one
 * portion has shown holds for the later ones.
 *
 * @param out Owned: release it as Arrow says, before the next call that changes the pipe.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_pipe_read(bergy_pipe *pipe,
                                                       const bergy_files_read_options *options,
                                                       struct ArrowArrayStream *out,
                                                       bergy_error *err);

/**
 * After reading has failed at a bad row, ends the portion before that row. What is cut off waits
 * for the next portion. If no row was at fault, or the first was, or the header is in doubt, the
 * portion is left empty.
 */
BERGY_API BERGY_NODISCARD bergy_status bergy_pipe_keep_good(bergy_pipe *pipe,
                                                            const bergy_files_read_options *options,
                                                            bergy_error *err);

BERGY_API void bergy_pipe_portion(const bergy_pipe *pipe, bergy_portion *report);

BERGY_API void bergy_pipe_free(bergy_pipe *pipe);

BERGY_END_DECLS

#endif
