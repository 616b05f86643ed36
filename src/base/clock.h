/* The time of day, waiting, and randomness. */
#ifndef BG_CLOCK_H
#define BG_CLOCK_H

#include "base/str.h"

#define BG_UUID_TEXT_SIZE 37

/* Milliseconds since the epoch. */
int64_t bg_now_ms(void);
void bg_sleep_ms(int64_t duration_ms);

/* Microseconds on a clock that never goes back, for measuring how long something takes. */
int64_t bg_steady_us(void);

/* Lets a test own time. NULL restores the real clock. */
struct bg_clock {
    int64_t (*now_ms)(void);
    void (*sleep_ms)(int64_t duration_ms);
};

void bg_clock_set(const struct bg_clock *clock);

/* From the kernel each time, so that forked processes never share a sequence. */
uint64_t bg_random_u64(void);

void bg_uuid_format(const uint8_t bytes[16], char text[BG_UUID_TEXT_SIZE]);

/* False unless all of the text is a UUID in its usual form, with dashes. */
bool bg_uuid_parse(struct bg_str text, uint8_t bytes[16]);

/* Whether the text starts with a UUID in its usual form. */
bool bg_starts_with_uuid(const char *text);

/* A random (version 4) UUID. */
void bg_uuid_new(char text[BG_UUID_TEXT_SIZE]);

#endif
