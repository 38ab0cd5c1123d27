/* Recording from C. events.c is built without vector instructions, for the general trampolines. */
#pragma once

#include <stddef.h>

#include "format/slot.h"

/* Tells the reader of a stack that the calling thread may come to run on. */
void luge_events_declare_stack(enum luge_stack_kind kind, const void *low, size_t bytes);
