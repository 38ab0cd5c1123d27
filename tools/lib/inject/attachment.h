/*
 * Recording a process that was started without the agent. Each step that cannot be taken exits,
 * with the cause and the remedy. The process lives whenever luge is killed.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/util/array.h"

struct luge_attachment;

/* A file that the process has loaded. Both texts are to be freed. */
struct luge_loaded_file {
	char *path; /* it opens the file from here */
	char *name; /* the last part of the path that the process knows it by */
};

typedef LUGE_ARRAY(struct luge_loaded_file) luge_loaded_files;

/* Looks at the process without touching it, and exits if attaching could harm it or cannot work. */
struct luge_attachment *luge_attachment_open(pid_t pid, bool ignores_seccomp);
void luge_attachment_close(struct luge_attachment *attachment);

/* A path that opens its executable from here. */
const char *luge_attachment_executable(const struct luge_attachment *attachment);
/* Adds each of its objects that has sleds. */
void luge_attachment_list_modules(const struct luge_attachment *attachment,
				  luge_loaded_files *files);

/* Gets the agent into the process, ready to start. */
void luge_attachment_load(struct luge_attachment *attachment);

/*
 * Records with the settings in this process's environment, to the file that the absolute pattern
 * names. It returns once the agent has detached: after the duration if that is not 0, at a signal
 * that asks luge to stop, or when the program ends.
 */
void luge_attachment_record(struct luge_attachment *attachment, const char *pattern,
			    uint64_t duration_ns);
