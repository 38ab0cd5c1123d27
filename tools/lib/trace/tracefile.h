/* One trace file: all that it says about its process, and where each thread's slots are. */
#pragma once

#include <stdio.h>

#include "calls/profile.h"
#include "format/index_layout.h"
#include "format/libcalls.h"
#include "lib/trace/timebase.h"
#include "lib/util/array.h"

/* Times below this can be added without overflow. */
#define LUGE_TRACEFILE_MAX_NS (UINT64_C(1) << 62)
#define LUGE_PS_PER_NS 1000
/* A trace keeps this many warnings, and then one that says that there are more. */
#define LUGE_WARNINGS_MAX 20

/* How much a mode keeps. Each has all that those before it have. */
enum luge_data_level {
	LUGE_DATA_COUNTS, /* of calls, by function */
	LUGE_DATA_PATHS,  /* the call tree, and times */
	LUGE_DATA_CALLS,  /* each call, with its thread and its moment */
};

struct luge_tracefile_module {
	struct luge_module_record record;
	char *path;
};

/*
 * Why a function's sleds were unpatched for a time, so that the trace has only some of its calls.
 */
enum luge_disabled_reason {
	LUGE_DISABLED_UNPATCHED = 1 << 0, /* by the program */
	LUGE_DISABLED_MUTED = 1 << 1,     /* for LUGE_BUDGET */
};

struct luge_tracefile_function {
	uint64_t address;   /* at link time */
	const char *symbol; /* "" when stripped */
	uint32_t flags;     /* enum luge_function_flags */
	/* These two are set as kin.h says. */
	uint32_t namesakes; /* how many earlier functions of its module have the same identity */
	uint32_t original;  /* the id that stands for the function; its own unless it is a clone */
	uint32_t disabled_by; /* enum luge_disabled_reason */
	/* These mean nothing in a summed file. */
	uint32_t times_disabled;
	bool has_unknown_periods; /* before the trace's `summary_end_ns` */
	uint64_t first_disabled_ns;
	uint64_t disabled_ns;
};

/* The functions of one chunk. */
struct luge_tracefile_names {
	struct luge_functions_record record;
	struct luge_tracefile_function *functions;
	char *text;
};

/* A thread's latest slots, which never left its ring. */
struct luge_tracefile_tail {
	struct luge_mapped_record ring;
	uint64_t position;
	uint64_t sequence;
	uint64_t count;
	uint64_t events_before;
	struct luge_anchor anchor;
	struct luge_slot *copy; /* of a live ring, from `position` on; otherwise NULL */
};

/* One chunk that loading has verified; or a thread's chunks in one section of the index. */
struct luge_chunk_group {
	struct luge_listed_chunk first;
	uint64_t list_offset; /* of the section's list chunk; 0 for a single chunk */
	uint32_t event_count;
	bool has_checkpoint;
};

/* What one file has of a thread. */
struct luge_thread_piece {
	struct luge_tracefile *trace;
	struct luge_tracefile_thread *thread;
};

struct luge_tracefile_thread {
	uint32_t serial;
	uint32_t tid;
	char name[LUGE_THREAD_NAME_BYTES + 1];
	LUGE_ARRAY(struct luge_chunk_group) groups;
	struct luge_tracefile_tail tail;
	uint64_t first_sequence;     /* 0, unless its ring overwrote the slots before */
	uint64_t next_sequence;      /* after the last chunk */
	uint64_t event_count;        /* that can be read */
	uint64_t lost_events;        /* in its gaps */
	uint64_t overwritten_events; /* history that its ring did not keep, which is no loss */

	/* If it is in several files, the latest lists them all, by their first slot. */
	LUGE_ARRAY(struct luge_thread_piece) pieces;
	bool is_superseded; /* it is read as a piece of a later file's thread */
};

/* See damage.h. */
struct luge_damage {
	const struct luge_tracefile *trace;
	const struct luge_tracefile_thread *thread; /* one of `trace`; NULL if no events are lost */
	uint64_t begin, end;                        /* in the file */
	uint64_t lost_events;
	int error; /* a negative errno value if the file can no longer be opened, or else 0 */
};

typedef LUGE_ARRAY(struct luge_damage) luge_damages;

#define LUGE_NEVER UINT64_MAX

/* A time for which recording was switched off. */
struct luge_off_period {
	uint64_t off_ticks;
	uint64_t on_ticks; /* or LUGE_NEVER */
};

struct luge_tracefile_snapshot {
	struct luge_snapshot_record record;
	char *trigger; /* as it was typed; NULL if the file has no snapshot chunk */
	/* The call that set a trigger off, and how much of its end the file holds. */
	uint64_t call_ns;
	uint64_t covered_ns;
};

/* What `luge cut` says of a file that it has written. The file's ticks are even already. */
struct luge_tracefile_cut {
	double ns_per_tick; /* 0 unless the file is a cut */
	uint64_t duration_ns;
	/* Since the trace's start. Outside this window, the file has only what explains it. */
	uint64_t from_ns;
	uint64_t to_ns; /* 0 if it lasts to the end */
	bool is_redacted;
};

