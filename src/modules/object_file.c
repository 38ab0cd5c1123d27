#include "modules/object_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "os/libc.h"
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

/* Asks the kernel which file the program's first segment is mapped from. */
static bool read_mapped_path(char path[PATH_MAX])
{
	struct luge_image image = luge_image_at((const void *)getauxval(AT_PHDR));
	const ElfW(Phdr) *first = luge_image_segment(&image, PT_LOAD);
	uint64_t start = first ? image.load_bias + first->p_vaddr : 0;
	char link[64];

	if (!first)
		return false;
	snprintf(link, sizeof(link), "/proc/self/map_files/%" PRIx64 "-%" PRIx64,
		 luge_align_down(start, luge_page_bytes()),
		 luge_align_up(start + first->p_filesz, luge_page_bytes()));
	return read_executable_link(link, path);
}

/*
 * An older loader leaves its own path in AT_EXECFN, and argv[0], which can be anything, is the last
 * resort. The first call comes as the agent starts, before a patch can have split a mapping.
 */
static const char *started_as(void)
{
	static char mapped[PATH_MAX];

	if (!was_started_by_loader() || !luge_libc_is_before("2.36"))
		return (const char *)getauxval(AT_EXECFN);
	return *mapped || read_mapped_path(mapped) ? mapped : program_invocation_name;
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
