#pragma once

#include "features/xray_api/buffers.h"

extern const struct luge_xray_format luge_xray_profile_format;
