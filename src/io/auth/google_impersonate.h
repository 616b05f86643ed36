/* Acting as a Google service account, with the token of someone who may. */
#ifndef BG_GOOGLE_IMPERSONATE_H
#define BG_GOOGLE_IMPERSONATE_H

#include "io/auth/lease.h"
#include "io/http/http.h"

#define BG_GOOGLE_TARGET "gcs.impersonate.service-account"
#define BG_GOOGLE_SCOPES "https://www.googleapis.com/auth/"
#define BG_GOOGLE_WHOLE_SCOPE BG_GOOGLE_SCOPES "cloud-platform"

/* Replaces `credentials`, which need the whole scope, with those of the account in `properties`. */
BG_NODISCARD bergy_status bg_google_impersonate(bergy_properties properties, struct bg_http *http,
                                                struct bg_arena *arena,
                                                struct bg_credentials *credentials,
                                                bergy_error *err);

#endif