struct luge_tracefile {
	char *path; /* what to open; show luge_tracefile_name() */
	/*
	 * If it was made from another tracer's log: that, and the temporary file that `path` leads
	 * to.
	 */
	char *log_path;
	FILE *converted;
	uint64_t file_bytes;
	uint64_t read_bytes; /* the end of the last chunk that was read */
	bool is_superseded;  /* the recording has a later file of the same process */
	bool is_live;        /* its process still has it mapped */
	bool is_damaged;
	bool lacks_memory; /* an allocation for it has failed, so it is incomplete */
	bool has_index;    /* so loading skipped most chunks, and did not see their damage */
	/* It adds up processes, and has no one pid, ending or duration. `process` is the first. */
	bool is_summed;
	bool is_partial; /* as LUGE_HEADER_PARTIAL has it */
	uint64_t process_count;

	uint16_t major, minor;
	enum luge_ending ending;
	uint32_t status;
	enum luge_stop_cause stop_cause;
	uint32_t stop_errno;
	struct luge_shortages shortages;
	uint32_t untraced_children;
	uint32_t snapshots_written;
	uint32_t triggers_held_back;
	struct luge_missed_calls missed;
	struct luge_tracefile_snapshot snapshot;
	struct luge_tracefile_cut cut;

	struct luge_process_record process;
	const char *host;
	const char *machine;
	const char *executable;
	const char *version;
	LUGE_ARRAY(const char *) arguments;
	LUGE_ARRAY(const char *) settings;
	char *facts; /* the storage of the texts above */

	/*
	 * All ticks are the timebase's even ticks, except those of anchors and of slots still in
	 * the file.
	 */
	struct luge_timebase timebase;
	double ns_per_tick;
	/* What one event cost at the start, and over the whole run; 0 if it was not measured. */
	uint64_t event_milliticks;
	uint64_t event_ps;
	struct luge_costs costs;
	uint64_t sample_period_ns;     /* as it was asked for; 0 unless the clock was sampled */
	struct luge_sampling sampling; /* in the counter's own ticks */
	bool has_waits;                /* it tells running from runnable and blocked time */
	uint64_t unmeasured_ns;        /* of a profile, as struct luge_totals has it */
	uint64_t duration_ns;          /* to the process's end, or the last sign of life */
	uint64_t event_count;
	uint64_t lost_events;
	/* Of the lost ones, those that came after the stop or found no ring. */
	uint64_t late_events;
	uint64_t overwritten_events;
	LUGE_ARRAY(struct luge_muted_call) muted_calls;
	uint64_t forgotten_events; /* of the overwritten ones, those of threads that it lacks */
	/* These two are exact, though the oldest of `off_periods` may stand for many. */
	uint64_t off_count;
	uint64_t off_ns;
	/* Up to here, the file does not say when functions were unpatched or muted; or it is 0. */
	uint64_t summary_end_ns;
	/* As the file has it; empty if it has only patch change chunks. */
	struct luge_bytes change_log;

	/* Calls were filtered while recording. The record is all zeros if its chunk is lost. */
	bool has_call_filter;
	struct luge_call_filter_record call_filter;

	/* In profile and count mode, in place of threads. A count is an unplaced path. */
	struct luge_profile profile;

	struct luge_objects *objects; /* see objects.h; NULL without backtraces */
	LUGE_ARRAY(struct luge_tracefile_module) modules;
	LUGE_ARRAY(struct luge_tracefile_names) names;    /* by id */
	LUGE_ARRAY(struct luge_tracefile_thread) threads; /* in the order in which they began */
	LUGE_ARRAY(struct luge_patch_change) changes;     /* those of LUGE_CHANGE_LLVM */
	LUGE_ARRAY(struct luge_off_period) off_periods;   /* in order */
	LUGE_ARRAY(struct luge_patch_change)
	function_changes;                        /* UNPATCHED, MUTED and PATCHED, in order */
	LUGE_ARRAY(uint32_t) disabled_functions; /* the ids of those whose `disabled_by` is not 0 */
	LUGE_ARRAY(char *) unmatched_patterns;
	/* Of the warnings, those about live rings that could not be copied. */
	LUGE_ARRAY(char *) copy_failures;
	/* What is missing or damaged, and the agent's warnings. Each is a sentence for the user. */
	LUGE_ARRAY(char *) warnings;
	size_t gaps_warning;  /* the number, from 1, of the one that counts missing events; or 0 */
	luge_damages damages; /* where the damage begins that the warnings have */
};

void luge_tracefile_release(struct luge_tracefile *trace);

/* The file that the user knows it as. */
static inline const char *luge_tracefile_name(const struct luge_tracefile *trace)
{
	return trace->log_path ? trace->log_path : trace->path;
}

