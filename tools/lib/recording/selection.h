/* The part of a recording that a command looks at. */
#pragma once

#include "lib/trace/tracefile.h"
#include "options/name_filter.h"

/* Which of a call's time its figures hold, in the order of LUGE_TIME_CHOICES. */
enum luge_time {
	LUGE_TIME_WALL,
	LUGE_TIME_CPU,
	LUGE_TIME_OFF_CPU,
};

#define LUGE_TIME_CHOICES "wall|cpu|off-cpu"

/* The part of a wall time that is of this kind, given the part that was waiting. */
static inline uint64_t luge_time_part(uint64_t wall_ns, struct luge_wait wait, enum luge_time time)
{
	uint64_t off_ns = LUGE_MIN(luge_wait_ns(wait), wall_ns);

	if (time == LUGE_TIME_WALL)
		return wall_ns;
	return time == LUGE_TIME_CPU ? wall_ns - off_ns : off_ns;
}

/* A call that is left out gives its time to its nearest caller that is not. */
struct luge_selection {
	struct luge_name_filter functions;
	/* Unless it is empty: only the calls of these, and what they call on the same stack. */
	struct luge_name_filter inside;
	const char *path_prefix; /* unless it is NULL: only the files whose paths begin with it */
	LUGE_ARRAY(uint64_t) pids;
	LUGE_ARRAY(const char *) threads; /* comma-separated ids, and globs on names */
	uint64_t from_ns;                 /* since the recording's start */
	uint64_t to_ns;
	bool has_cut_window; /* some trace has a window of its own */
	uint64_t min_ns;
	uint64_t max_depth; /* 1 keeps only the outermost calls */
	bool has_libcalls;  /* if not, library calls are left out */
	unsigned time;      /* enum luge_time; the window and `min_ns` are always wall time */
};

/* Selects everything. */
void luge_selection_init(struct luge_selection *selection);
void luge_selection_release(struct luge_selection *selection);

/* Whether it keeps every call of the threads that it has. */
bool luge_selection_has_all_calls(const struct luge_selection *selection);

static inline bool luge_selection_has_window(const struct luge_selection *selection)
{
	return selection->from_ns || selection->to_ns != UINT64_MAX || selection->has_cut_window;
}

bool luge_selection_has_process(const struct luge_selection *selection,
				const struct luge_tracefile *trace);
bool luge_selection_has_thread(const struct luge_selection *selection,
			       const struct luge_tracefile_thread *thread);
