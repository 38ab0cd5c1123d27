#include "command/overhead.h"

#include "lib/analysis/overhead.h"
#include "lib/util/human.h"

/* Above this, what is left for the program is within the estimate's error. */
#define NEARLY_ALL 0.9

/* Damage can give any number, and converting one that is too large is undefined. */
static uint64_t whole(double ns)
{
	return (uint64_t)LUGE_MIN(ns, (double)LUGE_TRACEFILE_MAX_NS);
}

void luge_overhead_add_lines(const struct luge_session *session, struct luge_document *document)
{
	struct luge_overhead overhead = luge_overhead_of(&session->reading);
	double share;

	if (!luge_overhead_is_known(&overhead))
		return;
	luge_document_line(document,
			   "Tracing cost about %s: the pauses, and %s event%s at %.0f ns.",
			   luge_human_duration(whole(overhead.events_ns + overhead.paused_ns)).text,
			   luge_human_count(overhead.events).text, luge_plural(overhead.events),
			   overhead.events_ns / (double)overhead.events);
	if (!overhead.run_ns)
		return;
	share = luge_overhead_share(&overhead);
	luge_document_line(document, "%s ",
			   luge_session_totals(session)->threads == 1
				   ? "That is"
				   : "Allowing for threads that ran at once, it is");
	if (share > NEARLY_ALL)
		luge_document_append(document, "nearly all");
	else
		luge_document_append(document, "%s%.1f%%",
				     overhead.added_is_bound ? "at least " : "", 100 * share);
	luge_document_append(document, " of the run's %s, waits included.",
			     luge_human_duration(overhead.run_ns).text);
}

void luge_overhead_add_field(const struct luge_session *session, struct luge_document *document)
{
	struct luge_overhead overhead = luge_overhead_of(&session->reading);
	bool has_share = overhead.run_ns && !overhead.added_is_bound;
	bool has_busiest = overhead.run_ns && !overhead.busiest_is_mean;

	if (!luge_overhead_is_known(&overhead)) {
		luge_document_text(document, "overhead", NULL);
		return;
	}
	luge_document_object(document, "overhead");
	luge_document_number(document, "total_ns", whole(overhead.events_ns + overhead.paused_ns));
	luge_document_number(document, "events", overhead.events);
	luge_document_number(document, "events_ns", whole(overhead.events_ns));
	luge_document_number_if(document, "busiest_thread_ns", has_busiest,
				LUGE_MIN(whole(overhead.busiest_ns), overhead.run_ns));
	luge_document_number_if(document, "added_ns", has_share,
				LUGE_MIN(whole(overhead.added_ns), overhead.run_ns));
	luge_document_number_if(document, "run_ns", has_share, overhead.run_ns);
	luge_document_end(document);
}
