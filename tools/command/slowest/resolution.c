#include "command/shell_words.h"
#include "command/slowest/result.h"
#include "lib/util/composer.h"
#include "lib/util/human.h"

static uint64_t resolution_ns(const struct luge_slowest_result *result)
{
	return luge_sampling_resolution_ns(&result->session.recording.sampling);
}

uint64_t luge_slowest_result_uncertainty_ns(const struct luge_slowest_result *result,
					    const struct luge_slow_call *slow)
{
	const struct luge_recording *recording = &result->session.recording;

	return luge_call_is_sampled(&slow->call, recording, slow->trace)
		       ? luge_sampling_uncertainty_ns(&recording->sampling)
		       : 0;
}

bool luge_slowest_result_resolves(const struct luge_slowest_result *result,
				  const struct luge_slow_call *slow, uint64_t ns)
{
	return ns >= resolution_ns(result) ||
	       !luge_function_is_sampled(&result->session.recording,
					 luge_slowest_result_function(result, slow->call.function));
}

void luge_slowest_result_drop_unresolved(struct luge_slowest_result *result)
{
	struct luge_slowest *slowest = &result->slowest;
	size_t kept = 0;

	for (size_t i = 0; i < slowest->calls.count; i++) {
		const struct luge_slow_call *slow = &slowest->calls.items[i];

		if (luge_slowest_result_uncertainty_ns(result, slow) &&
		    slow->call.duration_ns < resolution_ns(result))
			continue;
		result->has_unresolved_typical |=
			slow->typical->calls &&
			!luge_slowest_result_resolves(result, slow, slow->typical->duration_ns);
		slowest->calls.items[kept++] = *slow;
	}
	result->unresolved_count = slowest->calls.count - kept;
	slowest->calls.count = kept;
}

char *luge_slowest_result_shortfall(const struct luge_slowest_result *result)
{
	size_t listed = result->slowest.calls.count;
	struct luge_composer composer;
	FILE *out;

	if (!result->unresolved_count && !result->has_unresolved_typical)
		return NULL;
	out = luge_composer_open(&composer);
	if (!result->unresolved_count)
		fputs("A typical call is", out);
	else if (listed)
		fprintf(out, "All but %zu of the calls are", listed);
	else
		fputs("Even the slowest calls are", out);
	fprintf(out,
		" too short for samples to resolve: under %s. For exact times, record with --timed",
		luge_human_duration(resolution_ns(result)).text);
	luge_put_shell_word(out, result->target.pattern);
	return luge_composer_close(&composer);
}

/* Self time is what the callees leave, and so is exact only in a timed call that has none. */
static bool is_exact(const struct luge_slowest_result *result, const struct luge_slow_call *slow,
		     const struct luge_cause *cause)
{
	const struct luge_tree_node *nodes = slow->breakdown->tree.nodes.items;

	if (!slow->trace->sample_period_ns)
		return true;
	return luge_slowest_result_function(result, cause->function)->is_timed &&
	       (cause->kind == LUGE_CAUSE_CALLEE ||
		!nodes[nodes[LUGE_TREE_ROOT].first_child].first_child);
}

void luge_slowest_result_keep_resolved(const struct luge_slowest_result *result,
				       const struct luge_slow_call *slow, luge_causes *causes)
{
	uint32_t dropped_depth = UINT32_MAX;
	size_t kept = 0;

	for (size_t i = 0; i < causes->count; i++) {
		const struct luge_cause *cause = &causes->items[i];
		bool is_resolved =
			is_exact(result, slow, cause) ||
			(double)cause->time_ns - cause->typical_ns >= (double)resolution_ns(result);

		if (cause->depth > dropped_depth)
			continue;
		dropped_depth = is_resolved ? UINT32_MAX : cause->depth;
		if (is_resolved)
			causes->items[kept++] = *cause;
	}
	causes->count = kept;
}
