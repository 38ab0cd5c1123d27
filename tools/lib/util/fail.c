#include "lib/util/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/util/escape.h"

LUGE_PRINTF(1, 0) static void say(const char *format, va_list arguments)
{
	char line[4096];

	vsnprintf(line, sizeof(line), format, arguments);
	fflush(stdout);
	fputs("luge: ", stderr);
	luge_put_visible(stderr, line);
	fputc('\n', stderr);
}

void luge_say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
}

void luge_fail(int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	exit(status);
}

void luge_fail_out_of_memory(void)
{
	luge_fail(LUGE_EXIT_FAILURE,
		  "out of memory; read less at once, with --pid, --only or --max-depth");
}
