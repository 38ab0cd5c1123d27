#include "command/export/thread_state.h"

#include "base/macros.h"

void luge_state_tracker_see(struct luge_state_tracker *tracker, uint64_t ns)
{
	if (!tracker->is_running)
		tracker->since_ns = LUGE_MAX(tracker->since_ns, ns);
	tracker->is_running = true;
	tracker->seen_ns = LUGE_MAX(tracker->seen_ns, ns);
}

static void add_span(struct luge_state_tracker *tracker, struct luge_state_spans *spans,
		     enum luge_thread_state state, uint64_t end_ns)
{
	if (end_ns <= tracker->since_ns)
		return;
	spans->items[spans->count++] = (struct luge_state_span){state, tracker->since_ns, end_ns};
	tracker->since_ns = end_ns;
}

/* A wait is measured by another clock than the events, so it can seem to begin too early. */
struct luge_state_spans luge_state_tracker_wait(struct luge_state_tracker *tracker,
						uint64_t start_ns, struct luge_wait wait)
{
	struct luge_state_spans spans = {0};

	luge_state_tracker_see(tracker, start_ns);
	add_span(tracker, &spans, LUGE_THREAD_RUNNING, tracker->seen_ns);
	add_span(tracker, &spans, LUGE_THREAD_BLOCKED, start_ns + wait.blocked_ns);
	add_span(tracker, &spans, LUGE_THREAD_RUNNABLE, start_ns + luge_wait_ns(wait));
	return spans;
}

struct luge_state_spans luge_state_tracker_lose(struct luge_state_tracker *tracker)
{
	struct luge_state_spans spans = {0};

	if (tracker->is_running)
		add_span(tracker, &spans, LUGE_THREAD_RUNNING, tracker->seen_ns);
	tracker->is_running = false;
	return spans;
}
