/* The binaries that --instr-map names, and the logs that each is for. */
#pragma once

#include "lib/import/instr_map.h"

struct luge_xray_choice {
	const char *text; /* as it was typed */
	char *logs;       /* the absolute path of a log or folder; NULL if it is for any log */
	struct luge_instr_map map;
};

/* Zero it to begin. */
struct luge_xray_maps {
	LUGE_ARRAY(struct luge_xray_choice) choices;
	bool has_read_runtime_log; /* one that luge export did not write */
};

/* One log's maps, by the number of their object. They point into the choices. */
struct luge_xray_objects {
	LUGE_ARRAY(const struct luge_instr_map *) maps;
};

/* Takes "BINARY" or "LOGS=BINARY". Returns 0, or a negative errno value with a problem. */
int luge_xray_maps_add(struct luge_xray_maps *maps, const char *text, struct luge_problem *problem);
void luge_xray_maps_release(struct luge_xray_maps *maps);

/* Those for this log, or else for the nearest folder above it, or else for any. Free the items. */
struct luge_xray_objects luge_xray_maps_choose(const struct luge_xray_maps *maps, const char *log);
