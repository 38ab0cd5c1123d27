/* What the user asked of the agent. Only agent/ writes it, and only before the first trace opens.
 */
#pragma once

#include "base/macros.h"
#include "options/settings.h"

enum {
	LUGE_FEATURES_MAX = 15,
};

/* What the wanted features ask of the core. */
struct luge_needs {
	bool helper;        /* a feature has work that only the helper thread can do */
	bool later_filters; /* the name filter may change, so any function may come to be patched */
	bool late_start;    /* recording is off until a feature starts it */
	bool sleds;         /* a feature needs the sleds even if no trace can be created */
	bool samples; /* a feature keeps the latest sample up, for events to take their time */
	bool waits;   /* a feature says what each thread did in the gaps between its events */
};

struct luge_config {
	struct luge_settings settings;
	const struct luge_mode_ops *mode;
	const struct luge_feature *features[LUGE_FEATURES_MAX + 1]; /* the wanted ones, then NULL */
	struct luge_needs needs;
	size_t ring_bytes;       /* that a ring may grow to; 0 if the mode has no rings */
	size_t buffers_per_ring; /* at least */
	double event_ticks;      /* the measured cost of recording one event in a ring */
	bool is_shared;          /* LUGE_OUTPUT asks to add into one file */
	bool is_attached;        /* the process was running before the agent came */
	bool wants_helper;
	bool helper_drains;
};

extern LUGE_HIDDEN struct luge_config luge_config;
