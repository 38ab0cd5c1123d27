#include "command/info/process.h"
#include "command/overhead.h"
#include "command/session.h"
#include "lib/reader/totals.h"
#include "lib/util/human.h"

static void add_process(void *context, size_t index, struct luge_document *document)
{
	struct luge_session *session = context;
	const struct luge_tracefile *trace = &session->recording.traces.items[index];

	if (!luge_selection_has_process(&session->selection, trace))
		return;
	luge_info_add_text(session, trace, document);
	luge_document_gap(document);
	luge_info_add_object(session, trace, document);
}

static void add_closing(const struct luge_session *session, struct luge_document *document)
{
	uint64_t shown = 0;

	for (size_t i = 0; i < session->recording.traces.count; i++) {
		const struct luge_tracefile *trace = &session->recording.traces.items[i];

		if (luge_selection_has_process(&session->selection, trace) && !trace->is_superseded)
			shown += trace->process_count;
	}
	luge_document_paragraph(document, "%s call%s in %s process%s.",
				luge_human_count(luge_session_totals(session)->calls).text,
				luge_plural(luge_session_totals(session)->calls),
				luge_human_count(shown).text, shown == 1 ? "" : "es");
	if (luge_session_has_times(session))
		luge_document_append(
			document, " The agent paused threads for %s in all.",
			luge_human_duration(luge_session_totals(session)->paused_ns).text);
	luge_overhead_add_lines(session, document);
}

static void add_recording(struct luge_session *session, struct luge_document *document)
{
	luge_session_add_fields(session, document);
	luge_document_number(document, "calls", luge_session_totals(session)->calls);
	luge_overhead_add_field(session, document);
	luge_document_array(document, "processes");
	luge_document_sections(document, session->recording.traces.count, add_process, session,
			       LUGE_IN_TEXT | LUGE_IN_JSON);
	luge_document_end(document);
	luge_document_table(document, NULL, luge_info_list_processes(session), LUGE_IN_CSV);
	add_closing(session, document);
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	unsigned format = LUGE_FORMAT_TEXT;
	const struct luge_flag flags[] = {LUGE_FORMAT_FLAG(&format), {0}};
	struct luge_document document = {0};
	struct luge_session session;

	luge_session_load(&session, luge_session_parse(&session, command, argc, argv, flags));
	luge_reading_check(&session.reading, luge_read_totals(&session.reading));
	add_recording(&session, &document);
	luge_session_print(&session, &document, format);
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
