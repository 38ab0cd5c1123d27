/* Copies the trace of a process that is still writing it. A plain copy could tear it. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Returns false, with nothing written, if the object is no sound trace. */
bool luge_live_copy(int object, FILE *out);
