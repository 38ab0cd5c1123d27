/* Turns an XRay log into traces, in temporary files that have no name. */
#pragma once

#include <stdio.h>

#include "xray/maps.h"

struct luge_xray_traces {
	LUGE_ARRAY(FILE *) files; /* one for each process */
};

/*
 * Damage, and maps that do not fit, become notes in the traces. `maps` is NULL for a command that
 * takes none. Returns 0 with files to close, or else with a problem: -EINVAL if this log cannot be
 * read, or -ENOTSUP if no other could be either. Free the items in any case.
 */
int luge_xray_convert(const char *path, struct luge_xray_maps *maps,
		      struct luge_xray_traces *traces, struct luge_problem *problem);
