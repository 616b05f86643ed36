/* Where the system keeps the certificates of the authorities that it trusts. */
#ifndef BG_OS_CERTIFICATES_H
#define BG_OS_CERTIFICATES_H

struct bg_os_certificates {
    const char *bundle; /* One PEM file with all of them. */
    const char *folder; /* Where the same may lie one to a file, under OpenSSL's hashes. */
};

/* Either is NULL if the system has none. The texts are constants. */
struct bg_os_certificates bg_os_certificates(void);

#endif
