#include <stdio.h>

#include "command/info/process.h"
#include "command/overhead.h"
#include "command/reading.h"
#include "lib/util/human.h"

static int run(const struct luge_command *command, int argc, char **argv)
{
	struct luge_table processes = luge_info_no_processes();
	unsigned format = LUGE_FORMAT_TEXT;
	const struct luge_flag flags[] = {LUGE_FORMAT_FLAG(&format), {0}};
	struct luge_reading reading;
	struct luge_json json;
	uint64_t shown = 0;

	luge_reading_load(&reading, luge_reading_parse(&reading, command, argc, argv, flags));
	reading.prints_text = format == LUGE_FORMAT_TEXT;
	luge_reading_walk(&reading, &(struct luge_visitor){0});
	if (format == LUGE_FORMAT_JSON) {
		luge_reading_open_json(&reading, &json);
		luge_json_number(&json, "calls", reading.totals.calls);
		luge_overhead_print_json(&reading, &json);
		luge_json_open(&json, "processes", '[');
	}
	for (size_t i = 0; i < reading.recording.traces.count; i++) {
		const struct luge_trace *trace = &reading.recording.traces.items[i];

		if (!luge_selection_has_process(&reading.selection, trace))
			continue;
		if (format == LUGE_FORMAT_JSON) {
			luge_info_print_json(&reading, trace, &json);
		} else if (format == LUGE_FORMAT_CSV) {
			luge_info_add_process(&processes, &reading.recording, trace);
		} else {
			luge_info_print_text(&reading, trace);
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
		printf("%s call%s in %s process%s.", luge_human_count(reading.totals.calls).text,
		       luge_plural(reading.totals.calls), luge_human_count(shown).text,
		       shown == 1 ? "" : "es");
		if (luge_reading_has_times(&reading))
			printf(" The agent paused threads for %s in all.",
			       luge_human_duration(reading.totals.paused_ns).text);
		luge_overhead_print(&reading);
		putchar('\n');
	}
	luge_table_release(&processes);
	luge_reading_finish(&reading);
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
