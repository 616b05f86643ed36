/* What the processor offers. */
#include "base/cpu.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    UNDECIDED,
    SCALAR,
    AVX2
};

static atomic_int kernels;

void bg_cpu_use_avx2(bool wanted)
{
#if BG_X86
    bool present = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
    bool present = false;
#endif
    atomic_store(&kernels, wanted && present ? AVX2 : SCALAR);
}

bool bg_cpu_avx2(void)
{
    if (BG_UNLIKELY(atomic_load_explicit(&kernels, memory_order_relaxed) == UNDECIDED)) {
        const char *choice = getenv("BERGY_SIMD");
        bg_cpu_use_avx2(choice == NULL || strcmp(choice, "scalar") != 0);
    }
    return atomic_load_explicit(&kernels, memory_order_relaxed) == AVX2;
}

/* A container often sees every CPU of its host but may use only a few. */
static size_t quota_cpus(void)
{
    char line[64];
    size_t cpus = SIZE_MAX;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (file == NULL) {
        return cpus;
    }
    if (fgets(line, sizeof line, file) != NULL) {
        char *rest;
        size_t quota = strtoul(line, &rest, 10);
        size_t period = strtoul(rest, NULL, 10);
        if (quota > 0 && period > 0) {
            cpus = (quota + period - 1) / period;
        }
    }
    (void)fclose(file);
    return cpus;
}

size_t bg_cpu_count(void)
{
    static atomic_size_t quota;
    if (atomic_load(&quota) == 0) {
        atomic_store(&quota, quota_cpus());
    }
    cpu_set_t set;
    long visible = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                               : sysconf(_SC_NPROCESSORS_ONLN);
    size_t allowed = atomic_load(&quota);
    return visible < 1 ? 1 : BG_MIN((size_t)visible, allowed);
}
