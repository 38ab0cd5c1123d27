/* XRay's three modes. They have no handler, since the agent records. */
#pragma once

#include "features/xray_api/abi.h"

/* One thread at a time may call their members. */
extern const struct luge_xray_impl luge_xray_basic_impl;
extern const struct luge_xray_impl luge_xray_fdr_impl;
extern const struct luge_xray_impl luge_xray_profiling_impl;

/* The one that the program or a built-in mode has set last, or NULL. */
extern luge_xray_iterator *_Atomic luge_xray_buffer_iterator;
