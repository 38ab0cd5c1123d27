#include "modules/object_file.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "os/memory.h"
#include "os/system.h"

/*
 * They open even when the executable has been deleted or replaced. The first leads nowhere once the
 * main thread has left, and under qemu-user the second leads to the emulator.
 */
static const char process_executable[] = "/proc/self/exe";
static const char thread_executable[] = "/proc/thread-self/exe";

static bool open_path(struct luge_elf_file *file, const char *path, uint64_t fingerprint)
{
	size_t bytes = 0;
	const void *mapped = luge_memory_map_file(path, &bytes);

	if (!mapped)
		return false;
	if (!luge_elf_file_parse(file, mapped, bytes) &&
	    luge_image_fingerprint(&file->image) == fingerprint)
		return true;
	luge_memory_unmap(mapped, bytes);
	return false;
}

/* Under "ld.so PROGRAM" there is no interpreter, and the kernel's executable is the loader. */
static bool was_started_by_loader(void)
{
	return !getauxval(AT_BASE);
}

/* argv[0] can be anything, but an older loader may leave its own path in AT_EXECFN. */
static const char *started_as(void)
{
	if (was_started_by_loader() && strverscmp(gnu_get_libc_version(), "2.36") < 0)
		return program_invocation_name;
	return (const char *)getauxval(AT_EXECFN);
}

bool luge_object_file_open(struct luge_elf_file *file, const char *name, uint64_t fingerprint)
{
	if (*name)
		return open_path(file, name, fingerprint);
	return open_path(file, process_executable, fingerprint) ||
	       open_path(file, thread_executable, fingerprint) ||
	       open_path(file, started_as(), fingerprint);
}

void luge_object_file_close(const struct luge_elf_file *file)
{
	luge_memory_unmap(file->image.file, file->image.file_bytes);
}

static bool read_executable_link(const char *link, char path[PATH_MAX])
{
	static const char deleted[] = " (deleted)";
	long length = LUGE_SYSCALL(readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
	long kept = length - (long)strlen(deleted);

	if (length <= 0)
		return false;
	path[length] = '\0';
	if (kept > 0 && !strcmp(path + kept, deleted))
		path[kept] = '\0';
	return true;
}

void luge_object_path(const char *name, char path[PATH_MAX])
{
	size_t length = 0;

	if (!*name && !was_started_by_loader() &&
	    (read_executable_link(process_executable, path) ||
	     read_executable_link(thread_executable, path)))
		return;
	if (!*name)
		name = started_as();
	if (name[0] != '/' && LUGE_SYSCALL(getcwd, path, PATH_MAX - 1) > 0) {
		length = strlen(path);
		path[length++] = '/';
		name += strncmp(name, "./", 2) ? 0 : 2;
	}
	snprintf(path + length, PATH_MAX - length, "%s", name);
}
