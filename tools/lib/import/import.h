/* Lets a recording have XRay logs among its files. */
#pragma once

#include "lib/import/maps.h"
#include "lib/load/search.h"

/* These are as luge_recording_load(), but say which files they skip, and exit out of memory. */

/* It also loads the logs that are named or in folders. */
int luge_xray_load(struct luge_recording *recording, char *const *paths, size_t count,
		   struct luge_xray_maps *maps, struct luge_problem *problem);

/* For a command that reads no logs: it tells a user who names one what does. */
int luge_load_without_logs(struct luge_recording *recording, char *const *paths, size_t count,
			   struct luge_problem *problem);
