#include "lib/util/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/files.h"

void luge_check_memory(int error)
{
	if (error)
		luge_fail_out_of_memory();
}

void *luge_check_alloc(void *allocated)
{
	if (!allocated)
		luge_fail_out_of_memory();
	return allocated;
}

void *luge_xcalloc(size_t count, size_t item_bytes)
{
	return luge_check_alloc(calloc(LUGE_MAX(count, 1), item_bytes));
}

void *luge_check_bytes(const struct luge_bytes *bytes)
{
	return luge_check_alloc(bytes->failed ? NULL : bytes->data);
}

char *luge_xstrdup(const char *text)
{
	return luge_check_alloc(strdup(text));
}

char *luge_xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return luge_check_alloc(text);
}

char *luge_descriptor_path(int fd)
{
	return luge_xstrdup(luge_descriptor_link(fd).text);
}
