/* The process on Linux, with glibc or musl, and on macOS. */
#include "os/process.h"

#include <stdlib.h>
#include <sys/types.h>
#include <unistd.h>

#if defined(__linux__)

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/resource.h>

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

size_t bg_os_cpu_count(void)
{
    static atomic_size_t quota;
    if (atomic_load(&quota) == 0) {
        atomic_store(&quota, quota_cpus());
    }
    cpu_set_t set;
    long visible = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                               : sysconf(_SC_NPROCESSORS_ONLN);
    size_t allowed = atomic_load(&quota);
    size_t count = visible > 1 ? (size_t)visible : 1;
    return count < allowed ? count : allowed;
}

/* Against POSIX, Linux keeps a nice value for each thread. */
void bg_os_lower_thread_priority(void)
{
    (void)setpriority(PRIO_PROCESS, 0, 15);
}

bool bg_os_random(uint64_t *out)
{
    return getrandom(out, sizeof *out, 0) == sizeof *out;
}

char **bg_os_environment(void)
{
    return environ;
}

/* Unlike /proc/self/exe, this is there in any root. It may be relative to the first folder. */
char *bg_os_program_path(void)
{
    return realpath((const char *)getauxval(AT_EXECFN), NULL); // NOLINT(performance-no-int-to-ptr)
}

#elif defined(__APPLE__)

#include <crt_externs.h>
#include <limits.h>
#include <mach-o/dyld.h>
#include <sys/random.h>
#include <sys/resource.h>

/* macOS has neither affinity masks nor quotas. */
size_t bg_os_cpu_count(void)
{
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (size_t)online : 1;
}

void bg_os_lower_thread_priority(void)
{
    (void)setpriority(PRIO_DARWIN_THREAD, 0, PRIO_DARWIN_BG);
}

bool bg_os_random(uint64_t *out)
{
    return getentropy(out, sizeof *out) == 0;
}

/* A shared library cannot link to `environ` here. */
char **bg_os_environment(void)
{
    return *_NSGetEnviron();
}

char *bg_os_program_path(void)
{
    char path[PATH_MAX];
    uint32_t size = sizeof path;
    return _NSGetExecutablePath(path, &size) == 0 ? realpath(path, NULL) : NULL;
}

#endif
