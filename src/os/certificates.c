/* Each family of systems has its own place for certificates. */
#include "os/certificates.h"

#include <stddef.h>
#include <unistd.h>

static const struct bg_os_certificates places[] = {
    /* Red Hat, Fedora and Amazon Linux. Their /etc/ssl/certs need not hold every authority. */
    { "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", NULL },
    { "/etc/pki/tls/certs/ca-bundle.crt", NULL },
    /* SUSE. */
    { "/etc/ssl/ca-bundle.pem", "/etc/ssl/certs" },
    /* Debian, Ubuntu, Alpine, Arch, Gentoo and NixOS. */
    { "/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/certs" },
    /* macOS. */
    { "/etc/ssl/cert.pem", NULL },
};

struct bg_os_certificates bg_os_certificates(void)
{
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        if (access(places[i].bundle, R_OK) == 0) {
            return places[i];
        }
    }
    return (struct bg_os_certificates){ NULL, NULL };
}
