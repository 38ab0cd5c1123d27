/* The functions that a FUNCTION operand means: a name or a glob, as NAME or NAME@MODULE. */
#pragma once

#include "lib/recording/recording.h"
#include "options/name_filter.h"

struct luge_target {
	struct luge_recording *recording;
	const char *pattern;
	struct luge_name_filter filter;
};

/* Both must outlive the target. Exits if the pattern is empty. */
void luge_target_init(struct luge_target *target, struct luge_recording *recording,
		      const char *pattern);
void luge_target_release(struct luge_target *target);

/* The function is an index in the recording's. */
bool luge_target_matches(struct luge_target *target, uint32_t function);

/* After a read that found none of its calls: says why, suggests names, and exits. */
_Noreturn void luge_target_fail(struct luge_target *target);
