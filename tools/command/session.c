#include "command/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "command/sampling.h"
#include "command/suggestions.h"
#include "command/symbol_problems.h"
#include "lib/import/import.h"
#include "lib/util/human.h"
#include "options/units.h"

static const char *add_patterns(const struct luge_flag *flag, const char *text)
{
	enum luge_verdict verdict =
		strcmp(flag->name, "skip") ? LUGE_FILTER_ONLY : LUGE_FILTER_SKIP;
	int error = luge_name_filter_add_list(flag->target, verdict, text);

	if (error == -E2BIG)
		return "braces that make fewer names";
	if (error)
		luge_fail_out_of_memory();
	return NULL;
}

static const char *add_pids(const struct luge_flag *flag, const char *text)
{
	struct luge_selection *selection = flag->target;

	do {
		struct luge_span item = {text, strcspn(text, ",")};

		if (luge_parse_count(item, LUGE_PUSH(&selection->pids)) < 0)
			return "process ids, separated by commas";
		text += item.length;
	} while (*text++);
	return NULL;
}

static const char *add_threads(const struct luge_flag *flag, const char *text)
{
	struct luge_selection *selection = flag->target;

	*LUGE_PUSH(&selection->threads) = text;
	return NULL;
}

static const char *add_instr_map(const struct luge_flag *flag, const char *text)
{
	struct luge_problem problem;

	if (luge_xray_maps_add(flag->target, text, &problem) < 0)
		luge_fail(LUGE_EXIT_FAILURE, "%s", problem.text);
	return NULL;
}

struct luge_operands luge_session_parse(struct luge_session *session,
					const struct luge_command *command, int argc, char **argv,
					const struct luge_flag *flags)
{
	struct luge_selection *selection = &session->selection;
	const struct luge_flag shared[] = {
		{"only", 0, "GLOBS", "keep only these functions: NAME or NAME@MODULE", add_patterns,
		 &selection->functions},
		{"skip", 0, "GLOBS", "leave these out; their time goes to their callers",
		 add_patterns, &selection->functions},
		{"inside", 0, "GLOBS", "keep only calls of these, and what they call", add_patterns,
		 &selection->inside},
		{"pid", 0, "PIDS", "keep only these processes", add_pids, selection},
		{"thread", 0, "THREADS", "keep only these threads: ids, or globs on names",
		 add_threads, selection},
		{"from", 0, "TIME", "begin this long after the recording's start",
		 luge_flag_duration, &selection->from_ns},
		{"to", 0, "TIME", "end this long after the recording's start", luge_flag_duration,
		 &selection->to_ns},
		{"min-time", 0, "TIME", "keep only calls that take this long", luge_flag_duration,
		 &selection->min_ns},
		{"max-depth", 0, "N", "keep only N levels of calls", luge_flag_count,
		 &selection->max_depth},
		{"symbols", 0, "PATH",
		 "also look for names and source lines in this binary,\ndebug file or folder; may be repeated",
		 luge_flag_symbols, &session->symbol_files},
		{"instr-map", 0, "BINARY",
		 "read XRay logs that this program wrote, or take its\nYAML map; repeat it for libraries; LOG=BINARY is\nfor one log or folder",
		 add_instr_map, &session->xray_maps},
		{"jobs", 'j', "N", "read with this many cores (default: all)", luge_flag_count,
		 &session->reading.jobs},
		{0},
	};
	struct luge_operands operands;

	*session = (struct luge_session){0};
	session->level = LUGE_DATA_CALLS;
	luge_selection_init(selection);
	luge_reading_init(&session->reading, &session->recording, selection, &session->progress);
	operands = luge_flags_parse(command, argc, argv, flags, shared);
	if (selection->from_ns >= selection->to_ns)
		luge_misuse(command, "--from must be earlier than --to");
	return operands;
}

