#include "os/task_limits.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/macros.h"
#include "os/system.h"

/* The caller may be on a small stack. */
#define TEXT_BYTES 1024

static const char cgroup_root[] = "/sys/fs/cgroup";

/* Returns UINT64_MAX if the text does not start with a number, as with "max". */
static uint64_t leading_number(const char *text)
{
	uint64_t number = 0;

	if (!text || *text < '0' || *text > '9')
		return UINT64_MAX;
	for (; *text >= '0' && *text <= '9'; text++)
		number = 10 * number + (uint64_t)(*text - '0');
	return number;
}

/* The load average ends with "RUNNING/ALL LAST_PID". */
static uint64_t count_all_tasks(void)
{
	char text[128];
	const char *slash;

	luge_file_read("/proc/loadavg", text, sizeof(text));
	slash = strchr(text, '/');
	return leading_number(slash ? slash + 1 : NULL);
}

static uint64_t count_threads_if_owned(int proc, const char *pid, uid_t user)
{
	char path[sizeof("4294967295/task")];
	struct stat status;

	if (leading_number(pid) == UINT64_MAX)
		return 0;
	snprintf(path, sizeof(path), "%.10s/task", pid);
	if (luge_file_status(proc, path, &status) < 0 || status.st_uid != user)
		return 0;
	/* A folder's link count is its subfolders plus 2. */
	return LUGE_MAX(status.st_nlink, 3) - 2;
}

static uint64_t count_tasks_of(uid_t user)
{
	int proc = luge_file_open("/proc", O_RDONLY | O_DIRECTORY);
	_Alignas(struct dirent64) char entries[TEXT_BYTES] = "";
	uint64_t count = 0;
	long bytes;

	if (proc < 0)
		return 0;
	while ((bytes = LUGE_SYSCALL(getdents64, proc, entries, sizeof(entries))) > 0) {
		for (long at = 0; at < bytes;) {
			const struct dirent64 *entry = (const void *)(entries + at);

			count += count_threads_if_owned(proc, entry->d_name, user);
			at += entry->d_reclen;
		}
	}
	luge_file_close(proc);
	return count;
}

static bool leaves_room(uint64_t limit, uint64_t used, uint64_t tasks)
{
	return used <= limit && limit - used >= tasks;
}

static bool user_has_room(uint64_t tasks)
{
	uint64_t limit = luge_soft_limit(RLIMIT_NPROC);
	uid_t user = getuid();

	/* Root is exempt. Counting is slow, and needless if the whole system is within the limit.
	 */
	return !user || limit == RLIM64_INFINITY || leaves_room(limit, count_all_tasks(), tasks) ||
	       leaves_room(limit, count_tasks_of(user), tasks);
}

/* The folder is the first `length` characters of the path, whose rest is overwritten. */
static uint64_t read_number(char path[TEXT_BYTES], size_t length, const char *name)
{
	char text[32];

	snprintf(path + length, TEXT_BYTES - length, "/%s", name);
	return luge_file_read(path, text, sizeof(text)) < 0 ? UINT64_MAX : leading_number(text);
}

/* Each line is "ID:CONTROLLERS:PATH". Version 2 has the id 0, and lists no controllers. */
static bool find_cgroup(char path[TEXT_BYTES])
{
	char text[2 * TEXT_BYTES] = "\n";
	const char *version_1, *line;

	luge_file_read("/proc/self/cgroup", text + 1, sizeof(text) - 1);
	version_1 = strstr(text, ":pids:/");
	line = version_1 ? version_1 : strstr(text, "\n0::/");
	if (!line)
		return false;
	line = strchr(line, '/');
	snprintf(path, TEXT_BYTES, "%s%s%.*s", cgroup_root, version_1 ? "/pids" : "",
		 (int)strcspn(line, "\n"), line);
	return true;
}

/* The limit of each ancestor applies too. */
static bool cgroup_has_room(uint64_t tasks)
{
	char path[TEXT_BYTES];

	if (!find_cgroup(path))
		return true;
	for (size_t length = strlen(path); length >= strlen(cgroup_root);) {
		uint64_t limit = read_number(path, length, "pids.max");

		if (limit != UINT64_MAX &&
		    !leaves_room(limit, read_number(path, length, "pids.current"), tasks))
			return false;
		length = (size_t)((char *)memrchr(path, '/', length) - path);
	}
	return true;
}

const char *luge_task_limit_within(uint64_t tasks)
{
	if (!user_has_room(tasks))
		return "the process limit (ulimit -u)";
	return cgroup_has_room(tasks) ? NULL : "the cgroup's pids.max";
}
