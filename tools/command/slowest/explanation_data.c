/* A slow call's reasons, in JSON. */
#include "command/slowest/explanation.h"

static const char *name_of(const struct luge_slowest_result *result, uint32_t function)
{
	return function == LUGE_NO_FUNCTION ? NULL
					    : luge_slowest_result_function(result, function)->name;
}

static void add_thread(struct luge_document *document, const struct luge_slowest_result *result,
		       const struct luge_tracefile_thread *thread, enum luge_thread_state state,
		       const luge_call_path *path)
{
	static const char *const states[] = {[LUGE_STATE_RUNNING] = "running",
					     [LUGE_STATE_RUNNABLE] = "runnable",
					     [LUGE_STATE_BLOCKED] = "blocked"};

	luge_document_text(document, "thread", thread ? thread->name : NULL);
	luge_document_text(document, "state", states[state]);
	luge_slowest_result_add_path(result, document, "path", path);
}

static void add_episode(struct luge_document *document, struct luge_slowest_result *result,
			const struct luge_slow_call *slow, uint32_t function,
			const struct luge_episode *episode)
{
	struct luge_values values = luge_episode_values(result, slow, function, episode);

	luge_document_number(document, "start_ns", episode->start_ns);
	luge_document_number(document, "duration_ns", luge_episode_ns(episode));
	luge_document_text(document, "subject_kind",
			   values.arguments.count ? values.arguments.items->name : NULL);
	luge_document_text(document, "subject",
			   values.arguments.count ? values.arguments.items->text : NULL);
	luge_document_text(document, "result", values.has_result ? values.result.text : NULL);
	luge_values_release(&values);
}

static void add_holders(struct luge_document *document, struct luge_slowest_result *result,
			const struct luge_slow_call *slow, const struct luge_holders *holders)
{
	luge_document_array(document, "holders");
	for (const struct luge_holder *holder = holders->items;
	     holder < holders->items + holders->count; holder++) {
		luge_document_object(document, NULL);
		luge_document_number(document, "tid", holder->tid);
		add_thread(document, result, holder->thread, holder->state, &holder->path);
		luge_document_number(document, "held_ns", holder->held_ns);
		luge_document_object(document, "wait");
		add_episode(document, result, slow, holder->function, &holder->wait);
		luge_document_end(document);
		luge_document_end(document);
	}
	luge_document_end(document);
}

static void add_bystanders(struct luge_document *document, const struct luge_slowest_result *result,
			   const struct luge_explained_reason *explained)
{
	luge_document_array(document, "meanwhile");
	for (size_t i = 0; i < luge_bystanders_shown(explained); i++) {
		const struct luge_bystander *bystander = &explained->bystanders[i];

		luge_document_object(document, NULL);
		luge_document_number(document, "tid", bystander->thread->tid);
		add_thread(document, result, bystander->thread, bystander->state, &bystander->path);
		luge_document_number_if(document, "cpu_ns", bystander->state,
					bystander->running_ns);
		luge_document_end(document);
	}
	luge_document_end(document);
}

static void add_reason(struct luge_document *document, struct luge_slowest_result *result,
		       const struct luge_slow_call *slow,
		       const struct luge_explained_reason *explained)
{
	static const char *const kinds[] = {
		[LUGE_REASON_RUNNING] = "running", [LUGE_REASON_RUNNABLE] = "runnable",
		[LUGE_REASON_LOCK] = "lock",       [LUGE_REASON_SLEEP] = "sleep",
		[LUGE_REASON_LIBCALL] = "libcall", [LUGE_REASON_BLOCKED] = "blocked",
	};
	const struct luge_reason *reason = &explained->reason;
	const struct luge_stall *stall = reason->kind > LUGE_REASON_RUNNABLE ? reason->stall : NULL;

	luge_document_object(document, NULL);
	luge_document_text(document, "kind", kinds[reason->kind]);
	luge_document_number(document, "time_ns", reason->time_ns);
	luge_document_number_if(document, "typical_time_ns", luge_slow_call_baseline(slow)->calls,
				(uint64_t)reason->typical_ns);
	luge_document_text(document, "function", name_of(result, reason->function));
	luge_document_text(document, "caller", stall ? name_of(result, stall->caller) : NULL);
	luge_document_number_if(document, "calls", stall && stall->calls, stall ? stall->calls : 0);
	if (stall) {
		luge_document_object(document, "longest");
		add_episode(document, result, slow, stall->function, &stall->longest);
		luge_document_end(document);
	} else {
		luge_document_text(document, "longest", NULL);
	}
	add_holders(document, result, slow, &explained->holders);
	add_bystanders(document, result, explained);
	luge_document_end(document);
}

void luge_slowest_result_add_reason_fields(struct luge_slowest_result *result,
					   const struct luge_slow_call *slow,
					   struct luge_document *document)
{
	luge_explanation explanation = luge_explain(result, slow);

	luge_document_array(document, "reasons");
	for (size_t i = 0; i < explanation.count; i++)
		add_reason(document, result, slow, &explanation.items[i]);
	luge_document_end(document);
	luge_explanation_release(&explanation);
}
