/* The system's clock and entropy. */
#include "base/clock.h"

#include <errno.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "os/process.h"

static const struct bg_clock *_Atomic replacement;

void bg_clock_set(const struct bg_clock *clock)
{
    atomic_store(&replacement, clock);
}

static int64_t real_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t bg_now_ms(void)
{
    const struct bg_clock *clock = atomic_load(&replacement);
    return clock != NULL ? clock->now_ms() : real_now_ns() / 1000000;
}

int64_t bg_steady_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void bg_sleep_ms(int64_t duration_ms)
{
    const struct bg_clock *clock = atomic_load(&replacement);
    if (clock != NULL) {
        clock->sleep_ms(duration_ms);
        return;
    }
    struct timespec left = { duration_ms / 1000, duration_ms % 1000 * 1000000 };
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

uint64_t bg_random_u64(void)
{
    static atomic_uint_fast64_t calls;
    uint64_t value;
    if (bg_os_random(&value)) {
        return value;
    }
    /* A sandbox may forbid the call. Names need only be distinct, not secret. */
    value = bg_hash_combine((uint64_t)real_now_ns(), (uint64_t)getpid() ^ (uintptr_t)&value);
    return bg_hash_combine(value, atomic_fetch_add(&calls, 1));
}

static bool follows_dash(int byte_index)
{
    return byte_index == 4 || byte_index == 6 || byte_index == 8 || byte_index == 10;
}

void bg_uuid_format(const uint8_t bytes[16], char text[BG_UUID_TEXT_SIZE])
{
    for (int i = 0; i < 16; i++) {
        if (follows_dash(i)) {
            *text++ = '-';
        }
        text = bg_hex_put(text, bytes[i]);
    }
    *text = '\0';
}

bool bg_uuid_parse(struct bg_str text, uint8_t bytes[16])
{
    size_t at = 0;

    if (text.len != BG_UUID_TEXT_SIZE - 1) {
        return false;
    }
    for (int i = 0; i < 16; i++, at += 2) {
        if (follows_dash(i) && text.data[at++] != '-') {
            return false;
        }
        int byte = bg_hex_byte(text, at);
        if (byte < 0) {
            return false;
        }
        bytes[i] = (uint8_t)byte;
    }
    return true;
}

bool bg_starts_with_uuid(const char *text)
{
    uint8_t bytes[16];
    return bg_uuid_parse(bg_str_of(text, strnlen(text, BG_UUID_TEXT_SIZE - 1)), bytes);
}

void bg_uuid_new(char text[BG_UUID_TEXT_SIZE])
{
    uint8_t bytes[16];
    bg_store_u64(bytes, bg_random_u64());
    bg_store_u64(bytes + 8, bg_random_u64());
    bytes[6] = (uint8_t)((bytes[6] & 0x0F) | 0x40);
    bytes[8] = (uint8_t)((bytes[8] & 0x3F) | 0x80);
    bg_uuid_format(bytes, text);
}
