#include "record/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "format/chunk.h"
#include "format/stop.h"
#include "options/output_path.h"
#include "os/log.h"
#include "os/memory.h"
#include "record/config.h"
#include "record/facts.h"
#include "record/ids.h"
#include "sinks/file_sink.h"
#include "sinks/publish.h"
#include "trace/sharing.h"
#include "trace/trace.h"

static struct luge_file_sink file;
static struct luge_memory_sink object;
static struct luge_given_destination given;
static uint64_t build_hash;
/* What every trace begins with: its header, and then its process chunk. */
static struct luge_header *preamble;
/* The file that gave the ids. A forked child has those ids, so it can add to no other. */
static struct {
	char path[PATH_MAX];
	struct luge_file_identity identity;
} joined;

void luge_destination_set_build_hash(uint64_t hash)
{
	build_hash = hash;
}

void luge_destination_give(struct luge_given_destination destination)
{
	given = destination;
}

const struct luge_given_destination *luge_destination_given(void)
{
	return given.path ? &given : NULL;
}

static void set_flags(unsigned flags)
{
	preamble->flags = flags;
	preamble->build_hash = flags & LUGE_HEADER_SUMMED ? build_hash : 0;
}

static struct luge_file_plan plan_for(const char *path, unsigned flags)
{
	set_flags(flags);
	/* After chroot, the path's folders would be built again inside the jail. */
	return (struct luge_file_plan){path, luge_facts_root_is_unchanged(), preamble,
				       (size_t)preamble->committed_bytes};
}

static int create_file(const char *path)
{
	struct luge_file_plan plan = plan_for(path, 0);
	int error = luge_file_sink_create(&file, &plan);

	return error ? error
		     : luge_trace_open(&file.sink, luge_config.settings.max_size_bytes, false);
}

static int join_file(const char *path)
{
	struct luge_file_plan plan = plan_for(path, LUGE_HEADER_BOUNDED | LUGE_HEADER_SUMMED);
	int error;

	if (!luge_ids_are_claimed() ||
	    (*joined.path && !luge_file_is(AT_FDCWD, path, &joined.identity)))
		return -ESTALE;
	error = luge_file_sink_share(&file, &plan);
	if (error)
		return error;
	error = luge_sharing_join(&file, preamble);
	if (error) {
		file.sink.ops->close(&file.sink, false);
		return error;
	}
	memcpy(joined.path, file.path, sizeof(joined.path));
	joined.identity = file.identity;
	return luge_trace_open(&file.sink, luge_config.settings.max_size_bytes, true);
}

static const char *obstacle_to_sharing(int error)
{
	switch (error) {
	case -EMEDIUMTYPE:
		return "it is not a count file of this build";
	case -EBADMSG:
		return "it is damaged";
	case -EPERM:
	case -ELOOP:
		return "it is not a regular file of this user";
	case -ETIMEDOUT:
		return "a process that is adding to it has been stopped";
	case -ESTALE:
		return "it is not the file that the parent process added to";
	default:
		return luge_error_text(error);
	}
}

/* Counts that cannot be added to the others are still kept. */
static int join_or_create_file(const char *path, uint32_t pid)
{
	int obstacle = join_file(path);
	char own_path[PATH_MAX];
	int error;

	if (!obstacle)
		return 0;
	error = luge_output_number(path, pid, own_path);
	if (!error)
		error = create_file(own_path);
	if (!error)
		luge_log(
			LUGE_LOG_WARN,
			"cannot add to %s: %s; the counts go to %s, which luge merge can add later",
			path, obstacle_to_sharing(obstacle), file.path);
	return error;
}

static const char *remedy_for(int error)
{
	if (error == -EMFILE || error == -ENFILE)
		return "leave a descriptor free (ulimit -n)";
	if (error == -EFBIG)
		return "raise the file size limit (ulimit -f)";
	if (error == -ENOMEM)
		return "raise the memory limit (ulimit -v)";
	if (file.sink.failure == LUGE_STOP_MAPPING)
		return "its file system cannot map it into memory, so set LUGE_OUTPUT to a local one";
	return "set LUGE_OUTPUT to a file that it can write";
}

