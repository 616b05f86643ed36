/* Resolving, binding and listening. Done here and not by libmicrohttpd, for messages that help. */
#include "serve/http/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hint.h"
#include "os/socket.h"

#define BACKLOG 1024

static bool split(const char *text, struct bg_listener *out)
{
    const char *colon = strrchr(text, ':');
    size_t len = colon != NULL ? (size_t)(colon - text) : 0;
    size_t digits = colon != NULL ? strspn(colon + 1, "0123456789") : 0;

    if (len == 0 || len >= sizeof out->host || digits == 0 || digits > 5 ||
        colon[1 + digits] != '\0') {
        return false;
    }
    memcpy(out->host, text, len);
    out->port = (unsigned)strtoul(colon + 1, NULL, 10);
    return out->port <= UINT16_MAX &&
           (text[0] == '[' ? text[len - 1] == ']' : strchr(out->host, ':') == NULL);
}

static void classify(struct bg_listener *listener)
{
    if (listener->address.ss_family == AF_INET) {
        struct sockaddr_in *address = (struct sockaddr_in *)&listener->address;
        address->sin_port = htons((uint16_t)listener->port);
        listener->is_loopback = ntohl(address->sin_addr.s_addr) >> 24 == 127;
        listener->is_everywhere = address->sin_addr.s_addr == 0;
    } else {
        struct sockaddr_in6 *address = (struct sockaddr_in6 *)&listener->address;
        address->sin6_port = htons((uint16_t)listener->port);
        listener->is_loopback = IN6_IS_ADDR_LOOPBACK(&address->sin6_addr);
        listener->is_everywhere = IN6_IS_ADDR_UNSPECIFIED(&address->sin6_addr);
    }
}

bergy_status bg_listener_resolve(const char *text, struct bg_listener *out, bergy_error *err)
{
    struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
    struct addrinfo *found = NULL;
    char name[sizeof out->host];

    *out = (struct bg_listener){ 0 };
    if (!split(text, out)) {
        return bg_fail(err, BERGY_INVALID,
                       "%s must be HOST:PORT, such as 127.0.0.1:8181 or [::1]:8181",
                       bg_hint(BG_HINT_LISTEN).text);
    }
    int brackets = out->host[0] == '[';
    (void)snprintf(name, sizeof name, "%.*s", (int)strlen(out->host) - 2 * brackets,
                   out->host + brackets);
    int code = getaddrinfo(name, NULL, &hints, &found);
    if (code != 0 || found == NULL) {
        return bg_fail(err, BERGY_INVALID, "cannot listen on %s: %s", text, gai_strerror(code));
    }
    /* Of a name's addresses, more clients try the one of IPv4. */
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *at = found; at != NULL && chosen->ai_family != AF_INET;
         at = at->ai_next) {
        chosen = at->ai_family == AF_INET ? at : chosen;
    }
    memcpy(&out->address, chosen->ai_addr, chosen->ai_addrlen);
    out->address_len = chosen->ai_addrlen;
    freeaddrinfo(found);
    classify(out);
    return BERGY_OK;
}

bergy_status bg_listener_open(struct bg_listener *listener, int *out, bergy_error *err)
{
    struct sockaddr *address = (struct sockaddr *)&listener->address;
    int descriptor = bg_os_socket(address->sa_family);

    /* Without SO_REUSEADDR a restart would have to wait for the old connections to time out. */
    if (descriptor >= 0 &&
        setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
        bind(descriptor, address, listener->address_len) == 0 && listen(descriptor, BACKLOG) == 0 &&
        getsockname(descriptor, address, &listener->address_len) == 0) {
        listener->port =
            ntohs(address->sa_family == AF_INET ? ((struct sockaddr_in *)address)->sin_port
                                                : ((struct sockaddr_in6 *)address)->sin6_port);
        *out = descriptor;
        return BERGY_OK;
    }
    int code = errno;
    if (descriptor >= 0) {
        close(descriptor);
    }
    bg_error_set(err, BERGY_IO, "cannot listen on %s:%u", listener->host, listener->port);
    bg_error_append_errno(err, code);
    if (code == EADDRINUSE) {
        bg_error_append(err, "; stop the other server, or choose another port with %s",
                        bg_hint(BG_HINT_LISTEN).text);
    }
    return BERGY_IO;
}

void bg_address_format(const struct sockaddr *address, char out[BG_ADDRESS_TEXT_SIZE])
{
    const void *digits = address->sa_family == AF_INET
                             ? (const void *)&((const struct sockaddr_in *)address)->sin_addr
                             : (const void *)&((const struct sockaddr_in6 *)address)->sin6_addr;

    if (inet_ntop(address->sa_family, digits, out, BG_ADDRESS_TEXT_SIZE) == NULL) {
        out[0] = '\0';
    }
}