void luge_session_require(const struct luge_session *session, enum luge_data_level level,
			  const char *what)
{
	const struct luge_tracefile *lacking = NULL;
	bool some_have_it = false;

	for (size_t i = 0; i < session->recording.traces.count; i++) {
		const struct luge_tracefile *trace = &session->recording.traces.items[i];

		if (!luge_selection_has_process(&session->selection, trace))
			continue;
		if (luge_tracefile_level(trace) >= level)
			some_have_it = true;
		else if (!lacking)
			lacking = trace;
	}
	if (lacking)
		luge_fail(LUGE_EXIT_FAILURE,
			  "%s needs %s, and %s is from %s mode; %srecord with LUGE_MODE=%s", what,
			  level == LUGE_DATA_CALLS ? "each call" : "times or callers",
			  lacking->path, luge_tracefile_mode_name(lacking),
			  some_have_it ? "name only the other files, or " : "",
			  level == LUGE_DATA_CALLS ? "trace or ring" : "profile, trace or ring");
}

static void require_waits(const struct luge_session *session)
{
	luge_session_require(session, LUGE_DATA_PATHS, "--time");
	for (size_t i = 0; i < session->recording.traces.count; i++) {
		const struct luge_tracefile *trace = &session->recording.traces.items[i];

		if (!trace->has_waits && luge_selection_has_process(&session->selection, trace))
			luge_fail(
				LUGE_EXIT_FAILURE,
				"--time needs to know when threads waited, and %s does not say; record again with LUGE_WAITS=on, which is the default",
				luge_tracefile_name(trace));
	}
}

static void check_modes_allow_selection(const struct luge_session *session)
{
	const struct luge_selection *selection = &session->selection;

	for (size_t i = 0; i < session->recording.traces.count && selection->pids.count; i++) {
		if (session->recording.traces.items[i].is_summed)
			luge_fail(
				LUGE_EXIT_FAILURE,
				"--pid needs a file for each process, and %s adds up several; read files that were not merged, and have %%p in LUGE_OUTPUT",
				session->recording.traces.items[i].path);
	}
	if (selection->time != LUGE_TIME_WALL)
		require_waits(session);
	if (selection->threads.count)
		luge_session_require(session, LUGE_DATA_CALLS, "--thread");
	if (selection->from_ns)
		luge_session_require(session, LUGE_DATA_CALLS, "--from");
	if (selection->to_ns != UINT64_MAX)
		luge_session_require(session, LUGE_DATA_CALLS, "--to");
	if (selection->min_ns)
		luge_session_require(session, LUGE_DATA_CALLS, "--min-time");
	if (selection->max_depth != UINT64_MAX)
		luge_session_require(session, LUGE_DATA_PATHS, "--max-depth");
	if (selection->inside.count)
		luge_session_require(session, LUGE_DATA_PATHS, "--inside");
}

static void check_threads_selected(const struct luge_session *session)
{
	const struct luge_selection *selection = &session->selection;
	bool has_process = false;
	bool has_thread = !selection->threads.count;

	for (size_t i = 0; i < session->recording.traces.count; i++) {
		const struct luge_tracefile *trace = &session->recording.traces.items[i];

		if (!luge_selection_has_process(selection, trace))
			continue;
		has_process = true;
		for (size_t t = 0; t < trace->threads.count && !has_thread; t++)
			has_thread = luge_selection_has_thread(selection, &trace->threads.items[t]);
	}
	if (!has_process || !has_thread)
		luge_fail(LUGE_EXIT_FAILURE,
			  "%s matches nothing in the trace; luge info lists them",
			  has_process ? "--thread" : "--pid");
}

