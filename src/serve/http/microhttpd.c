/* Loading libmicrohttpd. */
#include "serve/http/microhttpd.h"

BG_LIBRARY_DEFINE(bg_mhd, BG_MHD_FUNCTIONS, "libmicrohttpd12", BG_OS_LIBRARY("microhttpd", "12"))
