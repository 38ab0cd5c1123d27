/* What the user asked of the agent, and the facts about the program that every trace repeats. */
#pragma once

#include "options/filter.h"
#include "options/settings.h"
#include "platform/system.h"

struct luge_config {
	struct luge_settings settings;
	struct luge_filter filter; /* used under the registry's lock */
	size_t ring_bytes;
	size_t buffer_bytes;
	bool wants_helper;
	const char *program; /* its file name */
	const char *host;
	const char *folder; /* the working directory at the start */
	struct luge_file_identity root;
	struct luge_bytes facts; /* the keys and values that follow a process record */
};

/* Constant once luge_config_load() has returned, except as noted. */
extern LUGE_HIDDEN struct luge_config luge_config;

/* Copies the environment and the working directory, before the program can change them. */
void luge_config_capture(void);

/* Interprets them. Returns false, after saying why, if the program must run untraced. */
bool luge_config_load(const char *executable);