static void sum_what_was_not_kept(struct luge_session *session)
{
	for (size_t i = 0; i < session->recording.traces.count; i++) {
		const struct luge_tracefile *trace = &session->recording.traces.items[i];

		if (!luge_selection_has_process(&session->selection, trace))
			continue;
		session->level = LUGE_MIN(session->level, luge_tracefile_level(trace));
		session->has_times_somewhere |= luge_tracefile_level(trace) > LUGE_DATA_COUNTS;
		session->lacks_waits |= !trace->has_waits;
		session->selection.has_cut_window |= luge_tracefile_has_window(trace);
		session->has_overwritten_events |= trace->overwritten_events > 0;
		if (!trace->is_superseded)
			session->off_ns += trace->off_ns;
		if (trace->sample_period_ns && trace->call_filter.min_ns &&
		    (!session->recorded_min_ns ||
		     trace->call_filter.min_ns < session->recorded_min_ns))
			session->recorded_min_ns = trace->call_filter.min_ns;
	}
}

void luge_session_load(struct luge_session *session, struct luge_operands traces)
{
	struct luge_problem problem;

	if (luge_xray_load(&session->recording, traces.items, traces.count, &session->xray_maps,
			   &problem) < 0)
		luge_fail(LUGE_EXIT_FAILURE, "%s", problem.text);
	check_modes_allow_selection(session);
	check_threads_selected(session);
	sum_what_was_not_kept(session);
	session->recording.symbol_files = &session->symbol_files;
	for (size_t i = 0; i < session->recording.traces.count; i++)
		luge_symbol_files_match(&session->symbol_files,
					&session->recording.traces.items[i]);
	luge_check_memory(luge_recording_note_sampling(&session->recording, &session->selection));
	session->resolution_ns = LUGE_MAX(
		session->resolution_ns, luge_sampling_resolution_ns(&session->recording.sampling));
}

void luge_session_walk(struct luge_session *session, struct luge_visitor *visitor)
{
	luge_reading_check(&session->reading, luge_walk(&session->reading, NULL, visitor));
}

void luge_session_profile(struct luge_session *session, struct luge_flat_profile *profile)
{
	luge_reading_check(&session->reading,
			   luge_flat_profile_read(profile, &session->reading, NULL));
}

void luge_totals_add_fields(const struct luge_totals *totals, bool has_times,
			    struct luge_document *document)
{
	luge_document_number_if(document, "paused_ns", has_times, totals->paused_ns);
	luge_document_number(document, "unplaced_calls", totals->unplaced_calls);
}

void luge_session_add_fields(const struct luge_session *session, struct luge_document *document)
{
	luge_document_number(document, "lost_events",
			     luge_recording_lost_events(&session->recording));
	luge_totals_add_fields(luge_session_totals(session), luge_session_has_times(session),
			       document);
	luge_data_warnings_add_fields(&session->recording, &session->selection, document);
}

void luge_session_print(struct luge_session *session, struct luge_document *document,
			enum luge_format format)
{
	luge_data_warnings_state(&session->recording, &session->selection, "the recording",
				 document);
	session->has_stated_data_warnings = format == LUGE_FORMAT_TEXT;
	luge_render(document, format, stdout);
	luge_document_release(document);
}

static const char *fate_of_unplaced(const struct luge_selection *selection)
{
	if (selection->max_depth != UINT64_MAX)
		return "--max-depth leaves them out";
	return selection->inside.count ? "--inside keeps only those of its own functions"
				       : "they count only in their function's calls and durations";
}

void luge_session_warn_of_unplaced(const struct luge_session *session,
				   const struct luge_totals *totals)
{
	if (totals->unplaced_calls)
		luge_say(
			"warning: the profile had no room for the paths of %s call%s: %s, and their time is the self time of the last caller that has a path; raise LUGE_MAX_PATHS, or record fewer functions",
			luge_human_count(totals->unplaced_calls).text,
			luge_plural(totals->unplaced_calls), fate_of_unplaced(&session->selection));
}

static bool has_unmatched(const struct luge_name_filter *filter)
{
	for (size_t i = 0; i < filter->count; i++) {
		if (!filter->patterns[i].matched)
			return true;
	}
	return false;
}

