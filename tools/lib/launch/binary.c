#include "lib/launch/binary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/util/alloc.h"
#include "os/memory.h"

int luge_binary_open(struct luge_binary *binary, const char *path, struct luge_problem *problem)
{
	size_t size = 0;
	const void *bytes = luge_memory_map_file(path, &size);
	int error;

	if (!bytes) {
		error = access(path, R_OK) < 0 ? -errno : -ENOEXEC;
	} else {
		error = luge_elf_file_parse(&binary->file, bytes, size);
		if (error)
			luge_memory_unmap(bytes, size);
	}
	if (error == -ENOEXEC)
		luge_problem_set(problem, "%s is not an ELF executable or shared library; name one",
				 path);
	else if (error == -ENOTSUP)
		luge_problem_set(problem, "%s is for another architecture; use luge on that one",
				 path);
	else if (error)
		luge_problem_set(problem, "cannot read %s: %s; check the path", path,
				 luge_error_text(error));
	else if (luge_functions_read(&binary->functions, &luge_libc_allocator, &binary->file.image,
				     &binary->file) < 0)
		luge_fail_out_of_memory();
	return error;
}

void luge_binary_close(struct luge_binary *binary)
{
	luge_functions_release(&binary->functions);
	luge_memory_unmap(binary->file.image.file, binary->file.image.file_bytes);
}

static int check_runnable(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0 || access(path, X_OK) < 0)
		return errno;
	return S_ISREG(status.st_mode) ? 0 : EACCES;
}

char *luge_find_program(const char *name)
{
	const char *folders = getenv("PATH");
	int reason = ENOENT;

	if (strchr(name, '/')) {
		errno = check_runnable(name);
		return errno ? NULL : luge_xstrdup(name);
	}
	for (folders = folders ? folders : "/bin:/usr/bin"; *name; folders++) {
		int length = (int)strcspn(folders, ":");
		char *path = luge_xasprintf("%.*s%s%s", length, folders, length ? "/" : "./", name);
		int error = check_runnable(path);

		if (!error)
			return path;
		free(path);
		reason = error == EACCES ? EACCES : reason;
		folders += length;
		if (!*folders)
			break;
	}
	errno = reason;
	return NULL;
}
