/* Tracking a thread's open frames without decoding most of its events. */
#pragma once

#include "calls/calls.h"

/* As luge_calls_feed(), and it leaves the same frames open. There must be no observer. */
int luge_calls_track(struct luge_calls *calls, const struct luge_slot *slots, size_t count);