static void match_names(struct luge_session *session, const struct luge_tracefile *trace,
			const struct luge_tracefile_names *names, struct luge_name_filter *filter)
{
	for (uint32_t n = 0; n < names->record.function_count && has_unmatched(filter); n++) {
		struct luge_named_function function;

		luge_check_memory(luge_recording_identify(
			&session->recording, trace, names->record.first_function + n, &function));
		luge_function_is_selected(&session->recording, filter, &function);
		free(function.symbol);
	}
}

void luge_session_match_unread(struct luge_session *session, const struct luge_tracefile *trace)
{
	struct luge_selection *selection = &session->selection;

	for (size_t i = 0; i < LUGE_LIBCALL_COUNT && selection->has_libcalls; i++) {
		const struct luge_candidate libcall = {.symbol = luge_libcalls[i].name,
						       .module_path = LUGE_LIBCALL_MODULE};

		luge_name_filter_selects(&selection->functions, &libcall);
		luge_name_filter_selects(&selection->inside, &libcall);
	}
	for (size_t i = 0; i < trace->names.count; i++) {
		match_names(session, trace, &trace->names.items[i], &selection->functions);
		match_names(session, trace, &trace->names.items[i], &selection->inside);
	}
}

bool luge_session_hides(const struct luge_session *session, const struct luge_pattern *pattern)
{
	for (size_t i = 0; i < LUGE_LIBCALL_COUNT && !session->selection.has_libcalls; i++) {
		if (luge_span_is(pattern->name, luge_libcalls[i].name))
			return true;
	}
	return false;
}

/* To be freed. */
static char *advice_for(const struct luge_session *session, const struct luge_pattern *pattern)
{
	struct luge_suggestions suggestions = {.pattern = pattern};

	if (luge_session_hides(session, pattern))
		return luge_xstrdup("; library calls need --libcalls");
	if (pattern->is_source)
		return luge_xstrdup("; " LUGE_SOURCE_ADVICE);
	luge_suggestions_offer_met(&suggestions, &session->recording);
	return luge_suggestions_take(&suggestions, true);
}

static void warn_of_unmatched(const struct luge_session *session,
			      const struct luge_name_filter *filter)
{
	for (size_t i = 0; i < filter->count; i++) {
		char *advice;

		if (filter->patterns[i].matched)
			continue;
		advice = advice_for(session, &filter->patterns[i]);
		luge_say("warning: the pattern '%s' matched no function that was called%s",
			 filter->patterns[i].text, advice);
		free(advice);
	}
}

void luge_session_finish(struct luge_session *session)
{
	if (!session->has_stated_data_warnings)
		luge_data_warnings_state(&session->recording, &session->selection, "the recording",
					 NULL);
	luge_recording_warn(&session->recording);
	luge_session_warn_of_unplaced(session, luge_session_totals(session));
	if (!luge_session_has_times(session) && session->has_times_somewhere)
		luge_say(
			"note: some of the files are from count mode, so there are no times; name only the others for those");
	if (session->has_overwritten_events)
		luge_say(
			"note: a ring holds only each thread's latest calls, and earlier ones were overwritten; LUGE_BUFFER sets how many it keeps");
	if (session->xray_maps.has_read_runtime_log)
		luge_say(
			"note: XRay drops calls under its duration threshold (by default 5 us), and their time is their callers' self time");
	if (session->off_ns)
		luge_say(
			"note: recording was stopped for %s of the run; calls in that time are missing or cut",
			luge_human_duration(session->off_ns).text);
	luge_sampling_check_min_time(session->resolution_ns,
				     LUGE_MAX(session->selection.min_ns, session->recorded_min_ns));
	warn_of_unmatched(session, &session->selection.functions);
	warn_of_unmatched(session, &session->selection.inside);
	luge_symbol_problems_print(&session->symbol_files, session->recording.sources);
	luge_findings_release(&session->reading.findings);
	luge_recording_release(&session->recording);
	luge_symbol_files_release(&session->symbol_files);
	luge_xray_maps_release(&session->xray_maps);
	luge_selection_release(&session->selection);
}
