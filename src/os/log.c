#include "os/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "os/signals.h"
#include "os/system.h"

static enum luge_log_level threshold = LUGE_LOG_WARN;
static int log_fd = STDERR_FILENO;
static struct luge_file_identity log_file;

void luge_log_init(int fd)
{
	log_fd = fd;
	luge_file_identify(log_fd, "", &log_file);
}

void luge_log_set_level(enum luge_log_level level)
{
	threshold = level;
}

void luge_log(enum luge_log_level level, const char *format, ...)
{
	char line[1024] = "luge: ";
	size_t length = sizeof("luge: ") - 1;
	int saved_errno = errno;
	luge_signal_set mask;
	va_list arguments;

	/* A daemon may have closed standard error and reused descriptor 2 for a data file. */
	if (level > threshold || !luge_file_is(log_fd, "", &log_file))
		return;
	va_start(arguments, format);
	length += (size_t)vsnprintf(line + length, sizeof(line) - length, format, arguments);
	va_end(arguments);
	length = LUGE_MIN(length, sizeof(line) - 1);
	line[length++] = '\n';

	mask = luge_signals_block();
	luge_file_write(log_fd, line, length, -1);
	luge_signals_restore(mask);
	errno = saved_errno;
}
