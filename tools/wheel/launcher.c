/*
 * The `bergy` that a wheel installs. The command lies in the package, beside the libraries that it
 * shares with Python, and no fixed path leads there from an environment's scripts. A Python script
 * could find it, but would take several times as long to start as most commands take to run.
 */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/library.h"
#include "os/process.h"

/* The folders of packages, from that of the scripts. */
static const char *const layouts[] = {
    "../lib*/python*/*-packages", /* An environment, a system, and pip's --user and --prefix. */
    "../lib/python",              /* pip's --home. */
    "..",                         /* pip's --target. */
    "../..",                      /* An unpacked wheel, to which an installer has made links. */
};

/* Writes a pattern that matches only the program's folder. It needs twice the path's room. */
static void quote_folder(const char *program, char *pattern)
{
    for (const char *end = strrchr(program, '/'); program < end; program++) {
        if (strchr("\\*?[", *program) != NULL) {
            *pattern++ = '\\';
        }
        *pattern++ = *program;
    }
    *pattern = '\0';
}

static void *open_command(const char *program, const char **reason)
{
    char folder[2 * PATH_MAX];
    char pattern[3 * PATH_MAX];
    void *library = NULL;

    quote_folder(program, folder);
    for (size_t i = 0; library == NULL && i < sizeof layouts / sizeof *layouts; i++) {
        glob_t found = { 0 };
        (void)snprintf(pattern, sizeof pattern, "%s/%s/bergy/" COMMAND_FILE, folder, layouts[i]);
        if (glob(pattern, 0, NULL, &found) == 0) {
            library = bg_os_library_open(found.gl_pathv[0], reason);
        }
        globfree(&found);
    }
    return library;
}

int main(int argc, char **argv)
{
    const char *reason = "it works only where it was installed, so link to it and do not copy it";
    char *program = bg_os_program_path();
    void *library = program != NULL ? open_command(program, &reason) : NULL;
    void *address = library != NULL ? bg_os_library_symbol(library, "bergy_command") : NULL;
    int (*command)(int, char **) = NULL;

    free(program);
    if (address == NULL) {
        (void)fprintf(stderr, "bergy: this command cannot load its Python package: %s\n", reason);
        return EXIT_FAILURE;
    }
    memcpy(&command, &address, sizeof address);
    return command(argc, argv);
}
