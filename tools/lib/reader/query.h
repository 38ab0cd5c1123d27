/* What a reader is asked for, and what it finds besides its items. */
#pragma once

#include "lib/recording/recording.h"
#include "lib/recording/selection.h"

/* Which of the selected calls give items. */
enum luge_scope {
	LUGE_SCOPE_ALL, /* and an item that enters a call says if it is wanted */
	LUGE_SCOPE_WANTED,
	/*
	 * The same but faster: the others are not selected at all. That changes depths, callers and
	 * self times, and so what a limit on depth keeps.
	 */
	LUGE_SCOPE_WANTED_ALONE,
	LUGE_SCOPE_NONE,
};

/* Zero it to have every selected call as it is left. */
struct luge_query {
	struct luge_name_filter *wanted; /* NULL wants every function */
	enum luge_scope scope;
	bool has_enters;
	bool has_details;       /* captures, annotations and waits */
	bool has_sequels;       /* of the wanted functions */
	bool wants_no_libcalls; /* whatever `wanted` matches */
};

/* Some of a thread's slots, by their sequence numbers; or the sums of a profile or of counts. */
struct luge_stretch {
	const struct luge_tracefile *trace;
	const struct luge_tracefile_thread *thread; /* NULL for sums */
	uint64_t first_slot; /* reading begins at the last checkpoint up to here */
	uint64_t end_slot;   /* it ends with the run that reaches here, and cuts the open calls */
	uint64_t from_ns;    /* in place of the selection's */
	/*
	 * The checkpoint is to be a dated one, so that the calls which are open there get their
	 * whole durations. Their starts and self times stay unknown.
	 */
	bool is_dated;
	/* Calls that end before this slot matter only for the totals, and may give no items. */
	uint64_t skim_slot;
};

typedef LUGE_ARRAY(struct luge_stretch) luge_stretches;

/* Appends a stretch for all of each selected thread and profile. Returns 0 or -ENOMEM. */
int luge_stretches_of(const struct luge_recording *recording,
		      const struct luge_selection *selection, luge_stretches *stretches);

struct luge_totals {
	uint64_t threads;
	uint64_t calls;
	uint64_t paused_ns; /* the sum of the pauses that were read, which the times leave out */
	/*
	 * The same as an index gives it: rounded once for each thread, and with the pauses that
	 * were passed over or that came while recording was off.
	 */
	uint64_t indexed_paused_ns;
	/* The time in open calls after each thread's last event, which counts as running. */
	uint64_t unmeasured_ns;
	uint64_t unplaced_calls; /* of selected functions, that a profile's tree had no room for */
};

struct luge_thread_findings {
	const struct luge_tracefile *trace;
	const struct luge_tracefile_thread *thread;
	uint64_t paused_ns;
	uint64_t unmeasured_ns; /* see struct luge_totals */
	uint64_t unread_slots;  /* that were passed over at its start */
	bool is_selected;       /* if not, it was read for the coroutines that it shares */
	bool is_too_deep;       /* it has more open calls than luge can follow */
};

/* Zero it to begin. */
struct luge_findings {
	struct luge_totals totals;
	luge_damages damage;
	/* In the order in which they ended. One that was read in pieces is here for each. */
	LUGE_ARRAY(struct luge_thread_findings) threads;
	bool has_coroutines;
	bool lacks_dates; /* a dated stretch did not give its first calls their whole durations */
};

/* Returns 0 or -ENOMEM. */
int luge_findings_add(struct luge_findings *findings, const struct luge_findings *more);
/* Empties them. */
void luge_findings_release(struct luge_findings *findings);

/* What to read, and how. Set the first two members; the rest may be zero. */
struct luge_reading {
	struct luge_recording *recording;
	struct luge_selection *selection;
	uint64_t jobs;           /* the most threads to use, with the caller's */
	uint64_t min_part_slots; /* 0 for a size at which a part is worth its cost */
	/* Called often, on the caller's thread, with slots; and last with `done` at `total`. */
	void (*progress)(void *context, uint64_t done, uint64_t total);
	void *context;
	struct luge_findings findings; /* of the latest read; release them to end */
};

/* A copy with no findings, for a read that is to leave those of another as they are. */
static inline struct luge_reading luge_reading_like(const struct luge_reading *reading)
{
	struct luge_reading copy = *reading;

	copy.findings = (struct luge_findings){0};
	return copy;
}
