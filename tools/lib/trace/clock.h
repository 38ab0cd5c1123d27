/* Gives a trace its timebase, places the counter's jumps, and warns of them. */
#pragma once

#include "lib/trace/loader.h"

/*
 * Builds the timebase, after which the trace's ticks are even. All anchors must be in, and the
 * rings attached.
 */
void luge_loader_calibrate(struct luge_loader *loader);
/* The time of the latest patch change, or of the latest slot that is still in a ring. */
uint64_t luge_loader_last_ns(const struct luge_loader *loader);
