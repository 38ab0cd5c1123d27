#include "command/slowest/explanation.h"

#include <stdlib.h>

static int find_bystanders(struct luge_explained_reason *explained,
			   const struct luge_reading *reading, const struct luge_slow_call *slow)
{
	struct luge_survey survey = {.trace = slow->trace,
				     .waiter = slow->call.thread,
				     .start_ns = explained->reason.stall->longest.start_ns,
				     .end_ns = explained->reason.stall->longest.end_ns};
	int error = survey.start_ns < survey.end_ns ? luge_survey_read(&survey, reading) : 0;

	explained->bystander_count = error ? 0 : survey.threads.count;
	for (size_t i = 0; i < luge_bystanders_shown(explained) && !error; i++) {
		struct luge_bystander *bystander = &explained->bystanders[i];

		bystander->thread = survey.threads.items[i].thread;
		bystander->state = survey.threads.items[i].state;
		bystander->running_ns = survey.threads.items[i].running_ns;
		error = luge_activity_path(&survey.threads.items[i], &bystander->path);
	}
	luge_survey_release(&survey);
	return error;
}

static int find_threads(struct luge_explained_reason *explained, const struct luge_reading *reading,
			const struct luge_slow_call *slow)
{
	const struct luge_stall *stall = explained->reason.stall;

	if (!stall)
		return 0;
	if (explained->reason.kind != LUGE_REASON_LOCK || !stall->longest.holder)
		return find_bystanders(explained, reading, slow);
	return luge_holders_find(&explained->holders, reading, slow->trace, slow->call.thread,
				 stall);
}

/* Waits are measured under any clock. Running time is what they leave of the duration. */
static bool is_certain(const struct luge_slowest_result *result, const struct luge_slow_call *slow,
		       const struct luge_reason *reason)
{
	uint64_t excess_ns = (uint64_t)((double)reason->time_ns - reason->typical_ns);

	if (reason->kind == LUGE_REASON_RUNNING && luge_slow_call_can_be_parked(slow))
		return false;
	return (slow->trace->has_waits && reason->kind != LUGE_REASON_RUNNING) ||
	       luge_slowest_result_resolves(result, slow, excess_ns);
}

luge_explanation luge_explain(struct luge_slowest_result *result, const struct luge_slow_call *slow)
{
	luge_explanation explanation = {0};
	luge_reasons reasons = {0};
	int error = luge_reasons_find(&reasons, &result->session.recording, slow->breakdown,
				      luge_slow_call_baseline(slow), slow->trace->has_waits);

	for (size_t i = 0; i < reasons.count && !error; i++) {
		struct luge_explained_reason *explained;

		if (!is_certain(result, slow, &reasons.items[i]))
			continue;
		explained = LUGE_PUSH(&explanation);
		explained->reason = reasons.items[i];
		error = find_threads(explained, &result->session.reading, slow);
	}
	free(reasons.items);
	if (error)
		luge_fail_out_of_memory();
	return explanation;
}

void luge_explanation_release(luge_explanation *explanation)
{
	for (size_t i = 0; i < explanation->count; i++) {
		struct luge_explained_reason *explained = &explanation->items[i];

		luge_holders_release(&explained->holders);
		for (size_t b = 0; b < luge_bystanders_shown(explained); b++)
			free(explained->bystanders[b].path.items);
	}
	free(explanation->items);
}

struct luge_values luge_episode_values(struct luge_slowest_result *result,
				       const struct luge_slow_call *slow, uint32_t function,
				       const struct luge_episode *episode)
{
	const struct luge_capture capture = {.arguments = {episode->subject},
					     .argument_count = episode->has_subject,
					     .has_result = episode->has_result,
					     .result = episode->result};

	return luge_values_of(&result->session.recording, slow->trace,
			      &(struct luge_call){.function = function, .capture = &capture},
			      LUGE_VALUES_AT_ENTRY | LUGE_VALUES_AT_EXIT);
}
