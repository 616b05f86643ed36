#include "world.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/number.h"
#include "catalog/hive/socket.h"
#include "encoding/compress.h"
#include "format/avro/seal.h"
#include "io/http/transfer.h"
#include "support/check.h"

#define START_MS INT64_C(1700000000000)
#define STATUS_DIGITS 3

/* The linker sends each call of `name` to this function instead: see CMakeLists.txt. */
#define INSTEAD_OF(name) __asm__("__wrap_" #name)

static _Atomic int64_t now;
static _Atomic uint64_t draws;
static struct bg_str unsaid;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int64_t now_ms(void)
{
    return now++;
}

static void sleep_ms(int64_t duration_ms)
{
    now += duration_ms;
}

void fuzz_world_reset(uint64_t seed)
{
    static const struct bg_clock clock = { now_ms, sleep_ms };
    bg_clock_set(&clock);
    now = START_MS + (int64_t)seed * 60000;
    draws = seed << 32;
    unsaid = bg_str_c("");
}

void fuzz_world_answer(struct bg_str answers)
{
    unsaid = answers;
}

ssize_t fuzz_random(void *out, size_t len, unsigned flags) INSTEAD_OF(getrandom);
ssize_t fuzz_random(void *out, size_t len, unsigned flags)
{
    (void)flags;
    for (size_t i = 0; i < len; i++) {
        uint64_t state = draws++;
        ((uint8_t *)out)[i] = (uint8_t)test_random(&state);
    }
    return (ssize_t)len;
}

/* Takes up to `len` bytes, or with `at_end` up to and with the end of an answer. */
static struct bg_str say(size_t len, bool at_end)
{
    pthread_mutex_lock(&lock);
    const uint8_t *end = at_end ? memchr(unsaid.data, FUZZ_ANSWER_END, unsaid.len) : NULL;
    struct bg_str said =
        bg_str_of(unsaid.data, end != NULL ? (size_t)(end - unsaid.data) : BG_MIN(len, unsaid.len));
    unsaid = bg_str_from(unsaid, said.len + (end != NULL));
    pthread_mutex_unlock(&lock);
    return said;
}

__typeof__(bg_transfer) fuzz_transfer INSTEAD_OF(bg_transfer);
bergy_status fuzz_transfer(struct bg_handles *connections,
                           const struct bg_transfer_settings *settings,
                           const struct bg_http_request *request,
                           const struct bg_http_message *message, struct bg_http_response *response,
                           enum bg_transfer_fault *fault, bergy_error *err)
{
    struct bg_str answer = say(SIZE_MAX, true);
    int64_t status = 0;

    (void)connections, (void)settings, (void)message;
    *fault = BG_FAULT_FINAL;
    if (answer.len < STATUS_DIGITS ||
        !bg_parse_int(bg_str_of(answer.data, STATUS_DIGITS), &status) || status < 100) {
        return bg_fail(err, BERGY_IO, "the server has gone");
    }
    answer = bg_str_from(answer, STATUS_DIGITS);
    response->deliveries++;
    response->status = (int)status;
    if (request->into != NULL && bg_http_is_success(response)) {
        response->into_len = BG_MIN(answer.len, request->into_capacity);
        bg_copy(request->into, answer.data, response->into_len);
    } else {
        bg_buf_append_str(&response->body, answer);
    }
    return BERGY_OK;
}

static void close_socket(struct bg_connection *connection)
{
    bg_free(connection);
}

__typeof__(bg_socket_connect) fuzz_connect INSTEAD_OF(bg_socket_connect);
bergy_status fuzz_connect(const char *host, const char *port, int64_t timeout_ms,
                          struct bg_socket **out, bergy_error *err)
{
    (void)host, (void)port, (void)timeout_ms;
    *out = BG_NEW(struct bg_socket);
    if (*out == NULL) {
        return bg_no_memory(err);
    }
    (*out)->base.close = close_socket;
    (*out)->descriptor = -1;
    return BERGY_OK;
}

__typeof__(bg_socket_write) fuzz_send INSTEAD_OF(bg_socket_write);
bergy_status fuzz_send(struct bg_socket *socket, struct bg_str bytes, bergy_error *err)
{
    (void)socket, (void)bytes, (void)err;
    return BERGY_OK;
}

__typeof__(bg_socket_read) fuzz_receive INSTEAD_OF(bg_socket_read);
bergy_status fuzz_receive(void *context, void *out, size_t len, bergy_error *err)
{
    struct bg_str said = say(len, false);

    (void)context;
    bg_copy(out, said.data, said.len);
    return said.len == len ? BERGY_OK : bg_fail(err, BERGY_IO, "the server has gone");
}

/* Checksums would keep every changed input from the decoders. */
__typeof__(bg_crc32_matches) fuzz_crc32_matches INSTEAD_OF(bg_crc32_matches);
bool fuzz_crc32_matches(struct bg_str bytes, uint32_t stored)
{
    (void)bytes, (void)stored;
    return true;
}

/* So would the exact sizes that the seal of an Avro file vouches for. */
__typeof__(bg_avro_seal_of) fuzz_seal_of INSTEAD_OF(bg_avro_seal_of);
enum bg_avro_seal fuzz_seal_of(struct bg_str header)
{
    (void)header;
    return BG_AVRO_UNSEALED;
}
