#include "lib/write/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
	ZLIB_BUFFER_BYTES = 64 * 1024
};

struct output_file {
	struct output_file *next;
	char *name; /* for messages */
	/* Both are NULL when it is written in place. */
	char *draft_path;
	char *final_path;
	bool is_trace;
	gzFile file;
	FILE *stream;
};

/* A signal handler reads this list. */
static struct output_file *volatile outputs;
static bool abandoned;

static void remove_drafts(void)
{
	for (const struct output_file *output = outputs; output; output = output->next) {
		if (output->draft_path)
			unlink(output->draft_path);
	}
}

/* exit() goes on to flush the streams, which must not fail a second time. */
static void abandon(void)
{
	abandoned = true;
	remove_drafts();
}

static void die_without_drafts(int number)
{
	remove_drafts();
	signal(number, SIG_DFL);
	raise(number);
}

static void guard_drafts(void)
{
	static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};

	if (atexit(abandon))
		luge_fail_out_of_memory();
	for (size_t i = 0; i < LUGE_COUNT_OF(fatal); i++) {
		if (signal(fatal[i], die_without_drafts) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
	}
	/* A limit on file sizes then shows as a write error. */
	signal(SIGXFSZ, SIG_IGN);
}

static _Noreturn void fail_to_write(const struct output_file *output)
{
	if (errno == EPIPE)
		exit(0);
	luge_fail(LUGE_EXIT_FAILURE, "cannot write %s: %s; name another place with -o",
		  output->name, strerror(errno));
}

static ssize_t write_stream(void *cookie, const char *data, size_t size)
{
	struct output_file *output = cookie;

	if (!abandoned && gzfwrite(data, 1, size, output->file) != size)
		fail_to_write(output);
	return (ssize_t)size;
}

static void refuse_traces(const char *path, const struct luge_recording *inputs)
{
	struct stat target, input;

	if (path ? stat(path, &target) : fstat(STDOUT_FILENO, &target))
		return;
	for (size_t i = 0; i < inputs->traces.count; i++) {
		const char *trace = luge_tracefile_name(&inputs->traces.items[i]);

		if (!stat(trace, &input) && input.st_dev == target.st_dev &&
		    input.st_ino == target.st_ino)
			luge_fail(
				LUGE_EXIT_FAILURE,
				"the output would overwrite the trace %s; name another file with -o",
				trace);
	}
}

bool luge_output_is_special(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

static mode_t mode_for(const char *path)
{
	mode_t mask = umask(0);
	struct stat status;

	umask(mask);
	return stat(path, &status) ? DEFFILEMODE & ~mask : status.st_mode & ACCESSPERMS;
}

/* The draft lies beside the file that any links lead to, so that a rename can replace that. */
static int open_draft(struct output_file *output, const char *path)
{
	char *target = realpath(path, NULL);
	sigset_t all, previous;
	char *draft;
	int fd;

	if (target && access(target, W_OK))
		fail_to_write(output);
	if (!target && errno != ENOENT)
		fail_to_write(output);
	output->final_path = target ? target : luge_xstrdup(path);
	draft = luge_xasprintf("%.*s.luge-export-XXXXXX",
			       (int)(luge_base_name(output->final_path) - output->final_path),
			       output->final_path);
	/* No signal may find a draft that is not yet on the list. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &previous);
	fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		fail_to_write(output);
	output->draft_path = draft;
	sigprocmask(SIG_SETMASK, &previous, NULL);
	/* Where a file system has no modes, the export is still worth having. */
	(void)fchmod(fd, output->is_trace ? S_IRUSR | S_IWUSR : mode_for(output->final_path));
	return fd;
}

static int open_descriptor(struct output_file *output, const char *path)
{
	if (!path)
		return dup(STDOUT_FILENO);
	if (luge_output_is_special(path))
		return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return open_draft(output, path);
}

static FILE *open_output(const char *path, const struct luge_recording *inputs, bool is_trace,
			 bool is_gzip)
{
	const char *suffix = path && !is_trace ? strrchr(path, '.') : NULL;
	struct output_file *output;
	int fd;

	refuse_traces(path, inputs);
	if (!outputs)
		guard_drafts();
	output = luge_xcalloc(1, sizeof(*output));
	output->name = luge_xstrdup(path ? path : "the output");
	output->is_trace = is_trace;
	output->next = outputs;
	outputs = output;
	fd = open_descriptor(output, path);
	if (fd < 0)
		fail_to_write(output);
	is_gzip |= suffix && !strcmp(suffix, ".gz");
	/* In mode T, zlib passes the bytes through. */
	output->file = luge_check_alloc(gzdopen(fd, is_gzip ? "w3" : "wT"));
	gzbuffer(output->file, ZLIB_BUFFER_BYTES);
	output->stream = luge_check_alloc(
		fopencookie(output, "w", (cookie_io_functions_t){.write = write_stream}));
	__fsetlocking(output->stream, FSETLOCKING_BYCALLER);
	return output->stream;
}

FILE *luge_output_open(const char *path, const struct luge_recording *inputs)
{
	return open_output(path, inputs, false, false);
}

FILE *luge_output_open_gzip(const char *path, const struct luge_recording *inputs)
{
	return open_output(path, inputs, false, true);
}

FILE *luge_output_open_trace(const char *path, const struct luge_recording *inputs)
{
	return open_output(path, inputs, true, false);
}

void luge_output_commit_all(void)
{
	for (struct output_file *output = outputs; output; output = output->next) {
		if (fclose(output->stream) || gzclose(output->file) != Z_OK)
			fail_to_write(output);
	}
	while (outputs) {
		struct output_file *output = outputs;

		if (output->draft_path && rename(output->draft_path, output->final_path))
			fail_to_write(output);
		outputs = output->next;
		free(output->name);
		free(output->draft_path);
		free(output->final_path);
		free(output);
	}
}
