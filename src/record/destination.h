/* Where LUGE_OUTPUT says that a process's trace goes. Callers are inside a job. */
#pragma once

#include "elf/image.h"
#include "format/layout.h"

/* Call once, with the settings loaded and nothing patched. */
void luge_destination_init(const struct luge_image *first_instrumented);

/*
 * Opens the sink, and the trace in it. Returns the trace's name, which lasts as long as it does;
 * or NULL, after saying why the process runs untraced.
 */
const char *luge_destination_open(const struct luge_process_record *process, bool is_child);

/* The chunk that the open trace begins with. */
const struct luge_chunk *luge_destination_process_chunk(void);
