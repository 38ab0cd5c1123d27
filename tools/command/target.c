#include "command/target.h"

#include "command/data_warnings.h"
#include "command/suggestions.h"

void luge_target_init(struct luge_target *target, struct luge_recording *recording,
		      const char *pattern)
{
	int error;

	*target = (struct luge_target){.recording = recording, .pattern = pattern};
	luge_name_filter_init(&target->filter, &luge_libc_allocator);
	target->filter.knows_sources = true;
	error = luge_name_filter_add_list(&target->filter, LUGE_FILTER_ONLY, pattern);
	if (error)
		luge_fail(LUGE_EXIT_USAGE, "cannot use '%s': %s", pattern,
			  luge_name_filter_remedy(error));
	if (!target->filter.count)
		luge_fail(LUGE_EXIT_USAGE,
			  "the function's name is empty; luge report lists the names");
}

void luge_target_release(struct luge_target *target)
{
	luge_name_filter_release(&target->filter);
}

bool luge_target_matches(struct luge_target *target, uint32_t function)
{
	const struct luge_named_function *named = &target->recording->functions.items[function];

	return luge_function_is_selected(target->recording, &target->filter, named);
}

void luge_target_fail(struct luge_target *target)
{
	struct luge_suggestions suggestions = {.pattern = target->filter.patterns};

	luge_recording_warn(target->recording);
	luge_data_warnings_state(target->recording, &(struct luge_selection){0}, "the recording",
				 NULL);
	for (uint32_t i = 0; i < target->recording->functions.count; i++) {
		if (luge_target_matches(target, i))
			luge_fail(LUGE_EXIT_FAILURE,
				  "the selection leaves out every call of '%s'; widen it",
				  target->pattern);
	}
	if (!target->recording->functions.count)
		luge_fail(LUGE_EXIT_FAILURE,
			  "'%s' was not called, nor was anything else; see luge info",
			  target->pattern);
	luge_suggestions_offer_met(&suggestions, target->recording);
	luge_fail(LUGE_EXIT_FAILURE,
		  "no function that was called matches '%s'%s (luge report lists them)",
		  target->pattern,
		  target->filter.patterns->is_source ? "; " LUGE_SOURCE_ADVICE
						     : luge_suggestions_take(&suggestions, false));
}
