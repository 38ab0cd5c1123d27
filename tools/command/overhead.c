#include "command/overhead.h"

#include <stdio.h>

#include "lib/analysis/overhead.h"
#include "lib/util/human.h"

/* Above this, what is left for the program is within the estimate's error. */
#define NEARLY_ALL 0.9

/* Damage can give any number, and converting one that is too large is undefined. */
static uint64_t whole(double ns)
{
	return (uint64_t)LUGE_MIN(ns, (double)LUGE_TRACEFILE_MAX_NS);
}

static void print_share(const struct luge_overhead *overhead, bool has_one_thread)
{
	double share = luge_overhead_share(overhead);

	printf("\n%s ", has_one_thread ? "That is" : "In the busiest thread it is");
	if (share > NEARLY_ALL)
		fputs("nearly all", stdout);
	else
		printf("%s%.1f%%", overhead->busiest_is_mean ? "at least " : "", 100 * share);
	printf(" of the run's %s, waits included.", luge_human_duration(overhead->run_ns).text);
}

void luge_overhead_print(const struct luge_session *session)
{
	struct luge_overhead overhead = luge_overhead_of(&session->recording, &session->selection);

	if (!luge_overhead_is_known(&overhead))
		return;
	printf("\nTracing cost about %s: the pauses, and %s event%s at %.0f ns.",
	       luge_human_duration(whole(overhead.events_ns + overhead.paused_ns)).text,
	       luge_human_count(overhead.events).text, luge_plural(overhead.events),
	       overhead.events_ns / (double)overhead.events);
	if (overhead.run_ns)
		print_share(&overhead, session->totals.threads == 1);
}

void luge_overhead_print_json(const struct luge_session *session, struct luge_json *json)
{
	struct luge_overhead overhead = luge_overhead_of(&session->recording, &session->selection);

	if (!luge_overhead_is_known(&overhead)) {
		luge_json_text(json, "overhead", NULL);
		return;
	}
	luge_json_open(json, "overhead", '{');
	luge_json_number(json, "total_ns", whole(overhead.events_ns + overhead.paused_ns));
	luge_json_number(json, "events", overhead.events);
	luge_json_number(json, "events_ns", whole(overhead.events_ns));
	if (overhead.run_ns && !overhead.busiest_is_mean) {
		luge_json_number(json, "busiest_thread_ns",
				 LUGE_MIN(whole(overhead.busiest_ns), overhead.run_ns));
		luge_json_number(json, "run_ns", overhead.run_ns);
	} else {
		luge_json_text(json, "busiest_thread_ns", NULL);
		luge_json_text(json, "run_ns", NULL);
	}
	luge_json_close(json, '}');
}
