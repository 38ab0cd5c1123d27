/* A muted function's calls were not recorded, and the slowest may be among those. */
#include "command/slowest/result.h"

char *luge_slowest_result_doubt(struct luge_slowest_result *result)
{
	const struct luge_recording *recording = &result->session.recording;

	for (uint32_t i = 0; i < recording->functions.count; i++) {
		const struct luge_named_function *function = &recording->functions.items[i];

		if (function->is_partial && luge_target_matches(&result->target, i))
			return luge_xasprintf(
				"This may have missed the slowest call: %s was %s for a part of the run. %s",
				luge_function_label(function),
				function->was_muted ? "muted" : "unpatched",
				function->was_muted
					? "The budget never mutes a function that a trigger names."
					: "luge info says for how long.");
	}
	return NULL;
}
