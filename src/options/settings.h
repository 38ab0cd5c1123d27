/* The agent's settings. One table drives the variables, `luge record`'s flags, and the help. */
#pragma once

#include <stdint.h>

#include "base/text.h"
#include "os/log.h"

#define LUGE_VARIABLE_PREFIX "LUGE_"
/* Not a setting: luge record tags its run's traces with it, as they store every LUGE_ variable. */
#define LUGE_RUN_VARIABLE "LUGE_RUN"
/* Without it, the shared ASan runtime ends a process in which another library comes first. */
#define LUGE_ASAN_OPTION "verify_asan_link_order=0"
#define LUGE_MODE_CHOICES "trace|ring|profile|count"

/* The values of these follow the order of the keywords in the table. */
enum luge_drain {
	LUGE_DRAIN_AUTO,
	LUGE_DRAIN_INLINE,
	LUGE_DRAIN_THREAD,
};

enum luge_keep {
	LUGE_KEEP_FIRST,
	LUGE_KEEP_LATEST,
	LUGE_KEEP_WORST,
};

enum luge_clock_choice {
	LUGE_CHOOSE_AUTO,
	LUGE_CHOOSE_CYCLES,
	LUGE_CHOOSE_MONOTONIC,
	LUGE_CHOOSE_SAMPLED, /* samples of the clock that auto would choose */
};

/* Texts point into the values they were parsed from, and are NULL when unset. */
struct luge_settings {
	const char *output;
	const char *only;
	const char *skip;
	const char *filter_file;
	const char *resolved;
	const char *inside;
	const char *args;
	const char *strings;
	const char *backtrace;
	uint64_t budget_ppm; /* 0 when unset */
	const char *timed;
	uint64_t sample_period_ns;
	const char *libcalls;
	uint64_t min_time_ns;
	uint64_t max_depth; /* 0 when unset */
	const char *snapshot_on;
	uint64_t snapshot_limit;
	uint64_t snapshot_interval_ns;
	bool control;
	bool start;
	bool waits;
	uint64_t buffer_bytes; /* 0 when unset: the default depends on the drain */
	uint64_t max_size_bytes;
	uint64_t max_paths;
	uint64_t keep_children; /* 0 when unset */
	unsigned snapshot_keep; /* enum luge_keep */
	unsigned mode;          /* enum luge_mode */
	unsigned drain;         /* enum luge_drain */
	unsigned clock;         /* enum luge_clock_choice */
	unsigned log;           /* enum luge_log_level */
};

struct luge_option {
	const char *variable;
	const char *flag;
	/* What the help shows for the value. For a choice, its keywords with '|' between. */
	const char *value;
	const char *help;
	const char *default_text;
	/* Sets the field. Returns 0, or -EINVAL with what the option accepts as the problem. */
	int (*parse)(const struct luge_option *option, const char *value, void *field,
		     struct luge_problem *problem);
	size_t field_offset;
	uint64_t least;
	uint64_t most;
	bool is_list; /* repeating its flag adds to it */
};

/* Ends with an entry whose variable is NULL. */
extern const struct luge_option luge_options[];

void luge_settings_init(struct luge_settings *settings);

/*
 * Applies one value; an empty one changes nothing. `shown_as` is the name that the user typed.
 * Returns 0, or -EINVAL with a problem that says what is accepted.
 */
int luge_settings_set(struct luge_settings *settings, const struct luge_option *option,
		      const char *shown_as, const char *value, struct luge_problem *problem);

/*
 * Applies an environment entry, "NAME=VALUE", and ignores names that are not luge's. Returns as
 * luge_settings_set() does, or -ENOENT with a problem that gives the nearest known name.
 */
int luge_settings_apply(struct luge_settings *settings, const char *entry,
			struct luge_problem *problem);

/* Checks that the values go together. Returns 0, or -EINVAL with a problem. */
int luge_settings_check(const struct luge_settings *settings, struct luge_problem *problem);

bool luge_settings_want_times(const struct luge_settings *settings);
/* Counts have no times, so any clock will do for them. */
bool luge_settings_want_samples(const struct luge_settings *settings);

bool luge_settings_allow_triggers(const struct luge_settings *settings);

static inline bool luge_settings_want_control(const struct luge_settings *settings)
{
	return settings->control || !settings->start;
}

bool luge_settings_owns(const char *entry);
