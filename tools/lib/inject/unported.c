/* For the architectures on which luge cannot attach. Only the first function is ever reached. */
#include "lib/inject/attachment.h"
#include "lib/util/fail.h"

struct luge_attachment *luge_attachment_open(pid_t pid, bool ignores_seccomp)
{
	(void)ignores_seccomp;
	luge_fail(
		LUGE_EXIT_FAILURE,
		"cannot attach to process %d: -p works only on x86-64; start the program with luge record --start off, and use luge ctl",
		pid);
}

void luge_attachment_close(struct luge_attachment *attachment)
{
	(void)attachment;
}

const char *luge_attachment_executable(const struct luge_attachment *attachment)
{
	(void)attachment;
	return "";
}

void luge_attachment_list_modules(const struct luge_attachment *attachment,
				  luge_loaded_files *files)
{
	(void)attachment;
	(void)files;
}

void luge_attachment_load(struct luge_attachment *attachment)
{
	(void)attachment;
}

void luge_attachment_record(struct luge_attachment *attachment, const char *pattern,
			    uint64_t duration_ns)
{
	(void)attachment;
	(void)pattern;
	(void)duration_ns;
}
