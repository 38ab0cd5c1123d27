/* An export format. Each is one file here, and one entry in export.c. */
#pragma once

#include <stdio.h>

#include "command/session.h"

struct luge_export {
	struct luge_session *session; /* loaded, and not yet walked */
	/*
	 * It compresses if the name asks for that, so it cannot seek. The command checks for
	 * errors.
	 */
	FILE *out;
	const char *path;   /* NULL for standard output */
	uint64_t origin_ns; /* the time that a timeline gives to the recording's start */
};

struct luge_exporter {
	const char *name;
	const char *summary; /* for the help: what it is, and what opens it */
	bool is_gzip;        /* whatever the file's name */
	void (*write)(struct luge_export *export);
};
