/* Lets a recording have XRay logs among its files. */
#pragma once

#include "lib/import/maps.h"
#include "lib/load/search.h"

/* As luge_recording_load(), with the logs that are named or in folders. */
int luge_xray_load(struct luge_recording *recording, char *const *paths, size_t count,
		   struct luge_xray_maps *maps, struct luge_problem *problem);

/* For a command that reads no logs: it tells a user who names one what does. */
extern const struct luge_importer luge_xray_refuser;
