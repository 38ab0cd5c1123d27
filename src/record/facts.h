/* The facts about the program and its surroundings that every trace of the process repeats. */
#pragma once

#include "base/bytes.h"

struct luge_facts {
	const char *folder;  /* the working directory at the start */
	const char *program; /* its file name */
	const char *host;
	struct luge_bytes variables; /* those that LUGE_OUTPUT names, as they were at the start */
	struct luge_bytes pairs;     /* the keys and values that follow a process record */
};

/*
 * Notes the working directory, the root, and the variables that an output pattern names, before the
 * program can change them. The pattern may be NULL.
 */
void luge_facts_capture(const char *pattern);

/* Both are called before the first trace is opened. The path must last. */
void luge_facts_gather(const char *executable);
void luge_facts_add(const char *key, const char *value);

const struct luge_facts *luge_facts(void);

/* False once the process has called chroot(). */
bool luge_facts_root_is_unchanged(void);
