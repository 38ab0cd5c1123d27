#include "lib/process/attach.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/live/liveness.h"
#include "lib/load/search.h"
#include "lib/util/mappings.h"

#define NOT_YOURS "run luge as the user who owns the process, or as root"

/* Goes through /proc/PID/task/TID, because /proc/PID is empty once the main thread has left. */
struct process_search {
	const char *pid;
	uint32_t inner_pid; /* in the process's own namespace, as its trace has it */
	char *task;         /* the folder of the thread that is being asked */
	bool has_memory;
	bool has_agent;
	bool is_denied;
	bool has_lost_file; /* it maps a file with a trace's name, and no path leads there */
	char *found;
};

static FILE *open_in_task(struct process_search *search, const char *name)
{
	char *path = luge_xasprintf("%s/%s", search->task, name);
	FILE *file = fopen(path, "re");

	search->is_denied |= !file && (errno == EACCES || errno == EPERM);
	free(path);
	return file;
}

/* The line lists the pid in each namespace, innermost last. */
static void read_inner_pid(struct process_search *search)
{
	FILE *status = open_in_task(search, "status");
	char *line = NULL;
	size_t capacity = 0;

	if (!status)
		return;
	while (getline(&line, &capacity, status) > 0) {
		struct luge_span rest = luge_span_of(line);

		if (luge_span_skip(&rest, "Tgid:\t") || luge_span_skip(&rest, "NStgid:\t"))
			search->inner_pid = (uint32_t)strtoul(strrchr(line, '\t'), NULL, 10);
	}
	free(line);
	fclose(status);
}

/* Takes the path, and returns whether it leads to the mapped file. */
static bool try_path(struct process_search *search, const struct luge_maps_line *mapping,
		     char *path)
{
	struct luge_live_file file;
	struct stat status;
	bool is_mapped_file = !stat(path, &status) && status.st_ino == mapping->inode;
	int error = is_mapped_file ? luge_live_file_open(&file, path, O_RDONLY) : -ENOENT;

	search->is_denied |= error == -EACCES;
	if (!error) {
		/* A forked child can still have its parent's trace mapped. */
		if ((file.is_summed || file.pid == search->inner_pid) &&
		    luge_tracefile_is_live(file.fd))
			search->found = luge_xstrdup(path);
		close(file.fd);
	}
	free(path);
	return is_mapped_file;
}

static bool try_descriptors(struct process_search *search, const struct luge_maps_line *mapping)
{
	char *path = luge_xasprintf("%s/fd", search->task);
	DIR *folder = opendir(path);
	bool is_reached = false;

	for (const struct dirent *entry; folder && !is_reached && (entry = readdir(folder));)
		is_reached =
			try_path(search, mapping, luge_xasprintf("%s/%s", path, entry->d_name));
	if (folder)
		closedir(folder);
	free(path);
	return is_reached;
}

/* Tries each path to the mapped file, from the longest-lived to the one that needs privileges. */
static void try_mapping(struct process_search *search, const struct luge_maps_line *mapping)
{
	if (try_path(search, mapping, luge_xstrdup(mapping->path)) ||
	    try_path(search, mapping, luge_xasprintf("%s/root%s", search->task, mapping->path)) ||
	    try_descriptors(search, mapping) ||
	    try_path(search, mapping,
		     luge_xasprintf("/proc/%s/map_files/%s", search->pid, mapping->range)))
		return;
	search->has_lost_file |= strstr(mapping->path, ".luge") != NULL;
}

static void search_task(struct process_search *search)
{
	FILE *maps = open_in_task(search, "maps");
	struct luge_maps_line mapping;
	char *line = NULL;
	size_t capacity = 0;

	if (!maps)
		return;
	read_inner_pid(search);
	while (!search->found && getline(&line, &capacity, maps) > 0) {
		search->has_memory = true;
		search->has_agent |= strstr(line, "/libluge.so") != NULL;
		if (luge_header_mapping_parse(line, &mapping))
			try_mapping(search, &mapping);
	}
	free(line);
	fclose(maps);
}

static _Noreturn void explain_failure(const struct process_search *search)
{
	if (search->is_denied)
		luge_fail(LUGE_EXIT_FAILURE, "process %s is not yours; " NOT_YOURS, search->pid);
	if (!search->has_memory)
		luge_fail(LUGE_EXIT_FAILURE,
			  "there is no running process %s; check the id, or name a trace file",
			  search->pid);
	if (search->has_lost_file)
		luge_fail(
			LUGE_EXIT_FAILURE,
			"the trace of process %s was deleted, and its descriptor closed; root may still reach it",
			search->pid);
	if (search->has_agent)
		luge_fail(
			LUGE_EXIT_FAILURE,
			"process %s has the agent, but no trace yet; look for a warning on its standard error",
			search->pid);
	luge_fail(LUGE_EXIT_FAILURE,
		  "process %s is not traced; start it with luge record, or preload libluge.so",
		  search->pid);
}

