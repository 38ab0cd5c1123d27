#include "lib/util/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/util/escape.h"

enum {
	FAILURE_BYTES_MAX = 4096
};

static FILE *transcript;

void luge_say_also_to(FILE *stream)
{
	transcript = stream;
}

static void put_line(const char *line)
{
	fflush(stdout);
	fputs("luge: ", stderr);
	luge_put_visible(stderr, line);
	fputc('\n', stderr);
}

/* The line is never cut, since it may end with a command for the user to paste. */
void luge_say(const char *format, ...)
{
	va_list arguments;
	char *line;

	va_start(arguments, format);
	int length = vasprintf(&line, format, arguments);
	va_end(arguments);
	if (length < 0)
		luge_fail_out_of_memory();
	put_line(line);
	if (transcript) {
		luge_put_visible(transcript, line);
		fputc('\n', transcript);
	}
	free(line);
}

/* This allocates nothing, since the failure may be a lack of memory. */
void luge_fail(int status, const char *format, ...)
{
	va_list arguments;
	char line[FAILURE_BYTES_MAX];

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	put_line(line);
	exit(status);
}

void luge_fail_out_of_memory(void)
{
	luge_fail(LUGE_EXIT_FAILURE,
		  "out of memory; read less at once, with --pid, --only or --max-depth");
}
