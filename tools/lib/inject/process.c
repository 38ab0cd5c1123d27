#include "lib/inject/process.h"

#include <dirent.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/attach.h"
#include "lib/util/files.h"
#include "lib/util/mappings.h"

#define PROC_PATH_BYTES 64

void luge_process_refuse(const struct luge_process *process, const char *format, ...)
{
	struct luge_problem problem;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(problem.text, sizeof(problem.text), format, arguments);
	va_end(arguments);
	luge_fail(LUGE_EXIT_FAILURE, "cannot attach to process %d: %s", process->pid, problem.text);
}

void luge_process_check_alive(const struct luge_process *process)
{
	char byte;

	if (poll(&(struct pollfd){.fd = process->handle, .events = POLLIN}, 1, 0) > 0)
		luge_process_refuse(process, "it has ended");
	/* An address that is not mapped gives an error, and memory that is gone gives nothing. */
	if (!pread(process->memory, &byte, sizeof(byte), 0))
		luge_process_refuse(process, "it has ended, or begun another program; try again");
}

static void forget_regions(struct luge_process *process)
{
	while (process->regions.count)
		free(process->regions.items[--process->regions.count].name);
}

void luge_process_close(struct luge_process *process)
{
	forget_regions(process);
	free(process->regions.items);
	close(process->memory);
	close(process->handle);
}

bool luge_process_read(const struct luge_process *process, uint64_t address, void *data,
		       size_t bytes)
{
	return luge_read_at(process->memory, address, data, bytes) == bytes;
}

bool luge_process_write(const struct luge_process *process, uint64_t address, const void *data,
			size_t bytes)
{
	return pwrite(process->memory, data, bytes, (off_t)address) == (ssize_t)bytes;
}

static FILE *open_entry(pid_t pid, pid_t tid, const char *name)
{
	char path[PROC_PATH_BYTES];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	return fopen(path, "re");
}

static struct luge_region region_of(const struct luge_maps_line *mapping)
{
	char *dash;
	uint64_t low = strtoull(mapping->range, &dash, 16);

	return (struct luge_region){.low = low,
				    .high = strtoull(dash + 1, NULL, 16),
				    .offset = mapping->offset,
				    .inode = mapping->inode,
				    .is_executable = strchr(mapping->permissions, 'x'),
				    .name = luge_xstrdup(mapping->path)};
}

void luge_process_read_regions(struct luge_process *process)
{
	FILE *maps = open_entry(process->pid, process->pid, "maps");
	size_t capacity = 0;
	char *line = NULL;

	forget_regions(process);
	while (maps && getline(&line, &capacity, maps) > 0) {
		struct luge_maps_line mapping;

		if (luge_maps_line_parse(line, &mapping))
			*LUGE_PUSH(&process->regions) = region_of(&mapping);
	}
	if (maps)
		fclose(maps);
	free(line);
}

const struct luge_region *luge_process_region(const struct luge_process *process, uint64_t address)
{
	for (size_t i = 0; i < process->regions.count; i++) {
		const struct luge_region *region = &process->regions.items[i];

		if (address >= region->low && address < region->high)
			return region;
	}
	return NULL;
}

luge_thread_ids luge_process_threads(const struct luge_process *process)
{
	char path[PROC_PATH_BYTES];
	luge_thread_ids ids = {0};
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/task", process->pid);
	folder = opendir(path);
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		if (entry->d_name[0] != '.')
			*LUGE_PUSH(&ids) = (pid_t)strtol(entry->d_name, NULL, 10);
	}
	if (folder)
		closedir(folder);
	return ids;
}

static void parse_status(struct luge_thread_status *status, const char *key, const char *value)
{
	unsigned long number = strtoul(value, NULL, 10);

	if (!strcmp(key, "Name"))
		snprintf(status->name, sizeof(status->name), "%.*s", (int)strcspn(value, "\n"),
			 value);
	else if (!strcmp(key, "State"))
		status->state = value[0];
	else if (!strcmp(key, "Tgid"))
		status->process = (pid_t)number;
	else if (!strcmp(key, "TracerPid"))
		status->tracer = (pid_t)number;
	else if (!strcmp(key, "Uid"))
		status->user = (uid_t)number;
	else if (!strcmp(key, "Seccomp"))
		status->seccomp_mode = (unsigned)number;
	else if (!strcmp(key, "x86_Thread_features"))
		status->has_shadow_stack = strstr(value, "shstk");
}

struct luge_thread_status luge_thread_status(pid_t pid, pid_t tid)
{
	FILE *file = open_entry(pid, tid, "status");
	struct luge_thread_status status = {0};
	size_t capacity = 0;
	char *line = NULL;

	while (file && getline(&line, &capacity, file) > 0) {
		char *joint = strstr(line, ":\t");

		if (joint) {
			*joint = '\0';
			parse_status(&status, line, joint + strlen(":\t"));
		}
	}
	if (file)
		fclose(file);
	free(line);
	return status;
}

bool luge_thread_is_luges(const struct luge_thread_status *status)
{
	return !strcmp(status->name, LUGE_ATTACH_THREAD);
}

/* The line is "running", "-1 SP PC", or a call's number and six arguments before those two. */
bool luge_thread_place(const struct luge_process *process, pid_t tid,
		       struct luge_thread_place *place)
{
	FILE *file = open_entry(process->pid, tid, "syscall");
	char line[256] = "", *rest;
	bool is_known = file && fgets(line, sizeof(line), file) && line[0] != 'r';

	if (file)
		fclose(file);
	*place = (struct luge_thread_place){.call = strtol(line, &rest, 10)};
	for (size_t i = 0; place->call >= 0 && i < LUGE_COUNT_OF(place->arguments); i++)
		place->arguments[i] = strtoull(rest, &rest, 16);
	place->sp = strtoull(rest, &rest, 16);
	place->pc = strtoull(rest, &rest, 16);
	return is_known;
}
