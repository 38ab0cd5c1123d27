/* Takes in a file's chunks: through its index as far as that is sound, and the rest by a scan. */
#pragma once

#include "lib/trace/loader.h"

/* Both return 0, -ENOMEM, or -EFBIG past LUGE_ALL_NAMES_MAX_BYTES. */

/* Takes in what the index chunk at this offset covers. If it is no sound one, nothing happens. */
int luge_loader_read_index(struct luge_loader *loader, uint64_t offset);

/* Takes in the chunks from where the loader has got to, up to the end of the file. */
int luge_loader_scan(struct luge_loader *loader);
