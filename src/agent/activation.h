/* From a dormant agent to a recording one, when the first sleds are found. */
#pragma once

#include "elf/image.h"

/*
 * The registry's luge_activator. The first call that no feature puts off fills in luge_config and
 * creates the trace. If that fails it says why, and it and every later call return false.
 */
bool luge_activate(const char *executable, const struct luge_image *image);
