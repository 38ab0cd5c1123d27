/* Reads a log with the parser for its mode. */
#pragma once

#include "lib/import/log.h"

/* Passes on all that is sound, and warns of the rest. Returns 0, or the sink's error. */
int luge_xray_log_read(struct luge_xray_log *log, struct luge_xray_sink *sink);
