/* The remark that ends a text report: what was read, and how to take its times. */
#include "command/overhead.h"
#include "command/report/view.h"
#include "command/time_kind.h"
#include "lib/util/human.h"

static void add_extent(struct luge_report *report, uint64_t rows_left_out)
{
	struct luge_document *document = &report->document;
	const struct luge_totals *totals = luge_session_totals(&report->session);
	uint64_t off_ns = report->session.off_ns;

	luge_document_remark(document, "%s call%s", luge_human_count(totals->calls).text,
			     luge_plural(totals->calls));
	if (luge_session_has_times(&report->session))
		luge_document_append(document, " in %s thread%s",
				     luge_human_count(totals->threads).text,
				     luge_plural(totals->threads));
	luge_document_append(document, ".");
	if (rows_left_out)
		luge_document_append(document, " --limit leaves out %s row%s.",
				     luge_human_count(rows_left_out).text,
				     luge_plural(rows_left_out));
	if (off_ns)
		luge_document_append(document, " Recording was stopped for %s of the run.",
				     luge_human_duration(off_ns).text);
	if (totals->unplaced_calls)
		luge_document_line(document,
				   "The tree had no room for %s call%s; raise LUGE_MAX_PATHS.",
				   luge_human_count(totals->unplaced_calls).text,
				   luge_plural(totals->unplaced_calls));
}

static void add_marks(struct luge_report *report)
{
	struct luge_document *document = &report->document;

	if (report->has_tracer_tags)
		luge_document_line(document,
				   "A * marks a total that is mostly the tracer's own time.");
	if (report->has_muted_callees)
		luge_document_line(
			document,
			"A function's self time includes that of the muted callees that it names, and of theirs.");
	if (report->has_inlined_tags)
		luge_document_line(
			document,
			"A function marked" LUGE_INLINED_TAG
			" has more calls, which are its callers' self time; -fno-inline shows them.");
	if (report->has_lower_bounds)
		luge_document_line(document, LUGE_LOWER_BOUND_LEGEND);
	if (luge_report_sampling(report)->period_ns)
		luge_document_line(
			document, LUGE_ROUGH_LEGEND
			" A - is one that they cannot resolve; record with --timed FUNCTION for it.");
}

static bool is_mostly_waiting(struct luge_time_split split)
{
	return luge_wait_ns(split.wait) >= LUGE_MAX(LUGE_NOTABLE_SPLIT_NS, split.wall_ns / 2);
}

static void advise_on_waits(struct luge_report *report)
{
	struct luge_document *document = &report->document;

	luge_document_line(document,
			   "Much of this time is waiting. --time cpu ranks the work alone.");
	luge_document_line(document, "--time off-cpu ranks the waits%s.",
			   report->session.selection.has_libcalls
				   ? ""
				   : ", and --libcalls shows what they were in");
}

static void add_waits(struct luge_report *report)
{
	const struct luge_session *session = &report->session;
	struct luge_document *document = &report->document;
	struct luge_time_split all = report->all_self;
	uint64_t unmeasured_ns =
		luge_time_split_doubt_ns(all, luge_session_totals(session)->unmeasured_ns);

	if (!luge_session_has_waits(session) || !all.wall_ns)
		return;
	luge_document_line(
		document, "Wall self time in all: %s CPU, %s runnable, %s blocked.",
		luge_human_duration(luge_time_part(all.wall_ns, all.wait, LUGE_TIME_CPU)).text,
		luge_human_duration(all.wait.runnable_ns).text,
		luge_human_duration(all.wait.blocked_ns).text);
	/* These are about whole threads, of which one function's calls may be no part. */
	if (report->function)
		return;
	if (unmeasured_ns)
		luge_document_line(document, LUGE_UNMEASURED_FORMAT,
				   luge_human_duration(unmeasured_ns).text);
	if (session->selection.time == LUGE_TIME_WALL &&
	    (is_mostly_waiting(all) || is_mostly_waiting(report->largest_self)))
		advise_on_waits(report);
}

void luge_report_add_closing(struct luge_report *report, uint64_t rows_left_out)
{
	const struct luge_session *session = &report->session;
	struct luge_document *document = &report->document;

	luge_document_gap(document);
	add_extent(report, rows_left_out);
	if (!luge_session_has_times(session)) {
		luge_document_line(document,
				   "Counts have no times; LUGE_MODE=profile records those too.");
		return;
	}
	luge_document_line(document, "The times leave out %s that the agent paused threads for.",
			   luge_human_duration(luge_session_totals(session)->paused_ns).text);
	luge_overhead_add_lines(session, document);
	add_marks(report);
	luge_document_line(document, "%s", luge_time_legend(session->selection.time));
	add_waits(report);
}
