/* The modes that LUGE_MODE chooses from. Each has a file here. */
#pragma once

#include "record/mode.h"

extern const struct luge_mode_ops luge_trace_mode;
extern const struct luge_mode_ops luge_ring_mode;
extern const struct luge_mode_ops luge_profile_mode;
extern const struct luge_mode_ops luge_count_mode;
