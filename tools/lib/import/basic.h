/* Parses a log of XRay's basic mode. */
#pragma once

#include "lib/import/log.h"

/* Returns as luge_xray_log_read() does. */
int luge_xray_read_basic(struct luge_xray_log *log, struct luge_xray_sink *sink);
