/*
 * Whether a process still has a trace mapped. The agent holds a lock on the file, and its mappings
 * keep that lock when the program closes the descriptor. But on overlayfs and FUSE a mapping can be
 * of the file underneath, so there the lists of mappings in /proc decide.
 */
#pragma once

#include <stdbool.h>

/* Whether the process of an open trace file still has it mapped. */
bool luge_tracefile_is_live(int fd);
