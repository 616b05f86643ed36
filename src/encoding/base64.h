/* Base64 (RFC 4648, section 4), with padding. */
#ifndef BG_BASE64_H
#define BG_BASE64_H

#include "base/buf.h"

void bg_base64_encode(struct bg_buf *out, struct bg_str bytes);

#endif
