/* Base64 (RFC 4648, section 4), with padding. */
#ifndef BG_BASE64_H
#define BG_BASE64_H

#include "base/buf.h"

void bg_base64_encode(struct bg_buf *out, struct bg_str bytes);

/* Padding is optional. False if the text holds anything else. */
bool bg_base64_decode(struct bg_buf *out, struct bg_str text);

#endif
