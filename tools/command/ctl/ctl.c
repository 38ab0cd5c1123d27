#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/ctl/control.h"
#include "command/flags.h"
#include "lib/process/attach.h"
#include "lib/render/render.h"
#include "lib/util/human.h"
#include "options/triggers.h"
#include "options/units.h"

/* In the order of enum luge_request. */
#define REQUEST_CHOICES "status|start|stop|only|skip|trigger"

static void check_triggers(const struct luge_command *command, const char *list)
{
	struct luge_triggers triggers;
	struct luge_problem problem;

	if (luge_triggers_parse(&triggers, list, &problem) < 0)
		luge_misuse(command, "the triggers cannot be '%.200s': %s", list, problem.text);
}

static enum luge_request parse_request(const struct luge_command *command,
				       struct luge_operands operands, const char **globs)
{
	unsigned request;
	bool takes_globs;

	if (operands.count < 2)
		luge_misuse(command, "name a process, and one of " REQUEST_CHOICES);
	if (luge_parse_choice(luge_span_of(operands.items[1]), REQUEST_CHOICES, &request) < 0)
		luge_misuse(command, "there is no request '%s'; use " REQUEST_CHOICES,
			    operands.items[1]);
	takes_globs = request == LUGE_REQUEST_ONLY || request == LUGE_REQUEST_SKIP ||
		      request == LUGE_REQUEST_TRIGGER;
	if (operands.count != (takes_globs ? 3 : 2))
		luge_misuse(command, "%s takes %s", operands.items[1],
			    takes_globs ? "one quoted list of globs, with commas; '' clears it"
					: "nothing after it");
	*globs = takes_globs ? operands.items[2] : "";
	if (strlen(*globs) >= LUGE_CONTROL_TEXT_BYTES)
		luge_misuse(command,
			    "the globs take %zu bytes, and the limit is %d; shorten them with *",
			    strlen(*globs), LUGE_CONTROL_TEXT_BYTES - 1);
	if (request == LUGE_REQUEST_TRIGGER)
		check_triggers(command, *globs);
	return request;
}

/* Consumes the text up to the end of its next line that is not empty. Returns NULL at the end. */
static const char *next_line(char **text)
{
	const char *line;

	do
		line = strsep(text, "\n");
	while (line && !*line);
	return line;
}

static void add_snapshots(struct luge_document *document, const struct luge_answer *answer)
{
	char *missed = luge_missed_text(&answer->missed);

	luge_document_number(document, "snapshots_written", answer->snapshots_written);
	luge_missed_add_fields(&answer->missed, document);
	if (answer->snapshots_written)
		luge_document_paragraph(document, "It has written %s snapshot%s.",
					luge_human_count(answer->snapshots_written).text,
					luge_plural(answer->snapshots_written));
	if (missed)
		luge_document_paragraph(document, "%s", missed);
	free(missed);
}

static void add_answer(struct luge_document *document, uint32_t pid, struct luge_answer *answer)
{
	char *rest = answer->text;

	luge_document_paragraph(document, "Process %u is %s; %s of %s function%s selected.", pid,
				answer->is_recording ? "recording" : "not recording",
				luge_human_count(answer->functions_selected).text,
				luge_human_count(answer->functions_loaded).text,
				luge_plural(answer->functions_loaded));
	luge_document_number(document, "pid", pid);
	luge_document_flag(document, "recording", answer->is_recording);
	luge_document_number(document, "functions_selected", answer->functions_selected);
	luge_document_number(document, "functions_loaded", answer->functions_loaded);
	luge_document_array(document, "messages");
	for (const char *line; (line = next_line(&rest));) {
		luge_document_text(document, NULL, line);
		luge_document_paragraph(document, "%s", line);
	}
	luge_document_end(document);
	add_snapshots(document, answer);
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	uint64_t timeout_ns = 10 * LUGE_NS_PER_SECOND;
	unsigned format = LUGE_FORMAT_TEXT;
	const struct luge_flag flags[] = {
		{"format", 0, "text|json", "how to print the answer (default: text)",
		 luge_flag_choice, &format},
		{"timeout", 0, "TIME", "give up after this long (default: 10s)", luge_flag_duration,
		 &timeout_ns},
		{0},
	};
	struct luge_operands operands = luge_flags_parse(command, argc, argv, flags, NULL);
	const char *globs;
	enum luge_request request = parse_request(command, operands, &globs);
	struct luge_document document = {0};
	struct luge_live_file file;
	struct luge_answer answer;

	luge_live_attach(&file, operands.items[0], O_RDWR);
	luge_control_ask(&file, request, globs, timeout_ns, &answer);
	close(file.fd);
	if (answer.failed)
		luge_fail(LUGE_EXIT_FAILURE, "process %u refused: %.*s", file.pid,
			  LUGE_SPAN_ARGS(luge_span_trim(luge_span_of(answer.text))));
	add_answer(&document, file.pid, &answer);
	luge_render(&document, format, stdout);
	luge_document_release(&document);
	return 0;
}

const struct luge_command luge_ctl_command = {
	.name = "ctl",
	.summary = "start, stop or filter the recording of a running process",
	.operands = "TARGET start|stop|status|only GLOBS|skip GLOBS|trigger TRIGGERS",
	.description =
		"Controls a process that runs with LUGE_CONTROL=on or LUGE_START=off, and returns once the\n"
		"change has taken effect. only and skip replace that list of globs; '' clears it.\n"
		"trigger replaces LUGE_SNAPSHOT_ON likewise, and starts its allowance of snapshots again.\n" LUGE_TARGET_HELP,
	.run = run,
};