static struct process_search search_process(const char *pid)
{
	struct process_search search = {.pid = pid};
	char *path = luge_xasprintf("/proc/%s/task", pid);
	DIR *tasks = opendir(path);

	search.is_denied = !tasks && (errno == EACCES || errno == EPERM);
	for (const struct dirent *entry; tasks && !search.has_memory && (entry = readdir(tasks));) {
		if (entry->d_name[0] == '.')
			continue;
		/* The folder of a main thread that has left belongs to root. */
		search.is_denied = false;
		search.task = luge_xasprintf("%s/%s", path, entry->d_name);
		search_task(&search);
		free(search.task);
	}
	if (tasks)
		closedir(tasks);
	free(path);
	return search;
}

/* A process that has just been started or forked has the agent a moment before it has a trace. */
static char *trace_of_process(const char *pid)
{
	enum {
		RETRIES = 50,
		RETRY_NS = 20000000
	};
	struct process_search search = search_process(pid);

	for (int i = 0; i < RETRIES && !search.found && search.has_agent; i++) {
		nanosleep(&(struct timespec){.tv_nsec = RETRY_NS}, NULL);
		search = search_process(pid);
	}
	if (!search.found)
		explain_failure(&search);
	return search.found;
}

static _Noreturn void fail_to_open(const char *path, int error)
{
	if (error == -EBADMSG)
		luge_fail(LUGE_EXIT_FAILURE,
			  "%s is not a luge trace; name a process id, or its .luge file", path);
	luge_fail(LUGE_EXIT_FAILURE, "cannot open %s: %s; %s", path, luge_error_text(error),
		  error == -EACCES ? NOT_YOURS : "name a process id, or its .luge file");
}

static bool is_live_trace(const char *path, bool *is_denied)
{
	struct luge_live_file file;
	int error = luge_live_file_open(&file, path, O_RDONLY);
	bool is_live;

	*is_denied |= error == -EACCES;
	if (error)
		return false;
	is_live = file.ending != LUGE_ENDING_SNAPSHOT && luge_tracefile_is_live(file.fd);
	close(file.fd);
	return is_live;
}

static char *trace_in_folder(const char *name, DIR *folder)
{
	bool is_denied = false;
	char *found = NULL;

	for (const struct dirent *entry; (entry = readdir(folder));) {
		char *path = luge_xasprintf("%s/%s", name, entry->d_name);

		if (!luge_is_trace_name(path) || !is_live_trace(path, &is_denied)) {
			free(path);
			continue;
		}
		if (found)
			luge_fail(
				LUGE_EXIT_FAILURE,
				"several running processes have traces in %s; name one, such as %s or %s",
				name, found, path);
		found = path;
	}
	if (!found && is_denied)
		luge_fail(LUGE_EXIT_FAILURE, "the traces in %s are not yours; " NOT_YOURS, name);
	if (!found)
		luge_fail(
			LUGE_EXIT_FAILURE,
			"no running process has a trace in %s; luge report reads those that have ended",
			name);
	return found;
}

char *luge_live_trace_path(const char *target)
{
	struct luge_live_file file;
	DIR *folder;
	int error;

	if (*target && !target[strspn(target, "0123456789")])
		return trace_of_process(target);
	folder = opendir(target);
	if (folder) {
		char *path = trace_in_folder(target, folder);

		closedir(folder);
		return path;
	}
	error = errno == ENOTDIR ? luge_live_file_open(&file, target, O_RDONLY) : -errno;
	if (error)
		fail_to_open(target, error);
	else
		close(file.fd);
	return luge_xstrdup(target);
}

void luge_live_attach(struct luge_live_file *file, const char *target, int access)
{
	char *path = luge_live_trace_path(target);
	int error = luge_live_file_open(file, path, access);

	if (error)
		fail_to_open(path, error);
	if (file->major > LUGE_FORMAT_MAJOR)
		luge_fail(LUGE_EXIT_FAILURE, "%s has a newer format; use the luge of its agent",
			  path);
	if (file->ending == LUGE_ENDING_SNAPSHOT)
		luge_fail(LUGE_EXIT_FAILURE,
			  "%s is a snapshot; name the running process, or its own trace file",
			  path);
	if (!luge_tracefile_is_live(file->fd))
		luge_fail(LUGE_EXIT_FAILURE,
			  "the process of %s has ended; luge report reads what it recorded", path);
	free(path);
}
