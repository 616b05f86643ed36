/* What the system gives a process: processors, randomness, its environment and its path. */
#ifndef BG_OS_PROCESS_H
#define BG_OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The processors that this process may use, by its affinity and its container's quota. Never 0. */
size_t bg_os_cpu_count(void);

/* Lets other threads go first, for the rest of this one's life, where the system can. */
void bg_os_lower_thread_priority(void);

/* Draws from the kernel. Returns false if a sandbox forbids that. */
bool bg_os_random(uint64_t *out);

/* The "NAME=value" entries, up to a NULL. The list itself is NULL if it was cleared. */
char **bg_os_environment(void);

/* The running program's real path, for free(), or NULL. Ask before changing the working folder. */
char *bg_os_program_path(void);

#endif
