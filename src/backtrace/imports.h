/* Changing what one library calls, and no other. */
#pragma once

#include "elf/image.h"

/*
 * Sends a loaded and fully bound object's calls of a function elsewhere. Returns 0, even if it
 * makes none, or a negative errno value.
 */
int luge_imports_redirect(const struct luge_image *image, const char *name, void *replacement);
