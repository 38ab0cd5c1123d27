#include <stdio.h>

#include "command/info/process.h"
#include "command/overhead.h"
#include "command/session.h"
#include "lib/util/human.h"

static int run(const struct luge_command *command, int argc, char **argv)
{
	struct luge_table processes = luge_info_no_processes();
	unsigned format = LUGE_FORMAT_TEXT;
	const struct luge_flag flags[] = {LUGE_FORMAT_FLAG(&format), {0}};
	struct luge_session session;
	struct luge_json json;
	uint64_t shown = 0;

	luge_session_load(&session, luge_session_parse(&session, command, argc, argv, flags));
	session.prints_text = format == LUGE_FORMAT_TEXT;
	luge_session_walk(&session, &(struct luge_visitor){0});
	if (format == LUGE_FORMAT_JSON) {
		luge_session_open_json(&session, &json);
		luge_json_number(&json, "calls", session.totals.calls);
		luge_overhead_print_json(&session, &json);
		luge_json_open(&json, "processes", '[');
	}
	for (size_t i = 0; i < session.recording.traces.count; i++) {
		const struct luge_tracefile *trace = &session.recording.traces.items[i];

		if (!luge_selection_has_process(&session.selection, trace))
			continue;
		if (format == LUGE_FORMAT_JSON) {
			luge_info_print_json(&session, trace, &json);
		} else if (format == LUGE_FORMAT_CSV) {
			luge_info_add_process(&processes, &session.recording, trace);
		} else {
			luge_info_print_text(&session, trace);
			putchar('\n');
		}
		shown += trace->is_superseded ? 0 : trace->process_count;
	}
	if (format == LUGE_FORMAT_JSON) {
		luge_json_close(&json, ']');
		luge_json_close(&json, '}');
	} else if (format == LUGE_FORMAT_CSV) {
		luge_table_print_csv(&processes);
	} else {
		printf("%s call%s in %s process%s.", luge_human_count(session.totals.calls).text,
		       luge_plural(session.totals.calls), luge_human_count(shown).text,
		       shown == 1 ? "" : "es");
		if (luge_session_has_times(&session))
			printf(" The agent paused threads for %s in all.",
			       luge_human_duration(session.totals.paused_ns).text);
		luge_overhead_print(&session);
		putchar('\n');
	}
	luge_table_release(&processes);
	luge_session_finish(&session);
	return 0;
}

const struct luge_command luge_info_command = {
	.name = "info",
	.summary = "show a trace's processes, threads, modules and losses",
	.operands = "[TRACE...]",
	.description =
		"Prints what was recorded, with which settings, how each process ended, and what\n"
		"was lost.\n" LUGE_TRACE_HELP,
	.run = run,
};
