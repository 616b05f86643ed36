/* Text files. An input's first byte chooses between two formats, and among the ways to read them.
 */
#ifndef FUZZ_TEXT_H
#define FUZZ_TEXT_H

#include "fuzz.h"

void fuzz_read_text(struct bg_str input, const char *format, const char *other_format);
void fuzz_text_seeds(fuzz_sink sink, const char *format, const char *other_format);

#endif
