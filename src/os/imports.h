/* Redirecting the imports of one object only. The object must be loaded and fully bound. */
#pragma once

#include "elf/image.h"

/* Returns the new target of an import, or `current` to leave it unchanged. */
typedef void *luge_import_chooser(const char *name, void *current, void *context);

/* The pages that the loader makes read-only once it has bound the object. There may be none. */
struct luge_range luge_imports_protected_pages(const struct luge_image *image);

/* These return 0 or a negative errno value. */

/* Asks the chooser about each symbol that the object uses and does not define. */
int luge_imports_rebind(const struct luge_image *image, luge_import_chooser *choose, void *context);

/* Redirects the object's calls of one function. It is no error if the object has none. */
int luge_imports_redirect(const struct luge_image *image, const char *name, void *replacement);
