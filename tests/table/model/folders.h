/* What a user's own tools do to folders on disk. Paths may start with `file://`. */
#ifndef MODEL_FOLDERS_H
#define MODEL_FOLDERS_H

#include "table/model/model.h"

const char *path_in(const char *folder, const char *rest);
bool file_exists(const char *path);

/* Both make the folders that they need, and replace a file that is there. */
void copy_file(const char *from, const char *to);
void copy_folder(const char *from, const char *to);

/* Of the names and bytes of all the files under it; 0 if there are none. */
uint64_t fingerprint(const char *folder);

#endif
