/* Following a thread's open frames without looking at most of its events. */
#pragma once

#include "calls/calls.h"

/* As luge_calls_feed(), with the same frames open afterwards, where there is no observer. */
int luge_calls_track(struct luge_calls *calls, const struct luge_slot *slots, size_t count);
