/* Parses a log of XRay's FDR mode. */
#pragma once

#include "lib/import/log.h"

/* Returns as luge_xray_log_read() does. */
int luge_xray_read_fdr(struct luge_xray_log *log, struct luge_xray_sink *sink);
