/* Gives a trace its timebase, places the counter's jumps, and warns of them. */
#pragma once

#include "lib/trace/loader.h"

/* Once all anchors are in, and the rings attached: from then on, the trace's ticks are even. */
void luge_loader_calibrate(struct luge_loader *loader);
/* The time of the latest switch, or slot that is still in a ring. */
uint64_t luge_loader_last_ns(const struct luge_loader *loader);
