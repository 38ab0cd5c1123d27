/* A slow call's reasons, for people to read. */
#include <stdlib.h>
#include <string.h>

#include "command/slowest/explanation.h"
#include "lib/util/human.h"

enum {
	PATH_SHOWN = 3, /* of its innermost functions */
	NAME_SHARES = 3,
	/* With this much of a stall's time, its longest episode stands for all. */
	NEARLY_ALL_PERCENT = 90,
};

struct writer {
	struct luge_document *document;
	struct luge_slowest_result *result;
	const struct luge_slow_call *slow;
};

static void add_name(const struct writer *writer, uint32_t function)
{
	luge_slowest_result_append_name(writer->result, writer->document, function, NAME_SHARES);
}

static void add_path(const struct writer *writer, const luge_call_path *path)
{
	for (size_t left = LUGE_MIN(path->count, PATH_SHOWN); left; left--) {
		add_name(writer, path->items[path->count - left]);
		if (left > 1)
			luge_document_append(writer->document, " > ");
	}
}

static bool has_own_name(const struct luge_tracefile *trace,
			 const struct luge_tracefile_thread *thread)
{
	for (size_t i = 0; i < trace->threads.count; i++) {
		const struct luge_tracefile_thread *other = &trace->threads.items[i];

		if (other->serial != thread->serial && !strcmp(other->name, thread->name))
			return false;
	}
	return *thread->name;
}

static void add_thread(const struct writer *writer, const struct luge_tracefile_thread *thread)
{
	if (has_own_name(writer->slow->trace, thread))
		luge_document_append(writer->document, "thread %s", thread->name);
	else
		luge_document_append(writer->document, "thread %u \"%s\"", thread->tid,
				     thread->name);
}

static void add_detail_line(const struct writer *writer)
{
	luge_slowest_add_label(writer->document, "");
	luge_document_append(writer->document, "  ");
}

/* "mutex table" or "read(fd = 3)", and the error if it failed. */
static void add_episode(const struct writer *writer, uint32_t function,
			const struct luge_episode *episode)
{
	struct luge_values values =
		luge_episode_values(writer->result, writer->slow, function, episode);
	const struct luge_named_function *named =
		luge_slowest_result_function(writer->result, function);

	if (luge_libcall_takes_lock(named->libcall) && values.has_arguments) {
		luge_document_append(writer->document, "%s %s", values.arguments.items->name,
				     values.arguments.items->text);
	} else {
		add_name(writer, function);
		if (values.has_arguments)
			luge_document_append(writer->document, "(%s = %s)",
					     values.arguments.items->name,
					     values.arguments.items->text);
	}
	if (values.has_result && !values.result.is_number &&
	    named->libcall->result != LUGE_RESULT_ADDRESS)
		luge_document_append(writer->document, ", which gave %s", values.result.text);
	luge_values_release(&values);
}

static void add_holder(const struct writer *writer, const struct luge_holder *holder)
{
	static const char *const states[] = {[LUGE_STATE_UNKNOWN] = "",
					     [LUGE_STATE_RUNNING] = ", running",
					     [LUGE_STATE_RUNNABLE] = ", preempted",
					     [LUGE_STATE_BLOCKED] = ""};

	if (!holder->thread) {
		luge_document_append(writer->document,
				     "; thread %u held it, and has no recorded call in that time",
				     holder->tid);
		return;
	}
	luge_document_append(writer->document, "; ");
	add_thread(writer, holder->thread);
	luge_document_append(writer->document, " held it ");
	if (holder->held_ns < luge_episode_ns(&holder->wait) / 100 * NEARLY_ALL_PERCENT)
		luge_document_append(writer->document, "longest, for %s ",
				     luge_human_duration(holder->held_ns).text);
	luge_document_append(writer->document, "in ");
	add_path(writer, &holder->path);
	luge_document_append(writer->document, "%s", states[holder->state]);
}

static void add_holders(const struct writer *writer, const struct luge_holders *holders)
{
	for (size_t i = 0; i < holders->count; i++) {
		const struct luge_holder *holder = &holders->items[i];

		if (i) {
			add_detail_line(writer);
			add_thread(writer, holder[-1].thread);
			luge_document_append(
				writer->document, " waited %s for ",
				luge_human_duration(luge_episode_ns(&holder->wait)).text);
			add_episode(writer, holder->function, &holder->wait);
		}
		add_holder(writer, holder);
	}
}

