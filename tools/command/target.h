/* The functions that a FUNCTION operand means: a name or a glob, as NAME or NAME@MODULE. */
#pragma once

#include "lib/recording/recording.h"
#include "options/name_filter.h"

struct luge_target {
	const struct luge_recording *recording;
	const char *pattern;
	struct luge_name_filter filter;
	LUGE_ARRAY(bool) verdicts; /* by the recording's index, as far as it has been asked */
	bool found;                /* luge_target_matches() has said yes */
};

/* Both must outlive the target. Exits if the pattern is empty. */
void luge_target_init(struct luge_target *target, const struct luge_recording *recording,
		      const char *pattern);
void luge_target_release(struct luge_target *target);

/* A visitor can ask at every call: each function is matched against the pattern only once. */
bool luge_target_matches(struct luge_target *target, uint32_t function);

/* After a walk: unless a function that was asked about matched, suggests names and exits. */
void luge_target_require(struct luge_target *target);
