#include "agent/executable.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "elf/image.h"
#include "os/system.h"

enum {
	/* As much as the kernel reads of a "#!" line. */
	HEAD_BYTES = 256,
	/* The kernel's limit on scripts that interpret scripts, and the program at the end. */
	INTERPRETERS_MAX = 5,
};

static const char *own_loader;

static int note_loader(struct dl_phdr_info *info, size_t size, void *context)
{
	struct luge_image image = luge_image_of_loaded(info);
	const ElfW(Phdr) *segment = luge_image_segment(&image, PT_INTERP);

	(void)size;
	(void)context;
	if (segment)
		own_loader = (const char *)luge_image_bytes(&image, segment->p_vaddr,
							    segment->p_filesz, 0);
	/* The executable is the first object. */
	return 1;
}

void luge_executable_init(void)
{
	dl_iterate_phdr(note_loader, NULL);
}

/* It follows links. */
static int get_status(int folder, const char *path, struct stat *status)
{
	*status = (struct stat){0};
	return (int)LUGE_SYSCALL(newfstatat, folder, path, status, AT_EMPTY_PATH);
}

static bool is_own_loader(int folder, const char *path)
{
	struct stat own, other;

	return own_loader && !get_status(AT_FDCWD, own_loader, &own) &&
	       !get_status(folder, path, &other) && own.st_dev == other.st_dev &&
	       own.st_ino == other.st_ino;
}

static bool is_runnable(int folder, const char *path)
{
	struct stat status;

	return !get_status(folder, path, &status) && S_ISREG(status.st_mode) &&
	       !LUGE_SYSCALL(faccessat, folder, path, X_OK);
}

/* The loader then ignores LD_PRELOAD, and nothing would hide the other variables. */
static bool gains_privileges(int fd)
{
	struct stat status;

	get_status(fd, "", &status);
	return (status.st_mode & S_ISUID ? status.st_uid : geteuid()) != getuid() ||
	       (status.st_mode & S_ISGID ? status.st_gid : getegid()) != getgid() ||
	       (getuid() && LUGE_SYSCALL(fgetxattr, fd, "security.capability", NULL, 0) > 0);
}

/* Leaves the text terminated, and zero where the file has ended. */
static void read_head(int fd, uint64_t offset, char head[HEAD_BYTES])
{
	memset(head, 0, HEAD_BYTES);
	luge_file_read_at(fd, head, HEAD_BYTES - 1, offset);
}

/* Another loader means another architecture or C library, with which the agent would fail. */
static enum luge_executable_kind examine_elf(int fd, char head[HEAD_BYTES])
{
	ElfW(Phdr) segment = {0};
	ElfW(Ehdr) header;

	memcpy(&header, head, sizeof(header));
	if (header.e_phentsize != sizeof(segment))
		return LUGE_EXECUTABLE_OTHER_LOADER;
	if (gains_privileges(fd))
		return LUGE_EXECUTABLE_NO_PRELOAD;
	for (size_t i = 0; i < header.e_phnum && segment.p_type != PT_INTERP; i++)
		luge_file_read_at(fd, &segment, sizeof(segment),
				  header.e_phoff + i * sizeof(segment));
	if (segment.p_type != PT_INTERP)
		return is_own_loader(fd, "") ? LUGE_EXECUTABLE_LOADS_AGENT
					     : LUGE_EXECUTABLE_NO_PRELOAD;
	read_head(fd, segment.p_offset, head);
	return is_own_loader(AT_FDCWD, head) ? LUGE_EXECUTABLE_LOADS_AGENT
					     : LUGE_EXECUTABLE_OTHER_LOADER;
}

/* The path in a "#!" line, which it terminates in place. */
static const char *take_interpreter(char head[HEAD_BYTES])
{
	char *path = head + 2 + strspn(head + 2, " \t");

	path[strcspn(path, " \t\n")] = '\0';
	return path;
}

static enum luge_executable_kind examine_file(int folder, const char *path, bool shell_runs_text)
{
	char head[HEAD_BYTES];

	for (int level = 0; level < INTERPRETERS_MAX; level++, folder = AT_FDCWD) {
		enum luge_executable_kind kind;
		int fd;

		if (!is_runnable(folder, path))
			return LUGE_EXECUTABLE_MISSING;
		fd = (int)LUGE_SYSCALL(openat, folder, path, O_RDONLY | O_CLOEXEC | O_LARGEFILE);
		if (fd < 0)
			return LUGE_EXECUTABLE_UNREADABLE;
		read_head(fd, 0, head);
		if (!memcmp(head, ELFMAG, SELFMAG)) {
			kind = examine_elf(fd, head);
			luge_file_close(fd);
			return kind;
		}
		luge_file_close(fd);
		if (head[0] == '#' && head[1] == '!')
			path = take_interpreter(head);
		else if (shell_runs_text)
			path = _PATH_BSHELL;
		else
			break;
	}
	return LUGE_EXECUTABLE_NO_PRELOAD;
}

/* The C library searches the caller's PATH, not the child's. A shell has a getenv() of its own. */
static const char *search_path(void)
{
	for (char **entry = environ; entry && *entry; entry++) {
		if (!strncmp(*entry, "PATH=", strlen("PATH=")))
			return *entry + strlen("PATH=");
	}
	return "/bin:/usr/bin";
}

/* Not inlined, so that only a search needs a whole path's worth of stack. */
__attribute__((noinline)) static enum luge_executable_kind examine_on_path(const char *name)
{
	char path[PATH_MAX];

	for (const char *folders = search_path();; folders++) {
		size_t length = strcspn(folders, ":");

		if (length + strlen(name) + sizeof("/") <= sizeof(path)) {
			stpcpy(stpcpy(mempcpy(path, folders, length), length ? "/" : ""), name);
			if (is_runnable(AT_FDCWD, path))
				return examine_file(AT_FDCWD, path, true);
		}
		folders += length;
		if (!*folders)
			return LUGE_EXECUTABLE_MISSING;
	}
}

/* It is opened anew, since it may have been opened with O_PATH. */
static enum luge_executable_kind examine_descriptor(int fd)
{
	char path[sizeof("/proc/self/fd/-2147483648")];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return examine_file(AT_FDCWD, path, false);
}

enum luge_executable_kind luge_executable_examine(const struct luge_executable *executable)
{
	const char *path = executable->path;

	if (!path)
		return LUGE_EXECUTABLE_MISSING;
	if (!*path)
		return examine_descriptor(executable->folder);
	if (executable->is_searched && !strchr(path, '/'))
		return examine_on_path(path);
	return examine_file(executable->folder, path, executable->is_searched);
}