/* Notes whether an allocation for the trace succeeded, and returns that. */
static inline bool luge_tracefile_got_memory(struct luge_tracefile *trace, bool has_succeeded)
{
	trace->lacks_memory |= !has_succeeded;
	return has_succeeded;
}

/* As LUGE_APPEND(), for an array that loading the trace needs. Gives whether it succeeded. */
#define LUGE_TRACEFILE_APPEND(trace, array, ...) \
	luge_tracefile_got_memory(trace, !LUGE_APPEND(array, __VA_ARGS__))

/* As calloc(), and it notes a failure. */
void *luge_tracefile_calloc(struct luge_tracefile *trace, size_t count, size_t item_bytes);

/* Returns 0, or -ENOMEM with `lacks_memory` set. */
int luge_tracefile_warn(struct luge_tracefile *trace, const char *format, ...) LUGE_PRINTF(2, 3);

static inline bool luge_tracefile_is_cut(const struct luge_tracefile *trace)
{
	return trace->cut.ns_per_tick > 0;
}

static inline bool luge_tracefile_has_window(const struct luge_tracefile *trace)
{
	return trace->cut.from_ns || trace->cut.to_ns;
}

/* The end of the window that it was cut to, or UINT64_MAX. */
static inline uint64_t luge_tracefile_to_ns(const struct luge_tracefile *trace)
{
	return trace->cut.to_ns ? trace->cut.to_ns : UINT64_MAX;
}

/* Whether they are files of one process that can hold the same slots. */
bool luge_tracefiles_overlap(const struct luge_tracefile *a, const struct luge_tracefile *b);

static inline enum luge_data_level luge_tracefile_level(const struct luge_tracefile *trace)
{
	if (trace->process.mode == LUGE_MODE_COUNT)
		return LUGE_DATA_COUNTS;
	return trace->process.mode == LUGE_MODE_PROFILE ? LUGE_DATA_PATHS : LUGE_DATA_CALLS;
}

/* The value that a variable had, or NULL if it was not set. */
const char *luge_tracefile_setting(const struct luge_tracefile *trace, const char *variable);

/* As LUGE_MODE has it. */
const char *luge_tracefile_mode_name(const struct luge_tracefile *trace);

/* Whether a selected function can have been called, while the file does not say so. */
static inline bool luge_tracefile_may_lack_calls(const struct luge_tracefile *trace)
{
	return trace->is_partial || trace->is_damaged || trace->stop_cause || trace->lost_events ||
	       trace->untraced_children || trace->off_periods.count;
}

/* How many functions were disabled for this reason. */
size_t luge_tracefile_count_disabled(const struct luge_tracefile *trace,
				     enum luge_disabled_reason reason);

static inline bool luge_tracefile_has_trigger(const struct luge_tracefile *trace)
{
	return trace->snapshot.trigger && trace->snapshot.record.cause == LUGE_SNAPSHOT_BY_TRIGGER;
}

/* Returns NULL unless the id is that of a library call. */
static inline const struct luge_libcall *luge_tracefile_libcall(const struct luge_tracefile *trace,
								uint32_t id)
{
	return trace->major > 1 ? luge_libcall_of(id) : NULL;
}

/* Both return NULL for an id whose chunk is lost, and for a library call. */
const struct luge_tracefile_function *luge_tracefile_function(const struct luge_tracefile *trace,
							      uint32_t id);
const struct luge_tracefile_module *luge_tracefile_module(const struct luge_tracefile *trace,
							  uint32_t id);

/* Converts a number of ticks to nanoseconds. */
static inline uint64_t luge_tracefile_span_ns(const struct luge_tracefile *trace, uint64_t ticks)
{
	double ns = (double)ticks * trace->ns_per_tick;

	if (trace->process.clock == LUGE_CLOCK_MONOTONIC)
		return LUGE_MIN(ticks, LUGE_TRACEFILE_MAX_NS);
	return ns < (double)LUGE_TRACEFILE_MAX_NS ? (uint64_t)ns : LUGE_TRACEFILE_MAX_NS;
}

/* The time from the trace's start to a tick count near the anchor; 0 if it is before the start. */
static inline uint64_t luge_tracefile_ns(const struct luge_tracefile *trace, uint64_t anchor_ticks,
					 uint64_t ticks)
{
	uint64_t elapsed = anchor_ticks - trace->process.start.ticks +
			   (uint64_t)luge_ticks_since(ticks, anchor_ticks);
	double ns = (double)(int64_t)elapsed * trace->ns_per_tick;

	/* Damage can give any number, and converting one that is too large is undefined. */
	return ns > 0 && ns < (double)LUGE_TRACEFILE_MAX_NS ? (uint64_t)(int64_t)ns : 0;
}

static inline uint64_t luge_tracefile_anchor_ns(const struct luge_tracefile *trace,
						struct luge_anchor anchor)
{
	uint64_t ticks = luge_timebase_anchor(&trace->timebase, anchor);

	return luge_tracefile_ns(trace, ticks, ticks);
}
