/* Changing what one object calls, and no other. The object is loaded and fully bound. */
#pragma once

#include "elf/image.h"

/* Returns where the calls of this import are to go, which may be where they go now. */
typedef void *luge_import_chooser(const char *name, void *current, void *context);

/* These return 0 or a negative errno value. */

/* Asks the chooser about each symbol that the object uses and does not define. */
int luge_imports_rebind(const struct luge_image *image, luge_import_chooser *choose, void *context);

/* Sends its calls of one function elsewhere. It need not make any. */
int luge_imports_redirect(const struct luge_image *image, const char *name, void *replacement);
