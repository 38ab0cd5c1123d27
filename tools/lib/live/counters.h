/* Count mode: checks the slabs of all threads and processes, and adds them up. */
#pragma once

#include "lib/trace/loader.h"

/* Fills the trace's `profile`. */
void luge_loader_read_counters(struct luge_loader *loader);
