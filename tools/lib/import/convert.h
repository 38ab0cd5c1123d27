/* Turns an XRay log into traces, in temporary files that have no name. */
#pragma once

#include "lib/import/maps.h"
#include "lib/load/search.h"

/* As an importer's `convert`. Damage, and maps that do not fit, become warnings in the traces. */
int luge_xray_convert(const char *path, struct luge_xray_maps *maps, luge_converted_files *files,
		      struct luge_problem *problem);