/* A thread that shares a core is runnable for most of the time, and its turns are what matters. */
static void add_bystander(const struct writer *writer, const struct luge_bystander *bystander,
			  uint64_t wait_ns)
{
	static const char *const verbs[] = {[LUGE_STATE_UNKNOWN] = "was",
					    [LUGE_STATE_RUNNING] = "ran",
					    [LUGE_STATE_RUNNABLE] = "was runnable",
					    [LUGE_STATE_BLOCKED] = "was blocked"};

	add_thread(writer, bystander->thread);
	if (bystander->state == LUGE_STATE_RUNNABLE &&
	    bystander->running_ns > wait_ns / 100 * (100 - NEARLY_ALL_PERCENT))
		luge_document_append(writer->document, " ran for %s in ",
				     luge_human_duration(bystander->running_ns).text);
	else
		luge_document_append(writer->document, " %s in ", verbs[bystander->state]);
	add_path(writer, &bystander->path);
}

/* They are those of the longest single wait. */
static void add_bystanders(const struct writer *writer,
			   const struct luge_explained_reason *explained)
{
	size_t shown = luge_bystanders_shown(explained);
	uint64_t wait_ns = shown ? luge_episode_ns(&explained->reason.stall->longest) : 0;
	char *when = wait_ns < explained->reason.time_ns / 100 * NEARLY_ALL_PERCENT
			     ? luge_xasprintf("in %s of it,", luge_human_duration(wait_ns).text)
			     : luge_xstrdup("meanwhile,");

	for (size_t i = 0; i < shown; i++) {
		add_detail_line(writer);
		luge_document_append(writer->document, "%-*s ", (int)strlen(when), i ? "" : when);
		add_bystander(writer, &explained->bystanders[i], wait_ns);
	}
	free(when);
	if (shown < explained->bystander_count)
		luge_document_append(writer->document, " (and %zu more, no busier)",
				     explained->bystander_count - shown);
}

static void add_libcall(const struct writer *writer, const struct luge_reason *reason)
{
	const struct luge_stall *stall = reason->stall;
	uint64_t longest_ns = luge_episode_ns(&stall->longest);
	bool is_lock = reason->kind == LUGE_REASON_LOCK && stall->longest.has_subject;
	bool is_spread = longest_ns < stall->self_ns / 100 * NEARLY_ALL_PERCENT;
	const char *verb = writer->slow->trace->has_waits || is_lock ? "waited" : "spent";

	luge_document_append(writer->document, "%s %s ",
			     reason->kind == LUGE_REASON_SLEEP ? "slept" : verb,
			     luge_human_duration(reason->time_ns).text);
	if (is_spread)
		luge_document_append(writer->document, "in %s calls, the longest %s ",
				     luge_human_count(stall->calls).text,
				     luge_human_duration(longest_ns).text);
	luge_document_append(writer->document, is_lock ? "for " : "in ");
	if (!is_lock && stall->caller != LUGE_NO_FUNCTION) {
		add_name(writer, stall->caller);
		luge_document_append(writer->document, " > ");
	}
	add_episode(writer, stall->function, &stall->longest);
}

static void add_reason(const struct writer *writer, const struct luge_reason *reason)
{
	struct luge_figure time = luge_human_duration(reason->time_ns);

	if (reason->kind == LUGE_REASON_BLOCKED) {
		luge_document_append(writer->document, "was blocked for %s in ", time.text);
		add_name(writer, reason->function);
		luge_document_append(writer->document,
				     ", by a call that is not recorded or a page fault");
	} else if (reason->kind == LUGE_REASON_RUNNABLE) {
		luge_document_append(writer->document,
				     "was preempted for %s: runnable, but with no core", time.text);
	} else if (reason->kind == LUGE_REASON_RUNNING) {
		luge_document_append(writer->document, "computed for %s", time.text);
		if (reason->function != LUGE_NO_FUNCTION) {
			luge_document_append(writer->document, ", mostly in ");
			add_name(writer, reason->function);
		}
	} else {
		add_libcall(writer, reason);
	}
	if (reason->typical_ns > (double)reason->time_ns * (100 - NEARLY_ALL_PERCENT) / 100)
		luge_document_append(writer->document, " (typically %s)",
				     luge_human_duration((uint64_t)reason->typical_ns).text);
}

void luge_slowest_result_add_reason_lines(struct luge_slowest_result *result,
					  const struct luge_slow_call *slow,
					  struct luge_document *document)
{
	const struct writer writer = {document, result, slow};
	luge_explanation explanation = luge_explain(result, slow);

	for (size_t i = 0; i < explanation.count; i++) {
		luge_slowest_add_label(document, i ? "" : "Why");
		add_reason(&writer, &explanation.items[i].reason);
		add_holders(&writer, &explanation.items[i].holders);
		add_bystanders(&writer, &explanation.items[i]);
	}
	luge_explanation_release(&explanation);
}
