/* What the user asked of the agent, and the facts about the program that every trace repeats. */
#pragma once

#include "format/layout.h"
#include "options/name_filter.h"
#include "options/settings.h"
#include "options/triggers.h"
#include "os/system.h"

/* The settings that name functions for some purpose. Each has a pattern for each item, in order. */
enum luge_list {
	LUGE_LIST_TRIGGERS,
	LUGE_LIST_ARGS,
	LUGE_LIST_BACKTRACE,
	LUGE_LIST_INSIDE,
	LUGE_LIST_LIMIT,
};

struct luge_config {
	struct luge_settings settings;
	/* These change, under the registry's lock. */
	struct luge_name_filter filter;
	struct luge_name_filter lists[LUGE_LIST_LIMIT];
	_Atomic bool is_recording;
	bool disables_new_modules; /* the program is patching functions one by one */

	struct luge_bytes argument_counts; /* one for each pattern of LUGE_LIST_ARGS */
	struct luge_call_filter_record sieve;
	bool has_sieve;
	struct luge_triggers triggers;
	bool has_rings;          /* threads record slots; otherwise they only add to counters */
	size_t ring_bytes;       /* that a ring may grow to */
	size_t buffers_per_ring; /* at least */
	bool is_shared;          /* LUGE_OUTPUT asks to add into one file */
	bool wants_helper;
	bool wants_control;
	bool helper_drains;
	bool helper_has_duties; /* that no thread of the program would do in its place */
	const char *program;    /* its file name */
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

/* Before the first trace is opened. */
void luge_config_add_fact(const char *key, const char *value);

/* The least LUGE_BUFFER whose ring is sure to keep this many bytes of slots. */
uint64_t luge_config_ring_to_hold(uint64_t bytes);
