/* From the TARGET of a command that works on a running process, to that process's trace file. */
#pragma once

#include "lib/process/file.h"

#define LUGE_TARGET_HELP \
	"TARGET is a process id, its trace file, or a folder with one running process's trace."

/*
 * A target of digits alone is a pid. A file is returned whether or not its process still runs. The
 * path is to be freed, and leads through /proc if the file has no name here. Exits with the cause
 * and the remedy if there is no such trace, or the user may not read it.
 */
char *luge_live_trace_path(const char *target);

/* Opens that file, with O_RDONLY or O_RDWR. Exits unless its process is running. */
void luge_live_attach(struct luge_live_file *file, const char *target, int access);
