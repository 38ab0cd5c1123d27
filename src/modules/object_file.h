/* Finding the file that a loaded object came from. */
#pragma once

#include <limits.h>

#include "patch/elf_file.h"

/*
 * Maps and parses the file behind a name from dl_iterate_phdr(), which is empty for the executable.
 * Returns false if it is gone, unreadable, or no longer the build with this fingerprint.
 * The caller is inside the agent.
 */
bool luge_object_file_open(struct luge_elf_file *file, const char *name, uint64_t fingerprint);
void luge_object_file_close(const struct luge_elf_file *file);

/* The absolute path for such a name, where it can be had. */
void luge_object_path(const char *name, char path[PATH_MAX]);
