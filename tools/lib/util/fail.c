#include "lib/util/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

void *luge_need(void *allocated)
{
	if (!allocated)
		luge_fail_out_of_memory();
	return allocated;
}

void *luge_new(size_t count, size_t item_bytes)
{
	return luge_need(calloc(LUGE_MAX(count, 1), item_bytes));
}

void *luge_need_bytes(const struct luge_bytes *bytes)
{
	return luge_need(bytes->failed ? NULL : bytes->data);
}

char *luge_copy(const char *text)
{
	return luge_need(strdup(text));
}

char *luge_print(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return luge_need(text);
}

void luge_grow(void *items, size_t *capacity, size_t wanted, size_t item_bytes)
{
	if (luge_reserve(&luge_libc_allocator, items, capacity, wanted, item_bytes) < 0)
		luge_fail_out_of_memory();
}
