#include "command/diff/side.h"

static struct luge_operands files_of(struct luge_compared_side *side)
{
	const struct luge_repeats *repeats = &side->repeats;

	if (!repeats->finished.count && !repeats->failed)
		return (struct luge_operands){&side->path, 1};
	if (!repeats->finished.count)
		luge_fail(LUGE_EXIT_FAILURE,
			  "no run in %s finished; record it again, or name %s to compare that one",
			  side->path, repeats->failed);
	if (repeats->stray)
		luge_fail(LUGE_EXIT_FAILURE,
			  "%s holds runs, and %s belongs to none of them; move it away", side->path,
			  repeats->stray);
	if (repeats->failed)
		luge_say("warning: %s is left out, since that run failed or was interrupted",
			 repeats->failed);
	return (struct luge_operands){repeats->finished.items, repeats->finished.count};
}

void luge_side_load(struct luge_compared_side *side, struct luge_session *session, bool needs_times)
{
	side->repeats = luge_repeats_find(side->path);
	luge_session_load(session, files_of(side));
	if (needs_times)
		luge_session_require(session, LUGE_DATA_PATHS, "comparing times");
	side->recording = session->recording;
	session->recording =
		(struct luge_recording){.function_numbers.allocator = &luge_libc_allocator,
					.symbol_files = &session->symbol_files};
}

/* Makes a window count from the selected run's start. Returns false if it has no such process. */
static bool start_at_run(struct luge_recording *recording, const struct luge_selection *selection)
{
	struct luge_selection run = {.path_prefix = selection->path_prefix};
	bool has_process = false;

	recording->start_unix_ns = 0;
	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_tracefile *trace = &recording->traces.items[i];

		if (!recording->start_unix_ns && luge_selection_has_process(&run, trace))
			recording->start_unix_ns = trace->process.start_unix_ns;
		has_process |= luge_selection_has_process(selection, trace);
	}
	return has_process;
}

static luge_run_functions read_functions(struct luge_session *session,
					 struct luge_recording *recording,
					 struct luge_selection *selection,
					 struct luge_totals *totals)
{
	struct luge_reading reading = session->reading;
	struct luge_flat_profile profile = {0};
	luge_run_functions functions;

	reading.recording = recording;
	reading.selection = selection;
	luge_reading_check(&reading, luge_flat_profile_read(&profile, &reading, NULL));
	functions = luge_run_functions_of(&profile, recording, selection->time,
					  !session->lacks_waits, &session->recording);
	*totals = reading.findings.totals;
	luge_findings_release(&reading.findings);
	luge_flat_profile_release(&profile);
	return functions;
}

/* A few selected functions that all grew would pass for a slower machine, so all are asked. */
static luge_run_functions read_witnesses(struct luge_session *session,
					 struct luge_recording *recording,
					 struct luge_totals *totals)
{
	struct luge_selection everything;
	luge_run_functions functions;

	luge_selection_init(&everything);
	everything.path_prefix = session->selection.path_prefix;
	everything.time = session->selection.time;
	functions = read_functions(session, recording, &everything, totals);
	luge_selection_release(&everything);
	return functions;
}

static void read_paths(const struct luge_session *session, struct luge_compared_side *side)
{
	struct luge_reading reading = luge_reading_like(&session->reading);

	reading.recording = &side->recording;
	luge_check_memory(luge_tree_read(&side->paths, &reading, false));
	luge_findings_release(&reading.findings);
}

static struct luge_run_figures read_run(struct luge_session *session,
					struct luge_compared_side *side, bool needs_witnesses)
{
	struct luge_totals totals;
	struct luge_run_figures run = {.selected = read_functions(session, &side->recording,
								  &session->selection, &totals)};

	side->has_empty_run |= !totals.calls;
	side->totals.calls += totals.calls;
	side->totals.paused_ns += totals.paused_ns;
	side->totals.unplaced_calls += totals.unplaced_calls;
	if (side->keeps_paths && luge_session_has_times(session))
		read_paths(session, side);
	if (needs_witnesses)
		run.all = read_witnesses(session, &side->recording, &totals);
	run.has_several_threads = totals.threads > 1;
	return run;
}

struct luge_diff_side luge_side_read(struct luge_compared_side *side, struct luge_session *session,
				     bool has_drift)
{
	struct luge_diff_side figures = {.recording = &side->recording};
	struct luge_selection *selection = &session->selection;
	bool needs_witnesses =
		has_drift && (!luge_selection_has_all_calls(selection) || selection->threads.count);
	size_t count = side->repeats.finished.count;

	for (size_t i = 0; i < LUGE_MAX(count, 1); i++) {
		selection->path_prefix = count ? side->repeats.finished.items[i] : NULL;
		if (start_at_run(&side->recording, selection))
			*LUGE_PUSH(&figures.runs) = read_run(session, side, needs_witnesses);
	}
	selection->path_prefix = NULL;
	count = LUGE_MAX(figures.runs.count, 1);
	side->totals.calls = (side->totals.calls + count / 2) / count;
	side->totals.paused_ns /= count;
	return figures;
}

void luge_side_release(struct luge_compared_side *side)
{
	luge_recording_release(&side->recording);
	luge_tree_release(&side->paths);
	luge_repeats_release(&side->repeats);
}
