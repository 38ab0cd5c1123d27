#include "output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "config.h"
#include "format/stop.h"
#include "log.h"
#include "modules/ids.h"
#include "modules/signature.h"
#include "options/output_path.h"
#include "output/publish.h"
#include "platform/file_sink.h"
#include "trace/sharing.h"
#include "trace/trace.h"

static struct luge_file_sink file;
static struct luge_memory_sink object;
static uint64_t signature;
/* The file that gave the ids. A forked child has those ids, so it can add to no other. */
static struct {
	char path[PATH_MAX];
	struct luge_file_identity identity;
} joined;

void luge_destination_init(const struct luge_image *first_instrumented)
{
	if (luge_config.is_shared)
		signature = luge_signature_of_run(first_instrumented, &luge_config.filter);
}

/* After chroot, the path's folders would be built again inside the jail. */
static bool may_make_folders(void)
{
	return luge_file_is(AT_FDCWD, "/", &luge_config.root);
}

static int create_file(const char *path)
{
	int error = luge_file_sink_create(&file, path, may_make_folders());

	return error ? error : luge_trace_open(&file.sink, luge_config.settings.max_size_bytes, 0);
}

static int join_file(const char *path)
{
	int error;

	if (!luge_ids_are_claimed() ||
	    (*joined.path && !luge_file_is(AT_FDCWD, path, &joined.identity)))
		return -ESTALE;
	error = luge_file_sink_share(&file, path, may_make_folders());
	if (error)
		return error;
	error = luge_sharing_join(&file, signature);
	if (error) {
		file.sink.ops->close(&file.sink, false);
		return error;
	}
	memcpy(joined.path, file.path, sizeof(joined.path));
	joined.identity = file.identity;
	return luge_trace_open(&file.sink, luge_config.settings.max_size_bytes, LUGE_HEADER_SUMMED);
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

static const char *open_object(const char *socket, const struct luge_output_facts *facts)
{
	struct luge_problem problem;
	int error;

	if (luge_publish_trace(&object, socket, facts) < 0)
		return NULL;
	error = luge_trace_open(&object.sink, luge_config.settings.max_size_bytes,
				LUGE_HEADER_BOUNDED);
	if (!error)
		return object.name;
	luge_stop_describe(&problem, object.sink.failure, error);
	luge_log(LUGE_LOG_WARN, "cannot begin %s, so the process runs untraced: %s", object.name,
		 problem.text);
	return NULL;
}

const char *luge_destination_open(const struct luge_process_record *process, bool is_child)
{
	const struct luge_config *config = &luge_config;
	struct luge_output_facts facts = {
		.folder = config->folder,
		.program = config->program,
		.host = config->host,
		.pid = process->pid,
		.start_unix_seconds = process->start_unix_ns / LUGE_NS_PER_SECOND,
		.signature = signature,
	};
	const char *socket = luge_output_socket(config->settings.output);

	return socket ? open_object(socket, &facts) : open_file(&facts, is_child);
}
