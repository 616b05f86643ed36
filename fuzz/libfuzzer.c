/* The entry points of libFuzzer, for the target that BERGY_FUZZ_TARGET names. */
#include <stdlib.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

static const struct fuzz_target *find_target(const char *name)
{
    const struct fuzz_target *target = NULL;

    for (size_t i = 0; name != NULL && (target = fuzz_target_at(i)) != NULL; i++) {
        if (strcmp(target->name, name) == 0) {
            break;
        }
    }
    fuzz_require(target != NULL);
    return target;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
    static const struct fuzz_target *target;

    target = target != NULL ? target : find_target(getenv("BERGY_FUZZ_TARGET"));
    fuzz_run(target, bg_str_of(data, len));
    return 0;
}
