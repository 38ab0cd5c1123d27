#include "lib/live/liveness.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "lib/trace/tracefile.h"
#include "lib/util/files.h"
#include "lib/util/mappings.h"
#include "lib/util/now.h"
#include "os/kernel.h"

/* One scan of /proc is reused for this long, so that it serves a whole folder of traces. */
#define SURVEY_LIFE_NS (LUGE_NS_PER_SECOND / 4)
#define PROC_PATH_BYTES 64

static struct {
	uint64_t made_ns;
	struct luge_map files; /* by key_of() */
	bool lacks_memory;     /* so any file may be mapped */
} survey = {.files.allocator = &luge_libc_allocator};

/* The folder differs from one mount namespace to another. */
static uint64_t key_of(ino_t inode, const char *path)
{
	const char *name = luge_base_name(path);

	return luge_hash_bytes(inode, name, strlen(name));
}

/* Returns whether the list had any line. */
static bool survey_mappings(const char *path)
{
	struct luge_maps_line mapping;
	FILE *maps = fopen(path, "re");
	bool has_memory = false;
	size_t capacity = 0;
	char *line = NULL;

	while (maps && getline(&line, &capacity, maps) > 0) {
		has_memory = true;
		if (luge_header_mapping_parse(line, &mapping))
			survey.lacks_memory |= !luge_map_insert(
				&survey.files, key_of(mapping.inode, mapping.path));
	}
	if (maps)
		fclose(maps);
	free(line);
	return has_memory;
}

/* The maps file of a main thread that has exited is empty, so this tries each thread. */
static void survey_process(const char *folder)
{
	char pattern[PROC_PATH_BYTES], own[PROC_PATH_BYTES];
	glob_t lists;

	snprintf(pattern, sizeof(pattern), "%s/task/*/maps", folder);
	snprintf(own, sizeof(own), "%s/maps", folder);
	if (!survey_mappings(own) && !glob(pattern, GLOB_NOSORT, NULL, &lists)) {
		for (size_t i = 0; i < lists.gl_pathc && !survey_mappings(lists.gl_pathv[i]); i++)
			;
		globfree(&lists);
	}
}

/* It leaves out this process, since `luge ctl` maps the header too. */
static void survey_processes(void)
{
	char *own = realpath("/proc/self", NULL);
	glob_t processes;

	luge_map_release(&survey.files);
	survey.lacks_memory = false;
	if (!glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &processes)) {
		for (size_t i = 0; i < processes.gl_pathc; i++) {
			if (!own || strcmp(processes.gl_pathv[i], own) != 0)
				survey_process(processes.gl_pathv[i]);
		}
		globfree(&processes);
	}
	free(own);
	survey.made_ns = luge_now_ns(CLOCK_MONOTONIC);
}

static bool is_mapped(int fd)
{
	char path[PATH_MAX] = "";
	ssize_t length = readlink(luge_descriptor_link(fd).text, path, sizeof(path) - 1);
	struct stat status;

	if (length < 0 || fstat(fd, &status) < 0)
		return false;
	if (!survey.made_ns || luge_now_ns(CLOCK_MONOTONIC) - survey.made_ns > SURVEY_LIFE_NS)
		survey_processes();
	return survey.lacks_memory || luge_map_find(&survey.files, key_of(status.st_ino, path));
}

bool luge_tracefile_is_live(int fd)
{
	/* Asking about a write lock finds the agents' read locks. */
	struct flock lock = {
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = LUGE_BYTE_LIVE, .l_len = 1};
	struct statfs system;

	if (!fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK)
		return true;
	return !fstatfs(fd, &system) &&
	       (system.f_type == OVERLAYFS_SUPER_MAGIC || system.f_type == FUSE_SUPER_MAGIC) &&
	       is_mapped(fd);
}
