/* Describes every loaded object in the trace, so that backtraces need no binaries. */
#pragma once

#include "patch/elf_file.h"

/* On the agent stack, under the registry's lock: adds one load of an object. `file` may be NULL. */
void luge_objects_describe(const char *path, const struct luge_image *image,
			   const struct luge_elf_file *file);
