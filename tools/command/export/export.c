#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/export/exporter.h"
#include "lib/write/output.h"

extern const struct luge_exporter luge_perfetto_exporter, luge_chrome_exporter, luge_fxt_exporter,
	luge_xray_exporter, luge_csv_exporter;
extern const struct luge_exporter luge_pprof_exporter, luge_folded_exporter,
	luge_flamegraph_exporter;

static const struct format {
	const struct luge_exporter *exporter;
	bool is_binary;
	enum luge_detail needs;
} formats[] = {
	{.exporter = &luge_perfetto_exporter, .is_binary = true, .needs = LUGE_DETAIL_CALLS},
	{.exporter = &luge_chrome_exporter, .needs = LUGE_DETAIL_CALLS},
	{.exporter = &luge_fxt_exporter, .is_binary = true, .needs = LUGE_DETAIL_CALLS},
	{.exporter = &luge_pprof_exporter, .is_binary = true, .needs = LUGE_DETAIL_COUNTS},
	{.exporter = &luge_folded_exporter, .needs = LUGE_DETAIL_PATHS},
	{.exporter = &luge_flamegraph_exporter, .needs = LUGE_DETAIL_PATHS},
	{.exporter = &luge_csv_exporter, .needs = LUGE_DETAIL_CALLS},
	{.exporter = &luge_xray_exporter, .is_binary = true, .needs = LUGE_DETAIL_CALLS},
};

/* "one|two|three", as a string to free. */
static char *format_choices(void)
{
	char *choices = luge_copy(formats[0].exporter->name);

	for (size_t i = 1; i < LUGE_COUNT_OF(formats); i++) {
		char *longer = luge_print("%s|%s", choices, formats[i].exporter->name);

		free(choices);
		choices = longer;
	}
	return choices;
}

/* The command's description and a line for each format, as a string to free. */
static char *describe_formats(const char *description)
{
	char *text = luge_print("%s\n\nFormats:", description);

	for (size_t i = 0; i < LUGE_COUNT_OF(formats); i++) {
		char *longer = luge_print("%s\n  %-12s%s", text, formats[i].exporter->name,
					  formats[i].exporter->summary);

		free(text);
		text = longer;
	}
	return text;
}

struct request {
	const struct format *format;
	const char *path; /* NULL for standard output */
	struct luge_operands traces;
};

static struct request parse_request(struct luge_reading *reading,
				    const struct luge_command *command, int argc, char **argv)
{
	struct luge_command described = *command;
	char *description = describe_formats(command->description);
	char *choices = format_choices();
	unsigned choice = LUGE_COUNT_OF(formats);
	struct request request = {0};
	const struct luge_flag flags[] = {
		{"format", 0, choices, "what to write", luge_flag_choice, &choice},
		{"output", 'o', "FILE", "where to write it; - is standard output", luge_flag_text,
		 (void *)&request.path},
		{0},
	};

	described.description = description;
	request.traces = luge_reading_parse(reading, &described, argc, argv, flags);
	if (choice == LUGE_COUNT_OF(formats) || !request.path || !*request.path)
		luge_misuse(command, "give both --format %s and -o FILE", choices);
	free(description);
	free(choices);

	request.format = &formats[choice];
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
	struct luge_reading reading;
	struct request request = parse_request(&reading, command, argc, argv);
	struct luge_export export = {.reading = &reading, .path = request.path};
	char *flag = luge_print("--format %s", request.format->exporter->name);

	luge_reading_load(&reading, request.traces);
	luge_reading_require(&reading, request.format->needs, flag);
	free(flag);
	export.out = request.format->exporter->is_gzip
			     ? luge_output_open_gzip(request.path, &reading.recording)
			     : luge_output_open(request.path, &reading.recording);
	request.format->exporter->write(&export);
	luge_output_commit_all();
	luge_reading_finish(&reading);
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
