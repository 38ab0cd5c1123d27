/* The slots that are still in rings: all that a killed or running process has not drained. */
#pragma once

#include "lib/trace/loader.h"

/* Reads the state of each ring, and copies the slots if they can still change. */
void luge_loader_read_rings(struct luge_loader *loader);
/* Once all chunks are in: gives each thread the slots of its ring that no chunk has. */
void luge_loader_attach_rings(struct luge_loader *loader);
