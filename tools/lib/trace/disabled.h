/* Works out when, and for how long, each function was unpatched or muted. */
#pragma once

#include "lib/trace/loader.h"

/* Call it once the patch changes are sorted and the trace's duration is known. */
void luge_loader_sum_disabled(struct luge_loader *loader);