static const char *open_file(const struct luge_output_facts *facts, bool is_child)
{
	char path[PATH_MAX];
	int error = luge_output_expand(luge_config.settings.output, facts, path);

	if (*joined.path)
		memcpy(path, joined.path, sizeof(path));
	if (!error)
		error = luge_config.is_shared ? join_or_create_file(path, facts->pid)
					      : create_file(path);
	if (error)
		luge_log(LUGE_LOG_WARN, "cannot create %s: %s; %s %u runs untraced; %s", path,
			 luge_error_text(error), is_child ? "child process" : "process", facts->pid,
			 remedy_for(error));
	return error ? NULL : file.path;
}

static const char *begin_in_empty(struct luge_sink *sink, unsigned flags)
{
	struct luge_problem problem;
	int error;

	set_flags(flags);
	error = sink->ops->write(sink, 0, preamble, (size_t)preamble->committed_bytes);
	if (error)
		sink->ops->close(sink, true);
	else
		error = luge_trace_open(sink, luge_config.settings.max_size_bytes, false);
	if (!error)
		return sink->name;
	luge_stop_describe(&problem, sink->failure, error);
	luge_log(LUGE_LOG_WARN, "cannot begin %s, so the process runs untraced: %s", sink->name,
		 problem.text);
	return NULL;
}

static const char *open_object(const char *socket, const struct luge_output_facts *facts)
{
	if (luge_publish_trace(&object, socket, facts) < 0)
		return NULL;
	return begin_in_empty(&object.sink, LUGE_HEADER_BOUNDED);
}

static const char *open_given(void)
{
	luge_file_sink_adopt(&file, *given.fd, given.path);
	*given.fd = -1;
	return begin_in_empty(&file.sink, 0);
}

static struct luge_chunk *process_chunk(void)
{
	return (struct luge_chunk *)(preamble + 1);
}

/* A forked child overwrites its copy of its parent's, which has the same size. */
static bool write_preamble(const struct luge_process_record *process)
{
	const struct luge_bytes *facts = &luge_facts()->pairs;
	size_t payload_bytes = sizeof(*process) + facts->size;
	size_t bytes = sizeof(*preamble) + sizeof(struct luge_chunk) + payload_bytes;

	if (!preamble)
		preamble = luge_memory_map(bytes);
	if (!preamble)
		return false;
	memcpy(mempcpy(process_chunk() + 1, process, sizeof(*process)), facts->data, facts->size);
	luge_chunk_seal(process_chunk(), LUGE_CHUNK_PROCESS, payload_bytes, 0);
	luge_trace_sign_header(preamble, bytes);
	return true;
}

const char *luge_destination_path(void)
{
	return file.path;
}

const struct luge_chunk *luge_destination_process_chunk(void)
{
	return process_chunk();
}

const char *luge_destination_open(const struct luge_process_record *process, bool is_child)
{
	struct luge_output_facts facts = {
		.folder = luge_facts()->folder,
		.program = luge_facts()->program,
		.host = luge_facts()->host,
		.pid = process->pid,
		.start_unix_seconds = process->start_unix_ns / LUGE_NS_PER_SECOND,
		.build_hash = build_hash,
		.variables = {.data = luge_facts()->variables.data,
			      .size = luge_facts()->variables.size},
	};
	const char *socket = luge_output_socket(luge_config.settings.output);

	if (!write_preamble(process)) {
		luge_log(LUGE_LOG_WARN, "out of memory; the program runs untraced");
		return NULL;
	}
	if (given.path)
		return is_child ? NULL : open_given();
	return socket ? open_object(socket, &facts) : open_file(&facts, is_child);
}
