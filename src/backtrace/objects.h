/* Describes every loaded object in the trace, so that backtraces can be read without the binaries.
 */
#pragma once

#include "format/pack.h"
#include "modules/elf_file.h"

/* For a job, under the registry's lock: adds one load of an object. `file` is NULL if it is gone.
 */
void luge_objects_describe(const char *path, const struct luge_image *image,
			   const struct luge_elf_file *file, struct luge_packer *packer);
