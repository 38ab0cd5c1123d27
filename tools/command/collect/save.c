#include "command/collect/save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command/collect/admission.h"
#include "command/collect/live_copy.h"
#include "lib/trace/chunks.h"
#include "lib/util/files.h"
#include "lib/util/human.h"
#include "options/output_path.h"
#include "sinks/draft.h"
#include "sinks/memory_sink.h"

enum {
	BLOCK_BYTES = 1 << 16,
	/*
	 * A limit on processor time, far above what a valid object takes. Waiting for the disk uses
	 * none.
	 */
	BASE_SECONDS = 10,
	BYTES_PER_SECOND = 8 << 20,
};

/* The object's name is untrusted. Cleaning a valid one gives the name that the agent announced. */
static char *wanted_path(const struct luge_save *save)
{
	char *link = luge_descriptor_path(save->object);
	char target[PATH_MAX] = "";
	char name[LUGE_OBJECT_NAME_BYTES] = "unnamed";
	struct luge_span label = {target, 0};
	ssize_t length = readlink(link, target, sizeof(target) - 1);

	free(link);
	label.length = (size_t)LUGE_MAX(length - (ssize_t)strlen(" (deleted)"), 0);
	if (luge_span_skip(&label, "/memfd:") && label.length)
		snprintf(name, sizeof(name), "%.*s", LUGE_SPAN_ARGS(label));
	luge_object_name_clean(name);
	return luge_xasprintf("%s/%.*s.luge", save->folder, (int)luge_output_stem_length(name),
			      name);
}

static char *draft_path(const struct luge_save *save, pid_t saver)
{
	char *wanted = wanted_path(save);
	char *draft = luge_xasprintf("%s.%d.part", wanted, saver);

	free(wanted);
	return draft;
}

/* Returns 0 unless the object holds a trace. */
static uint64_t committed_bytes(int object)
{
	struct luge_header header;
	struct stat status;

	if (!luge_header_read(object, &header) || fstat(object, &status) < 0)
		return 0;
	return LUGE_MIN(LUGE_MAX(header.committed_bytes, sizeof(header)), (uint64_t)status.st_size);
}

static void copy_at_rest(int object, uint64_t bytes, FILE *out)
{
	char *block = luge_xcalloc(BLOCK_BYTES, 1);

	for (uint64_t offset = 0; offset < bytes && !ferror(out); offset += BLOCK_BYTES)
		fwrite(block, 1,
		       luge_read_at(object, offset, block, LUGE_MIN(bytes - offset, BLOCK_BYTES)),
		       out);
	free(block);
}

static int write_draft(const struct luge_save *save, uint64_t bytes, const char *draft)
{
	int fd = luge_file_open(draft, O_WRONLY | O_CREAT | O_EXCL);
	FILE *out;
	int error;

	if (fd < 0)
		return fd;
	out = luge_check_alloc(fdopen(fd, "w"));
	if (!save->is_running || bytes > save->max_bytes || !luge_live_copy(save->object, out))
		copy_at_rest(save->object, LUGE_MIN(bytes, save->max_bytes), out);
	/* Sync the file: the memory object is about to be released. */
	error = fflush(out) || ferror(out) || fdatasync(fd) < 0 ? -errno : 0;
	return fclose(out) && !error ? -errno : error;
}

static void lower_limit(int resource, uint64_t most)
{
	struct rlimit limit;

	if (!getrlimit(resource, &limit) && most < limit.rlim_cur) {
		limit.rlim_cur = most;
		setrlimit(resource, &limit);
	}
}

static void report(const struct luge_save *save, uint64_t bytes, const char *path)
{
	if (bytes > save->max_bytes)
		luge_say("saved %s, cut from %s to %s; raise --max-size", path,
			 luge_human_size(bytes).text, luge_human_size(save->max_bytes).text);
	else if (save->is_running)
		luge_say("saved %s so far; what its process records from now on is lost", path);
	else
		luge_say("saved %s", path);
}

_Noreturn void luge_save_run(const struct luge_save *save)
{
	uint64_t bytes = committed_bytes(save->object);
	char *wanted = wanted_path(save);
	char *draft = draft_path(save, getpid());
	char path[PATH_MAX];
	int error;

	if (!bytes) {
		luge_say("process %d left no trace in its memory object", save->publisher);
		_exit(0);
	}
	lower_limit(RLIMIT_CORE, 0);
	lower_limit(RLIMIT_CPU, BASE_SECONDS + save->max_bytes / BYTES_PER_SECOND);
	/* A running process's rings are packed into chunks, which at worst are a little larger. */
	lower_limit(RLIMIT_FSIZE, 2 * save->max_bytes);
	error = write_draft(save, bytes, draft);
	if (!error)
		error = luge_draft_name((struct luge_draft){.path = draft}, wanted, path);
	if (error)
		luge_say("cannot save %s: %s; make room, or choose another folder with -o", wanted,
			 luge_error_text(error));
	else
		report(save, bytes, path);
	_exit(error ? LUGE_EXIT_FAILURE : 0);
}

bool luge_save_conclude(const struct luge_save *save, pid_t saver, int wait_status)
{
	char *draft = draft_path(save, saver);

	unlink(draft);
	free(draft);
	if (WIFSIGNALED(wait_status))
		luge_say("the trace of process %d is lost: saving it ended with %s",
			 save->publisher, strsignal(WTERMSIG(wait_status)));
	return !wait_status;
}
