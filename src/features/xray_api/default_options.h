#pragma once

#include "elf/image.h"

/* What the executable's __xray_default_options() returns, or "". The caller is inside the agent. */
const char *luge_xray_default_options(const struct luge_image *executable);
