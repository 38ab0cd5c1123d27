#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/export/exporter.h"
#include "lib/write/output.h"

extern const struct luge_exporter luge_perfetto_exporter, luge_chrome_exporter, luge_fxt_exporter,
	luge_xray_exporter, luge_csv_exporter;
extern const struct luge_exporter luge_pprof_exporter, luge_folded_exporter,
	luge_flamegraph_exporter;

/* When a format has library calls. */
enum libcall_rule {
	LIBCALLS_IF_ASKED,
	LIBCALLS_ALWAYS,
	LIBCALLS_NEVER,
};

static const struct format {
	const struct luge_exporter *exporter;
	enum luge_data_level needs; /* those that need each call hold only wall time */
	enum libcall_rule libcalls;
	bool is_binary;
	bool is_timeline;
} formats[] = {
	{&luge_perfetto_exporter, LUGE_DATA_CALLS, LIBCALLS_ALWAYS, .is_binary = true,
	 .is_timeline = true},
	{&luge_chrome_exporter, LUGE_DATA_CALLS, LIBCALLS_ALWAYS, .is_binary = false,
	 .is_timeline = true},
	{&luge_fxt_exporter, LUGE_DATA_CALLS, LIBCALLS_ALWAYS, .is_binary = true,
	 .is_timeline = true},
	{&luge_pprof_exporter, LUGE_DATA_COUNTS, LIBCALLS_IF_ASKED, .is_binary = true},
	{&luge_folded_exporter, LUGE_DATA_PATHS, LIBCALLS_IF_ASKED, .is_binary = false},
	{&luge_flamegraph_exporter, LUGE_DATA_PATHS, LIBCALLS_IF_ASKED, .is_binary = false},
	{&luge_csv_exporter, LUGE_DATA_CALLS, LIBCALLS_IF_ASKED, .is_binary = false},
	{&luge_xray_exporter, LUGE_DATA_CALLS, LIBCALLS_NEVER, .is_binary = true},
};

/* "one|two|three", as a string to free. */
static char *format_choices(void)
{
	char *choices = luge_xstrdup(formats[0].exporter->name);

	for (size_t i = 1; i < LUGE_COUNT_OF(formats); i++) {
		char *longer = luge_xasprintf("%s|%s", choices, formats[i].exporter->name);

		free(choices);
		choices = longer;
	}
	return choices;
}

/* The command's description and a line for each format, as a string to free. */
static char *describe_formats(const char *description)
{
	char *text = luge_xasprintf("%s\n\nFormats:", description);

	for (size_t i = 0; i < LUGE_COUNT_OF(formats); i++) {
		char *longer = luge_xasprintf("%s\n  %-12s%s", text, formats[i].exporter->name,
					      formats[i].exporter->summary);

		free(text);
		text = longer;
	}
	return text;
}

/* Refuses what the format cannot hold, and selects what it always does. */
static void fit_selection(struct luge_selection *selection, const struct luge_command *command,
			  const struct format *format)
{
	if (selection->time != LUGE_TIME_WALL && format->needs == LUGE_DATA_CALLS)
		luge_misuse(
			command,
			"%s has each call in wall time; --time is for pprof, folded and flamegraph",
			format->exporter->name);
	if (selection->has_libcalls && format->libcalls == LIBCALLS_NEVER)
		luge_misuse(command, "%s has no library calls; leave out --libcalls",
			    format->exporter->name);
	selection->has_libcalls |= format->libcalls == LIBCALLS_ALWAYS;
}

struct export_request {
	const struct format *format;
	const char *path; /* NULL for standard output */
	bool wants_unix_time;
	struct luge_operands traces;
};

static struct export_request parse_request(struct luge_session *session,
					   const struct luge_command *command, int argc,
					   char **argv)
{
	struct luge_command described = *command;
	char *description = describe_formats(command->description);
	char *choices = format_choices();
	unsigned choice = LUGE_COUNT_OF(formats);
	struct export_request request = {0};
	const struct luge_flag flags[] = {
		{"format", 0, choices, "what to write", luge_flag_choice, &choice},
		{"output", 'o', "FILE", "where to write it; - is standard output", luge_flag_text,
		 (void *)&request.path},
		{"unix-time", 0, NULL, "count a timeline's times from 1970, as logs do",
		 luge_flag_switch, &request.wants_unix_time},
		LUGE_TIME_FLAG(session),
		LUGE_LIBCALLS_FLAG(session),
		{0},
	};

	described.description = description;
	request.traces = luge_session_parse(session, &described, argc, argv, flags);
	if (choice == LUGE_COUNT_OF(formats) || !request.path || !*request.path)
		luge_misuse(command, "give both --format %s and -o FILE", choices);
	free(description);
	free(choices);

	request.format = &formats[choice];
	fit_selection(&session->selection, command, request.format);
	if (request.wants_unix_time && !request.format->is_timeline)
		luge_misuse(
			command,
			"--unix-time is for perfetto, chrome and fxt; csv always has Unix times");
	/* "-o *.luge" would otherwise replace the first trace with an export of the others. */
	if (luge_is_trace_name(request.path))
		luge_misuse(command, "%s is named like a trace; name another file with -o",
			    request.path);
	if (!strcmp(request.path, "-"))
		request.path = NULL;
	if (!request.path && request.format->is_binary && isatty(STDOUT_FILENO))
		luge_misuse(command,
			    "%s is binary, and the output is a terminal; name a file with -o",
			    request.format->exporter->name);
	return request;
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	struct luge_session session;
	struct export_request request = parse_request(&session, command, argc, argv);
	struct luge_export export = {.session = &session, .path = request.path};
	char *flag = luge_xasprintf("--format %s", request.format->exporter->name);

	luge_session_load(&session, request.traces);
	luge_session_require(&session, request.format->needs, flag);
	free(flag);
	export.origin_ns = request.wants_unix_time ? session.recording.start_unix_ns : 0;
	export.out = request.format->exporter->is_gzip
			     ? luge_output_open_gzip(request.path, &session.recording)
			     : luge_output_open(request.path, &session.recording);
	request.format->exporter->write(&export);
	luge_output_commit_all();
	luge_session_finish(&session);
	return 0;
}

const struct luge_command luge_export_command = {
	.name = "export",
	.summary = "write the calls for a viewer or a database",
	.operands = "--format FORMAT -o FILE [TRACE...]",
	.description =
		"Converts traces for another tool. A name ending in .gz compresses. FILE appears only\n"
		"once it is whole.\n" LUGE_TRACE_HELP,
	.run = run,
};
